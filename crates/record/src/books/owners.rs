//! Who holds an address: a block or a mapping of the process's own, or one that it inherited.

use std::ops::Range;

use heft_faults::maps::Region;
use heft_profile::{Owner, file_name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ProcessBooks;
use super::blocks::{Block, Blocks, Search};
use super::tasks::{Ancestor, Task, Tasks};

pub trait LivingHeaps {
    fn heap(&self, key: u32) -> Option<&ProcessBooks>;
}

/// What forks still see of other processes' heaps, so that no fork need copy a table.
#[derive(Default)]
pub struct Estates {
    /// By key: the heaps of processes that have ended, while their last faults or their forks need them.
    ended: FxHashMap<u32, ProcessBooks>,
    /// By key: the time of a process's latest fork, and the blocks from before it that it has freed since.
    freed: FxHashMap<u32, (u64, Blocks)>,
}

impl Estates {
    pub fn note_fork(&mut self, task: &Task) {
        if let Some(&Ancestor { heap, forked_at }) = task.ancestors.first() {
            self.freed.entry(heap).or_insert_with(|| (0, Blocks::searchable())).0 = forked_at;
        }
    }

    #[inline(always)]
    pub fn note_free(&mut self, heap: u32, address: u64, block: Block) {
        if !self.freed.is_empty() {
            self.keep_for_forks(heap, address, block);
        }
    }

    #[inline(never)]
    fn keep_for_forks(&mut self, heap: u32, address: u64, block: Block) {
        if let Some((_, freed)) = self.freed.get_mut(&heap).filter(|(forked_at, _)| block.is_older_than(*forked_at)) {
            freed.insert(address, block);
        }
    }

    pub fn keep(&mut self, heap: ProcessBooks) {
        self.ended.insert(heap.key, heap);
    }

    /// Drops what no living process can ask for.
    pub fn settle(&mut self, tasks: &Tasks) {
        if self.ended.is_empty() && self.freed.is_empty() {
            return;
        }
        let tasks = || tasks.by_pid.values();
        let inherited: FxHashSet<u32> = tasks().flat_map(|task| &task.ancestors).map(|at| at.heap).collect();
        self.freed.retain(|key, _| inherited.contains(key));
        self.ended.retain(|key, _| inherited.contains(key) || tasks().any(|task| task.heap == Some(*key)));
    }

    pub fn heap<'a>(&'a self, key: u32, living: &'a dyn LivingHeaps) -> Option<&'a ProcessBooks> {
        living.heap(key).or_else(|| self.ended.get(&key))
    }

    /// The pages that hold what a fork has inherited, in order.
    pub fn inherited_ranges(&self, task: &Task, living: &dyn LivingHeaps) -> Vec<Range<u64>> {
        let (page, mut distinct) = (rustix::param::page_size() as u64, FxHashSet::default());
        for &Ancestor { heap: key, forked_at } in &task.ancestors {
            let Some(heap) = self.heap(key, living) else { continue };
            let blocks = heap.blocks.iter().chain(self.freed.get(&key).into_iter().flat_map(|(_, freed)| freed.iter()));
            let blocks = blocks.filter(|(_, block)| block.is_older_than(forked_at));
            let ranges = blocks.map(|(start, block)| start..start.saturating_add(block.size));
            let ranges = ranges.chain(heap.mappings.iter().map(|(range, _)| range));
            distinct.extend(ranges.map(|range| (range.start / page, range.end.div_ceil(page))));
        }
        let (mut sorted, mut merged) = (Vec::from_iter(distinct), Vec::<Range<u64>>::new());
        sorted.sort_unstable();
        for range in sorted.into_iter().map(|(start, end)| start * page..end.saturating_mul(page)) {
            match merged.last_mut().filter(|last| range.start <= last.end) {
                Some(last) => last.end = last.end.max(range.end),
                None => merged.push(range),
            }
        }
        merged
    }

    pub fn owner(&self, task: &Task, address: u64, search: Search, living: &dyn LivingHeaps) -> Option<Owner> {
        let own = task.heap.map(|heap| (heap, None));
        own.into_iter().chain(task.ancestors.iter().map(|at| (at.heap, Some(at.forked_at)))).find_map(
            |(key, forked_at)| {
                let heap = self.heap(key, living)?;
                let freed = forked_at.and(self.freed.get(&key)).map(|(_, freed)| freed);
                let is_visible = |block: &Block| forked_at.is_none_or(|time| block.is_older_than(time));
                let mut blocks =
                    [&heap.blocks].into_iter().chain(freed).filter_map(|blocks| blocks.holding(address, search));
                let block = blocks.find(is_visible).map(|block| Owner::Block(block.site));
                block.or_else(|| heap.mappings.holding(address).map(Owner::Mapping))
            },
        )
    }
}

pub fn is_hefts_library(path: &str) -> bool {
    file_name(path) == "libheft.so"
}

/// The library maps its private memory with the right to write alone, which implies reading, so that it shows here.
pub fn is_hefts_region(region: &Region) -> bool {
    let path = region.path.to_str().unwrap_or_default();
    (path.is_empty() && region.protection == libc::PROT_WRITE)
        || path.starts_with("/memfd:heft-")
        || is_hefts_library(path)
}
