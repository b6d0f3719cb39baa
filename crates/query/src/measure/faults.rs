//! Which faults a query selects, and what they come to.

use std::ops::{ControlFlow, Range};

use heft_model::{Amount, Column, Fault, FaultBatch, GroupId, Owner, Profile, Tally};

use super::Measurement;
use crate::selection::{check_in_recording, nanoseconds};
use crate::stacks::StackFilter;
use crate::{Caveats, Metric, Query, QueryError, Selection};

/// The faults of some groups that start within a stretch of time.
#[derive(Clone)]
pub struct SelectedFaults<'a> {
    pub profile: &'a Profile,
    /// In nanoseconds.
    pub range: Range<u64>,
    pub is_selected: Column<GroupId, bool>,
}

crate::is_current!(SelectedFaults<'a>);

pub(super) fn measure(profile: &Profile, query: &Query) -> Result<Measurement, QueryError> {
    let tallies = SelectedFaults::new(profile, &query.selection)?.tallies()?;
    let mut measurement = Measurement { by_site: profile.sites.map(|_| Amount::default()), ..Measurement::default() };
    for (tally, group) in tallies.values().zip(profile.fault_groups.values()) {
        let mut amount = tally.amount(group.size);
        if query.only_programs_faults && group.owner == Owner::Heft {
            measurement.hefts_faults += std::mem::take(&mut amount);
        }
        measurement.by_group.push(amount);
        measurement.by_site[group.site] += amount;
    }
    Ok(measurement)
}

impl Query {
    /// The faults that pass the selection and the stack filters, for answers that go through them one by one.
    pub fn faults<'a>(&self, profile: &'a Profile) -> Result<SelectedFaults<'a>, QueryError> {
        let mut faults = SelectedFaults::new(profile, &self.selection)?;
        if self.filters.drops_stacks() {
            let is_kept = StackFilter::new(profile, &self.filters).apply_to_all().kept_sites(profile);
            for (id, group) in profile.fault_groups.iter() {
                faults.is_selected[id] &= is_kept[group.site];
            }
        }
        Ok(faults)
    }
}

impl<'a> SelectedFaults<'a> {
    pub(crate) fn new(profile: &'a Profile, selection: &Selection) -> Result<Self, QueryError> {
        if let Some(reason) = profile.run.why_lacking_faults() {
            return Err(QueryError::NoFaults(reason.into()));
        }
        let threads = selection.threads(profile)?;
        let from = selection.start();
        check_in_recording(profile, from)?;
        check_in_recording(profile, selection.to.unwrap_or(from).min(profile.run.duration))?;
        let is_selected = profile.fault_groups.map(|group| {
            threads[profile.sites[group.site].thread]
                && (selection.kinds.is_empty() || selection.kinds.contains(&group.kind))
        });
        Ok(Self { profile, range: nanoseconds(from)..selection.to.map_or(u64::MAX, nanoseconds), is_selected })
    }

    pub fn caveats(&self) -> Caveats {
        Caveats::of_metric(self.profile, Metric::Faults)
    }

    #[inline]
    pub fn contains(&self, fault: &Fault) -> bool {
        self.range.contains(&fault.start) && self.is_selected[fault.group]
    }

    /// Whether all of a batch lies in the selected time, so that its summary can stand for it.
    pub(crate) fn spans(&self, batch: &FaultBatch) -> bool {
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
                for &(group, tally) in tallies.iter().filter(|&&(group, _)| self.is_selected[group]) {
                    by_group[group] += tally;
                }
            } else {
                for fault in self.profile.history.faults(index)?.iter().filter(|fault| self.contains(fault)) {
                    by_group[fault.group] += Tally::of(fault.duration);
                }
            }
        }
        Ok(by_group)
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
