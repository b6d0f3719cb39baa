//! Counting the threads that are using a recording's memory, so that it can be unmapped.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, fence};

use crate::thread::Thread;
use crate::{arch, recorder, startup, sys};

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

/// To be asked after the recording has stopped, when no visit can begin.
pub(super) fn are_all_over() -> bool {
    fence(SeqCst);
    counts().iter().all(|count| count.0.load(Acquire) == 0)
}

/// While it lasts, the session stays mapped.
pub struct Visit(&'static Count);

impl Visit {
    /// `None` once the recorder has gone.
    #[inline(always)]
    pub fn begin(thread: &Thread) -> Option<Self> {
        let tid = arch::cached_tid();
        let visit = Self(&counts()[tid as usize % STRIPES]);
        visit.0.0.fetch_add(1, SeqCst);
        if !startup::is_recording() {
            return None;
        } else if recorder::session().region.header.is_closed() {
            startup::stop();
            return None;
        }
        super::bring_up_to_date(thread);
        // glibc hands an ended thread's control block to a new one without clearing it.
        if thread.serial.replace(tid) != tid {
            thread.context.set(None);
        }
        Some(visit)
    }
}

impl Drop for Visit {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Release);
    }
}
