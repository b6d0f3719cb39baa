//! Mapping memory of heft's own, and probing the program's.

use core::ptr::{NonNull, from_ref};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::gate::{REFUSED, syscall};

/// No page is smaller, so one probe proves this much.
pub const SMALLEST_PAGE: usize = 4096;

static WAS_PROBE_REFUSED: AtomicBool = AtomicBool::new(false);
static WAS_MAPPING_REFUSED: AtomicBool = AtomicBool::new(false);

pub fn page_size() -> usize {
    // SAFETY: the kernel always supplies this entry, so errno is left alone.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

/// Whether the word at a non-zero `address` can be read. `None` if seccomp filters forbid both ways of asking.
pub fn probe(address: u64) -> Option<bool> {
    // SAFETY: the kernel copies the signal set in before it rejects the operation, so nothing changes. Most sandboxes
    // allow this call, and it needs no descriptor.
    let result = match unsafe { syscall(libc::SYS_rt_sigprocmask, [usize::MAX, address as usize, 0, 8]) } {
        // The value does not matter.
        REFUSED => compare_word(address & !3, u32::MAX),
        result => result,
    };
    if result == REFUSED {
        WAS_PROBE_REFUSED.store(true, Relaxed);
        return None;
    }
    Some([libc::EINVAL, libc::EAGAIN, libc::ETIMEDOUT].contains(&(-result as i32)))
}

pub fn is_readable(address: u64) -> bool {
    probe(address) == Some(true)
}

pub fn was_probe_refused() -> bool {
    WAS_PROBE_REFUSED.load(Relaxed)
}

/// Whether a 32-bit word, which may be unmapped at any moment, holds `value`. `None` if the kernel will not say.
pub fn word_holds(address: u64, value: u32) -> Option<bool> {
    match -compare_word(address, value) as i32 {
        libc::ETIMEDOUT => Some(true),
        libc::EAGAIN | libc::EFAULT => Some(false),
        _ => None,
    }
}

/// Waits on a futex until a time that is long past, as glibc's timed waits may.
fn compare_word(address: u64, value: u32) -> isize {
    let (operation, past) =
        (libc::FUTEX_WAIT_BITSET | libc::FUTEX_PRIVATE_FLAG, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    let arguments =
        [address as usize, operation as usize, value as usize, from_ref(&past) as usize, 0, u32::MAX as usize];
    // SAFETY: the kernel only reads the word, and reports a bad address.
    unsafe { syscall(libc::SYS_futex, arguments) }
}

/// Whether the aligned word at `address` can be written.
pub fn is_writable(address: u64) -> bool {
    let operation = (libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG) as usize;
    let (nobody, add_zero) = (0_u32, (libc::FUTEX_OP_ADD as usize) << 28);
    // SAFETY: the kernel adds zero atomically, and no thread waits on these words.
    unsafe { syscall(libc::SYS_futex, [from_ref(&nobody) as usize, operation, 0, 0, address as usize, add_zero]) >= 0 }
}

pub(super) fn map(bytes: usize, flags: i32, descriptor: isize) -> Option<NonNull<u8>> {
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let map = |rights: i32, flags: i32| unsafe {
        syscall(libc::SYS_mmap, [0, bytes, rights as usize, flags as usize, descriptor as usize, 0])
    };
    // The right to write implies reading. Asked for alone, it keeps heft's memory from merging with the program's
    // mappings, and lets the recorder tell them apart.
    let mut address = map(libc::PROT_WRITE, flags);
    if address == REFUSED {
        // A filter may allow just what `malloc` asks for.
        address = map(libc::PROT_READ | libc::PROT_WRITE, flags & !libc::MAP_NORESERVE);
    }
    if address == REFUSED {
        WAS_MAPPING_REFUSED.store(true, Relaxed);
    }
    NonNull::new(address.max(0) as *mut u8)
}

/// Zeroed memory at `hint`, if that is free, and otherwise wherever the kernel chooses.
pub fn map_near(hint: u64, bytes: usize) -> Option<NonNull<u8>> {
    map_with(hint as usize & !(page_size() - 1), bytes, libc::PROT_READ | libc::PROT_WRITE, libc::MAP_ANONYMOUS, -1)
}

pub(super) fn map_with(hint: usize, bytes: usize, rights: i32, flags: i32, descriptor: isize) -> Option<NonNull<u8>> {
    let arguments = [hint, bytes, rights as usize, (flags | libc::MAP_PRIVATE) as usize, descriptor as usize, 0];
    // SAFETY: a mere hint never replaces a mapping.
    NonNull::new(unsafe { syscall(libc::SYS_mmap, arguments) }.max(0) as *mut u8)
}

/// Tries it out.
pub fn can_map() -> bool {
    // SAFETY: nothing uses the page.
    map_private(1).map(|page| unsafe { unmap(page, 1) }).is_some()
}

pub fn was_mapping_refused() -> bool {
    WAS_MAPPING_REFUSED.load(Relaxed)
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
    unsafe { protect(address as u64..address as u64 + 1, protection) }
}

/// The same for all the pages that a range touches.
///
/// # Safety
/// As for [`protect_page`].
pub unsafe fn protect(range: core::ops::Range<u64>, protection: i32) -> bool {
    let start = range.start as usize & !(page_size() - 1);
    // SAFETY: the caller vouches for the protection.
    unsafe { syscall(libc::SYS_mprotect, [start, range.end as usize - start, protection as usize]) == 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probe_tells_readable_pages_from_others() {
        let page = map_private(1).unwrap().as_ptr() as usize;
        assert!(is_readable(page as u64));
        assert_eq!([0, 1].map(|value| word_holds(page as u64, value)), [Some(true), Some(false)]);
        // SAFETY: nothing uses the page.
        assert!(unsafe { protect_page(page, libc::PROT_NONE) });
        assert!(!is_readable(page as u64));
        assert_eq!(word_holds(page as u64, 0), Some(false));
        assert!(!is_readable(u64::MAX - 7));
    }
}
