//! Work that the allocator and the kernel need not have done.

mod chains;
mod refaults;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use chains::ChainFinder;
pub use chains::Chains;
pub use refaults::{Refaults, Release};
use rustc_hash::FxHashMap;

use super::paths::{Line, PathId, Paths};
use super::replay::{replay, selected_ticks, why_no_heap};
use super::{CallPath, Gap};
use crate::query::measure::selected_threads;
use crate::query::{Filters, Metric, Quality, QueryError, Selection, percent};
use crate::{Age, Amount, Column, Event, Profile};

const CALLERS_SHOWN: usize = 2;
/// The classes of [`Age`] that are temporary.
const SHORT_AGES: usize = 3;

/// Each list is `None` if the profile cannot give it, and has the most wasteful site first.
#[derive(Default)]
pub struct Churn {
    pub allocated: Amount,
    /// Blocks freed within a millisecond.
    pub temporary: Amount,
    pub short_lived: Option<Vec<ShortLived>>,
    pub chains: Option<Vec<Chains>>,
    pub refaults: Option<Vec<Refaults>>,
    /// All of the program's own zero-fill faults.
    pub zero_fills: i64,
    pub gaps: Vec<Gap>,
    pub quality: Quality,
}

pub struct ShortLived {
    /// Its amount is the blocks freed within a millisecond.
    pub path: CallPath,
    /// All that the same line allocated.
    pub allocated: Amount,
    pub sizes: Sizes,
    /// For each class of lifetime, the nanoseconds that it stays under, and its blocks.
    pub lifetimes: [(u64, i64); SHORT_AGES],
}

impl ShortLived {
    /// The nanoseconds within which nine in ten were freed.
    pub fn usual_lifetime(&self) -> u64 {
        let mut left = self.path.site.amount.blocks();
        let few = left / 10;
        let class = self.lifetimes.iter().find(|(_, blocks)| {
            left -= blocks;
            left <= few
        });
        class.unwrap_or(&self.lifetimes[SHORT_AGES - 1]).0
    }
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub least: u64,
    pub greatest: u64,
}

impl Default for Sizes {
    fn default() -> Self {
        Self { least: u64::MAX, greatest: 0 }
    }
}

impl Sizes {
    fn of(size: u64) -> Self {
        Self { least: size, greatest: size }
    }

    fn include(&mut self, other: Self) {
        (self.least, self.greatest) = (self.least.min(other.least), self.greatest.max(other.greatest));
    }
}

#[derive(Clone, Default)]
struct Lives {
    allocated: Amount,
    by_age: [Amount; SHORT_AGES],
    sizes: Sizes,
}

/// The paths that pass a test, by their line.
fn by_line(paths: &Paths<'_>, is_wanted: impl Fn(PathId) -> bool) -> Vec<Vec<PathId>> {
    let mut by_line = FxHashMap::<Line, Vec<PathId>>::default();
    for (id, path) in paths.all.iter().filter(|&(id, _)| is_wanted(id)) {
        by_line.entry(path.line).or_default().push(id);
    }
    let mut lines: Vec<_> = by_line.into_values().collect();
    lines.sort_unstable();
    lines
}

fn short_lived(paths: &Paths<'_>, lives: &Column<PathId, Lives>) -> Vec<ShortLived> {
    let row = |mut members: Vec<PathId>| {
        let allocated = members.iter().map(|&id| lives[id].allocated).sum();
        members.retain(|&id| lives[id].sizes != Sizes::default());
        let mut sizes = lives[*members.first()?].sizes;
        members.iter().for_each(|&id| sizes.include(lives[id].sizes));
        let by_age: [Amount; SHORT_AGES] =
            std::array::from_fn(|class| members.iter().map(|&id| lives[id].by_age[class]).sum());
        let path = paths.describe(&members, CALLERS_SHOWN, by_age.into_iter().sum());
        let lifetimes = std::array::from_fn(|class| (Age::LIMITS[class], by_age[class].blocks()));
        Some(ShortLived { path, allocated, sizes, lifetimes })
    };
    let mut rows: Vec<_> = by_line(paths, |_| true).into_iter().filter_map(row).collect();
    rows.sort_by_key(|row| Reverse(row.path.site.amount.block_parts));
    rows
}

impl Churn {
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        let mut churn = Self::default();
        churn.quality.add_metric(profile, Metric::Temporary);
        if profile.is_of_dumps() || profile.run.origin.is_some() {
            churn.gaps.push(Gap::OnlyDumps);
            return Ok(churn);
        }
        let paths = Paths::new(profile, filters, &selected_threads(profile, selection)?);
        match why_no_heap(profile) {
            Some(reason) => churn.gaps.push(Gap::NoHeap(reason)),
            None => churn.read_heap(profile, selection, &paths)?,
        }
        match refaults::find(profile, selection, filters, &paths) {
            Ok((rows, zero_fills)) => (churn.refaults, churn.zero_fills) = (Some(rows), zero_fills),
            Err(QueryError::NoFaults(reason)) => churn.gaps.push(Gap::NoFaults(reason)),
            Err(error) => return Err(error),
        }
        churn.quality.add_tracing(profile);
        Ok(churn)
    }

    fn read_heap(&mut self, profile: &Profile, selection: &Selection, paths: &Paths<'_>) -> Result<(), QueryError> {
        let scale = profile.run.scale;
        let mut lives = paths.all.map(|_| Lives::default());
        let mut finder = scale.period().is_none().then(|| ChainFinder::new(profile, paths));
        replay(profile, selected_ticks(profile, selection)?, |_, _, event| {
            finder.iter_mut().for_each(|finder| finder.see(event));
            match event {
                Event::Allocate { site, size } => {
                    paths.of_site[site].into_iter().for_each(|path| lives[path].allocated += scale.weigh(size));
                }
                Event::Free { site, size, age } if age.is_temporary() => {
                    let Some(path) = paths.of_site[site] else { return };
                    lives[path].by_age[usize::from(age.0)] += scale.weigh(size);
                    lives[path].sizes.include(Sizes::of(size));
                }
                _ => {}
            }
        })?;
        self.allocated = lives.values().map(|lives| lives.allocated).sum();
        self.temporary = lives.values().flat_map(|lives| lives.by_age).sum();
        self.short_lived = Some(short_lived(paths, &lives));
        self.chains = finder.map(ChainFinder::finish);
        self.gaps.extend(self.chains.is_none().then_some(Gap::ChainsUnseen));
        self.quality.add_samples(profile, "the count of short-lived blocks", self.temporary.samples);
        let is_busy = |id: &PathId| lives[*id].by_age[0].samples > self.temporary.samples / 100;
        paths.note_missing_names(paths.all.ids().filter(is_busy), &mut self.quality);
        Ok(())
    }

    pub fn is_answered(&self) -> bool {
        self.short_lived.is_some() || self.refaults.is_some()
    }

    pub fn temporary_percent(&self) -> f64 {
        percent(self.temporary.block_parts, self.allocated.block_parts)
    }

    /// What reserving would save at all sites: allocations, and the most bytes that they copied.
    pub fn avoidable(&self) -> Amount {
        self.chains.iter().flatten().map(|row| row.path.site.amount).sum()
    }

    /// The repeated faults of all sites.
    pub fn refaulted(&self) -> Amount {
        self.refaults.iter().flatten().map(|row| row.path.site.amount).sum()
    }
}
