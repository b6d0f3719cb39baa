//! The functions that `libheft.so` exports. Each has the contract of the function that it stands in for.

pub mod cpp;
pub mod custom;
pub mod exec;
pub mod heap_profiler;
pub mod libraries;
pub mod lifecycle;
pub mod mallctl;
pub mod malloc;
pub mod mmap;

use crate::next::Slot;

pub(crate) fn slots() -> impl Iterator<Item = &'static Slot> {
    let own =
        if crate::IS_STANDALONE { [heap_profiler::SLOTS, mallctl::SLOTS] } else { [exec::SLOTS, lifecycle::SLOTS] };
    [malloc::SLOTS, cpp::NEW_SLOTS, cpp::DELETE_SLOTS, mmap::SLOTS, libraries::SLOTS]
        .into_iter()
        .chain(own)
        .flatten()
        .copied()
}
