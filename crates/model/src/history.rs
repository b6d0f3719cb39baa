//! What happened, in order: events, and the segments that summarise runs of them.

use std::ops::Range;
use std::sync::Arc;

use crate::{Amount, Fault, Holding, ProcessId, Scale, SiteId, SnapshotPages, Supplement};

/// How long a block lived, by powers of ten from 10 µs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Age(pub u8);

impl Age {
    /// The nanoseconds that each class but the last stays under.
    pub const LIMITS: [u64; 7] = [10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000, 10_000_000_000];

    /// How many of the classes end within a millisecond, which is what makes a block temporary.
    #[doc(hidden)]
    pub const TEMPORARY_CLASSES: usize = 3;

    /// No class: it marks an [`Event::transfer`].
    const TRANSFER: Self = Self(u8::MAX);

    /// Freed within a millisecond.
    #[doc(hidden)]
    #[inline]
    pub fn is_temporary(self) -> bool {
        usize::from(self.0) < Self::TEMPORARY_CLASSES
    }
}

/// A free or an unmap names the site and size of what it releases, so no event depends on an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Allocate {
        site: SiteId,
        size: u64,
    },
    Free {
        site: SiteId,
        size: u64,
        age: Age,
    },
    Map {
        site: SiteId,
        size: u64,
    },
    /// Always a whole range. What is left of a partly unmapped one is mapped again.
    Unmap {
        site: SiteId,
        size: u64,
    },
    /// The events that follow fall in this millisecond of the recording.
    Tick(u64),
    ProcessEnd(ProcessId),
}

/// An [`Event::Allocate`] or an [`Event::Free`], in a shape that can be handled without a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockEvent {
    pub site: SiteId,
    pub size: u64,
    pub is_free: bool,
    /// For an allocation it is class 0, which [`Self::flow`] relies on.
    pub age: Age,
}

impl BlockEvent {
    #[inline(always)]
    pub fn flow(&self) -> Flow {
        [Flow::Allocated, Flow::FreedYoung, Flow::FreedOld]
            [usize::from(self.is_free) + usize::from(!self.age.is_temporary())]
    }
}

/// A direction in which memory moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Allocated,
    /// Freed within a millisecond.
    FreedYoung,
    FreedOld,
    Mapped,
    Unmapped,
}

impl Flow {
    pub const ALL: [Self; 5] = [Self::Allocated, Self::FreedYoung, Self::FreedOld, Self::Mapped, Self::Unmapped];

    #[inline]
    pub fn is_heap(self) -> bool {
        !matches!(self, Self::Mapped | Self::Unmapped)
    }

    #[inline]
    pub fn adds(self) -> bool {
        matches!(self, Self::Allocated | Self::Mapped)
    }
}

/// What one site moved in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    pub site: SiteId,
    pub flow: Flow,
    pub amount: Amount,
}

impl Total {
    /// The change in bytes held.
    #[inline]
    pub fn change(&self) -> i64 {
        if self.flow.adds() { self.amount.bytes } else { self.amount.bytes.wrapping_neg() }
    }
}

impl Event {
    /// The site's blocks gain so many bytes, or lose them to the pieces that a pool cuts from them. No block comes or goes.
    ///
    /// The released variants cannot be added to, so it is a free with an age that no block has, and a signed size.
    #[doc(hidden)]
    pub fn transfer(site: SiteId, gain: i64) -> Self {
        Self::Free { site, size: gain.wrapping_neg() as u64, age: Age::TRANSFER }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn is_transfer(self) -> bool {
        matches!(self, Self::Free { age: Age::TRANSFER, .. })
    }

    /// The memory that this event moves, if any.
    #[inline(always)]
    pub fn total(self, scale: Scale) -> Option<Total> {
        let (site, flow, amount) = match self {
            Self::Allocate { site, size } => (site, Flow::Allocated, scale.weigh(size)),
            Self::Free { site, size, age: Age::TRANSFER } => (site, Flow::FreedOld, Amount::exact(size, 0)),
            Self::Free { site, size, age } => {
                (site, if age.is_temporary() { Flow::FreedYoung } else { Flow::FreedOld }, scale.weigh(size))
            }
            Self::Map { site, size } => (site, Flow::Mapped, Amount::exact(size, 1)),
            Self::Unmap { site, size } => (site, Flow::Unmapped, Amount::exact(size, 1)),
            Self::Tick(_) | Self::ProcessEnd(_) => return None,
        };
        Some(Total { site, flow, amount })
    }
}

/// Bytes held, through one segment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Level {
    pub start: i64,
    pub highest: i64,
    pub end: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    pub heap: Level,
    pub mapped: Level,
}

/// One process's part in a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessSpan {
    pub process: ProcessId,
    pub levels: Levels,
    pub ends: bool,
}

/// A run of events, summarised so that a query reads them only if its range starts or ends here, or the peak may.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    /// The millisecond of the first event.
    pub first_tick: u64,
    /// The millisecond of the last.
    pub last_tick: u64,
    /// It is a dump or a checkpoint: it has totals and no events, and takes effect at the end of its one millisecond.
    pub is_snapshot: bool,
    /// The sum over the living processes.
    pub levels: Levels,
    /// The processes that have events here.
    pub processes: Vec<ProcessSpan>,
}

impl Segment {
    /// A step in one process's heap, from `start` bytes to `end`, that is complete at this millisecond.
    pub fn snapshot(time: u64, process: ProcessId, start: i64, end: i64) -> Self {
        let (tick, levels) = (time - 1, Levels { heap: Level { start, highest: end, end }, ..Levels::default() });
        let processes = vec![ProcessSpan { process, levels, ends: false }];
        Self { first_tick: tick, last_tick: tick, is_snapshot: true, levels, processes }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct HistoryError(pub String);

/// The contents of a profile's segments, batches and snapshots, by index. The ids in them are valid in that profile.
pub trait History: Send + Sync {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError>;

    /// Passes on at least the first `count` of them, in runs, so that the whole segment need not be in memory.
    fn event_runs(&self, segment: usize, _count: usize, visit: &mut dyn FnMut(&[Event])) -> Result<(), HistoryError> {
        self.events(segment).map(|events| visit(&events))
    }

    /// For each of the segment's frees, and each arrival of an inherited block: the ticks since the block was allocated.
    /// Empty if they were not recorded.
    #[doc(hidden)]
    fn lifetimes(&self, _segment: usize) -> Result<Vec<u32>, HistoryError> {
        Ok(Vec::new())
    }

    /// The sums of the segment's events, if they are at hand.
    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError>;

    fn faults(&self, _batch: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        Ok(Arc::default())
    }

    fn holdings(&self, _snapshot: usize) -> Result<Vec<Holding>, HistoryError> {
        Ok(Vec::new())
    }

    /// All of a snapshot, of which [`Self::holdings`] gives a part.
    #[doc(hidden)]
    fn pages(&self, snapshot: usize) -> Result<SnapshotPages, HistoryError> {
        let rows = self.holdings(snapshot)?.into_iter().map(Into::into).collect();
        Ok(SnapshotPages { rows, ..SnapshotPages::default() })
    }

    #[doc(hidden)]
    fn supplement(&self) -> Option<&Supplement> {
        None
    }

    #[doc(hidden)]
    fn supplement_mut(&mut self) -> Option<&mut Supplement> {
        None
    }
}

impl dyn History {
    /// Passes on the events at these indices in a segment, each with its index.
    #[doc(hidden)]
    pub fn for_each_event(
        &self,
        segment: usize,
        places: Range<usize>,
        mut visit: impl FnMut(usize, Event),
    ) -> Result<(), HistoryError> {
        let mut first = 0;
        self.event_runs(segment, places.end, &mut |run| {
            let [start, end] = [places.start, places.end].map(|place| place.saturating_sub(first).min(run.len()));
            for (index, &event) in (first + start..).zip(&run[start..end.max(start)]) {
                visit(index, event);
            }
            first += run.len();
        })
    }
}

impl History for Vec<Vec<Event>> {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        Ok(self[segment].clone())
    }

    fn totals(&self, _: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(None)
    }
}
