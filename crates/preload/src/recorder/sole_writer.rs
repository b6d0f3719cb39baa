//! Cheaper stamps for a thread that has its process to itself.
//!
//! `rdtsc` can run ahead of earlier loads, so a block that passes between threads could be stamped out of order. A
//! fence prevents that, but is slow. A thread's own records are read in order anyway, and in most programs one thread
//! does nearly all the allocating. So a thread that has claimed to be the only writer stamps without the fence, until
//! another thread writes.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heft_wire::Clock;

use super::time_namespace::kernel_nanoseconds;

const NOBODY: usize = 0;

/// The writer beside which no other has stamped since its claim. Valid as all zeroes.
#[repr(C, align(64))]
pub struct SoleWriter(AtomicUsize);

impl SoleWriter {
    /// Any other writer ends a claim before its event can have an effect, and the claimant then sees that it has.
    #[inline(always)]
    pub fn stamp(&self, writer: usize, clock: Clock) -> u64 {
        if self.0.load(Relaxed) == writer {
            return clock.roughly_now(kernel_nanoseconds);
        }
        let stamp = clock.now(kernel_nanoseconds);
        if self.0.load(Relaxed) != NOBODY {
            self.0.store(NOBODY, Relaxed);
        }
        stamp
    }

    pub fn claim(&self, writer: usize, clock: Clock) {
        if self.0.compare_exchange(NOBODY, writer, Relaxed, Relaxed).is_ok() {
            // The fence keeps later stamps from running ahead of the claim, and so of all stamps that missed it.
            clock.now(kernel_nanoseconds);
        }
    }
}
