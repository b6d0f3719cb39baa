//! Which tool's dumps are being written, and how much one recorded block stands for.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};

use super::stacks::Pair;
use crate::sampler::chance_of_sample;

/// Estimated counts are kept in eighths of a block.
pub const COUNT_PARTS: f64 = 8.0;

pub static IS_JEMALLOC_STYLE: AtomicBool = AtomicBool::new(false);
pub static LG_SAMPLE: AtomicU32 = AtomicU32::new(0);
/// `opt.prof_unbias`.
pub static UNBIASES: AtomicBool = AtomicBool::new(true);

/// Whether `MALLOC_CONF` has turned profiling on. If not, any dumps are in gperftools' style, and exact.
#[inline(always)]
pub fn is_jemalloc_style() -> bool {
    IS_JEMALLOC_STYLE.load(Relaxed)
}

pub fn lg_sample() -> u32 {
    LG_SAMPLE.load(Relaxed)
}

/// The mean bytes between samples.
pub fn period() -> u64 {
    1 << lg_sample()
}

/// What one recorded block adds to a tally in jemalloc's style.
pub fn weigh(size: u64) -> Pair {
    let chance = if lg_sample() == 0 || !UNBIASES.load(Relaxed) {
        1.0
    } else {
        chance_of_sample(size.max(1) as f64 / period() as f64)
    };
    [COUNT_PARTS, size as f64].map(|amount| (amount / chance + 0.5) as u64)
}

/// The pair to print, from which jeprof's own scaling gives the estimate back.
pub fn inverted([count_parts, bytes]: Pair) -> Pair {
    let count = count_parts as f64 / COUNT_PARTS;
    if count_parts == 0 || bytes == 0 {
        return [0, 0];
    }
    let chance = if UNBIASES.load(Relaxed) { chance_of_sample(bytes as f64 / count / period() as f64) } else { 1.0 };
    [count, bytes as f64].map(|amount| ((amount * chance + 0.5) as u64).max(1))
}
