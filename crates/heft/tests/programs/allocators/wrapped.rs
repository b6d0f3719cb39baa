//! After a line of input, allocates known amounts from the system's allocator, or from a jemalloc that is linked in.

use std::alloc::{GlobalAlloc, Layout};
use std::hint::black_box;

struct Jemalloc;

unsafe extern "C" {
    fn mallocx(size: usize, flags: i32) -> *mut u8;
    fn dallocx(block: *mut u8, flags: i32);
    fn prctl(option: i32, ...) -> i32;
}

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { mallocx(layout.size(), layout.align().ilog2() as i32) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { dallocx(block, 0) }
    }
}

#[cfg(not(jemalloc))]
use std::alloc::System as Inner;
#[cfg(jemalloc)]
use Jemalloc as Inner;

#[global_allocator]
static ALLOCATOR: heft_alloc::Profiled<Inner> = heft_alloc::Profiled(Inner);

#[inline(never)]
fn keep() {
    let mut grown = black_box(vec![0_u8; 1000]);
    grown.reserve_exact(4000);
    std::mem::forget(black_box(grown));
}

#[inline(never)]
fn churn() {
    (0..100_000).for_each(|_| drop(black_box(Vec::<u8>::with_capacity(1000))));
}

fn main() {
    const PR_SET_PTRACER: i32 = 0x5961_6d61;
    unsafe { prctl(PR_SET_PTRACER, -1_i64) };
    println!("ready");
    _ = std::io::stdin().read_line(&mut String::new());
    keep();
    churn();
}
