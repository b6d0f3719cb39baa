//! A profile as column tables joined by typed ids.
//!
//! This crate does no I/O, and knows no file format and no query. Whoever loads a [`Profile`] fills its tables and
//! supplies a [`History`], from which events are fetched only when they are needed.
//!
//! It is internal to heft. Other programs use these types through `heft-profile`.
#![doc(hidden)]

mod amount;
pub mod checkpoints;
mod column;
mod faults;
mod history;
mod holder_paths;
mod lacks;
mod metric;
mod pages;
pub mod peak;
mod position;
mod profile;
#[doc(hidden)]
pub mod python;
mod roles;
mod rss;
mod scan;
mod segment;
mod source_caveat;
mod supplement;
pub mod type_names;

pub use amount::{Amount, Scale};
pub use column::{
    Column, FrameId, GroupId, Id, LibraryId, LocationId, MappingId, NameId, ProcessId, SiteId, StackId, ThreadId,
};
pub use faults::{
    Fault, FaultBatch, FaultGroup, FaultKind, FaultSource, INFERRED_CALLERS, Mapping, Owner, Tally, Tracing,
};
pub use history::{Age, BlockEvent, Event, Flow, History, HistoryError, Level, Levels, ProcessSpan, Segment, Total};
pub use lacks::{NO_SNAPSHOTS, RSS_NEVER_READ, WHY_NO_BIRTHS, WHY_NO_PSS, WHY_NO_TOUCHERS, why_no_scan};
pub use metric::{StoredMetric, Unit};
pub use pages::{Category, KernelFigures, PageRow, SharablePages, SnapshotFacts, SnapshotPages, SnapshotSource};
pub use position::{Position, ended_by, for_each_total};
pub use profile::{Ending, Frame, Library, Location, Process, Profile, Run, Site, Stack, Thread, file_name};
pub use roles::{
    Role, is_allocator_entry, is_allocator_library, is_installed_path, is_runtime_library, is_system_path, roles,
};
pub use rss::{Detail, Holder, Holding, Pages, Rss, RssSample, Snapshot};
pub use scan::{
    Fate, Findings, FoundBlocks, HolderId, HolderLabel, HolderStep, LeakRole, Occasion, Scan, ScanFacts, ScanNameId,
    ScanRow,
};
pub use segment::SegmentBuilder;
pub use source_caveat::SourceCaveat;
pub use supplement::{Patched, Supplement};
