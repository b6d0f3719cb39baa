//! Finding the stack of a call. Threads borrow unwinders from a fixed pool, so their number costs no memory.

use core::sync::atomic::Ordering::Acquire;
use core::sync::atomic::{AtomicPtr, Ordering::AcqRel};

use heft_unwind::{RecentStacks, Walked};

use super::sampling;
use super::stacks::{self, Stack};
use super::threads::thread_number;
use crate::arch::CallSite;
use crate::hooks::cpp;
use crate::lock::{Holdable, Lock, Repair};
use crate::thread::Thread;
use crate::unwinding::{CodeMap, Unloading, Unwinder};
use crate::{loader, next, sys};

/// More than can run at once on most machines. Further threads wait for one.
const WALKERS: usize = 64;
/// A walk that reaches the root can be reused by the next, so it goes deeper than a dump keeps.
const WALK_DEPTH: usize = 512;
/// How many frames each tool keeps.
const JEMALLOC_DEPTH: usize = 128;
const GPERFTOOLS_DEPTH: usize = 32;

static POOL: [Lock<Option<Walker>>; WALKERS] = [const { Lock::new(None) }; WALKERS];
static CODE: AtomicPtr<CodeMap> = AtomicPtr::new(core::ptr::null_mut());

struct Walker {
    unwinder: Unwinder,
    /// The thread and the epoch of the code that it was last used for.
    last_use: Option<(u32, u32)>,
    /// By the unwinder's numbers.
    remembered: &'static mut [Option<&'static Stack>; RecentStacks::CAPACITY],
}

impl Repair for Option<Walker> {
    /// A walker that changes hands forgets all its stacks.
    fn repair(&mut self) {
        if let Some(walker) = self {
            walker.last_use = None;
        }
    }
}

pub fn locks() -> impl Iterator<Item = &'static dyn Holdable> {
    POOL.iter().map(|walker| walker as &dyn Holdable)
}

fn code() -> Option<&'static CodeMap> {
    if CODE.load(Acquire).is_null() {
        _ = CODE.compare_exchange(
            core::ptr::null_mut(),
            sys::map_private(size_of::<CodeMap>())?.cast().as_ptr(),
            AcqRel,
            Acquire,
        );
    }
    // SAFETY: zeroes are valid, and the mapping is never unmapped.
    unsafe { CODE.load(Acquire).as_ref() }
}

pub fn unloading(how: Unloading) {
    // SAFETY: as in `code`.
    if let Some(code) = unsafe { CODE.load(Acquire).as_ref() } {
        code.forget_unloaded(how, |_| ());
    }
}

/// `None` if there is no memory for it.
#[inline(always)]
pub fn stack_at(thread: &Thread, site: &CallSite) -> Option<&'static Stack> {
    let (code, number) = (code()?, thread_number(thread));
    let walk = |walker: &mut Option<Walker>| {
        if walker.is_none() {
            // SAFETY: zeroes are an array of `None`, and the mapping is never unmapped.
            let remembered = unsafe { sys::map_private(size_of::<usize>() * RecentStacks::CAPACITY)?.cast().as_mut() };
            sys::without_signals(|| {
                *walker = Some(Walker { unwinder: Unwinder::new(&mut []), last_use: None, remembered })
            });
        }
        walker.as_mut()?.stack_at(site, code, number)
    };
    let own = number as usize % WALKERS;
    POOL[own..]
        .iter()
        .chain(&POOL[..own])
        .find_map(|walker| walker.try_with(walk))
        .unwrap_or_else(|| POOL[own].with(walk))
}

/// Whether a return address is in some `operator new`, or in the hook that called it.
fn is_operator_new(address: u64) -> bool {
    loader::is_hefts_code(address)
        || next::is_allocators_code(address)
        || cpp::NEW_SLOTS.iter().any(|form| form.is_returned_to_by(address))
}

impl Walker {
    fn stack_at(&mut self, site: &CallSite, code: &CodeMap, thread: u32) -> Option<&'static Stack> {
        let this_use = Some((thread, code.epoch()));
        if core::mem::replace(&mut self.last_use, this_use) != this_use {
            self.unwinder.adopt();
        }
        if let Some(number) = self.unwinder.recall(site) {
            return self.remembered[usize::from(number)];
        }
        let finish = |remembered: &mut &mut [_; RecentStacks::CAPACITY], walk: &Walked<'_>, number: Option<u8>| {
            let own = walk.frames.iter().rev().take_while(|frame| is_operator_new(frame.return_address())).count();
            let (end, depth) = (
                walk.frames.len() - own,
                if sampling::is_jemalloc_style() { JEMALLOC_DEPTH } else { GPERFTOOLS_DEPTH },
            );
            let stack = stacks::intern(&walk.frames[end.saturating_sub(depth)..end]);
            if let Some(number) = number {
                remembered[usize::from(number)] = stack;
            }
            stack
        };
        self.unwinder.walk((site, WALK_DEPTH, true), code, &mut self.remembered, |_, _| (), finish)
    }
}
