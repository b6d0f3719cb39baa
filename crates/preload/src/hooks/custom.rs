//! What `heft.h` and the crate `heft-alloc` call, through weak references, for allocators that heft cannot see.
//!
//! Programs are built against these, so their names and signatures must stay.

use core::ffi::{CStr, c_void};

use super::malloc::{Block, allocate, needs_to_see_free, resize};
use crate::arch::CallSite;
use crate::events;
use crate::thread::Thread;

pub(crate) const NAMES: [&CStr; 3] = [c"heft_hook_allocated", c"heft_hook_freeing", c"heft_hook_serve"];

export_with_site! {
    heft_hook_allocated => allocated_at, 2;
    heft_hook_serve => serve_at, 4;
}

extern "C" fn allocated_at(block: Block, size: usize, site: &CallSite) {
    allocate(size, site, || block);
}

/// Records the block that `serve` returns, in place of `old` unless that is null, and nothing that it does meanwhile.
unsafe extern "C" fn serve_at(
    old: Block,
    size: usize,
    serve: unsafe extern "C" fn(*mut c_void) -> Block,
    state: *mut c_void,
    site: &CallSite,
) -> Block {
    // SAFETY: the program vouches for the function and its argument.
    resize(old, size, site, || unsafe { serve(state) })
}

#[cfg_attr(shared_object, unsafe(no_mangle))]
pub extern "C" fn heft_hook_freeing(block: Block) {
    if needs_to_see_free(block) {
        events::freeing(Thread::current(), block as usize);
    }
}
