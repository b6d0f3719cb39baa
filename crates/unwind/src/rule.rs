//! How to get from a frame to its caller, in 32 bits. Each CPU's `rule` makes and applies them.

use core::num::NonZeroU32;

/// The low three bits are its kind. The kinds, and what the other bits mean, differ between CPUs.
///
/// It is never 0, which in a cache is an empty entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule(NonZeroU32);

impl Rule {
    #[inline(always)]
    pub(crate) const fn from_bits(bits: u32) -> Option<Self> {
        match NonZeroU32::new(bits) {
            Some(bits) => Some(Self(bits)),
            None => None,
        }
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn kind(self) -> u32 {
        self.bits() & 7
    }
}

/// An offset in words, if it is a whole number of them that fits a field of `bits` bits.
#[inline]
pub(crate) fn words(bytes: i32, bits: u32) -> Option<u32> {
    u32::try_from(bytes / 8).ok().filter(|words| bytes % 8 == 0 && words >> bits == 0)
}
