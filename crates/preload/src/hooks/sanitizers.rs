//! `dl_iterate_phdr`, for AddressSanitizer's sake.
//!
//! Its shared runtime ends the program unless it is the first library in that list, since another library's `malloc`
//! could hide its own. heft's passes every call on, so the runtime is shown this library last. Unlike an option in the
//! environment, that works however the program was started.

use core::ffi::{c_int, c_void};
use core::ptr::from_mut;

use libc::dl_phdr_info;

use crate::backend::Backend;
use crate::loader;
use crate::next::{self, next_functions};

type Callback = unsafe extern "C" fn(*mut dl_phdr_info, usize, *mut c_void) -> c_int;
type Iterate = unsafe extern "C" fn(Callback, *mut c_void) -> c_int;

next_functions! {
    ITERATE = c"dl_iterate_phdr": Iterate;
}

/// Returns the function to jump to. The loader lists its caller's namespace, so the hook must leave no frame.
pub unsafe extern "C" fn before_iterating<B: Backend>(callback: usize) -> Iterate {
    B::mode();
    let is_address_sanitizers =
        next::is_allocators_code(callback as u64) && loader::definition(c"__asan_init").is_some();
    // SAFETY: heft has started.
    if is_address_sanitizers { iterate_with_heft_last } else { unsafe { ITERATE.get() } }
}

/// One pass over the list, which shows the caller either this library or all the others.
struct Pass {
    callback: Callback,
    data: *mut c_void,
    shows_heft: bool,
}

unsafe extern "C" fn iterate_with_heft_last(callback: Callback, data: *mut c_void) -> c_int {
    unsafe extern "C" fn show(object: *mut dl_phdr_info, size: usize, pass: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and passes `pass` through. The rest is the caller's own.
        unsafe {
            let pass = &*pass.cast::<Pass>();
            let is_heft = loader::is_hefts_code((*object).dlpi_addr);
            if is_heft == pass.shows_heft { (pass.callback)(object, size, pass.data) } else { 0 }
        }
    }
    // SAFETY: heft has started, and `show` reads its last argument as this type.
    let run = |shows_heft| unsafe { ITERATE.get()(show, from_mut(&mut Pass { callback, data, shows_heft }).cast()) };
    match run(false) {
        0 => run(true),
        result => result,
    }
}
