//! Rules by file and offset, shared between processes.
//!
//! A short process spends more of its hooks' time on reading unwind tables than on all else, and a build runs the same
//! few programs thousands of times. Any of them can write here, but a wrong rule gives only a wrong stack.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Rule;

/// A two-way cache. An entry is one word: 32 bits of a hash, then the rule. All zeroes is an empty cache.
#[derive(Clone, Copy)]
pub struct SharedRules<'a>(pub &'a [AtomicU64]);

impl SharedRules<'_> {
    /// The rule at an offset in the file with this build id. `find` is called if no process has stored it.
    pub fn get_or_find(self, build_id: &[u8], offset: u64, find: impl FnOnce() -> Rule) -> Rule {
        let mix = |hash: u64, word: u64| {
            let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
            product as u64 ^ (product >> 64) as u64
        };
        let words = build_id.chunks(8).map(|bytes| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        let hash = mix(mix(words.fold(0x243f_6a88_85a3_08d3, mix), offset), 0);
        let sets = self.0.as_chunks::<2>().0;
        let Some(set @ [newer, older]) = sets.get((hash as u32 as usize * sets.len()) >> 32) else { return find() };
        let entry = set.iter().map(|way| way.load(Relaxed)).find(|entry| entry >> 32 == hash >> 32);
        entry.and_then(|entry| Rule::from_bits(entry as u32)).unwrap_or_else(|| {
            let rule = find();
            older.store(newer.swap(hash >> 32 << 32 | u64::from(rule.bits()), Relaxed), Relaxed);
            rule
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_found_once_for_each_build_and_offset() {
        let words = [const { AtomicU64::new(0) }; 1024];
        let (rules, [first, other]) = (SharedRules(&words), [Rule::OUTERMOST, Rule::NO_TABLE]);
        assert_eq!(rules.get_or_find(b"0123456789", 16, || first), first);
        let asked = [(b"0123456789", 16), (b"0123456789", 17), (b"012345678_", 16)];
        assert_eq!(asked.map(|(id, offset)| rules.get_or_find(id, offset, || other)), [first, other, other]);
        assert_eq!(SharedRules(&[]).get_or_find(b"1", 16, || other), other);
    }
}
