//! The child `heft record`, in a session of its own with a pseudo-terminal.
//!
//! The command then prints its lines at once, as on any terminal, and cannot reach the real one. Ctrl-Z does not reach
//! the recorder, for which an attached process would soon wait. And however heft dies, the hang-up ends the recording.

use std::ffi::{OsString, c_int};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};

use rustix::io::ioctl_fionbio;
use rustix::process::{ioctl_tiocsctty, setsid};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::output::Output;

/// The most that is read at a time, so that a command which never stops printing does not shut out the keys.
const BATCH_BYTES: u64 = 64 << 10;

/// What to record.
pub struct Recording {
    /// All that follows `heft`.
    pub arguments: Vec<OsString>,
    /// It starts a command, and does not attach.
    pub has_command: bool,
    /// The user that the command runs as, if that is another.
    pub user: Option<u32>,
}

pub struct Recorder {
    child: Child,
    master: File,
    /// Without it the master would read as hung up whenever the recorder's session has let go of its end.
    _slave: File,
    pub has_command: bool,
    /// The command's stdin is the pseudo-terminal.
    pub takes_input: bool,
    pub output: Output,
    /// As a shell would report it.
    pub status: Option<u8>,
}

/// Returns the master and the slave.
pub fn open_pseudo_terminal() -> io::Result<(File, File)> {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    grantpt(&master).and_then(|()| unlockpt(&master))?;
    let path = ptsname(&master, Vec::new())?.to_string_lossy().into_owned();
    Ok((master.into(), File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path)?))
}

impl Recorder {
    pub fn start(Recording { arguments, has_command, user }: Recording, size: Winsize) -> io::Result<Self> {
        let (master, slave) = open_pseudo_terminal()?;
        tcsetwinsize(&master, size).and_then(|()| ioctl_fionbio(&master, true))?;
        // A command may open it again, as `/dev/stderr`.
        _ = std::os::unix::fs::fchown(&slave, user, None);
        // What has been redirected stays the command's.
        let stream = |is_terminal| if is_terminal { slave.try_clone().map(Stdio::from) } else { Ok(Stdio::inherit()) };
        // This path still works after the binary has been replaced.
        let mut command = Command::new(heft_procfs::process::OWN_EXECUTABLE);
        command.arg0("heft").args(arguments).stdin(stream(io::stdin().is_terminal())?);
        command.stdout(stream(io::stdout().is_terminal())?).stderr(stream(io::stderr().is_terminal())?);
        let descriptor = slave.as_raw_fd();
        let lead_session = move || {
            // SAFETY: the slave is open until the exec. heft stops the recorder by SIGINT, so that must not be ignored.
            let slave = unsafe {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                BorrowedFd::borrow_raw(descriptor)
            };
            Ok(setsid().and_then(|_| ioctl_tiocsctty(slave))?)
        };
        // SAFETY: those calls are async-signal-safe, as code between fork and exec must be.
        let child = unsafe { command.pre_exec(lead_session) }.spawn()?;
        let takes_input = has_command && io::stdin().is_terminal();
        Ok(Self { child, master, _slave: slave, has_command, takes_input, output: Output::default(), status: None })
    }

    /// Takes in what has been printed, and notices the recorder's end. Returns whether there was anything new.
    pub fn attend(&mut self) -> io::Result<bool> {
        let ending = if self.status.is_none() { self.child.try_wait()? } else { None };
        let mut bytes = Vec::new();
        _ = (&self.master).take(if ending.is_some() { 16 * BATCH_BYTES } else { BATCH_BYTES }).read_to_end(&mut bytes);
        self.output.add(&bytes);
        let status = ending.and_then(|ending| ending.code().or(ending.signal().map(|signal| 128 + signal)));
        self.status = self.status.or(status.map(|status| status as u8));
        Ok(ending.is_some() || !bytes.is_empty())
    }

    /// To the recorder and the command, as a terminal would. An attached process is not among them.
    pub fn send(&self, signal: c_int) {
        if self.status.is_none() {
            // SAFETY: the child has not been waited for, so the group is still its own.
            unsafe { libc::killpg(self.child.id() as i32, signal) };
        }
    }

    pub fn type_in(&mut self, text: &str) {
        _ = self.master.write_all(text.as_bytes());
    }

    pub fn resize(&self, size: Winsize) {
        _ = tcsetwinsize(&self.master, size);
    }
}

impl AsFd for Recorder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.master.as_fd()
    }
}
