//! Messages, which go to the stderr that the process started with, or nowhere.
//!
//! A daemon closes its standard streams, and the next file that it opens becomes descriptor 2. heft keeps no descriptor
//! of its own, so before each message it checks that 2 is still the same file.

use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::files::text_of;
use crate::sys;

/// The [`sys::stderr_identity`] at start-up. All zeroes if it was closed.
static FIRST_STDERR: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
static WAS_USABLE: AtomicBool = AtomicBool::new(false);

pub fn remember_stderr() {
    for (word, value) in FIRST_STDERR.iter().zip(sys::stderr_identity().unwrap_or_default()) {
        word.store(value, Relaxed);
    }
}

/// Whether a message would go where the user expects it, and without a `SIGPIPE`.
fn is_stderr_usable() -> bool {
    let [device, inode, birth] = FIRST_STDERR.each_ref().map(|word| word.load(Relaxed));
    let is_same = |now: [u64; 3]| now[..2] == [device, inode] && (now[2] == birth || now[2] == 0 || birth == 0);
    sys::stderr_identity().is_some_and(is_same) && sys::stderr_takes_output()
}

/// Writes one line, in one piece.
pub fn say(parts: &[&[u8]]) {
    if is_stderr_usable() {
        let mut line = text_of(parts);
        line.push(b'\n');
        sys::write_to_stderr(&line);
    }
}

/// For just before a seccomp filter is installed, which may forbid the check.
pub fn check_stderr_ahead() {
    WAS_USABLE.store(is_stderr_usable(), Relaxed);
}

/// Writes a whole line, straight after [`check_stderr_ahead`].
pub fn say_as_checked(line: &str) {
    if WAS_USABLE.load(Relaxed) {
        sys::write_to_stderr(line.as_bytes());
    }
}
