//! What a loader shows to debuggers, and which loader it is.
//!
//! A recorded command may start a musl program, whose loader obeys `LD_PRELOAD` too and stops at any missing symbol.
//! So the injected library refers to glibc's own only weakly, and under musl passes every call on.

use core::ffi::c_int;

use super::LinkMap;

#[repr(C)]
pub struct Rendezvous {
    version: c_int,
    pub first: *const LinkMap,
    /// A function of the loader's.
    pub breakpoint: u64,
}

unsafe extern "C" {
    static _r_debug: Rendezvous;
}

#[cfg(all(injected, not(attached)))]
core::arch::global_asm!(".weak _r_debug", ".weak __libc_stack_end", ".weak _dl_debug_addr");

/// Null under musl. The compiler would take it that no static is, and read it ahead of any check.
fn glibcs() -> *const Rendezvous {
    core::hint::black_box(&raw const _r_debug)
}

pub fn is_glibcs() -> bool {
    !glibcs().is_null()
}

pub fn rendezvous() -> &'static Rendezvous {
    #[cfg(all(injected, not(attached)))]
    if !is_glibcs() {
        unsafe extern "C" {
            static _dl_debug_addr: &'static Rendezvous;
        }
        // SAFETY: musl's loader has this instead, and fills it in before any other code runs. The read is volatile so
        // that it is not made under glibc too.
        return unsafe { (&raw const _dl_debug_addr).read_volatile() };
    }
    // SAFETY: glibc's loader sets these fields before any other code runs.
    unsafe { &*glibcs() }
}
