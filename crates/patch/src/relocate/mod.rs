//! Moving a function's first instructions elsewhere, to make room for a jump.

mod aarch64;
mod x86_64;

use std::ops::Range;

use heft_wire::patch::{Fixup, FixupKind, MAX_FIXUPS, MAX_MOVED, MovedCode};

use crate::{Binary, Obstacle};

/// In bytes: `endbr64` and `bnd`, or `bti c`.
const MAX_STUB_PREFIX: u64 = 5;
/// In bytes: an `adrp` and its `ldr`.
const LONGEST_BRANCH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    X86_64,
    Aarch64,
}

#[derive(Debug)]
pub struct Relocation {
    /// The instructions that the jump destroys.
    pub replaced: Range<u64>,
    pub moved: MovedCode,
    pub moves_call: bool,
}

/// A jump or a call to a fixed address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Branch {
    pub from: u64,
    pub to: u64,
    pub is_call: bool,
}

/// `other_parts` are the ranges, apart from its own, that hold code of the function.
pub fn relocate(
    binary: &Binary<'_>,
    function: &Range<u64>,
    other_parts: &[Range<u64>],
) -> Result<Relocation, Obstacle> {
    let (code, length) = (binary.code_from(function.start), (function.end - function.start) as usize);
    if length == 0 || code.len() < length {
        return Err(Obstacle::TooShort);
    }
    let relocation = match binary.cpu {
        Cpu::X86_64 => x86_64::relocate(function.start, code, length),
        Cpu::Aarch64 => aarch64::relocate(function.start, code),
    }?;
    for part in other_parts.iter().chain([function]) {
        // A loop back to the very start would be taken for a new call, and lose the registers that the hook uses.
        let is_harmed = |branch: &Branch| {
            (function.start..relocation.replaced.end).contains(&branch.to)
                && !(branch.is_call && branch.to == function.start)
        };
        if branches(binary, part)?.iter().any(is_harmed) {
            return Err(Obstacle::JumpsBack);
        }
    }
    Ok(relocation)
}

fn branches(binary: &Binary<'_>, range: &Range<u64>) -> Result<Vec<Branch>, Obstacle> {
    match binary.cpu {
        Cpu::X86_64 => x86_64::branches(range.start, binary.code(range)),
        Cpu::Aarch64 => Ok(aarch64::branches(range.start, binary.code(range)).collect()),
    }
}

/// Where a function goes, if all that it does is to jump there.
pub(crate) fn only_jump(binary: &Binary<'_>, function: &Range<u64>) -> Option<u64> {
    match binary.cpu {
        Cpu::X86_64 => x86_64::only_jump(function.start, binary.code(function)),
        Cpu::Aarch64 => aarch64::only_jump(function.start, binary.code(function)),
    }
}

/// What seems to branch to one of the functions, in all of the code: directly, or through the loader's tables. Some of the
/// places may lie inside other instructions.
pub(crate) fn possible_branches_to(binary: &Binary<'_>, functions: &[u64]) -> Vec<Branch> {
    let slots = binary.slots_of(functions);
    let in_slot = |address: u64| slots.iter().find(|&&(slot, _)| slot == address).map(|&(_, function)| function);
    let mut found = Vec::new();
    for (start, code) in binary.code_windows(LONGEST_BRANCH).take_while(|_| !slots.is_empty()) {
        match binary.cpu {
            Cpu::X86_64 => found.extend(x86_64::possible_branches_through(start, code, in_slot)),
            Cpu::Aarch64 => found.extend(aarch64::loads_of_slots(start, code, in_slot)),
        }
    }
    // A stub may have a few bytes before its jump, such as a landing pad.
    let stubs = found.extract_if(.., |branch| binary.is_in_plt(branch.from));
    let ways = stubs.flat_map(|stub| (0..=MAX_STUB_PREFIX).map(move |back| (stub.from.wrapping_sub(back), stub.to)));
    let ways = Vec::from_iter(ways.chain(functions.iter().map(|&function| (function, function))));
    let addresses = || ways.iter().map(|&(address, _)| address);
    let (Some(lowest), Some(highest)) = (addresses().min(), addresses().max()) else { return found };
    let resolved = |branch: Branch| {
        let way = (lowest..=highest).contains(&branch.to).then(|| ways.iter().find(|way| way.0 == branch.to))??;
        Some(Branch { to: way.1, ..branch })
    };
    for (start, code) in binary.code_windows(LONGEST_BRANCH) {
        match binary.cpu {
            Cpu::X86_64 => x86_64::possible_far_branches(start, code, |branch| found.extend(resolved(branch))),
            Cpu::Aarch64 => found.extend(aarch64::branches(start, code).filter_map(resolved)),
        }
    }
    found.sort_unstable_by_key(|branch| branch.from);
    found.dedup();
    found
}

/// Whether the opcode of an instruction of the function is at this address.
pub(crate) fn is_instruction(binary: &Binary<'_>, function: &Range<u64>, address: u64) -> bool {
    binary.cpu == Cpu::Aarch64 || x86_64::is_instruction(function.start, binary.code(function), address)
}

#[derive(Default)]
struct Assembler {
    bytes: Vec<u8>,
    fixups: Vec<Fixup>,
}

impl Assembler {
    /// Adds an instruction whose field at `field` refers to `target`. A distance counts from `origin` within it.
    fn add_referring(&mut self, instruction: &[u8], kind: FixupKind, [field, origin]: [usize; 2], target: u64) {
        let [at, origin] = [field, origin].map(|offset| (self.bytes.len() + offset) as u16);
        self.fixups.push(Fixup { target, kind, at, origin });
        self.bytes.extend(instruction);
    }

    fn finish(self) -> Result<MovedCode, Obstacle> {
        let mut code = MovedCode { bytes: [0; MAX_MOVED], fixups: [Fixup::default(); MAX_FIXUPS] };
        code.bytes.get_mut(..self.bytes.len()).ok_or(Obstacle::Immovable)?.copy_from_slice(&self.bytes);
        code.fixups.get_mut(..self.fixups.len()).ok_or(Obstacle::Immovable)?.copy_from_slice(&self.fixups);
        Ok(code)
    }
}
