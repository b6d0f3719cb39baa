//! Folding old segments and batches into their totals, so that a recording can be kept within a size.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::peak::{self, Memory};
use crate::{
    Amount, Column, Event, FaultBatch, Flow, GroupId, HistoryError, Level, Levels, Position, ProcessId, ProcessSpan,
    Profile, Segment, SiteId, Tally, Total, for_each_total,
};

/// A recording keeps between half this many checkpoints and this many, if there is room. That gives `explain growth` four
/// or more readings for each of its slices.
const MOST_CHECKPOINTS: u64 = 128;

/// A segment without events, and what the events that it replaces came to.
pub struct Checkpoint {
    pub segment: Segment,
    pub totals: Vec<Total>,
    /// It ends at a peak, or where the events begin.
    is_needed: bool,
}

/// When checkpoints are due: once in each stretch of 2 to this power of ticks.
///
/// Even steps could beat with a program's own rhythm, and make a sawtooth look like a slow rise. So the tick within a stretch
/// is pseudo-random. It is one of those of the stretch's two halves, so that thinning needs no new checkpoint.
#[derive(Clone, Copy)]
struct Spacing(u32);

impl Spacing {
    fn due_in(self, stretch: u64) -> u64 {
        (0..self.0).rev().fold(stretch, |stretch, level| {
            let mixed = (stretch.wrapping_add(1) ^ u64::from(level) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            stretch << 1 | (mixed ^ mixed >> 32).wrapping_mul(0xd1b5_4a32_d192_ed03) >> 63
        })
    }

    fn first_due_after(self, tick: u64) -> u64 {
        let stretch = tick >> self.0;
        Some(self.due_in(stretch)).filter(|&due| due > tick).unwrap_or_else(|| self.due_in(stretch.wrapping_add(1)))
    }
}

/// What some segments come to.
pub struct Checkpoints {
    pub all: Vec<Checkpoint>,
    spacing: Spacing,
}

impl Checkpoints {
    /// Of the first `count` segments. One ends at each of their peaks, so that those are kept exactly.
    pub fn new(profile: &Profile, count: usize) -> Result<Self, HistoryError> {
        let ticks = u64::try_from(profile.run.duration.as_millis()).unwrap_or(u64::MAX);
        let spacing = Spacing(ticks.div_ceil(MOST_CHECKPOINTS).next_power_of_two().ilog2());
        let Some(last) = profile.segments[..count].last() else { return Ok(Self { all: Vec::new(), spacing }) };
        let (everyone, end) = (profile.processes.map(|_| true), Position::before_segment(count));
        let mut peaks = Vec::new();
        for memory in [Memory::Heap, Memory::Mapped] {
            let (position, time) = peak::of_events(profile, memory, &everyone, Position::default()..end)?;
            // A checkpoint takes effect at the end of its millisecond.
            peaks.push((position, (time.as_millis() as u64).saturating_sub(1)));
        }
        let mut folder = Folder::new(profile, spacing);
        let cut_at_peak = |folder: &mut Folder<'_>, position: Position| {
            if let Some(&(_, tick)) = peaks.iter().find(|peak| peak.0 == position && position > Position::default()) {
                folder.cut(tick, true);
            }
        };
        for (index, segment) in profile.segments[..count].iter().enumerate() {
            let (start, end) = (Position::before_segment(index), Position::before_segment(index + 1));
            // Reading events is slow, so a checkpoint comes a little late if it can then fall between two segments.
            let is_long = segment.last_tick.saturating_sub(segment.first_tick) >> spacing.0.saturating_sub(1) > 0;
            let has_peak = peaks.iter().any(|&(peak, _)| start < peak && peak < end);
            if has_peak || (is_long && folder.due < segment.last_tick) {
                profile.history.for_each_event(index, 0..usize::MAX, |place, event| {
                    folder.see(event);
                    cut_at_peak(&mut folder, Position { segment: index, event: place + 1 });
                })?;
            } else {
                for_each_total(profile, start..end, |_| true, |total| folder.add(total))?;
                for span in segment.processes.iter().filter(|span| span.ends) {
                    folder.see(Event::ProcessEnd(span.process));
                }
            }
            cut_at_peak(&mut folder, end);
            // The last tick of a segment of events may go on in the next.
            folder.cut_if_due(segment.last_tick.saturating_sub((!segment.is_snapshot).into()));
        }
        folder.cut(last.last_tick, true);
        Ok(Self { all: folder.done, spacing })
    }

    /// Whether only those are left that no file can do without.
    pub fn are_fewest(&self) -> bool {
        self.all.iter().all(|checkpoint| checkpoint.is_needed)
    }

    /// Joins them into about half as many.
    pub fn thin(&mut self, profile: &Profile) {
        let last_tick = self.all.last().map_or(0, |last| last.segment.last_tick);
        let keeps_some = last_tick >> self.spacing.0 > 0;
        self.spacing.0 = (self.spacing.0 + 1).min(u64::BITS - 1);
        let mut folder = Folder::new(profile, self.spacing);
        for Checkpoint { segment, totals, is_needed } in std::mem::take(&mut self.all) {
            for total in totals {
                folder.add(total);
            }
            for span in segment.processes.iter().filter(|span| span.ends) {
                folder.see(Event::ProcessEnd(span.process));
            }
            if is_needed {
                folder.cut(segment.last_tick, true);
            } else if keeps_some && self.spacing.0 < u64::BITS - 1 {
                folder.cut_if_due(segment.last_tick);
            }
        }
        self.all = folder.done;
    }
}

struct Folder<'a> {
    profile: &'a Profile,
    spacing: Spacing,
    /// The tick of the next checkpoint.
    due: u64,
    /// Since the last checkpoint: what each site has moved in each flow, and which processes have ended.
    sums: FxHashMap<(SiteId, usize), Amount>,
    ended: Vec<ProcessId>,
    /// Heap and mapped bytes, at the last checkpoint.
    held: Column<ProcessId, [i64; 2]>,
    overall: [i64; 2],
    done: Vec<Checkpoint>,
}

fn step(start: [i64; 2], highest: [i64; 2], end: [i64; 2]) -> Levels {
    let [heap, mapped] = [0, 1].map(|at| Level { start: start[at], highest: highest[at], end: end[at] });
    Levels { heap, mapped }
}

impl<'a> Folder<'a> {
    fn new(profile: &'a Profile, spacing: Spacing) -> Self {
        let (held, (sums, ended, overall, done)) = (profile.processes.map(|_| [0; 2]), Default::default());
        Self { profile, spacing, due: spacing.due_in(0), sums, ended, held, overall, done }
    }

    fn add(&mut self, total: Total) {
        *self.sums.entry((total.site, total.flow as usize)).or_default() += total.amount;
    }

    fn see(&mut self, event: Event) {
        match (event, event.total(self.profile.run.scale)) {
            (_, Some(total)) => self.add(total),
            (Event::Tick(now), _) => self.cut_if_due(now.saturating_sub(1)),
            (Event::ProcessEnd(process), _) => self.ended.push(process),
            _ => {}
        }
    }

    fn cut_if_due(&mut self, tick: u64) {
        if tick >= self.due {
            self.cut(tick, false);
        }
    }

    fn cut(&mut self, tick: u64, is_needed: bool) {
        let tick = self.done.last().map_or(tick, |last| tick.max(last.segment.last_tick));
        let total = |((site, flow), amount): ((SiteId, usize), Amount)| Total { site, flow: Flow::ALL[flow], amount };
        let mut totals = Vec::from_iter(self.sums.drain().map(total));
        totals.sort_unstable_by_key(|total| (total.site, total.flow as u8));
        // For each process: the change in its heap and mapped bytes, and whether it ends.
        let mut changes = BTreeMap::from_iter(self.ended.drain(..).map(|process| (process, ([0_i64; 2], true))));
        for total in &totals {
            let (levels, _) = changes.entry(self.profile.process_of(total.site)).or_default();
            let change = &mut levels[usize::from(!total.flow.is_heap())];
            *change = change.wrapping_add(total.change());
        }

        let overall = self.overall;
        let spans = changes.into_iter().map(|(process, (change, ends))| {
            let start = self.held[process];
            self.held[process] = [0, 1].map(|at| start[at].wrapping_add(change[at]));
            let living = if ends { [0; 2] } else { self.held[process] };
            self.overall = [0, 1].map(|at| self.overall[at].wrapping_add(living[at]).wrapping_sub(start[at]));
            ProcessSpan { process, levels: step(start, living, self.held[process]), ends }
        });
        let processes = spans.collect();
        let levels = step(overall, self.overall, self.overall);
        let segment = Segment { first_tick: tick, last_tick: tick, is_snapshot: true, levels, processes };
        self.done.push(Checkpoint { segment, totals, is_needed });
        self.due = self.spacing.first_due_after(tick);
    }
}

/// What the first `count` batches come to.
pub fn fold_batches(profile: &Profile, count: usize) -> Result<Option<FaultBatch>, HistoryError> {
    let (mut folded, mut by_group) = (FaultBatch::default(), BTreeMap::<GroupId, Tally>::new());
    for (index, batch) in profile.fault_batches[..count].iter().enumerate() {
        (folded.last_start, folded.last_end) =
            (folded.last_start.max(batch.last_start), folded.last_end.max(batch.last_end));
        folded.count += batch.count;
        if let Some(tallies) = &batch.tallies {
            for &(group, tally) in tallies {
                *by_group.entry(group).or_default() += tally;
            }
        } else {
            for fault in profile.history.faults(index)?.iter() {
                *by_group.entry(fault.group).or_default() += Tally::of(fault.duration);
            }
        }
    }
    Ok((count > 0).then(|| FaultBatch { tallies: Some(by_group.into_iter().collect()), ..folded }))
}
