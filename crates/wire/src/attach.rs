//! What the recorder and the library say to each other when heft attaches to a running process.

use core::ops::Range;

/// The library's `extern "C" fn(request: &Request, base: usize, region: c_int) -> Answer`.
pub const ENTRY: &str = "heft_attach";

/// The bytes after the thread pointer that glibc leaves unused in every thread's control block on x86-64.
///
/// They stand in for thread-local storage, which only the loader could give.
pub const SPARE_THREAD_BYTES: Range<u64> = 0x80..0x280;
/// Each version of heft that has been in a process keeps this many of them.
pub const THREAD_BYTES: u64 = 0x80;

/// Room for `HEFT_RECORDER=…` and its zero.
pub const MAX_VARIABLE: usize = 128;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Request {
    /// Where the [`Fixup`]s are, from the library's base.
    pub fixups: u64,
    pub fixup_count: u32,
    /// In the recorder's namespace.
    pub pid: u32,
    /// By which a fork in another pid namespace asks for its pid. Empty if it must not try.
    pub variable: [u8; MAX_VARIABLE],
}

/// A word that the library fills in before it does anything else, as the loader would have.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fixup {
    /// From the library's base.
    pub place: u64,
    pub meaning: Meaning,
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Meaning {
    Itself,
    FromBase,
    /// The address of a function that returns the word.
    Resolver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Answer {
    Attached = 1,
    /// A thread is in the loader, or has yet to leave the last recording.
    Busy,
    /// Another recorder has the process.
    Taken,
    UnknownGlibc,
    NoMemory,
    /// The process may not change the protection of its pages.
    Sealed,
}

impl Answer {
    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Attached, Self::Busy, Self::Taken, Self::UnknownGlibc, Self::NoMemory, Self::Sealed]
            .into_iter()
            .find(|&answer| answer as u8 == byte)
    }
}
