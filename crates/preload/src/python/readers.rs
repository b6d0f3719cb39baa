//! Keeping Python from unmapping a thread's frames while that thread reads them.
//!
//! As Python shuts down it frees the frames of daemon threads, which may still be running C and calling `malloc`. No
//! thread begins to read by then, but one may have begun just before.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use heft_python::Memory;

use super::library::Library;
use super::memory::{self, Checked};
use crate::sys;

/// Each is a tenth of a second. A reader that takes longer has left by a `longjmp`.
const MOST_WAITS: usize = 10;

static READERS: AtomicU32 = AtomicU32::new(0);

/// The first thread is the one that shuts Python down, and most programs' only one, so it is spared the count.
#[inline(always)]
pub fn reading<R>(is_main_thread: bool, read: impl FnOnce() -> R) -> R {
    if !is_main_thread {
        READERS.fetch_add(1, SeqCst);
    }
    let result = read();
    if !is_main_thread {
        READERS.fetch_sub(1, Release);
    }
    result
}

/// For a fork, whose other threads have gone.
pub fn forget() {
    READERS.store(0, Relaxed);
}

pub fn before_unmapping(library: &Library, range: [u64; 2]) {
    memory::forget(range);
    for _ in 0..MOST_WAITS {
        let readers = READERS.load(SeqCst);
        if readers as i32 <= 0 || Checked.word(library.interpreter.finalizing_flag(), 0).is_none_or(|flag| flag == 0) {
            return;
        }
        sys::futex_wait(&READERS, readers);
    }
    forget();
}
