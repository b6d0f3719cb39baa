//! The blocks that start in one stretch of 256 KiB.
//!
//! A snapshot reads a zone on another thread while the recorder goes on changing it. So the table is shared and left as
//! it is, and changes go to a second table beside it. Copying each table at its first change would stall the program,
//! so one is copied only once its changes have cost about as much.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::blocks::Block;
use super::slots::{LEAST_PLACE_BITS, SMALL_CAPACITY, Slot, Slots, ZONE_BITS};

/// A shared table is copied once one part in this many of it has changed.
const COPY_PARTS: usize = 32;
/// Whether a zone should have an array is first asked after this many changes, and then whenever they have doubled.
const FIRST_REVIEW: u32 = 128;
/// A zone is busy after this many changes, and this many for each block that it has.
const BUSY_CHANGES: u32 = 4096;
const BUSY_CHANGES_A_BLOCK: usize = 4;

#[derive(Clone)]
pub struct Zone {
    pub number: u64,
    /// Every block, or while the zone is shared, those that have changed since.
    pub slots: Slots,
    /// Since the last call of [`Self::shrink`].
    changes: u32,
    shared: Option<Box<Shared>>,
}

#[derive(Clone)]
struct Shared {
    slots: Arc<Slots>,
    /// The offsets whose slots here are out of date.
    outdated: FxHashSet<u32>,
}

/// Why a zone should have an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Crowded,
    Busy,
}

impl Shared {
    fn is_sole(&self) -> bool {
        Arc::strong_count(&self.slots) == 1
    }

    fn get(&self, offset: u32) -> Option<Slot> {
        self.slots.get(offset).filter(|_| !self.outdated.contains(&offset))
    }
}

impl Zone {
    pub fn new(number: u64) -> Self {
        Self { number, slots: Slots::default(), changes: 0, shared: None }
    }

    #[inline]
    pub fn get(&self, offset: u32) -> Option<Slot> {
        self.slots.get(offset).or_else(|| self.shared.as_ref()?.get(offset))
    }

    /// Each block with its address, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Block)> {
        let is_current = |shared: &Shared, slot: &Slot| !shared.outdated.contains(&slot.offset());
        let shared = self.shared.iter().flat_map(move |all| all.slots.iter().filter(move |slot| is_current(all, slot)));
        shared.chain(self.slots.iter()).map(|slot| (self.number << ZONE_BITS | u64::from(slot.offset()), slot.block()))
    }

    pub fn count(&self) -> usize {
        self.slots.len() + self.shared.as_ref().map_or(0, |shared| shared.slots.len() - shared.outdated.len())
    }

    /// Returns whether it is time to ask [`Self::need_of_array`].
    #[inline(always)]
    pub fn count_change(&mut self) -> bool {
        self.changes = self.changes.wrapping_add(1);
        self.changes.is_multiple_of(FIRST_REVIEW) && self.changes.is_power_of_two() && !self.slots.has_fitting_array()
    }

    /// With the bits of its places.
    pub fn need_of_array(&self) -> Option<(Need, u32)> {
        let (changes, count) = (self.changes as usize, self.slots.len());
        // Looking at every block must not cost more than the changes have.
        if self.is_shared() || changes < count {
            None
        } else if count >= FIRST_REVIEW as usize / 2
            && let Some(bits) = self.slots.crowded_place_bits()
        {
            Some((Need::Crowded, bits))
        } else {
            let is_busy = self.changes >= BUSY_CHANGES && changes >= BUSY_CHANGES_A_BLOCK * count;
            is_busy.then_some((Need::Busy, LEAST_PLACE_BITS))
        }
    }

    pub fn has_sparse_array(&self) -> bool {
        self.shared.as_ref().map_or(&self.slots, |shared| &shared.slots).is_sparse()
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
            self.slots.insert(slot);
        }
    }

    /// Folds the changes back in. That copies the table if a snapshot still has it.
    fn unshare_if(&mut self, is_due: impl FnOnce(&Shared) -> bool) {
        let Some(shared) = self.shared.take_if(|shared| is_due(shared)) else { return };
        let changed = std::mem::replace(&mut self.slots, Arc::unwrap_or_clone(shared.slots));
        for offset in shared.outdated {
            self.slots.remove(offset);
        }
        for &slot in changed.iter() {
            self.slots.insert(slot);
        }
    }

    /// Gives back memory that is not in use, and returns whether the zone is empty. It may drop one of `arrays_left`.
    pub fn shrink(&mut self, arrays_left: &mut usize) -> bool {
        // A zone with many changes is folded when it is next used. Doing all of those here would be a long pause.
        if self.shared.as_ref().is_some_and(|shared| shared.outdated.len() < SMALL_CAPACITY || self.slots.is_empty()) {
            self.unshare_if(Shared::is_sole);
        }
        let is_idle = std::mem::take(&mut self.changes) < FIRST_REVIEW;
        if self.slots.is_empty() {
            return self.shared.is_none();
        }
        if is_idle && self.slots.is_sparse() && *arrays_left > 0 {
            *arrays_left -= 1;
            self.slots.drop_array();
        }
        self.slots.shrink();
        false
    }
}
