//! A process's live heap blocks, by address.
//!
//! Each stretch of addresses has a small table of its own. So the recorder touches memory as narrowly as the program
//! does, a slot need hold only part of an address, and no table is ever large enough for its growth to matter.

use std::collections::BTreeMap;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use heft_profile::{BlockEvent, SiteId};
use rustc_hash::FxHashMap;

use super::ages::AgeClasses;
use crate::shared::prefetch;

/// Ages are kept in units of this many stamps, which lets 48 bits last for weeks.
const TIME_SHIFT: u32 = 4;

/// A smaller block is found from an address inside it by trying each place where it may start.
const LARGE: u64 = 4096;

const ZONE_BITS: u32 = 18;
const HINTS: usize = 256;
const OFFSET_MASK: u32 = (1 << ZONE_BITS) - 1;
/// The greatest size that a slot can hold. It stands for any greater one.
const VAST: u64 = (1 << (48 - ZONE_BITS)) - 1;

/// Which blocks to look among. A search for a small one costs a hundred times as much.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    Large,
    Small,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub site: SiteId,
    pub size: u64,
    /// The time of its allocation, in the upper 48 bits.
    birth: u64,
}

#[inline(always)]
fn birth_at(stamp: u64) -> u64 {
    stamp >> TIME_SHIFT << 16
}

impl Block {
    #[inline(always)]
    pub fn new(size: u64, site: SiteId, now: u64) -> Self {
        Self { site, size, birth: birth_at(now) }
    }

    pub fn is_older_than(self, stamp: u64) -> bool {
        birth_at(stamp).wrapping_sub(self.birth) as i64 >= 0
    }

    /// In stamps. A wait that is counted late can put `now` before the birth, which gives 0.
    #[inline(always)]
    fn age(self, now: u64) -> u64 {
        let elapsed = birth_at(now).wrapping_sub(self.birth) as i64;
        (elapsed.max(0) as u64) >> 16 << TIME_SHIFT
    }

    #[inline(always)]
    pub fn release(self, now: u64, ages: &AgeClasses) -> BlockEvent {
        BlockEvent { site: self.site, size: self.size, is_free: true, age: ages.of(self.age(now)) }
    }
}

/// Sixteen bytes, since there may be hundreds of millions.
#[derive(Clone, Copy)]
struct Slot {
    /// The size's upper bits, above the block's offset in its zone.
    size_and_offset: u32,
    site: SiteId,
    /// The birth, above the size's lower 16 bits.
    birth_and_size: u64,
}

/// An address's zone, and its offset there.
#[inline(always)]
fn split(address: u64) -> (u64, u32) {
    (address >> ZONE_BITS, address as u32 & OFFSET_MASK)
}

/// A table takes a slot's place from the lowest bits, and its tag from the highest.
#[inline(always)]
fn hash(offset: u32) -> u64 {
    let product = u64::from(offset).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

impl Slot {
    #[inline(always)]
    fn new(offset: u32, block: Block) -> Self {
        let size = block.size.min(VAST);
        let size_and_offset = ((size >> 16) as u32) << ZONE_BITS | offset;
        Self { size_and_offset, site: block.site, birth_and_size: block.birth | size & 0xffff }
    }

    #[inline(always)]
    fn offset(&self) -> u32 {
        self.size_and_offset & OFFSET_MASK
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        hash(self.offset())
    }

    /// Its size may be [`VAST`].
    #[inline(always)]
    fn block(self) -> Block {
        let size = u64::from(self.size_and_offset >> ZONE_BITS) << 16 | self.birth_and_size & 0xffff;
        Block { site: self.site, size, birth: self.birth_and_size & !0xffff }
    }
}

struct Zone {
    number: u64,
    slots: HashTable<Slot>,
}

pub struct Blocks {
    zones: Vec<Zone>,
    /// By a zone's number, its place among those.
    places: FxHashMap<u64, u32>,
    /// By the low bits of that number, a place that is worth trying first.
    hints: [u32; HINTS],
    /// Blocks of this size or more are also kept whole, and in order.
    least_ordered: u64,
    ordered: BTreeMap<u64, Block>,
    /// All addresses, or-ed together, which shows their alignment.
    address_bits: u64,
}

impl Default for Blocks {
    fn default() -> Self {
        let (zones, places, ordered) = Default::default();
        Self { zones, places, hints: [0; HINTS], least_ordered: VAST, ordered, address_bits: 0 }
    }
}

impl Blocks {
    /// For [`Self::holding`].
    pub fn searchable() -> Self {
        Self { least_ordered: LARGE, ..Self::default() }
    }

    fn whole(&self, address: u64, slot: &Slot) -> (u64, Block) {
        (address, if slot.block().size == VAST { self.ordered[&address] } else { slot.block() })
    }

    /// Each with its address, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Block)> {
        self.zones.iter().flat_map(move |Zone { number, slots }| {
            slots.iter().map(move |slot| self.whole(number << ZONE_BITS | u64::from(slot.offset()), slot))
        })
    }

    fn starting_at(&self, address: u64) -> Option<(u64, Block)> {
        let (zone, offset) = split(address);
        let slots = &self.zones[*self.places.get(&zone)? as usize].slots;
        Some(self.whole(address, slots.find(hash(offset), |slot| slot.offset() == offset)?))
    }

    /// The block that holds an address.
    pub fn holding(&self, address: u64, search: Search) -> Option<Block> {
        let (start, block) = match search {
            Search::Large => self.ordered.range(..=address).next_back().map(|(&start, &block)| (start, block))?,
            Search::Small => {
                let has_zone = |address: u64| self.places.contains_key(&split(address).0);
                let reach = if has_zone(address) || has_zone(address.saturating_sub(LARGE)) { LARGE } else { 0 };
                let stride = if self.address_bits & 8 == 0 { 16 } else { 8 };
                let start = |back: u64| (address & !(stride - 1)).checked_sub(back);
                (0..reach).step_by(stride as usize).find_map(|back| self.starting_at(start(back)?))?
            }
        };
        (address - start < block.size).then_some(block)
    }

    /// Returns the block that was at this address, whose release was then not seen.
    #[inline(always)]
    pub fn insert(&mut self, address: u64, block: Block) -> Option<Block> {
        let (zone, offset) = split(address);
        let stale = match self.slots_of(zone).entry(hash(offset), |slot| slot.offset() == offset, Slot::hash) {
            Entry::Vacant(entry) => {
                entry.insert(Slot::new(offset, block));
                None
            }
            Entry::Occupied(entry) => {
                let old = std::mem::replace(entry.into_mut(), Slot::new(offset, block));
                Some(self.retire(address, old))
            }
        };
        self.address_bits |= address;
        if block.size >= self.least_ordered {
            self.add_ordered(address, block);
        }
        stale
    }

    #[inline(always)]
    pub fn remove(&mut self, address: u64) -> Option<Block> {
        let (zone, offset) = split(address);
        let entry = self.slots_of(zone).find_entry(hash(offset), |slot| slot.offset() == offset).ok()?;
        let (slot, _) = entry.remove();
        Some(self.retire(address, slot))
    }

    /// Starts to load the slot that [`Self::remove`] will want.
    #[inline(always)]
    pub fn prefetch(&mut self, address: u64) {
        let (zone, offset) = split(address);
        let likeliest = self.slots_of(zone).find(hash(offset), |_| true);
        likeliest.into_iter().for_each(|slot| prefetch(slot));
    }

    /// For a slot that has left its table.
    #[inline(always)]
    fn retire(&mut self, address: u64, slot: Slot) -> Block {
        let block = slot.block();
        if block.size < self.least_ordered { block } else { self.remove_ordered(address).unwrap_or(block) }
    }

    /// Makes the zone if there is none.
    #[inline(always)]
    fn slots_of(&mut self, number: u64) -> &mut HashTable<Slot> {
        let hint = self.hints[number as usize % HINTS] as usize;
        let is_right = self.zones.get(hint).is_some_and(|zone| zone.number == number);
        if is_right { &mut self.zones[hint].slots } else { self.look_up(number) }
    }

    #[inline(never)]
    fn look_up(&mut self, number: u64) -> &mut HashTable<Slot> {
        let place = *self.places.entry(number).or_insert_with(|| {
            self.zones.push(Zone { number, slots: HashTable::new() });
            self.zones.len() as u32 - 1
        });
        self.hints[number as usize % HINTS] = place;
        &mut self.zones[place as usize].slots
    }

    #[cold]
    fn add_ordered(&mut self, address: u64, block: Block) {
        self.ordered.insert(address, block);
    }

    #[cold]
    fn remove_ordered(&mut self, address: u64) -> Option<Block> {
        self.ordered.remove(&address)
    }

    /// Gives memory back after a peak has passed.
    pub fn shrink(&mut self) {
        for place in (0..self.zones.len()).rev() {
            let slots = &mut self.zones[place].slots;
            if slots.is_empty() {
                self.places.remove(&self.zones.swap_remove(place).number);
                self.places.extend(self.zones.get(place).map(|moved| (moved.number, place as u32)));
            } else if slots.capacity() > 64.max(16 * slots.len()) {
                slots.shrink_to(2 * slots.len(), Slot::hash);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn the_table_behaves_as_a_map() {
        for mut blocks in [Blocks::default(), Blocks::searchable()] {
            let (mut model, mut random) = (HashMap::new(), 1_u64);
            for step in 0..300_000 {
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let address = (random >> 20) % (16 + step / 2) * 20;
                let size = [0, LARGE - 1, LARGE, VAST - 1, VAST, 1 << 47][step as usize % 6];
                let block = Block::new(size, SiteId(step as u32), random);
                match random >> 62 {
                    0 => assert_eq!(blocks.remove(address), model.remove(&address)),
                    _ => assert_eq!(blocks.insert(address, block), model.insert(address, block)),
                }
            }
            assert_eq!(HashMap::from_iter(blocks.iter()), model);
            for (index, (address, block)) in model.into_iter().enumerate() {
                assert_eq!(blocks.remove(address), Some(block));
                if index % 1000 == 0 {
                    blocks.shrink();
                }
            }
            blocks.shrink();
            assert!(blocks.zones.is_empty() && blocks.ordered.is_empty());
        }
    }

    #[test]
    fn a_small_block_is_found_from_the_next_zone() {
        let (mut blocks, edge, block) = (Blocks::searchable(), 5 << ZONE_BITS, Block::new(100, SiteId(7), 0));
        blocks.insert(edge - 32, block);
        let found = [edge - 33, edge - 32, edge + 67, edge + 68].map(|address| blocks.holding(address, Search::Small));
        assert_eq!(found, [None, Some(block), Some(block), None]);
    }

    #[test]
    fn a_block_knows_its_age() {
        let block = Block::new(5, SiteId(7), 1 << 40);
        assert_eq!((block.age((1 << 40) + 1600), block.age(1 << 39)), (1600, 0));
        assert_eq!(size_of::<Slot>(), 16);
    }
}
