//! Finding the running thread's `PyThreadState`.
//!
//! Up to 3.14 Python keeps it under a pthread key, and from 3.15 in a thread-local variable. Neither is exported, and
//! their places differ between builds. So the first thread that needs it searches its own storage for a pointer to a
//! state that names it. Every other thread has its state in the same place.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI64, AtomicU64};

use heft_python::Memory;

use super::library::Library;
use super::memory::{self, Checked};
use crate::arch;

/// glibc has the values of the first 32 keys within this many bytes of a `pthread_t`.
const KEYS_END: u64 = 0x600;
/// Bounds the search through the thread-local variables of all libraries.
const MOST_MODULES: u64 = 256;
const MOST_VARIABLES_BYTES: u64 = 64 << 10;
const NONE: i64 = i64::MIN;

/// The loader's number for Python's thread-local variables, or 0 if the offsets are from the `pthread_t`.
static MODULE: AtomicU64 = AtomicU64::new(0);
/// 3.15 has two such variables. One of them is null while the thread has let go of the GIL.
static OFFSETS: [AtomicI64; 2] = [const { AtomicI64::new(0) }; 2];

#[inline(always)]
fn own_thread() -> u64 {
    // SAFETY: it only reads the thread pointer.
    if cfg!(target_arch = "x86_64") { arch::thread_pointer() as u64 } else { unsafe { libc::pthread_self() } }
}

/// The loader's list of this thread's blocks of variables. An entry has two words, and the one before the first is their number.
fn modules() -> Option<(u64, u64)> {
    let list = Checked.word(arch::thread_pointer() as u64, if cfg!(target_arch = "x86_64") { 8 } else { 0 })?;
    Some((list, Checked.word(list.wrapping_sub(16), 0)?))
}

fn variables_of(module: u64) -> Option<u64> {
    let (list, _) = modules().filter(|&(_, count)| module <= count)?;
    Checked.word(list.wrapping_add(16 * module), 0)
}

pub fn is_place_known() -> bool {
    OFFSETS[1].load(Relaxed) != 0
}

pub fn forget_place() {
    OFFSETS[1].store(0, Relaxed);
}

/// The offsets from the `pthread_t`, if they are the same for every thread.
pub fn fixed_offsets() -> Option<[u64; 2]> {
    let [first, second] = [0, 1].map(|index| OFFSETS[index].load(Relaxed));
    (MODULE.load(Relaxed) == 0).then_some([first as u64, if second == NONE { first } else { second } as u64])
}

/// What the running thread has in the place of its state, unless that is null.
#[inline(always)]
fn pointer() -> Option<u64> {
    let second = OFFSETS[1].load(Relaxed);
    let base = match MODULE.load(Relaxed) {
        _ if second == 0 => return None,
        0 => own_thread(),
        module => variables_of(module)?,
    };
    let at = |offset: i64| Checked.word(base.wrapping_add_signed(offset), 0).filter(|&state| state != 0);
    at(OFFSETS[0].load(Relaxed)).or_else(|| if second == NONE { None } else { at(second) })
}

/// It reads nothing of Python's.
#[inline(always)]
pub fn may_have_one() -> bool {
    pointer().is_some()
}

/// `None` for a thread that has none, and for all once Python has begun to shut down.
#[inline(always)]
pub fn find(library: &Library) -> Option<u64> {
    let state = pointer()?;
    if Checked.word(library.interpreter.finalizing_flag(), 0)? != 0 {
        // Python may start again, with another key.
        forget_place();
        memory::forget_all();
        return None;
    }
    (Checked.word(state, library.interpreter.layout.state.thread)? == own_thread()).then_some(state)
}

/// Searches the running thread's storage, and returns whether its state is there.
#[cold]
pub fn search(library: &Library) -> bool {
    let thread = own_thread();
    let search_block = |module: u64, base: u64, start: u64, bytes: u64| {
        let is_state =
            |state: u64| state.is_multiple_of(8) && library.interpreter.is_state_of(state, thread, &mut Checked);
        let words = (0..bytes / 8).map(|index| start.wrapping_add(8 * index));
        let found = words.filter(|&address| Checked.word(address, 0).is_some_and(is_state));
        let mut offsets = found.map(|address| address.wrapping_sub(base) as i64);
        let first = offsets.next()?;
        // Any other key with the same value is an extension's.
        let second = offsets.next().filter(|_| start != thread);
        MODULE.store(module, Relaxed);
        OFFSETS[0].store(first, Relaxed);
        OFFSETS[1].store(second.unwrap_or(NONE), Relaxed);
        Some(())
    };
    if library.interpreter.layout.version.minor < 15 {
        return search_block(0, thread, thread, KEYS_END).is_some();
    }
    let bytes = library.thread_local_bytes.min(MOST_VARIABLES_BYTES);
    let search_module = |module: u64| match variables_of(module)? {
        start if library.was_loaded_at_start => search_block(0, thread, start, bytes),
        start => search_block(module, start, start, bytes),
    };
    (1..=modules().map_or(0, |(_, count)| count.min(MOST_MODULES))).find_map(search_module).is_some()
}
