//! Blocking signals, reading them from a descriptor, and sending them on.

use std::ffi::c_int;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::null_mut;

const ENDING: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// The signals that stop a job and can be caught.
const STOPPING: [c_int; 3] = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
/// Taken even with no command. Without the last, a file size limit would end heft where a failed write is enough.
const OTHERS: [c_int; 6] = [libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM, libc::SIGTSTP, libc::SIGCHLD, libc::SIGXFSZ];
/// So that a steady stream of signals cannot keep the reader from passing any on.
const MAX_BATCH: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signal {
    pub number: c_int,
    /// `si_code`, which is positive if the kernel sent it.
    pub code: c_int,
    pub sender: u32,
    pub sender_uid: u32,
    /// What `sigqueue` sent with it.
    pub value: u64,
}

/// The start of a `siginfo_t` from `sigqueue`, on a 64-bit machine.
#[repr(C)]
struct QueuedInfo {
    number: c_int,
    error: c_int,
    code: c_int,
    padding: c_int,
    sender: u32,
    sender_uid: u32,
    value: u64,
    rest: [u64; 12],
}

const _: () = assert!(size_of::<QueuedInfo>() == size_of::<libc::siginfo_t>());

impl Signal {
    pub fn asks_for_the_end(self) -> bool {
        ENDING.contains(&self.number)
    }

    pub fn asks_for_a_stop(self) -> bool {
        STOPPING.contains(&self.number)
    }

    /// The kernel queues each of these, where it merges a standard signal with one that is pending.
    pub fn is_real_time(self) -> bool {
        self.number >= libc::SIGRTMIN()
    }

    /// The kernel's word that a child has ended, stopped or continued.
    pub fn is_about_a_child(self) -> bool {
        self.number == libc::SIGCHLD && self.code > 0
    }

    /// A negative `target` is a process group. One from `sigqueue` keeps its value and its sender.
    pub fn send_to(self, target: i32) -> io::Result<()> {
        let Self { number, code, sender, sender_uid, value } = self;
        let info = QueuedInfo { number, error: 0, code, padding: 0, sender, sender_uid, value, rest: [0; 12] };
        // SAFETY: the kernel only reads the structure, which is as large as it expects.
        let result = unsafe {
            match code {
                libc::SI_QUEUE if target > 0 => libc::syscall(libc::SYS_rt_sigqueueinfo, target, number, &info),
                _ => libc::kill(target, number).into(),
            }
        };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

pub fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: zeroes are the empty set.
    let mut set = unsafe { std::mem::zeroed() };
    for signal in signals {
        // SAFETY: the set is valid. glibc leaves out the two signals that it keeps for itself.
        unsafe { libc::sigaddset(&mut set, signal) };
    }
    set
}

fn every_signal() -> impl Iterator<Item = c_int> {
    1..=libc::SIGRTMAX()
}

/// The signals that wait to be read.
pub fn pending() -> impl Iterator<Item = c_int> {
    let mut set = set_of([]);
    // SAFETY: the set is valid.
    unsafe { libc::sigpending(&mut set) };
    // SAFETY: as above.
    every_signal().filter(move |&signal| unsafe { libc::sigismember(&set, signal) } == 1)
}

/// Has a signal do to heft what it does by default, even if it is blocked or ignored. Returns if heft survives it.
pub fn take_default_action(signal: c_int) {
    let mut mask = set_of([]);
    // SAFETY: the sets are valid, and heft has no handler for the signals that stop or interrupt it.
    unsafe {
        let disposition = libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([signal]), &mut mask);
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
        libc::signal(signal, disposition);
    }
}

/// The blocked signals, as a descriptor. A fork reads its own signals from the same one.
pub struct Signals {
    queue: OwnedFd,
    original_mask: libc::sigset_t,
    original_sigchld: libc::sighandler_t,
}

impl Signals {
    /// Must come before any thread starts, so that they all block these signals.
    ///
    /// With a command that is every signal. A real fault of heft's own still ends it, since the kernel forces those.
    pub fn take_over(has_command: bool) -> io::Result<Self> {
        let set = if has_command { set_of(every_signal()) } else { set_of(ENDING.into_iter().chain(OTHERS)) };
        let mut original_mask = set_of([]);
        // SAFETY: the sets are valid, and the descriptor is new. While SIGCHLD is ignored, a child leaves no status.
        unsafe {
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, &mut original_mask);
            let original_sigchld = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            match libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => Err(io::Error::last_os_error()),
                queue => Ok(Self { queue: OwnedFd::from_raw_fd(queue), original_mask, original_sigchld }),
            }
        }
    }

    /// For the command, between its fork and its exec: puts back what heft was started with.
    pub fn restorer(&self) -> impl FnMut() -> io::Result<()> + use<> {
        let (mask, sigchld) = (self.original_mask, self.original_sigchld);
        move || {
            // SAFETY: the disposition is no handler, and the mask is valid.
            unsafe {
                libc::signal(libc::SIGCHLD, sigchld);
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
            }
            Ok(())
        }
    }

    /// The signals that have come by now, or the first few hundred.
    pub fn read(&self) -> Vec<Signal> {
        std::iter::from_fn(|| self.next()).take(MAX_BATCH).collect()
    }

    fn next(&self) -> Option<Signal> {
        let mut bytes = [0_u8; size_of::<libc::signalfd_siginfo>()];
        rustix::io::read(&self.queue, &mut bytes).ok()?;
        // SAFETY: the structure is plain integers.
        let info: libc::signalfd_siginfo = unsafe { std::mem::transmute(bytes) };
        Some(Signal {
            number: info.ssi_signo as c_int,
            code: info.ssi_code,
            sender: info.ssi_pid,
            sender_uid: info.ssi_uid,
            value: info.ssi_ptr,
        })
    }

    /// With the command gone, Ctrl-C ends heft again and Ctrl-Z stops it. Signals that came too late are dropped.
    pub fn give_back(&self) {
        self.read();
        // SAFETY: the set is valid.
        unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(ENDING.into_iter().chain(STOPPING)), null_mut()) };
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }
}
