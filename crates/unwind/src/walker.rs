//! Walking a stack, and reusing what still stands of the last one.
//!
//! A step is a chain of dependent loads, and a thread's next stack mostly repeats its last. So once the walk reaches a
//! frame of the last stack, it only checks that the slots which led from there to the root hold what they held. Those
//! loads are independent, and the result is exactly that of a full walk.
//!
//! A stack that is deeper than the limit loses its outermost frames. In a runaway recursion every call would move the
//! cut, and so change every frame's place. Under a high limit the cut therefore moves in steps, and such a stack keeps
//! between three quarters of the limit and all of it.

use crate::{Caller, Code, Registers, StackMemory, Step, without_signature};

/// Under a lower limit a whole walk is cheap, and a stack that is too deep always keeps exactly that many frames.
const LEAST_LIMIT_WITH_STEPS: usize = 2048;
/// The cut moves by this part of the limit, and is made afresh once the stack has shrunk by twice as much.
const STEPS_PER_LIMIT: usize = 8;

/// A word of the stack, and what it held.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    pub address: u64,
    pub value: u64,
}

/// A frame of a walked stack.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// Where the callee keeps the return address.
    returns: Slot,
    /// Where the callee keeps the frame pointer. If it does not, or that does not matter, a copy of `returns`.
    saved_fp: Slot,
    sp: u64,
    /// The frame pointer, if the rest of the walk depends on it, or else 0. In most frames it is just another variable.
    needed_fp: u64,
}

/// A stack, as a change to the last one.
#[derive(Clone, Copy, Debug)]
pub struct Walked<'a> {
    /// The root first.
    pub frames: &'a [Frame],
    /// How many frames at the root are those of the last stack.
    pub kept: usize,
    /// The root is not the thread's first frame.
    pub truncated: bool,
    can_be_checked: bool,
}

impl Walked<'_> {
    /// All that the walk depended on besides its first return address and stack pointer: the frame pointer, or 0, and
    /// slots, the innermost first. `None` unless those are all known to the stack's memory.
    #[inline(always)]
    pub(crate) fn proof(&self) -> Option<(u64, impl Iterator<Item = Slot>)> {
        let (innermost, callers) = self.frames.split_last().filter(|_| self.can_be_checked)?;
        let slots = callers.iter().rev().flat_map(|frame| {
            [frame.returns, frame.saved_fp]
                .into_iter()
                .take(1 + usize::from(frame.saved_fp.address != frame.returns.address))
        });
        Some((innermost.needed_fp, slots))
    }
}

/// The frames do not fit. Twice the greatest depth always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NeedsRoom;

/// One thread's memory of its last stack. All zeroes is a new walker.
#[derive(Debug, Default)]
pub struct Walker {
    /// How many frames of the buffer may be reused.
    reusable: usize,
    truncated: bool,
    /// If the last stack was cut at the limit, the fewest callers that a frame must have to be reused. Otherwise 0.
    least_callers: usize,
}

impl Walker {
    /// Forgets the last stack, as is needed when the code or the buffer changes.
    pub fn forget(&mut self) {
        self.reusable = 0;
    }

    /// Walks from `start` into `frames`.
    ///
    /// # Safety
    /// Unless the walker is new or has been made to forget, `frames` and `stack` must be those of its last walk.
    #[inline(always)]
    pub unsafe fn walk<'a>(
        &mut self,
        frames: &'a mut [Frame],
        start: Registers,
        max_depth: usize,
        code: &mut impl Code,
        stack: &mut impl StackMemory,
    ) -> Result<Walked<'a>, NeedsRoom> {
        let Some((last, spare)) = frames.split_at_mut_checked(self.reusable) else { return Err(NeedsRoom) };
        // New frames fill the spare room from its end, so that they too lie root first.
        let mut room = spare.iter_mut().rev();
        let last_root = last.first().map_or(0, |root| root.sp);
        let mut candidates = last;
        let mut next = Caller { registers: start, return_slot: 0, fp_slot: 0 };
        let mut added = 0;
        let mut is_reusable = true;
        let kept = loop {
            let Caller { registers: Registers { return_address, sp, fp, .. }, return_slot, fp_slot } = next;
            let returns = Slot { address: return_slot, value: return_address };
            let saved_fp = Slot { address: fp_slot, value: fp };
            while candidates.last().is_some_and(|frame| frame.sp < sp) {
                candidates.split_off_last_mut();
            }
            if let [callers @ .., frame] = candidates
                && (frame.sp, frame.returns.value) == (sp, return_address)
                && (frame.needed_fp == 0 || frame.needed_fp == fp)
                && (self.least_callers..max_depth).contains(&(callers.len() + added))
            {
                // SAFETY: `splice` counts a frame as reusable only if the slots of all its callers are known.
                match unsafe { innermost_change(callers, stack) } {
                    Some(changed) => candidates = &mut candidates[..=changed],
                    None => {
                        (frame.returns, frame.saved_fp) = (returns, saved_fp);
                        break candidates.len();
                    }
                }
            }
            if added == max_depth {
                let step = if max_depth < LEAST_LIMIT_WITH_STEPS { 0 } else { max_depth / STEPS_PER_LIMIT };
                if self.least_callers != 0 && sp <= last_root {
                    // The stack is growing, so leave it room. The outermost frames were added last.
                    added -= step;
                }
                // Once it has shrunk by as many frames as are left out, it fits whole.
                let left_out = max_depth - added + count_frames(next.registers, 2 * step, code, stack);
                self.least_callers = if step == 0 { 0 } else { max_depth - left_out.min(2 * step) };
                (self.truncated, is_reusable) = (true, step != 0);
                break 0;
            }
            let rule = code.rule(without_signature(return_address));
            // No real frame pointer is odd, so one that is needed but 0 matches nothing.
            let needed_fp = if rule.reads_fp(next.registers) { fp.max(1) } else { 0 };
            *room.next().ok_or(NeedsRoom)? = Frame { returns, saved_fp, sp, needed_fp };
            added += 1;
            match rule.step(next.registers, stack) {
                Step::Caller(caller)
                    if !rule.is_guess(next.registers)
                        || code.is_plausible(without_signature(caller.registers.return_address)) =>
                {
                    next = caller;
                }
                end => {
                    (self.truncated, self.least_callers) = (!matches!(end, Step::Outermost), 0);
                    break 0;
                }
            }
        };
        let reusable = splice(frames, kept, added, stack);
        self.reusable = if is_reusable { reusable } else { 0 };
        let frames = &frames[..kept + added];
        Ok(Walked { frames, kept, truncated: self.truncated, can_be_checked: self.reusable == frames.len() })
    }
}

impl Frame {
    #[inline(always)]
    pub fn return_address(&self) -> u64 {
        without_signature(self.returns.value)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn stack_pointer(&self) -> u64 {
        self.sp
    }

    /// Whether the callee would no longer lead here.
    ///
    /// # Safety
    /// `stack` must know both slots.
    #[inline(always)]
    unsafe fn has_changed(&self, stack: &impl StackMemory) -> bool {
        // SAFETY: the caller vouches for the slots.
        let difference = |slot: Slot| unsafe { stack.read_known(slot.address) } ^ slot.value;
        difference(self.returns) | difference(self.saved_fp) != 0
    }

    /// Drops the check of a frame pointer that does not matter. Returns whether the callee's matters instead.
    #[inline(always)]
    fn settle(&mut self) -> bool {
        let (is_needed, is_saved) = (self.needed_fp != 0, self.saved_fp.address != 0);
        self.saved_fp = if is_needed & is_saved { self.saved_fp } else { self.returns };
        is_needed & !is_saved
    }

    #[inline(always)]
    fn can_be_checked(&self, stack: &impl StackMemory) -> bool {
        stack.knows(self.returns.address) & stack.knows(self.saved_fp.address)
    }
}

/// Counts the frames from `start` outwards, up to `most`.
#[cold]
fn count_frames(mut start: Registers, most: usize, code: &mut impl Code, stack: &mut impl StackMemory) -> usize {
    for count in 1..most {
        match code.rule(without_signature(start.return_address)).step(start, stack) {
            Step::Caller(caller) => start = caller.registers,
            Step::Outermost | Step::Stuck => return count,
        }
    }
    most
}

/// # Safety
/// `stack` must know the slots of all the frames.
#[inline(always)]
unsafe fn innermost_change(mut frames: &[Frame], stack: &impl StackMemory) -> Option<usize> {
    while let [callers @ .., frame] = frames {
        // SAFETY: the caller vouches for the slots.
        if unsafe { frame.has_changed(stack) } {
            return Some(callers.len());
        }
        frames = callers;
    }
    None
}

/// Moves the `added` frames at the end of the buffer behind the `kept` ones, working out whose frame pointer matters.
/// Returns how many frames can be checked, and so reused, by the next walk.
#[inline(always)]
fn splice(frames: &mut [Frame], kept: usize, added: usize, stack: &impl StackMemory) -> usize {
    let (mut passes_fp_on, mut is_checkable) =
        frames[..kept].last_mut().map_or((false, true), |frame| (frame.settle(), frame.can_be_checked(stack)));
    let (first_added, mut reusable) = (frames.len() - added, kept);
    for index in 0..added {
        let mut frame = frames[first_added + index];
        frame.needed_fp = if passes_fp_on { frame.saved_fp.value.max(1) } else { frame.needed_fp };
        passes_fp_on = frame.settle();
        reusable += usize::from(is_checkable);
        is_checkable &= frame.can_be_checked(stack);
        frames[kept + index] = frame;
    }
    reusable
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{RecentStacks, Rule};

    const TOP: u64 = 0x2_0000;
    const ROOT: u64 = 1;

    /// A function's number picks its shape: it leaves `rbp` alone, uses it as a variable, or keeps a frame pointer.
    struct Functions;

    impl Code for Functions {
        fn rule(&mut self, return_address: u64) -> Rule {
            match return_address % 3 {
                _ if return_address == ROOT => Rule::OUTERMOST,
                0 => Rule::from_sp(4, false),
                1 => Rule::from_sp(4, true),
                _ => Rule::from_fp(),
            }
        }

        fn is_plausible(&mut self, _: u64) -> bool {
            true
        }
    }

    /// Never cleared, so that old frames linger as they do on a real stack.
    struct Memory(Vec<u64>);

    impl StackMemory for Memory {
        fn knows(&self, address: u64) -> bool {
            (8..TOP).contains(&address)
        }

        unsafe fn read_known(&self, address: u64) -> u64 {
            assert!(self.knows(address));
            self.0[address as usize / 8]
        }
    }

    impl Memory {
        /// Calls each function in turn. Its `variable` goes in `rbp`, or sizes an `alloca`.
        fn call(&mut self, calls: &[(u64, u64)]) -> Registers {
            let mut now = Registers::new(ROOT, TOP, 0);
            for &(function, variable) in calls {
                self.0[now.sp as usize / 8 - 1] = now.return_address;
                if function % 3 != 0 {
                    self.0[now.sp as usize / 8 - 2] = now.fp;
                }
                let (size, fp) =
                    [(32, now.fp), (32, variable), (32 + 32 * variable, now.sp - 16)][function as usize % 3];
                now = Registers::new(function, now.sp - size, fp);
            }
            now
        }
    }

    proptest! {
        #[test]
        fn reused_and_recognised_stacks_are_exactly_the_calls_made(
            changes in prop::collection::vec((0..12_usize, prop::collection::vec((3..9_u64, 0..3_u64), 0..4)), 1..300),
            max_depth in 0..16_usize,
        ) {
            let mut memory = Memory(vec![0; TOP as usize / 8]);
            let (mut walker, mut frames) = (Walker::default(), vec![Frame::default(); 2 * max_depth]);
            let (mut calls, mut received) = (Vec::new(), Vec::new());
            // SAFETY: zeroes are valid.
            let mut recent: Box<RecentStacks> = unsafe { Box::new_zeroed().assume_init() };
            let mut remembered = std::collections::HashMap::new();
            for (at, replacement) in changes {
                let at = at.min(calls.len());
                calls.splice(at..(at + 2).min(calls.len()), replacement);
                let start = memory.call(&calls);
                let all: Vec<u64> = [ROOT].into_iter().chain(calls.iter().map(|call| call.0)).collect();
                let expected = (all[all.len().saturating_sub(max_depth)..].to_vec(), all.len() > max_depth);
                // SAFETY: the memory is always the same.
                if let Some(number) = unsafe { recent.find(start, &memory) } {
                    prop_assert_eq!(&remembered[&number], &expected);
                    continue;
                }
                // SAFETY: and so are the frames.
                let walk = unsafe { walker.walk(&mut frames, start, max_depth, &mut Functions, &mut memory) }.unwrap();
                received.truncate(walk.kept);
                received.extend(walk.frames[walk.kept..].iter().map(Frame::return_address));
                prop_assert_eq!(&(received.clone(), walk.truncated), &expected);
                remembered.extend(recent.remember(start, &walk).map(|number| (number, expected)));
            }
        }
    }

    #[test]
    fn a_stack_is_recognised_once_it_has_come_twice() {
        let mut memory = Memory(vec![0; TOP as usize / 8]);
        let (mut walker, mut frames) = (Walker::default(), [Frame::default(); 16]);
        // SAFETY: zeroes are valid.
        let mut recent: Box<RecentStacks> = unsafe { Box::new_zeroed().assume_init() };
        // SAFETY: the frames and the memory are always the same.
        let is_recognised = [3, 3, 3, 6, 3, 6].map(|caller| unsafe {
            let start = memory.call(&[(5, 1), (caller, 0), (4, 0)]);
            let found = recent.find(start, &memory);
            if found.is_none() {
                recent.remember(start, &walker.walk(&mut frames, start, 8, &mut Functions, &mut memory).unwrap());
            }
            found.is_some()
        });
        assert_eq!(is_recognised, [false, false, true, false, true, true]);
    }

    #[test]
    fn a_recursion_beyond_the_limit_keeps_its_innermost_frames_and_is_seldom_walked_again() {
        const LIMIT: usize = LEAST_LIMIT_WITH_STEPS;
        let mut memory = Memory(vec![0; TOP as usize / 8]);
        let (mut walker, mut frames) = (Walker::default(), vec![Frame::default(); 2 * LIMIT]);
        // No two neighbouring frames are alike.
        let calls: Vec<(u64, u64)> = (0..LIMIT as u64 + 1200).map(|depth| (3 + depth % 7, 0)).collect();
        let (mut received, mut whole_walks) = (Vec::new(), 0);
        let depths = LIMIT - 10..calls.len();
        for depth in [calls.len()].into_iter().chain(depths.clone().rev()).chain(depths) {
            let start = memory.call(&calls[..depth]);
            // SAFETY: the frames and the memory are always the same.
            let walk = unsafe { walker.walk(&mut frames, start, LIMIT, &mut Functions, &mut memory) }.unwrap();
            received.truncate(walk.kept);
            received.extend(walk.frames[walk.kept..].iter().map(Frame::return_address));
            whole_walks += usize::from(walk.kept == 0);

            let all: Vec<u64> = [ROOT].into_iter().chain(calls[..depth].iter().map(|call| call.0)).collect();
            assert!(all.ends_with(&received) && (LIMIT * 3 / 4..=LIMIT).contains(&received.len()), "{depth}");
            assert_eq!(walk.truncated, all.len() > LIMIT, "{depth}");
        }
        assert!(whole_walks <= 12, "{whole_walks}");
    }

    #[test]
    fn a_repeated_stack_is_kept_whole() {
        let mut memory = Memory(vec![0; TOP as usize / 8]);
        let (mut walker, mut frames) = (Walker::default(), [Frame::default(); 16]);
        let mut walk = |calls: &[(u64, u64)]| {
            let start = memory.call(calls);
            // SAFETY: the frames and the memory are always the same.
            unsafe { walker.walk(&mut frames, start, 8, &mut Functions, &mut memory) }.unwrap().kept
        };
        assert_eq!(walk(&[(5, 0), (4, 1), (3, 0)]), 0);
        assert_eq!(walk(&[(5, 0), (4, 2), (3, 0)]), 4, "a variable in rbp is no change");
        assert_eq!(walk(&[(5, 0), (4, 2), (6, 0)]), 3);
    }
}
