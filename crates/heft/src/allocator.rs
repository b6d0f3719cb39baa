//! heft's own allocator: the system's, which ends heft with a clear error when it refuses a block.
//!
//! It asks for no huge pages. A virtual machine may take milliseconds to back each, which is more than large tables gain.

use std::alloc::{GlobalAlloc, Layout, System};

pub struct Allocator;

/// For recording. By default glibc stops mapping large blocks once it has freed one, and each table that then grows
/// leaves a hole that counts in heft's RSS. The arrays of the table of blocks stay below this size.
pub fn map_large_blocks() {
    map_blocks_from(256 << 10);
}

/// For a query, whose large columns come and go. Mapping each anew would cost a fault for every page.
pub fn reuse_large_blocks() {
    map_blocks_from(32 << 20);
}

fn map_blocks_from(bytes: i32) {
    // SAFETY: it has no preconditions.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, bytes);
        // Many of the largest blocks may be freed at the top of a heap before it shrinks.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 * bytes);
    }
}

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
