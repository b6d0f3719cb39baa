//! Which faults a query selects, and what they come to.

use std::ops::{ControlFlow, Range};

use super::measure::{check_in_recording, nanoseconds, selected_threads};
use super::stacks::Sieve;
use super::{Quality, Query, QueryError, Selection};
use crate::{Amount, Column, Fault, FaultBatch, GroupId, Profile, SiteId, Tally};

/// The faults of some groups that start within a stretch of time.
pub struct SelectedFaults<'a> {
    pub profile: &'a Profile,
    /// In nanoseconds.
    pub range: Range<u64>,
    pub(super) is_selected: Column<GroupId, bool>,
}

impl Query {
    /// The faults that pass the selection and the stack filters.
    pub fn faults<'a>(&self, profile: &'a Profile) -> Result<SelectedFaults<'a>, QueryError> {
        let mut faults = SelectedFaults::new(profile, &self.selection)?;
        if self.filters.drops_stacks() {
            let by_site = profile.sites.map(|_| Amount::exact(0, 1));
            let is_kept = Sieve::new(profile, &self.filters).apply(&by_site).kept_sites(profile);
            profile.fault_groups.iter().for_each(|(id, group)| faults.is_selected[id] &= is_kept[group.site]);
        }
        Ok(faults)
    }
}

impl<'a> SelectedFaults<'a> {
    pub(super) fn new(profile: &'a Profile, selection: &Selection) -> Result<Self, QueryError> {
        if profile.run.tracing.is_none() {
            let reason = profile.run.why_no_faults.as_deref().unwrap_or("they were not traced");
            return Err(QueryError::NoFaults(reason.into()));
        }
        let threads = selected_threads(profile, selection)?;
        let from = selection.start();
        check_in_recording(profile, from)?;
        check_in_recording(profile, selection.to.unwrap_or(from).min(profile.run.duration))?;
        let is_selected = profile.fault_groups.map(|group| {
            threads[profile.sites[group.site].thread]
                && (selection.kinds.is_empty() || selection.kinds.contains(&group.kind))
        });
        Ok(Self { profile, range: nanoseconds(from)..selection.to.map_or(u64::MAX, nanoseconds), is_selected })
    }

    pub fn quality(&self) -> Quality {
        let mut quality = Quality::default();
        quality.add_run(self.profile);
        quality.add_tracing(self.profile);
        quality
    }

    #[inline]
    pub fn contains(&self, fault: &Fault) -> bool {
        self.range.contains(&fault.start) && self.is_selected[fault.group]
    }

    /// Whether all of a batch lies in the selected time, so that its summary can stand for it.
    pub(super) fn spans(&self, batch: &FaultBatch) -> bool {
        self.range.contains(&batch.first_start) && self.range.contains(&batch.last_start)
    }

    /// The batches that may hold some of them.
    pub fn batches(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.profile.fault_batches.len()).filter(|&index| {
            let batch = &self.profile.fault_batches[index];
            batch.last_start >= self.range.start && batch.first_start < self.range.end
        })
    }

    pub fn tallies(&self) -> Result<Column<GroupId, Tally>, QueryError> {
        let mut by_group = self.is_selected.map(|_| Tally::default());
        for index in self.batches() {
            let batch = &self.profile.fault_batches[index];
            if let Some(tallies) = batch.tallies.as_ref().filter(|_| self.spans(batch)) {
                let selected = tallies.iter().filter(|&&(group, _)| self.is_selected[group]);
                selected.for_each(|&(group, tally)| by_group[group] += tally);
            } else {
                let faults = self.profile.history.faults(index)?;
                let selected = faults.iter().filter(|fault| self.contains(fault));
                selected.for_each(|fault| by_group[fault.group] += Tally::of(fault.duration));
            }
        }
        Ok(by_group)
    }

    pub(super) fn amounts(&self) -> Result<Column<GroupId, Amount>, QueryError> {
        let groups = self.profile.fault_groups.values();
        Ok(self.tallies()?.values().zip(groups).map(|(tally, group)| tally.amount(group.size)).collect())
    }

    /// Passes on each fault, the earliest first, until `visit` has had enough. Only a few batches are held at a time.
    pub fn in_order<B>(&self, mut visit: impl FnMut(&Fault) -> ControlFlow<B>) -> Result<Option<B>, QueryError> {
        let mut order: Vec<usize> = self.batches().collect();
        order.sort_by_key(|&index| self.profile.fault_batches[index].first_start);
        let mut waiting: Vec<Fault> = Vec::new();
        for (place, &index) in order.iter().enumerate() {
            waiting.extend(self.profile.history.faults(index)?.iter().filter(|fault| self.contains(fault)));
            waiting.sort_by_key(|fault| fault.start);
            let next = order.get(place + 1).map(|&next| self.profile.fault_batches[next].first_start);
            let ready = waiting.partition_point(|fault| next.is_none_or(|next| fault.start <= next));
            if let ControlFlow::Break(reason) = waiting.drain(..ready).try_for_each(|fault| visit(&fault)) {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }
}

/// Sums amounts by the site that touched the pages.
pub(super) fn by_site(profile: &Profile, by_group: &Column<GroupId, Amount>) -> Column<SiteId, Amount> {
    let mut by_site = profile.sites.map(|_| Amount::default());
    by_group.iter().for_each(|(id, &amount)| by_site[profile.fault_groups[id].site] += amount);
    by_site
}
