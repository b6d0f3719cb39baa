//! The command's state as its parent sees it, and its claim to the terminal.

use std::ffi::c_int;
use std::fs::File;
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use heft_model::Ending;
use heft_procfs::process;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpgid, getpgrp, getpid, kill_process, kill_process_group, wait,
    waitid, waitpid,
};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

/// Held while heft traces a process. Waiting for a child would then take the stops of ptrace too.
static REAPING: Mutex<()> = Mutex::new(());

/// `None` if no child may be waited for now. A `SIGCHLD` follows when that changes.
pub fn may_reap() -> Option<MutexGuard<'static, ()>> {
    match REAPING.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(guard)) => Some(guard.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

pub fn without_reaping<T>(job: impl FnOnce() -> T) -> T {
    let guard = REAPING.lock().unwrap_or_else(PoisonError::into_inner);
    let result = job();
    drop(guard);
    _ = kill_process(getpid(), Signal::CHILD);
    result
}

/// Whether heft is the first process of a pid namespace, as a container's entry point is.
pub fn is_init() -> bool {
    getpid().is_init()
}

/// Reaps the command if it has ended. As init, heft also reaps the orphans that have come to it and not to the command.
pub fn ending(command: Pid) -> rustix::io::Result<Option<Ending>> {
    let reap = || if is_init() { wait(WaitOptions::NOHANG) } else { waitpid(Some(command), WaitOptions::NOHANG) };
    while let Some((pid, status)) = reap()? {
        if pid == command {
            return Ok(match status.terminating_signal() {
                Some(signal) => Some(Ending::Killed { signal }),
                None => status.exit_status().map(|status| Ending::Exited { status }),
            });
        }
    }
    Ok(None)
}

/// The signal that the command is stopped by, if it is stopped now.
pub fn stopping_signal(command: Pid) -> Option<c_int> {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let signal = waitid(WaitId::Pid(command), options).ok()??.stopping_signal()?;
    // A debugger can run a process that still counts as stopped for its parent.
    process::is_stopped(command.as_raw_pid() as u32).then_some(signal)
}

/// Whether the command has made a process group of its own where heft leads one.
///
/// Without heft it would have been that leader, and the call would have changed nothing. So what is meant for heft's
/// group is meant for the command's.
pub fn has_left_the_job(command: Pid) -> bool {
    getpgid(Some(command)) == Ok(command) && getpgrp() == getpid()
}

/// Makes `to` the terminal's foreground group, if `from` is. Returns whether it did.
fn move_terminal(from: Pid, to: Pid) -> bool {
    File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(&terminal) == Ok(from) && tcsetpgrp(&terminal, to).is_ok())
}

/// Lets the command go on if it was stopped only for using the terminal from its own group. Returns whether it did.
pub fn lend_terminal(command: Pid, stopping_signal: c_int) -> bool {
    matches!(stopping_signal, libc::SIGTTIN | libc::SIGTTOU)
        && has_left_the_job(command)
        && move_terminal(getpgrp(), command)
        && kill_process_group(command, Signal::CONT).is_ok()
}

/// Returns whether the command's group still had the terminal.
pub fn take_terminal_back(command: Pid) -> bool {
    move_terminal(command, getpgrp())
}
