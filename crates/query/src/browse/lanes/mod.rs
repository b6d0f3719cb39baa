//! The swimlanes: which there are, and what each shows over a stretch of time.

mod faults;
mod heap;
mod heap_outline;
mod rss;

use std::cmp::Reverse;
use std::ops::Range;

pub(super) use faults::Cell;
pub use faults::{FaultCounts, Span};
pub(super) use heap::HeapSeries;
pub use heap::HeapTrack;
pub(super) use rss::RssSeries;
use rustc_hash::FxHashMap;

use super::Browse;
use crate::QueryError;
use heft_model::{FaultKind, Profile, ThreadId};

const MILLISECOND: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Faults,
    Heap,
    Rss,
    AllocationRate,
}

/// Lanes go by pid and tid, as a selection does, so a process keeps its lane through an exec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    All,
    Process { pid: u32 },
    Thread { pid: u32, tid: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaneHeading {
    pub lane: Lane,
    /// The last that it had.
    pub name: String,
    /// The number of faults, the peak of a level, or the bytes allocated.
    pub figure: i64,
    /// When a level first reached its peak.
    pub peak_time: Option<u64>,
    /// The greatest figure first.
    pub children: Vec<LaneHeading>,
}

/// Buckets of equal length, which start at multiples of it so that panning does not change them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub start: u64,
    pub step: u64,
    pub count: usize,
}

type LaneFigures = FxHashMap<Lane, (i64, Option<u64>)>;

impl Lane {
    /// The three lanes on which a thread's events show.
    fn of_thread(profile: &Profile, thread: ThreadId) -> [Self; 3] {
        let thread = &profile.threads[thread];
        let pid = profile.processes[thread.process].pid;
        [Self::All, Self::Process { pid }, Self::Thread { pid, tid: thread.tid }]
    }

    fn parent(self) -> Option<Self> {
        match self {
            Self::All => None,
            Self::Process { .. } => Some(Self::All),
            Self::Thread { pid, .. } => Some(Self::Process { pid }),
        }
    }
}

impl Grid {
    /// About `most` buckets or fewer, of 1, 2 or 5 times a power of ten nanoseconds.
    pub fn covering(times: &Range<u64>, most: usize) -> Self {
        Self::with_step(times, times.end.saturating_sub(times.start).div_ceil(most.max(1) as u64))
    }

    /// The one bucket of this length that holds `time`.
    pub fn around(time: u64, step: u64) -> Self {
        Self::with_step(&(time..time), step)
    }

    fn with_step(times: &Range<u64>, least: u64) -> Self {
        let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let step = round.find(|&step| step >= least).unwrap_or(least);
        let start = times.start / step * step;
        Self { start, step, count: times.end.saturating_sub(start).div_ceil(step).max(1) as usize }
    }

    fn no_finer_than(self, step: u64) -> Self {
        Self::with_step(&self.times(), self.step.max(step))
    }

    pub fn times(self) -> Range<u64> {
        self.start..self.start.saturating_add(self.step.saturating_mul(self.count as u64))
    }

    /// For each bucket, the last of `points` before it and those in it. They are in order of time.
    fn split<T>(self, points: &[T], time: fn(&T) -> u64) -> impl Iterator<Item = (Option<&T>, &[T])> {
        let before = move |bucket: usize| {
            let start = self.start.saturating_add(self.step.saturating_mul(bucket as u64));
            points.partition_point(|point| time(point) < start)
        };
        (0..self.count).map(move |bucket| {
            let first = before(bucket);
            (points[..first].last(), &points[first..before(bucket + 1).max(first)])
        })
    }
}

impl dyn Browse {
    /// The lane of everything, with those of the processes and threads that have something to show.
    pub fn lanes(&self, family: Family, kinds: &[FaultKind]) -> Result<LaneHeading, QueryError> {
        let figures = match family {
            // The kinds change no lane's place, so a selection of lanes keeps its shape.
            Family::Faults => return Ok(self.headings(&self.fault_figures(kinds)?, &self.fault_figures(&[])?)),
            Family::Heap => self.heap_series()?.peaks(),
            Family::AllocationRate => self.heap_series()?.allocated(),
            Family::Rss => self.rss_series().peaks(),
        };
        Ok(self.headings(&figures, &figures))
    }

    /// As [`Self::lanes`], but the heap has no threads, whose peaks take a pass over every event.
    pub fn lanes_of_processes(&self, family: Family, kinds: &[FaultKind]) -> Result<LaneHeading, QueryError> {
        let figures = match family {
            Family::Heap => self.quick_heap_peaks()?,
            Family::AllocationRate => self.quick_heap_series()?.allocated(),
            _ => return self.lanes(family, kinds),
        };
        Ok(self.headings(&figures, &figures))
    }

    /// `ranks` say which lanes there are, and in what order.
    fn headings(&self, figures: &LaneFigures, ranks: &LaneFigures) -> LaneHeading {
        let profile = self.profile();
        let processes = profile.processes.values().map(|it| (Lane::Process { pid: it.pid }, it.name()));
        let threads = profile.threads.ids().map(|id| (Lane::of_thread(profile, id)[2], profile.thread_name(id)));
        let names: FxHashMap<Lane, &str> = processes.chain(threads).collect();
        let mut children: FxHashMap<Option<Lane>, Vec<Lane>> = FxHashMap::default();
        for (&lane, _) in ranks.iter().filter(|(_, figure)| figure.0 != 0) {
            children.entry(lane.parent()).or_default().push(lane);
        }
        for lanes in children.values_mut() {
            lanes.sort_by_key(|lane| (Reverse(ranks[lane].0), *lane));
        }
        heading(Lane::All, figures, &names, &children)
    }
}

fn heading(
    lane: Lane,
    figures: &LaneFigures,
    names: &FxHashMap<Lane, &str>,
    children: &FxHashMap<Option<Lane>, Vec<Lane>>,
) -> LaneHeading {
    let (figure, peak_time) = figures.get(&lane).copied().unwrap_or_default();
    let below = children.get(&Some(lane)).into_iter().flatten();
    let children = below.map(|&child| heading(child, figures, names, children)).collect();
    LaneHeading { lane, name: names.get(&lane).copied().unwrap_or_default().into(), figure, peak_time, children }
}
