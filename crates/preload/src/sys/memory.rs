//! Mapping memory of heft's own, and probing the program's.

use core::ptr::{NonNull, from_ref};

use crate::arch::syscall;

pub fn page_size() -> usize {
    // SAFETY: the kernel always supplies this entry, so errno is left alone.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

/// Whether the word at a non-zero `address` can be read.
pub fn is_readable(address: u64) -> bool {
    // SAFETY: the kernel copies the signal set in before it rejects the operation, so nothing changes. Sandboxes allow
    // this call, and it needs no descriptor.
    unsafe { syscall(libc::SYS_rt_sigprocmask, [usize::MAX, address as usize, 0, 8]) == -(libc::EINVAL as isize) }
}

/// Whether the aligned word at `address` can be written.
pub fn is_writable(address: u64) -> bool {
    let operation = (libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG) as usize;
    let (nobody, add_zero) = (0_u32, (libc::FUTEX_OP_ADD as usize) << 28);
    // SAFETY: the kernel adds zero atomically, and no thread waits on these words.
    unsafe { syscall(libc::SYS_futex, [from_ref(&nobody) as usize, operation, 0, 0, address as usize, add_zero]) >= 0 }
}

pub(super) fn map(bytes: usize, flags: i32, descriptor: isize) -> Option<NonNull<u8>> {
    // The right to write implies reading. Asked for alone, it keeps heft's memory from merging with the program's
    // mappings, and lets the recorder tell them apart.
    let protection = libc::PROT_WRITE as usize;
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let address = unsafe { syscall(libc::SYS_mmap, [0, bytes, protection, flags as usize, descriptor as usize, 0]) };
    NonNull::new(address.max(0) as *mut u8)
}

/// Zeroed memory of heft's own.
pub fn map_private(bytes: usize) -> Option<NonNull<u8>> {
    map(bytes, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)
}

/// Zeroed memory of heft's own, which is zeroed again in a forked child.
pub fn map_wiped_on_fork(bytes: usize) -> Option<NonNull<u8>> {
    let memory = map_private(bytes)?;
    // SAFETY: the memory is new, and the caller expects the wiping.
    unsafe {
        // A huge page would make all of it resident, however sparse its use.
        advise(memory, bytes, libc::MADV_NOHUGEPAGE);
        advise(memory, bytes, libc::MADV_WIPEONFORK).then_some(memory)
    }
}

/// # Safety
/// Nothing may use the range afterwards.
pub unsafe fn unmap(start: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller vouches for the range.
    unsafe { syscall(libc::SYS_munmap, [start.as_ptr() as usize, bytes]) };
}

/// # Safety
/// The range must be heft's own, and its users ready for what the advice does.
pub unsafe fn advise(start: NonNull<u8>, bytes: usize, advice: i32) -> bool {
    // SAFETY: the caller vouches for the range.
    unsafe { syscall(libc::SYS_madvise, [start.as_ptr() as usize, bytes, advice as usize]) == 0 }
}

/// Changes the protection of the page that holds `address`.
///
/// # Safety
/// The page must keep every right that something relies on.
pub unsafe fn protect_page(address: usize, protection: i32) -> bool {
    // SAFETY: the caller vouches for the protection.
    unsafe { syscall(libc::SYS_mprotect, [address & !(page_size() - 1), 1, protection as usize]) == 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probe_tells_readable_pages_from_others() {
        let page = map_private(1).unwrap().as_ptr() as usize;
        assert!(is_readable(page as u64));
        // SAFETY: nothing uses the page.
        assert!(unsafe { protect_page(page, libc::PROT_NONE) });
        assert!(!is_readable(page as u64));
        assert!(!is_readable(u64::MAX - 7));
    }
}
