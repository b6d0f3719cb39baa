//! A page of faults in any order, without sorting them all.
//!
//! A sample of the faults gives two keys between which the page almost surely lies. One pass then counts the faults
//! before the first and collects those between the two, and only a stretch around the page is sorted.

use std::ops::{Range, RangeInclusive};
use std::sync::PoisonError;

use super::Browse;
use crate::parallel;
use crate::{QueryError, SelectedFaults};
use heft_model::{Column, Fault, GroupId, HistoryError, Profile, ThreadId};

/// With this many samples, the faults between the two keys are a few hundredths of all.
const SAMPLE_SIZE: usize = 1 << 14;
/// How far the sorted stretch reaches on each side of a page, so that scrolling needs no further pass.
const REACH: usize = 10_000;
/// The keys lie this many standard deviations outside the page's ranks. After a miss, the margin is multiplied by it.
const DEVIATIONS: f64 = 4.0;
/// A sample of more than one fault in this many saves too little over sorting them all.
const LEAST_STRIDE: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EventKey {
    #[default]
    Start,
    Duration,
    Thread,
    Kind,
    Address,
    Size,
}

/// Faults with equal keys are in order of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventOrder {
    pub key: EventKey,
    pub is_descending: bool,
}

/// A fault's batch, and in the lower half its place there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventId(pub u64);

pub struct EventPage {
    /// Of all pages.
    pub count: usize,
    pub faults: Vec<(EventId, Fault)>,
}

pub(super) struct SortedStretch {
    asked: (Range<u64>, Column<GroupId, bool>, EventOrder),
    count: usize,
    /// The rank of the first of `ids`.
    first: usize,
    ids: Vec<EventId>,
}

struct Ranking<'a> {
    faults: &'a SelectedFaults<'a>,
    batches: Vec<usize>,
    key: EventKey,
    /// All ones for a descending order.
    flip: u64,
    /// The key, where a fault's group decides it.
    of_group: Column<GroupId, u64>,
}

impl EventId {
    pub(super) fn new(batch: usize, index: usize) -> Self {
        Self((batch as u64) << 32 | index as u64)
    }
}

impl dyn Browse {
    /// `None` if there is no such fault.
    pub fn event(&self, id: EventId) -> Result<Option<Fault>, QueryError> {
        let (batch, index) = ((id.0 >> 32) as usize, id.0 as u32 as usize);
        if batch >= self.profile().fault_batches.len() {
            return Ok(None);
        }
        Ok(self.profile().history.faults(batch)?.get(index).copied())
    }

    /// Where a fault stands in this order. `None` if it is not one of `faults`.
    pub fn rank_of(
        &self,
        id: EventId,
        faults: &SelectedFaults<'_>,
        order: EventOrder,
    ) -> Result<Option<usize>, QueryError> {
        let Some(fault) = self.event(id)?.filter(|fault| faults.contains(fault)) else { return Ok(None) };
        let ranking = Ranking::new(faults, order);
        let place = ranking.place_of(&fault);
        let (before, equal) = ranking.split(&(place..=place))?;
        Ok(Some(before + equal.iter().filter(|&&(_, other)| other < id).count()))
    }

    pub fn events(
        &self,
        faults: &SelectedFaults<'_>,
        order: EventOrder,
        rows: Range<usize>,
    ) -> Result<EventPage, QueryError> {
        let asked = (faults.range.clone(), faults.is_selected.clone(), order);
        let mut kept = self.indexes().sorted_events.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = kept.take().filter(|stretch| stretch.asked == asked);
        let count = match &earlier {
            Some(stretch) => stretch.count,
            None => faults.tallies()?.values().fold(0_usize, |sum, tally| sum.saturating_add(tally.count as usize)),
        };
        let rows = rows.start.min(count)..rows.end.clamp(rows.start.min(count), count);
        let stretch = match earlier.filter(|it| it.first <= rows.start && rows.end <= it.first + it.ids.len()) {
            Some(stretch) => stretch,
            None => {
                let first = rows.start.saturating_sub(REACH);
                let ids = Ranking::new(faults, order).sort(first..count.min(rows.end.saturating_add(REACH)), count)?;
                SortedStretch { asked, count, first, ids }
            }
        };
        let stretch = kept.insert(stretch);
        let mut page = Vec::new();
        for &id in stretch.ids.iter().skip(rows.start - stretch.first).take(rows.len()) {
            page.extend(self.event(id)?.map(|fault| (id, fault)));
        }
        Ok(EventPage { count, faults: page })
    }
}

/// Each thread's place in the order of names and then of ids.
fn thread_ranks(profile: &Profile) -> Column<ThreadId, u64> {
    let mut order: Vec<ThreadId> = profile.threads.ids().collect();
    order.sort_by_key(|&id| (profile.thread_name(id), profile.threads[id].tid));
    let mut ranks = profile.threads.map(|_| 0);
    for (id, rank) in order.into_iter().zip(0..) {
        ranks[id] = rank;
    }
    ranks
}

impl<'a> Ranking<'a> {
    fn new(faults: &'a SelectedFaults<'a>, EventOrder { key, is_descending }: EventOrder) -> Self {
        let (profile, mut labels) = (faults.profile, heft_model::FaultKind::ALL.map(heft_model::FaultKind::label));
        labels.sort_unstable();
        let threads = thread_ranks(profile);
        let of_group = profile.fault_groups.map(|group| match key {
            EventKey::Thread => threads[profile.sites[group.site].thread],
            EventKey::Kind => labels.partition_point(|&label| label < group.kind.label()) as u64,
            _ => group.size,
        });
        let flip = if is_descending { u64::MAX } else { 0 };
        Self { faults, batches: faults.batches().collect(), key, flip, of_group }
    }

    #[inline(always)]
    fn place_of(&self, fault: &Fault) -> u128 {
        let key = match self.key {
            EventKey::Start => fault.start,
            EventKey::Duration => fault.duration,
            EventKey::Address => fault.address,
            EventKey::Thread | EventKey::Kind | EventKey::Size => self.of_group[fault.group],
        };
        u128::from(key ^ self.flip) << 64 | u128::from(fault.start)
    }

    /// The faults of these ranks, out of `count`.
    fn sort(&self, ranks: Range<usize>, count: usize) -> Result<Vec<EventId>, HistoryError> {
        if ranks.is_empty() {
            return Ok(Vec::new());
        }
        let sample = self.sample(count)?;
        let size = sample.len() as f64;
        let mut deviations = DEVIATIONS;
        loop {
            let bound = |rank: usize, direction: f64| {
                let share = rank as f64 / count as f64;
                let place = size * share + direction * deviations * ((size * share * (1.0 - share)).sqrt() + 2.0);
                (place >= 0.0).then(|| sample.get(place as usize).copied()).flatten()
            };
            let bounds = bound(ranks.start, -1.0).unwrap_or(0)..=bound(ranks.end, 1.0).unwrap_or(u128::MAX);
            let (before, mut between) = self.split(&bounds)?;
            if (before <= ranks.start && ranks.end <= before + between.len()) || bounds == (0..=u128::MAX) {
                if ranks.end - before < between.len() {
                    between.select_nth_unstable(ranks.end - before);
                    between.truncate(ranks.end - before);
                }
                if ranks.start - before < between.len() {
                    between.select_nth_unstable(ranks.start - before);
                }
                let wanted = between.get_mut(ranks.start - before..).unwrap_or_default();
                wanted.sort_unstable();
                return Ok(wanted.iter().map(|&(_, id)| id).collect());
            }
            deviations *= DEVIATIONS;
        }
    }

    /// Sorted. Empty where the faults are few enough to collect them all.
    fn sample(&self, count: usize) -> Result<Vec<u128>, HistoryError> {
        let (stride, mut sample) = (count / SAMPLE_SIZE, Vec::new());
        for &batch in self.batches.iter().filter(|_| stride >= LEAST_STRIDE) {
            let faults = self.faults.profile.history.faults(batch)?;
            for (first, turn) in (0..faults.len()).step_by(stride).zip(batch << 16..) {
                // A program's faults may repeat with a period, which an even stride could match.
                let jitter = (turn as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
                let fault = faults.get(first + jitter as usize % stride).filter(|fault| self.faults.contains(fault));
                sample.extend(fault.map(|fault| self.place_of(fault)));
            }
        }
        sample.sort_unstable();
        Ok(sample)
    }

    /// How many faults come before the bounds, and those within them.
    fn split(&self, bounds: &RangeInclusive<u128>) -> Result<(usize, Vec<(u128, EventId)>), HistoryError> {
        let (low, width) = (*bounds.start(), bounds.end() - bounds.start());
        let step = |(before, between): &mut (usize, Vec<_>), batch: usize| {
            if let Some(count) = self.count_unread(batch, bounds) {
                *before += count;
                return Ok(());
            }
            let mut count = 0;
            for (index, fault) in self.faults.profile.history.faults(batch)?.iter().enumerate() {
                let (is_selected, place) = (self.faults.contains(fault), self.place_of(fault));
                count += usize::from(is_selected & (place < low));
                if place.wrapping_sub(low) <= width && is_selected {
                    between.push((place, EventId::new(batch, index)));
                }
            }
            *before += count;
            Ok(())
        };
        let shares = parallel::try_fold(&self.batches, || (0, Vec::new()), step)?;
        Ok((shares.iter().map(|share| share.0).sum(), shares.into_iter().flat_map(|share| share.1).collect()))
    }

    /// In the order of time, a batch's summary can show that it lies outside the bounds, and how many faults it puts
    /// before them.
    fn count_unread(&self, batch: usize, bounds: &RangeInclusive<u128>) -> Option<usize> {
        let batch = Some(&self.faults.profile.fault_batches[batch]).filter(|_| self.key == EventKey::Start)?;
        let keys = [batch.first_start, batch.last_start].map(|start| u128::from(start ^ self.flip));
        if keys.iter().all(|&key| key > bounds.end() >> 64) {
            return Some(0);
        }
        let is_before = keys.iter().all(|&key| key < bounds.start() >> 64);
        let tallies = batch.tallies.as_ref().filter(|_| is_before && self.faults.spans(batch))?.iter();
        Some(tallies.filter(|&&(group, _)| self.faults.is_selected[group]).map(|(_, it)| it.count as usize).sum())
    }
}
