//! Where in each mapping the faults fell, and when.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use super::parallel;
use crate::query::{QueryError, SelectedFaults};
use crate::{Column, FaultKind, MappingId, Profile};

/// The smallest that any machine has.
pub const PAGE: u64 = 4096;

/// Mappings of one process that have one name and overlap, as those of a growing heap do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    /// The lowest of them, which stands for all.
    pub mapping: MappingId,
    pub count: u64,
    pub nanoseconds: u64,
    /// From the lowest address that faulted to the highest.
    touched: RangeInclusive<u64>,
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

/// For each mapping, the one that stands for its area.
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
        self.touched.start() & !(PAGE - 1)..=self.touched.end() | (PAGE - 1)
    }

    pub fn bytes(&self) -> u64 {
        (self.pages().end() - self.pages().start()).saturating_add(1)
    }

    fn absorb(&mut self, count: u64, nanoseconds: u64, lowest: u64, highest: u64) {
        self.count += count;
        self.nanoseconds = self.nanoseconds.wrapping_add(nanoseconds);
        self.touched = lowest.min(*self.touched.start())..=highest.max(*self.touched.end());
    }
}

impl SelectedFaults<'_> {
    /// The areas that these faults hit, the busiest first.
    pub fn areas(&self) -> Result<Vec<Area>, QueryError> {
        let profile = self.profile;
        let untouched = || -> Column<MappingId, Area> {
            let area = |mapping| Area { mapping, count: 0, nanoseconds: 0, touched: RangeInclusive::new(u64::MAX, 0) };
            profile.mappings.ids().map(area).collect()
        };
        let shares = parallel::fold(&self.batches().collect::<Vec<_>>(), untouched, |areas, batch| {
            for fault in profile.history.faults(batch)?.iter().filter(|fault| self.contains(fault)) {
                areas[fault.mapping].absorb(1, fault.duration, fault.address, fault.address);
            }
            Ok(())
        })?;
        let (leaders, mut areas) = (leaders(profile), untouched());
        for Area { mapping, count, nanoseconds, touched } in shares.iter().flat_map(Column::values) {
            areas[leaders[*mapping]].absorb(*count, *nanoseconds, *touched.start(), *touched.end());
        }
        let mut areas: Vec<Area> = areas.values().filter(|area| area.count > 0).cloned().collect();
        areas.sort_by_key(|area| Reverse(area.count));
        Ok(areas)
    }

    /// Counts the faults of one area on a grid of times and addresses. Empty cells are left out.
    pub fn plot(
        &self,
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
        let shares = parallel::fold(&self.batches().collect::<Vec<_>>(), empty, |cells, batch| {
            for fault in self.profile.history.faults(batch)?.iter() {
                let (time, offset) = (fault.start.wrapping_sub(times.start), fault.address.wrapping_sub(lowest));
                if is_in_area[fault.mapping] && self.contains(fault) && time < width && offset <= height {
                    let column = ((time as i64 as f64 * per_nanosecond) as u32 as usize).min(columns - 1);
                    let row = ((offset as i64 as f64 * per_byte) as u32 as usize).min(rows - 1);
                    cells[column * rows + row][self.profile.fault_groups[fault.group].kind as usize] += 1;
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
