//! Walking a stack, and reusing what still stands of the last one.
//!
//! A step is a chain of dependent loads, and a thread's next stack mostly repeats its last. So once the walk reaches a
//! frame of the last stack, it only checks that the slots which led from there to the root hold what they held. Those
//! loads are independent, and the result is exactly that of a full walk.

use crate::{Code, Registers, Rule, StackMemory, Step};

/// A frame of a walked stack.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub return_address: u64,
    sp: u64,
    fp: u64,
    /// Where the callee keeps `return_address`, or 0 if that alone does not prove this frame.
    return_slot: u64,
    /// Where the callee keeps `fp`, or 0 if it does not or it does not matter.
    fp_slot: u64,
    /// Whether the rest of the walk depends on `fp`. In most frames it is just another variable.
    needs_fp: bool,
}

/// A stack, as a change to the last one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Walk {
    /// The frames at the root that stay.
    pub kept: usize,
    /// The stack is `frames[..depth]`, root first.
    pub depth: usize,
    /// The root is not the thread's first frame.
    pub truncated: bool,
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
}

impl Walker {
    /// Forgets the last stack, as is needed when the code or the buffer changes.
    pub fn forget(&mut self) {
        self.reusable = 0;
    }

    /// Walks from `start` into `frames`, which must still hold this walker's last stack.
    #[inline(always)]
    pub fn walk(
        &mut self,
        frames: &mut [Frame],
        start: Registers,
        max_depth: usize,
        code: &mut impl Code,
        stack: &mut impl StackMemory,
    ) -> Result<Walk, NeedsRoom> {
        let Some((last, spare)) = frames.split_at_mut_checked(self.reusable) else { return Err(NeedsRoom) };
        // New frames fill the spare room from its end, so that they too lie root first.
        let mut room = spare.iter_mut().rev();
        let mut candidates = last.len();
        let (mut registers, mut return_slot, mut fp_slot) = (start, 0, 0);
        let (mut added, mut cut_by_depth) = (0, false);
        let kept = loop {
            while last[..candidates].last().is_some_and(|frame| frame.sp < registers.sp) {
                candidates -= 1;
            }
            if let [callers @ .., frame] = &mut last[..candidates]
                && (frame.sp, frame.return_address) == (registers.sp, registers.return_address)
                && (!frame.needs_fp || frame.fp == registers.fp)
                && candidates + added <= max_depth
            {
                match callers.iter().rposition(|caller| !caller.stands(stack)) {
                    Some(changed) => candidates = changed + 1,
                    None => {
                        (frame.return_slot, frame.fp_slot) = (return_slot, fp_slot);
                        break candidates;
                    }
                }
            }
            if added == max_depth {
                (self.truncated, cut_by_depth) = (true, true);
                break 0;
            }
            let Registers { return_address, sp, fp } = registers;
            let rule = code.rule(return_address);
            *room.next().ok_or(NeedsRoom)? =
                Frame { return_address, sp, fp, return_slot, fp_slot, needs_fp: rule.reads_fp() };
            added += 1;
            match rule.step(registers, stack) {
                Step::Caller(caller)
                    if rule != Rule::NO_TABLE || code.is_plausible(caller.registers.return_address) =>
                {
                    (registers, return_slot, fp_slot) = (caller.registers, caller.return_slot, caller.fp_slot);
                }
                end => {
                    self.truncated = !matches!(end, Step::Outermost);
                    break 0;
                }
            }
        };
        splice(frames, kept, added);
        self.reusable = if cut_by_depth { 0 } else { kept + added };
        Ok(Walk { kept, depth: kept + added, truncated: self.truncated })
    }
}

impl Frame {
    /// Whether the callee would lead here again.
    #[inline(always)]
    fn stands(&self, stack: &impl StackMemory) -> bool {
        stack.read_known(self.return_slot) == Some(self.return_address)
            && (self.fp_slot == 0 || stack.read_known(self.fp_slot) == Some(self.fp))
    }
}

/// Moves the `added` frames at the end of the buffer behind the `kept` ones, working out whose `fp` matters.
#[inline(always)]
fn splice(frames: &mut [Frame], kept: usize, added: usize) {
    let settle = |frame: &mut Frame| {
        let callee_must_keep_fp = frame.needs_fp && frame.fp_slot == 0;
        if !frame.needs_fp {
            frame.fp_slot = 0;
        }
        callee_must_keep_fp
    };
    let mut passes_fp_on = frames[..kept].last_mut().is_some_and(settle);
    let first_added = frames.len() - added;
    for index in 0..added {
        let mut frame = frames[first_added + index];
        frame.needs_fp |= passes_fp_on;
        passes_fp_on = settle(&mut frame);
        frames[kept + index] = frame;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TOP: u64 = 0x1_0000;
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
        fn read_known(&self, address: u64) -> Option<u64> {
            self.0.get(address as usize / 8).copied().filter(|_| address != 0)
        }
    }

    impl Memory {
        /// Calls each function in turn. Its `variable` goes in `rbp`, or sizes an `alloca`.
        fn call(&mut self, calls: &[(u64, u64)]) -> Registers {
            let mut now = Registers { return_address: ROOT, sp: TOP, fp: 0 };
            for &(function, variable) in calls {
                self.0[now.sp as usize / 8 - 1] = now.return_address;
                if function % 3 != 0 {
                    self.0[now.sp as usize / 8 - 2] = now.fp;
                }
                let (size, fp) =
                    [(32, now.fp), (32, variable), (32 + 32 * variable, now.sp - 16)][function as usize % 3];
                now = Registers { return_address: function, sp: now.sp - size, fp };
            }
            now
        }
    }

    proptest! {
        #[test]
        fn a_reusing_walk_finds_exactly_the_calls_made(
            changes in prop::collection::vec((0..12_usize, prop::collection::vec((3..9_u64, 0..3_u64), 0..4)), 1..60),
            max_depth in 0..16_usize,
        ) {
            let mut memory = Memory(vec![0; TOP as usize / 8]);
            let (mut walker, mut frames) = (Walker::default(), vec![Frame::default(); 2 * max_depth]);
            let (mut calls, mut received) = (Vec::new(), Vec::new());
            for (at, replacement) in changes {
                let at = at.min(calls.len());
                calls.splice(at..(at + 2).min(calls.len()), replacement);
                let start = memory.call(&calls);
                let walk = walker.walk(&mut frames, start, max_depth, &mut Functions, &mut memory).unwrap();
                received.truncate(walk.kept);
                received.extend(frames[walk.kept..walk.depth].iter().map(|frame| frame.return_address));

                let all: Vec<u64> = [ROOT].into_iter().chain(calls.iter().map(|call| call.0)).collect();
                prop_assert_eq!(&received, &all[all.len().saturating_sub(max_depth)..]);
                prop_assert_eq!(walk.truncated, all.len() > max_depth);
            }
        }
    }

    #[test]
    fn a_repeated_stack_is_kept_whole() {
        let mut memory = Memory(vec![0; TOP as usize / 8]);
        let (mut walker, mut frames) = (Walker::default(), [Frame::default(); 16]);
        let mut walk = |calls: &[(u64, u64)]| {
            let start = memory.call(calls);
            walker.walk(&mut frames, start, 8, &mut Functions, &mut memory).unwrap().kept
        };
        assert_eq!(walk(&[(5, 0), (4, 1), (3, 0)]), 0);
        assert_eq!(walk(&[(5, 0), (4, 2), (3, 0)]), 4, "a variable in rbp is no change");
        assert_eq!(walk(&[(5, 0), (4, 2), (6, 0)]), 3);
    }
}
