//! Telling a signal to the whole process group from one to heft alone.
//!
//! The command already has the first kind, and many programs take a second Ctrl-C as an order to quit uncleanly. The
//! kernel does not say how a signal was addressed, so an idle process in the same group is asked whether it got one too.

use std::ffi::{c_char, c_int};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::signals::set_of;

unsafe extern "C" {
    /// `argv[0]`, which the other arguments follow.
    static program_invocation_name: *mut c_char;
}

pub struct Witness {
    pid: libc::pid_t,
    channel: UnixStream,
}

impl Witness {
    /// The signals to be asked about must be blocked, and no other thread running.
    pub fn start() -> io::Result<Self> {
        let (channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(Duration::from_secs(1)))?;
        let argument_bytes = std::env::args_os().map(|argument| argument.len() + 1).sum();
        // SAFETY: the child makes only system calls. It owns its copies of the descriptors and of the arguments.
        unsafe {
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => {
                    // `pkill heft` must not look like a signal to the group.
                    libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr());
                    program_invocation_name.write_bytes(0, argument_bytes);
                    [0, 1, 2, channel.as_raw_fd()].into_iter().for_each(|descriptor| _ = libc::close(descriptor));
                    _ = answer(theirs);
                    libc::_exit(0)
                }
                pid => Ok(Self { pid, channel }),
            }
        }
    }

    pub fn also_got(&mut self, signal: c_int) -> bool {
        let mut byte = [signal as u8];
        self.channel.write_all(&byte).and_then(|()| self.channel.read_exact(&mut byte)).is_ok() && byte == [1]
    }
}

/// Runs until heft has gone.
fn answer(mut channel: UnixStream) -> io::Result<()> {
    // The kernel signals a group's members one after another, and `timeout` signals its child before the group.
    let patience = libc::timespec { tv_sec: 0, tv_nsec: 20_000_000 };
    let mut signal = [0];
    loop {
        channel.read_exact(&mut signal)?;
        // SAFETY: the set and the time are valid.
        let taken = unsafe { libc::sigtimedwait(&set_of([signal[0].into()]), std::ptr::null_mut(), &patience) };
        channel.write_all(&[u8::from(taken > 0)])?;
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: the pid is that of a child that has not been waited for.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, std::ptr::null_mut(), 0);
        }
    }
}
