//! The rules of x86-64.

use core::hint::select_unpredictable;

use super::go;
use crate::cfi::{Cfa, Lookup, Row, Saved, Tables};
use crate::rule::{Rule, words};
use crate::{Caller, Registers, StackMemory, Step};

const RBP: u8 = 6;
const RSP: u8 = 7;

// Offsets in the `ucontext_t` that the kernel leaves at the signal trampoline's stack pointer.
const CONTEXT_RBP: u64 = 120;
const CONTEXT_RSP: u64 = 160;
const CONTEXT_RIP: u64 = 168;

/// A [`go::Switch`], whose `g_slot` is `size`. `fp_slot` is 1 if it saves the frame pointer.
const TO_GOROUTINE: u32 = 0;
/// `cfa = rsp + 8 × size`
const FROM_SP: u32 = 1;
/// `cfa = rbp + 8 × size`
const FROM_FP: u32 = 2;
/// `cfa = *(rbp − 8 × size)` and `rbp = *rbp`: GCC's frame for a function that realigns its stack.
const REALIGNED: u32 = 3;
/// All three registers come from the signal context.
const SIGNAL: u32 = 4;
const OUTERMOST: u32 = 5;
/// `cfa = rbp + 16` and `rbp = *rbp`, if the code keeps a frame pointer.
const NO_TABLE: u32 = 6;
const UNSUPPORTED: u32 = 7;

/// Three bits of kind, nine of `fp_slot` and twenty of `size`.
///
/// The return address is at `cfa − 8`. The caller's `rbp` is at `cfa − 8 × fp_slot`, or unchanged if that is 0.
impl Rule {
    /// For a thread's or a coroutine's first frame.
    pub const OUTERMOST: Self = Self::new(OUTERMOST, 0, 0);
    /// For code without unwind tables.
    pub const NO_TABLE: Self = Self::new(NO_TABLE, 2, 2);
    /// For a function that has put nothing on the stack.
    #[doc(hidden)]
    pub const FRAMELESS: Self = Self::new(FROM_SP, 1, 0);
    /// For a frame that depends on registers that are not followed.
    pub const UNSUPPORTED: Self = Self::from_bits(UNSUPPORTED).unwrap();

    const fn new(kind: u32, size: u32, fp_slot: u32) -> Self {
        match Self::from_bits(size << 12 | fp_slot << 3 | kind) {
            Some(rule) => rule,
            None => Self::UNSUPPORTED,
        }
    }

    pub fn find(tables: &Tables<'_>, return_address: u64) -> Self {
        match tables.lookup(return_address.wrapping_sub(1), RBP.into()) {
            Lookup::Row(row) => Self::from_row(row).unwrap_or(Self::UNSUPPORTED),
            Lookup::SignalTrampoline => Self::new(SIGNAL, 0, 0),
            // No call returns to the start of a function: `makecontext` put this address under a new stack.
            Lookup::NotCovered if tables.starts_function(return_address) => Self::OUTERMOST,
            Lookup::NotCovered => Self::NO_TABLE,
            Lookup::Unreadable => Self::UNSUPPORTED,
        }
    }

    /// The code adds nothing to the tables: libc gives its signal trampoline one.
    #[inline(always)]
    pub fn or_by_code(self, _return_address: u64, _instruction_at: impl Fn(u64) -> Option<u32>) -> Self {
        self
    }

    /// Go's code has no tables. Frame pointers lead through it, except where it meets C and where a goroutine begins.
    /// `code_at` copies code from an address.
    #[doc(hidden)]
    pub fn or_of_go(self, return_address: u64, code_at: impl FnOnce(u64) -> Option<[u8; go::CODE_BYTES]>) -> Self {
        let Some(code) = (self == Self::NO_TABLE).then(|| code_at(return_address.wrapping_sub(1))).flatten() else {
            return self;
        };
        match go::Switch::before(&code) {
            Some(go::Switch { g_slot, saves_fp }) => Self::new(TO_GOROUTINE, g_slot, saves_fp.into()),
            None if go::ends_goroutine(return_address, &code) => Self::OUTERMOST,
            None if go::has_two_frame_pointers(&code) => Self::new(FROM_FP, 3, 2),
            None => self,
        }
    }

    fn from_row(row: Row) -> Option<Self> {
        match row.return_address {
            Saved::Undefined => return Some(Self::OUTERMOST),
            Saved::AtCfa(-8) => {}
            _ => return None,
        }
        let (register, offset, fp_slot) = match (row.cfa, row.fp) {
            (Cfa::Stored { register: RBP, offset }, Saved::AtRegister { register: RBP, offset: 0 }) => {
                return Some(Self::new(REALIGNED, words(offset.checked_neg()?, 20)?, 0));
            }
            (Cfa::Offset { register, offset }, Saved::Unchanged | Saved::Undefined) => (register, offset, 0),
            (Cfa::Offset { register, offset }, Saved::AtCfa(at)) => (register, offset, words(at.checked_neg()?, 9)?),
            _ => return None,
        };
        let kind = match register {
            RSP => FROM_SP,
            RBP => FROM_FP,
            _ => return None,
        };
        Some(Self::new(kind, words(offset, 20)?, fp_slot))
    }

    /// Whether the step depends on the frame's `rbp`.
    #[inline(always)]
    pub(crate) fn reads_fp(self, _: Registers) -> bool {
        matches!(self.kind(), FROM_FP | REALIGNED | NO_TABLE | TO_GOROUTINE)
    }

    /// Whether the step takes on trust that the code keeps a frame pointer.
    #[inline(always)]
    pub(crate) fn is_guess(self, _: Registers) -> bool {
        self == Self::NO_TABLE
    }

    #[inline(always)]
    pub(crate) fn step(self, frame: Registers, stack: &mut impl StackMemory) -> Step {
        let size = u64::from(self.bits() >> 12) * 8;
        let caller = match self.kind() {
            kind @ (FROM_SP | FROM_FP | NO_TABLE) => {
                let cfa = if kind == FROM_SP { frame.sp } else { frame.fp }.wrapping_add(size);
                let fp_offset = u64::from(self.bits() >> 3 & 0x1ff) * 8;
                leave(frame, cfa, if fp_offset == 0 { 0 } else { cfa.wrapping_sub(fp_offset) }, stack)
            }
            OUTERMOST => return Step::Outermost,
            REALIGNED => leave_realigned(frame, size, stack),
            SIGNAL => leave_signal(frame, stack),
            TO_GOROUTINE => {
                let switch = go::Switch { g_slot: self.bits() >> 12, saves_fp: self.bits() >> 3 & 1 != 0 };
                // A result that came back whole would make the other kinds of step pass theirs through memory too.
                let registers = switch.leave(frame, stack).map(|it| Registers::new(it.return_address, it.sp, it.fp));
                registers.map(|registers| Caller { registers, return_slot: 0, fp_slot: 0 })
            }
            _ => None,
        };
        match caller {
            // Some coroutine libraries end a stack with a return address of zero.
            Some(caller) if caller.registers.return_address == 0 && self != Self::NO_TABLE => Step::Outermost,
            Some(caller) => Step::Caller(caller),
            None => Step::Stuck,
        }
    }
}

#[inline(always)]
fn leave(frame: Registers, cfa: u64, fp_slot: u64, stack: &mut impl StackMemory) -> Option<Caller> {
    if cfa <= frame.sp || !cfa.is_multiple_of(8) {
        return None;
    }
    let return_slot = cfa - 8;
    let return_address = stack.read(return_slot)?;
    // A second read of the same slot is cheaper than a branch that cannot be predicted.
    let saved = stack.read(select_unpredictable(fp_slot == 0, return_slot, fp_slot))?;
    let fp = select_unpredictable(fp_slot == 0, frame.fp, saved);
    Some(Caller { registers: Registers::new(return_address, cfa, fp), return_slot, fp_slot })
}

#[inline(always)]
fn leave_realigned(frame: Registers, size: u64, stack: &mut impl StackMemory) -> Option<Caller> {
    let cfa = stack.read(frame.fp.wrapping_sub(size))?;
    Some(Caller { return_slot: 0, ..leave(frame, cfa, frame.fp, stack)? })
}

#[inline(always)]
fn leave_signal(frame: Registers, stack: &mut impl StackMemory) -> Option<Caller> {
    let mut saved = |offset: u64| stack.read(frame.sp.wrapping_add(offset));
    let return_address = saved(CONTEXT_RIP)?.wrapping_add(1);
    let registers = Registers::new(return_address, saved(CONTEXT_RSP)?, saved(CONTEXT_RBP)?);
    Some(Caller { registers, return_slot: 0, fp_slot: frame.sp.wrapping_add(CONTEXT_RBP) })
}

#[cfg(test)]
impl Rule {
    /// A frame of `words` words, with its return address.
    pub(crate) fn from_sp(words: u32, saves_fp: bool) -> Self {
        Self::new(FROM_SP, words, if saves_fp { 2 } else { 0 })
    }

    pub(crate) fn from_fp() -> Self {
        Self::new(FROM_FP, 2, 2)
    }
}
