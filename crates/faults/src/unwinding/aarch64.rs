//! A thread's registers on arm64, and the frames that its tables do not describe.

use heft_unwind::{Code, Rule, without_signature};

use super::StackCopy;
use super::code_map::ProcessCode;
use super::general::Known;

/// By their DWARF numbers: x0 to x30, sp and pc. perf and ptrace have the same order.
#[derive(Clone, Copy, Debug)]
pub struct Registers(pub Known);

impl Registers {
    pub const COUNT: usize = 33;
    pub const FP: usize = 29;
    pub const SP: usize = 31;
    pub const IP: usize = 32;
    /// Where the tables put the return address.
    pub const RETURN: usize = 30;
    /// Those that a function leaves alone unless its table says where it saved them.
    pub const PRESERVED: [usize; 12] = [19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30];
    /// The bytes under the stack pointer that a function may use.
    pub const RED_ZONE: u64 = 0;
    /// Whether the caller's stack pointer lies just above a frame record.
    pub const RECORD_ENDS_FRAME: bool = false;
    pub const DWARF_VENDOR: gimli::Vendor = gimli::Vendor::AArch64;

    pub const PERF_IP: u64 = 1 << Self::IP;
    /// x29, x30, sp and pc, which are enough for nearly every stack.
    pub const PERF_USUAL: u64 = 0b1111 << Self::FP;
    pub const PERF_ALL: u64 = (1 << Self::COUNT) - 1;
    pub const PTRACE_WORDS: usize = Self::COUNT;

    /// From the words of a sample that has the registers of `mask`.
    pub fn from_perf(mask: u64, mut next: impl FnMut() -> u64) -> Self {
        Self(std::array::from_fn(|bit| (mask >> bit & 1 == 1).then(&mut next)))
    }

    /// From the kernel's `pt_regs`.
    pub fn from_ptrace(saved: &[u64; Self::PTRACE_WORDS]) -> Self {
        Self(saved.map(Some))
    }

    pub fn link(&self) -> heft_unwind::Link {
        self.0[Self::RETURN].unwrap_or(0)
    }
}

/// The return address and the caller's stack pointer, if the thread is in a stub or a leaf function without a table.
pub(super) fn frameless_caller(
    registers: &Registers,
    stack: &StackCopy<'_>,
    code: &mut ProcessCode<'_>,
) -> Option<(u64, Option<u64>)> {
    let (file, address) = code.locate(registers.ip().wrapping_add(1))?;
    if file.rule(address) != Rule::NO_TABLE {
        return None;
    }
    // Among code with tables it is a linkage stub, which uses no stack. Elsewhere, as in the vDSO, it may use some.
    let sp = file.tables()?.exist().then_some(registers.sp());
    let link = without_signature(registers.link());
    let is_in_record = stack.word(registers.fp().wrapping_add(8)).map(without_signature) == Some(link);
    // A function that has made a call finds an address of its own there.
    let is_callers = !is_in_record && code.rule(link) != Rule::NO_TABLE;
    let (file, address) = code.locate(link).filter(|_| is_callers)?;
    file.image()?.follows_call(address).then_some((link, sp))
}

/// The registers that a signal interrupted, if this frame is the trampoline's and has no table.
pub(super) fn interrupted(rule: Rule, known: &Known, stack: &StackCopy<'_>) -> Option<Known> {
    let first = known[Registers::SP].filter(|_| rule == Rule::SIGNAL)?.wrapping_add(Rule::SIGNAL_REGISTERS);
    let mut saved: Known = std::array::from_fn(|index| stack.word(first.wrapping_add(8 * index as u64)));
    saved[Registers::IP] = Some(saved[Registers::IP]?.wrapping_add(1));
    Some(saved)
}
