//! Choosing blocks at random, so that every byte has the same chance.
//!
//! The gaps between sampled bytes are exponential with mean `period`, so a block of size `s` is chosen with probability
//! `1 − exp(−s / period)` whatever came before it.

use core::cell::Cell;
use core::f64::consts::LN_2;

#[derive(Default)]
#[repr(C)]
pub struct Sampler {
    /// The bytes left until the next sample. It stays 0 while every block is recorded.
    countdown: Cell<u64>,
    /// The generator's state, or 0 before the first draw.
    random: Cell<u64>,
    /// What the countdown started at, and the bytes that the one before it took up.
    drawn: Cell<u64>,
    last_gap: Cell<u64>,
}

impl Sampler {
    /// Counts a block off, unless the countdown would run out.
    #[inline(always)]
    pub fn skips(&self, size: usize) -> bool {
        let skips = self.countdown.get() > size as u64;
        if skips {
            self.countdown.set(self.countdown.get() - size as u64);
        }
        skips
    }

    pub fn countdown(&self) -> u64 {
        self.countdown.get()
    }

    /// Counts a block off and says whether it is a sample.
    pub fn takes(&self, size: usize, period: u64, seed: impl FnOnce() -> u64) -> bool {
        if self.random.get() == 0 {
            self.random.set(scramble(seed()) | 1);
            self.draw(period);
        }
        let takes = !self.skips(size);
        if takes {
            self.last_gap.set(self.drawn.get().saturating_sub(self.countdown.get()).saturating_add(size as u64));
            self.draw(period);
        }
        takes
    }

    /// The bytes allocated since the sample before the latest, up to and with the latest.
    pub fn bytes_in_last_gap(&self) -> u64 {
        self.last_gap.get()
    }

    pub fn skip_all(&self) {
        self.countdown.set(u64::MAX);
    }

    /// Starts afresh, so that a forked child does not repeat its parent's choices.
    pub fn reset(&self) {
        self.countdown.set(0);
        self.random.set(0);
    }

    fn draw(&self, period: u64) {
        self.random.set(self.random.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let uniform = ((scramble(self.random.get()) >> 11) + 1) as f64 / (1_u64 << 53) as f64;
        self.countdown.set(((-ln(uniform) * period as f64) as u64).saturating_add(1));
        self.drawn.set(self.countdown.get());
    }
}

/// SplitMix64's output function.
pub fn scramble(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// `1 − exp(−periods)`, for a size in periods, without libm.
pub fn chance_of_sample(periods: f64) -> f64 {
    if periods > 40.0 {
        return 1.0;
    }
    // A short series serves for a small part of the size, and each doubling takes a chance c to c (2 − c).
    let part = periods / 256.0;
    let chance = (1..12).rev().fold(0.0, |rest, term| part / f64::from(term) * (1.0 - rest));
    (0..8).fold(chance, |chance, _| chance * (2.0 - chance))
}

/// The natural logarithm of a positive, normal number, without libm.
fn ln(value: f64) -> f64 {
    let exponent = (value.to_bits() >> 52) as i64 - 1023;
    let mantissa = f64::from_bits(value.to_bits() & ((1 << 52) - 1) | 1.0_f64.to_bits());
    // ln m = 2 (z + z³/3 + z⁵/5 + …), with z = (m − 1) / (m + 1) below a third.
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let series = (0..12).rev().fold(0.0, |sum, term| sum * z * z + 1.0 / f64::from(2 * term + 1));
    exponent as f64 * LN_2 + 2.0 * z * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_is_accurate() {
        for value in [1.0, 0.999_999, 0.5, 0.3, 1e-5, 2_f64.powi(-53)] {
            assert!((ln(value) - value.ln()).abs() < 1e-12, "{value}");
        }
    }

    #[test]
    fn the_chance_is_accurate() {
        for periods in [1e-12, 1e-3, 0.7, 5.0, 39.0, 1e9] {
            assert!((chance_of_sample(periods) / -(-periods).exp_m1() - 1.0).abs() < 1e-12, "{periods}");
        }
    }

    #[test]
    fn a_threads_first_block_has_the_same_chance_as_any() {
        let is_taken = |&seed: &u64| Sampler::default().takes(100, 1000, || seed);
        let share = (0..200_000).filter(is_taken).count() as f64 / 200_000.0;
        assert!((share - (1.0 - (-0.1_f64).exp())).abs() < 0.003, "{share}");
    }
}
