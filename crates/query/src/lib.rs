//! The query: a question in, figures and typed caveats out.
//!
//! Every answer starts at [`evaluate`], which checks that the profile can answer, measures what each site contributes,
//! filters the stacks and collects the caveats. [`Table`], `export` and `browse` arrange its result, and an analysis
//! asks through a [`Scope`].
//!
//! This crate is internal to heft. Other programs use `heft-profile`.
#![doc(hidden)]

mod blame;
pub mod browse;
mod call_tree;
mod caveat;
mod current;
mod error;
mod evaluate;
pub mod export;
mod measure;
mod metric;
mod parallel;
mod paths;
mod question;
mod scope;
mod selection;
mod skim;
mod stacks;
mod statistics;
mod table;
#[cfg(test)]
mod tests;

pub use blame::{LastingNames, Section, SiteLine, SiteRow};
pub use call_tree::{
    CallTree, Cost, Edge, Flame, FlameBox, Graph, GraphLimits, GraphNode, LabelId, Listing, NameSums, NodeId, Source,
};
pub use caveat::{Cause, Caveat, Caveats, Figure, Gap, Naming, Unseen, Weight};
pub use current::ToCurrent;
pub use error::QueryError;
pub use evaluate::{Evaluation, SharedStacks, evaluate};
pub use measure::{ResidentPages, ScannedBlocks, SelectedFaults};
pub use metric::Metric;
pub use paths::{CallPath, CallPaths, PathId, shared_length};
pub use question::{Filters, Grouping, Query};
pub use scope::{Scope, Whereabouts};
pub use selection::{Born, Moment, Selection};
pub use skim::{Coverage, Skimmed};
pub use stacks::Place;
pub use statistics::{Nesting, Statistics, Subject};
pub use table::{Row, Table};

/// 0 if the whole is.
pub fn percent(part: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}
