//! Reading page tables and making ledgers on a thread of their own. One can take a second, and the program would wait
//! for all of that if the recorder stopped reading its records.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use heft_model::{Category, KernelFigures, Rss, Scale, SnapshotFacts, SnapshotSource};
use rustc_hash::FxHashSet;

use super::ledger::{self, Knowledge, Ledger};
use super::page_tables::{Area, PageTables, page_size};
use super::reading::{FutureReading, Reading, ThreadStacks, areas_of_model};
use crate::shared::{Timebase, thread_time};
use crate::tracker::HELPER_STACK_BYTES;
use crate::tracker::heap::{Blocks, FrozenBlocks, Time};
use crate::tracker::processes::Serial;

/// One ledger to make.
pub struct Job {
    pub serial: Serial,
    pub pages: Source,
    pub is_at_exit: bool,
    pub knowledge: Knowledge,
    pub inherited: Inherited,
}

pub enum Source {
    Reading(FutureReading),
    BeforeRelease(FutureReading),
    /// The process is exiting and does not wait, so it may be gone already.
    Unread(PageTables),
    Model(Modelled),
}

/// What stands in for a reading, together with the model.
pub struct Modelled {
    pub time: Duration,
    pub rss: Rss,
    /// The mappings that the kernel has reported.
    pub mapped: Vec<Area>,
    pub last: LastReading,
}

/// What the model does not follow, and takes from the last reading.
#[derive(Clone, Default)]
pub struct LastReading {
    pub stack_tops: Vec<u64>,
    pub kernel: KernelFigures,
    /// By how much `Pss` was under RSS.
    pub shared_away: u64,
}

/// The addresses of what a fork inherited.
pub enum Inherited {
    /// It is no fork, or ends too soon for them to be worth working out.
    Unknown,
    /// Whole pages, in order.
    Known(Arc<[Range<u64>]>),
    /// Its ancestors' blocks, each with the time before which they count, and their mappings.
    From(Vec<(FrozenBlocks, Time)>, Vec<Range<u64>>),
}

pub enum Outcome {
    /// `None` if the process had gone.
    Read(Option<Reading>),
    Made(Option<Box<Taken>>),
}

pub struct Taken {
    pub time: Duration,
    pub is_at_exit: bool,
    pub facts: SnapshotFacts,
    pub ledger: Ledger,
    pub inherited: Option<Arc<[Range<u64>]>>,
    pub cost: Duration,
}

pub enum Work {
    Read(Serial, PageTables),
    Make(Box<Job>),
    /// Freeing the tables of a large heap takes tens of milliseconds.
    Drop(#[expect(dead_code, reason = "it is sent only to be dropped")] Box<Blocks>),
}

/// Each reading and each job gets one outcome, in order.
pub struct Worker {
    work: Sender<Work>,
    outcomes: Receiver<(Serial, Outcome)>,
    unfinished: usize,
}

impl Worker {
    pub fn start(scale: Scale, timebase: Timebase) -> io::Result<Self> {
        let ((work, inbox), (outbox, outcomes)) = (channel(), channel());
        std::thread::Builder::new().name("snapshots".into()).stack_size(HELPER_STACK_BYTES).spawn(move || {
            for work in inbox {
                _ = outbox.send(match work {
                    Work::Read(serial, page_tables) => (serial, Outcome::Read(Reading::take(&page_tables, &timebase))),
                    Work::Make(job) => (job.serial, Outcome::Made(job.run(scale, &timebase).map(Box::new))),
                    Work::Drop(_) => continue,
                });
            }
        })?;
        Ok(Self { work, outcomes, unfinished: 0 })
    }

    pub fn is_busy(&self) -> bool {
        self.unfinished > 0
    }

    pub fn submit(&mut self, work: Work) {
        let has_outcome = !matches!(work, Work::Drop(_));
        self.unfinished += usize::from(self.work.send(work).is_ok() && has_outcome);
    }

    pub fn receive(&mut self, waits: bool) -> Option<(Serial, Outcome)> {
        let left = self.unfinished.checked_sub(1)?;
        let outcome = if waits { self.outcomes.recv().ok() } else { self.outcomes.try_recv().ok() }?;
        self.unfinished = left;
        Some(outcome)
    }
}

impl LastReading {
    pub fn of(reading: &Reading) -> Self {
        let shared_away = reading.areas.iter().map(|area| area.usage.resident.saturating_sub(area.usage.proportional));
        Self { stack_tops: reading.threads.tops.clone(), kernel: reading.kernel, shared_away: shared_away.sum() }
    }
}

impl Job {
    fn run(self, scale: Scale, timebase: &Timebase) -> Option<Taken> {
        let (start, Self { pages, is_at_exit, knowledge, inherited, .. }) = (thread_time(), self);
        let ready = |reading: Option<Reading>| FutureReading::new(reading.into());
        let (source, reading, modelled_sharing) = match pages {
            Source::Reading(reading) => (SnapshotSource::Reading, reading, None),
            Source::BeforeRelease(reading) => (SnapshotSource::BeforeRelease, reading, None),
            Source::Unread(page_tables) => {
                (SnapshotSource::Reading, ready(Reading::take(&page_tables, timebase)), None)
            }
            Source::Model(Modelled { time, rss, mapped, last }) => {
                let areas = areas_of_model(knowledge.model.as_ref()?, mapped);
                let threads = ThreadStacks { tops: last.stack_tops, are_all_known: false };
                let reading =
                    Reading { areas, threads, rss, kernel: last.kernel, time, stamp: 0, cost: Duration::ZERO };
                (SnapshotSource::Model, ready(Some(reading)), Some(last.shared_away))
            }
        };
        let (reading, inherited) = (reading.wait().as_ref()?, inherited.ranges());
        let has_heap = knowledge.blocks.is_some();
        let ledger = ledger::account(reading, knowledge, scale, inherited.as_deref());
        let sum = |is_wanted: &dyn Fn(Category) -> bool| -> u64 {
            ledger.rows.iter().filter(|(key, ..)| is_wanted(key.category)).map(|(_, pages, _)| pages.resident).sum()
        };
        let is_unused = |category| matches!(category, Category::Kept | Category::Touched | Category::Unexplained);
        let shared_away = modelled_sharing.unwrap_or_else(|| LastReading::of(reading).shared_away);
        let facts = SnapshotFacts {
            source,
            rss: reading.rss,
            hefts: sum(&|category| category == Category::Heft),
            unused: sum(&|category| has_heap && is_unused(category)),
            proportional: sum(&|_| true).saturating_sub(shared_away),
            kernel: reading.kernel,
        };
        Some(Taken { time: reading.time, is_at_exit, facts, ledger, inherited, cost: thread_time() - start })
    }
}

impl Inherited {
    fn ranges(self) -> Option<Arc<[Range<u64>]>> {
        let (heaps, mappings) = match self {
            Self::Unknown => return None,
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
