//! Recognising a whole stack that the thread has been on before.
//!
//! Loops allocate from the same few stacks in turn. Each is kept as the list of slots that its walk read, so knowing it
//! again takes no step at all, and it can be passed on as one number.

use crate::{Registers, StackMemory, Walked};

const SET_BITS: u32 = 6;
/// Deeper stacks are left to the walker.
const MAX_GROUPS: usize = 12;
const GROUP: usize = 4;

/// Slots are checked several at a time, without a branch for each.
#[repr(C)]
struct Group {
    /// In words from the stack pointer.
    offsets: [u16; GROUP],
    values: [u64; GROUP],
}

#[repr(C, align(64))]
struct Entry {
    return_address: u64,
    sp: u64,
    needed_fp: u64,
    generation: u32,
    group_count: u32,
    /// The innermost first.
    groups: [Group; MAX_GROUPS],
}

impl Entry {
    /// # Safety
    /// `stack` must know this entry's slots, if it is of this generation.
    #[inline(always)]
    unsafe fn matches(&self, start: Registers, generation: u32, stack: &impl StackMemory) -> bool {
        if (self.return_address, self.sp, self.generation) != (start.return_address, start.sp, generation)
            || (self.needed_fp != 0 && self.needed_fp != start.fp)
        {
            return false;
        }
        for group in &self.groups[..MAX_GROUPS.min(self.group_count as usize)] {
            // SAFETY: the caller vouches for the slots.
            let word =
                |index: usize| unsafe { stack.read_known(start.sp.wrapping_add(u64::from(group.offsets[index]) * 8)) };
            if (0..GROUP).fold(0, |difference, index| difference | word(index) ^ group.values[index]) != 0 {
                return false;
            }
        }
        true
    }
}

/// Valid as all zeroes.
#[repr(C)]
pub struct RecentStacks {
    /// Entries of other generations are void.
    generation: u32,
    /// For each set, the way that was used last.
    last_used: [u8; 1 << SET_BITS],
    /// For each set, the innermost frame of the last stack that it was offered.
    last_offered: [u32; 1 << SET_BITS],
    sets: [[Entry; 2]; 1 << SET_BITS],
}

#[inline(always)]
fn hash(start: Registers) -> u32 {
    ((start.return_address ^ start.sp << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

impl RecentStacks {
    /// The numbers of stacks are below this.
    pub const CAPACITY: usize = 2 << SET_BITS;

    /// Forgets every stack, as is needed when the code or the thread changes.
    pub fn forget(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }

    /// The number of the stack that starts at `start`, if it is one that was remembered.
    ///
    /// # Safety
    /// `stack` must be that of every walk remembered since the last [`Self::forget`].
    #[inline(always)]
    pub unsafe fn find(&mut self, start: Registers, stack: &impl StackMemory) -> Option<u8> {
        let set = (hash(start) >> (32 - SET_BITS)) as usize;
        // SAFETY: only walks whose slots are all known are remembered.
        let matches = |way: usize| unsafe { self.sets[set][way].matches(start, self.generation, stack) };
        let likelier = usize::from(self.last_used[set] & 1);
        let way = if matches(likelier) { likelier } else { matches(likelier ^ 1).then_some(likelier ^ 1)? };
        self.last_used[set] = way as u8;
        Some((2 * set + way) as u8)
    }

    /// Offers the stack that was just walked from `start`, and returns its number if it is kept.
    #[inline(always)]
    pub fn remember(&mut self, start: Registers, walked: &Walked<'_>) -> Option<u8> {
        let set = (hash(start) >> (32 - SET_BITS)) as usize;
        // Most stacks never come again, so one is kept only when its innermost frame has come twice.
        if core::mem::replace(&mut self.last_offered[set], hash(start)) != hash(start)
            || walked.frames.len() > MAX_GROUPS * GROUP
        {
            return None;
        }
        let (needed_fp, slots) = walked.proof()?;
        let way = usize::from(self.last_used[set] == 0);
        let entry = &mut self.sets[set][way];
        // No stack pointer is 0, so the entry matches nothing until it is whole.
        entry.sp = 0;
        let mut count = 0;
        for slot in slots {
            let distance = Some(slot.address.wrapping_sub(start.sp)).filter(|distance| distance.is_multiple_of(8))?;
            let (offset, group) = (u16::try_from(distance / 8).ok()?, entry.groups.get_mut(count / GROUP)?);
            if count.is_multiple_of(GROUP) {
                // A group that stays short checks its first slot several times.
                *group = Group { offsets: [offset; GROUP], values: [slot.value; GROUP] };
            }
            (group.offsets[count % GROUP], group.values[count % GROUP]) = (offset, slot.value);
            count += 1;
        }
        entry.group_count = count.div_ceil(GROUP) as u32;
        (entry.return_address, entry.sp, entry.needed_fp) = (start.return_address, start.sp, needed_fp);
        (entry.generation, self.last_used[set]) = (self.generation, way as u8);
        Some((2 * set + way) as u8)
    }
}
