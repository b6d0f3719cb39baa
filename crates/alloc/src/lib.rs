//! Shows heft the blocks of a global allocator that is linked into a program, such as mimalloc or jemalloc.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: heft_alloc::Profiled<std::alloc::System> = heft_alloc::Profiled(std::alloc::System);
//! # assert_eq!(vec![1, 2, 3].repeat(2).len(), 6);
//! ```
//!
//! The program needs no library. Without heft, each call costs a load and a branch.
#![no_std]

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::ptr::{from_mut, null_mut};

/// An allocator whose blocks heft records: once, even if it takes them from `malloc`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profiled<A>(pub A);

type Serve = unsafe extern "C" fn(*mut u8, usize, unsafe extern "C" fn(*mut c_void) -> *mut u8, *mut c_void) -> *mut u8;
type Freeing = extern "C" fn(*mut u8);

/// One load of a weak reference, which heft fills in when it starts or attaches, and clears when it detaches.
macro_rules! hook {
    ($name:literal as $type:ty) => {{
        let address: *const ();
        #[cfg(all(target_os = "linux", target_arch = "x86_64", not(miri)))]
        // SAFETY: this reads one word of the global offset table.
        unsafe {
            core::arch::asm!(
                concat!(".weak ", $name),
                concat!("mov {}, [rip + ", $name, "@GOTPCREL]"),
                out(reg) address,
                options(nostack, readonly, preserves_flags),
            );
        }
        #[cfg(all(target_os = "linux", target_arch = "aarch64", not(miri)))]
        // SAFETY: as above.
        unsafe {
            core::arch::asm!(
                concat!(".weak ", $name),
                concat!("adrp {0}, :got:", $name),
                concat!("ldr {0}, [{0}, :got_lo12:", $name, "]"),
                out(reg) address,
                options(nostack, readonly, preserves_flags),
            );
        }
        #[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"), not(miri))))]
        {
            address = core::ptr::null();
        }
        // SAFETY: it is null or heft's function of that name, which is never unmapped.
        unsafe { core::mem::transmute::<*const (), Option<$type>>(address) }
    }};
}

/// Has heft record the block that `call` returns, in place of `old` unless that is null.
#[inline(always)]
fn serve<F: FnMut() -> *mut u8 + Copy>(old: *mut u8, size: usize, mut call: F) -> *mut u8 {
    unsafe extern "C" fn trampoline<F: FnMut() -> *mut u8>(call: *mut c_void) -> *mut u8 {
        // SAFETY: heft passes the closure's address through.
        unsafe { (*call.cast::<F>())() }
    }
    match hook!("heft_hook_serve" as Serve) {
        None => call(),
        Some(hook) => {
            // A copy, so that the closure goes on the stack only here.
            let mut lent = call;
            // SAFETY: the hook calls the trampoline once, before it returns.
            unsafe { hook(old, size, trampoline::<F>, from_mut(&mut lent).cast()) }
        }
    }
}

// SAFETY: every call goes to the inner allocator once, and its result comes back unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Profiled<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's own request.
        serve(null_mut(), layout.size(), move || unsafe { self.0.alloc(layout) })
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's own request.
        serve(null_mut(), layout.size(), move || unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's own request.
        serve(block, size, move || unsafe { self.0.realloc(block, layout, size) })
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // Out of line, so that the usual path saves no registers.
        #[inline(never)]
        unsafe fn report_first(inner: &impl GlobalAlloc, block: *mut u8, layout: Layout, hook: Freeing) {
            hook(block);
            // SAFETY: the caller's own request.
            unsafe { inner.dealloc(block, layout) }
        }
        match hook!("heft_hook_freeing" as Freeing) {
            // SAFETY: the caller's own request.
            None => unsafe { self.0.dealloc(block, layout) },
            // SAFETY: as above.
            Some(hook) => unsafe { report_first(&self.0, block, layout, hook) },
        }
    }
}
