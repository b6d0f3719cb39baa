//! Reading the clock on x86-64.

use super::Clock;

impl Clock {
    /// The name of the kernel's clock source, if it is this counter.
    #[doc(hidden)]
    pub const COUNTER_SOURCE: &str = "tsc";

    /// The counter, with stamps that start at about 0 now.
    #[doc(hidden)]
    pub fn start_counter() -> Self {
        Self::Counter { origin: Self::read_counter() }
    }

    /// The current stamp, read after all earlier loads: a bare `rdtsc` could stamp an effect before its cause.
    #[inline(always)]
    pub fn now(self, monotonic: impl FnOnce() -> u64) -> u64 {
        // SAFETY: a fence changes nothing.
        unsafe { core::arch::asm!("lfence", options(nostack, preserves_flags)) };
        self.roughly_now(monotonic)
    }

    /// A stamp that may be a microsecond early. Reading the clock is half of a hook's time, and takes about 10 ns this
    /// way against 19 ns with the fence.
    #[inline(always)]
    pub fn roughly_now(self, monotonic: impl FnOnce() -> u64) -> u64 {
        match self {
            Self::Counter { origin } => Self::read_counter().wrapping_sub(origin),
            Self::Monotonic { origin } => monotonic().wrapping_sub(origin),
        }
    }

    #[inline(always)]
    fn read_counter() -> u64 {
        let (low, high): (u64, u64);
        // SAFETY: this only reads the counter.
        unsafe { core::arch::asm!("rdtsc", out("rax") low, out("rdx") high, options(nostack, preserves_flags)) };
        // Counting in eights makes 56 bits last for years. One CPU takes far longer than that to see another's store, so
        // an effect still gets a later stamp than its cause.
        (high << 32 | low) >> 3
    }
}
