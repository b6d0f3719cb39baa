//! `operator new` and `operator delete`, and C23's sized `free`.
//!
//! A C++ runtime's forms call `malloc` and `free` and are seen there. An allocator's own are recorded here. Every form
//! is declared with three word-sized arguments, and ignores those that it does not take.
//!
//! `bad_alloc` passes through these frames. They have unwind tables and nothing to clean up.

use core::ptr::null_mut;

use super::malloc::{Block, allocate_unless_seen, needs_to_see_free, report_free};
use crate::arch::CallSite;
use crate::backend::Backend;
use crate::next::{Next, Slot};
use crate::sys;
use crate::thread::Thread;

pub type New = unsafe extern "C" fn(usize, usize, usize) -> Block;
pub type Delete = unsafe extern "C" fn(Block, usize, usize);

/// Passes the forms of `operator new` to a macro: for each, a name for its [`Next`], and its symbol.
macro_rules! for_each_new_form {
    ($then:path, $context:tt) => {
        $then! {
            $context;
            NEW = _Znwm c"_Znwm", aligned: false;
            NEW_ARRAY = _Znam c"_Znam", aligned: false;
            NEW_NOTHROW = _ZnwmRKSt9nothrow_t c"_ZnwmRKSt9nothrow_t", aligned: false;
            NEW_ARRAY_NOTHROW = _ZnamRKSt9nothrow_t c"_ZnamRKSt9nothrow_t", aligned: false;
            NEW_ALIGNED = _ZnwmSt11align_val_t c"_ZnwmSt11align_val_t", aligned: true;
            NEW_ARRAY_ALIGNED = _ZnamSt11align_val_t c"_ZnamSt11align_val_t", aligned: true;
            NEW_ALIGNED_NOTHROW = _ZnwmSt11align_val_tRKSt9nothrow_t c"_ZnwmSt11align_val_tRKSt9nothrow_t", aligned: true;
            NEW_ARRAY_ALIGNED_NOTHROW = _ZnamSt11align_val_tRKSt9nothrow_t c"_ZnamSt11align_val_tRKSt9nothrow_t", aligned: true;
        }
    };
}

/// The same for the functions that release a block.
macro_rules! for_each_delete_form {
    ($then:path, $context:tt) => {
        $then! {
            $context;
            DELETE = _ZdlPv c"_ZdlPv";
            DELETE_ARRAY = _ZdaPv c"_ZdaPv";
            DELETE_SIZED = _ZdlPvm c"_ZdlPvm";
            DELETE_ARRAY_SIZED = _ZdaPvm c"_ZdaPvm";
            DELETE_NOTHROW = _ZdlPvRKSt9nothrow_t c"_ZdlPvRKSt9nothrow_t";
            DELETE_ARRAY_NOTHROW = _ZdaPvRKSt9nothrow_t c"_ZdaPvRKSt9nothrow_t";
            DELETE_ALIGNED = _ZdlPvSt11align_val_t c"_ZdlPvSt11align_val_t";
            DELETE_ARRAY_ALIGNED = _ZdaPvSt11align_val_t c"_ZdaPvSt11align_val_t";
            DELETE_SIZED_ALIGNED = _ZdlPvmSt11align_val_t c"_ZdlPvmSt11align_val_t";
            DELETE_ARRAY_SIZED_ALIGNED = _ZdaPvmSt11align_val_t c"_ZdaPvmSt11align_val_t";
            DELETE_ALIGNED_NOTHROW = _ZdlPvSt11align_val_tRKSt9nothrow_t c"_ZdlPvSt11align_val_tRKSt9nothrow_t";
            DELETE_ARRAY_ALIGNED_NOTHROW = _ZdaPvSt11align_val_tRKSt9nothrow_t c"_ZdaPvSt11align_val_tRKSt9nothrow_t";
            SIZED_FREE = free_sized c"free_sized";
            ALIGNED_SIZED_FREE = free_aligned_sized c"free_aligned_sized";
        }
    };
}

macro_rules! declare_forms {
    (($slots:ident, $signature:ty); $($form:ident = $symbol:ident $name:literal $(, aligned: $_:literal)?;)*) => {
        $(pub static $form: Next<$signature> = Next::new($name);)*
        pub const $slots: &[&Slot] = &[$($form.slot()),*];
    };
}

macro_rules! export_new_forms {
    ($backend:ty; $($form:ident = $symbol:ident $name:literal, aligned: $is_aligned:literal;)*) => {$(
        #[allow(dead_code, non_snake_case)]
        #[cfg_attr(shared_object, unsafe(no_mangle))]
        unsafe extern "C" fn $symbol(size: usize, second: usize, third: usize) -> Block {
            // SAFETY: the program's own call.
            unsafe { cpp::new::<$backend>(size, second, third, &cpp::$form, $is_aligned) }
        }
    )*};
}

macro_rules! export_delete_forms {
    ($backend:ty; $($form:ident = $symbol:ident $name:literal;)*) => {$(
        #[allow(dead_code, non_snake_case)]
        #[cfg_attr(shared_object, unsafe(no_mangle))]
        unsafe extern "C" fn $symbol(block: Block, second: usize, third: usize) {
            // SAFETY: the program's own call.
            unsafe { cpp::delete::<$backend>(block, second, third, &cpp::$form) }
        }
    )*};
}

pub(crate) use {export_delete_forms, export_new_forms, for_each_delete_form, for_each_new_form};

for_each_new_form!(declare_forms, (NEW_SLOTS, New));
for_each_delete_form!(declare_forms, (DELETE_SLOTS, Delete));

#[inline(always)]
pub unsafe fn new<B: Backend>(size: usize, second: usize, third: usize, form: &Next<New>, is_aligned: bool) -> Block {
    // SAFETY: the program's own call.
    unsafe {
        match form.find() {
            Some(next) if !form.is_allocators_own() && !is_aligned && size != 0 => next(size, second, third),
            _ => new_slowly::<B>(size, second, third, form, is_aligned),
        }
    }
}

#[inline(always)]
pub unsafe fn delete<B: Backend>(block: Block, second: usize, third: usize, form: &Next<Delete>) {
    // SAFETY: the program's own call.
    unsafe {
        match form.find() {
            Some(next) if !form.is_allocators_own() || !needs_to_see_free(block) => next(block, second, third),
            _ => delete_slowly::<B>(block, second, third, form),
        }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn new_slowly<B: Backend>(
    size: usize,
    second: usize,
    third: usize,
    form: &Next<New>,
    is_aligned: bool,
) -> Block {
    call_with_site!(new_at::<B>, 5)
}

unsafe extern "C" fn new_at<B: Backend>(
    size: usize,
    second: usize,
    third: usize,
    form: &Next<New>,
    is_aligned: bool,
    site: &CallSite,
) -> Block {
    B::mode();
    // SAFETY: the program's own call, or the nearest thing to it.
    unsafe {
        match form.find() {
            Some(next) if form.is_allocators_own() => {
                allocate_unless_seen::<B>(site, || next(size, second, third), |_| size)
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
unsafe extern "C" fn delete_slowly<B: Backend>(block: Block, second: usize, third: usize, form: &Next<Delete>) {
    B::mode();
    if form.is_allocators_own() {
        report_free::<B>(Thread::current(), block as usize);
    }
    // SAFETY: the program's own call, or the nearest thing to it.
    unsafe { form.find().map_or_else(|| libc::free(block), |next| next(block, second, third)) }
}
