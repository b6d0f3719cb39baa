//! Folding old segments and batches into their totals, so that a recording can be kept within a size.

use std::collections::BTreeMap;

use crate::peak::{self, Memory};
use crate::{
    Amount, Column, FaultBatch, Flow, GroupId, HistoryError, Level, Levels, Position, ProcessId, ProcessSpan, Profile,
    Segment, SiteId, Tally, Total, ended_by, for_each_total,
};

/// A segment without events, and what the events that it replaces came to.
pub type Checkpoint = (Segment, Vec<Total>);

/// What the first `count` segments come to. A checkpoint ends at each of their peaks, so that those are kept exactly.
pub fn fold_segments(profile: &Profile, count: usize) -> Result<Vec<Checkpoint>, HistoryError> {
    let Some(last) = profile.segments[..count].last() else { return Ok(Vec::new()) };
    let (all, end) = (profile.processes.map(|_| true), Position::before_segment(count));
    let mut cuts = vec![(end, last.last_tick)];
    for memory in [Memory::Heap, Memory::Mapped] {
        let (position, time) = peak::of_events(profile, memory, &all, Position::default()..end)?;
        // A checkpoint takes effect at the end of its millisecond.
        cuts.push((position, (time.as_millis() as u64).saturating_sub(1)));
    }
    cuts.sort_unstable();
    cuts.dedup_by_key(|cut| cut.0);
    let mut folder = Folder { profile, held: profile.processes.map(|_| [0; 2]), overall: [0; 2] };
    let mut start = Position::default();
    let cuts = cuts.into_iter().filter(|cut| cut.0 > Position::default());
    cuts.map(|(end, tick)| folder.fold(std::mem::replace(&mut start, end), end, tick)).collect()
}

struct Folder<'a> {
    profile: &'a Profile,
    /// Heap and mapped bytes.
    held: Column<ProcessId, [i64; 2]>,
    overall: [i64; 2],
}

fn step(start: [i64; 2], highest: [i64; 2], end: [i64; 2]) -> Levels {
    let [heap, mapped] = [0, 1].map(|at| Level { start: start[at], highest: highest[at], end: end[at] });
    Levels { heap, mapped }
}

impl Folder<'_> {
    fn fold(&mut self, start: Position, end: Position, tick: u64) -> Result<Checkpoint, HistoryError> {
        let profile = self.profile;
        let mut sums = BTreeMap::<(SiteId, usize), Amount>::new();
        // For each process: the change in its heap and mapped bytes, and whether it ends.
        let mut changes = BTreeMap::<ProcessId, ([i64; 2], bool)>::new();
        let add = |total: Total| {
            *sums.entry((total.site, total.flow as usize)).or_default() += total.amount;
            let (levels, _) = changes.entry(profile.process_of(total.site)).or_default();
            let change = &mut levels[usize::from(!total.flow.is_heap())];
            *change = change.wrapping_add(total.change());
        };
        for_each_total(profile, start..end, |_| true, add)?;
        let (before, after) = (ended_by(profile, start)?, ended_by(profile, end)?);
        for process in after.ids().filter(|&process| after[process] && !before[process]) {
            changes.entry(process).or_default().1 = true;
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
        let totals = sums.into_iter().map(|((site, flow), amount)| Total { site, flow: Flow::ALL[flow], amount });
        Ok((Segment { first_tick: tick, last_tick: tick, is_snapshot: true, levels, processes }, totals.collect()))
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
