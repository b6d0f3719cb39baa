//! The stretch of each process's life that counts as evidence, which ends where its teardown begins.

use std::ops::Range;

use heft_model::{Column, Event, Position, ProcessId, Segment};
use heft_query::{QueryError, Scope};

/// A window is judged in this many equal parts: enough to see a pause, and few enough that a batch of work fits in one.
pub(super) const SLICES: usize = 16;
/// A stretch is a teardown while it has more than this many frees for each allocation. Destructors allocate too.
const FREES_PER_ALLOCATION: u64 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    /// In milliseconds.
    pub start: u64,
    pub end: u64,
    /// The first event that is left out as teardown.
    pub teardown: Option<Position>,
}

impl Window {
    pub fn length(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    pub fn slice_of(&self, tick: u64) -> usize {
        let slice = tick.saturating_sub(self.start).saturating_mul(SLICES as u64) / self.length().max(1);
        slice.min(SLICES as u64 - 1) as usize
    }

    /// When a slice starts.
    pub fn tick_of(&self, slice: usize) -> u64 {
        self.start + self.length().saturating_mul(slice as u64).div_ceil(SLICES as u64)
    }
}

/// Finds the last stretch in which a process mostly frees.
#[derive(Clone, Default)]
struct TeardownSearch {
    /// The frees since `start`, less [`FREES_PER_ALLOCATION`] for each allocation.
    excess: u64,
    start: Option<(Position, u64)>,
    has_ended: bool,
}

pub(super) fn of_processes(scope: &Scope<'_>, ticks: &Range<u64>) -> Result<Column<ProcessId, Window>, QueryError> {
    let mut searches = scope.processes().map(|_| TeardownSearch::default());
    scope.replay(ticks.start..u64::MAX, |position, tick, event| match event {
        Event::Free { site, .. } | Event::Unmap { site, .. } => {
            let search = &mut searches[scope.process_of(site)];
            search.excess += 1;
            search.start.get_or_insert((position, tick));
        }
        Event::Allocate { site, .. } | Event::Map { site, .. } => {
            let search = &mut searches[scope.process_of(site)];
            search.excess = search.excess.saturating_sub(FREES_PER_ALLOCATION);
            search.start = search.start.filter(|_| search.excess > 0);
        }
        Event::ProcessEnd(process) => searches[process].has_ended = true,
        Event::Tick(_) => {}
    })?;
    let windows = scope.processes().values().zip(searches.values()).map(|(process, search)| {
        let [born, ended] =
            [process.started, process.ended.unwrap_or(scope.run().duration)].map(|time| time.as_millis() as u64);
        // A decline that fills most of a life is the program's work, and no teardown.
        let is_teardown = |tick: u64| tick.saturating_sub(born) >= ended.saturating_sub(tick);
        let teardown = search.start.filter(|&(_, tick)| search.has_ended && is_teardown(tick) && tick < ticks.end);
        Window {
            start: born.max(ticks.start),
            end: teardown.map_or(ended.min(ticks.end), |(_, tick)| tick),
            teardown: teardown.map(|(position, _)| position),
        }
    });
    Ok(windows.collect())
}

/// The window of a series of dumps, and the dumps in it. A last one that has lost half of the heap was
/// written after the teardown, and is left out.
pub(super) fn of_dumps(segments: &[Segment], ticks: &Range<u64>) -> (Window, Range<usize>) {
    let first = segments.partition_point(|dump| dump.last_tick + 1 < ticks.start);
    let mut dumps = first..segments.partition_point(|dump| dump.last_tick < ticks.end).max(first);
    let mut teardown = None;
    if segments[dumps.clone()].last().is_some_and(|dump| dump.levels.heap.end < dump.levels.heap.start / 2) {
        dumps.end -= 1;
        teardown = Some(Position { segment: dumps.end, event: 0 });
    }
    let chosen = &segments[dumps.clone()];
    let [start, end] = [chosen.first(), chosen.last()].map(|dump| dump.map_or(0, |dump| dump.last_tick + 1));
    (Window { start, end, teardown }, dumps)
}
