//! Where in each mapping the faults fell, and when.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::{Browse, built};
use crate::parallel;
use crate::{QueryError, SelectedFaults};
use heft_model::{Column, Fault, FaultKind, GroupId, MappingId, Profile};

/// The smallest and the largest that machines have.
const PAGE_SIZES: RangeInclusive<u64> = 4096..=65536;
/// A batch's summary is kept only if it is this much shorter than the batch. Otherwise it would save too little.
const LEAST_FAULTS_PER_HIT: usize = 8;
/// So many faults in a row mostly fall in one cell of a plot, if the program goes through its memory in order.
const RUN_LENGTH: usize = 32;

/// Mappings of one process that have one name and overlap, as those of a growing heap do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    /// The lowest of them, which stands for all.
    pub mapping: MappingId,
    pub count: u64,
    pub nanoseconds: u64,
    /// Of the addresses that faulted, and once the area is complete, of their pages.
    lowest: u64,
    highest: u64,
}

/// What one group's faults in one batch come to, in one mapping.
pub(super) type Hits = (GroupId, Area);

/// The bounds of [`RUN_LENGTH`] faults in a row that have one group and one mapping.
#[derive(Clone, Copy)]
pub(super) struct Run {
    group: GroupId,
    mapping: MappingId,
    /// The earliest start with the lowest address, and the latest with the highest.
    corners: [(u64, u64); 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlotCell {
    pub column: usize,
    /// From the lowest addresses up.
    pub row: usize,
    pub count: u64,
    /// The most frequent.
    pub kind: FaultKind,
}

/// Faults on a grid of times and addresses.
pub struct Plot {
    /// Of the pages that the rows cover.
    pub bytes: u64,
    pub columns: usize,
    pub rows: usize,
    /// Empty ones are left out.
    pub cells: Vec<PlotCell>,
}

/// For each mapping, the lowest mapping of its [`Area`].
fn leaders(profile: &Profile) -> Column<MappingId, MappingId> {
    let mut order: Vec<_> = profile.mappings.iter().collect();
    order.sort_by_key(|(_, mapping)| (mapping.process, mapping.name, mapping.range.start));
    let mut leaders: Column<MappingId, MappingId> = profile.mappings.ids().collect();
    for namesakes in order.chunk_by(|(_, a), (_, b)| (a.process, a.name) == (b.process, b.name)) {
        let (mut leader, mut end) = (namesakes[0].0, 0);
        for &(id, mapping) in namesakes {
            leader = if mapping.range.start < end { leader } else { id };
            end = end.max(mapping.range.end);
            leaders[id] = leader;
        }
    }
    leaders
}

impl Area {
    /// From the start of the lowest page that faulted to the end of the highest.
    pub fn pages(&self) -> RangeInclusive<u64> {
        self.lowest..=self.highest
    }

    pub fn bytes(&self) -> u64 {
        (self.pages().end() - self.pages().start()).saturating_add(1)
    }

    fn untouched(mapping: MappingId) -> Self {
        Self { mapping, count: 0, nanoseconds: 0, lowest: u64::MAX, highest: 0 }
    }

    fn of(&Fault { mapping, duration, address, .. }: &Fault) -> Self {
        Self { mapping, count: 1, nanoseconds: duration, lowest: address, highest: address }
    }

    fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        self.nanoseconds = self.nanoseconds.wrapping_add(other.nanoseconds);
        (self.lowest, self.highest) = (self.lowest.min(other.lowest), self.highest.max(other.highest));
    }
}

/// `None` where the hits would be nearly as many as the faults.
fn hits_of(faults: &[Fault]) -> Option<Vec<Hits>> {
    let mut areas = FxHashMap::default();
    for run in faults.chunk_by(|a, b| (a.group, a.mapping) == (b.group, b.mapping)) {
        let area = areas.entry((run[0].group, run[0].mapping)).or_insert_with(|| Area::untouched(run[0].mapping));
        for fault in run {
            area.absorb(&Area::of(fault));
        }
    }
    (areas.len() * LEAST_FAULTS_PER_HIT <= faults.len())
        .then(|| areas.into_iter().map(|((group, _), area)| (group, area)).collect())
}

fn run_of(faults: &[Fault]) -> Option<Run> {
    let Fault { group, mapping, start, address, .. } = faults[0];
    let [mut low, mut high] = [(start, address); 2];
    for fault in faults {
        if (fault.group, fault.mapping) != (group, mapping) {
            return None;
        }
        low = (low.0.min(fault.start), low.1.min(fault.address));
        high = (high.0.max(fault.start), high.1.max(fault.address));
    }
    Some(Run { group, mapping, corners: [low, high] })
}

impl dyn Browse {
    /// The recorded machine's page size, taken from the smallest amount that a fault mapped.
    pub fn page_size(&self) -> u64 {
        let sizes = self.profile().fault_groups.values().map(|group| group.size);
        sizes.filter(|size| size.is_power_of_two() && PAGE_SIZES.contains(size)).min().unwrap_or(*PAGE_SIZES.start())
    }

    /// Plots the faults of one area, in at most this many columns and rows. A row is never less than a page.
    pub fn plot(
        &self,
        faults: &SelectedFaults<'_>,
        area: MappingId,
        times: Range<u64>,
        addresses: RangeInclusive<u64>,
        [columns, rows]: [usize; 2],
    ) -> Result<Plot, QueryError> {
        let page = self.page_size();
        let pages = addresses.end().saturating_sub(*addresses.start()) / page + 1;
        let (columns, rows) = (columns.max(1), rows.clamp(1, pages as usize));
        let (profile, batches) = (self.profile(), Vec::from_iter(0..self.profile().fault_batches.len()));
        let runs = built(&self.indexes().runs, || {
            parallel::try_map(&batches, |batch| {
                Ok(profile.history.faults(batch)?.chunks(RUN_LENGTH).map(run_of).collect())
            })
        })?;
        let cells = faults.plot_runs(runs, area, times, addresses, [columns, rows])?;
        Ok(Plot { bytes: pages.saturating_mul(page), columns, rows, cells })
    }

    /// The areas that these faults hit, the busiest first.
    pub fn areas(&self, faults: &SelectedFaults<'_>) -> Result<Vec<Area>, QueryError> {
        let (profile, batches) = (self.profile(), Vec::from_iter(0..self.profile().fault_batches.len()));
        let hits = built(&self.indexes().hits, || {
            parallel::try_map(&batches, |batch| Ok(hits_of(&profile.history.faults(batch)?)))
        })?;
        let leaders = leaders(profile);
        let mut areas: Column<MappingId, Area> = profile.mappings.ids().map(Area::untouched).collect();
        let mut add = |area: &Area| areas[leaders[area.mapping]].absorb(area);
        for index in faults.batches() {
            if let Some(hits) = hits[index].as_ref().filter(|_| faults.spans(&profile.fault_batches[index])) {
                for (_, area) in hits.iter().filter(|(group, _)| faults.is_selected[*group]) {
                    add(area);
                }
            } else {
                for fault in profile.history.faults(index)?.iter().filter(|fault| faults.contains(fault)) {
                    add(&Area::of(fault));
                }
            }
        }
        let within = self.page_size() - 1;
        let in_pages = |area: &Area| Area { lowest: area.lowest & !within, highest: area.highest | within, ..*area };
        let mut areas: Vec<Area> = areas.values().filter(|area| area.count > 0).map(in_pages).collect();
        areas.sort_by_key(|area| Reverse(area.count));
        Ok(areas)
    }
}

impl SelectedFaults<'_> {
    /// Counts the faults of one area on a grid of times and addresses. Empty cells are left out.
    pub fn plot(
        &self,
        area: MappingId,
        times: Range<u64>,
        addresses: RangeInclusive<u64>,
        size: [usize; 2],
    ) -> Result<Vec<PlotCell>, QueryError> {
        self.plot_runs(&[], area, times, addresses, size)
    }

    /// A run that lies within one cell is counted without a look at its faults. `runs` are by batch.
    fn plot_runs(
        &self,
        runs: &[Vec<Option<Run>>],
        area: MappingId,
        times: Range<u64>,
        addresses: RangeInclusive<u64>,
        [columns, rows]: [usize; 2],
    ) -> Result<Vec<PlotCell>, QueryError> {
        let is_in_area = leaders(self.profile).map(|&leader| leader == area);
        let (lowest, height) = (*addresses.start(), addresses.end().saturating_sub(*addresses.start()));
        let (width, columns, rows) = (times.end.saturating_sub(times.start), columns.max(1), rows.max(1));
        let (per_nanosecond, per_byte) = (columns as f64 / width as f64, rows as f64 / (height as f64 + 1.0));
        let empty = || vec![[0_u32; FaultKind::ALL.len()]; columns * rows];
        let cell_at = |(start, address): (u64, u64)| {
            let (time, offset) = (start.wrapping_sub(times.start), address.wrapping_sub(lowest));
            let column = ((time as i64 as f64 * per_nanosecond) as u32 as usize).min(columns - 1);
            let row = ((offset as i64 as f64 * per_byte) as u32 as usize).min(rows - 1);
            (self.range.contains(&start) && time < width && offset <= height).then_some(column * rows + row)
        };
        let kind_of = |group: GroupId, mapping: MappingId| {
            (is_in_area[mapping] && self.is_selected[group]).then(|| self.profile.fault_groups[group].kind as usize)
        };
        let shares = parallel::try_fold(&self.batches().collect::<Vec<_>>(), empty, |cells, batch| {
            let runs = runs.get(batch).map_or(&[][..], Vec::as_slice);
            for (index, faults) in self.profile.history.faults(batch)?.chunks(RUN_LENGTH).enumerate() {
                if let Some(&Some(Run { group, mapping, corners: [low, high] })) = runs.get(index) {
                    let Some(kind) = kind_of(group, mapping) else { continue };
                    if let Some(cell) = cell_at(low).filter(|&cell| Some(cell) == cell_at(high)) {
                        cells[cell][kind] += faults.len() as u32;
                        continue;
                    }
                }
                for fault in faults {
                    if let Some((kind, cell)) =
                        kind_of(fault.group, fault.mapping).zip(cell_at((fault.start, fault.address)))
                    {
                        cells[cell][kind] += 1;
                    }
                }
            }
            Ok(())
        })?;
        let cell = |index: usize| {
            let count_of = |kind: FaultKind| shares.iter().map(|it| u64::from(it[index][kind as usize])).sum::<u64>();
            let count = Some(FaultKind::ALL.map(count_of).iter().sum()).filter(|&count| count > 0)?;
            let kind = FaultKind::ALL.into_iter().max_by_key(|&kind| count_of(kind))?;
            Some(PlotCell { column: index / rows, row: index % rows, count, kind })
        };
        Ok((0..columns * rows).filter_map(cell).collect())
    }
}
