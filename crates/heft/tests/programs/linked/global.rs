//! Live at the end: `keep` 64,000 bytes, `keep_aligned` 40,960, `keep_zeroed` 5,000, `grow` 1,048,576 and `churn` none.

use std::hint::black_box;
use std::mem::forget;

#[global_allocator]
#[cfg(feature = "tikv-jemallocator")]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;
#[global_allocator]
#[cfg(feature = "mimalloc")]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[repr(align(4096))]
struct Page(#[allow(dead_code)] u8);

#[inline(never)]
fn keep() {
    for _ in 0..1000 {
        forget(black_box(Box::new([1_u8; 64])));
    }
}

#[inline(never)]
fn keep_aligned() {
    for _ in 0..10 {
        forget(black_box(Box::new(Page(1))));
    }
}

#[inline(never)]
fn keep_zeroed() {
    forget(black_box(vec![0_u8; 5000]));
}

#[inline(never)]
fn grow() {
    let mut bytes = Vec::new();
    for _ in 0..1 << 20 {
        black_box(&mut bytes).push(1_u8);
    }
    forget(bytes);
}

#[inline(never)]
fn churn() {
    for _ in 0..1_000_000 {
        drop(black_box(Box::new([1_u8; 100])));
    }
}

fn main() {
    let thread = std::thread::spawn(churn);
    keep();
    keep_aligned();
    keep_zeroed();
    grow();
    thread.join().unwrap();
}
