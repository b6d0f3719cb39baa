//! One process's samples, readings and snapshots.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use heft_model::peak::SAME_PEAK_PARTS;
use heft_model::{Rss, RssSample};
use heft_trace::Writer;

use super::Context;
use super::followed::Followed;
use super::ledger::Knowledge;
use super::page_tables::PageTables;
use super::reading::{FutureReading, Reading};
use super::release::ReleaseReading;
use super::rows::RowWriter;
use super::rss::RssSeries;
use super::schedule::{LEAST_CHANGE, Schedule, Urgency};
use super::worker::{Inherited, Job, LastReading, Modelled, Source, Taken, Work, Worker};
use crate::shared::Timebase;
use crate::tracker::faults::FaultTracker;
use crate::tracker::processes::{Process, Serial};
use crate::tracker::stacks::StackTable;

/// A `vfork` child shows its parent's pages as its own, so a fork without heft's library is read only after this time.
const VFORK_TIME: Duration = Duration::from_millis(50);
/// The kernel's counters of RSS lag by up to a batch of pages for each CPU: one part in this many, and these bytes.
const COUNTER_LAG_PARTS: u64 = 100;
const COUNTER_LAG_BYTES: u64 = 1 << 20;
/// The ledger of a peak waits this many times what the last one cost, in case a higher peak makes it needless.
const HOLDING_FACTOR: u32 = 64;
const LONGEST_HOLD: Duration = Duration::from_secs(2);
/// No allocator has more sizes than this, and a program could send any number.
const MAX_USABLE_SIZES: usize = 1 << 16;

#[derive(Default)]
pub struct Watched {
    pub pid: u32,
    pub rss: RssSeries,
    pub schedule: Schedule,
    /// `None` until it has been tried.
    page_tables: Option<Option<PageTables>>,
    /// `None` if no faults are traced.
    pub followed: Option<Followed>,
    last_reading: LastReading,
    usable_sizes: Arc<BTreeSet<u64>>,
    rows: RowWriter,
    /// When its RSS was first sampled.
    pub since: Option<Duration>,

    pub is_fork: bool,
    pub parent: Option<Serial>,
    pub living_forks: usize,
    /// The addresses of a fork's inherited blocks and mappings, worked out once.
    inherited: Option<Arc<[Range<u64>]>>,

    /// When the routine reading began that is under way, and the RSS then. A reading of a peak supersedes it.
    routine: Option<(Duration, u64)>,
    /// The process has forked during that reading, which therefore shows some of the pages that they share as its own.
    has_forked_meanwhile: bool,
    /// Which budget pays for the work in progress.
    pub is_needed: bool,
    /// Of the last ledger.
    pub last_cost: Duration,
    /// The ledger of a peak, the RSS there, and when it is to be made.
    held: Option<(Box<Job>, Rss, Duration)>,
    /// It stays until its work has come back, even if it has ended.
    pub unfinished: usize,
    /// Its library has reported its exit.
    pub has_exited: bool,
    pub has_ended: bool,
}

/// Whether a reading is larger than the process ever was. It then has both pages that went while it was being read,
/// and others that came.
fn is_torn(resident: u64, highest_rss: u64) -> bool {
    resident > highest_rss + highest_rss / COUNTER_LAG_PARTS + COUNTER_LAG_BYTES
}

impl Watched {
    pub fn new(pid: u32, followed: Option<Followed>) -> Self {
        Self { pid, followed, ..Self::default() }
    }

    /// A fork of this process, whose serial is `parent`.
    pub fn fork(&mut self, pid: u32, parent: Serial, now: Duration) -> Self {
        self.living_forks += 1;
        self.has_forked_meanwhile |= self.routine.is_some_and(|(began, _)| began < now);
        let child = Self::new(pid, self.followed.as_ref().map(Followed::forked));
        Self { is_fork: true, parent: Some(parent), usable_sizes: self.usable_sizes.clone(), ..child }
    }

    pub fn end(&mut self, worker: Option<&mut Worker>) {
        (self.has_ended, self.followed) = (true, None);
        if let Some(worker) = worker {
            self.submit_held_if_due(Duration::MAX, worker);
        }
    }

    pub fn page_tables(&self) -> Option<PageTables> {
        self.page_tables.clone().flatten()
    }

    pub fn set_page_tables(&mut self, page_tables: Option<PageTables>) {
        self.page_tables = Some(page_tables);
    }

    pub fn add_usable_size(&mut self, size: u64) {
        if self.usable_sizes.len() < MAX_USABLE_SIZES && !self.usable_sizes.contains(&size) {
            Arc::make_mut(&mut self.usable_sizes).insert(size);
        }
    }

    pub fn wants_sample(&self) -> bool {
        self.followed.as_ref().is_some_and(Followed::wants_sample)
    }

    /// Returns its RSS, unless it has gone. `has_peak_ahead` is as for [`super::PageTracker::watch`].
    pub fn sample(
        &mut self,
        process: &mut Process,
        timebase: &Timebase,
        has_peak_ahead: bool,
        writer: &mut Writer<impl Write>,
    ) -> Option<u64> {
        let (sample @ RssSample { time, rss }, read_by) = self.rss.sample(process, timebase, writer)?;
        self.since.get_or_insert(time);
        if let Some(followed) = &mut self.followed {
            let is_missed = !has_peak_ahead && self.schedule.has_missed(rss);
            // With heft's library the model hears of most releases, if only later.
            self.schedule.is_outdated |= followed.add_sample(sample, read_by, is_missed) && process.key.is_none();
        }
        Some(rss.total())
    }

    pub fn urgency(&mut self, process: &Process, rss: u64, now: Duration) -> Option<Urgency> {
        let age = now.saturating_sub(self.since?);
        let may_be_read = !self.has_exited && (!self.is_fork || process.key.is_some() || age >= VFORK_TIME);
        self.schedule.urgency(rss, now, age).filter(|_| may_be_read && self.held.is_none())
    }

    /// Returns false if its page tables cannot be read.
    pub fn begin_reading(
        &mut self,
        serial: Serial,
        (rss, now): (u64, Duration),
        is_needed: bool,
        worker: &mut Worker,
    ) -> bool {
        let Some(page_tables) = self.page_tables.get_or_insert_with(|| PageTables::open(self.pid)) else {
            return false;
        };
        worker.submit(Work::Read(serial, page_tables.clone()));
        self.has_forked_meanwhile = false;
        (self.routine, self.is_needed, self.unfinished) = (Some((now, rss)), is_needed, self.unfinished + 1);
        if let Some(followed) = &mut self.followed {
            followed.begin_reading(now);
        }
        true
    }

    fn learn_from(&mut self, reading: &Reading) {
        self.last_reading = LastReading::of(reading);
        if let Some(followed) = &mut self.followed {
            followed.correct(reading);
        }
    }

    /// For a routine reading, at whose end the merge now is.
    pub fn use_reading(
        &mut self,
        process: &mut Process,
        mut reading: Reading,
        context: &mut Context<'_, impl Write>,
        worker: &mut Worker,
    ) {
        if let Some(followed) = &mut self.followed {
            followed.end_reading(&mut reading);
        }
        let Some((began, rss_before)) = self.routine.take() else { return };
        let is_blurred = reading.rss.total().abs_diff(rss_before) > LEAST_CHANGE;
        let resident = reading.areas.iter().map(|area| area.usage.resident).sum();
        // The file has a process's snapshots in order, so a reading that came back late would hide a later one.
        let is_overtaken = self.schedule.last_time() >= Some(reading.time);
        if self.has_exited || is_overtaken || (is_blurred && is_torn(resident, reading.rss.highest)) {
            return self.schedule.is_blurred = true;
        }
        if is_blurred {
            reading.lower_counts_to_pages();
        }
        // A snapshot from before a fork is known to have the fork's pages, which then do not count a second time.
        // The model does not learn from it, since it may have taken some shared pages for the zero page.
        if self.has_forked_meanwhile {
            reading.time = began;
        } else {
            self.learn_from(&reading);
        }
        self.schedule.note_snapshot(reading.time, reading.rss);
        self.schedule.is_blurred = is_blurred;
        let job = self.job(process, Source::Reading(FutureReading::new(Some(reading).into())), false, context);
        self.submit(job, worker);
    }

    /// With other processes, a lower peak of this one may be part of the highest sum, so none is held back.
    pub fn before_release(
        &mut self,
        process: &mut Process,
        ReleaseReading { rss, reading, waits_until }: ReleaseReading,
        is_alone: bool,
        context: &mut Context<'_, impl Write>,
        worker: &mut Worker,
    ) {
        // A reading that the thread did not wait for lacks pages that have moved since, and the model would lose them.
        if let Some(Some(finished)) = reading.get()
            && finished.time <= waits_until
        {
            self.routine.take_if(|&mut (began, _)| began <= finished.time);
            self.learn_from(finished);
        }
        self.schedule.note_snapshot(context.time, rss);
        let is_above = |held: u64, new: u64| new > held + held / SAME_PEAK_PARTS;
        if self.held.as_ref().is_some_and(|(_, held, _)| !is_above(held.total(), rss.total())) && is_alone {
            return;
        }
        // Shared pages alone may be heft's buffer, which goes on filling while the program frees.
        let lower = self.held.take_if(|(_, held, _)| is_above(held.anonymous + held.file, rss.anonymous + rss.file));
        let due = lower.map_or(context.time + LONGEST_HOLD.min(self.last_cost * HOLDING_FACTOR), |(.., due)| due);
        self.submit_held_if_due(Duration::MAX, worker);
        self.is_needed = false;
        self.held = Some((self.job(process, Source::BeforeRelease(reading), false, context), rss, due));
        self.submit_held_if_due(if is_alone { context.time } else { Duration::MAX }, worker);
    }

    /// The model as it is now, for a snapshot that stands at `time`.
    pub fn modelled(&self, time: Duration, rss: Rss, faults: &FaultTracker) -> Source {
        Source::Model(Modelled { time, rss, mapped: faults.areas(self.pid), last: self.last_reading.clone() })
    }

    /// Sets aside what the ledger needs, as it is now.
    pub fn job(
        &mut self,
        process: &mut Process,
        pages: Source,
        is_at_exit: bool,
        context: &mut Context<'_, impl Write>,
    ) -> Box<Job> {
        let mappings_of = |key| context.mappings.of(key).cloned().unwrap_or_default();
        let knowledge = Knowledge {
            blocks: process.key.and_then(|key| context.blocks.freeze(key)),
            mappings: process.key.map(mappings_of).unwrap_or_default(),
            ancestors_mappings: process.ancestors.iter().map(|ancestor| mappings_of(ancestor.key)).collect(),
            usable_sizes: self.usable_sizes.iter().copied().collect(),
            model: self.followed.as_ref().map(|followed| followed.model.clone()),
            was_attached: process.was_running,
        };
        let inherited = match &self.inherited {
            Some(ranges) => Inherited::Known(ranges.clone()),
            None if is_at_exit || process.ancestors.is_empty() => Inherited::Unknown,
            None => {
                let mut heaps = Vec::new();
                for ancestor in &process.ancestors {
                    let tables = [context.blocks.freeze(ancestor.key), context.blocks.freeze_freed(ancestor.key)];
                    heaps.extend(tables.into_iter().flatten().map(|blocks| (blocks, ancestor.forked_at)));
                }
                let mappings = knowledge.ancestors_mappings.iter().flat_map(|all| all.own.iter());
                Inherited::From(heaps, mappings.map(|(range, _)| range).collect())
            }
        };
        self.rows.ids = (process.id(context.writer), process.thread_id(process.pid, context.writer));
        Job { serial: process.serial, pages, is_at_exit, knowledge, inherited }.into()
    }

    pub fn submit(&mut self, job: Box<Job>, worker: &mut Worker) {
        self.submit_held_if_due(Duration::MAX, worker);
        self.unfinished += 1;
        worker.submit(Work::Make(job));
    }

    pub fn submit_held_if_due(&mut self, now: Duration, worker: &mut Worker) {
        if let Some((job, ..)) = self.held.take_if(|&mut (.., due)| due <= now) {
            self.submit(job, worker);
        }
    }

    pub fn write(&mut self, mut taken: Taken, stacks: &mut StackTable, writer: &mut Writer<impl Write>) {
        (self.last_cost, self.inherited) = (taken.cost, taken.inherited.take().or(self.inherited.take()));
        self.rows.write(taken, stacks, writer);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reading_well_above_the_highest_rss_is_torn() {
        assert_eq!([411, 391].map(|mib| super::is_torn(mib << 20, 390 << 20)), [true, false]);
    }
}
