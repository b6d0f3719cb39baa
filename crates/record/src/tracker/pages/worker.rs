//! Taking snapshots on a thread of their own. One can take a second, and the program would wait for all of that if the
//! recorder stopped reading its records.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use heft_model::{Holder, Pages, Scale};
use rustc_hash::FxHashSet;

use super::ledger::{self, Circumstances, Item};
use super::page_tables::{Area, PageTables, page_size};
use super::rss;
use super::schedule::LEAST_CHANGE;
use crate::shared::{Timebase, thread_time};
use crate::tracker::HELPER_STACK_BYTES;
use crate::tracker::heap::{Blocks, FrozenBlocks};
use crate::tracker::mappings::Mappings;
use crate::tracker::processes::Serial;

/// Page tables that are read this long after the blocks were taken no longer match them.
pub const LONGEST_LAG: Duration = Duration::from_millis(20);
/// The kernel's counters of RSS lag by up to a batch of pages for each CPU: one part in this many, and these bytes.
const COUNTER_LAG_PARTS: u64 = 100;
const COUNTER_LAG_BYTES: u64 = 1 << 20;

/// One snapshot to take.
pub struct Job {
    pub serial: Serial,
    pub pid: u32,
    pub moment: Moment,
    pub blocks: FrozenBlocks,
    pub mappings: Mappings,
    pub inherited: Inherited,
    pub was_attached: bool,
}

pub enum Moment {
    /// The process runs on while its page tables are read.
    Running { page_tables: PageTables, rss: u64, is_retake: bool },
    /// They were read while it waited at its exit.
    Exit { areas: Vec<Area>, time: Duration },
    /// It is exiting and does not wait, so it may be gone already.
    BriefExit { page_tables: PageTables, time: Duration },
}

/// The addresses of what a fork inherited.
pub enum Inherited {
    NotAFork,
    /// It ends too soon for them to be worth working out.
    Unknown,
    /// Whole pages, in order.
    Known(Arc<[Range<u64>]>),
    /// Its ancestors' blocks, each with the stamp before which they count, and their mappings.
    From(Vec<(FrozenBlocks, u64)>, Vec<Range<u64>>),
}

pub struct Outcome {
    pub serial: Serial,
    pub cost: Duration,
    pub inherited: Option<Arc<[Range<u64>]>>,
    /// `None` if the job was skipped.
    pub is_blurred: Option<bool>,
    pub snapshot: Option<Taken>,
}

pub struct Taken {
    pub time: Duration,
    pub is_at_exit: bool,
    pub resident: u64,
    pub rows: Vec<(Holder, Item<PathBuf>, Pages)>,
}

enum Work {
    /// After the first, jobs are skipped once they have cost this much, or have become too old.
    Take(Vec<Job>, Duration),
    /// Freeing the tables of a large heap takes tens of milliseconds.
    Drop(#[expect(dead_code, reason = "it is sent only to be dropped")] Box<Blocks>),
}

/// Each job gets one outcome, in order.
pub struct Worker {
    work: Sender<Work>,
    outcomes: Receiver<Outcome>,
    unfinished: usize,
}

impl Worker {
    pub fn start(scale: Scale, timebase: Timebase) -> io::Result<Self> {
        let ((work, inbox), (outbox, outcomes)) = (channel(), channel());
        std::thread::Builder::new().name("snapshots".into()).stack_size(HELPER_STACK_BYTES).spawn(move || {
            for work in inbox {
                let Work::Take(jobs, allowance) = work else { continue };
                let (start, mut spent) = (Instant::now(), None::<Duration>);
                for job in jobs {
                    let is_retake = matches!(job.moment, Moment::Running { is_retake: true, .. });
                    let is_over = spent.is_some_and(|spent| spent > allowance || start.elapsed() > LONGEST_LAG);
                    let outcome = if is_over && !is_retake { job.skip() } else { job.run(scale, &timebase) };
                    *spent.get_or_insert_default() += outcome.cost;
                    _ = outbox.send(outcome);
                }
            }
        })?;
        Ok(Self { work, outcomes, unfinished: 0 })
    }

    pub fn is_busy(&self) -> bool {
        self.unfinished > 0
    }

    pub fn submit(&mut self, jobs: Vec<Job>, allowance: Duration) {
        let count = jobs.len();
        if count > 0 && self.work.send(Work::Take(jobs, allowance)).is_ok() {
            self.unfinished += count;
        }
    }

    pub fn discard(&self, blocks: Blocks) {
        _ = self.work.send(Work::Drop(blocks.into()));
    }

    pub fn receive(&mut self, waits: bool) -> Option<Outcome> {
        let left = self.unfinished.checked_sub(1)?;
        let outcome = if waits { self.outcomes.recv().ok() } else { self.outcomes.try_recv().ok() }?;
        self.unfinished = left;
        Some(outcome)
    }
}

/// Whether a snapshot is larger than the process ever was. It then has both pages that went while it was being read,
/// and others that came.
fn is_torn(resident: u64, highest_rss: u64) -> bool {
    resident > highest_rss + highest_rss / COUNTER_LAG_PARTS + COUNTER_LAG_BYTES
}

impl Job {
    fn skip(self) -> Outcome {
        Outcome { serial: self.serial, cost: Duration::ZERO, inherited: None, is_blurred: None, snapshot: None }
    }

    fn run(self, scale: Scale, timebase: &Timebase) -> Outcome {
        let (start, is_at_exit) = (thread_time(), !matches!(self.moment, Moment::Running { .. }));
        // If RSS moved during the reading, this is the highest that it has ever been.
        let mut blur = None;
        let reading = match self.moment {
            Moment::Exit { areas, time } => Some((areas, time)),
            Moment::BriefExit { page_tables, time } => page_tables.read().map(|areas| (areas, time)),
            Moment::Running { page_tables, rss: before, .. } => page_tables.read().map(|areas| {
                let after = rss::read(&mut Default::default(), self.pid);
                blur = after.filter(|after| after.total().abs_diff(before) > LEAST_CHANGE).map(|after| after.highest);
                // The pages include every fault up to now, and an estimate from the faults must not add those again.
                (areas, timebase.elapsed_now())
            }),
        };
        let is_fork = !matches!(self.inherited, Inherited::NotAFork);
        let inherited = reading.as_ref().and_then(|_| self.inherited.ranges());
        let snapshot = reading.and_then(|(areas, time)| {
            let circumstances =
                Circumstances { scale, is_fork, inherited: inherited.as_deref(), was_attached: self.was_attached };
            let rows = ledger::account(&areas, self.blocks, &self.mappings, &circumstances);
            let resident = rows.iter().map(|(.., pages)| pages.resident).sum();
            blur.is_none_or(|highest| !is_torn(resident, highest)).then_some(Taken { time, is_at_exit, resident, rows })
        });
        let cost = thread_time() - start;
        Outcome { serial: self.serial, cost, inherited, is_blurred: Some(blur.is_some()), snapshot }
    }
}

impl Inherited {
    fn ranges(self) -> Option<Arc<[Range<u64>]>> {
        let (heaps, mappings) = match self {
            Self::NotAFork | Self::Unknown => return None,
            Self::Known(ranges) => return Some(ranges),
            Self::From(heaps, mappings) => (heaps, mappings),
        };
        let page = page_size();
        let pages_of = |range: Range<u64>| (range.start / page, range.end.div_ceil(page));
        let mut distinct: FxHashSet<(u64, u64)> = mappings.into_iter().map(pages_of).collect();
        for (blocks, forked_at) in heaps {
            blocks.visit(|start, block| {
                if block.is_older_than(forked_at) {
                    distinct.insert(pages_of(start..start.saturating_add(block.size)));
                }
            });
        }
        let (mut sorted, mut merged) = (Vec::from_iter(distinct), Vec::<Range<u64>>::new());
        sorted.sort_unstable();
        for range in sorted.into_iter().map(|(start, end)| start * page..end.saturating_mul(page)) {
            match merged.last_mut().filter(|last| range.start <= last.end) {
                Some(last) => last.end = last.end.max(range.end),
                None => merged.push(range),
            }
        }
        Some(merged.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_well_above_the_highest_rss_is_torn() {
        assert_eq!([411, 391].map(|mib| is_torn(mib << 20, 390 << 20)), [true, false]);
    }
}
