//! The environment, as it was at start-up and as the programs that this one runs will get it.

use core::ffi::CStr;

use crate::buffer::Buffer;
use crate::loader::{self, Strings};

/// A variable that the process started with. A setuid program obeys none.
pub fn get(name: &str) -> Option<&'static [u8]> {
    // SAFETY: the kernel always supplies this entry.
    loader::initial_environment().variable(name).filter(|_| unsafe { libc::getauxval(libc::AT_SECURE) } == 0)
}

/// Does what `setenv` does, but in memory of heft's own, where that would call `malloc`.
///
/// # Safety
/// No other thread may be using the environment.
pub unsafe fn set(name: &str, value: &[u8]) {
    let (mut entry, mut entries) = (Buffer::new(), Buffer::new());
    entry.extend_with(&[name.as_bytes(), b"=", value, b"\0"]);
    let is_other =
        |old: &&CStr| !old.to_bytes().strip_prefix(name.as_bytes()).is_some_and(|rest| rest.starts_with(b"="));
    // SAFETY: the caller vouches that the environment stands still.
    for old in unsafe { Strings::new(loader::environ) }.iter().filter(is_other) {
        entries.push(old.as_ptr());
    }
    entries.depends_on(&entry);
    entries.extend(&[entry.leak().as_ptr().cast(), core::ptr::null()]);
    if entries.is_whole() {
        // SAFETY: the array ends in a null, and both it and its strings last for good.
        unsafe { loader::environ = entries.leak().as_ptr() };
    }
}
