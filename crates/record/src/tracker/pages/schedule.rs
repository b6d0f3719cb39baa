//! When to take a snapshot: how badly each process needs one, and how much time there is for them.

use std::time::Duration;

/// Snapshots take at most one part in this many of the time, apart from those at the exit of a notable process.
const TIME_SHARE: u32 = 60;
/// Time that goes unused is saved up for this long, to be spent on a sudden peak.
const SAVING_TIME: Duration = Duration::from_secs(10);
/// A process that sets no new peak gets a snapshot this often at first. Later the interval is one part in `INTERVALS`
/// of the recording so far.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);
const INTERVALS: u32 = 20;
/// A smaller change of RSS is noise in the kernel's counters.
pub const LEAST_CHANGE: u64 = 256 << 10;
/// RSS that is still climbing needs a new snapshot once it is one part in this many above the highest so far.
const RISE_PARTS: u64 = 50;
/// A process this large gets a snapshot at its exit whatever time has been spent.
pub const NOTABLE_RSS: u64 = 16 << 20;

/// The greater, the more urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// RSS is this many bytes above the highest snapshot, which may be none.
    Rise(u64),
    /// The last snapshot is blurred, and RSS is still now. It is replaced even if the budget is spent.
    Retake,
}

/// One process's snapshots so far.
#[derive(Default)]
pub struct Schedule {
    last_time: Option<Duration>,
    highest_rss: u64,
    last_rss: u64,
    /// RSS moved while the last snapshot was read, so that one lacks some pages.
    pub is_blurred: bool,
}

impl Schedule {
    /// To be asked at each reading of RSS. `None` if no snapshot is needed.
    pub fn urgency(&mut self, rss: u64, now: Duration) -> Option<Urgency> {
        let has_settled = std::mem::replace(&mut self.last_rss, rss) == rss;
        if has_settled && self.is_blurred {
            return Some(Urgency::Retake);
        }
        let rise = rss.saturating_sub(self.highest_rss);
        let interval = (now / INTERVALS).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        let is_new_peak = rise > LEAST_CHANGE && (has_settled || rise > self.highest_rss / RISE_PARTS);
        let is_due = self.last_time.is_none_or(|last| now > last + interval);
        (is_new_peak || is_due).then_some(Urgency::Rise(rise))
    }

    /// Returns the time to write it with, since a process's snapshots are in order.
    pub fn note_snapshot(&mut self, time: Duration, resident: u64) -> Duration {
        self.highest_rss = self.highest_rss.max(resident);
        *self.last_time.insert(self.last_time.map_or(time, |last| last.max(time)))
    }
}

/// The CPU time that snapshots may take.
#[derive(Default)]
pub struct Budget {
    /// The time by which the snapshots so far are within their share.
    paid_until: Duration,
}

impl Budget {
    /// What may be spent now. `None` while more has been spent than the share allows.
    pub fn allowance(&self, now: Duration) -> Option<Duration> {
        Some(now.checked_sub(self.paid_until)?.min(SAVING_TIME) / TIME_SHARE)
    }

    /// Whether a tenth of the most that can be saved is there.
    pub fn has_savings(&self, now: Duration) -> bool {
        now >= self.paid_until + SAVING_TIME / 10
    }

    pub fn spend(&mut self, cost: Duration, now: Duration) {
        self.paid_until = self.paid_until.max(now.saturating_sub(SAVING_TIME)) + cost * TIME_SHARE;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blurred_snapshot_is_taken_again_once_rss_is_still() {
        let mut schedule = Schedule { is_blurred: true, ..Schedule::default() };
        schedule.note_snapshot(Duration::ZERO, 6 << 20);
        let urgencies = [5, 6, 6].map(|mib| schedule.urgency(mib << 20, Duration::ZERO));
        assert_eq!(urgencies, [None, None, Some(Urgency::Retake)]);
    }

    #[test]
    fn a_small_rise_waits_until_it_has_stopped() {
        let mut schedule = Schedule::default();
        schedule.note_snapshot(Duration::ZERO, 100 << 20);
        let urgencies = [101, 101, 103].map(|mib| schedule.urgency(mib << 20, Duration::ZERO));
        assert_eq!(urgencies, [None, Some(Urgency::Rise(1 << 20)), Some(Urgency::Rise(3 << 20))]);
    }

    #[test]
    fn only_so_much_time_can_be_saved_up() {
        let (mut budget, hour) = (Budget::default(), Duration::from_secs(3600));
        assert_eq!(budget.allowance(hour), Some(SAVING_TIME / TIME_SHARE));
        budget.spend(Duration::from_secs(1), hour);
        let later = [49, 50].map(|seconds| budget.allowance(hour + Duration::from_secs(seconds)));
        assert_eq!(later, [None, Some(Duration::ZERO)]);
    }
}
