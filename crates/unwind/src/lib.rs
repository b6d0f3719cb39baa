//! Registers and stack memory in, return addresses out.
//!
//! This runs inside `malloc`, on whatever stack the program has left, so it never locks, allocates or panics, and it
//! reads stack memory only through [`StackMemory`].
//!
//! [`Tables`] turns a library's `.eh_frame` into a one-word [`Rule`] for an address, [`TieredCache`] remembers rules,
//! and [`Walker`] applies them, reusing what still stands of the thread's last stack. [`RecentStacks`] spares the
//! walk for a stack that comes again.
#![cfg_attr(not(test), no_std)]

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod cache;
pub mod cfi;
mod recent;
mod recent_rules;
mod rule;
mod shared;
mod tiered;
mod walker;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
use aarch64 as cpu;
pub use cfi::{Section, Tables};
pub use cpu::{Link, without_signature};
pub use recent::RecentStacks;
#[doc(hidden)]
pub use recent_rules::RecentRules;
pub use rule::Rule;
#[doc(hidden)]
pub use shared::SharedRules;
pub use tiered::TieredCache;
pub use walker::{Frame, NeedsRoom, Walked, Walker};
#[cfg(target_arch = "x86_64")]
use x86_64 as cpu;

/// The registers that unwinding needs, as they are in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// One past the instruction in progress. For an interrupted frame that is its program counter plus one.
    /// It is as the stack holds it, perhaps signed.
    pub return_address: u64,
    pub sp: u64,
    pub fp: u64,
    pub link: Link,
}

impl Registers {
    /// For a frame that is making a call.
    #[inline(always)]
    pub fn new(return_address: u64, sp: u64, fp: u64) -> Self {
        Self { return_address, sp, fp, link: Link::default() }
    }
}

/// The memory of a thread's stack, live or copied.
pub trait StackMemory {
    /// Whether the word at `address` is readable, and will stay so.
    fn knows(&self, address: u64) -> bool;

    /// # Safety
    /// [`Self::knows`] must have been true of `address`.
    unsafe fn read_known(&self, address: u64) -> u64;

    /// The word at an address that is not known, if it can be shown to be readable for now.
    fn read_unknown(&mut self, _address: u64) -> Option<u64> {
        None
    }

    #[inline(always)]
    fn read(&mut self, address: u64) -> Option<u64> {
        // SAFETY: the address is known.
        if self.knows(address) { Some(unsafe { self.read_known(address) }) } else { self.read_unknown(address) }
    }
}

/// The code of a process.
pub trait Code {
    /// How to leave the frame that `return_address` returns to.
    fn rule(&mut self, return_address: u64) -> Rule;

    /// Whether there may be code at an address that came from a frame pointer, which nothing vouches for.
    fn is_plausible(&mut self, return_address: u64) -> bool;
}

/// The result of applying a [`Rule`].
enum Step {
    Caller(Caller),
    /// This is the thread's first frame.
    Outermost,
    Stuck,
}

/// A caller's registers, and where they were read.
#[derive(Clone, Copy)]
struct Caller {
    registers: Registers,
    /// 0 if the step read more than these two slots, so that it cannot be checked by them.
    return_slot: u64,
    /// 0 if the callee left the frame pointer alone.
    fp_slot: u64,
}
