//! Quantities of memory and of faults, and what a sampled block stands for.

use std::ops::{AddAssign, Neg};

/// Bytes, blocks and time together. Estimates are whole numbers too, so that a free cancels its allocation exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub bytes: i64,
    /// Blocks or faults, in units of 1 / [`Amount::BLOCK`].
    pub block_parts: i64,
    /// How many recorded blocks this rests on.
    pub samples: i64,
    /// The time spent in faults.
    pub nanoseconds: i64,
}

impl Amount {
    /// A sample stands for a fractional number of blocks, so counts are fixed-point numbers with this as their 1.
    pub const BLOCK: i64 = 1 << 10;

    #[inline]
    pub fn exact(bytes: u64, blocks: u64) -> Self {
        let samples = blocks as i64;
        Self { bytes: bytes as i64, block_parts: samples.wrapping_mul(Self::BLOCK), samples, nanoseconds: 0 }
    }

    pub fn blocks(self) -> i64 {
        Self::whole_blocks(self.block_parts)
    }

    /// Rounds parts of blocks to the nearest whole number.
    #[doc(hidden)]
    pub fn whole_blocks(parts: i64) -> i64 {
        parts.saturating_add(parts.signum() * Self::BLOCK / 2) / Self::BLOCK
    }
}

impl AddAssign for Amount {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.bytes = self.bytes.wrapping_add(other.bytes);
        self.block_parts = self.block_parts.wrapping_add(other.block_parts);
        self.samples = self.samples.wrapping_add(other.samples);
        self.nanoseconds = self.nanoseconds.wrapping_add(other.nanoseconds);
    }
}

impl Neg for Amount {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        let [bytes, block_parts, samples, nanoseconds] =
            [self.bytes, self.block_parts, self.samples, self.nanoseconds].map(i64::wrapping_neg);
        Self { bytes, block_parts, samples, nanoseconds }
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        let mut sum = Self::default();
        for amount in amounts {
            sum += amount;
        }
        sum
    }
}

/// How heap blocks were chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    #[default]
    Exact,
    /// One byte in `period`, on average.
    Sampled { period: u64 },
}

impl Scale {
    /// A period of 0 means that every block is recorded.
    pub fn from_period(period: u64) -> Self {
        if period == 0 { Self::Exact } else { Self::Sampled { period } }
    }

    pub fn period(self) -> Option<u64> {
        match self {
            Self::Exact => None,
            Self::Sampled { period } => Some(period),
        }
    }

    /// What one recorded block of this size stands for.
    #[inline(always)]
    pub fn weigh(self, size: u64) -> Amount {
        let (bytes, block_parts) = match self {
            Self::Exact => (size as i64, Amount::BLOCK),
            Self::Sampled { period } => Self::estimate(size, period),
        };
        Amount { bytes, block_parts, samples: 1, nanoseconds: 0 }
    }

    /// The bytes and the parts of blocks that a sample stands for: the inverse of its chance of being sampled.
    #[inline(never)]
    fn estimate(size: u64, period: u64) -> (i64, i64) {
        // The C++ runtime allocates one byte for an empty block, and is sampled on that.
        let blocks = -1.0 / (-(size.max(1) as f64) / period as f64).exp_m1();
        let (bytes, block_parts) = (blocks * size as f64, blocks * Amount::BLOCK as f64);
        (bytes.round() as i64, block_parts.round() as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_stands_for_the_inverse_of_its_chance() {
        let weigh = |size| Scale::Sampled { period: 1 << 20 }.weigh(size);
        assert_eq!((weigh(16).bytes, weigh(16).blocks()), (1_048_584, 65_537));
        assert_eq!((weigh(1 << 20).bytes, weigh(1 << 20).blocks()), (1_658_823, 2));
        assert_eq!(weigh(1 << 30), Amount::exact(1 << 30, 1));
    }
}
