//! The rules of arm64.
//!
//! A function saves its return address where it likes: GCC near the bottom of the frame, and Clang near the top. So a
//! frame record does not say where its frame ends, and after a step by one the stack pointer is only a lower bound.

use crate::cfi::{Cfa, Lookup, Row, Saved, Tables};
use crate::rule::{Rule, words};
use crate::{Caller, Registers, StackMemory, Step};

const FP: u8 = 29;
const SP: u8 = 31;
const INSTRUCTION_BYTES: u64 = 4;
/// `mov x8, #__NR_rt_sigreturn` and `svc #0`.
const SIGNAL_RETURN: [u32; 2] = [0xd280_1168, 0xd400_0001];
/// Set in a stack pointer that is only a lower bound. No real one is odd.
const INEXACT: u64 = 1;

const UNSUPPORTED: u32 = 0;
/// `cfa = sp + 8 × size`, and the return address is at `sp + 8 × distance`.
const NEAR_BOTTOM: u32 = 1;
/// `cfa = sp + 8 × size`, and the return address is at `cfa − 8 × distance`.
const NEAR_TOP: u32 = 2;
/// `cfa = x29 + 8 × size`, and the return address is at `x29 + 8 × distance`.
const FROM_FP: u32 = 3;
/// `cfa = sp + 8 × size`, and the return address is still in `x30`.
const IN_LINK: u32 = 4;
/// All the registers come from the signal context.
const SIGNAL: u32 = 5;
const OUTERMOST: u32 = 6;
/// `x29` points to the caller's and then the return address, if the code keeps a frame pointer.
const NO_TABLE: u32 = 7;

/// Values of `fp_place`. Any greater one puts the caller's `x29` that many words, less one, above the return address.
const FP_UNCHANGED: u32 = 0;
const FP_IN_RECORD: u32 = 1;

/// Three bits of kind, four of `fp_place`, six of `distance` and nineteen of `size`.
impl Rule {
    /// For a thread's or a coroutine's first frame.
    pub const OUTERMOST: Self = Self::new(OUTERMOST, 0, 0, 0);
    /// For code without unwind tables.
    pub const NO_TABLE: Self = Self::new(NO_TABLE, 0, 0, FP_IN_RECORD);
    /// For a function that has put nothing on the stack.
    #[doc(hidden)]
    pub const FRAMELESS: Self = Self::new(IN_LINK, 0, 0, FP_UNCHANGED);
    /// For a frame that depends on registers that are not followed.
    pub const UNSUPPORTED: Self = Self::from_bits(1 << 31 | UNSUPPORTED).unwrap();
    /// For the code that a signal handler returns to.
    pub const SIGNAL: Self = Self::new(SIGNAL, 0, 0, FP_IN_RECORD);
    /// Where `x0` to `x30`, `sp` and `pc` lie above that code's stack pointer: after a `siginfo_t`, the start of a
    /// `ucontext_t` and the fault's address.
    pub const SIGNAL_REGISTERS: u64 = 128 + 176 + 8;

    const fn new(kind: u32, size: u32, distance: u32, fp_place: u32) -> Self {
        match Self::from_bits(size << 13 | distance << 7 | fp_place << 3 | kind) {
            Some(rule) => rule,
            None => Self::UNSUPPORTED,
        }
    }

    pub fn find(tables: &Tables<'_>, return_address: u64) -> Self {
        let rule = match tables.lookup(return_address.wrapping_sub(1), FP.into()) {
            Lookup::Row(row) => Self::from_row(row).unwrap_or(Self::UNSUPPORTED),
            Lookup::SignalTrampoline => return Self::SIGNAL,
            Lookup::NotCovered => Self::NO_TABLE,
            Lookup::Unreadable => Self::UNSUPPORTED,
        };
        // No call returns to the start of a function: `makecontext` put this address under a new stack.
        let may_be_a_call = matches!(rule.kind(), NEAR_BOTTOM | NEAR_TOP | FROM_FP);
        if !may_be_a_call && tables.starts_function(return_address) { Self::OUTERMOST } else { rule }
    }

    /// Where no table covers an address, the code may speak for itself: the kernel gives its signal trampoline none.
    pub fn or_by_code(self, return_address: u64, instruction_at: impl Fn(u64) -> Option<u32>) -> Self {
        let start = return_address - return_address % INSTRUCTION_BYTES;
        let holds = |index: usize| {
            instruction_at(start.wrapping_add(index as u64 * INSTRUCTION_BYTES)) == Some(SIGNAL_RETURN[index])
        };
        if self == Self::NO_TABLE && holds(0) && holds(1) { Self::SIGNAL } else { self }
    }

    /// Go's switch between stacks is followed only on x86-64.
    #[doc(hidden)]
    pub fn or_of_go(self, _return_address: u64, _code_at: impl FnOnce(u64) -> Option<[u8; 1]>) -> Self {
        self
    }

    fn from_row(row: Row) -> Option<Self> {
        if row.return_address == Saved::Undefined {
            return Some(Self::OUTERMOST);
        }
        let Cfa::Offset { register, offset } = row.cfa else { return None };
        let size = words(offset, 19)?;
        let return_at = match (row.return_address, row.fp, register) {
            (Saved::AtCfa(at), ..) => at,
            (Saved::Unchanged, Saved::Unchanged, SP) => return Some(Self::new(IN_LINK, size, 0, FP_UNCHANGED)),
            _ => return None,
        };
        let fp_place = match row.fp {
            Saved::Unchanged | Saved::Undefined => FP_UNCHANGED,
            Saved::AtCfa(at) if at.checked_add(8) == Some(return_at) => FP_IN_RECORD,
            Saved::AtCfa(at) => words(at.checked_sub(return_at)?.checked_add(8)?, 4).filter(|&place| place > 1)?,
            _ => return None,
        };
        let (kind, distance) = match (register, words(offset.checked_add(return_at)?, 6)) {
            (FP, Some(distance)) => (FROM_FP, distance),
            (SP, Some(distance)) => (NEAR_BOTTOM, distance),
            (SP, None) => (NEAR_TOP, words(return_at.checked_neg()?, 6)?),
            _ => return None,
        };
        Some(Self::new(kind, size, distance, fp_place))
    }

    #[inline(always)]
    fn fp_place(self) -> u32 {
        self.bits() >> 3 & 0xf
    }

    /// Whether the step depends on the frame's `x29`.
    #[inline(always)]
    pub(crate) fn reads_fp(self, frame: Registers) -> bool {
        self.kind() == FROM_FP || self.is_guess(frame)
    }

    /// Whether the step takes on trust that the code keeps a frame pointer.
    #[inline(always)]
    pub(crate) fn is_guess(self, frame: Registers) -> bool {
        self == Self::NO_TABLE || (frame.sp & INEXACT != 0 && self != Self::OUTERMOST)
    }

    #[inline(always)]
    pub(crate) fn step(self, frame: Registers, stack: &mut impl StackMemory) -> Step {
        let (size, distance) = (u64::from(self.bits() >> 13) * 8, u64::from(self.bits() >> 7 & 0x3f) * 8);
        let (is_exact, has_record) = (frame.sp & INEXACT == 0, self.fp_place() == FP_IN_RECORD);
        let (above_sp, in_record) = (|bytes: u64| frame.sp.wrapping_add(bytes), frame.fp.wrapping_add(8));
        let mut leave = |cfa: u64, return_slot: u64| self.leave(frame, cfa, return_slot, stack);
        let caller = match self.kind() {
            NEAR_BOTTOM if is_exact => leave(above_sp(size), above_sp(distance)),
            NEAR_TOP if is_exact => leave(above_sp(size), above_sp(size).wrapping_sub(distance)),
            FROM_FP => leave(frame.fp.wrapping_add(size), frame.fp.wrapping_add(distance)),
            OUTERMOST => return Step::Outermost,
            // The table says where the record lies in the frame, which makes the stack pointer exact again.
            NEAR_BOTTOM if has_record => leave(in_record.wrapping_sub(distance).wrapping_add(size), in_record),
            NEAR_TOP if has_record => leave(in_record.wrapping_add(distance), in_record),
            SIGNAL if is_exact => leave_signal(frame, stack),
            NO_TABLE | SIGNAL => leave(in_record.wrapping_add(8) | INEXACT, in_record),
            IN_LINK if frame.link != 0 => Some(Caller {
                registers: Registers::new(frame.link, above_sp(size), frame.fp),
                return_slot: 0,
                fp_slot: 0,
            }),
            _ => None,
        };
        match caller {
            // Some coroutine libraries end a stack with a return address of zero.
            Some(caller) if caller.registers.return_address == 0 && !self.is_guess(frame) => Step::Outermost,
            Some(caller) => Step::Caller(caller),
            None => Step::Stuck,
        }
    }

    #[inline(always)]
    fn leave(self, frame: Registers, cfa: u64, return_slot: u64, stack: &mut impl StackMemory) -> Option<Caller> {
        if return_slot < frame.sp || cfa <= return_slot || !return_slot.is_multiple_of(8) {
            return None;
        }
        let fp_slot = match self.fp_place() {
            FP_UNCHANGED => 0,
            FP_IN_RECORD => return_slot.wrapping_sub(8),
            place => return_slot.wrapping_add(u64::from(place - 1) * 8),
        };
        let fp = if fp_slot == 0 { frame.fp } else { stack.read(fp_slot)? };
        Some(Caller { registers: Registers::new(stack.read(return_slot)?, cfa, fp), return_slot, fp_slot })
    }
}

#[inline(always)]
fn leave_signal(frame: Registers, stack: &mut impl StackMemory) -> Option<Caller> {
    let slot = |register: u64| frame.sp.wrapping_add(Rule::SIGNAL_REGISTERS + 8 * register);
    let [fp, link, sp, pc] = [29, 30, 31, 32].map(|register| stack.read(slot(register)));
    let registers = Registers { return_address: pc?.wrapping_add(1), sp: sp?, fp: fp?, link: link? };
    Some(Caller { registers, return_slot: 0, fp_slot: slot(FP.into()) })
}

#[cfg(test)]
impl Rule {
    /// A frame of `words` words, with its return address at the top.
    pub(crate) fn from_sp(words: u32, saves_fp: bool) -> Self {
        Self::new(NEAR_TOP, words, 1, if saves_fp { FP_IN_RECORD } else { FP_UNCHANGED })
    }

    pub(crate) fn from_fp() -> Self {
        Self::new(FROM_FP, 2, 1, FP_IN_RECORD)
    }
}
