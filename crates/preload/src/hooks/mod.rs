//! The hooks that all three libraries have. Each has the contract of the function that it stands in for.

pub mod cpp;
pub mod custom;
pub mod exports;
pub mod jumps;
pub mod libraries;
pub mod malloc;
pub mod mmap;
pub mod sandbox;
pub mod sanitizers;

use crate::next::Slot;

/// The functions that these hooks forward to.
pub fn slots() -> impl Iterator<Item = &'static Slot> {
    let always = [malloc::SLOTS, mmap::SLOTS, jumps::SLOTS, sandbox::SLOTS, sanitizers::SLOTS];
    always.into_iter().flatten().copied().chain(optional_slots())
}

/// Those that a process may start without.
pub fn optional_slots() -> impl Iterator<Item = &'static Slot> {
    [cpp::NEW_SLOTS, cpp::DELETE_SLOTS, libraries::SLOTS].into_iter().flatten().copied()
}
