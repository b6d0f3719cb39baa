//! Starting the command, and standing in for it towards the shell. With no command, a signal only ends the recording.

mod library_cache;
mod program;
mod signals;
mod user;
mod witness;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command};

use heft_profile::Ending;
use heft_symbols::Loading;
use heft_wire::VARIABLE;
pub use library_cache::cached_library;
pub use program::why_unseen;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
pub use signals::{Signals, set_of};
pub use user::Caller;

use crate::Error;
use crate::error::failed_to;

pub struct Supervisor {
    /// The command's own process.
    child: Option<Child>,
    signals: Signals,
    /// The limit on open files that heft was started with.
    file_limit: Rlimit,
    ending: Option<Ending>,
    /// How many signals have asked for the end.
    stop_requests: usize,
}

/// What leads a program to the recorder.
pub struct Injection<'a> {
    pub library: &'a Path,
    pub address: &'a str,
}

impl Supervisor {
    /// The caller must have no other threads.
    pub fn new(has_command: bool) -> Result<Self, Error> {
        let signals = Signals::take_over(has_command).map_err(failed_to("take signals"))?;
        // Each process, library and traced thread costs the recorder descriptors.
        let file_limit = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: file_limit.maximum, ..file_limit });
        Ok(Self { child: None, signals, file_limit, ending: None, stop_requests: 0 })
    }

    /// Returns the command's pid.
    pub fn launch(&mut self, arguments: &[OsString], injection: Option<Injection<'_>>) -> Result<u32, Error> {
        let mut command = Command::new(&arguments[0]);
        command.args(&arguments[1..]);
        injection.into_iter().for_each(|injection| injection.apply(&mut command));
        Caller::of_sudo().into_iter().for_each(|caller| caller.take_over(&mut command));
        let file_limit = self.file_limit;
        // SAFETY: restoring the signals and the limit makes only calls that are safe after a fork.
        unsafe {
            command.pre_exec(self.signals.restorer()).pre_exec(move || Ok(setrlimit(Resource::Nofile, file_limit)?))
        };
        let program = || arguments[0].to_string_lossy().into_owned();
        let child = command.spawn().map_err(|cause| Error::CannotRun { program: program(), cause })?;
        Ok(self.child.insert(child).id())
    }

    pub fn is_running(&self) -> bool {
        self.child.is_some() && self.ending.is_none()
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    pub fn stop_requests(&self) -> usize {
        self.stop_requests
    }

    /// Passes on the signals that have come, and notices the command's end.
    pub fn attend(&mut self, mut before_suspending: impl FnMut()) -> Result<(), Error> {
        // Passing one on takes a while, so a steady stream of them would otherwise keep heft from all else.
        for signal in self.signals.take_pending() {
            if signal.number == libc::SIGCHLD {
                let status =
                    self.child.as_mut().map(Child::try_wait).transpose().map_err(failed_to("wait for the command"))?;
                self.ending = status.flatten().map(|status| match status.signal() {
                    Some(signal) => Ending::Killed { signal },
                    None => Ending::Exited { status: status.code().unwrap_or(0) },
                });
                continue;
            }
            if let Some(child) = self.child.as_ref().filter(|_| self.ending.is_none()) {
                self.signals.forward(signal, child.id());
            }
            self.stop_requests += usize::from(signal.asks_for_the_end());
            if signal.number == libc::SIGTSTP {
                before_suspending();
                self.signals.suspend();
            }
        }
        Ok(())
    }

    pub fn wait(&mut self) -> Result<Ending, Error> {
        loop {
            self.attend(|| ())?;
            match self.ending {
                Some(ending) => return Ok(ending),
                None if self.child.is_none() => return Ok(Ending::Stopped),
                None => self.signals.wait(),
            }
        }
    }
}

impl Injection<'_> {
    fn apply(self, command: &mut Command) {
        let loading = program::loading(Path::new(command.get_program()));
        // Another loader would fail on the library, or complain of it.
        if !matches!(loading, Loading::OtherLoader(_) | Loading::OtherMachine) {
            command.env("LD_PRELOAD", preload_list(self.library)).env(VARIABLE, self.address);
        }
        if matches!(loading, Loading::Glibc { needed } if needed.iter().any(|name| name.starts_with("libasan"))) {
            // AddressSanitizer otherwise refuses to run behind a preloaded library.
            let options = env::var_os("ASAN_OPTIONS").unwrap_or_default();
            command.env("ASAN_OPTIONS", [OsStr::new("verify_asan_link_order=0"), &options].join(OsStr::new(":")));
        }
    }
}

/// heft's library comes first, so that it sees calls before the command's own preloads serve them.
fn preload_list(library: &Path) -> OsString {
    let own = env::var_os("LD_PRELOAD").unwrap_or_default();
    // Under another `heft record`, this one takes over.
    let is_outer_heft = |path: &[u8]| env::var_os(VARIABLE).is_some() && path.ends_with(b"/libheft.so");
    let others =
        own.as_bytes().split(|byte| b": ".contains(byte)).filter(|path| !path.is_empty() && !is_outer_heft(path));
    [library.as_os_str()].into_iter().chain(others.map(OsStr::from_bytes)).collect::<Vec<_>>().join(OsStr::new(":"))
}
