//! heft's own allocator: the system's, with huge pages for large tables.
//!
//! The recorder and the query look rows up at random in tables of many megabytes, where small pages make nearly every
//! lookup miss the TLB.

use std::alloc::{GlobalAlloc, Layout, System};

use rustix::mm::{Advice, madvise};

const HUGE_PAGE: usize = 2 << 20;

pub struct HugePages;

/// Also ends heft, with a clear error, if the block was refused.
fn advise(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        crate::out_of_memory::give_up();
    }
    if size >= HUGE_PAGE {
        let offset = block.addr() % rustix::param::page_size();
        // SAFETY: the advice changes no contents, of the block or of its neighbours.
        _ = unsafe { madvise(block.wrapping_sub(offset).cast(), offset + size, Advice::LinuxHugepage) };
    }
    block
}

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's own request.
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's own request.
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's own request.
        advise(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's own request.
        unsafe { System.dealloc(block, layout) }
    }
}
