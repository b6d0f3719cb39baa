//! A profile as column tables joined by typed ids, and the questions that can be asked of it.
//!
//! This is the stable face of heft's internal crates `heft-model`, `heft-query` and `heft-analysis`. A type that has not
//! changed since its release is re-exported. One that has changed, or must grow, keeps its released shape here and converts.

pub mod query;

pub use heft_model::{
    Age, Amount, BlockEvent, Column, Detail, Ending, Event, Fault, FaultBatch, FaultGroup, FaultKind, FaultSource,
    Flow, Frame, FrameId, GroupId, History, HistoryError, Holder, Holding, Id, Level, Levels, Library, LibraryId,
    Location, LocationId, Mapping, MappingId, NameId, Owner, Pages, Process, ProcessId, ProcessSpan, Profile, Rss,
    RssSample, Run, Scale, Segment, SegmentBuilder, Site, SiteId, Snapshot, Stack, StackId, Tally, Thread, ThreadId,
    Total, Tracing, file_name, is_allocator_entry, is_allocator_library, is_system_path,
};
pub use query::Query;
