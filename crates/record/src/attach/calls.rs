//! Which thread can be stopped unnoticed, judging by the system call that it is in.

use std::collections::HashSet;

use heft_procfs::{Status, process};
use libc::c_long;

use super::Refusal;

/// Waits that the kernel takes up again where they were.
const RESUMED: [c_long; 19] = [
    libc::SYS_futex,
    libc::SYS_nanosleep,
    libc::SYS_clock_nanosleep,
    libc::SYS_restart_syscall,
    libc::SYS_poll,
    libc::SYS_ppoll,
    libc::SYS_select,
    libc::SYS_pselect6,
    libc::SYS_pause,
    libc::SYS_rt_sigsuspend,
    libc::SYS_wait4,
    libc::SYS_waitid,
    libc::SYS_flock,
    libc::SYS_fcntl,
    libc::SYS_msgrcv,
    libc::SYS_mq_timedreceive,
    libc::SYS_futex_waitv,
    libc::SYS_open,
    libc::SYS_openat,
];

/// Waits that may fail with `EINTR` when the thread is merely stopped. They have then done nothing and can be
/// repeated, though a timeout starts again.
const REPEATED: [c_long; 14] = [
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_accept,
    libc::SYS_accept4,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_epoll_wait,
    libc::SYS_epoll_pwait,
    libc::SYS_epoll_pwait2,
    libc::SYS_rt_sigtimedwait,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_io_getevents,
    libc::SYS_io_uring_enter,
];

/// Calls that stopping may cut short.
const TRANSFERS: [c_long; 5] =
    [libc::SYS_write, libc::SYS_writev, libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_connect];

/// The same, and never repeated.
const OTHER_TRANSFERS: [c_long; 3] = [libc::SYS_sendfile, libc::SYS_sendmmsg, libc::SYS_pwritev2];

/// Whether a call that failed with `EINTR` can be made again.
pub fn can_repeat(call: c_long) -> bool {
    [&RESUMED[..], &REPEATED, &TRANSFERS].concat().contains(&call) && call != libc::SYS_restart_syscall
}

/// From the best thread to stop to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    ResumedWait,
    RepeatedWait,
    Running,
    /// A transfer that may be half done.
    Transfer,
}

/// `line` is a thread's `syscall` file. `None` for any other call.
fn activity(line: &str) -> Option<Activity> {
    let mut fields = line.split_whitespace();
    let call = match fields.next()? {
        "running" => return Some(Activity::Running),
        number => number.parse().ok()?,
    };
    let mut argument = |index: usize| i64::from_str_radix(fields.nth(index)?.strip_prefix("0x")?, 16).ok();
    let may_be_cut_short = match call {
        libc::SYS_recvfrom => argument(3)? & i64::from(libc::MSG_WAITALL) != 0,
        libc::SYS_recvmsg => argument(2)? & i64::from(libc::MSG_WAITALL) != 0,
        _ => TRANSFERS.contains(&call),
    };
    if may_be_cut_short {
        return Some(Activity::Transfer);
    }
    let repeated = REPEATED.contains(&call).then_some(Activity::RepeatedWait);
    RESUMED.contains(&call).then_some(Activity::ResumedWait).or(repeated)
}

/// Whether the thread is waiting in the middle of a transfer, which stopping it would cut short. One to a regular file
/// is always finished first.
pub fn is_in_transfer(pid: u32, tid: u32) -> bool {
    let line = process::system_call(pid, tid);
    let mut fields = line.split_whitespace();
    let call = fields.next().and_then(|number| number.parse().ok()).filter(|&call| call != libc::SYS_connect);
    let descriptor = fields.next().and_then(|it| u32::from_str_radix(it.strip_prefix("0x")?, 16).ok());
    let is_transfer = |call| OTHER_TRANSFERS.contains(&call) || activity(&line) == Some(Activity::Transfer);
    call.is_some_and(is_transfer) && !descriptor.is_some_and(|it| process::is_regular_file(pid, it))
}

pub struct Thread {
    pub tid: u32,
    pub is_sandboxed: bool,
    pub has_shadow_stack: bool,
}

/// `senders` gathers the threads that have been seen waiting in a transfer. When one of those seems to be running, it is
/// likely to be in the middle of another.
pub fn choose_thread(pid: u32, may_be_running: bool, senders: &mut HashSet<u32>) -> Result<Thread, Refusal> {
    let tids = process::threads(pid);
    if tids.is_empty() {
        return Err(Refusal::Gone);
    }
    let mut ranked: Vec<_> = tids.into_iter().map(|tid| (activity(&process::system_call(pid, tid)), tid)).collect();
    ranked.sort_unstable_by_key(|&(activity, tid)| (activity.is_none(), activity, tid));
    senders.extend(ranked.iter().filter(|(activity, _)| *activity == Some(Activity::Transfer)).map(|(_, tid)| tid));
    for (activity, tid) in ranked {
        let may_stop = match activity {
            Some(Activity::ResumedWait | Activity::RepeatedWait) => true,
            Some(Activity::Running) => may_be_running && !senders.contains(&tid),
            Some(Activity::Transfer) | None => false,
        };
        let Some(status) = Status::of_thread(pid, tid) else { continue };
        match (status.field("TracerPid").parse(), status.field("State").chars().next()) {
            (Ok(tracer @ 1..), _) => return Err(Refusal::Traced(tracer)),
            (_, Some('T')) => return Err(Refusal::Stopped),
            (_, Some('S' | 'R')) if may_stop => {
                return Ok(Thread {
                    tid,
                    is_sandboxed: !["", "0"].contains(&status.field("Seccomp")),
                    has_shadow_stack: status.field("x86_Thread_features").contains("shstk"),
                });
            }
            _ => {}
        }
    }
    Err(Refusal::NoThread)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transfer_that_may_be_half_done_is_left_alone() {
        let line =
            |call: c_long, flags: i32| format!("{call} 0x3 0x7ffc0000 0x100 {flags:#x} 0x0 0x0 0x7ffc1000 0x7f00");
        assert_eq!(activity(&line(libc::SYS_futex, 0)), Some(Activity::ResumedWait));
        assert_eq!(activity(&line(libc::SYS_recvfrom, 0)), Some(Activity::RepeatedWait));
        assert_eq!(activity(&line(libc::SYS_recvfrom, libc::MSG_WAITALL)), Some(Activity::Transfer));
        assert_eq!(activity(&line(libc::SYS_write, 0)), Some(Activity::Transfer));
        assert_eq!(
            [activity("running\n"), activity("-1 0x7ffc 0x7f00"), activity("")],
            [Some(Activity::Running), None, None]
        );
    }
}
