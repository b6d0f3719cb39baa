//! The rules that one thread has used last.
//!
//! The shared cache is so large that a big program pushes most of its lines out of the CPU's cache between two uses,
//! and each step of a walk waits for its rule. This one is small enough to stay.

use crate::Rule;

const SLOT_BITS: u32 = 9;

#[repr(C)]
struct Entry {
    return_address: u64,
    rule: u32,
    generation: u32,
}

/// Valid as all zeroes.
#[repr(C)]
pub struct RecentRules {
    entries: [Entry; 1 << SLOT_BITS],
    /// Entries of other generations are void.
    generation: u32,
}

impl RecentRules {
    /// Forgets every rule, as is needed when the code changes.
    pub fn forget(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }

    #[inline(always)]
    pub fn get_or_find(&mut self, return_address: u64, find: impl FnOnce() -> Option<Rule>) -> Option<Rule> {
        let slot = return_address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
        let (entry, generation) = (&mut self.entries[slot as usize], self.generation);
        if (entry.return_address, entry.generation) == (return_address, generation) {
            return Rule::from_bits(entry.rule);
        }
        let rule = find()?;
        *entry = Entry { return_address, rule: rule.bits(), generation };
        Some(rule)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_kept_until_the_code_changes_and_a_missing_one_is_asked_for_again() {
        // SAFETY: zeroes are valid.
        let mut rules: Box<RecentRules> = unsafe { Box::new_zeroed().assume_init() };
        let [old, new] = [Rule::OUTERMOST, Rule::NO_TABLE].map(Some);
        assert_eq!([None, old, new].map(|found| rules.get_or_find(0x1234, || found)), [None, old, old]);
        assert!((1..0x1234).all(|address| rules.get_or_find(address, || None).is_none()));
        rules.forget();
        assert_eq!(rules.get_or_find(0x1234, || new), new);
    }
}
