//! Changing dynamic symbols, so that later lookups find something else.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::symbols::Symbol;
use crate::sys;

impl Symbol {
    /// Makes the loader pass these definitions over from now on, as it does any whose value is zero.
    pub fn hide_all(symbols: impl Iterator<Item = Self>) {
        let mut open = None;
        for symbol in symbols {
            symbol.set_value(0, &mut open);
        }
    }

    /// Makes later lookups that end at this definition yield `function`.
    pub fn redirect(self, function: usize) -> bool {
        self.set_value((function as u64).wrapping_sub(self.owner.bias), &mut None)
    }

    /// `open` is the page of the last change, which often serves for the next.
    fn set_value(self, value: u64, open: &mut Option<WritablePage>) -> bool {
        // SAFETY: the entry is in a loaded table.
        let field = unsafe { &raw mut (*self.entry).st_value };
        let page = field as usize & !(sys::page_size() - 1);
        if open.as_ref().is_none_or(|open| open.start != page) {
            let rights = self.owner.object().and_then(|object| object.protection_at(field as u64));
            *open = rights.and_then(|rights| WritablePage::open(page, rights));
        }
        // SAFETY: the field is aligned, and its page is writable.
        open.as_ref().map(|_| unsafe { AtomicU64::from_ptr(field) }.store(value, Relaxed)).is_some()
    }
}

/// A page that gets its own rights back when this is dropped.
struct WritablePage {
    start: usize,
    rights: i32,
}

impl WritablePage {
    fn open(start: usize, rights: i32) -> Option<Self> {
        // SAFETY: the page only gains a right.
        unsafe { sys::protect_page(start, rights | libc::PROT_WRITE) }.then(|| Self { start, rights })
    }
}

impl Drop for WritablePage {
    fn drop(&mut self) {
        // SAFETY: those are the rights that it had.
        unsafe { sys::protect_page(self.start, self.rights) };
    }
}
