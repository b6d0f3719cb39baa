//! Starting the command, and standing in for it towards the shell. With no command, a signal only ends the recording.

mod group_monitor;
mod held_signals;
mod job_control;
mod library_cache;
mod limits;
mod needed;
mod program;
mod relay;
mod signals;
mod startup;
mod user;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::os::unix::thread::JoinHandleExt;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use heft_model::Ending;
use heft_symbols::Loading;
use heft_wire::{Address, VARIABLE};
pub use job_control::{is_init, without_reaping};
pub use library_cache::cached_library;
pub use limits::reduced_buffer;
pub use needed::libraries_of;
pub use program::program_file;
pub use program::why_unseen;
pub use relay::{pass_ctrl_c_on, running_command};
use rustix::process::Pid;
pub use signals::set_of;
pub use user::Caller;

use self::group_monitor::Doorbell;
use self::relay::{Relay, State};
use crate::Error;
use crate::error::failed_to;

/// The relay's thread calls nothing deep, and the default of 2 MiB would count against `ulimit -v`.
const RELAY_STACK_BYTES: usize = 256 << 10;

/// Stands in for a command that this process started before it made an exec.
pub fn wait_for_command(pid: u32) -> Result<Ending, Error> {
    let pid = Pid::from_raw(pid as i32 & i32::MAX).ok_or_else(|| Error::NoSubject("there is no process 0".into()))?;
    let mut supervisor = Supervisor::new(true)?;
    let mut state = supervisor.relay.lock();
    state.set_command(relay::Command::Running(pid));
    state.check_command();
    drop(state);
    supervisor.wait()
}

pub struct Supervisor {
    relay: Arc<Relay>,
    thread: Option<JoinHandle<()>>,
    /// These two change only in [`Self::attend`] and [`Self::wait`], so that one round of the recorder sees one state.
    command: relay::Command,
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
        limits::lift();
        let relay = Arc::new(Relay::new(has_command).map_err(failed_to("take signals"))?);
        let (shared, command) = (relay.clone(), relay.lock().command);
        let thread = thread::Builder::new().name("signals".into()).stack_size(RELAY_STACK_BYTES);
        let thread = thread.spawn(move || shared.run()).map_err(failed_to("start a thread"))?;
        Ok(Self { relay, thread: Some(thread), command, stop_requests: 0 })
    }

    /// Returns the command's pid.
    pub fn launch(&mut self, arguments: &[OsString], injection: Option<Injection<'_>>) -> Result<u32, Error> {
        let mut command = Command::new(&arguments[0]);
        command.args(&arguments[1..]);
        let doorbell = injection.as_ref().and_then(Injection::doorbell);
        if let Some(injection) = injection {
            injection.apply(&mut command);
        }
        if let Some(caller) = Caller::of_sudo() {
            caller.take_over(&mut command);
        }
        // SAFETY: the three make only calls that are safe after a fork.
        unsafe { command.pre_exec(limits::restore).pre_exec(startup::restore).pre_exec(self.relay.signals.restorer()) };
        let mut state = self.relay.lock();
        self.relay.forget_group_signals(&mut state);
        let program = || arguments[0].to_string_lossy().into_owned();
        let child = command.spawn().map_err(|cause| Error::CannotRun { program: program(), cause })?;
        self.command = relay::Command::Running(Pid::from_child(&child));
        state.set_command(self.command);
        state.doorbell = doorbell;
        Ok(child.id())
    }

    pub fn is_running(&self) -> bool {
        matches!(self.command, relay::Command::Running(_))
    }

    pub fn ending(&self) -> Option<Ending> {
        if let relay::Command::Ended(ending) = self.command { ending.ok() } else { None }
    }

    /// How many signals have asked for the end.
    pub fn stop_requests(&self) -> usize {
        self.stop_requests
    }

    /// Notices the command's end, and stops heft if the command has stopped.
    pub fn attend(&mut self, before_suspending: impl FnOnce()) -> Result<(), Error> {
        limits::check_cpu_time()?;
        // The relay's thread may be waiting for the group monitor, and the recorder must not.
        let relay = self.relay.clone();
        let Ok(mut state) = relay.state.try_lock() else { return Ok(()) };
        relay.suspend_if_due(&mut state, before_suspending);
        self.update(&state)
    }

    fn update(&mut self, state: &State) -> Result<(), Error> {
        (self.command, self.stop_requests) = (state.command, state.stop_requests);
        match self.command {
            relay::Command::Ended(Err(cause)) => Err(failed_to("wait for the command")(cause)),
            _ => Ok(()),
        }
    }

    pub fn wait(&mut self) -> Result<Ending, Error> {
        let relay = self.relay.clone();
        let mut state = relay.lock();
        loop {
            relay.suspend_if_due(&mut state, || ());
            self.update(&state)?;
            if !self.is_running() {
                return Ok(self.ending().unwrap_or(Ending::Stopped));
            }
            state = relay.wait_for_change(state);
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.relay.lock().is_over = true;
        if let Some(thread) = self.thread.take() {
            // SAFETY: the thread has not been joined. It has the signal blocked, and only wakes.
            unsafe { libc::pthread_kill(thread.as_pthread_t(), libc::SIGCHLD) };
            _ = thread.join();
        }
        self.relay.signals.give_back();
    }
}

impl Injection<'_> {
    fn doorbell(&self) -> Option<Doorbell> {
        File::open(OsStr::from_bytes(Address::parse(self.address.as_bytes())?.path)).ok().map(Doorbell)
    }

    fn apply(self, command: &mut Command) {
        let loading = program::loading(Path::new(command.get_program()));
        // Another loader would fail on the library, or complain of it.
        if !matches!(loading, Loading::OtherLoader(_) | Loading::OtherMachine) {
            command.env("LD_PRELOAD", preload_list(self.library)).env(VARIABLE, self.address);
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
