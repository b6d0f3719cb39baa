//! Hiding the latency of memory, which is most of the time that a large heap takes.

/// Asks the CPU to start loading an address, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

/// Starts to load an element, which need not exist.
#[inline(always)]
pub(crate) fn prefetch_at<T>(slice: &[T], index: usize) {
    prefetch(slice.as_ptr().wrapping_add(index));
}

/// Has the kernel give pages to a vector's spare room. The returned function can run on another thread.
pub(crate) fn populate<T>(vector: &mut Vec<T>) -> impl FnOnce() + Send + use<T> {
    let (room, page) = (vector.spare_capacity_mut().as_ptr_range(), rustix::param::page_size());
    let (start, end) = (room.start.addr().next_multiple_of(page), room.end.addr() / page * page);
    // SAFETY: the advice changes no contents, whatever is there by then.
    move || _ = unsafe { libc::madvise(start as *mut _, end.saturating_sub(start), libc::MADV_POPULATE_WRITE) }
}
