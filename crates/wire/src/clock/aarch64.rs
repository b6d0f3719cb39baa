//! Reading the clock on arm64. It is always the kernel's, which knows the counter's rate and its errata.

use super::Clock;

impl Clock {
    /// The current stamp, read after all earlier loads, and greater than any that was taken before them.
    ///
    /// The counter may tick only every 50 ns, in which time a block can pass between threads. So this waits for a tick.
    #[inline(always)]
    pub fn now(self, monotonic: impl Fn() -> u64) -> u64 {
        // SAFETY: a barrier changes nothing.
        unsafe { core::arch::asm!("dsb ishld", options(nostack, preserves_flags)) };
        let first = self.roughly_now(&monotonic);
        loop {
            let stamp = self.roughly_now(&monotonic);
            if stamp != first {
                return stamp;
            }
        }
    }

    /// A stamp that may be a little early, or equal to its cause's.
    #[inline(always)]
    pub fn roughly_now(self, monotonic: impl FnOnce() -> u64) -> u64 {
        let (Self::Counter { origin } | Self::Monotonic { origin }) = self;
        monotonic().wrapping_sub(origin)
    }
}
