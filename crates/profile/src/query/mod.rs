//! The query: metric × selection × stack filters × grouping.
//!
//! [`Table`] and [`Summary`] are two views of its result.

pub mod browse;
mod budget;
pub mod checkpoints;
pub mod evidence;
pub mod export;
mod faults;
mod quality;
mod question;
mod summary;
mod table;

pub use faults::SelectedFaults;
pub use heft_analysis::FaultSummary;
use heft_model::Library;
pub use heft_model::{StoredMetric as Metric, Unit};
use heft_query::Naming;
pub use heft_query::{
    CallTree, Cost, Edge, Graph, GraphLimits, GraphNode, LabelId, Listing, Moment, NameSums, Nesting, NodeId,
    QueryError, Row, Section, SiteRow, Source, Statistics, Subject,
};
pub use quality::Quality;
pub use question::{Filters, Grouping, Query, Selection};
pub use summary::Summary;
pub use table::Table;

/// A sentence for each sort of library among these, on how to get its names.
pub fn how_to_name<'a>(libraries: impl Iterator<Item = &'a Library>) -> Vec<&'static str> {
    Naming::for_libraries(libraries).into_iter().map(heft_report::caveats::naming_advice).collect()
}
