//! The functions that `libheft.so` exports. Each has the contract of the function that it stands in for.

pub mod cpp;
pub mod exec;
pub mod libraries;
pub mod lifecycle;
pub mod malloc;
pub mod mmap;

use crate::next::Slot;

pub(crate) fn slots() -> impl Iterator<Item = &'static Slot> {
    [malloc::SLOTS, cpp::NEW_SLOTS, cpp::DELETE_SLOTS, mmap::SLOTS, exec::SLOTS, libraries::SLOTS, lifecycle::SLOTS]
        .into_iter()
        .flatten()
        .copied()
}
