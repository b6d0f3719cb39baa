//! The one pass over a stopped process's memory, which keeps the words that may point to blocks.

use std::ops::Range;

use heft_procfs::User;
use rustc_hash::FxHashMap;

use crate::graph::{ADDRESS_MASK, Block, Graph, Word, ZONE_BITS};
use crate::memory::Memory;
use crate::modules::{self, Module};
use crate::prefetch::populate;
use crate::roots::{Area, Survey};
use crate::{Process, Thread};

/// Memory is read in pieces that stay in the CPU's cache.
const PIECE_BYTES: u64 = 256 << 10;
/// The filter takes 128 KiB, and lets one word in 250 through by mistake for each GiB of heap.
const FILTER_BITS: u32 = 20;
/// In a block, on average.
const USUAL_POINTERS: usize = 2;
/// With fewer blocks, a second thread gains nothing.
const LARGE_HEAP: usize = 100_000;

/// A quick test that most words which point to no block fail.
struct ZoneFilter {
    lowest: u64,
    span: u64,
    bits: Vec<u64>,
}

impl ZoneFilter {
    fn new(blocks: &[Block]) -> Self {
        let lowest = blocks.first().map_or(ADDRESS_MASK, |block| block.start());
        let (mut filter, mut next) = (Self { lowest, span: 0, bits: vec![0; 1 << (FILTER_BITS - 6)] }, 0);
        for block in blocks {
            let last = block.end() + 8;
            for zone in (block.start() >> ZONE_BITS).max(next)..=last >> ZONE_BITS {
                filter.bits[Self::bit(zone) / 64] |= 1 << (Self::bit(zone) % 64);
                next = zone + 1;
            }
            filter.span = filter.span.max(last - lowest);
        }
        filter
    }

    #[inline(always)]
    fn bit(zone: u64) -> usize {
        (zone.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS)) as usize
    }

    #[inline(always)]
    fn passes(&self, value: u64) -> bool {
        let (address, bit) = (value & ADDRESS_MASK, Self::bit((value & ADDRESS_MASK) >> ZONE_BITS));
        address.wrapping_sub(self.lowest) <= self.span && self.bits[bit / 64] >> (bit % 64) & 1 != 0
    }
}

/// The words of one stretch of a root, each with its address. A register's is 0.
pub(crate) struct RootWords {
    pub area: Area,
    pub words: Vec<(u64, u64)>,
}

/// All that is needed of a process, which may run on once this has been taken.
pub struct Capture {
    pub(crate) graph: Graph,
    pub(crate) roots: Vec<RootWords>,
    /// The first words of blocks that point into a module, as a pointer to a vtable does. The first means nothing.
    pub(crate) heads: Vec<u64>,
    pub(crate) modules: Vec<Module>,
    pub(crate) threads: Vec<Thread>,
    pub(crate) user: User,
    /// Of pages that exist and could not be read.
    pub unread_bytes: u64,
}

/// How much of the memory after a block's requested bytes is read with it. As a rule it is stale.
#[derive(Clone, Copy)]
enum Slack {
    None,
    /// glibc rounds up to 8 more than a multiple of 16, and adds a rest that is too small to stand alone.
    Glibc,
    /// The size classes of other allocators are at most a quarter apart, and those of large blocks whole pages.
    SizeClass,
}

struct Sweep<'a> {
    graph: Graph,
    slack: Slack,
    filter: ZoneFilter,
    modules: &'a [Module],
    heads: FxHashMap<u64, u32>,
    root_ranges: Vec<Range<u64>>,
    roots: Vec<RootWords>,
    /// The first block and the first root that end after what has been swept.
    next_block: usize,
    next_root: usize,
    /// The address of the last word that was kept of the block that is being swept.
    last_word: u64,
}

impl Capture {
    /// `list_blocks` adds them in any order, though that of their zones is fastest.
    pub fn take(process: Process, list_blocks: impl FnOnce(&mut Vec<Block>)) -> Result<Self, String> {
        let (count, mut graph) = (process.block_count, Graph::default());
        graph.blocks.reserve_exact(count);
        graph.first_words.reserve_exact(count + 1);
        graph.words.reserve_exact(count * USUAL_POINTERS);
        // New pages take the kernel as long as all the rest of the work, so a second thread asks for them.
        let fills = (populate(&mut graph.blocks), populate(&mut graph.first_words), populate(&mut graph.words));
        std::thread::scope(|scope| {
            if count >= LARGE_HEAP {
                _ = std::thread::Builder::new().spawn_scoped(scope, || (fills.0(), fills.1(), fills.2()));
            }
            list_blocks(&mut graph.blocks);
            put_in_order(&mut graph.blocks);
            Self::read(process, graph)
        })
    }

    fn read(process: Process, graph: Graph) -> Result<Self, String> {
        let (memory, mappings) = Memory::open(process.pid)?;
        let regions = Vec::from_iter(mappings.iter().map(|(region, _)| region.clone()));
        let modules = modules::find(process.pid, &process.user, &memory, &regions);
        let areas = Survey { process: &process, memory: &memory, regions: &regions, modules: &modules }.roots();
        let mut sweep = Sweep::new(graph, areas, &modules);
        sweep.slack = match process.may_use_slack {
            false => Slack::None,
            true if process.allocator_mappings.is_empty() => Slack::Glibc,
            true => Slack::SizeClass,
        };
        let (mut buffer, mut unread_bytes) = (vec![0; PIECE_BYTES as usize / 8], 0);
        for (region, usage) in &mappings {
            // `pagemap` does not show which pages of shared memory are in swap.
            unread_bytes += if region.is_shared { usage.swapped } else { 0 };
            for run in memory.written_runs(region, usage).ok_or("cannot read its page tables")? {
                for start in run.clone().step_by(PIECE_BYTES as usize) {
                    let words = &mut buffer[..(run.end - start).min(PIECE_BYTES) as usize / 8];
                    if sweep.skip_to(start) < start + size_of_val(words) as u64 {
                        unread_bytes += memory.read_pages(start, words);
                        sweep.add(start, words);
                    }
                }
            }
        }
        for (index, thread) in process.threads.iter().enumerate() {
            sweep.add_loose(Area::Stack(index), &thread.registers);
        }
        sweep.add_loose(Area::Epoll, &heft_procfs::process::epoll_data(process.pid));
        let (graph, roots, heads) = sweep.finish();
        if !memory.is_alive() {
            return Err("it ended while it was being read".into());
        } else if graph.words.len().max(graph.blocks.len()) >= u32::MAX as usize {
            return Err("it has more than four billion blocks or pointers".into());
        }
        Ok(Self { graph, roots, heads, modules, threads: process.threads, user: process.user, unread_bytes })
    }
}

/// Sorts blocks by address. Where two overlap, one that is not counted is out of date and gives way.
fn put_in_order(blocks: &mut Vec<Block>) {
    for zone in blocks.chunk_by_mut(|one, next| one.start() >> ZONE_BITS == next.start() >> ZONE_BITS) {
        zone.sort_unstable_by_key(|block| block.start());
    }
    blocks.sort_unstable_by_key(|block| block.start());
    blocks.dedup_by(|block, last| {
        let overlaps = block.start() < last.end().max(last.start() + 1);
        let is_either_outdated = last.site().is_none() || block.site().is_none();
        if overlaps && last.site().is_none() {
            *last = *block;
        }
        overlaps && is_either_outdated
    });
}

impl<'a> Sweep<'a> {
    fn new(graph: Graph, areas: Vec<(Range<u64>, Area)>, modules: &'a [Module]) -> Self {
        Self {
            filter: ZoneFilter::new(&graph.blocks),
            graph: Graph { heads: vec![0; graph.blocks.len()], ..graph },
            slack: Slack::None,
            modules,
            heads: FxHashMap::default(),
            roots: areas.iter().map(|&(_, area)| RootWords { area, words: Vec::new() }).collect(),
            root_ranges: areas.into_iter().map(|(range, _)| range).collect(),
            next_block: 0,
            next_root: 0,
            last_word: 0,
        }
    }

    #[inline(always)]
    fn end_of(&self, index: usize) -> u64 {
        let block = self.graph.blocks[index];
        let room = match self.slack {
            Slack::None => return block.end(),
            Slack::Glibc => (block.size() + 8).next_multiple_of(16).max(32) + 8,
            Slack::SizeClass => (block.size() + block.size() / 4).next_multiple_of(16) + 16,
        };
        let next = self.graph.blocks.get(index + 1).map_or(u64::MAX, |next| next.start());
        (block.start() + room).min(next).max(block.end())
    }

    /// Returns where the first block or root starts that ends after `address`.
    fn skip_to(&mut self, address: u64) -> u64 {
        self.next_block +=
            (self.next_block..self.graph.blocks.len()).take_while(|&it| self.end_of(it) <= address).count();
        self.next_root += self.root_ranges[self.next_root..].iter().take_while(|it| it.end <= address).count();
        let block = self.graph.blocks.get(self.next_block).map_or(u64::MAX, |block| block.start());
        block.min(self.root_ranges.get(self.next_root).map_or(u64::MAX, |range| range.start))
    }

    /// Sweeps the memory from `start` on, after [`Self::skip_to`].
    fn add(&mut self, start: u64, words: &[u64]) {
        let (end, mut swept) = (start + size_of_val(words) as u64, start);
        let part = |range: Range<u64>| {
            let (first, last) = (range.start.max(start).next_multiple_of(8), range.end.min(end) / 8 * 8);
            (
                first,
                words.get((first - start) as usize / 8..last.saturating_sub(start) as usize / 8).unwrap_or_default(),
            )
        };
        let first_root = self.root_ranges.get(self.next_root).map_or(u64::MAX, |range| range.start);
        for index in self.next_block.. {
            let block = self.graph.blocks.get(index).copied().filter(|block| block.start() < end);
            let gap_end = block.map_or(end, Block::start);
            if gap_end > first_root && gap_end > swept {
                let (address, words) = part(swept..gap_end);
                self.add_gap(address, words);
            }
            let Some(block) = block else { break };
            let (address, words) = part(block.start()..self.end_of(index));
            self.add_block(index, address, words);
            swept = swept.max(block.end());
        }
    }

    #[inline(always)]
    fn add_block(&mut self, index: usize, address: u64, words: &[u64]) {
        let Graph { blocks, first_words, words: kept, heads, .. } = &mut self.graph;
        if first_words.len() <= index {
            first_words.resize(index + 1, kept.len() as u32);
            self.last_word = blocks[index].start() / 8 * 8;
        }
        for (place, &value) in words.iter().enumerate().filter(|&(_, &value)| self.filter.passes(value)) {
            let own = address + 8 * place as u64;
            let distance = (own - std::mem::replace(&mut self.last_word, own)) / 8;
            if distance >= Word::FURTHEST {
                kept.extend(std::iter::repeat_n(Word::FILLER, (distance / Word::FURTHEST) as usize));
            }
            kept.push(Word::new(value, distance % Word::FURTHEST));
        }
        // Small numbers and pointers to blocks are by far the most common, and are told apart without a search.
        let may_be_vtable = |&&word: &&u64| word > 0xffff && word % 8 == 0 && word <= ADDRESS_MASK;
        if let Some(&head) = words.first().filter(may_be_vtable).filter(|_| address == blocks[index].start())
            && modules::holding(self.modules, head).is_some()
        {
            let next = self.heads.len() as u32 + 1;
            heads[index] = *self.heads.entry(head).or_insert(next);
        }
    }

    /// For memory that is in no block.
    fn add_gap(&mut self, start: u64, words: &[u64]) {
        let end = start + size_of_val(words) as u64;
        self.next_root += self.root_ranges[self.next_root..].iter().take_while(|it| it.end <= start).count();
        let ranges = self.root_ranges[self.next_root..].iter().take_while(|range| range.start < end);
        for (range, root) in ranges.zip(&mut self.roots[self.next_root..]) {
            let first = range.start.max(start) / 8 * 8;
            let words = &words[(first - start) as usize / 8..(range.end.min(end) - start).div_ceil(8) as usize];
            let placed = words.iter().enumerate().map(|(place, &value)| (first + 8 * place as u64, value));
            root.words.extend(placed.filter(|&(_, value)| self.filter.passes(value)));
        }
    }

    /// For words that are not in memory.
    fn add_loose(&mut self, area: Area, words: &[u64]) {
        self.roots.push(RootWords { area, words: words.iter().map(|&value| (0, value)).collect() });
    }

    fn finish(mut self) -> (Graph, Vec<RootWords>, Vec<u64>) {
        self.graph.first_words.resize(self.graph.blocks.len() + 1, self.graph.words.len() as u32);
        self.roots.retain(|root| !root.words.is_empty());
        let mut heads = vec![0; self.heads.len() + 1];
        for (head, number) in self.heads {
            heads[number as usize] = head;
        }
        (self.graph, self.roots, heads)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_keep_their_offsets_across_pieces_and_missing_pages() {
        let (large, small) = (1 << 30, 1 << 31);
        let blocks = vec![Block::new(large + 16, 3 << 20, None), Block::new(small + 16, 20, None)];
        let mut sweep = Sweep::new(Graph { blocks, ..Graph::default() }, vec![(small..small + 48, Area::Other)], &[]);
        let pieces: [(u64, &[u64]); 3] = [
            (large, &[small + 16, 0, 0, small + 16]),
            (large + (2 << 20), &[7, small + 20]),
            (small, &[large + 16, 0, large + 24, 0, large + 32, large + 40, large + 48]),
        ];
        for (start, words) in pieces {
            sweep.skip_to(start);
            sweep.add(start, words);
        }
        let (mut graph, roots, _) = sweep.finish();
        graph.resolve();
        let pointers = |block| Vec::from_iter(graph.pointers(block).map(|(at, it)| (at, it.block, it.offset)));
        assert_eq!([pointers(0), pointers(1)], [vec![(8, 1, 0), ((2 << 20) - 8, 1, 4)], vec![(0, 0, 8)]]);
        assert_eq!(roots[0].words, [(small, large + 16), (small + 40, large + 40)]);
    }
}
