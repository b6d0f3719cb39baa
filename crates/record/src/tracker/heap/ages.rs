//! Lifetimes in stamps to age classes.

use heft_model::Age;

/// By a lifetime's leading zeroes: its least possible class, and where the next class begins.
///
/// The limits are more than a factor of two apart, so at most one lies between two powers of two.
pub struct AgeClasses([(u8, u64); 65]);

impl AgeClasses {
    pub fn new(stamps_in: impl Fn(u64) -> u64) -> Self {
        let limits = Age::LIMITS.map(stamps_in);
        Self(std::array::from_fn(|zeros| {
            let least = (1_u64 << 63).checked_shr(zeros as u32).unwrap_or(0);
            let class = limits.partition_point(|&limit| limit <= least);
            (class as u8, limits.get(class).copied().unwrap_or(u64::MAX))
        }))
    }

    #[inline(always)]
    pub fn of(&self, stamps: u64) -> Age {
        let (class, limit) = self.0[stamps.leading_zeros() as usize];
        Age(class + u8::from(stamps >= limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_begins_the_next_class() {
        let classes = AgeClasses::new(|nanoseconds| nanoseconds / 4);
        for (class, limit) in (0..).zip(Age::LIMITS) {
            assert_eq!([limit / 4 - 1, limit / 4].map(|stamps| classes.of(stamps)), [Age(class), Age(class + 1)]);
        }
        assert_eq!([0, 1 << 60].map(|stamps| classes.of(stamps)), [Age(0), Age(7)]);
    }
}
