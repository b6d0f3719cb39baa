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
