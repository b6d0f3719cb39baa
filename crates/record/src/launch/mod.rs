//! Starting the command, and standing in for it towards the shell.

mod library_cache;
mod program;
mod signals;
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
pub use signals::Signals;

use crate::Error;
use crate::error::failed_to;

/// The command's own process.
pub struct Launched {
    child: Child,
    signals: Signals,
    ending: Option<Ending>,
    /// How many signals have asked for the end.
    stop_requests: usize,
}

impl Launched {
    /// `address` leads the library to the recorder.
    pub fn start(arguments: &[OsString], library: &Path, address: &str, signals: Signals) -> Result<Self, Error> {
        let mut command = Command::new(&arguments[0]);
        command.args(&arguments[1..]);
        let loading = program::loading(Path::new(&arguments[0]));
        // Another loader would fail on the library, or complain of it.
        if !matches!(loading, Loading::OtherLoader(_) | Loading::OtherMachine) {
            command.env("LD_PRELOAD", preload_list(library)).env(VARIABLE, address);
        }
        if matches!(loading, Loading::Glibc { needed } if needed.iter().any(|name| name.starts_with("libasan"))) {
            // AddressSanitizer otherwise refuses to run behind a preloaded library.
            let options = env::var_os("ASAN_OPTIONS").unwrap_or_default();
            command.env("ASAN_OPTIONS", [OsStr::new("verify_asan_link_order=0"), &options].join(OsStr::new(":")));
        }
        // SAFETY: restoring the signals makes only calls that are safe after a fork.
        unsafe { command.pre_exec(signals.restorer()) };
        let program = || arguments[0].to_string_lossy().into_owned();
        let child = command.spawn().map_err(|cause| Error::CannotRun { program: program(), cause })?;
        // Each process and library costs the recorder a descriptor. The command keeps the old limit.
        let maximum = getrlimit(Resource::Nofile).maximum;
        _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
        Ok(Self { child, signals, ending: None, stop_requests: 0 })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ending
    }

    pub fn stop_requests(&self) -> usize {
        self.stop_requests
    }

    /// Passes on the signals that have come, and notices the command's end.
    pub fn attend(&mut self, mut before_suspending: impl FnMut()) -> Result<(), Error> {
        while let Some(signal) = self.signals.next() {
            if signal.number == libc::SIGCHLD {
                let status = self.child.try_wait().map_err(failed_to("wait for the command"))?;
                self.ending = status.map(|status| match status.signal() {
                    Some(signal) => Ending::Killed { signal },
                    None => Ending::Exited { status: status.code().unwrap_or(0) },
                });
                continue;
            }
            if self.ending.is_none() {
                self.signals.forward(signal, self.child.id());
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
                None => self.signals.wait(),
            }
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
