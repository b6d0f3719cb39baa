//! A cache of rules that starts as one page.
//!
//! The large cache scatters its entries, so each costs a short-lived process a page fault or two.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use crate::Rule;
use crate::cache::RuleCache;

const SLOT_BITS: u32 = 8;
const PROBES: usize = 8;
const EMPTY: u64 = 0;
/// A slot is never used again, so an address and a rule that were read apart still belong together.
const FORGOTTEN: u64 = u64::MAX;

/// Shared between threads without a lock. All zeroes is an empty cache.
#[repr(C)]
pub struct TieredCache {
    is_outgrown: AtomicBool,
    addresses: [AtomicU64; 1 << SLOT_BITS],
    rules: [AtomicU32; 1 << SLOT_BITS],
    large: RuleCache,
}

#[inline(always)]
fn slots(address: u64) -> impl Iterator<Item = usize> {
    let home = (address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize;
    (0..PROBES).map(move |probe| (home + probe) % (1 << SLOT_BITS))
}

impl TieredCache {
    #[inline(always)]
    pub fn get(&self, address: u64) -> Option<Rule> {
        if self.is_outgrown.load(Relaxed) {
            return self.large.get(address);
        }
        let slot = slots(address).find(|&slot| self.addresses[slot].load(Relaxed) == address)?;
        Rule::from_bits(self.rules[slot].load(Relaxed))
    }

    pub fn insert(&self, address: u64, rule: Rule) {
        let claim = |slot: &usize| self.addresses[*slot].compare_exchange(EMPTY, address, Relaxed, Relaxed).is_ok();
        let has_room = !self.is_outgrown.load(Relaxed) && address != EMPTY && address != FORGOTTEN;
        if let Some(slot) = slots(address).find(|slot| has_room && claim(slot)) {
            return self.rules[slot].store(rule.bits(), Relaxed);
        }
        if has_room {
            self.large.touch();
            self.is_outgrown.store(true, Relaxed);
        }
        if self.is_outgrown.load(Relaxed) {
            self.large.insert(address, rule);
        }
    }

    /// Forgets the rules of code that has been unloaded, and perhaps a few of its neighbours'.
    pub fn forget(&self, code: Range<u64>) {
        for (address, rule) in self.addresses.iter().zip(&self.rules) {
            // A call may be the last instruction, and return to the very end.
            if (code.start.max(1)..=code.end).contains(&address.load(Relaxed)) {
                rule.store(0, Relaxed);
                address.store(FORGOTTEN, Relaxed);
            }
        }
        if self.is_outgrown.load(Relaxed) {
            self.large.forget(code);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_kept_and_forgotten_in_either_tier() {
        // SAFETY: zeroes are a valid cache.
        let cache: Box<TieredCache> = unsafe { Box::new_zeroed().assume_init() };
        for address in (1..2000).map(|index| 0x7f00_0000_0000 + index * 0x10_0004) {
            assert_eq!(cache.get(address), None);
            cache.insert(address, Rule::OUTERMOST);
            assert_eq!(cache.get(address), Some(Rule::OUTERMOST));
            if address % 3 == 0 {
                cache.forget(address - 8..address);
                assert_eq!(cache.get(address), None);
            }
        }
        assert!(cache.is_outgrown.load(Relaxed));
    }
}
