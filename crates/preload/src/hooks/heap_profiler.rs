//! gperftools' C API, which only the stand-alone library exports. `include/heft.h` documents it.
#![expect(non_snake_case)]

use core::ffi::{CStr, c_char, c_int};

use crate::dumps::gperftools;
use crate::next::{Next, next_functions};
use crate::startup;

next_functions! {
    START = c"HeapProfilerStart": unsafe extern "C" fn(*const c_char);
    STOP = c"HeapProfilerStop": unsafe extern "C" fn();
    DUMP = c"HeapProfilerDump": unsafe extern "C" fn(*const c_char);
    IS_RUNNING = c"IsHeapProfilerRunning": unsafe extern "C" fn() -> c_int;
    GET = c"GetHeapProfile": unsafe extern "C" fn() -> *mut c_char;
}

/// tcmalloc's function, if the call is for it to answer.
fn real<F: Copy>(next: &Next<F>) -> Option<F> {
    startup::mode();
    next.find().filter(|_| gperftools::stands_aside())
}

unsafe fn text<'a>(string: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the program vouches for it.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes())
}

/// Returns 0, for programs that declare it to return an `int`.
#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn HeapProfilerStart(prefix: *const c_char) -> c_int {
    // SAFETY: the program's own call.
    unsafe { real(&START).map_or_else(|| gperftools::start(text(prefix).unwrap_or_default()), |real| real(prefix)) };
    0
}

#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn HeapProfilerStop() {
    // SAFETY: the program's own call.
    real(&STOP).map_or_else(gperftools::stop, |real| unsafe { real() });
}

#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn HeapProfilerDump(reason: *const c_char) {
    // SAFETY: the program's own call.
    unsafe { real(&DUMP).map_or_else(|| gperftools::dump(text(reason).unwrap_or(b"(null)")), |real| real(reason)) };
}

#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn IsHeapProfilerRunning() -> c_int {
    // SAFETY: the program's own call.
    real(&IS_RUNNING).map_or_else(|| gperftools::is_running().into(), |real| unsafe { real() })
}

#[cfg_attr(standalone, unsafe(no_mangle))]
pub unsafe extern "C" fn GetHeapProfile() -> *mut c_char {
    // SAFETY: the program's own call.
    real(&GET).map_or_else(|| gperftools::profile_text().cast(), |real| unsafe { real() })
}
