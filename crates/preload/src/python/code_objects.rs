//! Which code objects the recorder has been told of, and noticing when Python frees one.
//!
//! An address is soon given to another code object, and nothing cheap tells the two apart. So the deallocator of their
//! type is replaced with a hook.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use heft_python::{CODE_GROUPS, code_hash};

use super::library::Library;

const SETS: usize = 2048;
const WAYS: usize = 4;

pub type Deallocator = unsafe extern "C" fn(usize);

/// A code object that is pushed out is only announced again.
static ANNOUNCED: [[AtomicU64; WAYS]; SETS] = [const { [const { AtomicU64::new(0) }; WAYS] }; SETS];
static FREED: AtomicU64 = AtomicU64::new(0);
/// The recorder reads these to learn whether a code object is still the one that it was a moment ago.
static FREED_BY_GROUP: [AtomicU32; CODE_GROUPS] = [const { AtomicU32::new(0) }; CODE_GROUPS];
static HOOK: AtomicUsize = AtomicUsize::new(0);
static ORIGINAL: AtomicUsize = AtomicUsize::new(0);
/// Where the hook has been put.
static HOOKED: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
fn ways(code: u64) -> &'static [AtomicU64; WAYS] {
    &ANNOUNCED[code_hash(code) % SETS]
}

#[inline(always)]
pub fn is_announced(code: u64) -> bool {
    ways(code).iter().any(|way| way.load(Acquire) == code)
}

/// `turn` differs from call to call, so that two code objects do not keep pushing each other out.
pub fn note_announced(code: u64, turn: usize) {
    let ways = ways(code);
    ways.iter().find(|way| way.load(Relaxed) == 0).unwrap_or(&ways[turn % WAYS]).store(code, Release);
}

fn forget(code: u64) {
    for way in ways(code).iter().filter(|way| way.load(Relaxed) == code) {
        way.store(0, Relaxed);
    }
    FREED.fetch_add(1, Release);
}

/// Changes whenever an address may have come to mean another code object.
#[inline(always)]
pub fn generation() -> u64 {
    FREED.load(Acquire)
}

pub fn counts_address() -> u64 {
    FREED_BY_GROUP.as_ptr() as u64
}

/// Starts afresh for a recorder that knows none. It writes only to the pages that are in use.
pub fn forget_all() {
    for way in ANNOUNCED.as_flattened().iter().filter(|way| way.load(Relaxed) != 0) {
        way.store(0, Relaxed);
    }
    for count in &FREED_BY_GROUP {
        count.store(0, Relaxed);
    }
}

/// Names the function that [`hook`] will install. It must call [`deallocate`].
pub fn set_hook(hook: Deallocator) {
    HOOK.store(hook as usize, Relaxed);
}

pub fn hook(library: &Library) {
    let address = library.interpreter.code_type + u64::from(library.interpreter.layout.deallocator());
    // SAFETY: a type is a writable variable, and its size has been checked. Python reads the word whole.
    let slot = unsafe { AtomicUsize::from_ptr(address as *mut usize) };
    let original = slot.load(Relaxed);
    // Another tool may have put its own hook over an earlier one of heft's, and the two must not call each other for ever.
    if HOOKED.swap(address, Relaxed) != address || library.code.contains(&(original as u64)) {
        ORIGINAL.store(original, Relaxed);
        slot.store(HOOK.load(Relaxed), Release);
    }
}

/// # Safety
/// Python must be freeing this code object.
#[inline(always)]
pub unsafe fn deallocate(code: usize, report: impl FnOnce()) {
    FREED_BY_GROUP[code_hash(code as u64) % CODE_GROUPS].fetch_add(1, Release);
    forget(code as u64);
    report();
    // SAFETY: it is the type's own deallocator.
    unsafe { core::mem::transmute::<usize, Deallocator>(ORIGINAL.load(Relaxed))(code) };
    // A callback may have allocated meanwhile, under a frame that still named it.
    forget(code as u64);
}
