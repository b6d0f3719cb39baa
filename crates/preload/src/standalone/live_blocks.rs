//! The live blocks, and the process's running totals.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};

use super::sampling;
use super::stacks::{self, Pair, Tally};
use crate::block_table::{BlockTable, shard_of};
use crate::lock::{Holdable, Lock};
use crate::watch_filter;

/// Enough that threads seldom wait for the same table.
const SHARDS: usize = 64;

static TABLES: [Lock<BlockTable<Block>>; SHARDS] = [const { Lock::new(BlockTable::new()) }; SHARDS];
/// Counts the times that the tables were cleared.
static GENERATION: AtomicU16 = AtomicU16::new(0);
/// Whether blocks are samples, and so must be in the watch filter.
static IS_SAMPLING: AtomicBool = AtomicBool::new(false);
static ALLOCATED_BYTES: AtomicU64 = AtomicU64::new(0);
static FREED_BYTES: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub struct Block {
    tally: Option<&'static Tally>,
    /// The size in the high 48 bits, and in the low 16 the generation in which it was allocated.
    size: u64,
}

impl Block {
    fn amount(self) -> Pair {
        if sampling::is_jemalloc_style() { sampling::weigh(self.size >> 16) } else { [1, self.size >> 16] }
    }

    fn is_current(self) -> bool {
        self.size as u16 == GENERATION.load(Relaxed)
    }
}

pub fn locks() -> impl Iterator<Item = &'static dyn Holdable> {
    TABLES.iter().map(|table| table as &dyn Holdable)
}

/// The bytes allocated and freed since the tables were cleared. For samples they are estimates.
#[inline(always)]
pub fn totals() -> (u64, u64) {
    let freed = FREED_BYTES.load(Relaxed);
    (ALLOCATED_BYTES.load(Relaxed).max(freed), freed)
}

fn insert(table: &mut BlockTable<Block>, address: usize, block: Block) {
    // The filter comes first: if the thread is stopped in between, a count too many only costs time.
    let is_sampling = IS_SAMPLING.load(Relaxed);
    if is_sampling {
        watch_filter::add(address);
    }
    // Either an older block's release was not seen, or there is no room for this one, which must not seem to leak.
    if let Some(gone) = table.insert(address, block).unwrap_or(Some(block)) {
        count_as_freed(gone);
        if is_sampling {
            watch_filter::remove(address);
        }
    }
}

pub fn add(address: usize, size: usize, tally: &'static Tally) {
    TABLES[shard_of(address, SHARDS)].with(|table| {
        let block = Block { tally: Some(tally), size: (size as u64) << 16 | u64::from(GENERATION.load(Relaxed)) };
        let amount = block.amount();
        tally.count_allocated(amount);
        ALLOCATED_BYTES.fetch_add(amount[1], Relaxed);
        insert(table, address, block);
    });
}

pub fn take(address: usize) -> Option<Block> {
    TABLES[shard_of(address, SHARDS)].with(|table| {
        let block = table.remove(address)?;
        if IS_SAMPLING.load(Relaxed) {
            watch_filter::remove(address);
        }
        Some(block)
    })
}

pub fn put_back(address: usize, block: Block) {
    TABLES[shard_of(address, SHARDS)].with(|table| block.is_current().then(|| insert(table, address, block)));
}

pub fn count_as_freed(block: Block) {
    if let Some(tally) = block.tally.filter(|_| block.is_current()) {
        let amount = block.amount();
        tally.count_freed(amount);
        FREED_BYTES.fetch_add(amount[1], Relaxed);
    }
}

/// Forgets every block and zeroes every tally. `meanwhile` runs while no block can be added.
pub fn clear(is_sampling: bool, meanwhile: impl FnOnce()) {
    fn holding(tables: &[Lock<BlockTable<Block>>], work: impl FnOnce()) {
        let [first, rest @ ..] = tables else { return work() };
        first.with(|table| {
            let old = core::mem::replace(table, BlockTable::new());
            for (address, _) in old.iter().filter(|_| IS_SAMPLING.load(Relaxed)) {
                watch_filter::remove(address);
            }
            holding(rest, work);
        });
    }
    holding(&TABLES, || {
        GENERATION.fetch_add(1, Relaxed);
        IS_SAMPLING.store(is_sampling, Relaxed);
        ALLOCATED_BYTES.store(0, Relaxed);
        FREED_BYTES.store(0, Relaxed);
        for tally in stacks::all().flat_map(|stack| stack.tallies()) {
            tally.clear();
        }
        meanwhile();
    });
}
