//! `malloc` and its family.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;

use super::jumps::recover_if_unwound;
use crate::arch::{self, CallSite};
use crate::backend::Backend;
use crate::mode::{self, Mode};
use crate::next::{Next, next_functions};
use crate::thread::Thread;
use crate::unwinding::Unloading;
use crate::watch_filter;

pub type Block = *mut c_void;

next_functions! {
    MALLOC = c"malloc": unsafe extern "C" fn(usize) -> Block;
    FREE = c"free": unsafe extern "C" fn(Block);
    CALLOC = c"calloc": unsafe extern "C" fn(usize, usize) -> Block;
    REALLOC = c"realloc": unsafe extern "C" fn(Block, usize) -> Block;
    POSIX_MEMALIGN = c"posix_memalign": unsafe extern "C" fn(*mut Block, usize, usize) -> c_int;
    ALIGNED_ALLOC = c"aligned_alloc": unsafe extern "C" fn(usize, usize) -> Block;
    MEMALIGN = c"memalign": unsafe extern "C" fn(usize, usize) -> Block;
    VALLOC = c"valloc": unsafe extern "C" fn(usize) -> Block;
    PVALLOC = c"pvalloc": unsafe extern "C" fn(usize) -> Block;
    REALLOCARRAY = c"reallocarray": unsafe extern "C" fn(Block, usize, usize) -> Block;
    STRDUP = c"strdup": unsafe extern "C" fn(*const c_char, usize) -> Block;
    STRNDUP = c"strndup": unsafe extern "C" fn(*const c_char, usize) -> Block;
}

#[inline(always)]
pub unsafe fn malloc<B: Backend>(size: usize) -> Block {
    let thread = Thread::current();
    let skips = !B::is_countdown_stale(thread) && thread.sampler.skips(size);
    // SAFETY: a thread's countdown is set only after start-up.
    unsafe { if skips { MALLOC.get()(size) } else { malloc_slowly::<B>(size) } }
}

#[unsafe(naked)]
unsafe extern "C" fn malloc_slowly<B: Backend>(size: usize) -> Block {
    call_with_site!(malloc_at::<B>, 1)
}

/// For when the next `malloc` has been patched. A block that the fast path passes on must not be counted off again there.
pub fn expect_hooks_inside_malloc() {
    static PATCHED: Next<unsafe extern "C" fn(usize) -> Block> = Next::new(c"malloc");
    #[unsafe(naked)]
    unsafe extern "C" fn forward(size: usize) -> Block {
        call_with_site!(forward_at, 1)
    }
    unsafe extern "C" fn forward_at(size: usize, site: &CallSite) -> Block {
        // SAFETY: the program's own call.
        Thread::current().enter_allocator(site, || unsafe { PATCHED.get()(size) })
    }
    if PATCHED.find().is_none() {
        PATCHED.replace(MALLOC.replace(forward as *const () as usize));
    }
}

#[inline(always)]
pub unsafe fn free<B: Backend>(block: Block) {
    // SAFETY: every free is seen until start-up is over, and the program vouches for the block.
    unsafe { if needs_to_see_free(block) { free_slowly::<B>(block) } else { FREE.get()(block) } }
}

#[inline(always)]
pub fn needs_to_see_free(block: Block) -> bool {
    mode::sees_every_call() || watch_filter::may_hold(block as usize)
}

#[inline(never)]
pub unsafe extern "C" fn free_slowly<B: Backend>(block: Block) {
    // The allocator starts with the block's header, and reading the clock would keep that load from starting early.
    arch::prefetch_for_writing(block.cast::<u64>().wrapping_sub(1));
    report_free::<B>(Thread::current(), block as usize);
    // SAFETY: the event started heft, and the program vouches for the block.
    unsafe { FREE.get()(block) }
}

/// A block is about to be released. It starts heft if need be.
#[inline(always)]
pub fn report_free<B: Backend>(thread: &Thread, block: usize) {
    recover_if_unwound::<B>();
    let is_recording = B::is_recording();
    if watch_filter::may_be_library_name(block) {
        B::unloading(Unloading::Freeing(block));
    }
    if block != 0 && is_recording {
        B::freeing(thread, block);
    }
}

#[inline(always)]
fn report_allocation<B: Backend>(thread: &Thread, block: usize, size: usize, site: &CallSite) {
    recover_if_unwound::<B>();
    thread.last_block.set(block as u32);
    B::allocated(thread, block, size, site);
}

#[inline(always)]
fn report_resize<B: Backend>(thread: &Thread, block: usize, size: usize) -> Option<B::Resizing> {
    let may_be_recorded = match B::mode() {
        Mode::Exact => block != 0,
        Mode::Sampled => block != 0 && watch_filter::may_hold(block),
        Mode::Off | Mode::Starting => false,
    };
    if may_be_recorded { B::resizing(thread, block, size) } else { None }
}

/// Records the block that `call` allocates. heft has started by the time that runs.
#[inline(always)]
pub fn allocate<B: Backend>(size: usize, site: &CallSite, call: impl FnOnce() -> Block) -> Block {
    let thread = Thread::current();
    let is_wanted = B::wants_block(thread, size);
    if thread.is_inside_allocator(site) {
        return call();
    }
    let block = thread.enter_allocator(site, call);
    if is_wanted && !block.is_null() {
        report_allocation::<B>(thread, block as usize, size, site);
    }
    block
}

/// What `operator new` was asked for, if the C++ runtime has rounded that up to `size`.
#[inline(always)]
fn unrounded(size: usize, alignment: usize) -> usize {
    let asked = !Thread::current().unrounded_size.replace(0);
    if asked.max(1).checked_next_multiple_of(alignment) == Some(size) && asked != usize::MAX { asked } else { size }
}

pub unsafe extern "C" fn malloc_at<B: Backend>(size: usize, site: &CallSite) -> Block {
    let asked = if size == 1 { unrounded(size, 1) } else { size };
    // SAFETY: the program's own call.
    allocate::<B>(asked, site, || unsafe { MALLOC.get()(size) })
}

/// Counts a block off, if it is surely no sample. It then goes to [`pass_on`].
#[inline(always)]
fn skips<B: Backend>(size: usize) -> bool {
    let thread = Thread::current();
    !B::is_countdown_stale(thread) && !thread.is_in_allocator() && thread.sampler.skips(size)
}

/// Unlike `malloc`, other entries may call hooks, which must know that the block has been counted off.
#[inline(always)]
fn pass_on<B: Backend>(site: &CallSite, call: impl FnOnce() -> Block) -> Block {
    recover_if_unwound::<B>();
    Thread::current().enter_allocator(site, call)
}

pub unsafe extern "C" fn calloc_at<B: Backend>(count: usize, size: usize, site: &CallSite) -> Block {
    #[inline(never)]
    unsafe extern "C" fn slowly<B: Backend>(count: usize, size: usize, site: &CallSite) -> Block {
        // SAFETY: the program's own call.
        allocate::<B>(count.saturating_mul(size), site, || unsafe { CALLOC.get()(count, size) })
    }
    // SAFETY: the program's own call. A thread's countdown is set only after start-up.
    unsafe {
        match skips::<B>(count.saturating_mul(size)) {
            true => pass_on::<B>(site, || CALLOC.get()(count, size)),
            false => slowly::<B>(count, size, site),
        }
    }
}

pub unsafe extern "C" fn posix_memalign_at<B: Backend>(
    result: *mut Block,
    alignment: usize,
    size: usize,
    site: &CallSite,
) -> c_int {
    let mut error = 0;
    // SAFETY: the program's own call, which fills `result` when it succeeds.
    allocate::<B>(unrounded(size, alignment), site, || unsafe {
        error = POSIX_MEMALIGN.get()(result, alignment, size);
        if error == 0 { *result } else { null_mut() }
    });
    error
}

pub unsafe extern "C" fn aligned_alloc_at<B: Backend>(alignment: usize, size: usize, site: &CallSite) -> Block {
    // SAFETY: the program's own call.
    allocate::<B>(unrounded(size, alignment), site, || unsafe { ALIGNED_ALLOC.get()(alignment, size) })
}

pub unsafe extern "C" fn memalign_at<B: Backend>(alignment: usize, size: usize, site: &CallSite) -> Block {
    // SAFETY: the program's own call.
    allocate::<B>(size, site, || unsafe { MEMALIGN.get()(alignment, size) })
}

pub unsafe extern "C" fn valloc_at<B: Backend>(size: usize, site: &CallSite) -> Block {
    // SAFETY: the program's own call.
    allocate::<B>(size, site, || unsafe { VALLOC.get()(size) })
}

pub unsafe extern "C" fn pvalloc_at<B: Backend>(size: usize, site: &CallSite) -> Block {
    // SAFETY: the program's own call.
    allocate::<B>(size, site, || unsafe { PVALLOC.get()(size) })
}

pub unsafe extern "C" fn strdup_at<B: Backend>(text: *const c_char, site: &CallSite) -> Block {
    // SAFETY: the program's own call. `strdup` ignores the second argument.
    unsafe { duplicate::<B>(&STRDUP, text, 0, site) }
}

pub unsafe extern "C" fn strndup_at<B: Backend>(text: *const c_char, limit: usize, site: &CallSite) -> Block {
    // SAFETY: the program's own call.
    unsafe { duplicate::<B>(&STRNDUP, text, limit, site) }
}

/// glibc's `strdup` calls `malloc`, but an allocator's own need not.
#[inline(always)]
unsafe fn duplicate<B: Backend>(
    next: &Next<unsafe extern "C" fn(*const c_char, usize) -> Block>,
    text: *const c_char,
    limit: usize,
    site: &CallSite,
) -> Block {
    B::mode();
    // SAFETY: heft has started, the caller vouches for the text, and a copy ends in a zero.
    unsafe {
        let (call, size_of) = (|| next.get()(text, limit), |copy: Block| CStr::from_ptr(copy.cast()).count_bytes() + 1);
        if next.is_allocators_own() { allocate_unless_seen::<B>(site, call, size_of) } else { call() }
    }
}

/// Records the block that `call` allocates, unless it passed through another hook.
///
/// Nothing is held across the call, so an exception may leave through it.
#[inline(always)]
pub fn allocate_unless_seen<B: Backend>(
    site: &CallSite,
    call: impl FnOnce() -> Block,
    size_of: impl FnOnce(Block) -> usize,
) -> Block {
    let thread = Thread::current();
    thread.last_block.set(0);
    let countdown = thread.sampler.countdown();
    // A sanitizer's allocator finds its callers by frame pointers.
    arch::keep_frame_pointer();
    let block = call();
    let is_seen = thread.last_block.get() == block as u32 || thread.sampler.countdown() != countdown;
    if !is_seen && !block.is_null() && !thread.is_inside_allocator(site) {
        let size = size_of(block);
        if B::wants_block(thread, size) {
            report_allocation::<B>(thread, block as usize, size, site);
        }
    }
    block
}

pub unsafe extern "C" fn realloc_at<B: Backend>(old: Block, size: usize, site: &CallSite) -> Block {
    #[inline(never)]
    unsafe extern "C" fn slowly<B: Backend>(old: Block, size: usize, site: &CallSite) -> Block {
        // SAFETY: the program's own call.
        resize::<B>(old, size, site, || unsafe { REALLOC.get()(old, size) })
    }
    // SAFETY: as in `calloc_at`.
    unsafe {
        match !needs_to_see_free(old) && skips::<B>(size) {
            true => pass_on::<B>(site, || REALLOC.get()(old, size)),
            false => slowly::<B>(old, size, site),
        }
    }
}

pub unsafe extern "C" fn reallocarray_at<B: Backend>(old: Block, count: usize, size: usize, site: &CallSite) -> Block {
    B::mode();
    let bytes = count.saturating_mul(size);
    // SAFETY: the program's own call. Too large a product is refused by either function.
    unsafe {
        match REALLOCARRAY.find() {
            Some(next) if REALLOCARRAY.is_allocators_own() => resize::<B>(old, bytes, site, || next(old, count, size)),
            // glibc's calls whichever `realloc` comes first, which may be the program's own.
            Some(next) => next(old, count, size),
            None => realloc_at::<B>(old, bytes, site),
        }
    }
}

#[inline(always)]
pub fn resize<B: Backend>(old: Block, size: usize, site: &CallSite, call: impl FnOnce() -> Block) -> Block {
    let thread = Thread::current();
    let resizing = if thread.is_inside_allocator(site) { None } else { report_resize::<B>(thread, old as usize, size) };
    let Some(resizing) = resizing else { return allocate::<B>(size, site, call) };
    let is_wanted = B::wants_block(thread, size);
    let new = thread.enter_allocator(site, call);
    // Asked for no bytes, an allocator may free the block and return null.
    if new.is_null() && size != 0 {
        B::resize_failed(thread, resizing, old as usize);
    } else {
        B::resized(thread, resizing, (is_wanted && !new.is_null()).then_some((new as usize, size)), site);
    }
    new
}
