//! The pieces that hooked pools hand out.
//!
//! A piece is written as a block. If it lies in a recorded block, its bytes are taken off that one until it is freed, so
//! that they are live only once.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use heft_model::{Event, ProcessId, SiteId};
use heft_trace::Writer;
use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{Block, HeapTracker, Time};
use crate::shared::ProcessKey;

/// The arena of a piece whose function does not say.
const UNKNOWN_ARENA: u64 = 0;

#[derive(Clone, Copy)]
pub struct Piece {
    block: Block,
    arena: u64,
    /// The block that it was cut from, with its start, and how much of that it takes.
    parent: Option<(u64, Block, u64)>,
}

#[derive(Default)]
struct Pools {
    pieces: BTreeMap<u64, Piece>,
    by_arena: FxHashMap<u64, FxHashSet<u64>>,
    /// The start and end of each block that pieces have been cut from.
    parents: FxHashMap<u64, u64>,
}

#[derive(Default)]
pub struct PoolTracker {
    processes: FxHashMap<ProcessKey, Pools>,
    pub has_been_used: bool,
}

/// One process's pools at one moment.
pub struct PoolsAt<'a, W: Write> {
    pools: &'a mut Pools,
    heap: &'a HeapTracker,
    writer: &'a mut Writer<W>,
    key: ProcessKey,
    id: ProcessId,
    now: Time,
}

impl PoolTracker {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.processes.is_empty()
    }

    pub fn is_parent(&self, key: ProcessKey, block: u64) -> bool {
        self.processes.get(&key).is_some_and(|pools| pools.parents.contains_key(&block))
    }

    pub fn remove_process(&mut self, key: ProcessKey) {
        self.processes.remove(&key);
    }

    /// The heap's batch must have been committed.
    pub fn at<'a, W: Write>(
        &'a mut self,
        key: ProcessKey,
        stamp: u64,
        heap: &'a HeapTracker,
        writer: &'a mut Writer<W>,
    ) -> Option<PoolsAt<'a, W>> {
        let (id, now) = heap.id_and_time(key, stamp, writer)?;
        self.has_been_used = true;
        Some(PoolsAt { pools: self.processes.entry(key).or_default(), heap, writer, key, id, now })
    }
}

impl<W: Write> PoolsAt<'_, W> {
    /// Returns how many pieces were in the way, and so were freed unseen.
    pub fn cut(&mut self, address: u64, size: u64, arena: u64, site: SiteId) -> u64 {
        // It has no bytes, and may have the address of the next piece.
        if size == 0 {
            return 0;
        }
        let below = self.pools.pieces.range(..address).next_back().filter(|(at, it)| address - **at < it.block.size);
        let first = below.map_or(address, |(&start, _)| start);
        let unseen = self.free_within(first..address.saturating_add(size), |_| true);
        let parent = self.heap.block_holding(self.key, address).map(|(start, block)| {
            let end = start.saturating_add(block.size);
            self.pools.parents.insert(start, end);
            (start, block, size.min(end - address))
        });
        if let Some((_, block, bytes)) = parent {
            self.writer.add_transfer(self.id, block.site, -(bytes as i64), block.ticks_until(self.now));
        }
        self.writer.add_event(self.id, Event::Allocate { site, size });
        self.pools.pieces.insert(address, Piece { block: Block::new(size, site, self.now), arena, parent });
        if arena != UNKNOWN_ARENA {
            self.pools.by_arena.entry(arena).or_default().insert(address);
        }
        unseen
    }

    pub fn free(&mut self, address: u64) -> Option<Piece> {
        let piece = self.pools.pieces.remove(&address)?;
        if let Some(others) = self.pools.by_arena.get_mut(&piece.arena) {
            others.remove(&address);
            if others.is_empty() {
                self.pools.by_arena.remove(&piece.arena);
            }
        }
        self.heap.write_free(self.key, piece.block, self.now, self.writer);
        if let Some((_, block, bytes)) = piece.parent {
            self.writer.add_transfer(self.id, block.site, bytes as i64, block.ticks_until(self.now));
        }
        Some(piece)
    }

    fn free_within(&mut self, range: Range<u64>, is_wanted: impl Fn(&Piece) -> bool) -> u64 {
        let wanted = self.pools.pieces.range(range).filter(|(_, piece)| is_wanted(piece));
        let addresses = Vec::from_iter(wanted.map(|(&address, _)| address));
        addresses.into_iter().filter_map(|address| self.free(address)).count() as u64
    }

    /// An arena often lies at the start of its own first block, which it keeps. So that block's pieces are its own too,
    /// unless they are known to be another's.
    pub fn empty_arena(&mut self, arena: u64) {
        for address in self.pools.by_arena.remove(&arena).unwrap_or_default() {
            self.free(address);
        }
        if let Some((start, block)) = self.heap.block_holding(self.key, arena) {
            self.free_within(start..start.saturating_add(block.size), |piece| piece.arena == UNKNOWN_ARENA);
        }
    }

    /// The block is about to be freed or resized, and its pieces go with it.
    pub fn release_parent(&mut self, block: u64) {
        if let Some(end) = self.pools.parents.remove(&block) {
            self.free_within(block..end, |piece| piece.parent.is_some_and(|(start, ..)| start == block));
        }
    }

    /// Makes every block whole again.
    pub fn release_parents(&mut self) {
        self.free_within(0..u64::MAX, |piece| piece.parent.is_some());
    }

    /// The pieces in memory that the program has mapped itself go when that is unmapped.
    pub fn release_mapping(&mut self, range: Range<u64>) {
        self.free_within(range, |piece| piece.parent.is_none());
    }

    /// `new` is the address, size and arena of what replaces the piece, or `None` if resizing it has failed.
    pub fn end_resize(&mut self, old: Option<(u64, Piece)>, new: Option<[u64; 3]>, site: SiteId) -> u64 {
        match (old, new) {
            (Some((_, old)), Some([address, size, UNKNOWN_ARENA])) => self.cut(address, size, old.arena, site),
            (_, Some([address, size, arena])) => self.cut(address, size, arena, site),
            (Some((address, old)), None) => self.cut(address, old.block.size, old.arena, old.block.site),
            (None, None) => 0,
        }
    }
}
