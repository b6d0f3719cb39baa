//! Telling whether a thread's state is left over from an earlier recording, or from a thread that has ended.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::compiler_fence;

use crate::arch;
use crate::mode::GENERATION;
use crate::thread::{Departure, LibraryState, Thread};

pub struct ThreadState {
    /// The recording that the thread's sampler and context belong to.
    generation: Cell<u32>,
    /// The thread that they belong to.
    tid: Cell<u32>,
    /// Where on the stack its outermost session guard was made, or 0.
    pub session_entry: Cell<usize>,
}

// SAFETY: zeroes are valid, and the library has no other.
unsafe impl LibraryState for ThreadState {}

/// Whether the thread's countdown and context belong to this recording.
#[inline(always)]
pub fn is_current(thread: &Thread) -> bool {
    ThreadState::of(thread).generation.get() == GENERATION.load(Acquire)
}

#[inline(always)]
pub fn notice_new_recording(thread: &Thread) {
    let generation = GENERATION.load(Acquire);
    if ThreadState::of(thread).generation.get() != generation {
        thread.sampler.reset();
        thread.context.set(None);
        // A signal handler must not find the old context under the new number.
        compiler_fence(Release);
        ThreadState::of(thread).generation.set(generation);
    }
}

/// glibc hands an ended thread's control block to a new one without clearing it.
#[inline(always)]
pub fn notice_new_thread(thread: &Thread) {
    #[cold]
    fn start_afresh(thread: &Thread) {
        // The last one may have been cancelled inside a hook. Its context is mended by whoever takes that over.
        thread.leave_hook(Departure::Unwinding, || ());
        thread.context.set(None);
        ThreadState::of(thread).session_entry.set(0);
        compiler_fence(Release);
        ThreadState::of(thread).tid.set(arch::cached_tid());
    }
    if ThreadState::of(thread).tid.get() != arch::cached_tid() {
        start_afresh(thread);
    }
}
