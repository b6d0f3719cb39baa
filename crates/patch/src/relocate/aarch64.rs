//! arm64, where the jump replaces exactly one instruction.

use heft_wire::patch::FixupKind::{Absolute64, Branch26};

use super::{Assembler, Branch, Relocation};
use crate::Obstacle;

const B: u32 = 0x1400_0000;
/// `ldr x0, .+8`.
const LOAD_FROM_8_AHEAD: u32 = 0x5800_0040;
const LINK_REGISTER: u32 = 30;
const BTI_C: u32 = 0xd503_245f;

/// The instructions whose meaning depends on where they are.
#[derive(Clone, Copy)]
enum Form {
    Jump,
    Call,
    /// `b.cond`, `cbz`, `tbz` and their opposites, with the number of bits in the distance.
    Conditional(u32),
    /// `adr` and `adrp`.
    Address,
    /// A load of a literal, or a call through a register.
    Immovable,
    Plain,
}

/// With the address that it refers to.
fn classify(word: u32, address: u64) -> (Form, u64) {
    let signed = |lowest: u32, bits: u32| i64::from(((word >> lowest) << (32 - bits)) as i32 >> (32 - bits));
    let branch = |form: Form, lowest: u32, bits: u32| (form, address.wrapping_add_signed(signed(lowest, bits) << 2));
    let distance = signed(5, 19) << 2 | i64::from(word >> 29 & 3);
    match word {
        _ if word & 0xfc00_0000 == B => branch(Form::Jump, 0, 26),
        _ if word & 0xfc00_0000 == 0x9400_0000 => branch(Form::Call, 0, 26),
        _ if word & 0xff00_0000 == 0x5400_0000 || word & 0x7e00_0000 == 0x3400_0000 => {
            branch(Form::Conditional(19), 5, 19)
        }
        _ if word & 0x7e00_0000 == 0x3600_0000 => branch(Form::Conditional(14), 5, 14),
        _ if word & 0x9f00_0000 == 0x1000_0000 => (Form::Address, address.wrapping_add_signed(distance)),
        _ if word & 0x9f00_0000 == 0x9000_0000 => {
            (Form::Address, (address & !0xfff).wrapping_add_signed(distance << 12))
        }
        _ if word & 0x3b00_0000 == 0x1800_0000 || word & 0xfeff_0000 == 0xd63f_0000 => (Form::Immovable, 0),
        _ => (Form::Plain, 0),
    }
}

fn add_jump(moved: &mut Assembler, target: u64) {
    moved.add_referring(&B.to_le_bytes(), Branch26, [0, 0], target);
}

fn load_and_jump(moved: &mut Assembler, register: u32, value: u64, target: u64) {
    moved.bytes.extend((LOAD_FROM_8_AHEAD | register).to_le_bytes());
    add_jump(moved, target);
    moved.add_referring(&[0; 8], Absolute64, [0, 0], value);
}

pub fn relocate(function: u64, code: &[u8]) -> Result<Relocation, Obstacle> {
    let word = u32::from_le_bytes(*code.first_chunk().ok_or(Obstacle::TooShort)?);
    let ((form, target), next, mut moved) = (classify(word, function), function + 4, Assembler::default());
    match form {
        Form::Jump => add_jump(&mut moved, target),
        Form::Call => load_and_jump(&mut moved, LINK_REGISTER, next, target),
        Form::Conditional(bits) => {
            // When taken, it skips the jump to the next instruction.
            moved.bytes.extend((word & !(((1 << bits) - 1) << 5) | 2 << 5).to_le_bytes());
            add_jump(&mut moved, next);
            add_jump(&mut moved, target);
        }
        Form::Address => load_and_jump(&mut moved, word & 31, target, next),
        Form::Immovable => return Err(Obstacle::Immovable),
        Form::Plain => {
            moved.bytes.extend(word.to_le_bytes());
            add_jump(&mut moved, next);
        }
    }
    Ok(Relocation { replaced: function..next, moved: moved.finish()?, moves_call: matches!(form, Form::Call) })
}

fn words(address: u64, code: &[u8]) -> impl Iterator<Item = (u64, u32)> {
    (address..).step_by(4).zip(code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)))
}

pub fn branches(address: u64, code: &[u8]) -> impl Iterator<Item = Branch> {
    words(address, code).filter_map(|(from, word)| match classify(word, from) {
        (Form::Jump | Form::Conditional(_), to) => Some(Branch { from, to, is_call: false }),
        (Form::Call, to) => Some(Branch { from, to, is_call: true }),
        _ => None,
    })
}

/// Each `adrp` with an `ldr` straight after it, as in the PLT. `in_slot` gives the function whose address a slot holds.
pub fn loads_of_slots(address: u64, code: &[u8], in_slot: impl Fn(u64) -> Option<u64>) -> impl Iterator<Item = Branch> {
    words(address, code).zip(words(address, code).skip(1)).filter_map(move |((from, first), (_, load))| {
        let is_load = load & 0xffc0_0000 == 0xf940_0000 && load >> 5 & 31 == first & 31;
        let (Form::Address, page) = is_load.then(|| classify(first, from))? else { return None };
        Some(Branch { from, to: in_slot(page.wrapping_add(u64::from(load >> 10 & 0xfff) * 8))?, is_call: false })
    })
}

pub fn only_jump(address: u64, code: &[u8]) -> Option<u64> {
    let (address, word) = words(address, code).find(|&(_, word)| word != BTI_C)?;
    let (form, target) = classify(word, address);
    matches!(form, Form::Jump).then_some(target)
}
