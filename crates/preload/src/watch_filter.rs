//! A counting Bloom filter of the blocks whose `free` heft must see: samples, and the loader's names for libraries.
//! For any other block, `free` goes on to the allocator after one load.

use core::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// With the default period, a heap of 1 GiB has 2,000 samples, so under 2% of frees are false hits.
const BITS: u32 = 17;

pub const MULTIPLIER: u32 = 0x9e37_79b1;
pub const SHIFT: u32 = 32 - BITS;

pub static COUNTS: [AtomicU8; 1 << BITS] = [const { AtomicU8::new(0) }; 1 << BITS];

/// A coarser filter over libraries' names alone. Exact recording asks it at every `free`, and it stays in the cache.
static NAMES: [AtomicU64; 8] = [const { AtomicU64::new(0) }; 8];

#[inline(always)]
fn name_bit(block: usize) -> (&'static AtomicU64, u64) {
    (&NAMES[block >> 10 & 7], 1 << (block >> 4 & 63))
}

#[inline(always)]
pub fn may_be_library_name(block: usize) -> bool {
    let (word, bit) = name_bit(block);
    word.load(Relaxed) & bit != 0 && may_hold(block)
}

pub fn add_library_name(block: usize) {
    let (word, bit) = name_bit(block);
    word.fetch_or(bit, Relaxed);
    add(block);
}

#[inline(always)]
fn count(block: usize) -> &'static AtomicU8 {
    &COUNTS[((block as u32).wrapping_mul(MULTIPLIER) >> SHIFT) as usize]
}

#[inline(always)]
pub fn may_hold(block: usize) -> bool {
    // SAFETY: a byte is read whole. Unlike an atomic load, this folds into the comparison.
    unsafe { count(block).as_ptr().read_volatile() != 0 }
}

pub fn add(block: usize) {
    // Reading a new page before writing it would cost a second page fault.
    if count(block).compare_exchange(0, 1, Relaxed, Relaxed).is_err() {
        _ = count(block).fetch_update(Relaxed, Relaxed, |count| count.checked_add(1));
    }
}

/// A count that has reached its limit stays there, since it no longer says how many blocks share it.
pub fn remove(block: usize) {
    _ = count(block).fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1).filter(|_| count != u8::MAX));
}

/// Writes only to the pages that are in use.
pub fn clear() {
    for count in COUNTS.iter().filter(|count| count.load(Relaxed) != 0) {
        count.store(0, Relaxed);
    }
    for word in &NAMES {
        word.store(0, Relaxed);
    }
}
