//! Telling the process's first thread from the others.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::arch;

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

/// heft starts before a second thread can.
pub fn note_main_thread() {
    MAIN_THREAD.store(arch::thread_pointer(), Relaxed);
}

/// Whether this thread runs on the stack that the kernel made. The copy of another thread in a forked child does not.
pub fn is_main_thread() -> bool {
    if crate::IS_ATTACHED {
        // Wrong for such a copy, whose stack is then only probed more often.
        return arch::cached_tid() == crate::sys::pid();
    }
    MAIN_THREAD.load(Relaxed) == arch::thread_pointer()
}
