//! Snapshots of what is in RAM: when to take them, and writing them.

mod ledger;
mod page_tables;

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use heft_profile::{Detail, Holder, Holding, Snapshot};
use heft_trace::Fact;

use self::ledger::{Circumstances, Item};
pub use self::page_tables::PageTables;
use super::rss::thread_time;
use super::{Books, LivingHeaps, ProcessBooks};

/// Snapshots take at most one part in this many of the time, apart from the one at the command's exit.
const TIME_SHARE: u32 = 60;
/// Time that goes unused is saved up for this long, to be spent on a sudden peak.
const SAVING_TIME: Duration = Duration::from_secs(10);
/// A process that sets no new peak gets a snapshot this often at first, and more rarely as the recording goes on.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);
const INTERVALS: u32 = 20;
/// RSS that is still climbing needs a new snapshot once it is this far above the highest, in bytes and as a part.
const LEAST_RISE: u64 = 256 << 10;
const RISE_PARTS: u64 = 50;
/// The urgency of replacing a blurred snapshot once the process is still. That may be done on borrowed time.
const RETAKE: u64 = u64::MAX;
/// A process this large gets a snapshot at its exit whatever time has been spent.
const NOTABLE_RSS: u64 = 16 << 20;
/// Beyond this the books are too far behind the page tables.
const LONGEST_LAG: Duration = Duration::from_millis(20);

/// One process's part in the schedule.
#[derive(Default)]
pub struct Watched {
    pub page_tables: Option<PageTables>,
    last_time: Option<Duration>,
    highest_rss: u64,
    last_rss: u64,
    /// RSS moved while the last snapshot was read, so that one lacks some pages.
    is_blurred: bool,
    /// The addresses of a fork's inherited blocks and mappings, worked out once.
    inherited: Option<Vec<Range<u64>>>,
}

impl Watched {
    /// How badly it needs a snapshot, if at all.
    fn urgency(&mut self, rss: u64, now: Duration) -> Option<u64> {
        let has_settled = std::mem::replace(&mut self.last_rss, rss) == rss;
        if has_settled && self.is_blurred {
            return Some(RETAKE);
        }
        let rise = rss.saturating_sub(self.highest_rss);
        let interval = (now / INTERVALS).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL);
        let is_new_peak = rise > LEAST_RISE && (has_settled || rise > self.highest_rss / RISE_PARTS);
        let is_due = self.last_time.is_none_or(|last| now > last + interval);
        (self.page_tables.is_some() && (is_new_peak || is_due)).then_some(rise)
    }
}

/// Whether a snapshot has both pages that went as it was read, and others that came. The kernel's counters lag a little.
fn is_torn(resident: u64, highest_rss: u64) -> bool {
    resident > highest_rss + highest_rss / 100 + (1 << 20)
}

impl Books {
    /// To be called right after a round, so that the books are as the processes are.
    pub fn watch_memory(&mut self, heaps: &dyn LivingHeaps) {
        if !self.sample_rss() {
            return;
        }
        let (now, tasks) = (self.time, self.tasks.by_pid.values_mut());
        let wanting =
            tasks.filter_map(|task| Some((task.watched.urgency(task.rss.last?.total(), now)?, task.pid, task.heap?)));
        let mut wanting: Vec<_> = wanting.collect();
        wanting.sort_unstable_by_key(|&(urgency, ..)| Reverse(urgency));
        for (urgency, pid, key) in wanting {
            let is_late =
                self.timebase.elapsed_now() > now + LONGEST_LAG && now < self.snapshots_paid_until + SAVING_TIME / 10;
            let is_borrowed = now < self.snapshots_paid_until;
            if urgency != RETAKE && (is_borrowed || is_late) {
                return;
            }
            let start = thread_time();
            let task = self.tasks.of(pid, now);
            if !task.ancestors.is_empty() && task.watched.inherited.is_none() {
                task.watched.inherited = Some(self.estates.inherited_ranges(task, heaps));
            }
            heaps.heap(key).into_iter().for_each(|heap| self.take_snapshot(heap, false));
            self.pay_for_snapshot(start);
            self.tasks.of(pid, now).watched.is_blurred &= !is_borrowed;
        }
    }

    /// The process waits meanwhile.
    pub(super) fn at_exit(&mut self, heap: &ProcessBooks) {
        let (start, task) = (thread_time(), self.tasks.of(heap.pid, self.time));
        let Some(rss) = task.sample_rss(self.timebase.elapsed_now(), &mut self.writer) else { return };
        let id = task.id(&mut self.writer);
        self.writer.add_fact(&Fact::Exiting(id));
        if task.is_command || rss.total() >= NOTABLE_RSS || self.time >= self.snapshots_paid_until {
            self.take_snapshot(heap, true);
            self.pay_for_snapshot(start);
        }
    }

    fn pay_for_snapshot(&mut self, start: Duration) {
        self.snapshots_paid_until =
            self.snapshots_paid_until.max(self.time.saturating_sub(SAVING_TIME)) + (thread_time() - start) * TIME_SHARE;
    }

    fn take_snapshot(&mut self, heap: &ProcessBooks, is_at_exit: bool) {
        let task = self.tasks.of(heap.pid, self.time);
        task.watched.is_blurred = false;
        let Some(areas) = task.watched.page_tables.as_mut().and_then(PageTables::read) else { return };
        let ends = if is_at_exit { None } else { task.rss.last.zip(task.rss.read(heap.pid)) };
        task.watched.is_blurred =
            ends.is_some_and(|(before, after)| before.total().abs_diff(after.total()) > LEAST_RISE);
        // Faults up to now are in the pages, and an estimate must not add them again. An exiting process stands still.
        let time = if is_at_exit { self.time } else { self.timebase.elapsed_now() };
        let circumstances = Circumstances {
            scale: self.scale,
            is_fork: !task.ancestors.is_empty(),
            inherited: task.watched.inherited.as_deref(),
            was_attached: task.was_running,
        };
        let rows = ledger::account(&areas, heap, &circumstances);
        let resident = rows.iter().map(|(.., pages)| pages.resident).sum();
        if ends.is_some_and(|(_, after)| task.watched.is_blurred && is_torn(resident, after.highest)) {
            return;
        }
        let snapshot = Snapshot { process: task.id(&mut self.writer), time, resident, is_at_exit };
        (task.watched.last_time, task.watched.highest_rss) = (Some(self.time), task.watched.highest_rss.max(resident));

        let holding = |(holder, item, pages): (Holder, Item<'_>, _)| {
            let detail = match item {
                Item::None => Detail::None,
                Item::Site(site) => Detail::Site(site),
                Item::File(path) => Detail::File(self.writer.add_name(&path.to_string_lossy())),
            };
            let site = match (holder.marker(), detail) {
                (None, Detail::Site(site)) => site,
                (marker, _) => {
                    let stack = self.marker(marker.unwrap_or_default());
                    self.tasks.of(heap.pid, self.time).marker_site(heap.pid, stack, &mut self.writer)
                }
            };
            Holding { holder, detail, site, pages }
        };
        let holdings: Vec<Holding> = rows.into_iter().map(holding).collect();
        self.writer.add_snapshot(snapshot, &holdings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_well_above_the_highest_rss_is_torn() {
        assert_eq!([411, 391].map(|mib| is_torn(mib << 20, 390 << 20)), [true, false]);
    }

    #[test]
    fn a_blurred_snapshot_is_taken_again_once_rss_is_still() {
        let mut watched = Watched { is_blurred: true, ..Watched::default() };
        assert_eq!([5, 6, 6].map(|mib| watched.urgency(mib << 20, Duration::ZERO)), [None, None, Some(RETAKE)]);
    }
}
