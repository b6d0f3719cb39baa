//! A cache of rules that starts as one page.
//!
//! A cache scatters its entries, and each page that it touches costs a short-lived process a fault.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use crate::Rule;
use crate::cache::RuleCache;

/// A table counts as full once an address finds this many slots in a row taken.
const PROBES: usize = 32;
const SLOTS_PER_PAGE: usize = 4096 / size_of::<AtomicU64>();
const EMPTY: u64 = 0;
/// A slot is never used again, so an address and a rule that were read apart still belong together.
const FORGOTTEN: u64 = u64::MAX;

const SMALL: u8 = 0;
const MIDDLE: u8 = 1;
const LARGE: u8 = 2;

/// Shared between threads without a lock. All zeroes is an empty cache.
#[repr(C)]
pub struct TieredCache {
    tier: AtomicU8,
    small: Table<256>,
    middle: Table<6144>,
    large: RuleCache,
}

/// Fills up, where the large cache replaces its entries.
#[repr(C)]
struct Table<const SLOTS: usize> {
    addresses: [AtomicU64; SLOTS],
    rules: [AtomicU32; SLOTS],
}

impl<const SLOTS: usize> Table<SLOTS> {
    #[inline(always)]
    fn slots(address: u64) -> Range<usize> {
        let hash = (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        let home = (hash * (SLOTS - PROBES)) >> 32;
        home..home + PROBES
    }

    #[inline(always)]
    fn get(&self, address: u64) -> Option<Rule> {
        let held = Self::slots(address).map(|slot| (slot, self.addresses[slot].load(Relaxed)));
        let (slot, _) = held.take_while(|&(_, held)| held != EMPTY).find(|&(_, held)| held == address)?;
        Rule::from_bits(self.rules[slot].load(Relaxed))
    }

    /// Returns false if there is no room.
    fn insert(&self, address: u64, rule: Rule) -> bool {
        let claim = |slot: &usize| self.addresses[*slot].compare_exchange(EMPTY, address, Relaxed, Relaxed).is_ok();
        Self::slots(address).find(claim).map(|slot| self.rules[slot].store(rule.bits(), Relaxed)).is_some()
    }

    /// Writes to each page of addresses. One that is read first costs two page faults.
    fn touch(&self) {
        for slot in self.addresses.iter().step_by(SLOTS_PER_PAGE) {
            _ = slot.compare_exchange(EMPTY, EMPTY, Relaxed, Relaxed);
        }
    }

    fn forget(&self, code: Range<u64>) {
        for (address, rule) in self.addresses.iter().zip(&self.rules) {
            // A call may be the last instruction, and return to the very end.
            if (code.start.max(1)..=code.end).contains(&address.load(Relaxed)) {
                rule.store(0, Relaxed);
                address.store(FORGOTTEN, Relaxed);
            }
        }
    }
}

impl TieredCache {
    #[inline(always)]
    pub fn get(&self, address: u64) -> Option<Rule> {
        match self.tier.load(Relaxed) {
            LARGE => self.large.get(address),
            MIDDLE => self.middle.get(address),
            _ => self.small.get(address),
        }
    }

    /// A tier that is full is left for the next, whose rules are found afresh.
    pub fn insert(&self, address: u64, rule: Rule) {
        if address == EMPTY || address == FORGOTTEN {
            return;
        }
        if self.tier.load(Relaxed) == SMALL && !self.small.insert(address, rule) {
            self.middle.touch();
            self.tier.fetch_max(MIDDLE, Relaxed);
        }
        if self.tier.load(Relaxed) == MIDDLE && !self.middle.insert(address, rule) {
            self.large.touch();
            self.tier.store(LARGE, Relaxed);
        }
        if self.tier.load(Relaxed) == LARGE {
            self.large.insert(address, rule);
        }
    }

    /// Forgets the rules of code that has been unloaded, and perhaps a few of its neighbours'.
    pub fn forget(&self, code: Range<u64>) {
        match self.tier.load(Relaxed) {
            LARGE => self.large.forget(code),
            MIDDLE => self.middle.forget(code),
            _ => self.small.forget(code),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_kept_and_forgotten_in_each_tier() {
        // SAFETY: zeroes are a valid cache.
        let cache: Box<TieredCache> = unsafe { Box::new_zeroed().assume_init() };
        for address in (1..7000).map(|index| 0x7f00_0000_0000 + index * 0x10_0004) {
            assert_eq!(cache.get(address), None);
            cache.insert(address, Rule::OUTERMOST);
            assert_eq!(cache.get(address), Some(Rule::OUTERMOST));
            if address % 3 == 0 {
                cache.forget(address - 8..address);
                assert_eq!(cache.get(address), None);
            }
        }
        assert_eq!(cache.tier.load(Relaxed), LARGE);
    }
}
