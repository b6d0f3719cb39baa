//! heft's own allocator: the system's, which ends heft with a clear error when it refuses a block.
//!
//! It asks for no huge pages. A virtual machine may take milliseconds to back each, which is more than large tables gain.

use std::alloc::{GlobalAlloc, Layout, System};

pub struct Allocator;

fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        crate::out_of_memory::give_up();
    }
    block
}

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's own request.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's own request.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's own request.
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's own request.
        unsafe { System.dealloc(block, layout) }
    }
}
