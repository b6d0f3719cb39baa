//! x86-64, where the jump takes five bytes and so may replace several instructions.

use heft_wire::patch::FixupKind::Relative32;
use iced_x86::{Code, ConstantOffsets, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::{Assembler, Branch, Relocation};
use crate::Obstacle;

const JUMP_LENGTH: u64 = 5;
const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
/// It stays in place, since an indirect call must land on it.
const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
/// Where functions are padded at all, the next one starts at a multiple of this.
const LEAST_ALIGNMENT: u64 = 8;

fn decoder(address: u64, code: &[u8]) -> Decoder<'_> {
    Decoder::with_ip(64, code, address, DecoderOptions::NONE)
}

fn after_landing_pad(address: u64, code: &[u8]) -> (u64, &[u8]) {
    code.strip_prefix(&ENDBR64).map_or((address, code), |rest| (address + ENDBR64.len() as u64, rest))
}

fn branch_target(instruction: &Instruction) -> Option<u64> {
    (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch64())
}

/// `code` goes on past the function's `length`.
pub fn relocate(function: u64, code: &[u8], length: usize) -> Result<Relocation, Obstacle> {
    let ((start, code), end) = (after_landing_pad(function, code), function + length as u64);
    let (mut decoder, mut moved) = (decoder(start, code), Assembler::default());
    let mut flow = FlowControl::Next;
    while decoder.ip() < start + JUMP_LENGTH {
        let at = decoder.position();
        if !matches!(flow, FlowControl::Next | FlowControl::ConditionalBranch) || decoder.ip() >= end {
            // What follows may be reached by a way that cannot be seen, unless it only fills the gap to the next function.
            let has_ended = matches!(flow, FlowControl::Return | FlowControl::UnconditionalBranch);
            if !has_ended || decoder.ip() != end || !is_padding(end, &code[at..], start + JUMP_LENGTH) {
                return Err(Obstacle::TooShort);
            }
            return Ok(Relocation { replaced: start..start + JUMP_LENGTH, moved: moved.finish()?, moves_call: false });
        }
        let instruction = decoder.decode();
        if instruction.is_invalid() || decoder.ip() > end {
            return Err(Obstacle::Undecodable);
        }
        let offsets = decoder.get_constant_offsets(&instruction);
        move_instruction(&instruction, &code[at..decoder.position()], &offsets, &mut moved)?;
        flow = instruction.flow_control();
    }
    if matches!(flow, FlowControl::Next | FlowControl::ConditionalBranch) {
        add_branch(&mut moved, &[JUMP], decoder.ip());
    }
    let moves_call = matches!(flow, FlowControl::Call | FlowControl::IndirectCall);
    Ok(Relocation { replaced: start..decoder.ip(), moved: moved.finish()?, moves_call })
}

fn is_padding(address: u64, code: &[u8], needed_end: u64) -> bool {
    let (mut decoder, end) = (decoder(address, code), needed_end.next_multiple_of(LEAST_ALIGNMENT));
    // A function that is aligned itself needs no padding, so what follows it is the next one, even if that starts with `nop`.
    let is_before_next = !address.is_multiple_of(LEAST_ALIGNMENT) && needed_end <= address.next_multiple_of(16);
    while decoder.ip() < end {
        if !matches!(decoder.decode().mnemonic(), Mnemonic::Nop | Mnemonic::Int3) {
            return false;
        }
    }
    is_before_next
}

/// `opcode` is followed by the distance, which ends the instruction.
fn add_branch(moved: &mut Assembler, opcode: &[u8], target: u64) {
    moved.add_referring(&[opcode, &[0; 4]].concat(), Relative32, [opcode.len(), opcode.len() + 4], target);
}

/// Pushes the return address that the call had in its old place. Unwinders have no table for the new one.
fn push_return_address(moved: &mut Assembler, address: u64) {
    // push rax; push rax
    moved.bytes.extend([0x50, 0x50]);
    // lea rax, [address]
    add_branch(moved, &[0x48, 0x8d, 0x05], address);
    // mov [rsp + 8], rax; pop rax
    moved.bytes.extend([0x48, 0x89, 0x44, 0x24, 0x08, 0x58]);
}

fn move_instruction(
    instruction: &Instruction,
    bytes: &[u8],
    offsets: &ConstantOffsets,
    moved: &mut Assembler,
) -> Result<(), Obstacle> {
    let is_relative = instruction.memory_base() == Register::RIP;
    match (instruction.flow_control(), branch_target(instruction)) {
        _ if instruction.memory_base() == Register::EIP => return Err(Obstacle::Immovable),
        (FlowControl::UnconditionalBranch, Some(target)) => add_branch(moved, &[JUMP], target),
        (FlowControl::ConditionalBranch, Some(target)) if instruction.is_jcc_short_or_near() => {
            // In both forms, the condition is the low half of the byte before the distance.
            let condition = bytes[offsets.immediate_offset() - 1] & 0x0f;
            add_branch(moved, &[0x0f, 0x80 | condition], target);
        }
        (FlowControl::Call, Some(target)) => {
            push_return_address(moved, instruction.next_ip());
            add_branch(moved, &[JUMP], target);
        }
        (FlowControl::IndirectCall, _) if instruction.code() == Code::Call_rm64 && is_relative && bytes.len() == 6 => {
            push_return_address(moved, instruction.next_ip());
            // jmp [target]
            add_branch(moved, &[0xff, 0x25], instruction.ip_rel_memory_address());
        }
        (FlowControl::Next | FlowControl::Return | FlowControl::IndirectBranch, None) if is_relative => {
            let place = [offsets.displacement_offset(), bytes.len()];
            moved.add_referring(bytes, Relative32, place, instruction.ip_rel_memory_address());
        }
        (FlowControl::Next | FlowControl::Return | FlowControl::IndirectBranch, None) => moved.bytes.extend(bytes),
        _ => return Err(Obstacle::Immovable),
    }
    Ok(())
}

pub fn branches(address: u64, code: &[u8]) -> Result<Vec<Branch>, Obstacle> {
    let mut found = Vec::new();
    for instruction in decoder(address, code) {
        if instruction.is_invalid() {
            return Err(Obstacle::Undecodable);
        }
        let is_call = instruction.is_call_near();
        found.extend(branch_target(&instruction).map(|to| Branch { from: instruction.ip(), to, is_call }));
    }
    Ok(found)
}

pub fn only_jump(address: u64, code: &[u8]) -> Option<u64> {
    let (address, code) = after_landing_pad(address, code);
    let first = decoder(address, code).decode();
    branch_target(&first).filter(|_| first.is_jmp_short_or_near())
}

/// What the distance at `at` in the code refers to, if it ends an instruction.
fn target_at(address: u64, code: &[u8], at: usize) -> Option<u64> {
    let distance = i32::from_le_bytes(*code.get(at..)?.first_chunk()?);
    Some((address + at as u64 + 4).wrapping_add_signed(distance.into()))
}

/// A bit for each byte of the block that is the opcode of a far call or jump. Byte `8 * a + b` has bit `8 * b + a`.
fn far_opcodes(block: &[u8; 64]) -> u64 {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let bits = |word: &[u8; 8]| {
        // The two opcodes differ only in their lowest bit. A byte that is neither carries into its highest.
        let difference = (u64::from_le_bytes(*word) ^ (EACH_BYTE * u64::from(CALL))) >> 1 & (EACH_BYTE * 0x7f);
        !(difference + EACH_BYTE * 0x7f) >> 7 & EACH_BYTE
    };
    (0..).zip(block.as_chunks().0).fold(0, |all, (index, word)| all | bits(word) << index)
}

/// Decoding all of a large library would take seconds, so this looks only for the opcodes. Those are too frequent for
/// `memchr`. The branches come in no order.
pub fn possible_far_branches(address: u64, code: &[u8], mut visit: impl FnMut(Branch)) {
    let mut try_at = |at: usize| {
        if let Some(to) = target_at(address, code, at + 1) {
            visit(Branch { from: address + at as u64, to, is_call: code[at] == CALL });
        }
    };
    let (blocks, rest) = code.as_chunks();
    for (index, block) in blocks.iter().enumerate() {
        let mut opcodes = far_opcodes(block);
        while opcodes != 0 {
            let bit = opcodes.trailing_zeros() as usize;
            try_at(64 * index + bit % 8 * 8 + bit / 8);
            opcodes &= opcodes - 1;
        }
    }
    memchr::memchr2_iter(CALL, JUMP, rest).for_each(|at| try_at(64 * blocks.len() + at));
}

/// The same for `call [slot]` and `jmp [slot]`. `in_slot` gives the function whose address a slot holds.
pub fn possible_branches_through(
    address: u64,
    code: &[u8],
    in_slot: impl Fn(u64) -> Option<u64>,
) -> impl Iterator<Item = Branch> {
    let [calls, jumps] = [&[0xff, 0x15], &[0xff, 0x25]].map(|opcode| memchr::memmem::find_iter(code, opcode));
    calls.chain(jumps).filter_map(move |at| {
        let to = in_slot(target_at(address, code, at + 2)?)?;
        Some(Branch { from: address + at as u64, to, is_call: code[at + 1] == 0x15 })
    })
}

pub fn is_instruction(function: u64, code: &[u8], opcode: u64) -> bool {
    let is_branch = |instruction: &Instruction| instruction.flow_control() != FlowControl::Next;
    decoder(function, code).into_iter().find(|it| it.next_ip() > opcode).is_some_and(|it| is_branch(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 0x1000;

    fn replaced(code: &[u8], length: usize) -> Result<std::ops::Range<u64>, Obstacle> {
        relocate(START, code, length).map(|relocation| relocation.replaced)
    }

    #[test]
    fn every_byte_that_may_start_a_far_branch_is_found() {
        let code = Vec::from_iter((0..100_003_u32).map(|at| (at.wrapping_mul(0x9e37_79b1) >> 24) as u8));
        let mut found = Vec::new();
        possible_far_branches(0, &code, |branch| found.push(branch.from as usize));
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(memchr::memchr2_iter(CALL, JUMP, &code[..code.len() - 4])));
    }

    #[test]
    fn a_short_function_needs_padding_after_it() {
        assert_eq!(replaced(&[0xc3, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc], 1), Ok(START..START + 5));
        assert_eq!(replaced(&[0xc3, 0xcc, 0xcc, 0xcc, 0x55, 0xc3, 0xcc, 0xcc], 1), Err(Obstacle::TooShort));
        assert_eq!(replaced(&[0xc3, 0x90, 0x90, 0x90, 0x90, 0x90, 0x90, 0xc3], 8), Err(Obstacle::TooShort));
    }

    #[test]
    fn a_call_that_would_return_into_the_jump_is_refused() {
        // push rax; call rdi; pop rax; ret
        assert_eq!(replaced(&[0x50, 0xff, 0xd7, 0x58, 0xc3], 5), Err(Obstacle::Immovable));
    }

    #[test]
    fn the_landing_pad_stays() {
        assert_eq!(replaced(&[&ENDBR64[..], &[0xb8, 1, 0, 0, 0, 0xc3]].concat(), 10), Ok(START + 4..START + 9));
    }
}
