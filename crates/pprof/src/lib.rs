//! The messages of pprof's `profile.proto`, as far as heft reads and writes them.
//!
//! Every `i64` that stands for text is an index into [`Profile::strings`]. Ids start at 1, and 0 means none.

use heft_model::{StoredMetric, Unit};
pub use prost::{DecodeError, Message};

#[derive(Clone, PartialEq, Message)]
pub struct Profile {
    #[prost(message, repeated, tag = "1")]
    pub sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    pub samples: Vec<Sample>,
    /// The program's comes first.
    #[prost(message, repeated, tag = "3")]
    pub mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    pub locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    pub functions: Vec<Function>,
    /// The first is empty. They are bytes because some writers put paths here that are not UTF-8.
    #[prost(bytes = "vec", repeated, tag = "6")]
    pub strings: Vec<Vec<u8>>,
    #[prost(int64, tag = "9")]
    pub time_nanos: i64,
    #[prost(int64, tag = "10")]
    pub duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    pub period_type: Option<ValueType>,
    #[prost(int64, tag = "12")]
    pub period: i64,
    #[prost(int64, repeated, tag = "13")]
    pub comments: Vec<i64>,
    #[prost(int64, tag = "14")]
    pub default_sample_type: i64,
}

/// More fields of the same message as [`Profile`], whose released shape has no room for them.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Message)]
pub struct FrameFilters {
    /// A regular expression. The functions that match it are hidden, with all that they call.
    #[prost(int64, tag = "7")]
    pub drop_frames: i64,
    /// A regular expression for the exceptions.
    #[prost(int64, tag = "8")]
    pub keep_frames: i64,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct ValueType {
    #[prost(int64, tag = "1")]
    pub name: i64,
    #[prost(int64, tag = "2")]
    pub unit: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Sample {
    /// The innermost first.
    #[prost(uint64, repeated, tag = "1")]
    pub location_ids: Vec<u64>,
    /// One for each sample type, already scaled up if it was sampled.
    #[prost(int64, repeated, tag = "2")]
    pub values: Vec<i64>,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Mapping {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub memory_start: u64,
    #[prost(uint64, tag = "3")]
    pub memory_limit: u64,
    #[prost(uint64, tag = "4")]
    pub file_offset: u64,
    #[prost(int64, tag = "5")]
    pub file: i64,
    /// In hexadecimal.
    #[prost(int64, tag = "6")]
    pub build_id: i64,
    #[prost(bool, tag = "7")]
    pub has_functions: bool,
    #[prost(bool, tag = "8")]
    pub has_files: bool,
    #[prost(bool, tag = "9")]
    pub has_lines: bool,
    #[prost(bool, tag = "10")]
    pub has_inline_frames: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Location {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub mapping_id: u64,
    #[prost(uint64, tag = "3")]
    pub address: u64,
    /// The innermost inlined function first.
    #[prost(message, repeated, tag = "4")]
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Line {
    #[prost(uint64, tag = "1")]
    pub function_id: u64,
    #[prost(int64, tag = "2")]
    pub line: i64,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Function {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(int64, tag = "2")]
    pub name: i64,
    #[prost(int64, tag = "3")]
    pub system_name: i64,
    #[prost(int64, tag = "4")]
    pub file: i64,
}

/// The sample types that hold a metric, and their units. Those of `live` and `allocated` are Go's.
pub fn sample_types(metric: StoredMetric) -> Vec<(String, Unit)> {
    let pair = |stem: &str| vec![(format!("{stem}_objects"), Unit::Count), (format!("{stem}_space"), Unit::Bytes)];
    match metric {
        StoredMetric::Live => pair("inuse"),
        StoredMetric::Allocated => pair("alloc"),
        StoredMetric::Temporary | StoredMetric::Mapped => pair(metric.name()),
        StoredMetric::Resident => vec![("resident_space".into(), Unit::Bytes)],
        StoredMetric::Faults | StoredMetric::FaultTime => vec![(metric.name().replace('-', "_"), metric.unit())],
    }
}
