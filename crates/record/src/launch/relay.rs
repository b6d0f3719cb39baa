//! Standing in for the command: its signals are passed on, and heft stops and continues with it.
//!
//! A thread of its own passes signals on, so that none waits for the recorder's work.

use std::ffi::c_int;
use std::io;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use heft_model::Ending;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, getpgid, getpgrp};

use super::group_monitor::{Doorbell, GroupMonitor, GroupSignal};
use super::held_signals::{HOLDING_TIME, Held, HeldSignals};
use super::job_control;
use super::signals::{self, Signals};

/// Before heft stops, it goes on recording for this long, to serve the processes that are already waiting for it.
const SERVING_TIME: Duration = Duration::from_millis(20);

// A process has one set of signals, and so one command at a time.
static ENDED_BY_CTRL_C: AtomicBool = AtomicBool::new(false);
static RUNNING_COMMAND: AtomicU32 = AtomicU32::new(0);

/// The pid of the command, from its start until it has been waited for. This neither locks nor allocates.
pub fn running_command() -> Option<u32> {
    Some(RUNNING_COMMAND.load(Relaxed)).filter(|&pid| pid != 0)
}

/// If Ctrl-C ended the command, ends heft by `SIGINT` too. A shell reports that as 130, and leaves its loop or script.
/// After an exit with 130 it would take the signal for handled, and go on.
pub fn pass_ctrl_c_on() {
    if ENDED_BY_CTRL_C.load(Relaxed) {
        signals::take_default_action(libc::SIGINT);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    /// heft records processes that were running already.
    None,
    NotStarted,
    Running(Pid),
    Ended(Result<Ending, Errno>),
}

#[derive(Clone, Copy)]
enum Suspension {
    /// A signal has asked for it, and there is no command to decide.
    Requested(c_int),
    /// The command has stopped.
    Due,
    /// The recorder is serving whoever had rung the doorbell by then.
    Serving { since: Instant, doorbell_count: u32 },
}

pub struct State {
    pub command: Command,
    /// How many signals have asked for the end.
    pub stop_requests: usize,
    pub doorbell: Option<Doorbell>,
    /// The thread is to end.
    pub is_over: bool,
    held: HeldSignals,
    suspension: Option<Suspension>,
    has_seen_ctrl_c: bool,
    has_lent_terminal: bool,
}

pub struct Relay {
    pub signals: Signals,
    pub state: Mutex<State>,
    /// Notified after each step.
    changed: Condvar,
    monitor: Option<GroupMonitor>,
}

impl State {
    pub fn set_command(&mut self, command: Command) {
        (self.command, self.suspension) = (command, None);
        RUNNING_COMMAND.store(if let Command::Running(pid) = command { pid.as_raw_pid() as u32 } else { 0 }, Relaxed);
    }

    /// Notices that the command has ended or stopped.
    pub fn check_command(&mut self) {
        let (Command::Running(pid), Some(_reaping)) = (self.command, job_control::may_reap()) else { return };
        if let Some(ending) = job_control::ending(pid).transpose() {
            // Ctrl-C goes to the command's own group, and not to heft's, while that has the terminal.
            let had_terminal = self.has_lent_terminal && job_control::take_terminal_back(pid);
            let is_interrupted = ending == Ok(Ending::Killed { signal: libc::SIGINT });
            ENDED_BY_CTRL_C.store(is_interrupted && (self.has_seen_ctrl_c || had_terminal), Relaxed);
            self.set_command(Command::Ended(ending));
        } else if let Some(signal) = job_control::stopping_signal(pid) {
            match job_control::lend_terminal(pid, signal) {
                true => self.has_lent_terminal = true,
                false => _ = self.suspension.get_or_insert(Suspension::Due),
            }
        }
    }
}

/// Returns `false` if the command's queue of real-time signals is full.
fn forward(Held { signal, went_to_group, .. }: Held, command: Pid) -> bool {
    let target = match went_to_group {
        true if getpgid(Some(command)) == Ok(getpgrp()) => return true,
        true if job_control::has_left_the_job(command) => -command.as_raw_pid(),
        _ => command.as_raw_pid(),
    };
    !signal.send_to(target).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}

/// Returns `false` if the signal cannot stop heft, because it is a container's init or its group is orphaned.
fn stop_heft(signal: c_int) -> bool {
    // A failed write leaves one of these two pending on its thread for good.
    let has_unread_signal = || signals::pending().any(|signal| ![libc::SIGPIPE, libc::SIGXFSZ].contains(&signal));
    // Stopping would discard a pending SIGCONT, and delay any other signal.
    if !has_unread_signal() {
        signals::take_default_action(signal);
    }
    // After a stop, there is the SIGCONT that ended it.
    has_unread_signal()
}

impl Relay {
    /// The caller must have no other threads.
    pub fn new(has_command: bool) -> io::Result<Self> {
        let signals = Signals::take_over(has_command)?;
        let monitor = has_command.then(|| GroupMonitor::start(&signals)).transpose()?;
        let state = State {
            command: if has_command { Command::NotStarted } else { Command::None },
            stop_requests: 0,
            doorbell: None,
            is_over: false,
            held: HeldSignals::default(),
            suspension: None,
            has_seen_ctrl_c: false,
            has_lent_terminal: false,
        };
        Ok(Self { signals, state: state.into(), changed: Condvar::new(), monitor })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the thread's next step, or until it may be time to stop.
    pub fn wait_for_change<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        match state.suspension {
            Some(_) => self.changed.wait_timeout(state, SERVING_TIME).unwrap_or_else(PoisonError::into_inner).0,
            None => self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// The thread's work.
    pub fn run(&self) {
        let tick = Timespec::try_from(HOLDING_TIME / 4).ok();
        let mut is_holding = false;
        loop {
            let sources = self.monitor.iter().filter_map(GroupMonitor::channel).chain([self.signals.as_fd()]);
            let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            _ = poll(&mut sources, tick.as_ref().filter(|_| is_holding));
            let mut state = self.lock();
            if state.is_over {
                return;
            }
            self.step(&mut state);
            is_holding = !state.held.is_empty();
            self.changed.notify_all();
        }
    }

    /// Forgets the signals that the group has had so far. The command, which is about to start, has not had those.
    pub fn forget_group_signals(&self, state: &mut State) {
        // heft gets each of them too, so there are none unless it has had a signal.
        if !state.held.is_empty() || signals::pending().next().is_some() {
            self.collect_group_signals(state);
        }
    }

    fn collect_group_signals(&self, state: &mut State) -> Vec<GroupSignal> {
        let signals = self.monitor.as_ref().map(GroupMonitor::collect).unwrap_or_default();
        state.has_seen_ctrl_c |= signals.iter().any(|signal| signal.number == libc::SIGINT);
        signals
    }

    fn step(&self, state: &mut State) {
        let now = Instant::now();
        // The end of a short command need not wait for the monitor to be scheduled.
        let needs_monitor = !state.held.is_empty()
            || signals::pending().any(|signal| signal != libc::SIGCHLD)
            || self.monitor.as_ref().is_some_and(GroupMonitor::has_news);
        let mut of_group = if needs_monitor { self.collect_group_signals(state) } else { Vec::new() };
        let mut own = self.signals.read();
        let may_have_changed = own.iter().any(|signal| signal.number == libc::SIGCHLD);
        if !needs_monitor && own.iter().any(|signal| signal.number != libc::SIGCHLD) {
            of_group = self.collect_group_signals(state);
        }

        let hefts_own = [Some(std::process::id()), self.monitor.as_ref().map(GroupMonitor::pid)];
        own.retain(|signal| !signal.is_about_a_child() && !hefts_own.contains(&Some(signal.sender)));
        state.stop_requests += own.iter().filter(|signal| signal.asks_for_the_end()).count();
        if may_have_changed {
            state.check_command();
        }
        match state.command {
            Command::NotStarted => state.held.add(own, Vec::new(), now),
            Command::Running(pid) => {
                // What the command sends to its parent is not meant for itself.
                own.retain(|signal| signal.sender != pid.as_raw_pid() as u32);
                of_group.retain(|signal| signal.sender != pid.as_raw_pid() as u32);
                state.held.add(own, of_group, now);
                state.held.release(now, |held| forward(held, pid));
            }
            Command::None | Command::Ended(_) => {
                state.held = HeldSignals::default();
                for signal in own {
                    if signal.asks_for_a_stop() {
                        state.suspension = Some(Suspension::Requested(signal.number));
                    } else if signal.number == libc::SIGCONT {
                        state.suspension = None;
                    }
                }
            }
        }
    }

    /// Stops heft, if it is time to, until it is continued. To be called between the recorder's rounds.
    pub fn suspend_if_due(&self, state: &mut State, before: impl FnOnce()) {
        match (state.suspension, state.command, &self.monitor) {
            (Some(Suspension::Requested(signal)), ..) => {
                state.suspension = None;
                before();
                signals::take_default_action(signal);
            }
            (Some(Suspension::Due), ..) => {
                let doorbell_count = state.doorbell.as_ref().map_or(0, Doorbell::count);
                state.suspension = Some(Suspension::Serving { since: Instant::now(), doorbell_count });
            }
            (Some(Suspension::Serving { since, doorbell_count }), Command::Running(pid), Some(monitor))
                if since.elapsed() >= SERVING_TIME && state.held.is_empty() =>
            {
                state.suspension = job_control::stopping_signal(pid).and_then(|signal| {
                    before();
                    let (command, doorbell) = (pid.as_raw_pid() as u32, state.doorbell.as_ref());
                    monitor.watching(command, doorbell, doorbell_count, || stop_heft(signal)).then_some(Suspension::Due)
                });
            }
            _ => {}
        }
    }
}
