//! The program's memory, read only where a system call has shown it to be mapped.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heft_python::Memory;

use crate::sys;

const PAGE: u64 = sys::SMALLEST_PAGE as u64;
const PLACES: usize = 512;
/// Above this lie tags and the kernel.
const USER_SPACE_END: u64 = 1 << 56;

/// The numbers of pages that have been found readable, plus one, each in the place that its low bits give.
static READABLE: [AtomicU64; PLACES] = [const { AtomicU64::new(0) }; PLACES];

pub struct Checked;

#[inline(always)]
fn is_readable(page: u64) -> bool {
    #[cold]
    fn probe(page: u64) -> bool {
        let is_readable = (1..USER_SPACE_END / PAGE).contains(&page) && sys::is_readable(page * PAGE);
        if is_readable {
            READABLE[page as usize % PLACES].store(page + 1, Relaxed);
        }
        is_readable
    }
    READABLE[page as usize % PLACES].load(Relaxed) == page + 1 || probe(page)
}

impl Memory for Checked {
    #[inline(always)]
    fn bytes(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let (first, last) = (address / PAGE, address.checked_add((length as u64).saturating_sub(1))? / PAGE);
        let is_readable = is_readable(first) && (first == last || (first + 1..=last).all(is_readable));
        // SAFETY: all of its pages have been shown to be readable, and no hook has seen them unmapped since.
        is_readable.then(|| unsafe { core::slice::from_raw_parts(address as *const u8, length) })
    }
}

/// For pages that are about to be unmapped.
pub fn forget([start, length]: [u64; 2]) {
    let pages = start / PAGE..start.saturating_add(length).div_ceil(PAGE);
    for page in pages.clone().take(PLACES) {
        let place = &READABLE[page as usize % PLACES];
        if pages.contains(&place.load(Relaxed).wrapping_sub(1)) {
            place.store(0, Relaxed);
        }
    }
}

pub fn forget_all() {
    forget([0, USER_SPACE_END]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_read_only_while_it_is_mapped() {
        let (page, mut memory) = (sys::page_size(), Checked);
        let start = sys::map_private(2 * page).unwrap().as_ptr() as u64;
        let across = start + page as u64 - 4;
        assert_eq!([across, 0, 8, u64::MAX - 3].map(|address| memory.word(address, 0)), [Some(0), None, None, None]);
        forget([start + page as u64, page as u64]);
        // SAFETY: nothing uses the page.
        assert!(unsafe { sys::protect_page(start as usize + page, libc::PROT_NONE) });
        assert_eq!([start, across].map(|address| memory.word(address, 0)), [Some(0), None]);
    }
}
