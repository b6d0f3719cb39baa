//! Recognising a whole stack that the thread has been on before.
//!
//! Loops allocate from the same few stacks in turn. Each is kept as the list of slots that its walk read, so knowing it
//! again takes no step at all, and it can be passed on as one number.

use crate::{Registers, StackMemory, Walked};

const SET_BITS: u32 = 6;
/// Deeper stacks are left to the walker.
const MAX_CHECKS: usize = 60;
const OFFSET_BITS: u32 = 16;

#[repr(C, align(64))]
struct Entry {
    return_address: u64,
    sp: u64,
    needed_fp: u64,
    generation: u32,
    count: u32,
    /// What a slot held, above its distance from `sp` in words. The innermost is first.
    checks: [u64; MAX_CHECKS],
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
        let way = self.sets[set].iter().position(|entry| {
            let has_changed = |check: &u64| {
                // SAFETY: only walks whose slots are all known are remembered.
                let word = unsafe { stack.read_known(start.sp.wrapping_add(u64::from(*check as u16) * 8)) };
                word != check >> OFFSET_BITS
            };
            (entry.return_address, entry.sp, entry.generation) == (start.return_address, start.sp, self.generation)
                && (entry.needed_fp == 0 || entry.needed_fp == start.fp)
                && !entry.checks.iter().take(entry.count as usize).any(has_changed)
        })?;
        self.last_used[set] = way as u8;
        Some((2 * set + way) as u8)
    }

    /// Offers the stack that was just walked from `start`, and returns its number if it is kept.
    #[inline(always)]
    pub fn remember(&mut self, start: Registers, walked: &Walked<'_>) -> Option<u8> {
        let set = (hash(start) >> (32 - SET_BITS)) as usize;
        // Most stacks never come again, so one is kept only when its innermost frame has come twice.
        if core::mem::replace(&mut self.last_offered[set], hash(start)) != hash(start)
            || walked.frames.len() > MAX_CHECKS
        {
            return None;
        }
        let (needed_fp, slots) = walked.proof()?;
        let way = usize::from(self.last_used[set] == 0);
        let entry = &mut self.sets[set][way];
        // No stack pointer is 0, so the entry matches nothing until it is whole.
        (entry.sp, entry.count) = (0, 0);
        for slot in slots {
            let offset = slot.address.wrapping_sub(start.sp);
            if offset & !(u64::from(u16::MAX) * 8) != 0 || slot.value >> (64 - OFFSET_BITS) != 0 {
                return None;
            }
            *entry.checks.get_mut(entry.count as usize)? = slot.value << OFFSET_BITS | offset >> 3;
            entry.count += 1;
        }
        (entry.return_address, entry.sp, entry.needed_fp) = (start.return_address, start.sp, needed_fp);
        (entry.generation, self.last_used[set]) = (self.generation, way as u8);
        Some((2 * set + way) as u8)
    }
}
