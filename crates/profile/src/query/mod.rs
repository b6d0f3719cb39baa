//! The query: metric × selection × stack filters × grouping.
//!
//! It runs in stages. `measure` finds what each site contributes, `stacks` applies the filters, and `tree` names the
//! frames. [`Table`] and [`Summary`] are two views of the result.

mod blame;
pub mod browse;
pub mod checkpoints {
    use super::QueryError;
    use crate::{FaultBatch, Profile};
    pub use heft_model::checkpoints::Checkpoint;
    pub fn fold_segments(profile: &Profile, count: usize) -> Result<Vec<Checkpoint>, QueryError> {
        Ok(heft_model::checkpoints::fold_segments(profile, count)?)
    }
    pub fn fold_batches(profile: &Profile, count: usize) -> Result<Option<FaultBatch>, QueryError> {
        Ok(heft_model::checkpoints::fold_batches(profile, count)?)
    }
}
pub mod evidence;
pub mod export;
mod faults;
mod graph;
mod listing;
mod measure;
mod missing_names;
mod notes;
mod resident;
mod stacks;
mod statistics;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod tree;

use std::time::Duration;

pub use faults::SelectedFaults;
pub use graph::{Edge, Graph, GraphLimits, GraphNode};
pub use listing::Listing;
pub use missing_names::how_to_name;
pub use notes::Quality;
use regex::Regex;
pub use statistics::{Nesting, Statistics, Subject};
pub use summary::{FaultSummary, Section, SiteRow, Summary};
pub use table::{Row, Table};
pub use tree::{CallTree, Cost, LabelId, NameSums, NodeId, Source};

use crate::{FaultKind, HistoryError};
pub use heft_model::{StoredMetric as Metric, Unit};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub metric: Metric,
    pub unit: Unit,
    pub selection: Selection,
    pub filters: Filters,
    pub grouping: Grouping,
    /// Stacks read from the innermost frame outwards.
    pub invert: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Moment {
    /// Each process's own end, or that of the selected time.
    #[default]
    End,
    /// When the sum over the selected, living processes is greatest.
    Peak,
    Time(Duration),
}

/// Which events count. An empty list selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub at: Moment,
    /// For a level, this bounds the search for the peak; at any other moment it gives the change since.
    pub from: Option<Duration>,
    pub to: Option<Duration>,
    /// Subtracts the figures as they stood at this time.
    pub base: Option<Duration>,
    pub pids: Vec<u32>,
    pub tids: Vec<u32>,
    /// For faults.
    pub kinds: Vec<FaultKind>,
}

impl Selection {
    /// From when events count towards a sum.
    fn start(&self) -> Duration {
        self.from.max(self.base).unwrap_or_default()
    }

    /// Another run has other process and thread ids.
    fn for_base(&self) -> Self {
        Self { pids: Vec::new(), tids: Vec::new(), ..self.clone() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Filters {
    /// Keeps only stacks with a function that matches one of these.
    pub focus: Vec<Regex>,
    /// Drops stacks with a matching function.
    pub ignore: Vec<Regex>,
    /// Cuts a matching function and all that it calls, charging its caller.
    pub prune: Vec<Regex>,
    /// The same, by the library's path or file name.
    pub prune_library: Vec<Regex>,
    /// Takes system frames out, charging the nearest caller that is left.
    pub hide_system: bool,
}

impl Filters {
    /// Whether they can change a total, and not only who is charged with it.
    fn drops_stacks(&self) -> bool {
        !self.focus.is_empty() || !self.ignore.is_empty()
    }

    /// For naming the owners of faults, whose stacks need not match.
    fn keeping_all_stacks(&self) -> Self {
        Self { focus: Vec::new(), ignore: Vec::new(), ..self.clone() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Function,
    Line,
    Library,
    Stack,
    Process,
    Thread,
    /// A fault's kind.
    Kind,
    /// The mapped file that a fault hit.
    File,
    /// The function that allocated or mapped the memory that a fault hit.
    Owner,
}

impl Grouping {
    pub const ALL: [Self; 9] = [
        Self::Function,
        Self::Line,
        Self::Library,
        Self::Stack,
        Self::Process,
        Self::Thread,
        Self::Kind,
        Self::File,
        Self::Owner,
    ];

    pub fn needs_faults(self) -> bool {
        matches!(self, Self::Kind | Self::File | Self::Owner)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Line => "line",
            Self::Library => "library",
            Self::Stack => "stack",
            Self::Process => "process",
            Self::Thread => "thread",
            Self::Kind => "kind",
            Self::File => "file",
            Self::Owner => "owner",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("the recording has no {what} {id}; it has {}", list(.known))]
    NoSuchId { what: &'static str, id: u32, known: Vec<u32> },
    #[error("{:.3} s is past the end of the recording, which lasts {:.3} s", .time.as_secs_f64(), .duration.as_secs_f64())]
    PastTheEnd { time: Duration, duration: Duration },
    #[error("the time range ends before it starts")]
    BackwardRange,
    #[error("the profile has no `{}`: {reason}", .metric.name())]
    Lacks { metric: Metric, reason: &'static str },
    #[error("the recording holds no heap: {0}")]
    NoHeap(String),
    #[error("the recording holds no page faults: {0}")]
    NoFaults(String),
    #[error(
        "the profile has no snapshots of what was in RAM; `heft record -- COMMAND` takes them, unless --only is given"
    )]
    NoSnapshots,
    #[error("only totals are left of the time before {:.3} s, which was dropped to stay within --max-size", .0.as_secs_f64())]
    Dropped(Duration),
    #[error(transparent)]
    History(#[from] HistoryError),
}

fn percent(part: i64, whole: i64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}

fn list(ids: &[u32]) -> String {
    let shown: Vec<String> = ids.iter().take(8).map(u32::to_string).collect();
    match ids.len() - shown.len() {
        _ if ids.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
