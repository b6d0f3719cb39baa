//! Signals as bytes in a pipe, so that one `poll` waits for everything.

use std::ffi::c_int;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rustix::io::ioctl_fionbio;

/// Each of these would end heft, and leave the terminal taken.
pub const ENDING: [c_int; 8] = [
    libc::SIGINT,
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGXCPU,
];
const OTHERS: [c_int; 4] = [libc::SIGTSTP, libc::SIGCONT, libc::SIGWINCH, libc::SIGCHLD];

/// The pipe's writing end, which is never closed.
static WRITER: AtomicI32 = AtomicI32::new(-1);

pub struct Signals(PipeReader);

extern "C" fn note(signal: c_int) {
    // SAFETY: `write` is safe in a handler, and the interrupted code gets its `errno` back.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(WRITER.load(Relaxed), [signal as u8].as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

/// Ends the main thread's wait, from another thread.
pub fn wake() {
    note(0);
}

/// One that is ignored, as under `nohup`, stays so.
fn catch(signal: c_int) {
    // SAFETY: zeroes are a valid action, and the handler makes only a safe call.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, null(), &mut action);
        if action.sa_sigaction != libc::SIG_IGN {
            (action.sa_sigaction, action.sa_flags) = (note as extern "C" fn(c_int) as usize, libc::SA_RESTART);
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// Stops heft as Ctrl-Z would have, and returns when it is continued.
pub fn suspend() {
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(libc::SIGTSTP, libc::SIG_DFL);
        libc::raise(libc::SIGTSTP);
    }
    catch(libc::SIGTSTP);
}

impl Signals {
    /// Unlike a blocked signal, a handler also covers threads that are running already, and no child inherits it.
    pub fn catch() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        ioctl_fionbio(&reader, true).and_then(|()| ioctl_fionbio(&writer, true))?;
        WRITER.store(writer.into_raw_fd(), Relaxed);
        for signal in ENDING.into_iter().chain(OTHERS) {
            catch(signal);
        }
        Ok(Self(reader))
    }

    /// Those that have come since the last call.
    pub fn read(&mut self) -> Vec<c_int> {
        let mut bytes = Vec::new();
        _ = self.0.read_to_end(&mut bytes);
        bytes.into_iter().filter(|&byte| byte != 0).map(c_int::from).collect()
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
