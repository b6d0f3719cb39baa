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

use heft_model::{Age, Amount, Column, Event, Flow};
use heft_query::{
    CallPath, CallPaths, Caveats, Figure, Gap, Metric, PathId, QueryError, Scope, SiteLine, Skimmed, Weight, percent,
};

const CALLERS_SHOWN: usize = 2;
const SHORT_AGES: usize = Age::TEMPORARY_CLASSES;
/// The usual lifetime leaves out the longest-lived one in this many blocks.
const OUTLIER_DIVISOR: i64 = 10;
/// Missing symbols are worth a note only on paths with more than one in this many of the temporary blocks.
const BUSY_DIVISOR: i64 = 100;

/// Each list is `None` if the profile cannot give it, and has the most wasteful site first.
#[derive(Clone, Default)]
pub struct Churn {
    pub allocated: Amount,
    /// Blocks freed within a millisecond.
    pub temporary: Amount,
    pub short_lived: Option<Vec<ShortLived>>,
    pub chains: Option<Vec<Chains>>,
    pub refaults: Option<Vec<Refaults>>,
    /// All of the program's own zero-fill faults.
    pub zero_fills: i64,
    pub caveats: Caveats,
}

heft_query::is_current!(Churn);

#[derive(Clone)]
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
        let few = left / OUTLIER_DIVISOR;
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
struct Lifetimes {
    allocated: Amount,
    /// Fewer than those, if the recording was skimmed.
    allocations_read: i64,
    by_age: [Amount; SHORT_AGES],
    sizes: Sizes,
}

/// The paths that pass a test, by their line.
pub(crate) fn by_line(paths: &CallPaths<'_>, is_wanted: impl Fn(PathId) -> bool) -> Vec<Vec<PathId>> {
    let mut by_line = FxHashMap::<SiteLine, Vec<PathId>>::default();
    for (id, path) in paths.all.iter().filter(|&(id, _)| is_wanted(id)) {
        by_line.entry(path.line).or_default().push(id);
    }
    let mut lines: Vec<_> = by_line.into_values().collect();
    lines.sort_unstable();
    lines
}

fn short_lived(paths: &CallPaths<'_>, lives: &Column<PathId, Lifetimes>) -> Vec<ShortLived> {
    let row = |mut members: Vec<PathId>| {
        let allocated = members.iter().map(|&id| lives[id].allocated).sum();
        members.retain(|&id| lives[id].sizes != Sizes::default());
        let mut sizes = lives[*members.first()?].sizes;
        for &id in &members {
            sizes.include(lives[id].sizes);
        }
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
    pub fn new(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let mut churn = Self { caveats: scope.caveats(Metric::Temporary), ..Self::default() };
        let mut gaps = Vec::new();
        if scope.is_of_dumps() || scope.run().origin.is_some() {
            gaps.push(Gap::OnlyDumps);
            churn.caveats = churn.caveats.without_figures();
        } else {
            let paths = scope.call_paths();
            match scope.why_lacking_heap() {
                Some(reason) => gaps.push(Gap::NoHeap(reason.into())),
                None => churn.read_heap(scope, &paths)?,
            }
            match refaults::find(scope, &paths) {
                Ok((rows, zero_fills)) => (churn.refaults, churn.zero_fills) = (Some(rows), zero_fills),
                Err(QueryError::NoFaults(reason)) => gaps.push(Gap::NoFaults(reason)),
                Err(error) => return Err(error),
            }
            churn.caveats.merge(scope.caveats(Metric::Faults));
        }
        let weight = if churn.is_answered() { Weight::Warning } else { Weight::Voids };
        for gap in gaps {
            churn.caveats.add_gap(gap, weight);
        }
        churn.caveats.extend(scope.unseen_memory()?);
        churn.caveats.merge(scope.pattern_caveats());
        Ok(churn)
    }

    fn read_heap(&mut self, scope: &Scope<'_>, paths: &CallPaths<'_>) -> Result<(), QueryError> {
        let scale = scope.run().scale;
        let mut lives = paths.all.map(|_| Lifetimes::default());
        let mut finder = scale.period().is_none().then(|| ChainFinder::new(scope, paths));
        let see = |_, _, step: Skimmed| {
            let moved = step.total(scale);
            if moved.is_some_and(|(total, _)| scope.is_inherited(total.site)) {
                return;
            }
            if let (Some(finder), &Skimmed::Event(event)) = (&mut finder, &step) {
                finder.see(event);
            }
            let Some((total, age)) = moved else { return };
            let Some(lives) = paths.of_site[total.site].map(|path| &mut lives[path]) else { return };
            match (total.flow, age) {
                (Flow::Allocated, _) => lives.allocated += total.amount,
                (Flow::FreedYoung, Some(age)) => lives.by_age[usize::from(age.0)] += total.amount,
                _ => return,
            }
            match step {
                Skimmed::Event(Event::Free { size, .. }) => lives.sizes.include(Sizes::of(size)),
                Skimmed::Event(_) => lives.allocations_read += 1,
                Skimmed::Sum(..) => {}
            }
        };
        scope.skim(scope.ticks()?, |_, _| false, see)?.qualify(&mut self.caveats);
        self.allocated = lives.values().map(|lives| lives.allocated).sum();
        self.temporary = lives.values().flat_map(|lives| lives.by_age).sum();
        self.short_lived = Some(short_lived(paths, &lives));
        let scale_of = |id: PathId| lives[id].allocated.samples as f64 / lives[id].allocations_read.max(1) as f64;
        self.chains = finder.map(|finder| finder.finish(scale_of));
        if self.chains.is_none() {
            self.caveats.add_gap(Gap::ChainsUnseen, Weight::Warning);
        }
        self.caveats.add_sample_count(Figure::TemporaryBlocks, self.temporary.samples);
        let is_busy = |id: &PathId| lives[*id].by_age[0].samples > self.temporary.samples / BUSY_DIVISOR;
        self.caveats.merge(paths.missing_names(paths.all.ids().filter(is_busy)));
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
