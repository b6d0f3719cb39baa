//! The table of one zone's blocks, by their offsets in it.
//!
//! It starts as a hash table. A zone that is busy or crowded also gets an array with a place for every so many bytes,
//! which needs no hashing, probing or growing. A block whose place is taken stays in the hash table.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use heft_model::SiteId;

use super::blocks::Block;
use super::clock::Time;
use crate::shared::prefetch;

pub const ZONE_BITS: u32 = 18;
const OFFSET_MASK: u32 = (1 << ZONE_BITS) - 1;
/// Set above the offset, so that a slot of zeroes is empty.
const IN_USE: u32 = 1 << ZONE_BITS;
const KEY_BITS: u32 = ZONE_BITS + 1;
/// The greatest size that a slot can hold. It stands for any greater one.
pub const VAST: u64 = (1 << (48 - KEY_BITS)) - 1;

/// A place stands for 2 to the power of this many bytes or more. glibc's blocks are at least that far apart.
pub const LEAST_PLACE_BITS: u32 = 5;
/// Wider places are chosen if no more than one block in this many would find its place taken.
const BLOCKS_A_COLLISION: usize = 8;

/// A hash table of up to this many slots is not worth shrinking.
pub const SMALL_CAPACITY: usize = 64;
/// It shrinks only when it is this many times too large, so that a heap which rises and falls does not keep
/// rebuilding it.
const SHRINK_RATIO: usize = 16;

/// Sixteen bytes, since there may be hundreds of millions.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The size's upper bits, above [`IN_USE`] and the block's offset in its zone.
    size_and_offset: u32,
    site: SiteId,
    /// The birth, above the size's lower 16 bits.
    birth_and_size: u64,
}

#[derive(Clone, Default)]
pub struct Slots {
    /// Empty if there is none.
    array: Box<[Slot]>,
    place_bits: u32,
    in_array: usize,
    hashed: HashTable<Slot>,
}

/// An address's zone, and its offset there.
#[inline(always)]
pub fn split(address: u64) -> (u64, u32) {
    (address >> ZONE_BITS, address as u32 & OFFSET_MASK)
}

/// hashbrown picks the bucket by the lowest bits and a tag by the highest, so both ends must be well mixed.
#[inline(always)]
fn hash(offset: u32) -> u64 {
    let product = u64::from(offset).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

impl Slot {
    const EMPTY: Self = Self { size_and_offset: 0, site: SiteId(0), birth_and_size: 0 };

    #[inline(always)]
    pub fn new(offset: u32, block: Block) -> Self {
        let size = block.size.min(VAST);
        let size_and_offset = ((size >> 16) as u32) << KEY_BITS | IN_USE | offset;
        Self { size_and_offset, site: block.site, birth_and_size: block.birth.0 | size & 0xffff }
    }

    #[inline(always)]
    pub fn offset(&self) -> u32 {
        self.size_and_offset & OFFSET_MASK
    }

    #[inline(always)]
    fn is_at(&self, offset: u32) -> bool {
        self.size_and_offset & (IN_USE | OFFSET_MASK) == IN_USE | offset
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.size_and_offset == 0
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash(self.offset())
    }

    /// Its size may be [`VAST`].
    #[inline(always)]
    pub fn block(self) -> Block {
        let size = u64::from(self.size_and_offset >> KEY_BITS) << 16 | self.birth_and_size & 0xffff;
        Block { site: self.site, size, birth: Time(self.birth_and_size & !0xffff) }
    }
}

impl Slots {
    pub fn len(&self) -> usize {
        self.in_array + self.hashed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn has_array(&self) -> bool {
        !self.array.is_empty()
    }

    #[inline(always)]
    fn place(&self, offset: u32) -> usize {
        (offset >> self.place_bits) as usize
    }

    /// Whether another array could not serve it much better than the one that it has.
    #[inline(always)]
    pub fn has_fitting_array(&self) -> bool {
        // Twice as many collisions are borne as when it was chosen, so that the choice does not swing back and forth.
        let has_few_collisions = 2 * self.len() >= BLOCKS_A_COLLISION * self.hashed.len();
        self.has_array() && (self.place_bits == LEAST_PLACE_BITS || has_few_collisions)
    }

    /// Whether it has an array with too few blocks to be worth its memory. Half full, it takes 32 bytes for each, as a
    /// hash table may.
    pub fn is_sparse(&self) -> bool {
        self.in_array < self.array.len() / 2
    }

    /// The places of an array that its blocks would crowd, at least if the zone goes on filling as it has.
    pub fn crowded_place_bits(&self) -> Option<u32> {
        let offsets = || self.iter().map(Slot::offset);
        let span = offsets().max().unwrap_or(0) - offsets().min().unwrap_or(0);
        let bits = (span as usize).checked_div(self.len())?.max(1).ilog2().max(LEAST_PLACE_BITS);
        let mut is_taken = vec![false; 1 << (ZONE_BITS - bits)];
        let collides = |offset: &u32| std::mem::replace(&mut is_taken[(offset >> bits) as usize], true);
        let fits = bits == LEAST_PLACE_BITS || BLOCKS_A_COLLISION * offsets().filter(collides).count() <= self.len();
        fits.then_some(bits)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.array.iter().filter(|slot| !slot.is_empty()).chain(&self.hashed)
    }

    #[inline]
    pub fn get(&self, offset: u32) -> Option<Slot> {
        let placed = self.array.get(self.place(offset)).filter(|slot| slot.is_at(offset));
        placed.or_else(|| self.hashed.find(hash(offset), |slot| slot.is_at(offset))).copied()
    }

    /// Returns the slot that had the same offset.
    #[inline(always)]
    pub fn insert(&mut self, new: Slot) -> Option<Slot> {
        let offset = new.offset();
        if let Some(slot) = self.array.get_mut(self.place(offset)) {
            if slot.is_empty() {
                (*slot, self.in_array) = (new, self.in_array + 1);
                return if self.hashed.is_empty() { None } else { self.remove_hashed(offset) };
            } else if slot.is_at(offset) {
                return Some(std::mem::replace(slot, new));
            }
        }
        match self.hashed.entry(hash(offset), |slot| slot.is_at(offset), Slot::hash) {
            Entry::Vacant(entry) => {
                entry.insert(new);
                None
            }
            Entry::Occupied(entry) => Some(std::mem::replace(entry.into_mut(), new)),
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, offset: u32) -> Option<Slot> {
        match self.array.get_mut(self.place(offset)) {
            Some(slot) if slot.is_at(offset) => {
                self.in_array -= 1;
                Some(std::mem::replace(slot, Slot::EMPTY))
            }
            _ => self.remove_hashed(offset),
        }
    }

    #[inline(always)]
    fn remove_hashed(&mut self, offset: u32) -> Option<Slot> {
        Some(self.hashed.find_entry(hash(offset), |slot| slot.is_at(offset)).ok()?.remove().0)
    }

    /// Starts to load the slot of an offset.
    #[inline(always)]
    pub fn prefetch(&self, offset: u32) {
        // Comparing offsets would wait for the load, so the first slot with the right tag will do.
        if let Some(slot) = self.array.get(self.place(offset)).or_else(|| self.hashed.find(hash(offset), |_| true)) {
            prefetch(slot);
        }
    }

    pub fn add_array(&mut self, place_bits: u32) {
        let array = vec![Slot::EMPTY; 1 << (ZONE_BITS - place_bits)].into();
        self.move_to(Self { array, place_bits, ..Self::default() });
    }

    pub fn drop_array(&mut self) {
        self.move_to(Self { hashed: HashTable::with_capacity(self.len()), ..Self::default() });
    }

    fn move_to(&mut self, new: Self) {
        let old = std::mem::replace(self, new);
        if !old.is_empty() {
            old.iter().for_each(|&slot| _ = self.insert(slot));
        }
    }

    /// Gives back what the hash table does not use.
    pub fn shrink(&mut self) {
        if self.hashed.capacity() > SMALL_CAPACITY.max(SHRINK_RATIO * self.hashed.len()) {
            self.hashed.shrink_to(2 * self.hashed.len(), Slot::hash);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        /// The offsets are 8 bytes apart, so four or more want each place in the array.
        #[test]
        fn slots_behave_as_a_map_with_and_without_an_array(steps in prop::collection::vec((0..20, 0..24_u32), 1..200)) {
            let (mut slots, mut model) = (Slots::default(), HashMap::new());
            for (number, (action, offset)) in (0..).zip(steps) {
                let (offset, block) = (offset * 8, Block::new(0, SiteId(number), Time(0)));
                match action {
                    0 => slots.add_array(LEAST_PLACE_BITS + number % 3),
                    1 => slots.drop_array(),
                    2..10 => prop_assert_eq!(slots.remove(offset).map(Slot::block), model.remove(&offset)),
                    _ => prop_assert_eq!(
                        slots.insert(Slot::new(offset, block)).map(Slot::block),
                        model.insert(offset, block)
                    ),
                }
                prop_assert_eq!(slots.get(offset).map(Slot::block), model.get(&offset).copied());
                prop_assert_eq!(slots.len(), model.len());
            }
            prop_assert_eq!(HashMap::from_iter(slots.iter().map(|slot| (slot.offset(), slot.block()))), model);
        }
    }

    #[test]
    fn places_are_as_wide_as_the_blocks_are_apart_unless_many_would_collide() {
        let bits = |gaps: &[u32]| {
            let (mut slots, mut offset) = (Slots::default(), 0);
            for gap in gaps.iter().cycle().take(200) {
                slots.insert(Slot::new(offset, Block::new(0, SiteId(0), Time(0))));
                offset += gap;
            }
            slots.crowded_place_bits()
        };
        assert_eq!([bits(&[16]), bits(&[48]), bits(&[64, 112]), bits(&[1040])], [5, 5, 6, 10].map(Some));
        assert_eq!(bits(&[32, 32, 32, 1040]), None);
    }

    #[test]
    fn a_slot_takes_16_bytes() {
        assert_eq!(size_of::<Slot>(), 16);
    }
}
