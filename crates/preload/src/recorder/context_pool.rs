//! Handing contexts to threads.
//!
//! Nothing runs when a thread ends, because it goes on freeing after its last destructor. A new thread takes over the
//! context of one that has ended instead.

use core::ptr::{NonNull, from_ref, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use super::context::Context;
use super::process::process;
use crate::{arch, sys, thread};

/// The contexts of further threads are never reused.
const MAX_THREADS: usize = 1 << 16;
/// How many other threads a new one checks for having ended, before it makes a context of its own.
const PROBES: usize = 4;
/// Thread ids fit in this many bits.
const TID_BITS: u32 = 22;
/// A control block is larger than this many bits can count, so its address is unique without them.
const CONTROL_BLOCK_BITS: u32 = 6;

static POOL: AtomicPtr<ContextPool> = AtomicPtr::new(null_mut());

/// Only for callers that have seen that heft is recording.
pub fn pool() -> &'static ContextPool {
    // SAFETY: it is installed before the mode is set, and stays while heft is recording.
    unsafe { &*POOL.load(Relaxed) }
}

/// # Safety
/// heft must not be recording.
pub unsafe fn install(pool: &'static ContextPool) {
    POOL.store(from_ref(pool).cast_mut(), Relaxed);
}

/// All of a process's contexts. Valid as all zeroes.
#[repr(C)]
pub struct ContextPool {
    count: AtomicUsize,
    next_probe: AtomicUsize,
    entries: [Entry; MAX_THREADS],
}

struct Entry {
    /// The address of the owner's control block and its thread id, in one word so that they change together.
    owner: AtomicU64,
    context: AtomicPtr<Context>,
}

impl Entry {
    fn take_if(&self, owner: u64, has_ended: impl FnOnce(u64) -> bool) -> Option<NonNull<Context>> {
        let last = self.owner.load(Acquire);
        let is_taken =
            last != 0 && has_ended(last) && self.owner.compare_exchange(last, owner, AcqRel, Relaxed).is_ok();
        NonNull::new(self.context.load(Relaxed)).filter(|_| is_taken)
    }
}

/// Whether the thread that is called `other` in an [`Entry`] has ended. The running thread is called `own`.
///
/// When a thread ends, the kernel clears the copy of its id that glibc keeps near the thread pointer. Asking by `futex`
/// works under any seccomp filter that allows threads, even one that heft did not see being installed.
fn has_ended(other: u64, own: u64) -> bool {
    let tid = |owner: u64| owner as u32 & ((1 << TID_BITS) - 1);
    let by_copy = || {
        let distance = ((other >> TID_BITS).wrapping_sub(own >> TID_BITS)) << CONTROL_BLOCK_BITS;
        let own_copy = thread::address_of_tid(tid(own))?;
        Some(!sys::word_holds(own_copy.wrapping_add(distance), tid(other))?)
    };
    // A child that shares this memory may be in another pid namespace, where the ids mean nothing.
    let by_signal =
        || sys::try_pid().is_some_and(|pid| pid == process().own_pid() && sys::thread_has_ended(pid, tid(other)));
    // The first thread counts as living until its process ends, and after a raw fork the copy of its id is wrong.
    tid(other) != process().own_pid() && by_copy().unwrap_or_else(by_signal)
}

impl ContextPool {
    /// # Safety
    /// No context may be used again.
    pub unsafe fn unmap(&self) {
        let entries = &self.entries[..self.count.load(Relaxed).min(MAX_THREADS)];
        for context in entries.iter().filter_map(|entry| NonNull::new(entry.context.load(Relaxed))) {
            // SAFETY: the caller vouches for it.
            unsafe { Context::unmap(context) };
        }
    }

    /// A context for the running thread, whose id is `tid`.
    pub fn acquire(&self, tid: u32) -> Option<NonNull<Context>> {
        let owner = (arch::thread_pointer() as u64 >> CONTROL_BLOCK_BITS) << TID_BITS | u64::from(tid);
        let entries = &self.entries[..self.count.load(Relaxed).min(MAX_THREADS)];
        // glibc reuses stacks, and two living threads cannot share a control block.
        let same_block = entries.iter().find_map(|entry| entry.take_if(owner, |last| (last ^ owner) >> TID_BITS == 0));
        same_block
            .or_else(|| self.take_from_ended(entries, PROBES, owner))
            .or_else(|| self.create(owner))
            .or_else(|| self.take_from_ended(entries, entries.len(), owner))
    }

    fn take_from_ended(&self, entries: &[Entry], probes: usize, owner: u64) -> Option<NonNull<Context>> {
        (0..probes.min(entries.len())).find_map(|_| {
            entries[self.next_probe.fetch_add(1, Relaxed) % entries.len()].take_if(owner, |last| has_ended(last, owner))
        })
    }

    fn create(&self, owner: u64) -> Option<NonNull<Context>> {
        let context = Context::new()?;
        if let Some(entry) = self.entries.get(self.count.fetch_add(1, Relaxed)) {
            entry.context.store(context.as_ptr(), Relaxed);
            entry.owner.store(owner, Release);
        }
        Some(context)
    }
}
