//! `operator new` and `operator delete`, and C23's sized `free`.
//!
//! A C++ runtime's forms call `malloc` and `free` and are seen there. An allocator's own are recorded here. Every form
//! is declared with three word-sized arguments, and ignores those that it does not take.
//!
//! `bad_alloc` passes through these frames. They have unwind tables and nothing to clean up.

use core::ptr::null_mut;

use super::malloc::{Block, allocate_unless_seen, needs_to_see_free};
use crate::arch::CallSite;
use crate::next::{Next, Slot};
use crate::thread::Thread;
use crate::{events, startup, sys};

pub(crate) type New = unsafe extern "C" fn(usize, usize, usize) -> Block;
type Delete = unsafe extern "C" fn(Block, usize, usize);

macro_rules! new_forms {
    ($($form:ident = $symbol:ident $name:literal, aligned: $is_aligned:literal;)*) => {
        $(pub mod $form {
            use super::*;

            pub(crate) static NEXT: Next<New> = Next::new($name);

            #[expect(non_snake_case)]
            #[cfg_attr(shared_object, unsafe(no_mangle))]
            pub unsafe extern "C" fn $symbol(size: usize, second: usize, third: usize) -> Block {
                // SAFETY: the program's own call.
                unsafe {
                    match NEXT.find() {
                        Some(next) if !NEXT.is_allocators_own() && !$is_aligned && size != 0 => next(size, second, third),
                        _ => new_slowly(size, second, third, &NEXT, $is_aligned),
                    }
                }
            }
        })*
        pub(crate) static NEW_SLOTS: &[&Slot] = &[$($form::NEXT.slot()),*];
    };
}

macro_rules! delete_forms {
    ($($form:ident = $symbol:ident $name:literal;)*) => {
        $(pub mod $form {
            use super::*;

            pub(super) static NEXT: Next<Delete> = Next::new($name);

            #[allow(non_snake_case)]
            #[cfg_attr(shared_object, unsafe(no_mangle))]
            pub unsafe extern "C" fn $symbol(block: Block, second: usize, third: usize) {
                // SAFETY: the program's own call.
                unsafe {
                    match NEXT.find() {
                        Some(next) if !NEXT.is_allocators_own() || !needs_to_see_free(block) => next(block, second, third),
                        _ => delete_slowly(block, second, third, &NEXT),
                    }
                }
            }
        })*
        pub(crate) static DELETE_SLOTS: &[&Slot] = &[$($form::NEXT.slot()),*];
    };
}

new_forms! {
    new = _Znwm c"_Znwm", aligned: false;
    new_array = _Znam c"_Znam", aligned: false;
    new_nothrow = _ZnwmRKSt9nothrow_t c"_ZnwmRKSt9nothrow_t", aligned: false;
    new_array_nothrow = _ZnamRKSt9nothrow_t c"_ZnamRKSt9nothrow_t", aligned: false;
    new_aligned = _ZnwmSt11align_val_t c"_ZnwmSt11align_val_t", aligned: true;
    new_array_aligned = _ZnamSt11align_val_t c"_ZnamSt11align_val_t", aligned: true;
    new_aligned_nothrow = _ZnwmSt11align_val_tRKSt9nothrow_t c"_ZnwmSt11align_val_tRKSt9nothrow_t", aligned: true;
    new_array_aligned_nothrow = _ZnamSt11align_val_tRKSt9nothrow_t c"_ZnamSt11align_val_tRKSt9nothrow_t", aligned: true;
}

delete_forms! {
    delete = _ZdlPv c"_ZdlPv";
    delete_array = _ZdaPv c"_ZdaPv";
    delete_sized = _ZdlPvm c"_ZdlPvm";
    delete_array_sized = _ZdaPvm c"_ZdaPvm";
    delete_nothrow = _ZdlPvRKSt9nothrow_t c"_ZdlPvRKSt9nothrow_t";
    delete_array_nothrow = _ZdaPvRKSt9nothrow_t c"_ZdaPvRKSt9nothrow_t";
    delete_aligned = _ZdlPvSt11align_val_t c"_ZdlPvSt11align_val_t";
    delete_array_aligned = _ZdaPvSt11align_val_t c"_ZdaPvSt11align_val_t";
    delete_sized_aligned = _ZdlPvmSt11align_val_t c"_ZdlPvmSt11align_val_t";
    delete_array_sized_aligned = _ZdaPvmSt11align_val_t c"_ZdaPvmSt11align_val_t";
    delete_aligned_nothrow = _ZdlPvSt11align_val_tRKSt9nothrow_t c"_ZdlPvSt11align_val_tRKSt9nothrow_t";
    delete_array_aligned_nothrow = _ZdaPvSt11align_val_tRKSt9nothrow_t c"_ZdaPvSt11align_val_tRKSt9nothrow_t";
    sized_free = free_sized c"free_sized";
    aligned_sized_free = free_aligned_sized c"free_aligned_sized";
}

#[unsafe(naked)]
unsafe extern "C" fn new_slowly(size: usize, second: usize, third: usize, form: &Next<New>, is_aligned: bool) -> Block {
    call_with_site!(new_at, 5)
}

unsafe extern "C" fn new_at(
    size: usize,
    second: usize,
    third: usize,
    form: &Next<New>,
    is_aligned: bool,
    site: &CallSite,
) -> Block {
    startup::mode();
    // SAFETY: the program's own call, or the nearest thing to it.
    unsafe {
        match form.find() {
            Some(next) if form.is_allocators_own() => {
                allocate_unless_seen(site, || next(size, second, third), |_| size)
            }
            Some(next) => {
                Thread::current().unrounded_size.set(!size);
                let block = next(size, second, third);
                Thread::current().unrounded_size.set(0);
                block
            }
            // A weak reference, or a program that the linker found to need nothing else of the C++ runtime.
            None => {
                let mut block = if is_aligned { null_mut() } else { libc::malloc(size) };
                if is_aligned {
                    libc::posix_memalign(&mut block, second.max(size_of::<Block>()), size);
                }
                // With no runtime there is no handler either, and `bad_alloc` would have ended the program.
                if block.is_null() && !form.slot().name.to_bytes().ends_with(b"nothrow_t") {
                    sys::write_to_stderr(b"operator new: out of memory\n");
                    libc::abort();
                }
                block
            }
        }
    }
}

#[inline(never)]
unsafe extern "C" fn delete_slowly(block: Block, second: usize, third: usize, form: &Next<Delete>) {
    startup::mode();
    if form.is_allocators_own() {
        events::freeing(Thread::current(), block as usize);
    }
    // SAFETY: the program's own call, or the nearest thing to it.
    unsafe { form.find().map_or_else(|| libc::free(block), |next| next(block, second, third)) }
}
