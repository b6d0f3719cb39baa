//! The call tree, and its other views: the flame graph, the heaviest stack and the table of functions.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;

use heft_query::browse;

use super::{
    BranchId, Figures, Flame, FunctionKey, IndexedProfile, Level, Line, Opening, StackLine, TreePage, TreeRow,
};
use crate::Profile;
use crate::query::{Filters, Listing, Metric, Quality, QueryError, Selection, Unit};

#[derive(Clone, Debug)]
pub struct TreeQuery {
    pub metric: Metric,
    pub unit: Unit,
    pub filters: Filters,
    /// From the top down.
    pub levels: Vec<Level>,
    pub invert: bool,
    /// Keeps the stacks that show a name with this in it, in any case.
    pub keyword: String,
    /// Shows the nodes with this many events under them, and their ancestors. It changes no figure.
    pub counts: RangeInclusive<i64>,
}

/// What is measured, or what it is compared with.
pub struct Side {
    pub indexed: Arc<IndexedProfile>,
    pub selection: Selection,
}

pub struct Tree {
    current: browse::Tree,
    quality: Quality,
}

impl Tree {
    pub fn new(query: TreeQuery, measured: Side, base: Option<Side>) -> Result<Self, QueryError> {
        let TreeQuery { metric, unit, filters, levels, invert, keyword, counts } = query;
        let filters = filters.current();
        let (metric, grouping) = (metric.into(), heft_query::Grouping::Function);
        let query =
            browse::TreeQuery { metric, unit, filters, grouping, levels, invert, keyword, path: Vec::new(), counts };
        let side = |Side { indexed, selection }| browse::Side { indexed, selection: selection.current() };
        let current = browse::Tree::new(query, side(measured), base.map(side))?;
        Ok(Self { quality: Quality::released(current.caveats()), current })
    }

    pub fn quality(&self) -> &Quality {
        &self.quality
    }

    pub fn unit(&self) -> Unit {
        self.current.unit()
    }

    pub fn is_comparison(&self) -> bool {
        self.current.is_comparison()
    }

    /// When a level was measured, unless at each process's own end.
    pub fn time(&self) -> Option<Duration> {
        self.current.time()
    }

    pub fn total(&self) -> Figures {
        self.current.total()
    }

    /// The recording that is measured.
    pub fn profile(&self) -> &Profile {
        self.current.profile()
    }

    /// Whether the base is another recording, whose lines may not be these.
    pub fn has_foreign_base(&self) -> bool {
        self.current.has_foreign_base()
    }

    /// One function line by line, over every stack of the tree. A foreign base is left out.
    pub fn listings(&self, function: &str) -> Vec<Listing> {
        self.current.listings(function)
    }

    /// A total counts a stack once, however often the function is on it.
    pub fn functions(&self, key: FunctionKey, is_descending: bool) -> Vec<Line> {
        self.current.functions(key, is_descending)
    }

    pub fn flame(&mut self, inside: BranchId, least_width: f64) -> Flame {
        self.current.flame(inside, least_width)
    }

    pub fn page(&mut self, opening: &Opening, rows: Range<usize>) -> TreePage {
        self.current.page(opening, rows)
    }

    /// Passes on every row, as if all were open, until `visit` fails.
    pub fn each_row<E>(&mut self, visit: impl FnMut(TreeRow) -> Result<(), E>) -> Result<(), E> {
        self.current.each_row(visit)
    }

    /// From the top down to a branch, and on through its heaviest children.
    pub fn heaviest_stack(&mut self, through: BranchId) -> Vec<StackLine> {
        self.current.heaviest_stack(through)
    }
}
