//! Blocks by address.

use core::sync::atomic::{Ordering::SeqCst, compiler_fence};

use crate::buffer::Buffer;
use crate::lock::Repair;
use crate::sampler::scramble;
use crate::sys;

const FIRST_CAPACITY: usize = 256;

/// Open addressing with linear probing, at most half full. Valid as all zeroes, which `V` must be too.
pub struct BlockTable<V> {
    /// An empty slot has the address 0.
    slots: Buffer<(usize, V)>,
    length: usize,
}

/// There was no memory for a larger table.
pub struct Full;

/// Which of several tables holds a block. Threads mostly have their own stretches of heap, and so their own tables.
#[inline(always)]
pub fn shard_of(block: usize, shards: usize) -> usize {
    (scramble(block as u64 >> 16) >> 32) as usize % shards
}

impl<V: Copy> BlockTable<V> {
    pub const fn new() -> Self {
        Self { slots: Buffer::new(), length: 0 }
    }

    fn home(&self, block: usize) -> usize {
        // Neighbours stay neighbours, so that the table shares the program's locality.
        (scramble(block as u64 >> 9) as usize).wrapping_add(block >> 5 & 15) & (self.slots.len() - 1)
    }

    /// The slot that holds `block`, or the empty one where it belongs.
    fn find(&self, block: usize) -> usize {
        let mut index = self.home(block);
        while self.slots[index].0 != block && self.slots[index].0 != 0 {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, V)> {
        self.slots.iter().copied().filter(|slot| slot.0 != 0)
    }

    pub fn get(&self, block: usize) -> Option<V> {
        (self.length > 0).then(|| self.slots[self.find(block)]).filter(|slot| slot.0 != 0).map(|slot| slot.1)
    }

    /// Returns what was there before.
    pub fn insert(&mut self, block: usize, value: V) -> Result<Option<V>, Full> {
        if self.length * 2 >= self.slots.len() {
            self.grow()?;
        }
        let index = self.find(block);
        let slot = &mut self.slots[index];
        let (old_block, old_value) = *slot;
        // A slot must never have an address without its value.
        slot.1 = value;
        compiler_fence(SeqCst);
        slot.0 = block;
        self.length += usize::from(old_block == 0);
        Ok((old_block != 0).then_some(old_value))
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Full> {
        sys::without_signals(|| {
            // SAFETY: zeroes are a valid `V`.
            let slots = unsafe { Buffer::zeroed((self.slots.len() * 2).max(FIRST_CAPACITY)) }.ok_or(Full)?;
            for slot in core::mem::replace(self, Self { slots, length: self.length }).iter() {
                let index = self.find(slot.0);
                self.slots[index] = slot;
            }
            Ok(())
        })
    }

    pub fn remove(&mut self, block: usize) -> Option<V> {
        let mut hole = (self.length > 0).then(|| self.find(block)).filter(|&index| self.slots[index].0 != 0)?;
        let (value, mask) = (self.slots[hole].1, self.slots.len() - 1);
        // Later blocks of the run move back, unless that would put them before their home.
        let mut index = (hole + 1) & mask;
        while self.slots[index].0 != 0 {
            if index.wrapping_sub(self.home(self.slots[index].0)) & mask >= index.wrapping_sub(hole) & mask {
                // In this order, a move that is cut short leaves the block twice, and the later copy whole.
                self.slots[hole].0 = self.slots[index].0;
                compiler_fence(SeqCst);
                self.slots[hole].1 = self.slots[index].1;
                compiler_fence(SeqCst);
                hole = index;
            }
            index = (index + 1) & mask;
        }
        self.slots[hole].0 = 0;
        self.length -= 1;
        Some(value)
    }
}

impl<V: Copy> Repair for BlockTable<V> {
    fn repair(&mut self) {
        self.length = self.iter().count();
        let is_second_copy = |&(index, &(block, _)): &(usize, &(usize, V))| block != 0 && self.find(block) != index;
        if let Some((_, &(block, _))) = self.slots.iter().enumerate().find(is_second_copy) {
            self.remove(block);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removal_that_was_cut_short_is_finished() {
        // These three have the same home.
        let ([first, second, third], mut table) = ([0x1000, 0x1008, 0x1010], BlockTable::new());
        for block in [first, second, third] {
            assert!(table.insert(block, block).is_ok());
        }
        let hole = table.find(first);
        table.slots[hole].0 = second;
        table.repair();
        assert_eq!([first, second, third].map(|block| table.get(block)), [None, Some(second), Some(third)]);
        assert_eq!((table.length, table.iter().count()), (2, 2));
    }

    #[test]
    fn behaves_as_a_map_through_growth_and_removal() {
        let (mut table, mut model) = (BlockTable::new(), std::collections::HashMap::new());
        for step in 0..400_000 {
            let block = (scramble(step) % 30_000 + 1) as usize * 16;
            if step % 3 == 0 {
                assert_eq!(table.remove(block), model.remove(&block));
            } else {
                assert_eq!(table.insert(block, step).ok(), Some(model.insert(block, step)));
            }
        }
        assert_eq!(table.iter().collect::<std::collections::HashMap<_, _>>(), model);
    }
}
