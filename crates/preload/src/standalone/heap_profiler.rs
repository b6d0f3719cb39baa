//! gperftools' C API. `include/heft.h` documents it.

use core::ffi::{CStr, c_char, c_int};

use super::gperftools;
use crate::backend::Backend;
use crate::next::{Next, next_functions};

next_functions! {
    START = c"HeapProfilerStart": unsafe extern "C" fn(*const c_char);
    STOP = c"HeapProfilerStop": unsafe extern "C" fn();
    DUMP = c"HeapProfilerDump": unsafe extern "C" fn(*const c_char);
    IS_RUNNING = c"IsHeapProfilerRunning": unsafe extern "C" fn() -> c_int;
    GET = c"GetHeapProfile": unsafe extern "C" fn() -> *mut c_char;
}

/// tcmalloc's function, if the call is for it to answer.
fn real<B: Backend, F: Copy>(next: &Next<F>) -> Option<F> {
    B::mode();
    next.find().filter(|_| gperftools::stands_aside())
}

unsafe fn text<'a>(string: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the program vouches for it.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// Returns 0, for programs that declare it to return an `int`.
pub unsafe fn start<B: Backend>(prefix: *const c_char) -> c_int {
    // SAFETY: the program's own call.
    unsafe {
        real::<B, _>(&START).map_or_else(|| gperftools::start(text(prefix).unwrap_or_default()), |real| real(prefix))
    };
    0
}

pub unsafe fn stop<B: Backend>() {
    // SAFETY: the program's own call.
    real::<B, _>(&STOP).map_or_else(gperftools::stop, |real| unsafe { real() });
}

pub unsafe fn dump<B: Backend>(reason: *const c_char) {
    // SAFETY: the program's own call.
    unsafe {
        real::<B, _>(&DUMP).map_or_else(|| gperftools::dump(text(reason).unwrap_or(b"(null)")), |real| real(reason))
    };
}

pub unsafe fn is_running<B: Backend>() -> c_int {
    // SAFETY: the program's own call.
    real::<B, _>(&IS_RUNNING).map_or_else(|| gperftools::is_running().into(), |real| unsafe { real() })
}

pub unsafe fn profile_text<B: Backend>() -> *mut c_char {
    // SAFETY: the program's own call.
    real::<B, _>(&GET).map_or_else(|| gperftools::profile_text().cast(), |real| unsafe { real() })
}
