//! Finding peaks. Every peak that heft reports comes from here, and of equal peaks it is always the earliest.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::iter::Sum;
use std::ops::Range;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::{Column, Event, HistoryError, Level, Levels, Position, Process, ProcessId, Profile, Snapshot};

/// The two levels that events move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Heap,
    Mapped,
}

/// The highest of some levels, and when it was first reached.
pub fn of_series<L: Ord + Copy, T: Ord + Copy>(levels: impl IntoIterator<Item = (L, T)>) -> Option<(L, T)> {
    levels.into_iter().max_by_key(|&(level, time)| (level, Reverse(time)))
}

/// Levels of pages within one part in this many, or within these bytes, are the same peak.
pub const SAME_PEAK_PARTS: u64 = 200;
const SAME_PEAK_BYTES: u64 = 256 << 10;

/// What a snapshot, or several of one moment, add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PagesLevel {
    /// Without heft's own, which follow the recorder's backlog and not the program.
    pub bytes: u64,
    /// What counts against it as the picture of a peak: memory that is already freed, or only estimated.
    pub discount: u64,
}

/// The lowest level that counts as the same peak.
pub fn least_of_peak(highest: u64) -> u64 {
    highest.saturating_sub(SAME_PEAK_BYTES.max(highest / SAME_PEAK_PARTS))
}

/// The best picture of the highest level. RSS stays up for a while after a peak's blocks are freed, and a snapshot from
/// then would call it all "freed but kept".
pub fn of_pages<T: Ord + Copy>(levels: &[(PagesLevel, T)]) -> Option<T> {
    let highest = levels.iter().map(|(level, _)| level.bytes).max()?;
    let near = levels.iter().filter(|(level, _)| level.bytes >= least_of_peak(highest));
    Some(of_series(near.map(|&(level, at)| (level.bytes.saturating_sub(level.discount), at)))?.1)
}

/// Of the first `count` snapshots, each living process's latest when their `Pss` adds up to the most.
pub fn snapshots_of_highest_sum(profile: &Profile, count: usize) -> BTreeSet<usize> {
    let level_of = |index: usize| match profile.snapshot_facts(index) {
        Some(facts) => PagesLevel { bytes: facts.proportional.saturating_sub(facts.hefts), discount: facts.unused },
        None => PagesLevel { bytes: profile.snapshots[index].resident, discount: 0 },
    };
    let add = |latest: &mut FxHashMap<ProcessId, usize>, index: usize| {
        let Snapshot { process, time, .. } = profile.snapshots[index];
        latest.retain(|&other, _| profile.processes[other].ended.is_none_or(|ended| ended >= time));
        latest.insert(process, index);
    };
    let (mut latest, mut levels) = (FxHashMap::default(), Vec::new());
    for index in 0..count {
        add(&mut latest, index);
        levels.push((latest.values().map(|&index| level_of(index)).sum(), index));
    }
    latest.clear();
    for index in of_pages(&levels).map_or(0..0, |best| 0..best + 1) {
        add(&mut latest, index);
    }
    latest.into_values().collect()
}

impl Sum for PagesLevel {
    fn sum<I: Iterator<Item = Self>>(levels: I) -> Self {
        levels.fold(Self::default(), |sum, level| Self {
            bytes: sum.bytes.saturating_add(level.bytes),
            discount: sum.discount.saturating_add(level.discount),
        })
    }
}

/// A process's highest RSS within a stretch of time. `None` if it was not alive then, or its RSS was never read.
pub fn of_rss(process: &Process, from: Option<Duration>, to: Option<Duration>) -> Option<u64> {
    let from = Some(from.unwrap_or_default()).filter(|&from| process.ended.is_none_or(|ended| ended >= from))?;
    let samples = &process.rss[..process.rss.partition_point(|sample| to.is_none_or(|to| sample.time <= to))];
    let (earlier, within) = samples.split_at(samples.partition_point(|sample| sample.time < from));
    // The kernel's high-water mark shows a peak between two readings. It is in the range only if both readings are.
    let mark_before = if from <= process.started { 0 } else { within.first().map_or(0, |first| first.rss.highest) };
    let marks = within.iter().map(|sample| sample.rss.highest).filter(|&mark| mark > mark_before);
    earlier.last().into_iter().chain(within).map(|sample| sample.rss.total()).chain(marks).max()
}

/// The one instant within `range` at which the selected, living processes hold the most.
///
/// Each segment's summary bounds the level that it can reach, so only those that might beat the best so far are read.
pub fn of_events(
    profile: &Profile,
    memory: Memory,
    selected: &Column<ProcessId, bool>,
    range: Range<Position>,
) -> Result<(Position, Duration), HistoryError> {
    let search = Search { profile, is_heap: memory == Memory::Heap, selected, range };
    let mut candidates = search.candidates();
    let mut best = candidates.first().and_then(|first| search.dump_before(first));
    candidates.sort_by_key(|candidate| Reverse(candidate.bound));
    for candidate in candidates {
        let at_best = (candidate.bound, Reverse(Position::before_segment(candidate.segment)));
        if best.as_ref().is_none_or(|best| at_best > (best.bytes, best.position)) {
            best = best.max(search.highest_in(&candidate)?);
        }
    }
    Ok(match best {
        Some(peak) => (peak.position.0, Duration::from_millis(peak.tick)),
        None => (search.range.start, profile.run.duration),
    })
}

struct Search<'a> {
    profile: &'a Profile,
    is_heap: bool,
    selected: &'a Column<ProcessId, bool>,
    range: Range<Position>,
}

struct Candidate {
    segment: usize,
    /// The bytes held before the segment.
    start: i64,
    /// The most that can be held during it.
    bound: i64,
}

/// Of equal peaks, the earliest is the greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Peak {
    bytes: i64,
    position: Reverse<Position>,
    tick: u64,
}

impl Search<'_> {
    fn level(&self, levels: &Levels) -> Level {
        if self.is_heap { levels.heap } else { levels.mapped }
    }

    fn candidates(&self) -> Vec<Candidate> {
        let mut held = 0_i64;
        let mut candidates = Vec::new();
        for (index, segment) in self.profile.segments.iter().enumerate().take(self.range.end.segment + 1) {
            let (start, mut bound) = (held, held);
            for span in segment.processes.iter().filter(|span| self.selected[span.process]) {
                let level = self.level(&span.levels);
                bound = bound.saturating_add(level.highest.saturating_sub(level.start));
                held = held.saturating_add(if span.ends { 0 } else { level.end }).saturating_sub(level.start);
            }
            if index >= self.range.start.segment {
                candidates.push(Candidate {
                    segment: index,
                    start,
                    bound: bound.min(self.level(&segment.levels).highest),
                });
            }
        }
        candidates
    }

    /// A range that starts between two dumps starts at the level of the earlier.
    fn dump_before(&self, first: &Candidate) -> Option<Peak> {
        let earlier = self.profile.segments[..first.segment].last().filter(|_| self.profile.is_of_dumps())?;
        Some(Peak { bytes: first.start, position: Reverse(self.range.start), tick: earlier.last_tick + 1 })
    }

    fn highest_in(&self, candidate: &Candidate) -> Result<Option<Peak>, HistoryError> {
        let (profile, segment) = (self.profile, &self.profile.segments[candidate.segment]);
        if segment.is_snapshot {
            let position = Position::before_segment(candidate.segment + 1);
            let peak = Peak { bytes: candidate.bound, position: Reverse(position), tick: segment.last_tick + 1 };
            return Ok(Some(peak).filter(|_| position <= self.range.end));
        }
        let mut by_process: FxHashMap<ProcessId, i64> =
            segment.processes.iter().map(|span| (span.process, self.level(&span.levels).start)).collect();
        let has_endings = segment.processes.iter().any(|span| span.ends);
        let (mut bytes, mut tick) = (candidate.start, segment.first_tick);
        let mut best: Option<Peak> = None;
        // Considers the level just before an event, and then applies the event. `None` is the end of the segment.
        let mut step = |index: usize, event: Option<Event>| {
            let position = Position { segment: candidate.segment, event: index };
            if position > self.range.end {
                return;
            }
            if position >= self.range.start && best.as_ref().is_none_or(|best| bytes > best.bytes) {
                // A range starts just before the tick that it was asked to start at.
                let tick = match event {
                    Some(Event::Tick(next)) if position == self.range.start && index > 0 => next,
                    _ => tick,
                };
                best = Some(Peak { bytes, position: Reverse(position), tick });
            }
            match event {
                None => {}
                Some(Event::Tick(now)) => tick = now,
                Some(Event::ProcessEnd(process)) if self.selected[process] => {
                    bytes = bytes.wrapping_sub(by_process.remove(&process).unwrap_or(0));
                }
                Some(event) => {
                    let total = event.total(profile.run.scale).filter(|total| total.flow.is_heap() == self.is_heap);
                    let Some(total) = total else { return };
                    let process = profile.process_of(total.site);
                    if self.selected[process] {
                        bytes = bytes.wrapping_add(total.change());
                        if has_endings {
                            let held = by_process.entry(process).or_default();
                            *held = held.wrapping_add(total.change());
                        }
                    }
                }
            }
        };
        let mut count = 0;
        profile.history.for_each_event(candidate.segment, 0..usize::MAX, |index, event| {
            step(index, Some(event));
            count = index + 1;
        })?;
        step(count, None);
        Ok(best)
    }
}
