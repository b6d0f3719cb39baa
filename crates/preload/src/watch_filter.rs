//! A counting filter over the blocks whose release heft must hear of. `free` passes the rest on after one load.

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

const BITS: u32 = 17;

static COUNTS: [AtomicU8; 1 << BITS] = [const { AtomicU8::new(0) }; 1 << BITS];

#[inline(always)]
fn count(block: usize) -> &'static AtomicU8 {
    &COUNTS[((block as u32).wrapping_mul(0x9e37_79b1) >> (32 - BITS)) as usize]
}

#[inline(always)]
pub fn may_hold(block: usize) -> bool {
    count(block).load(Relaxed) != 0
}

pub fn add(block: usize) {
    _ = count(block).fetch_update(Relaxed, Relaxed, |count| count.checked_add(1));
}

/// A count that has reached its limit stays there, since it no longer says how many blocks share it.
pub fn remove(block: usize) {
    _ = count(block).fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1).filter(|_| count != u8::MAX));
}
