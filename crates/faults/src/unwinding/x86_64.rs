//! A thread's registers on x86-64, and the frames that its tables do not describe.

use heft_unwind::Rule;

use super::StackCopy;
use super::code_map::ProcessCode;
use super::general::Known;

/// By their DWARF numbers: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and rip.
#[derive(Clone, Copy, Debug)]
pub struct Registers(pub Known);

impl Registers {
    pub const COUNT: usize = 17;
    pub const FP: usize = 6;
    pub const SP: usize = 7;
    pub const IP: usize = 16;
    /// Where the tables put the return address.
    pub const RETURN: usize = Self::IP;
    /// Those that a call leaves alone.
    pub const PRESERVED: [usize; 6] = [3, 6, 12, 13, 14, 15];
    /// The bytes under the stack pointer that a function may use.
    pub const RED_ZONE: u64 = 128;
    /// Whether the caller's stack pointer lies just above a frame record.
    pub const RECORD_ENDS_FRAME: bool = true;
    pub const DWARF_VENDOR: gimli::Vendor = gimli::Vendor::Default;

    /// Masks of perf's numbering, which is rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, rip, seven others, and r8 to r15.
    pub const PERF_IP: u64 = 0x100;
    /// rbp, rsp and rip, which are enough for nearly every stack.
    pub const PERF_USUAL: u64 = 0x1c0;
    pub const PERF_ALL: u64 = 0xff_01ff;
    pub const PTRACE_WORDS: usize = 21;

    /// From the words of a sample that has the registers of `mask`.
    pub fn from_perf(mask: u64, mut next: impl FnMut() -> u64) -> Self {
        let mut registers = [None; Self::COUNT];
        for (bit, number) in (0..9).chain(16..24).zip([0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15]) {
            registers[number] = (mask >> bit & 1 == 1).then(&mut next);
        }
        Self(registers)
    }

    /// From the kernel's `pt_regs`.
    pub fn from_ptrace(saved: &[u64; Self::PTRACE_WORDS]) -> Self {
        Self([10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16].map(|at| Some(saved[at])))
    }

    pub fn link(&self) -> heft_unwind::Link {}
}

/// The return address and the caller's stack pointer, if the thread is in a stub or a tiny function without a table.
pub(super) fn frameless_caller(
    registers: &Registers,
    stack: &StackCopy<'_>,
    code: &mut ProcessCode<'_>,
) -> Option<(u64, Option<u64>)> {
    let (file, address) = code.locate(registers.ip().wrapping_add(1))?;
    // Code from a compiler that writes no tables at all keeps frame pointers instead.
    if file.rule(address) != Rule::NO_TABLE || !file.tables()?.exist() {
        return None;
    }
    let mut follows_call = |slot: u64| {
        let return_address = stack.word(slot)?;
        let (file, address) = code.locate(return_address)?;
        file.image()?.follows_call(address).then_some((return_address, Some(slot + 8)))
    };
    // Such code may have pushed one word.
    follows_call(registers.sp()).or_else(|| follows_call(registers.sp().wrapping_add(8)))
}

/// The signal trampoline always has a table.
pub(super) fn interrupted(_: Rule, _: &Known, _: &StackCopy<'_>) -> Option<Known> {
    None
}
