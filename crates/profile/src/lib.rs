//! A profile as column tables joined by typed ids, and the one query over them.
//!
//! This crate does no I/O and knows no file format. Whoever loads a [`Profile`] fills its tables and supplies a
//! [`History`], from which a [`Query`] fetches only the parts that it needs.

mod amount;
mod column;
mod faults;
mod history;
mod model;
pub mod query;
mod roles;
mod rss;
mod segment;

pub use amount::{Amount, Scale};
pub use column::{
    Column, FrameId, GroupId, Id, LibraryId, LocationId, MappingId, NameId, ProcessId, SiteId, StackId, ThreadId,
};
pub use faults::{Fault, FaultBatch, FaultGroup, FaultKind, FaultSource, Mapping, Owner, Tally, Tracing};
pub use history::{Age, BlockEvent, Event, Flow, History, HistoryError, Level, Levels, ProcessSpan, Segment, Total};
pub use model::{Ending, Frame, Library, Location, Process, Profile, Run, Site, Stack, Thread, file_name};
pub use query::Query;
pub use roles::{is_allocator_entry, is_allocator_library, is_system_path};
pub use rss::{Detail, Holder, Holding, Pages, Rss, RssSample, Snapshot};
pub use segment::SegmentBuilder;
