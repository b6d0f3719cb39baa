//! All the blocks that are in one process's memory, for a scan.

use super::inheritance::Provenance;
use super::{Block, FrozenBlocks, HeapTracker};
use crate::shared::ProcessKey;

pub struct HeapInventory {
    own: FrozenBlocks,
    /// Its copies of the blocks that are charged to its relatives.
    copies: Vec<heft_scan::Block>,
    /// A thread is inside `realloc`, so nobody knows where that block's pointers are.
    pub is_resizing: bool,
    /// It has begun to exec, or to exit. The memory may be that of its next program.
    pub is_leaving: bool,
}

impl HeapInventory {
    pub fn count(&self) -> usize {
        self.own.count() + self.copies.len()
    }

    pub fn list(self, blocks: &mut Vec<heft_scan::Block>) {
        blocks.extend(self.copies);
        self.own
            .visit_by_zone(|address, block| blocks.push(heft_scan::Block::new(address, block.size, Some(block.site))));
    }
}

impl HeapTracker {
    pub fn inventory(&mut self, key: ProcessKey) -> Option<HeapInventory> {
        let (origins, inheritance, mut copies) = (self.inheritance.origins(key), &self.inheritance, Vec::new());
        let mut add = |address, block: Block, from: Provenance| {
            if inheritance.heirs(address, block, from).any(|heir| heir == key) {
                copies.push(heft_scan::Block::new(address, block.size, None));
            }
        };
        for (holder, heap) in self.heaps.iter_mut().filter(|&(holder, _)| holder != key && !origins.is_empty()) {
            // The blocks of an ancestor that has ended may have passed to any of its descendants.
            if origins.contains(&holder) || heap.has_inherited() {
                heap.blocks
                    .freeze()
                    .visit(|address, block| add(address, block, inheritance.provenance(holder, block.site)));
            }
        }
        for (address, block, from) in origins.iter().flat_map(|&origin| inheritance.kept(origin)) {
            add(address, block, from);
        }
        let heap = self.heaps.get_mut(key)?;
        Some(HeapInventory {
            own: heap.blocks.freeze(),
            copies,
            is_resizing: heap.resizing_count > 0,
            is_leaving: heap.is_leaving,
        })
    }

    /// How many allocations and frees the process has had.
    pub fn change_count(&self, key: ProcessKey) -> u64 {
        self.heaps.get(key).map_or(0, |heap| heap.change_count)
    }
}
