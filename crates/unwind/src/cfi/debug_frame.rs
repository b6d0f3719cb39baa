//! `.debug_frame`, which has the rules of code built with `-g -fno-asynchronous-unwind-tables`.
//!
//! The loader does not map it, and the linker makes no index for it. Its addresses are as the file numbers them.

use super::reader::Section;

/// What a common entry has where the others refer to theirs.
pub(super) const COMMON_ID: u32 = u32::MAX;

/// A function's start and the offset of its entry, as in `.eh_frame_hdr`.
pub type IndexEntry = [u8; 8];

pub const NAME: &str = ".debug_frame";
/// Go's tables say nothing of frame pointers or of its switches between stacks. Its code always keeps a frame pointer, so the
/// tables of a file with this section are not used.
pub const GO_SECTION: &str = ".go.buildinfo";

/// In the order of the section. They end at damage, or at an entry in 64-bit DWARF.
pub fn index_entries(bytes: &[u8]) -> impl Iterator<Item = IndexEntry> {
    let mut rest = Section { address: 0, bytes };
    let entries = core::iter::from_fn(move || {
        let (offset, length) = (rest.address, rest.u32()?);
        Some((offset, rest.take(length.into())?))
    });
    entries.filter_map(|(offset, mut body)| {
        body.u32().filter(|&id| id != COMMON_ID)?;
        // Linkers give 0 or -1 to the functions that they discard.
        let start = i32::try_from(u64::from_ne_bytes(body.array()?)).ok().filter(|&start| start != 0)?;
        let ([a, b, c, d], [e, f, g, h]) = (start.to_ne_bytes(), i32::try_from(offset).ok()?.to_ne_bytes());
        Some([a, b, c, d, e, f, g, h])
    })
}

/// A heapsort. The standard sort recurses, and the program may have little stack left.
pub fn sort(index: &mut [IndexEntry]) {
    for root in (0..index.len() / 2).rev() {
        sift_down(index, root);
    }
    for last in (1..index.len()).rev() {
        index.swap(0, last);
        sift_down(&mut index[..last], 0);
    }
}

fn start_of(&[a, b, c, d, ..]: &IndexEntry) -> i32 {
    i32::from_ne_bytes([a, b, c, d])
}

fn sift_down(heap: &mut [IndexEntry], mut parent: usize) {
    loop {
        let family = [parent, 2 * parent + 1, 2 * parent + 2];
        match family.into_iter().max_by_key(|&at| heap.get(at).map(start_of)) {
            Some(greatest) if greatest != parent => {
                heap.swap(parent, greatest);
                parent = greatest;
            }
            _ => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Rule, Tables};

    proptest! {
        #[test]
        fn the_index_is_sorted_as_by_the_standard_sort(mut index: Vec<IndexEntry>) {
            let mut expected = Vec::from_iter(index.iter().map(start_of));
            expected.sort_unstable();
            sort(&mut index);
            prop_assert_eq!(Vec::from_iter(index.iter().map(start_of)), expected);
        }

        #[test]
        fn an_address_has_a_rule_only_inside_a_function(starts in prop::collection::btree_set(1..50_u64, 0..20), at in 0..60_u64) {
            // Version 4, with the return address in register 16 and no instructions.
            let common = [&11_u32.to_ne_bytes()[..], &COMMON_ID.to_ne_bytes(), &[4, 0, 8, 0, 1, 0x78, 16]].concat();
            let entry = |start: &u64| {
                [&20_u32.to_ne_bytes()[..], &[0; 4], &(start * 16).to_ne_bytes(), &8_u64.to_ne_bytes()].concat()
            };
            let bytes = Vec::from_iter(common.into_iter().chain(starts.iter().rev().flat_map(entry)));
            let mut index = Vec::from_iter(index_entries(&bytes));
            sort(&mut index);
            let tables = Tables::of_debug_frame(&bytes, &index);
            prop_assert_eq!(matches!(tables.lookup(at * 16 + 4, 6), crate::cfi::Lookup::Row(_)), starts.contains(&at));
            prop_assert_eq!(Rule::find(&tables, at * 16 + 12), Rule::NO_TABLE);
        }
    }
}
