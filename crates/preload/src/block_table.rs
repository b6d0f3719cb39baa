//! The exact set of sampled blocks, behind the watch filter.

use core::ptr::NonNull;

use crate::lock::Lock;
use crate::sampler::scramble;
use crate::{sys, watch_filter};

const SHARDS: usize = 16;
const FIRST_CAPACITY: usize = 512;

/// All zeroes is an empty set.
pub struct SampledBlocks([Lock<Shard>; SHARDS]);

impl SampledBlocks {
    fn shard(&self, block: usize) -> &Lock<Shard> {
        &self.0[(scramble(block as u64) >> 32) as usize % SHARDS]
    }

    /// Returns false if there was no memory for it.
    pub fn insert(&self, block: usize) -> bool {
        self.shard(block).with(|shard| shard.insert(block)).is_some()
    }

    pub fn remove(&self, block: usize) -> bool {
        watch_filter::may_hold(block) && self.shard(block).with(|shard| shard.remove(block)).is_some()
    }
}

/// Open addressing with linear probing, at most half full. 0 is an empty slot.
struct Shard {
    memory: Option<NonNull<usize>>,
    capacity: usize,
    length: usize,
}

// SAFETY: the shard owns its memory.
unsafe impl Send for Shard {}

fn home(slots: &[usize], block: usize) -> usize {
    scramble(block as u64) as usize & (slots.len() - 1)
}

/// The slot that holds `block`, or the empty one where it belongs.
fn find(slots: &[usize], block: usize) -> usize {
    let mut index = home(slots, block);
    while slots[index] != block && slots[index] != 0 {
        index = (index + 1) & (slots.len() - 1);
    }
    index
}

impl Shard {
    fn slots(&mut self) -> Option<&mut [usize]> {
        // SAFETY: the memory was mapped for this many slots.
        self.memory.map(|memory| unsafe { core::slice::from_raw_parts_mut(memory.as_ptr(), self.capacity) })
    }

    fn insert(&mut self, block: usize) -> Option<()> {
        if self.length * 2 >= self.capacity {
            self.grow()?;
        }
        let slots = self.slots()?;
        if core::mem::replace(&mut slots[find(slots, block)], block) == 0 {
            self.length += 1;
            watch_filter::add(block);
        }
        Some(())
    }

    fn grow(&mut self) -> Option<()> {
        let capacity = (self.capacity * 2).max(FIRST_CAPACITY);
        let memory = Some(sys::map_private(capacity * size_of::<usize>())?.cast());
        let mut old = core::mem::replace(self, Self { memory, capacity, length: self.length });
        let slots = self.slots()?;
        for &block in old.slots().unwrap_or_default().iter().filter(|&&block| block != 0) {
            slots[find(slots, block)] = block;
        }
        if let Some(memory) = old.memory {
            // SAFETY: every block has moved out of it.
            unsafe { sys::unmap(memory.cast(), old.capacity * size_of::<usize>()) };
        }
        Some(())
    }

    fn remove(&mut self, block: usize) -> Option<()> {
        let slots = self.slots()?;
        let mask = slots.len() - 1;
        let mut hole = Some(find(slots, block)).filter(|&index| slots[index] != 0)?;
        // Later blocks of the run move back, unless that would put them before their home.
        let mut index = (hole + 1) & mask;
        while slots[index] != 0 {
            if index.wrapping_sub(home(slots, slots[index])) & mask >= index.wrapping_sub(hole) & mask {
                slots[hole] = slots[index];
                hole = index;
            }
            index = (index + 1) & mask;
        }
        slots[hole] = 0;
        self.length -= 1;
        watch_filter::remove(block);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn behaves_as_a_set_through_growth_and_removal() {
        // SAFETY: zeroes are an empty set.
        let blocks: SampledBlocks = unsafe { core::mem::zeroed() };
        let mut model = std::collections::HashSet::new();
        for step in 0..400_000 {
            let block = (scramble(step) % 30_000 + 1) as usize * 16;
            if step % 3 == 0 {
                assert_eq!(blocks.remove(block), model.remove(&block));
            } else {
                assert!(blocks.insert(block));
                model.insert(block);
            }
        }
        assert!(model.iter().all(|&block| blocks.remove(block)));
        assert!(!model.iter().any(|&block| watch_filter::may_hold(block)));
    }
}
