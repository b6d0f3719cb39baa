//! Telling whether a thread's state is left over from an earlier recording, or from a thread that has ended.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::compiler_fence;

use crate::mode::GENERATION;
use crate::thread::{LibraryState, Thread};

pub struct ThreadState {
    /// The recording that the thread's sampler and context belong to.
    generation: Cell<u32>,
    /// The thread that they belong to.
    pub tid: Cell<u32>,
}

// SAFETY: zeroes are valid, and the library has no other.
unsafe impl LibraryState for ThreadState {}

/// Whether the thread's countdown and context belong to this recording.
#[inline(always)]
pub fn is_current(thread: &Thread) -> bool {
    ThreadState::of(thread).generation.get() == GENERATION.load(Acquire)
}

#[inline(always)]
pub fn bring_up_to_date(thread: &Thread) {
    let generation = GENERATION.load(Acquire);
    if ThreadState::of(thread).generation.get() != generation {
        thread.sampler.reset();
        thread.context.set(None);
        // A signal handler must not find the old context under the new number.
        compiler_fence(Release);
        ThreadState::of(thread).generation.set(generation);
    }
}
