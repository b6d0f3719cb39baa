//! What the library keeps for each thread, and keeping a thread's signal handlers out of tables that it is changing.

use core::cell::Cell;
use core::num::NonZeroU8;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32};

use crate::thread::{LibraryState, Thread};

/// A `fn()` that a signal handler could not run, because it had interrupted heft. Null if there is none.
static DEFERRED: AtomicPtr<()> = AtomicPtr::new(null_mut());

pub struct ThreadState {
    /// One more than the thread's number, once it has one.
    number: Cell<u32>,
    /// The thread holds every lock, for a fork.
    pub is_forking: Cell<bool>,
    /// One more than `thread.prof.active`, once that has a value.
    pub is_sampling: Cell<Option<NonZeroU8>>,
}

// SAFETY: zeroes are valid, and the library has no other.
unsafe impl LibraryState for ThreadState {}

/// Numbers threads from 0, in the order in which they are first seen.
pub fn thread_number(thread: &Thread) -> u32 {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    let number = &ThreadState::of(thread).number;
    if number.get() == 0 {
        number.set(THREADS.fetch_add(1, Relaxed) + 1);
    }
    number.get() - 1
}

/// Runs `work` unless the thread is already inside heft, as it is when a signal handler interrupts that.
#[inline(always)]
pub fn guarded<R>(thread: &Thread, work: impl FnOnce() -> R) -> Option<R> {
    if !thread.enter_heft() {
        return None;
    }
    let result = work();
    thread.leave_heft();
    if !DEFERRED.load(Relaxed).is_null() {
        run_deferred(thread);
    }
    Some(result)
}

/// For a signal handler. Runs `work` now, or if the signal interrupted heft, as soon as a thread leaves heft.
pub fn run_outside_heft(work: fn()) {
    DEFERRED.store(work as *mut (), SeqCst);
    run_deferred(Thread::current());
}

#[cold]
fn run_deferred(thread: &Thread) {
    if !thread.is_inside_heft() {
        // SAFETY: it is null or a `fn()`.
        if let Some(work) = unsafe { core::mem::transmute::<*mut (), Option<fn()>>(DEFERRED.swap(null_mut(), SeqCst)) }
        {
            work();
        }
    }
}
