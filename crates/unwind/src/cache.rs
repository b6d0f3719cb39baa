//! Rules by return address, shared between threads without a lock.

use core::ops::Range;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Rule;
use crate::cpu::cache_key;

const SET_BITS: u32 = 15;
const SETS: usize = 1 << SET_BITS;

/// A two-way cache. An entry is one word: the address's high bits, then its rule. All zeroes is an empty cache.
#[repr(C, align(64))]
pub struct RuleCache([[AtomicU64; 2]; SETS]);

impl RuleCache {
    #[inline(always)]
    fn set(&self, key: u64) -> &[AtomicU64; 2] {
        &self.0[(key ^ key >> SET_BITS) as usize % SETS]
    }

    #[inline(always)]
    pub fn get(&self, address: u64) -> Option<Rule> {
        let key = cache_key(address);
        let entry = self.set(key).iter().map(|way| way.load(Relaxed)).find(|e| e >> 32 == key >> SET_BITS)?;
        Rule::from_bits(entry as u32)
    }

    /// Writes to each page. One that is read first costs two page faults.
    pub fn touch(&self) {
        for way in self.0.as_flattened().iter().step_by(4096 / size_of::<AtomicU64>()) {
            _ = way.compare_exchange(0, 0, Relaxed, Relaxed);
        }
    }

    pub fn insert(&self, address: u64, rule: Rule) {
        let key = cache_key(address);
        if let Ok(tag) = u32::try_from(key >> SET_BITS) {
            let [newer, older] = self.set(key);
            older.store(newer.swap(u64::from(tag) << 32 | u64::from(rule.bits()), Relaxed), Relaxed);
        }
    }

    /// Forgets the rules of code that has been unloaded, and perhaps a few of its neighbours'.
    pub fn forget(&self, code: Range<u64>) {
        let tags = cache_key(code.start) >> SET_BITS..=cache_key(code.end) >> SET_BITS;
        for way in self.0.as_flattened() {
            if tags.contains(&(way.load(Relaxed) >> 32)) {
                way.store(0, Relaxed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn empty() -> Box<RuleCache> {
        // SAFETY: zeroes are a valid cache.
        unsafe { Box::new_zeroed().assume_init() }
    }

    #[test]
    fn keeps_two_addresses_of_one_set_apart() {
        let cache = empty();
        let [first, second, third] = [1, 2, 3].map(|tag: u64| (tag << SET_BITS | tag) * (2 / cache_key(2)));
        cache.insert(first, Rule::OUTERMOST);
        cache.insert(second, Rule::NO_TABLE);
        assert_eq!([first, second, third].map(|a| cache.get(a)), [Some(Rule::OUTERMOST), Some(Rule::NO_TABLE), None]);
        assert_eq!(cache.get(0), None);
    }

    #[test]
    fn forgets_unloaded_code_only() {
        let cache = empty();
        cache.insert(0x7f00_0000_1234, Rule::OUTERMOST);
        cache.insert(0x7f00_0100_1234, Rule::OUTERMOST);
        cache.forget(0x7f00_0000_1000..0x7f00_0000_5000);
        assert_eq!(cache.get(0x7f00_0000_1234), None);
        assert_eq!(cache.get(0x7f00_0100_1234), Some(Rule::OUTERMOST));
    }
}
