//! `dlopen` and `dlclose`.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{malloc, mmap};
use crate::backend::Backend;
use crate::loader;
use crate::next::next_functions;
use crate::unwinding::Unloading;

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

next_functions! {
    DLOPEN = c"dlopen": Open;
    DLCLOSE = c"dlclose": unsafe extern "C" fn(*mut c_void) -> c_int;
}

/// Returns the function to jump to. The loader takes the search path from its caller, so the hook must leave no frame.
pub unsafe extern "C" fn before_dlopen<B: Backend>(path: *const c_char, flags: c_int) -> Open {
    if B::is_recording() && !path.is_null() && flags & libc::RTLD_NOLOAD == 0 {
        // SAFETY: the program vouches for the path.
        B::opening_library(unsafe { CStr::from_ptr(path) }.to_bytes());
        if flags & libc::RTLD_DEEPBIND != 0 {
            B::opening_deep_bound_library();
        }
    }
    // SAFETY: heft has started, and a program that calls `dlopen` has it.
    unsafe { DLOPEN.get() }
}

/// A deep-bound library finds glibc's `malloc` before heft's, so glibc's symbols are made to lead to the hooks.
///
/// Returns false if that is not possible, or would send the library to another allocator than the one it asked for.
pub fn redirect_glibc() -> bool {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if HAS_BEGUN.swap(true, Relaxed) {
        return true;
    }
    let redirect = |name: &CStr| match (loader::definition(name), loader::heft().and_then(|heft| heft.symbol(name))) {
        (Some(definition), Some(hook)) => definition.owner.is_glibc() && definition.redirect(hook.address()),
        _ => true,
    };
    let is_glibcs = |name: &CStr| loader::definition(name).is_none_or(|definition| definition.owner.is_glibc());
    let names = || malloc::SLOTS.iter().chain(mmap::SLOTS).map(|slot| slot.name).chain([c"mmap64"]);
    names().all(is_glibcs) && names().all(redirect)
}

#[inline(always)]
pub unsafe fn dlclose<B: Backend>(handle: *mut c_void) -> c_int {
    B::mode();
    // SAFETY: the program's own call, made once heft has started.
    let result = unsafe { DLCLOSE.get()(handle) };
    if loader::program_has_own_free() {
        B::unloading(Unloading::Closed);
    }
    result
}
