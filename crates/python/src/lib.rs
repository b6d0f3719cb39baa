//! CPython's memory in, frames, names and lines out.
//!
//! This runs inside `malloc` as well as in the recorder, so it never locks, allocates or panics. It reads only through
//! [`Memory`], and takes whatever it finds there to be possibly stale.
//!
//! No item here is stable.
#![cfg_attr(not(test), no_std)]
#![doc(hidden)]

mod code;
mod frames;
mod interpreter;
mod layout;
mod lines;

pub use code::{Code, Text};
pub use frames::{Frame, RawFrame};
pub use interpreter::Interpreter;
pub use layout::{Layout, NEWEST, OLDEST, Version};
pub use lines::line_ranges;

/// The memory of a process.
pub trait Memory {
    /// `None` unless all of the bytes can be read.
    fn bytes(&mut self, address: u64, length: usize) -> Option<&[u8]>;

    /// The word at an offset in a structure.
    #[inline(always)]
    fn word(&mut self, base: u64, offset: u16) -> Option<u64> {
        Some(u64::from_ne_bytes(*self.bytes(base.wrapping_add(offset.into()), 8)?.first_chunk()?))
    }

    fn half_word(&mut self, base: u64, offset: u16) -> Option<u32> {
        Some(u32::from_ne_bytes(*self.bytes(base.wrapping_add(offset.into()), 4)?.first_chunk()?))
    }
}

/// For frames whose process has run on since they were copied.
pub struct NoMemory;

impl Memory for NoMemory {
    fn bytes(&mut self, _: u64, _: usize) -> Option<&[u8]> {
        None
    }
}

/// Freed code objects are counted in this many groups, by their addresses.
pub const CODE_GROUPS: usize = 256;

#[inline(always)]
pub fn code_hash(address: u64) -> usize {
    (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}
