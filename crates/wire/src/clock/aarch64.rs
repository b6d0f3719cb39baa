//! Reading the clock on arm64.
//!
//! The counter is read directly where possible. arm64's vDSO has no unwind tables, so a thread that was cancelled in
//! there would skip heft's frames and its own destructors. On a CPU whose counter has errata, the kernel traps the read.

use core::arch::asm;

use super::Clock;

/// The lowest bits of a counter's origin say by how many bits its readings are shifted, so that a stamp is one to two
/// nanoseconds whatever the counter's rate.
const SHIFT_MASK: u64 = 63;
const STAMP_RATE_BITS: u32 = 29;

impl Clock {
    /// The name of the kernel's clock source, if it is this counter.
    #[doc(hidden)]
    pub const COUNTER_SOURCE: &str = "arch_sys_counter";

    /// The counter, with stamps that start at about 0 now.
    #[doc(hidden)]
    pub fn start_counter() -> Self {
        let rate: u64;
        // SAFETY: this only reads a register.
        unsafe { asm!("mrs {}, cntfrq_el0", out(reg) rate, options(nomem, nostack, preserves_flags)) };
        let shift = u64::from(rate.checked_ilog2().map_or(0, |bits| STAMP_RATE_BITS.saturating_sub(bits)));
        let now = Self::read_counter() << shift;
        Self::Counter { origin: now.wrapping_sub(SHIFT_MASK + 1) & !SHIFT_MASK | shift }
    }

    #[inline(always)]
    fn read_counter() -> u64 {
        let counter: u64;
        // SAFETY: this only reads the counter, once earlier instructions have been carried out.
        unsafe { asm!("isb", "mrs {}, cntvct_el0", out(reg) counter, options(nostack, preserves_flags)) };
        counter
    }

    /// The current stamp, read after all earlier loads, and greater than any that was taken before them.
    ///
    /// The counter may tick only every 50 ns, in which time a block can pass between threads. So this waits for a tick.
    #[inline(always)]
    pub fn now(self, monotonic: impl Fn() -> u64) -> u64 {
        // SAFETY: a barrier changes nothing.
        unsafe { asm!("dsb ishld", options(nostack, preserves_flags)) };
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
        match self {
            Self::Counter { origin } => (Self::read_counter() << (origin & SHIFT_MASK)).wrapping_sub(origin),
            Self::Monotonic { origin } => monotonic().wrapping_sub(origin),
        }
    }
}
