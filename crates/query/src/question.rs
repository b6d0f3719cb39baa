//! What can be asked: metric × selection × stack filters × grouping.

use heft_model::Unit;
use regex::Regex;

use crate::{Metric, Selection};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub metric: Metric,
    pub unit: Unit,
    pub selection: Selection,
    pub filters: Filters,
    pub grouping: Grouping,
    /// Stacks read from the innermost frame outwards.
    pub invert: bool,
    /// Leaves out the faults that heft's own library caused.
    pub only_programs_faults: bool,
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
    #[doc(hidden)]
    pub fn drops_stacks(&self) -> bool {
        !self.focus.is_empty() || !self.ignore.is_empty()
    }

    /// For naming the owners of faults, whose stacks need not match.
    pub(crate) fn keeping_all_stacks(&self) -> Self {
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
    /// For pages in RAM: the function whose fault brought each in, whoever allocated it.
    Toucher,
}

impl Grouping {
    pub const ALL: [Self; 10] = [
        Self::Function,
        Self::Line,
        Self::Library,
        Self::Stack,
        Self::Process,
        Self::Thread,
        Self::Kind,
        Self::File,
        Self::Owner,
        Self::Toucher,
    ];

    pub fn needs_faults(self) -> bool {
        matches!(self, Self::Kind | Self::File | Self::Owner)
    }

    /// Whether its rows are functions, so that missing symbols show.
    pub(crate) fn names_functions(self) -> bool {
        matches!(self, Self::Function | Self::Line | Self::Stack | Self::Toucher)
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
            Self::Toucher => "toucher",
        }
    }
}
