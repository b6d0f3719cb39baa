//! Reading the live stack, and never an address that has not been shown to be mapped.

use core::ops::Range;

use heft_unwind::StackMemory;

use crate::sys;

const PROBE_STEP: u64 = sys::SMALLEST_PAGE as u64;
/// A stack pointer further than this below the known part is taken to be on some other stack. The kernel leaves at
/// least twice as much unmapped below the top of the main stack, so a probe towards another stack never grows that one.
const MAX_EXTENSION: u64 = 64 << 20;

/// What is known of the memory under one thread's frames.
///
/// The thread's own stack stays mapped for as long as it lives, so what is proved of it is kept. A coroutine's or a
/// signal handler's stack may be gone by the next walk, so its pages are probed each time.
#[derive(Default)]
pub struct LiveStack {
    own_start: u64,
    /// The offset from `own_start` of the last word that is known to be readable, plus one.
    own_span: u64,
    /// The own stack is known not to reach below this.
    floor: u64,
    is_main: bool,
    /// A page elsewhere that this walk has found to be readable.
    probed: Range<u64>,
}

impl LiveStack {
    /// `top` is a readable address in the thread's own stack, above all its frames.
    pub fn new(top: usize) -> Self {
        let own_start = top as u64 & !(PROBE_STEP - 1);
        Self { own_start, own_span: PROBE_STEP - 7, floor: 0, is_main: false, probed: 0..0 }
    }

    /// For the stack that the kernel made.
    pub fn main(top: usize) -> Self {
        Self { is_main: true, ..Self::new(top) }
    }

    /// Prepares for a walk from `sp`, just under which lies the caller's return address.
    #[inline(always)]
    pub fn begin(&mut self, sp: u64) {
        let page = (sp - 8) & !(PROBE_STEP - 1);
        self.probed = page..page + PROBE_STEP;
        if page < self.own_start && page >= self.floor {
            self.extend_own_stack(page);
        }
    }

    #[cold]
    fn extend_own_stack(&mut self, page: u64) {
        if self.own_start - page > MAX_EXTENSION {
            return;
        }
        while self.own_start > page {
            // Where seccomp forbids probing: nothing but the main stack lies in the room that is kept free for it.
            if !sys::probe(self.own_start - PROBE_STEP).unwrap_or(self.is_main && self.own_span < MAX_EXTENSION) {
                self.floor = self.own_start;
                return;
            }
            self.own_start -= PROBE_STEP;
            self.own_span += PROBE_STEP;
        }
    }
}

impl StackMemory for LiveStack {
    #[inline(always)]
    fn knows(&self, address: u64) -> bool {
        address.wrapping_sub(self.own_start) < self.own_span
    }

    #[inline(always)]
    unsafe fn read_known(&self, address: u64) -> u64 {
        // SAFETY: the whole word lies in the proved part of this thread's stack.
        unsafe { (address as *const u64).read_unaligned() }
    }

    #[cold]
    fn read_unknown(&mut self, address: u64) -> Option<u64> {
        if !address.is_multiple_of(8) || address < PROBE_STEP {
            return None;
        }
        if !self.probed.contains(&address) {
            if !sys::is_readable(address) {
                return None;
            }
            let page = address & !(PROBE_STEP - 1);
            self.probed = page..page + PROBE_STEP;
        }
        // SAFETY: the word is aligned, and its page has been shown to be readable.
        Some(unsafe { (address as *const u64).read_volatile() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_page_ends_the_own_stack() {
        let page = sys::page_size();
        let base = sys::map_private(4 * page).unwrap().as_ptr() as usize;
        // SAFETY: nothing uses the page.
        assert!(unsafe { sys::protect_page(base + page, libc::PROT_NONE) });
        let [other, guard, own] = [0, 1, 2].map(|index| (base + index * page) as u64 + 64);
        let mut stack = LiveStack::new(base + 3 * page);
        stack.begin(other);
        assert_eq!([other, guard, own].map(|address| stack.knows(address)), [false, false, true]);
        assert_eq!([other, guard, own, 0].map(|address| stack.read(address)), [Some(0), None, Some(0), None]);
    }
}
