//! Faults over time: counted in buckets, or one by one.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Grid, Lane, LaneFigures, MILLISECOND};
use crate::browse::{Browse, EventId, built};
use crate::parallel;
use crate::{QueryError, SelectedFaults, Selection};
use heft_model::{Fault, FaultKind, HistoryError, Profile, ThreadId};

/// The faults of one kind on one thread that start in one millisecond.
pub(in crate::browse) struct Cell {
    start: u64,
    thread: ThreadId,
    kind: FaultKind,
    count: u32,
}

/// One lane's count in each bucket, for each kind that it has there.
pub type FaultCounts = Vec<(FaultKind, Vec<u32>)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub id: EventId,
    pub fault: Fault,
}

fn thread_and_kind(profile: &Profile, fault: &Fault) -> (ThreadId, FaultKind) {
    let group = &profile.fault_groups[fault.group];
    (profile.sites[group.site].thread, group.kind)
}

fn cells_of(profile: &Profile, faults: &[Fault]) -> Vec<Cell> {
    let (mut cells, mut counts) = (Vec::new(), FxHashMap::<_, u32>::default());
    let mut rest = faults;
    while let Some(first) = rest.first() {
        let start = first.start / MILLISECOND * MILLISECOND;
        let length = rest.iter().take_while(|fault| fault.start.wrapping_sub(start) < MILLISECOND).count();
        for run in rest[..length].chunk_by(|a, b| a.group == b.group) {
            *counts.entry(thread_and_kind(profile, &run[0])).or_default() += run.len() as u32;
        }
        cells.extend(counts.drain().map(|((thread, kind), count)| Cell { start, thread, kind, count }));
        rest = &rest[length..];
    }
    cells
}

fn is_among(kinds: &[FaultKind], kind: FaultKind) -> bool {
    kinds.is_empty() || kinds.contains(&kind)
}

impl dyn Browse {
    /// How many faults start on one lane within the grid, and their counts by kind.
    pub fn fault_total(&self, lane: Lane, kinds: &[FaultKind], grid: Grid) -> Result<(u64, FaultCounts), QueryError> {
        let counts = self.fault_counts(&[lane], kinds, grid)?.concat();
        Ok((counts.iter().flat_map(|(_, counts)| counts).map(|&count| u64::from(count)).sum(), counts))
    }

    /// By batch.
    fn fault_cells(&self) -> Result<&Vec<Vec<Cell>>, HistoryError> {
        let (profile, batches) = (self.profile(), Vec::from_iter(0..self.profile().fault_batches.len()));
        built(&self.indexes().fault_cells, || {
            parallel::try_map(&batches, |batch| Ok(cells_of(profile, &profile.history.faults(batch)?)))
        })
    }

    pub(super) fn fault_figures(&self, kinds: &[FaultKind]) -> Result<LaneFigures, QueryError> {
        let profile = self.profile();
        let faults = SelectedFaults::new(profile, &Selection { kinds: kinds.into(), ..Selection::default() })?;
        let mut by_thread = profile.threads.map(|_| 0_i64);
        for (tally, group) in faults.tallies()?.values().zip(profile.fault_groups.values()) {
            let count = &mut by_thread[profile.sites[group.site].thread];
            *count = count.wrapping_add(tally.count as i64);
        }
        let mut figures = LaneFigures::default();
        for (thread, &count) in by_thread.iter() {
            for lane in Lane::of_thread(profile, thread) {
                let figure = &mut figures.entry(lane).or_default().0;
                *figure = figure.wrapping_add(count);
            }
        }
        Ok(figures)
    }

    /// For each of `lanes`, the faults that start in each bucket.
    pub fn fault_counts(
        &self,
        lanes: &[Lane],
        kinds: &[FaultKind],
        grid: Grid,
    ) -> Result<Vec<FaultCounts>, QueryError> {
        let (profile, times) = (self.profile(), grid.times());
        let places = |thread| Lane::of_thread(profile, thread).map(|own| lanes.iter().position(|&lane| lane == own));
        let places: heft_model::Column<ThreadId, _> = profile.threads.ids().map(places).collect();
        let mut counts = vec![FaultKind::ALL.map(|kind| (kind, Vec::new())); lanes.len()];
        let mut add = |Cell { start, thread, kind, count }: &Cell| {
            if times.contains(start) && is_among(kinds, *kind) {
                for &place in places[*thread].iter().flatten() {
                    let buckets = &mut counts[place][*kind as usize].1;
                    buckets.resize(grid.count, 0_u32);
                    let bucket = &mut buckets[((start - grid.start) / grid.step) as usize];
                    *bucket = bucket.saturating_add(*count);
                }
            }
        };
        let batches = profile.fault_batches.iter().enumerate();
        for (batch, _) in batches.filter(|(_, batch)| batch.last_start >= times.start && batch.first_start < times.end)
        {
            if grid.step >= MILLISECOND {
                for cell in &self.fault_cells()?[batch] {
                    add(cell);
                }
                continue;
            }
            for fault in profile.history.faults(batch)?.iter().filter(|fault| times.contains(&fault.start)) {
                let (thread, kind) = thread_and_kind(profile, fault);
                add(&Cell { start: fault.start, thread, kind, count: 1 });
            }
        }
        Ok(counts.into_iter().map(|lane| lane.into_iter().filter(|(_, it)| !it.is_empty()).collect()).collect())
    }

    /// The faults of a lane that are in progress at some time in `times`, or `None` if they are more than `most`.
    pub fn fault_spans(
        &self,
        lane: Lane,
        kinds: &[FaultKind],
        times: Range<u64>,
        most: usize,
    ) -> Result<Option<Vec<Span>>, QueryError> {
        let (profile, mut spans) = (self.profile(), Vec::new());
        let batches = profile.fault_batches.iter().enumerate();
        for (batch, _) in batches.filter(|(_, batch)| batch.last_end >= times.start && batch.first_start < times.end) {
            let faults = profile.history.faults(batch)?;
            let begun = faults.iter().take_while(|fault| fault.start < times.end).enumerate();
            for (index, &fault) in begun.filter(|(_, fault)| fault.end() > times.start || fault.start == times.start) {
                let (thread, kind) = thread_and_kind(profile, &fault);
                if is_among(kinds, kind) && Lane::of_thread(profile, thread).contains(&lane) {
                    spans.push(Span { id: EventId::new(batch, index), fault });
                }
                if spans.len() > most {
                    return Ok(None);
                }
            }
        }
        spans.sort_by_key(|span| span.fault.start);
        Ok(Some(spans))
    }
}
