//! The stretch of each process's life that counts as evidence, which ends where its teardown begins.

use std::ops::Range;

use rustc_hash::FxHashMap;

use heft_model::{Column, Event, Position, Process, ProcessId, Segment, SiteId};
use heft_query::{QueryError, Scope, Skimmed};

/// A window is judged in this many equal parts: enough to see a pause, and few enough that a batch of work fits in one.
pub(super) const SLICES: usize = 16;
/// A stretch is a teardown while it has more than this many frees for each allocation. Destructors allocate too.
const FREES_PER_ALLOCATION: u64 = 2;
/// A daemon is started by two forks, and its workers by a third.
const MOST_FORKS: usize = 3;
/// Checkpoints show a trend if none is further from the last than one part in this many of the time.
const WIDEST_GAP_PARTS: u64 = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    /// In milliseconds.
    pub start: u64,
    pub end: u64,
    /// The first event that is left out as teardown.
    pub teardown: Option<Position>,
    /// How late the time of a change may be, in milliseconds.
    pub precision: u64,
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

/// The longest stretch within `ticks` that has only a checkpoint at its end, or one millisecond.
fn widest_gap(scope: &Scope<'_>, ticks: &Range<u64>) -> u64 {
    let times =
        Vec::from_iter([0].into_iter().chain(scope.dumps().iter().map(|dump| dump.last_tick.saturating_add(1))));
    let within = times.windows(2).filter(|pair| pair[1] > ticks.start && pair[0] < ticks.end);
    within.map(|pair| pair[1].saturating_sub(pair[0])).fold(1, u64::max)
}

/// The selected time, or only the part that has events if `--max-size` has left too few checkpoints of the rest.
pub(super) fn judged_ticks(scope: &Scope<'_>) -> Result<Range<u64>, QueryError> {
    let (ticks, run) = (scope.all_ticks()?, scope.run());
    let length = ticks.end.min(run.duration.as_millis() as u64).saturating_sub(ticks.start);
    if run.detail_from.is_zero() || widest_gap(scope, &ticks) <= length / WIDEST_GAP_PARTS {
        return Ok(ticks);
    }
    scope.ticks()
}

/// Finds the last stretch in which a process mostly frees.
#[derive(Clone, Default)]
struct TeardownSearch {
    /// The frees since `start`, less [`FREES_PER_ALLOCATION`] for each allocation.
    excess: u64,
    start: Option<(Position, u64)>,
    has_ended: bool,
    /// The site and size of the last allocation, if nothing has been freed since.
    just_allocated: Option<(SiteId, u64)>,
}

pub(super) fn of_processes(scope: &Scope<'_>, ticks: &Range<u64>) -> Result<Column<ProcessId, Window>, QueryError> {
    let mut searches = scope.processes().map(|_| TeardownSearch::default());
    let mut tick = 0;
    for (index, checkpoint) in scope.dumps().iter().enumerate() {
        let mut counts = FxHashMap::<ProcessId, [u64; 2]>::default();
        for total in scope.dump_totals(index)? {
            let count = &mut counts.entry(scope.process_of(total.site)).or_default()[usize::from(total.flow.adds())];
            *count = count.saturating_add(total.amount.samples as u64);
        }
        for (process, [frees, allocations]) in counts {
            let search = &mut searches[process];
            search.excess =
                search.excess.saturating_add(frees).saturating_sub(allocations.saturating_mul(FREES_PER_ALLOCATION));
            // The order of its events is lost, so a teardown may have begun in any checkpoint that has frees.
            let here = (frees > 0).then_some((Position::before_segment(index), tick));
            search.start = search.start.filter(|_| search.excess > 0).or(here);
        }
        for span in checkpoint.processes.iter().filter(|span| span.ends) {
            searches[span.process].has_ended = true;
        }
        tick = checkpoint.last_tick.saturating_add(1);
    }
    let precision = widest_gap(scope, ticks);
    let see = |position, tick, step| match step {
        Skimmed::Sum(total, _) => {
            let (search, count) = (&mut searches[scope.process_of(total.site)], total.amount.samples as u64);
            search.excess = match total.flow.adds() {
                true => search.excess.saturating_sub(count.saturating_mul(FREES_PER_ALLOCATION)),
                false => search.excess.saturating_add(count),
            };
            search.start = search.start.or(Some((position, tick))).filter(|_| search.excess > 0);
        }
        Skimmed::Event(event) if event.is_transfer() => {}
        Skimmed::Event(Event::Free { site, size, .. } | Event::Unmap { site, size }) => {
            let search = &mut searches[scope.process_of(site)];
            // A buffer that has just been copied to a larger one is freed as part of the work.
            if search.just_allocated.take().is_some_and(|new| new.0 == site && new.1 > size) {
                return;
            }
            search.excess = search.excess.saturating_add(1);
            search.start.get_or_insert((position, tick));
        }
        Skimmed::Event(Event::Allocate { site, size } | Event::Map { site, size }) => {
            let search = &mut searches[scope.process_of(site)];
            search.just_allocated = Some((site, size));
            search.excess = search.excess.saturating_sub(FREES_PER_ALLOCATION);
            search.start = search.start.filter(|_| search.excess > 0);
        }
        Skimmed::Event(Event::ProcessEnd(process)) => searches[process].has_ended = true,
        Skimmed::Event(Event::Tick(_)) => {}
    };
    scope.skim(ticks.start..u64::MAX, |_, _| false, see)?;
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
            precision,
        }
    });
    Ok(windows.collect())
}

/// The processes that only started a selected daemon: they left it their blocks, and it ran on for longer than they had.
/// All that they loaded would read as a leak.
pub(super) fn launchers(scope: &Scope<'_>) -> Column<ProcessId, bool> {
    let (processes, mut is_launcher) = (scope.processes(), scope.processes().map(|_| false));
    for heir in scope.heirs().filter(|&heir| scope.is_selected(heir)) {
        let heir_end = processes[heir].ended.unwrap_or(scope.run().duration);
        let parent = |&child: &ProcessId| processes[child].parent.filter(|parent| parent.0 < child.0);
        for id in std::iter::successors(parent(&heir), parent).take(MOST_FORKS) {
            let Process { started, ended, .. } = processes[id];
            is_launcher[id] |= ended.is_some_and(|end| heir_end.saturating_sub(end) > end.saturating_sub(started));
        }
    }
    is_launcher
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
    let precision = end.saturating_sub(start) / chosen.len().max(1) as u64;
    (Window { start, end, teardown, precision }, dumps)
}
