//! Knowing which threads are using a recording's memory, so that it can be unmapped.
//!
//! Each such thread puts its id in a slot. Unlike a count, that can be undone for a thread that never comes back.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, compiler_fence, fence};

use super::thread_state::{self, ThreadState};
use crate::mode::{self, Mode};
use crate::thread::{Departure, LibraryState, Thread};
use crate::{arch, recorder, sys};

/// One page. Further threads wait for a slot.
const SLOT_COUNT: usize = 1024;
/// Threads try slots this far apart first, so that most have a cache line to themselves.
const SLOTS_PER_LINE: usize = 16;
const FREE: u32 = 0;

/// Wiped in a forked child, which has none of the other threads.
static SLOTS: AtomicPtr<[AtomicU32; SLOT_COUNT]> = AtomicPtr::new(core::ptr::null_mut());

pub(super) fn prepare() -> Option<()> {
    if SLOTS.load(Relaxed).is_null() {
        SLOTS.store(sys::map_wiped_on_fork(size_of::<[AtomicU32; SLOT_COUNT]>())?.cast().as_ptr(), Release);
    }
    Some(())
}

#[inline(always)]
fn slots() -> &'static [AtomicU32; SLOT_COUNT] {
    // SAFETY: they are mapped before any call is diverted, and never unmapped. Zeroes are valid.
    unsafe { &*SLOTS.load(Acquire) }
}

/// Whether a slot is free. That of a thread which was cancelled inside a hook is freed now.
fn reclaim(slot: &AtomicU32) -> bool {
    let tid = slot.load(Acquire);
    let has_ended = || tid != arch::cached_tid() && sys::thread_has_ended(sys::pid(), tid);
    tid == FREE || (has_ended() && slot.compare_exchange(tid, FREE, Relaxed, Relaxed).is_ok())
}

/// To be asked after the recording has stopped, when no new guard can be made.
pub(super) fn are_all_dropped() -> bool {
    fence(SeqCst);
    slots().iter().all(reclaim)
}

#[inline(always)]
fn try_claim(slot: &AtomicU32, tid: u32) -> bool {
    slot.compare_exchange(FREE, tid, SeqCst, Relaxed).is_ok()
}

#[cold]
fn claim_another(first: usize, tid: u32) -> &'static AtomicU32 {
    loop {
        if let Some(slot) = slots()[first..].iter().chain(slots()).find(|slot| try_claim(slot, tid)) {
            return slot;
        }
        for slot in slots() {
            reclaim(slot);
        }
        sys::yield_now();
    }
}

/// Frees the thread's slots, if it is leaving their guards behind.
pub(super) fn leave(thread: &Thread, departure: Departure) {
    let entry = &ThreadState::of(thread).session_entry;
    if departure.leaves(entry.get()) {
        for slot in slots() {
            _ = slot.compare_exchange(arch::cached_tid(), FREE, Release, Relaxed);
        }
        entry.set(0);
    }
}

/// While it lasts, the session stays mapped.
pub struct SessionGuard {
    slot: &'static AtomicU32,
    /// That of a guard which a signal handler has interrupted, or 0.
    outer_entry: usize,
}

impl SessionGuard {
    /// `None` once the recorder has gone.
    #[inline(always)]
    pub fn new(thread: &Thread) -> Option<Self> {
        let (tid, entry) = (arch::cached_tid(), &ThreadState::of(thread).session_entry);
        thread_state::notice_new_thread(thread);
        let outer_entry = entry.get();
        if outer_entry == 0 {
            entry.set(arch::stack_pointer());
        }
        compiler_fence(SeqCst);
        let first = tid as usize * SLOTS_PER_LINE % SLOT_COUNT;
        let slot = if try_claim(&slots()[first], tid) { &slots()[first] } else { claim_another(first, tid) };
        let guard = Self { slot, outer_entry };
        if mode::get_or(|| Mode::Off) == Mode::Off {
            return None;
        } else if recorder::session().region.header.is_closed() {
            mode::stop();
            return None;
        }
        thread_state::notice_new_recording(thread);
        Some(guard)
    }
}

impl Drop for SessionGuard {
    #[inline(always)]
    fn drop(&mut self) {
        self.slot.store(FREE, Release);
        compiler_fence(SeqCst);
        ThreadState::of(Thread::current()).session_entry.set(self.outer_entry);
    }
}
