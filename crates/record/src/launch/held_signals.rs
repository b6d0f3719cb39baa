//! Signals that heft holds for a moment, until it is clear whether the command has had them too.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::group_monitor::GroupSignal;
use super::signals::Signal;

/// `timeout` signals its child and then the whole group, and systemd signals a service's processes one by one. Signals
/// from one sender within this time count as one to the group.
pub const HOLDING_TIME: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub signal: Signal,
    pub went_to_group: bool,
    since: Instant,
}

#[derive(Default)]
pub struct HeldSignals {
    held: VecDeque<Held>,
    /// What the group monitor has had, and heft has not yet.
    unmatched: Vec<(GroupSignal, Instant)>,
}

impl HeldSignals {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// `of_group` must have been collected before `own` was read, so that heft has its copy of each.
    pub fn add(&mut self, own: Vec<Signal>, of_group: Vec<GroupSignal>, now: Instant) {
        // The kernel may have merged heft's copies of a standard signal, and left a report without one. Real-time
        // signals are all queued, though a burst of them can take many readings.
        self.unmatched.retain(|&(signal, since)| now < since + HOLDING_TIME || signal.number >= libc::SIGRTMIN());
        self.held.extend(own.into_iter().map(|signal| Held { signal, went_to_group: false, since: now }));
        self.unmatched.extend(of_group.into_iter().map(|signal| (signal, now)));
        self.unmatched.retain(|&(signal, _)| !mark(&mut self.held, signal));
    }

    /// Passes on those whose time has come, in order. Any that `send` could not send stay for the next call.
    pub fn release(&mut self, now: Instant, mut send: impl FnMut(Held) -> bool) {
        let mut is_queue_full = false;
        self.held.retain(|&held| {
            let is_due = held.went_to_group || now >= held.since + HOLDING_TIME;
            if !is_due || (is_queue_full && held.signal.is_real_time()) {
                return true;
            }
            let is_sent = send(held);
            is_queue_full |= !is_sent;
            !is_sent
        });
    }
}

/// Marks heft's copy of a signal to the group. Returns whether it has one.
fn mark(held: &mut VecDeque<Held>, of_group: GroupSignal) -> bool {
    let is_copy = |held: &Held| !held.went_to_group && GroupSignal::of(held.signal) == of_group;
    let Some(copy) = held.iter_mut().find(|held| is_copy(held)) else { return false };
    copy.went_to_group = true;
    if !copy.signal.is_real_time() {
        held.retain(|held| !is_copy(held));
    }
    // The command has been continued, so a stop from before that must not follow.
    if of_group.number == libc::SIGCONT {
        held.retain(|held| !held.signal.asks_for_a_stop());
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a time in ms, heft's signals and the group's. Returns those that are passed on as heft's alone.
    fn passed_on(steps: &[(u64, &[i32], &[i32])]) -> Vec<i32> {
        let (start, mut held, mut sent) = (Instant::now(), HeldSignals::default(), Vec::new());
        for &(time, own, of_group) in steps.iter().chain([&(1000, &[][..], &[][..])]) {
            let now = start + Duration::from_millis(time);
            let signals =
                |numbers: &[i32]| Vec::from_iter(numbers.iter().map(|&number| Signal { number, ..Signal::default() }));
            held.add(signals(own), signals(of_group).into_iter().map(GroupSignal::of).collect(), now);
            held.release(now, |held| {
                sent.extend((!held.went_to_group).then_some(held.signal.number));
                true
            });
        }
        sent
    }

    #[test]
    fn a_signal_to_the_group_is_not_repeated_whoever_gets_it_first() {
        const TERM: &[i32] = &[libc::SIGTERM];
        assert_eq!(passed_on(&[(0, TERM, TERM)]), []);
        assert_eq!(passed_on(&[(0, &[], TERM), (5, TERM, &[])]), []);
        assert_eq!(passed_on(&[(0, TERM, &[]), (5, &[], TERM)]), []);
        assert_eq!(passed_on(&[(0, TERM, &[]), (5, TERM, TERM)]), []);
    }

    #[test]
    fn a_signal_to_heft_alone_is_passed_on() {
        const TERM: &[i32] = &[libc::SIGTERM];
        assert_eq!(passed_on(&[(0, TERM, TERM), (1, TERM, &[])]), TERM);
        assert_eq!(passed_on(&[(0, &[], TERM), (500, TERM, &[])]), TERM);
        assert_eq!(passed_on(&[(0, TERM, &[libc::SIGHUP])]), TERM);
        let real_time = libc::SIGRTMIN();
        assert_eq!(passed_on(&[(0, &[real_time; 3], &[real_time])]), [real_time; 2]);
    }
}
