//! The figures of the web app: the query's stages, with indexes that make them quick to ask again.
//!
//! Times are nanoseconds from the start of the recording.

mod tree;

use std::ops::Range;

pub use heft_query::browse::{
    Area, BranchId, EventId, EventKey, EventOrder, EventPage, Family, FaultCounts, Figures, Flame, FlameFrame,
    FunctionKey, Grid, HeapTrack, Lane, LaneHeading, Level, Line, Opening, PlotCell, SourceFrame, Span, StackLine,
    TreePage, TreeRow,
};
use heft_query::browse::{Browse, Indexes};
pub use tree::{Side, Tree, TreeQuery};

use super::{Quality, QueryError, SelectedFaults};
use crate::{Fault, FaultKind, Profile, Rss, SiteId};

/// A profile that will be asked many questions. Each index is built when it is first needed.
pub struct IndexedProfile {
    pub profile: Profile,
    indexes: Indexes,
}

impl Browse for IndexedProfile {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn indexes(&self) -> &Indexes {
        &self.indexes
    }
}

impl IndexedProfile {
    pub fn new(mut profile: Profile) -> Self {
        Self { indexes: Indexes::new(&mut profile), profile }
    }

    fn current(&self) -> &dyn Browse {
        self
    }

    /// What bears on every figure of the recording.
    pub fn quality(&self) -> Quality {
        Quality::released(&self.current().caveats())
    }

    /// The recorded machine's.
    pub fn page_size(&self) -> u64 {
        self.current().page_size()
    }

    /// The areas that these faults hit, the busiest first.
    pub fn areas(&self, faults: &SelectedFaults<'_>) -> Result<Vec<Area>, QueryError> {
        self.current().areas(&faults.current())
    }

    /// `None` if there is no such fault.
    pub fn event(&self, id: EventId) -> Result<Option<Fault>, QueryError> {
        self.current().event(id)
    }

    /// One page of these faults, in any order.
    pub fn events(
        &self,
        faults: &SelectedFaults<'_>,
        order: EventOrder,
        rows: Range<usize>,
    ) -> Result<EventPage, QueryError> {
        self.current().events(&faults.current(), order, rows)
    }

    /// From the outermost frame in, without the allocator's frames.
    pub fn stack_of(&self, site: SiteId) -> Vec<SourceFrame<'_>> {
        self.current().stack_of(site)
    }

    /// The lane of everything, with those of the processes and threads that have something to show.
    pub fn lanes(&self, family: Family, kinds: &[FaultKind]) -> Result<LaneHeading, QueryError> {
        self.current().lanes(family, kinds)
    }

    /// For each of `lanes`, the faults that start in each bucket.
    pub fn fault_counts(
        &self,
        lanes: &[Lane],
        kinds: &[FaultKind],
        grid: Grid,
    ) -> Result<Vec<FaultCounts>, QueryError> {
        self.current().fault_counts(lanes, kinds, grid)
    }

    /// The faults of a lane that are in progress at some time in `times`, or `None` if they are more than `most`.
    pub fn fault_spans(
        &self,
        lane: Lane,
        kinds: &[FaultKind],
        times: Range<u64>,
        most: usize,
    ) -> Result<Option<Vec<Span>>, QueryError> {
        self.current().fault_spans(lane, kinds, times, most)
    }

    /// The heap's clock is coarse, so the grid that is returned may be wider than the one asked for.
    pub fn heap_tracks(&self, lanes: &[Lane], grid: Grid) -> Result<(Grid, Vec<HeapTrack>), QueryError> {
        self.current().heap_tracks(lanes, grid)
    }

    /// For each bucket, the greatest reading that held in it.
    pub fn rss_track(&self, lane: Lane, grid: Grid) -> Vec<Rss> {
        self.current().rss_track(lane, grid)
    }
}
