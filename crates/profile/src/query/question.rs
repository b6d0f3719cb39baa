//! What can be asked.

use std::time::Duration;

use heft_query::{Evaluation, Scope, evaluate};
use regex::Regex;

use super::{Metric, Moment, Quality, QueryError, Unit};
use crate::{Amount, Column, FaultKind, Profile, SiteId};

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

impl Query {
    /// What each site contributes, for callers with stack filters and names of their own.
    pub fn by_site(&self, profile: &Profile) -> Result<(Column<SiteId, Amount>, Quality), QueryError> {
        let unnamed = Self { filters: Filters::default(), grouping: Grouping::Process, ..self.clone() };
        let Evaluation { by_site, caveats, .. } = evaluate(profile, &unnamed.current())?;
        Ok((by_site, Quality::released(&caveats)))
    }

    pub(crate) fn current(&self) -> heft_query::Query {
        heft_query::Query {
            metric: self.metric.into(),
            unit: self.unit,
            selection: self.selection.current(),
            filters: self.filters.current(),
            grouping: self.grouping.current(),
            invert: self.invert,
            ..heft_query::Query::default()
        }
    }

    /// For a query that was derived from a released one.
    pub(crate) fn released(current: heft_query::Query) -> Self {
        let heft_query::Query { metric, unit, selection, filters, grouping, invert, .. } = current;
        let heft_query::Selection { at, from, to, base, pids, tids, kinds, .. } = selection;
        let heft_query::Filters { focus, ignore, prune, prune_library, hide_system, .. } = filters;
        let filters = Filters { focus, ignore, prune, prune_library, hide_system };
        let grouping = Grouping::ALL.into_iter().find(|released| released.current() == grouping).unwrap_or_default();
        let selection = Selection { at, from, to, base, pids, tids, kinds };
        Self { metric: metric.stored(), unit, selection, filters, grouping, invert }
    }
}

impl Filters {
    pub(crate) fn current(&self) -> heft_query::Filters {
        let Self { focus, ignore, prune, prune_library, hide_system } = self.clone();
        heft_query::Filters { focus, ignore, prune, prune_library, hide_system, ..Default::default() }
    }
}

impl Selection {
    pub(crate) fn current(&self) -> heft_query::Selection {
        let Self { at, from, to, base, pids, tids, kinds } = self.clone();
        heft_query::Selection { at, from, to, base, pids, tids, kinds, born: None }
    }

    pub(crate) fn scope<'a>(&self, profile: &'a Profile, filters: &Filters) -> Result<Scope<'a>, QueryError> {
        Scope::new(profile, &self.current(), &filters.current())
    }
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
        self.current().needs_faults()
    }

    pub fn name(self) -> &'static str {
        self.current().name()
    }

    fn current(self) -> heft_query::Grouping {
        match self {
            Self::Function => heft_query::Grouping::Function,
            Self::Line => heft_query::Grouping::Line,
            Self::Library => heft_query::Grouping::Library,
            Self::Stack => heft_query::Grouping::Stack,
            Self::Process => heft_query::Grouping::Process,
            Self::Thread => heft_query::Grouping::Thread,
            Self::Kind => heft_query::Grouping::Kind,
            Self::File => heft_query::Grouping::File,
            Self::Owner => heft_query::Grouping::Owner,
        }
    }
}
