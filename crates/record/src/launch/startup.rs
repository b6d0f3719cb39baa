//! What heft was started with and Rust's runtime changes before `main`. The command gets it back.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The runtime ignores `SIGPIPE`, whatever it was.
static IGNORED_SIGPIPE: AtomicBool = AtomicBool::new(false);
/// The runtime opens `/dev/null` in place of a standard stream that is closed.
static WAS_CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_STARTUP: extern "C" fn() = note_startup;

extern "C" fn note_startup() {
    // SAFETY: zeroes are a valid action, and a null one changes nothing.
    let action = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGPIPE, std::ptr::null(), &mut action);
        action
    };
    IGNORED_SIGPIPE.store(action.sa_sigaction == libc::SIG_IGN, Relaxed);
    for (stream, was_closed) in WAS_CLOSED.iter().enumerate() {
        // SAFETY: asking for the flags is harmless, whatever the number.
        was_closed.store(unsafe { libc::fcntl(stream as c_int, libc::F_GETFD) } == -1, Relaxed);
    }
}

/// For the command, between its fork and its exec.
pub fn restore() -> io::Result<()> {
    let sigpipe = if IGNORED_SIGPIPE.load(Relaxed) { libc::SIG_IGN } else { libc::SIG_DFL };
    // SAFETY: neither disposition is a handler.
    unsafe { libc::signal(libc::SIGPIPE, sigpipe) };
    for (stream, _) in WAS_CLOSED.iter().enumerate().filter(|(_, was_closed)| was_closed.load(Relaxed)) {
        // SAFETY: nothing uses the standard streams before the exec.
        unsafe { libc::close(stream as c_int) };
    }
    Ok(())
}
