//! The blocks that start in one stretch of 256 KiB.
//!
//! A snapshot reads a zone on another thread while the recorder goes on changing it. So the table is shared and left as
//! it is, and changes go to a second table beside it. Copying each table at its first change would stall the program,
//! so one is copied only once its changes have cost about as much.

use std::sync::Arc;

use hashbrown::HashTable;
use heft_model::SiteId;
use rustc_hash::FxHashSet;

use super::blocks::Block;
use super::clock::Time;

pub const ZONE_BITS: u32 = 18;
const OFFSET_MASK: u32 = (1 << ZONE_BITS) - 1;
/// The greatest size that a slot can hold. It stands for any greater one.
pub const VAST: u64 = (1 << (48 - ZONE_BITS)) - 1;

/// A table of up to this many slots is not worth shrinking.
const SMALL_CAPACITY: usize = 64;
/// A table shrinks only when it is this many times too large, so that a heap which rises and falls does not keep
/// rebuilding it.
const SHRINK_RATIO: usize = 16;

/// A shared table is copied once one part in this many of it has changed.
const COPY_PARTS: usize = 32;

/// Sixteen bytes, since there may be hundreds of millions.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The size's upper bits, above the block's offset in its zone.
    size_and_offset: u32,
    site: SiteId,
    /// The birth, above the size's lower 16 bits.
    birth_and_size: u64,
}

/// An address's zone, and its offset there.
#[inline(always)]
pub fn split(address: u64) -> (u64, u32) {
    (address >> ZONE_BITS, address as u32 & OFFSET_MASK)
}

/// hashbrown picks the bucket by the lowest bits and a tag by the highest, so both ends must be well mixed.
#[inline(always)]
pub fn hash(offset: u32) -> u64 {
    let product = u64::from(offset).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

impl Slot {
    #[inline(always)]
    pub fn new(offset: u32, block: Block) -> Self {
        let size = block.size.min(VAST);
        let size_and_offset = ((size >> 16) as u32) << ZONE_BITS | offset;
        Self { size_and_offset, site: block.site, birth_and_size: block.birth.0 | size & 0xffff }
    }

    #[inline(always)]
    pub fn offset(&self) -> u32 {
        self.size_and_offset & OFFSET_MASK
    }

    #[inline(always)]
    pub fn hash(&self) -> u64 {
        hash(self.offset())
    }

    /// Its size may be [`VAST`].
    #[inline(always)]
    pub fn block(self) -> Block {
        let size = u64::from(self.size_and_offset >> ZONE_BITS) << 16 | self.birth_and_size & 0xffff;
        Block { site: self.site, size, birth: Time(self.birth_and_size & !0xffff) }
    }
}

#[derive(Clone)]
pub struct Zone {
    pub number: u64,
    /// Every block, or while the zone is shared, those that have changed since.
    pub slots: HashTable<Slot>,
    shared: Option<Box<Shared>>,
}

#[derive(Clone)]
struct Shared {
    slots: Arc<HashTable<Slot>>,
    /// The offsets whose slots here are out of date.
    outdated: FxHashSet<u32>,
}

fn find(slots: &HashTable<Slot>, offset: u32) -> Option<Slot> {
    slots.find(hash(offset), |slot| slot.offset() == offset).copied()
}

impl Shared {
    fn is_sole(&self) -> bool {
        Arc::strong_count(&self.slots) == 1
    }

    fn get(&self, offset: u32) -> Option<Slot> {
        find(&self.slots, offset).filter(|_| !self.outdated.contains(&offset))
    }
}

impl Zone {
    pub fn new(number: u64) -> Self {
        Self { number, slots: HashTable::new(), shared: None }
    }

    pub fn get(&self, offset: u32) -> Option<Slot> {
        find(&self.slots, offset).or_else(|| self.shared.as_ref()?.get(offset))
    }

    /// Each block with its address, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Block)> {
        let is_current = |shared: &Shared, slot: &Slot| !shared.outdated.contains(&slot.offset());
        let shared = self.shared.iter().flat_map(move |all| all.slots.iter().filter(move |slot| is_current(all, slot)));
        shared.chain(&self.slots).map(|slot| (self.number << ZONE_BITS | u64::from(slot.offset()), slot.block()))
    }

    pub fn count(&self) -> usize {
        self.slots.len() + self.shared.as_ref().map_or(0, |shared| shared.slots.len() - shared.outdated.len())
    }

    /// A copy that later changes leave alone.
    pub fn share(&mut self) -> Self {
        self.unshare_if(Shared::is_sole);
        if self.shared.is_none() {
            let slots = Arc::new(std::mem::take(&mut self.slots));
            self.shared = Some(Shared { slots, outdated: FxHashSet::default() }.into());
        }
        self.clone()
    }

    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    /// Sees to it that the block at `offset`, if there is one, is in [`Self::slots`], where it can be changed.
    #[cold]
    pub fn prepare_change(&mut self, offset: u32) {
        let changes = self.slots.len();
        self.unshare_if(|shared| shared.is_sole() || changes + shared.outdated.len() > shared.slots.len() / COPY_PARTS);
        if let Some(shared) = &mut self.shared
            && let Some(slot) = shared.get(offset)
        {
            shared.outdated.insert(offset);
            self.slots.insert_unique(slot.hash(), slot, Slot::hash);
        }
    }

    /// Folds the changes back in. That copies the table if a snapshot still has it.
    fn unshare_if(&mut self, is_due: impl FnOnce(&Shared) -> bool) {
        let Some(shared) = self.shared.take_if(|shared| is_due(shared)) else { return };
        let changed = std::mem::replace(&mut self.slots, Arc::unwrap_or_clone(shared.slots));
        for offset in shared.outdated {
            if let Ok(entry) = self.slots.find_entry(hash(offset), |slot| slot.offset() == offset) {
                entry.remove();
            }
        }
        for slot in changed {
            self.slots.insert_unique(slot.hash(), slot, Slot::hash);
        }
    }

    /// Gives back memory that is not in use. Returns whether the zone is empty.
    pub fn shrink(&mut self) -> bool {
        // A zone with many changes is folded when it is next used. Doing all of those here would be a long pause.
        if self.shared.as_ref().is_some_and(|shared| shared.outdated.len() < SMALL_CAPACITY || self.slots.is_empty()) {
            self.unshare_if(Shared::is_sole);
        }
        if !self.slots.is_empty() && self.slots.capacity() > SMALL_CAPACITY.max(SHRINK_RATIO * self.slots.len()) {
            self.slots.shrink_to(2 * self.slots.len(), Slot::hash);
        }
        self.slots.is_empty() && self.shared.is_none()
    }
}
