//! Counting the threads that are using a recording's memory, so that it can be unmapped.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, fence};

use super::thread_state::{self, ThreadState};
use crate::mode::{self, Mode};
use crate::thread::{LibraryState, Thread};
use crate::{arch, recorder, sys};

/// Threads mostly have a count, and so a cache line, to themselves.
const STRIPES: usize = 64;

#[repr(align(64))]
struct Count(AtomicU32);

/// Wiped in a forked child, which has none of the other threads.
static COUNTS: AtomicPtr<[Count; STRIPES]> = AtomicPtr::new(core::ptr::null_mut());

pub(super) fn prepare() -> Option<()> {
    if COUNTS.load(Relaxed).is_null() {
        COUNTS.store(sys::map_wiped_on_fork(size_of::<[Count; STRIPES]>())?.cast().as_ptr(), Release);
    }
    Some(())
}

#[inline(always)]
fn counts() -> &'static [Count; STRIPES] {
    // SAFETY: they are mapped before any call is diverted, and never unmapped. Zeroes are valid.
    unsafe { &*COUNTS.load(Acquire) }
}

/// To be asked after the recording has stopped, when no new guard can be made.
pub(super) fn are_all_dropped() -> bool {
    fence(SeqCst);
    counts().iter().all(|count| count.0.load(Acquire) == 0)
}

/// While it lasts, the session stays mapped.
pub struct SessionGuard(&'static Count);

impl SessionGuard {
    /// `None` once the recorder has gone.
    #[inline(always)]
    pub fn new(thread: &Thread) -> Option<Self> {
        let tid = arch::cached_tid();
        let guard = Self(&counts()[tid as usize % STRIPES]);
        guard.0.0.fetch_add(1, SeqCst);
        if mode::get_or(|| Mode::Off) == Mode::Off {
            return None;
        } else if recorder::session().region.header.is_closed() {
            mode::stop();
            return None;
        }
        thread_state::bring_up_to_date(thread);
        // glibc hands an ended thread's control block to a new one without clearing it.
        if ThreadState::of(thread).tid.replace(tid) != tid {
            thread.context.set(None);
        }
        Some(guard)
    }
}

impl Drop for SessionGuard {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Release);
    }
}
