//! Completing the stacks that the eBPF programs send, which lack whatever repeats the same CPU's last one.

use rustc_hash::FxHashMap;

use super::record::LARGEST_COPY;

/// By CPU, the same bytes as the programs keep: the last stack, with its outer end at the end.
#[derive(Default)]
pub struct LastStacks(FxHashMap<u32, Vec<u8>>);

impl LastStacks {
    /// Must be given every record, in order. Returns `sent`, and after it so many `repeated` bytes.
    pub fn complete(&mut self, cpu: u32, sent: &[u8], repeated: usize) -> Option<&[u8]> {
        let last = self.0.entry(cpu).or_insert_with(|| vec![0; LARGEST_COPY]);
        let stack = &mut last[LARGEST_COPY.checked_sub(sent.len() + repeated)?..];
        stack[..sent.len()].copy_from_slice(sent);
        Some(stack)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_takes_its_outer_end_from_earlier_ones_of_its_cpu() {
        let mut stacks = LastStacks::default();
        assert_eq!(stacks.complete(0, b"edcba", 0), Some(&b"edcba"[..]));
        assert_eq!(stacks.complete(1, b"zyx", 0), Some(&b"zyx"[..]));
        assert_eq!(stacks.complete(0, b"B", 1), Some(&b"Ba"[..]));
        assert_eq!(stacks.complete(0, b"fE", 4), Some(&b"fEdcBa"[..]));
        assert_eq!(stacks.complete(0, b"a", LARGEST_COPY), None);
    }
}
