//! A query's answer as rows.

use std::borrow::Cow;
use std::time::Duration;

use heft_query::{Flame, ToCurrent, percent};
use regex::Regex;

use super::{CallTree, Cost, Graph, Listing, Quality, Query, QueryError, Row};
use crate::Profile;

pub struct Table {
    pub query: Query,
    pub tree: CallTree,
    pub total: i64,
    /// What percentages are of: the total, or for a difference the sum of all growth and shrinkage.
    pub whole: i64,
    pub is_difference: bool,
    /// When a level was measured, unless at each process's own end or in several profiles.
    pub time: Option<Duration>,
    pub quality: Quality,
}

impl Query {
    /// Answers for the sum of `profiles`, less the sum of `bases`.
    pub fn run(&self, profiles: &[&Profile], bases: &[&Profile]) -> Result<Table, QueryError> {
        self.current().run(profiles, bases).map(Table::released)
    }
}

impl ToCurrent<heft_query::Table> for Table {
    fn to_current(&self) -> Cow<'_, heft_query::Table> {
        let Self { total, whole, is_difference, time, .. } = *self;
        let (query, tree, caveats) = (self.query.current(), self.tree.clone(), self.quality.current());
        Cow::Owned(heft_query::Table { query, tree, total, whole, is_difference, time, caveats })
    }
}

impl Table {
    pub(crate) fn released(current: heft_query::Table) -> Self {
        let heft_query::Table { query, tree, total, whole, is_difference, time, caveats } = current;
        Self {
            query: Query::released(query),
            tree,
            total,
            whole,
            is_difference,
            time,
            quality: Quality::released(&caveats),
        }
    }

    /// Every row that is not all zero, the greatest own value first.
    pub fn rows(&self) -> Vec<Row> {
        self.to_current().rows()
    }

    /// One row for each whole stack, with its frames named as the grouping names them.
    pub fn stacks(&self) -> Vec<Row> {
        self.to_current().stacks()
    }

    /// A row's one name, or a stack's frames from the root, or towards it if the query inverts.
    pub fn frames(&self, row: &Row) -> Vec<&str> {
        row.frames(&self.tree, self.query.invert)
    }

    pub fn name(&self, row: &Row) -> Cow<'_, str> {
        row.name(&self.tree, self.query.invert)
    }

    /// The call graph of at most `top` names.
    pub fn graph(&self, top: usize) -> Graph {
        self.to_current().graph(top)
    }

    /// Boxes narrower than `least_width`, a share of the whole, are left out.
    pub fn flame(&self, least_width: f64) -> Flame {
        self.to_current().flame(least_width)
    }

    /// For a table by line: the functions that match.
    pub fn listings(&self, pattern: &Regex) -> Vec<Listing> {
        self.to_current().listings(pattern)
    }

    /// For a table by line: what each line allocates itself, and through each of its calls.
    pub fn costs(&self) -> Vec<Cost<'_>> {
        self.tree.costs_in(self.query.unit)
    }

    /// A value as a percentage of [`Self::whole`].
    pub fn percent(&self, value: i64) -> f64 {
        percent(value, self.whole)
    }
}
