//! What `heft.h` and the crate `heft-alloc` call, through weak references, for allocators that heft cannot see.
//!
//! Programs are built against these, so their names and signatures must stay.

use core::ffi::{CStr, c_void};

use super::malloc::{Block, allocate, needs_to_see_free, report_free, resize};
use crate::arch::CallSite;
use crate::backend::Backend;
use crate::next;
use crate::thread::Thread;

pub const NAMES: [&CStr; 3] = [c"heft_hook_allocated", c"heft_hook_freeing", c"heft_hook_serve"];

pub unsafe extern "C" fn allocated_at<B: Backend>(block: Block, size: usize, site: &CallSite) {
    allocate::<B>(size, site, || block);
}

/// Records the block that `serve` returns, in place of `old` unless that is null, and nothing that it does meanwhile.
pub unsafe extern "C" fn serve_at<B: Backend>(
    old: Block,
    size: usize,
    serve: unsafe extern "C" fn(*mut c_void) -> Block,
    state: *mut c_void,
    site: &CallSite,
) -> Block {
    next::note_allocator_may_nest();
    // SAFETY: the program vouches for the function and its argument.
    resize::<B>(old, size, site, || unsafe { serve(state) })
}

#[inline(always)]
pub unsafe fn freeing<B: Backend>(block: Block) {
    if needs_to_see_free(block) {
        report_free::<B>(Thread::current(), block as usize);
    }
}
