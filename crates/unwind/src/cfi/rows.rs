//! Running an entry's instructions up to an address.

use super::entries::Common;
use super::reader::Section;

const DW_OP_DEREF: u8 = 0x06;
const DW_OP_BREG0: u8 = 0x70;
/// Compilers nest `DW_CFA_remember_state` once at most.
const MAX_REMEMBERED: usize = 4;

/// How to find the canonical frame address: the stack pointer before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfa {
    /// `register + offset`
    Offset {
        register: u8,
        offset: i32,
    },
    /// `*(register + offset)`
    Stored {
        register: u8,
        offset: i32,
    },
    Other,
}

/// Where the caller's value of a register is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    Unchanged,
    Undefined,
    /// `*(cfa + offset)`
    AtCfa(i32),
    /// `*(register + offset)`
    AtRegister {
        register: u8,
        offset: i32,
    },
    Other,
}

/// The state of a frame at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub cfa: Cfa,
    pub fp: Saved,
    pub return_address: Saved,
}

const BLANK: Row = Row { cfa: Cfa::Other, fp: Saved::Unchanged, return_address: Saved::Unchanged };

pub(super) struct Machine<'a> {
    common: &'a Common<'a>,
    fp_register: u64,
    location: u64,
    row: Row,
    initial: Row,
    remembered: [Row; MAX_REMEMBERED],
    remembered_count: usize,
}

impl<'a> Machine<'a> {
    pub fn new(common: &'a Common<'a>, fp_register: u64) -> Self {
        let remembered = [BLANK; MAX_REMEMBERED];
        Self { common, fp_register, location: 0, row: BLANK, initial: BLANK, remembered, remembered_count: 0 }
    }

    /// The row at `address`, in a function that begins at `start`.
    pub fn row_at(&mut self, mut shared: Section<'_>, mut own: Section<'_>, start: u64, address: u64) -> Option<Row> {
        while !shared.bytes.is_empty() {
            self.execute(&mut shared)?;
        }
        (self.initial, self.location) = (self.row, start);
        while !own.bytes.is_empty() && self.location <= address {
            self.execute(&mut own)?;
            self.follow_pushes(&mut own, address)?;
        }
        Some(self.row)
    }

    /// Runs pairs of a short advance and a new CFA offset. A large function has thousands, one for each argument that it
    /// pushes, and they are run again for each of its calls.
    fn follow_pushes(&mut self, code: &mut Section<'_>, address: u64) -> Option<()> {
        let (mut rest, mut location, mut last_offset) = (code.bytes, self.location, None);
        loop {
            let (advance, offset, after) = match *rest {
                [advance @ 0x40..=0x7f, 0x0e, low @ ..0x80, ref after @ ..] => (advance, low.into(), after),
                [advance @ 0x40..=0x7f, 0x0e, low, high @ ..0x80, ref after @ ..] => {
                    (advance, i64::from(low & 0x7f) | i64::from(high) << 7, after)
                }
                _ => break,
            };
            let next = location.saturating_add(u64::from(advance & 0x3f).saturating_mul(self.common.code_alignment));
            if next > address {
                break;
            }
            (rest, location, last_offset) = (after, next, Some(offset));
        }
        self.location = location;
        code.take((code.bytes.len() - rest.len()) as u64)?;
        last_offset.map_or(Some(()), |offset| self.define_cfa(None, Some(offset)))
    }

    fn execute(&mut self, code: &mut Section<'_>) -> Option<()> {
        let opcode = code.byte()?;
        let operand = u64::from(opcode & 0x3f);
        match opcode {
            0x40..=0x7f => self.advance(operand),
            0x80..=0xbf => self.save_at_cfa(operand, code.unsigned()? as i64)?,
            0xc0..=0xff => self.restore(operand),
            // nop; both forms of AARCH64_negate_ra_state, since any return address can have its signature removed
            0x00 | 0x2c | 0x2d => {}
            0x01 => self.location = code.pointer(self.common.pointer_encoding)?,
            0x02 => self.advance(code.byte()?.into()),
            0x03 => self.advance(u16::from_ne_bytes(code.array()?).into()),
            0x04 => self.advance(code.u32()?.into()),
            0x05 => self.save_at_cfa(code.unsigned()?, code.unsigned()? as i64)?,
            0x06 => self.restore(code.unsigned()?),
            0x07 => self.save(code.unsigned()?, Saved::Undefined),
            0x08 => self.save(code.unsigned()?, Saved::Unchanged),
            // register; val_offset; val_offset_sf
            0x09 | 0x14 | 0x15 => self.save(code.unsigned()?, code.unsigned().map(|_| Saved::Other)?),
            0x0a => {
                *self.remembered.get_mut(self.remembered_count)? = self.row;
                self.remembered_count += 1;
            }
            0x0b => {
                self.remembered_count = self.remembered_count.checked_sub(1)?;
                self.row = *self.remembered.get(self.remembered_count)?;
            }
            0x0c => self.define_cfa(Some(code.unsigned()?), Some(code.unsigned()? as i64))?,
            0x0d => self.define_cfa(Some(code.unsigned()?), None)?,
            0x0e => self.define_cfa(None, Some(code.unsigned()? as i64))?,
            0x0f => {
                self.row.cfa = match register_plus_offset(code.block()?) {
                    Some((register, offset, [DW_OP_DEREF])) => Cfa::Stored { register, offset },
                    _ => Cfa::Other,
                }
            }
            0x10 => {
                let saved_register = code.unsigned()?;
                let place = match register_plus_offset(code.block()?) {
                    Some((register, offset, [])) => Saved::AtRegister { register, offset },
                    _ => Saved::Other,
                };
                self.save(saved_register, place);
            }
            0x11 => self.save_at_cfa(code.unsigned()?, code.signed()?)?,
            0x12 => self.define_cfa(Some(code.unsigned()?), Some(self.scale(code.signed()?)?))?,
            0x13 => self.define_cfa(None, Some(self.scale(code.signed()?)?))?,
            // val_expression
            0x16 => self.save(code.unsigned()?, code.block().map(|_| Saved::Other)?),
            // GNU_args_size
            0x2e => _ = code.unsigned()?,
            _ => return None,
        }
        Some(())
    }

    fn advance(&mut self, delta: u64) {
        self.location = self.location.saturating_add(delta.saturating_mul(self.common.code_alignment));
    }

    fn scale(&self, factored: i64) -> Option<i64> {
        factored.checked_mul(self.common.data_alignment)
    }

    /// Changes the CFA's register, its offset or both.
    fn define_cfa(&mut self, new_register: Option<u64>, new_offset: Option<i64>) -> Option<()> {
        let old = match self.row.cfa {
            Cfa::Offset { register, offset } => Some((u64::from(register), i64::from(offset))),
            _ => None,
        };
        self.row.cfa = match (new_register.or(old.map(|old| old.0)), new_offset.or(old.map(|old| old.1))) {
            (Some(register), Some(offset)) => {
                Cfa::Offset { register: register.try_into().ok()?, offset: offset.try_into().ok()? }
            }
            _ => Cfa::Other,
        };
        Some(())
    }

    fn save_at_cfa(&mut self, register: u64, factored: i64) -> Option<()> {
        self.save(register, Saved::AtCfa(self.scale(factored)?.try_into().ok()?));
        Some(())
    }

    fn save(&mut self, register: u64, place: Saved) {
        if register == self.fp_register {
            self.row.fp = place;
        } else if register == self.common.return_register {
            self.row.return_address = place;
        }
    }

    fn restore(&mut self, register: u64) {
        let initial = if register == self.fp_register { self.initial.fp } else { self.initial.return_address };
        self.save(register, initial);
    }
}

/// Splits an expression that starts with `DW_OP_breg` into its register, its offset and the rest.
fn register_plus_offset(mut expression: Section<'_>) -> Option<(u8, i32, &[u8])> {
    let register = expression.byte()?.checked_sub(DW_OP_BREG0).filter(|&register| register < 32)?;
    Some((register, expression.signed()?.try_into().ok()?, expression.bytes))
}
