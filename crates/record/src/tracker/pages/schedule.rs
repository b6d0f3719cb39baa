//! When to take a snapshot: how badly each process needs one, and how much time there is for them.

use std::time::Duration;

use heft_model::Rss;

/// Routine snapshots take at most one part in this many of the time.
const TIME_SHARE: u32 = 60;
/// The same for those that are [`Urgency::Needed`].
pub const NEEDED_TIME_SHARE: u32 = 16;
/// Some budgets start as if the recording had lasted this long already, so that a short run gets its snapshots.
const HEAD_START: Duration = Duration::from_secs(1);
/// A process that has lived this long needs a first snapshot, or the sum over its family would lack it.
const FIRST_AGE: Duration = Duration::from_millis(100);
/// RSS has settled if it has moved by no more than this since the last sample.
const STILL: u64 = 64 << 10;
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

/// The greater, the more urgent. Each has the bytes by which RSS differs from the last snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Routine(u64),
    /// The last snapshot no longer describes the process, and one taken now would for a while.
    Needed(u64),
}

/// One process's snapshots so far.
#[derive(Default)]
pub struct Schedule {
    last_time: Option<Duration>,
    /// At the last snapshot, and at the highest.
    snapshot_rss: u64,
    highest_rss: u64,
    /// The highest without shared memory, of which heft's buffer is a part.
    highest_private: u64,
    /// At the last sample.
    last_rss: u64,
    /// RSS moved while the last snapshot was read, so that one lacks some pages.
    pub is_blurred: bool,
    /// Something has changed that RSS does not show: pages are shared with a fork, or went without the model's knowledge.
    pub is_outdated: bool,
}

impl Schedule {
    /// To be asked at each reading of RSS. `None` if no snapshot is needed.
    pub fn urgency(&mut self, rss: u64, now: Duration, age: Duration) -> Option<Urgency> {
        let has_settled = std::mem::replace(&mut self.last_rss, rss).abs_diff(rss) <= STILL;
        let (change, rise) = (rss.abs_diff(self.snapshot_rss), rss.saturating_sub(self.highest_rss));
        let has_moved = change > LEAST_CHANGE.max(self.snapshot_rss / RISE_PARTS);
        let is_needed = match self.last_time {
            None => age >= FIRST_AGE,
            Some(_) => self.is_outdated || (has_settled && (has_moved || self.is_blurred)),
        };
        if is_needed {
            return Some(Urgency::Needed(change));
        }
        let interval = (now / INTERVALS).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        let is_new_peak = rise > LEAST_CHANGE && (has_settled || rise > self.highest_rss / RISE_PARTS);
        let is_due = self.last_time.is_none_or(|last| now > last + interval);
        (is_new_peak || is_due).then_some(Urgency::Routine(change))
    }

    pub fn note_snapshot(&mut self, time: Duration, rss: Rss) {
        self.highest_private = self.highest_private.max(rss.anonymous + rss.file);
        let rss = rss.total();
        (self.last_time, self.snapshot_rss, self.highest_rss) = (Some(time), rss, self.highest_rss.max(rss));
        (self.is_blurred, self.is_outdated) = (false, false);
    }

    pub fn last_time(&self) -> Option<Duration> {
        self.last_time
    }

    /// Whether RSS has been higher than the snapshots show, and not by shared memory alone.
    pub fn has_missed(&self, Rss { highest, shared, .. }: Rss) -> bool {
        let is_above = |peak: u64, shown: u64| peak > shown + LEAST_CHANGE.max(shown / RISE_PARTS);
        is_above(highest, self.highest_rss) && is_above(highest.saturating_sub(shared), self.highest_private)
    }
}

/// The CPU time that snapshots may take.
pub struct Budget {
    /// They take one part in this many.
    share: u32,
    head_start: Duration,
    /// The time by which the snapshots so far are within their share.
    paid_until: Duration,
}

impl Default for Budget {
    fn default() -> Self {
        Self { share: TIME_SHARE, head_start: Duration::ZERO, paid_until: Duration::ZERO }
    }
}

impl Budget {
    pub fn with_head_start(share: u32) -> Self {
        Self { share, head_start: HEAD_START, paid_until: Duration::ZERO }
    }

    /// What may be spent now. `None` while more has been spent than the share allows.
    pub fn allowance(&self, now: Duration) -> Option<Duration> {
        Some((now + self.head_start).checked_sub(self.paid_until)?.min(SAVING_TIME) / self.share)
    }

    pub fn spend(&mut self, cost: Duration, now: Duration) {
        self.paid_until = self.paid_until.max((now + self.head_start).saturating_sub(SAVING_TIME)) + cost * self.share;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn after_snapshot(mib: u64) -> Schedule {
        let mut schedule = Schedule::default();
        schedule.note_snapshot(Duration::ZERO, Rss { anonymous: mib * MIB, ..Rss::default() });
        schedule
    }

    fn urgencies(mut schedule: Schedule, samples: [u64; 3]) -> [Option<Urgency>; 3] {
        samples.map(|mib| schedule.urgency(mib * MIB, Duration::ZERO, Duration::ZERO))
    }

    #[test]
    fn a_blurred_snapshot_is_taken_again_once_rss_is_still() {
        let schedule = Schedule { is_blurred: true, ..after_snapshot(6) };
        assert_eq!(urgencies(schedule, [5, 6, 6]), [None, None, Some(Urgency::Needed(0))]);
    }

    #[test]
    fn a_small_rise_and_any_fall_wait_until_they_have_stopped() {
        let rising = urgencies(after_snapshot(100), [101, 101, 103]);
        assert_eq!(rising, [None, Some(Urgency::Routine(MIB)), Some(Urgency::Routine(3 * MIB))]);
        assert_eq!(urgencies(after_snapshot(100), [50, 10, 10]), [None, None, Some(Urgency::Needed(90 * MIB))]);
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
