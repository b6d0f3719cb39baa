//! `_dl_find_object`, by which the C++ runtime's unwinder finds unwind tables from glibc 2.35 on.
//!
//! The loader does not know this library. Unless it is answered for, a thread that is cancelled inside a hook seems to
//! have no callers, and their destructors never run.

use core::ffi::c_int;

use crate::loader::{self, Found, LinkMap};
use crate::next::next_functions;

next_functions! {
    FIND_OBJECT = c"_dl_find_object": unsafe extern "C" fn(usize, *mut Found) -> c_int;
}

pub unsafe fn find_object(address: usize, result: *mut Found) -> c_int {
    let own = loader::is_hefts_code(address as u64).then(|| Found::describing(LinkMap::own())).flatten();
    // SAFETY: the program's own call, which is diverted only if glibc has the function.
    unsafe {
        match own {
            Some(own) => {
                result.write(own);
                0
            }
            None => FIND_OBJECT.get()(address, result),
        }
    }
}
