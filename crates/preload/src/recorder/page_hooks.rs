//! The hooks that only snapshots need: the other ways to give pages back, shared memory, and `malloc_usable_size`.

use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use heft_wire::record::PagesKind;

use super::client::Client;
use super::peaks::ANY_FALL;
use super::sending::try_send;
use super::session::session;
use crate::arch::{CallSite, untagged};
use crate::backend::Backend;
use crate::hooks::mmap::{before_advice, is_recorded};
use crate::mode::{GENERATION, Mode};
use crate::next::next_functions;

/// A size shares a word of [`SENT_SIZES`] with the generation, so larger ones are not sent.
const SIZE_BITS: u32 = 24;

/// A cache of the usable sizes that the recorder has been told of. A fork keeps it, as the recorder does.
static SENT_SIZES: [AtomicU32; 256] = [const { AtomicU32::new(0) }; 256];

type UsableSize = unsafe extern "C" fn(*mut c_void) -> usize;

next_functions! {
    MADVISE = c"madvise": unsafe extern "C" fn(*mut c_void, usize, c_int) -> c_int;
    SHMAT = c"shmat": unsafe extern "C" fn(c_int, *const c_void, c_int) -> *mut c_void;
    SHMDT = c"shmdt": unsafe extern "C" fn(*const c_void) -> c_int;
    TRIM = c"malloc_trim": unsafe extern "C" fn(usize) -> c_int;
    USABLE_SIZE = c"malloc_usable_size": UsableSize;
}

pub unsafe fn madvise<C: Client>(start: *mut c_void, length: usize, advice: c_int) -> c_int {
    before_advice::<C>(start, length, advice);
    // SAFETY: the program's own call, made once heft has started.
    unsafe { MADVISE.get()(start, length, advice) }
}

pub unsafe extern "C" fn shmat_at<C: Client>(
    id: c_int,
    hint: *const c_void,
    flags: c_int,
    site: &CallSite,
) -> *mut c_void {
    let is_recorded = is_recorded::<C>(site);
    // SAFETY: the program's own call, made once heft has started.
    let start = unsafe { SHMAT.get()(id, hint, flags) };
    if is_recorded && start != libc::MAP_FAILED {
        // The recorder knows a shared mapping by its start, so the segment's size need not be asked for.
        C::shared_mapping([untagged(start as usize), 1], site);
    }
    start
}

pub unsafe fn shmdt<C: Client>(start: *const c_void) -> c_int {
    if C::is_connected() {
        C::releasing(ANY_FALL, None);
    }
    // SAFETY: the program's own call, made once heft has started.
    unsafe { SHMDT.get()(start) }
}

pub unsafe fn trim<C: Client>(padding: usize) -> c_int {
    if C::is_connected() {
        C::releasing(ANY_FALL, None);
    }
    // SAFETY: the program's own call, made once heft has started.
    unsafe { TRIM.get()(padding) }
}

#[inline(always)]
pub unsafe fn usable_size<C: Client>(block: *mut c_void) -> usize {
    // SAFETY: the entry always holds a function of that type, and is read whole. A plain load folds into the jump.
    unsafe { C::usable_size_entry().as_ptr().cast::<UsableSize>().read()(block) }
}

/// The next call is likely to be about a block that has just been sampled.
pub fn expect_usable_size<C: Client>() {
    let watch = watch_usable_size::<C> as *mut ();
    // A store would take the cache line away from every thread.
    if C::usable_size_entry().load(Relaxed) != watch {
        C::usable_size_entry().store(watch, Relaxed);
    }
}

/// A program that asks may use all of the answer, so the ledger must not call that rounding. Allocators have few sizes,
/// and each is sent about once.
pub unsafe extern "C" fn watch_usable_size<C: Client>(block: *mut c_void) -> usize {
    let is_connected = C::is_connected();
    // SAFETY: the program's own call, made once heft has started.
    let (next, size) = unsafe { (USABLE_SIZE.get(), USABLE_SIZE.get()(block)) };
    if C::STARTS_WITH_PROCESS && C::mode() == Mode::Sampled {
        C::usable_size_entry().store(next as *mut (), Relaxed);
    }
    if is_connected && size >> SIZE_BITS == 0 {
        let slot = &SENT_SIZES[(size >> 4 ^ size >> 12) % SENT_SIZES.len()];
        let entry = size as u32 | GENERATION.load(Relaxed) << SIZE_BITS;
        if slot.load(Relaxed) != entry {
            slot.store(entry, Relaxed);
            send_usable_size::<C>(size);
        }
    }
    size
}

#[cold]
fn send_usable_size<C: Client>(size: usize) {
    try_send::<C>(|context| {
        session().region.header.has_told_usable_size.store(1, Relaxed);
        if session().region.header.takes_snapshots() {
            context.writer.write(PagesKind::UsableSize, [size as u64]);
        }
    });
}
