//! Doing a short job in a child with a session of its own.
//!
//! A signal that stops or kills heft, or its whole process group, then does not find a thread of the program stopped,
//! or with an `EINTR` that has yet to be turned into a restart.

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use rustix::process::{Pid, WaitOptions, setsid, waitpid};

use crate::launch::set_of;

/// The job is ended if it takes longer than `limit`. It must take no lock but the allocator's.
pub fn run(limit: Duration, job: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    let failed = |cause: io::Error| format!("cannot start a process to attach from: {cause}");
    let (mut report, mut reporter) = io::pipe().map_err(failed)?;
    // SAFETY: glibc keeps its allocator usable in the child, which leaves by `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        _ = setsid();
        // SAFETY: the set is valid, and the default action ends only this child.
        unsafe {
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([libc::SIGALRM]), std::ptr::null_mut());
            libc::alarm(limit.as_secs() as u32);
        }
        let outcome = catch_unwind(AssertUnwindSafe(job));
        if let Ok(Err(refusal)) = &outcome {
            _ = reporter.write_all(refusal.as_bytes());
        }
        // SAFETY: it has no preconditions.
        unsafe { libc::_exit(i32::from(!matches!(outcome, Ok(Ok(()))))) }
    }
    let child = Pid::from_raw(child.max(0)).ok_or_else(|| failed(io::Error::last_os_error()))?;
    drop(reporter);
    let mut refusal = String::new();
    _ = report.read_to_string(&mut refusal);
    match waitpid(Some(child), WaitOptions::empty()) {
        Ok(Some((_, status))) if status.exit_status() == Some(0) => Ok(()),
        _ if refusal.is_empty() => Err("it did not respond, as if frozen or stuck in the kernel; try again".into()),
        _ => Err(refusal),
    }
}
