//! Buffers that grow step by step.
//!
//! Events hold no addresses, so a step is known by its shape. A `realloc` is a free followed at once by a larger
//! allocation. A copy is an allocation followed, on its thread, by the free of a smaller block. Both blocks must come
//! from one function, and steps link up where the site and size of one's new block are those of the next one's old.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{CALLERS_SHOWN, Sizes, by_line};
use heft_model::{Amount, Column, Event, SiteId, ThreadId};
use heft_query::{CallPath, CallPaths, PathId, Place, Scope};

/// A chain of one step is too often just two unrelated blocks that were allocated and freed in turn.
const FEWEST_STEPS: u64 = 2;

/// The buffers that reached their last size on one line.
#[derive(Clone)]
pub struct Chains {
    /// Its amount is the blocks that were outgrown: the allocations that reserving saves, and the most bytes copied.
    pub path: CallPath,
    pub buffers: u64,
    pub most_steps: u64,
    /// Most steps were a `realloc`, and not an allocation, a copy and a free.
    pub is_realloc: bool,
    pub first_sizes: Sizes,
    pub last_sizes: Sizes,
    pub mean_last_size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Block {
    site: SiteId,
    size: u64,
}

#[derive(Clone, Copy, Default)]
struct Chain {
    steps: u64,
    reallocs: u64,
    first_size: u64,
    outgrown_bytes: u64,
}

#[derive(Clone, Default)]
struct Sums {
    buffers: u64,
    outgrown: Amount,
    reallocs: u64,
    most_steps: u64,
    first_sizes: Sizes,
    last_sizes: Sizes,
    last_bytes: u64,
    /// Steps to a smaller block. Blocks of unrelated sizes step down as often as up.
    steps_down: u64,
}

pub(super) struct ChainFinder<'a> {
    paths: &'a CallPaths<'a>,
    /// The thread and the function of each selected site.
    origins: Column<SiteId, Option<(ThreadId, Place)>>,
    /// The last event, if it was a free that ended no copy.
    just_freed: Option<Block>,
    /// Each thread's last event, if it was an allocation that ended no `realloc`.
    just_allocated: Column<ThreadId, Option<Block>>,
    /// By their present block. There are no more of them than live blocks.
    open: FxHashMap<Block, Vec<Chain>>,
    /// How many chains each site has in `open`. Most have none, and then a free needs no lookup.
    open_counts: Column<SiteId, u64>,
    sums: Column<PathId, Sums>,
}

impl<'a> ChainFinder<'a> {
    pub fn new(scope: &Scope<'_>, paths: &'a CallPaths<'a>) -> Self {
        let function = |path: PathId| paths.function(paths.all[path].line.0);
        let origins = scope.sites().iter().map(|(id, site)| Some((site.thread, function(paths.of_site[id]?))));
        Self {
            paths,
            origins: origins.collect(),
            just_freed: None,
            just_allocated: scope.threads().map(|_| None),
            open: FxHashMap::default(),
            open_counts: scope.sites().map(|_| 0),
            sums: paths.all.map(|_| Sums::default()),
        }
    }

    #[inline]
    pub fn see(&mut self, event: Event) {
        if event.is_transfer() {
            return;
        }
        let just_freed = self.just_freed.take();
        if let Event::Allocate { site, size } = event
            && let Some((thread, _)) = self.origins[site]
        {
            let new = Block { site, size };
            let is_step = just_freed.is_some_and(|old| self.try_step(old, new, true));
            self.just_allocated[thread] = (!is_step).then_some(new);
            if is_step {
                return;
            }
        } else if let Event::Free { site, size, .. } = event
            && let Some((thread, _)) = self.origins[site]
        {
            let old = Block { site, size };
            let is_step = self.just_allocated[thread].take().is_some_and(|new| self.try_step(old, new, false));
            self.just_freed = (!is_step).then_some(old);
        }
        if let Some(block) = just_freed {
            self.end(block);
        }
    }

    fn try_step(&mut self, old: Block, new: Block, is_realloc: bool) -> bool {
        if self.origins[old.site] != self.origins[new.site] {
            return false;
        } else if new.size <= old.size {
            self.sums_of(new.site).steps_down += u64::from(new.size < old.size);
            return false;
        }
        let mut chain = self.take(old).unwrap_or(Chain { first_size: old.size, ..Chain::default() });
        chain.steps += 1;
        chain.reallocs += u64::from(is_realloc);
        chain.outgrown_bytes = chain.outgrown_bytes.saturating_add(old.size);
        self.open.entry(new).or_default().push(chain);
        self.open_counts[new.site] += 1;
        true
    }

    fn sums_of(&mut self, site: SiteId) -> &mut Sums {
        &mut self.sums[self.paths.of_site[site].expect("a site with an origin has a path")]
    }

    #[inline]
    fn take(&mut self, block: Block) -> Option<Chain> {
        if self.open_counts[block.site] == 0 {
            return None;
        }
        let Entry::Occupied(mut chains) = self.open.entry(block) else { return None };
        self.open_counts[block.site] -= 1;
        if chains.get().len() == 1 { chains.remove().pop() } else { chains.get_mut().pop() }
    }

    #[inline]
    fn end(&mut self, block: Block) {
        if let Some(chain) = self.take(block) {
            self.count(chain, block);
        }
    }

    fn count(&mut self, chain: Chain, last: Block) {
        if chain.steps >= FEWEST_STEPS {
            self.sums_of(last.site).add(&Sums {
                buffers: 1,
                outgrown: Amount::exact(chain.outgrown_bytes, chain.steps),
                reallocs: chain.reallocs,
                most_steps: chain.steps,
                first_sizes: Sizes::of(chain.first_size),
                last_sizes: Sizes::of(last.size),
                last_bytes: last.size,
                steps_down: 0,
            });
        }
    }

    /// `scale_of` says how many of a path's allocations each one that was seen stands for.
    pub fn finish(mut self, scale_of: impl Fn(PathId) -> f64) -> Vec<Chains> {
        for (block, chains) in std::mem::take(&mut self.open) {
            for chain in chains {
                self.count(chain, block);
            }
        }
        let row = |members: Vec<PathId>| {
            let mut sums = Sums::default();
            for &id in &members {
                sums.add(&self.sums[id].scaled(scale_of(id).max(1.0)));
            }
            Chains {
                path: self.paths.describe(&members, CALLERS_SHOWN, sums.outgrown),
                buffers: sums.buffers,
                most_steps: sums.most_steps,
                is_realloc: 2 * sums.reallocs > sums.steps(),
                first_sizes: sums.first_sizes,
                last_sizes: sums.last_sizes,
                mean_last_size: sums.last_bytes / sums.buffers,
            }
        };
        let is_no_accident = |sums: &Sums| sums.buffers > 0 && sums.steps() >= FEWEST_STEPS * sums.steps_down;
        let mut rows: Vec<_> = by_line(self.paths, |id| is_no_accident(&self.sums[id])).into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.path.site.amount.samples));
        rows
    }
}

impl Sums {
    fn steps(&self) -> u64 {
        self.outgrown.samples as u64
    }

    fn scaled(&self, factor: f64) -> Self {
        let scaled = |figure: u64| figure.saturating_add((figure as f64 * (factor - 1.0)) as u64);
        let [buffers, reallocs, last_bytes] = [self.buffers, self.reallocs, self.last_bytes].map(scaled);
        let outgrown = Amount::exact(scaled(self.outgrown.bytes as u64), scaled(self.steps()));
        Self { buffers, reallocs, last_bytes, outgrown, ..self.clone() }
    }

    fn add(&mut self, other: &Self) {
        self.buffers += other.buffers;
        self.outgrown += other.outgrown;
        self.reallocs += other.reallocs;
        self.most_steps = self.most_steps.max(other.most_steps);
        self.first_sizes.include(other.first_sizes);
        self.last_sizes.include(other.last_sizes);
        self.last_bytes = self.last_bytes.saturating_add(other.last_bytes);
    }
}
