//! The faults that a query selects.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range, RangeInclusive};

use heft_query::ToCurrent;

use super::browse::PlotCell;
use super::{Quality, Query, QueryError, Subject};
use crate::{Column, Fault, GroupId, MappingId, Profile, Tally};

/// The faults of some groups that start within a stretch of time.
pub struct SelectedFaults<'a> {
    pub profile: &'a Profile,
    /// In nanoseconds.
    pub range: Range<u64>,
    is_selected: Column<GroupId, bool>,
}

impl Query {
    /// The faults that pass the selection and the stack filters.
    pub fn faults<'a>(&self, profile: &'a Profile) -> Result<SelectedFaults<'a>, QueryError> {
        self.current().faults(profile).map(SelectedFaults::released)
    }
}

impl<'a> ToCurrent<heft_query::SelectedFaults<'a>> for SelectedFaults<'a> {
    fn to_current(&self) -> Cow<'_, heft_query::SelectedFaults<'a>> {
        Cow::Owned(self.current())
    }
}

impl<'a> SelectedFaults<'a> {
    pub(crate) fn released(current: heft_query::SelectedFaults<'a>) -> Self {
        Self { profile: current.profile, range: current.range, is_selected: current.is_selected }
    }

    pub(crate) fn current(&self) -> heft_query::SelectedFaults<'a> {
        heft_query::SelectedFaults {
            profile: self.profile,
            range: self.range.clone(),
            is_selected: self.is_selected.clone(),
        }
    }

    pub fn quality(&self) -> Quality {
        Quality::released(&self.current().caveats())
    }

    pub fn contains(&self, fault: &Fault) -> bool {
        self.range.contains(&fault.start) && self.is_selected[fault.group]
    }

    /// The batches that may hold some of them.
    pub fn batches(&self) -> impl DoubleEndedIterator<Item = usize> {
        Vec::from_iter(self.current().batches()).into_iter()
    }

    pub fn tallies(&self) -> Result<Column<GroupId, Tally>, QueryError> {
        self.current().tallies()
    }

    /// Passes on each fault, the earliest first, until `visit` has had enough.
    pub fn in_order<B>(&self, visit: impl FnMut(&Fault) -> ControlFlow<B>) -> Result<Option<B>, QueryError> {
        self.current().in_order(visit)
    }

    /// Counts the faults of one area on a grid of columns and rows. Empty cells are left out.
    pub fn plot(
        &self,
        area: MappingId,
        times: Range<u64>,
        addresses: RangeInclusive<u64>,
        size: [usize; 2],
    ) -> Result<Vec<PlotCell>, QueryError> {
        self.current().plot(area, times, addresses, size)
    }

    /// Leaves out the time of which a bounded file has kept only totals.
    pub fn narrow_to_detail(&mut self) {
        self.change(heft_query::SelectedFaults::narrow_to_detail);
    }

    /// Keeps the faults under one row of the statistics. Unlike a pid, this tells one exec from the next.
    pub fn narrow_to(&mut self, subject: Subject) {
        self.change(|faults| faults.narrow_to(subject));
    }

    fn change(&mut self, change: impl FnOnce(&mut heft_query::SelectedFaults<'a>)) {
        let mut current = self.current();
        change(&mut current);
        *self = Self::released(current);
    }
}
