//! A process's live heap blocks, by address.
//!
//! Each zone of addresses has a small table of its own. So blocks that are neighbours in the program are neighbours in
//! the recorder's cache, a slot need hold only part of an address, and no table takes long to grow.
//!
//! An event costs most when the live blocks outgrow the cache, since the tables then push the program's own data out of
//! it too. That is why a slot is kept to 16 bytes.

use std::collections::BTreeMap;

use heft_model::SiteId;
use rustc_hash::FxHashMap;

use super::clock::Time;
use super::slots::{Slot, Slots, VAST, split};
use super::zone::{Need, Zone};

/// A smaller block is found from an address inside it by trying each place where it may start.
const LARGE: u64 = 4096;

/// Enough for the zones of a 256 MiB heap, in one page.
const HINTS: usize = 1024;
/// glibc's arenas start at multiples of 64 MiB, which is 2 to the power of this many zones.
const ARENA_BITS: u32 = 8;
const NO_HINT: u32 = u32::MAX;
/// A heap with more zones than this is dropped on another thread. Their tables take up to 16 MiB.
const LARGE_ZONE_COUNT: usize = 64;
/// So many zones may be given an array that they do not fill, at up to 128 KiB each.
const MAX_SPARSE_ARRAYS: usize = 24;
/// Dropping more arrays at a time would pause the merge for over a few milliseconds.
const MAX_DROPPED_ARRAYS: usize = 128;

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
    pub(super) birth: Time,
}

impl Block {
    #[inline(always)]
    pub fn new(size: u64, site: SiteId, birth: Time) -> Self {
        Self { site, size, birth }
    }

    #[inline(always)]
    pub fn ticks_until(self, now: Time) -> u32 {
        now.ticks_since(self.birth)
    }

    pub fn is_older_than(self, time: Time) -> bool {
        self.birth.is_no_later_than(time)
    }
}

/// Neighbouring zones get neighbouring hints, and the first zones of different arenas do not get the same.
#[inline(always)]
fn hint_of(zone: u64) -> usize {
    (zone + (zone >> ARENA_BITS)) as usize % HINTS
}

/// The blocks at one moment. They can be read on another thread, and cost a little for each zone to take.
pub struct FrozenBlocks {
    zones: Vec<Zone>,
    /// The blocks that are too large for a slot to hold their size.
    vast: FxHashMap<u64, Block>,
}

impl FrozenBlocks {
    /// Shows each with its address, in no order. Each zone is let go as soon as it has been read.
    pub fn visit(self, mut visit: impl FnMut(u64, Block)) {
        // The newest zones are the likeliest to be changed meanwhile, which is slower while they are shared.
        for zone in self.zones.into_iter().rev() {
            // `for_each` lets the chained tables run as plain loops.
            zone.iter().for_each(|(address, block)| {
                visit(address, if block.size == VAST { self.vast[&address] } else { block });
            });
        }
    }

    /// As [`Self::visit`], with the zones in order of address.
    pub fn visit_by_zone(mut self, visit: impl FnMut(u64, Block)) {
        self.zones.sort_unstable_by_key(|zone| std::cmp::Reverse(zone.number));
        self.visit(visit);
    }

    pub fn count(&self) -> usize {
        self.zones.iter().map(Zone::count).sum()
    }
}

pub struct Blocks {
    zones: Vec<Zone>,
    /// By a zone's number, its index in `zones`.
    places: FxHashMap<u64, u32>,
    /// By [`hint_of`] that number, an index to try before `places`. Never that of a shared zone.
    hints: [u32; HINTS],
    /// The zones that were given an array and may not have filled it, the earliest first.
    sparse: Vec<u64>,
    /// Blocks of this size or more are also kept in `ordered`, with their whole size.
    least_ordered: u64,
    ordered: BTreeMap<u64, Block>,
    has_had_vast: bool,
    /// All addresses, or-ed together, which shows their alignment.
    address_bits: u64,
}

impl Default for Blocks {
    fn default() -> Self {
        let (zones, places, ordered) = Default::default();
        Self {
            zones,
            places,
            hints: [NO_HINT; HINTS],
            sparse: Vec::new(),
            least_ordered: VAST,
            ordered,
            has_had_vast: false,
            address_bits: 0,
        }
    }
}

impl Blocks {
    /// For [`Self::holding`].
    pub fn searchable() -> Self {
        Self { least_ordered: LARGE, ..Self::default() }
    }

    pub fn freeze(&mut self) -> FrozenBlocks {
        // A change to a shared zone must go through `look_up`.
        self.hints = [NO_HINT; HINTS];
        let candidates = self.ordered.iter().take_while(|_| self.has_had_vast);
        let vast = candidates.filter(|(_, block)| block.size >= VAST).map(|(&at, &block)| (at, block)).collect();
        FrozenBlocks { zones: self.zones.iter_mut().map(Zone::share).collect(), vast }
    }

    /// Whether dropping it could take more than a millisecond.
    pub fn is_large(&self) -> bool {
        self.zones.len() > LARGE_ZONE_COUNT
    }

    pub fn starting_at(&self, address: u64) -> Option<(u64, Block)> {
        let (zone, offset) = split(address);
        let block = self.zones[*self.places.get(&zone)? as usize].get(offset)?.block();
        Some((address, if block.size == VAST { self.ordered[&address] } else { block }))
    }

    /// The block that holds an address.
    pub fn holding(&self, address: u64, search: Search) -> Option<Block> {
        Some(self.start_and_block(address, search)?.1)
    }

    #[inline]
    pub fn start_and_block(&self, address: u64, search: Search) -> Option<(u64, Block)> {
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
        (address - start < block.size).then_some((start, block))
    }

    /// Returns the block that was at this address, whose release was then not seen.
    #[inline(always)]
    pub fn insert(&mut self, address: u64, block: Block) -> Option<Block> {
        let (zone, offset) = split(address);
        let stale = self.slots_of(zone, offset).insert(Slot::new(offset, block)).map(|old| self.retire(address, old));
        self.address_bits |= address;
        if block.size >= self.least_ordered {
            self.add_ordered(address, block);
        }
        stale
    }

    #[inline(always)]
    pub fn remove(&mut self, address: u64) -> Option<Block> {
        let (zone, offset) = split(address);
        let slot = self.slots_of(zone, offset).remove(offset)?;
        Some(self.retire(address, slot))
    }

    /// Starts to load the slot that a change at this address will want.
    #[inline(always)]
    pub fn prefetch(&self, address: u64) {
        let (number, offset) = split(address);
        if let Some(place) = self.hinted_place(number).or_else(|| Some(*self.places.get(&number)? as usize)) {
            self.zones[place].slots.prefetch(offset);
        }
    }

    #[inline(always)]
    fn hinted_place(&self, number: u64) -> Option<usize> {
        let place = self.hints[hint_of(number)] as usize;
        self.zones.get(place).is_some_and(|zone| zone.number == number).then_some(place)
    }

    /// Returns the block of a slot that has left its table, and takes it out of `ordered` too.
    #[inline(always)]
    fn retire(&mut self, address: u64, slot: Slot) -> Block {
        let block = slot.block();
        if block.size < self.least_ordered { block } else { self.remove_ordered(address).unwrap_or(block) }
    }

    /// The table in which to change the block at an offset. Makes the zone if there is none.
    #[inline(always)]
    fn slots_of(&mut self, number: u64, offset: u32) -> &mut Slots {
        let place = self.hinted_place(number).unwrap_or_else(|| self.look_up(number, offset));
        if self.zones[place].count_change() {
            self.review(place);
        }
        &mut self.zones[place].slots
    }

    #[inline(never)]
    fn look_up(&mut self, number: u64, offset: u32) -> usize {
        let place = *self.places.entry(number).or_insert_with(|| {
            self.zones.push(Zone::new(number));
            self.zones.len() as u32 - 1
        });
        let zone = &mut self.zones[place as usize];
        if zone.is_shared() {
            zone.prepare_change(offset);
        } else {
            self.hints[hint_of(number)] = place;
        }
        place as usize
    }

    /// Gives a zone an array if it needs one, and there are not too many that are sparse.
    #[cold]
    fn review(&mut self, place: usize) {
        let Self { zones, places, sparse, .. } = self;
        let Some((need, place_bits)) = zones[place].need_of_array() else { return };
        sparse.retain(|number| places.get(number).is_some_and(|&place| zones[place as usize].has_sparse_array()));
        if sparse.len() == MAX_SPARSE_ARRAYS {
            // Busy zones would only take each other's arrays in turn.
            let earliest = sparse.iter().position(|number| !zones[places[number] as usize].is_shared());
            let Some(earliest) = earliest.filter(|_| need == Need::Crowded) else { return };
            zones[places[&sparse.remove(earliest)] as usize].slots.drop_array();
        }
        zones[place].slots.add_array(place_bits);
        sparse.push(zones[place].number);
    }

    #[cold]
    fn add_ordered(&mut self, address: u64, block: Block) {
        self.has_had_vast |= block.size >= VAST;
        self.ordered.insert(address, block);
    }

    #[cold]
    fn remove_ordered(&mut self, address: u64) -> Option<Block> {
        self.ordered.remove(&address)
    }

    /// Gives memory back after a peak has passed.
    pub fn shrink(&mut self) {
        let mut arrays_left = MAX_DROPPED_ARRAYS;
        for place in (0..self.zones.len()).rev() {
            if self.zones[place].shrink(&mut arrays_left) {
                self.places.remove(&self.zones.swap_remove(place).number);
                self.places.extend(self.zones.get(place).map(|moved| (moved.number, place as u32)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::super::slots::ZONE_BITS;
    use super::*;

    fn contents(frozen: FrozenBlocks) -> HashMap<u64, Block> {
        let mut all = HashMap::new();
        frozen.visit(|address, block| assert_eq!(all.insert(address, block), None));
        all
    }

    #[test]
    fn the_table_behaves_as_a_map_and_frozen_copies_never_change() {
        for mut blocks in [Blocks::default(), Blocks::searchable()] {
            let (mut model, mut random) = (HashMap::new(), 1_u64);
            let mut copies = std::collections::VecDeque::new();
            for step in 0..200_000 {
                // Two copies overlap, and then there is none for a while.
                match step % 40_000 {
                    5000 | 10_000 => copies.push_back((blocks.freeze(), model.clone())),
                    15_000 | 20_000 => {
                        let (frozen, expected) = copies.pop_front().unwrap();
                        assert_eq!(contents(frozen), expected);
                        blocks.shrink();
                    }
                    _ => {}
                }
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let address = (random >> 20) % (16 + step / 2) * 20;
                let size = [0, LARGE - 1, LARGE, VAST - 1, VAST, 1 << 47][step as usize % 6];
                let block = Block::new(size, SiteId(step as u32), Time(random << 16));
                match random >> 62 {
                    0 => assert_eq!(blocks.remove(address), model.remove(&address)),
                    _ => assert_eq!(blocks.insert(address, block), model.insert(address, block)),
                }
            }
            assert_eq!(contents(blocks.freeze()), model);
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
    fn a_change_after_a_freeze_copies_one_block_and_not_its_zone() {
        let (mut blocks, block) = (Blocks::searchable(), Block::new(16, SiteId(7), Time(0)));
        for address in (0..1 << ZONE_BITS).step_by(32) {
            blocks.insert(address, block);
        }
        let frozen = blocks.freeze();
        assert_eq!((blocks.remove(64), blocks.insert(80, block)), (Some(block), None));
        assert_eq!([64, 80, 96].map(|at| blocks.holding(at, Search::Small)), [None, Some(block), Some(block)]);
        assert_eq!((blocks.zones[0].slots.len(), contents(frozen).len()), (1, 8192));
    }

    #[test]
    fn a_small_block_is_found_from_the_next_zone() {
        let (mut blocks, edge, block) = (Blocks::searchable(), 5 << ZONE_BITS, Block::new(100, SiteId(7), Time(0)));
        blocks.insert(edge - 32, block);
        let found = [edge - 33, edge - 32, edge + 67, edge + 68].map(|address| blocks.holding(address, Search::Small));
        assert_eq!(found, [None, Some(block), Some(block), None]);
    }

    #[test]
    fn crowded_zones_get_arrays_and_only_a_few_others_do() {
        let (mut blocks, block) = (Blocks::default(), Block::new(16, SiteId(7), Time(0)));
        let arrays = |blocks: &Blocks| blocks.zones.iter().filter(|zone| zone.slots.has_array()).count();
        for address in (0..100 << ZONE_BITS).step_by(48) {
            blocks.insert(address, block);
        }
        assert_eq!(arrays(&blocks), 100);
        // Each of these starts as if it were to be crowded, and is then busy.
        for zone in 100..200 {
            for step in 0..10_000 {
                blocks.insert((zone << ZONE_BITS) + step % 200 * 32, block);
            }
        }
        assert_eq!(arrays(&blocks), 100 + MAX_SPARSE_ARRAYS);
        blocks.shrink();
        blocks.shrink();
        assert_eq!(arrays(&blocks), 100);
    }
}
