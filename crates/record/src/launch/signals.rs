//! Signals. heft takes those that would end it, and sees to it that the command gets each of them once.

use std::ffi::c_int;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::event::{PollFd, PollFlags, poll};

use super::witness::Witness;

const ENDING: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// Without the last, a file size limit would end heft where a failed write is enough.
const OTHERS: [c_int; 6] = [libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM, libc::SIGTSTP, libc::SIGCHLD, libc::SIGXFSZ];

static STARTED_IGNORING_SIGPIPE: AtomicBool = AtomicBool::new(false);

/// Runs before Rust's runtime, which ignores `SIGPIPE` whatever it was.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: zeroes are a valid action, and a null one changes nothing.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGPIPE, std::ptr::null(), &mut action);
            action
        };
        STARTED_IGNORING_SIGPIPE.store(action.sa_sigaction == libc::SIG_IGN, Relaxed);
    }
    note
};

#[derive(Clone, Copy)]
pub struct Signal {
    pub number: c_int,
    sender: u32,
}

impl Signal {
    pub fn asks_for_the_end(self) -> bool {
        ENDING.contains(&self.number)
    }
}

pub struct Signals {
    queue: OwnedFd,
    witness: Option<Witness>,
    original_mask: libc::sigset_t,
    original_sigchld: libc::sighandler_t,
}

pub fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: zeroes are the empty set.
    let mut set = unsafe { std::mem::zeroed() };
    // SAFETY: the set is valid.
    signals.into_iter().for_each(|signal| _ = unsafe { libc::sigaddset(&mut set, signal) });
    set
}

impl Signals {
    /// Must come before any thread starts, so that they all block these signals.
    pub fn take_over(has_command: bool) -> io::Result<Self> {
        let (set, mut original_mask) = (set_of(ENDING.into_iter().chain(OTHERS)), set_of([]));
        // SAFETY: the sets are valid, and the descriptor is new. While SIGCHLD is ignored, a child leaves no status.
        unsafe {
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, &mut original_mask);
            let original_sigchld = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            let witness = has_command.then(Witness::start).and_then(Result::ok);
            match libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => Err(io::Error::last_os_error()),
                queue => Ok(Self { queue: OwnedFd::from_raw_fd(queue), witness, original_mask, original_sigchld }),
            }
        }
    }

    /// For the command, between its fork and its exec: puts back what heft was started with.
    pub(super) fn restorer(&self) -> impl FnMut() -> io::Result<()> + use<> {
        let (mask, sigchld) = (self.original_mask, self.original_sigchld);
        let sigpipe = if STARTED_IGNORING_SIGPIPE.load(Relaxed) { libc::SIG_IGN } else { libc::SIG_DFL };
        move || {
            // SAFETY: neither disposition is a handler, and the mask is valid.
            unsafe {
                libc::signal(libc::SIGCHLD, sigchld);
                libc::signal(libc::SIGPIPE, sigpipe);
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, std::ptr::null_mut());
            }
            Ok(())
        }
    }

    /// The signals that have come by now.
    pub(super) fn take_pending(&self) -> Vec<Signal> {
        std::iter::from_fn(|| self.next()).take(ENDING.len() + OTHERS.len()).collect()
    }

    fn next(&self) -> Option<Signal> {
        let mut bytes = [0_u8; size_of::<libc::signalfd_siginfo>()];
        rustix::io::read(&self.queue, &mut bytes).ok()?;
        // SAFETY: the structure is plain integers.
        let info: libc::signalfd_siginfo = unsafe { std::mem::transmute(bytes) };
        Some(Signal { number: info.ssi_signo as c_int, sender: info.ssi_pid })
    }

    pub(super) fn wait(&self) {
        _ = poll(&mut [PollFd::new(&self.queue, PollFlags::IN)], None);
    }

    /// Sends a signal on to the command, unless it has had it too or sent it itself.
    pub(super) fn forward(&mut self, signal: Signal, command: u32) {
        let went_to_group = self.witness.as_mut().is_some_and(|witness| witness.also_got(signal.number));
        let is_own = signal.number == libc::SIGXFSZ || signal.sender == command;
        // SAFETY: the command has not been waited for, so the pid is still its own.
        unsafe {
            if !(is_own || went_to_group && libc::getpgid(command as i32) == libc::getpgrp()) {
                libc::kill(command as i32, signal.number);
            }
        }
    }

    /// Stops heft as `SIGTSTP` would have, until it is continued.
    pub(super) fn suspend(&self) {
        let set = set_of([libc::SIGTSTP]);
        // SAFETY: the set is valid.
        unsafe {
            libc::raise(libc::SIGTSTP);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        }
    }
}

/// With the command gone, Ctrl-C ends heft again.
impl Drop for Signals {
    fn drop(&mut self) {
        self.take_pending();
        // SAFETY: the set is valid.
        unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(ENDING), std::ptr::null_mut()) };
    }
}
