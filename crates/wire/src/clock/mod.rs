//! The clock that stamps records. This crate makes no system call, so callers supply `CLOCK_MONOTONIC`.

#[cfg(target_arch = "aarch64")]
mod aarch64;
pub mod namespace;
#[cfg(target_arch = "x86_64")]
mod x86_64;

/// A source of stamps, counted from the start of the recording. A stamp fits in 56 bits for years.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The CPU's counter. Only for machines whose kernel has found it to agree between CPUs.
    Counter { origin: u64 },
    /// `CLOCK_MONOTONIC`, in nanoseconds.
    Monotonic { origin: u64 },
}
