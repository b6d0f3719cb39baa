//! A process's live heap blocks, by address.

use std::collections::BTreeMap;

use heft_profile::SiteId;

use crate::shared::prefetch;

/// Ages are kept in units of this many stamps, which lets 48 bits last for weeks.
const TIME_SHIFT: u32 = 4;

/// A smaller block is found from an address inside it by trying each place where it may start.
const LARGE: u64 = 4096;

/// While a table grows, this many slots are held twice.
const MOVED_AT_ONCE: usize = 1 << 18;

/// Which blocks to look among. A search for a small one costs a hundred times as much.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Large,
    Small,
}

/// Sixteen bytes, since there may be hundreds of millions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub site: SiteId,
    size_low: u32,
    /// 48 bits of the time of its allocation, above 16 more of its size.
    birth_and_size: u64,
}

impl Block {
    #[inline(always)]
    pub fn new(size: u64, site: SiteId, now: u64) -> Self {
        Self { site, size_low: size as u32, birth_and_size: now >> TIME_SHIFT << 16 | size >> 32 & 0xffff }
    }

    #[inline(always)]
    pub fn size(self) -> u64 {
        (self.birth_and_size & 0xffff) << 32 | u64::from(self.size_low)
    }

    pub fn is_older_than(self, stamp: u64) -> bool {
        (stamp >> TIME_SHIFT << 16).wrapping_sub(self.birth_and_size & !0xffff) as i64 >= 0
    }

    /// In stamps. A wait that is counted late can put `now` before the birth, which gives 0.
    #[inline(always)]
    pub fn age(self, now: u64) -> u64 {
        let elapsed = (now >> TIME_SHIFT << 16).wrapping_sub(self.birth_and_size & !0xffff) as i64;
        (elapsed.max(0) as u64) >> 16 << TIME_SHIFT
    }
}

/// An empty slot has the address 0.
#[derive(Clone, Copy)]
struct Slot {
    address: u64,
    block: Block,
}

/// Open addressing with linear probing. Unlike a general map it leaves no tombstones, which a program that replaces its
/// blocks all day would fill it with, and a slot can be fetched ahead of its use.
pub struct Blocks {
    /// Always has an empty one.
    slots: Vec<Slot>,
    length: usize,
    /// The length at which it grows.
    limit: usize,
    /// The large blocks once more, in order, if they are to be found by an address inside them.
    large: Option<BTreeMap<u64, Block>>,
    /// All addresses, or-ed together, which shows their alignment.
    address_bits: u64,
}

impl Default for Blocks {
    fn default() -> Self {
        Self::with_room_for(0)
    }
}

impl Blocks {
    /// A small table is kept sparse, so that the first probe nearly always decides. A large one is kept dense.
    fn with_room_for(length: usize) -> Self {
        let (slots, limit) = match length.max(32) {
            length @ ..0x4000 => (length * 8, length * 2),
            length @ ..0x8_0000 => (length * 4, length * 2),
            length => (length * 7 / 4, length * 7 / 5),
        };
        // SAFETY: a slot is plain integers. Zeroed memory takes no room until it is used.
        let slots = unsafe { Box::<[Slot]>::new_zeroed_slice(slots).assume_init() }.into_vec();
        Self { slots, length: 0, limit, large: None, address_bits: 0 }
    }

    /// For [`Self::holding`].
    pub fn searchable() -> Self {
        Self { large: Some(BTreeMap::new()), ..Self::default() }
    }

    /// Each with its address, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Block)> {
        self.slots.iter().filter(|slot| slot.address != 0).map(|slot| (slot.address, slot.block))
    }

    /// The block that holds an address.
    pub fn holding(&self, address: u64, search: Search) -> Option<Block> {
        let (start, block) = match search {
            Search::Large => {
                self.large.as_ref()?.range(..=address).next_back().map(|(&start, &block)| (start, block))?
            }
            Search::Small => {
                let stride = if self.address_bits & 8 == 0 { 16 } else { 8 };
                let starts =
                    (0..LARGE).step_by(stride as usize).filter_map(|back| (address & !(stride - 1)).checked_sub(back));
                let slot = starts.map(|start| self.slots[self.find(start)]).find(|slot| slot.address != 0)?;
                (slot.address, slot.block)
            }
        };
        (address - start < block.size()).then_some(block)
    }

    #[inline(never)]
    fn change_large(&mut self, address: u64, block: Option<Block>) {
        if let Some(large) = &mut self.large {
            match block.filter(|block| block.size() >= LARGE) {
                Some(block) => large.insert(address, block),
                None => large.remove(&address),
            };
        }
    }

    #[inline(always)]
    fn home(&self, address: u64) -> usize {
        // Blocks lie at regular strides, which the low half of the product alone can leave in clumps.
        let product = u128::from(address) * 0x9e37_79b9_7f4a_7c15;
        let mixed = product as u64 ^ ((product >> 64) as u64).rotate_right(20);
        ((u128::from(mixed) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    fn after(&self, index: usize) -> usize {
        if index + 1 == self.slots.len() { 0 } else { index + 1 }
    }

    /// The slot that holds `address`, or the empty one where it belongs.
    #[inline(always)]
    fn find(&self, address: u64) -> usize {
        let mut index = self.home(address);
        while self.slots[index].address != address && self.slots[index].address != 0 {
            index = self.after(index);
        }
        index
    }

    /// Whether the table has outgrown the CPU's first cache.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.length > 0x200
    }

    #[inline(always)]
    pub fn prefetch(&self, address: u64) {
        let slot = self.slots.as_ptr().wrapping_add(self.home(address));
        prefetch(slot);
        prefetch(slot.wrapping_add(2));
    }

    /// Returns the block that was at this address, whose release was then not seen.
    #[inline(always)]
    pub fn insert(&mut self, address: u64, block: Block) -> Option<Block> {
        if self.length >= self.limit {
            self.rebuild();
        }
        let index = self.find(address);
        let old = std::mem::replace(&mut self.slots[index], Slot { address, block });
        self.length += usize::from(old.address == 0);
        self.address_bits |= address;
        if self.large.is_some() && (block.size() >= LARGE || old.address != 0) {
            self.change_large(address, Some(block));
        }
        (old.address != 0).then_some(old.block)
    }

    #[inline(always)]
    pub fn remove(&mut self, address: u64) -> Option<Block> {
        let mut hole = self.find(address);
        let removed = Some(self.slots[hole]).filter(|slot| slot.address != 0)?;
        // Later slots of the run move back, unless that would put them before their home.
        let mut index = self.after(hole);
        while self.slots[index].address != 0 {
            if index.wrapping_sub(self.home(self.slots[index].address)) >= index.wrapping_sub(hole) {
                self.slots[hole] = self.slots[index];
                hole = index;
            }
            index = self.after(index);
        }
        self.slots[hole].address = 0;
        self.length -= 1;
        if self.large.is_some() && removed.block.size() >= LARGE {
            self.change_large(address, None);
        }
        Some(removed.block)
    }

    /// Both tables are in the order of the hashes, so the new one fills as the old one is given back.
    #[cold]
    fn rebuild(&mut self) {
        let Self { mut slots, length, large, address_bits, .. } = std::mem::take(self);
        *self = Self { length, large, address_bits, ..Self::with_room_for(length) };
        while !slots.is_empty() {
            for slot in slots.drain(slots.len().saturating_sub(MOVED_AT_ONCE)..).filter(|slot| slot.address != 0) {
                let index = self.find(slot.address);
                self.slots[index] = slot;
            }
            slots.shrink_to_fit();
        }
    }

    /// Gives memory back after a peak has passed.
    pub fn shrink(&mut self) {
        if self.slots.len() > (1 << 21).max(16 * self.length) {
            self.rebuild();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_behaves_as_a_map() {
        let (mut blocks, mut model) = (Blocks::default(), std::collections::HashMap::new());
        let mut random = 1_u64;
        for step in 0..3_000_000 {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (address, block) = (16 + (random >> 20) % (16 + step / 2) * 16, Block::new(step, SiteId(0), 0));
            match random >> 62 {
                0 => assert_eq!(blocks.remove(address), model.remove(&address)),
                _ => assert_eq!(blocks.insert(address, block), model.insert(address, block)),
            }
        }
        assert!(
            model.len() > 0x8_0000 && model.into_iter().all(|(address, block)| blocks.remove(address) == Some(block))
        );
    }

    #[test]
    fn a_block_keeps_a_huge_size_and_its_age() {
        let block = Block::new((1 << 47) + 5, SiteId(7), 1 << 40);
        assert_eq!((block.size(), block.age((1 << 40) + 1600), block.age(1 << 39)), ((1 << 47) + 5, 1600, 0));
        assert_eq!(size_of::<Block>(), 16);
    }
}
