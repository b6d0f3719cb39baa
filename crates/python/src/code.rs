//! Code objects, and the strings and tables that they refer to.

use crate::{Interpreter, Layout, Memory};

/// Longer names and paths are cut.
const MAX_CHARACTERS: u64 = 4096;
/// No real table of lines is longer.
const MAX_TABLE: u64 = 16 << 20;

/// Where a string's characters or a table's bytes lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text {
    pub address: u64,
    pub bytes: usize,
    /// The bytes of each character: 1, 2 or 4.
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    /// Its qualified name, its file and its table of lines.
    pub texts: [Text; 3],
    pub first_line: u32,
    /// A frame that has not reached this position is still being set up, and a traceback leaves it out.
    pub first_position: i32,
}

impl Interpreter {
    /// `None` if there is no code object at the address.
    pub fn read_code(&self, address: u64, memory: &mut impl Memory) -> Option<Code> {
        let (layout, code) = (&self.layout, &self.layout.code);
        if memory.word(address, 8 + layout.longer_header)? != self.code_type {
            return None;
        }
        let [name, file, lines] = [code.name, code.file, code.lines].map(|offset| memory.word(address, offset));
        let texts = [layout.string(name?, memory)?, layout.string(file?, memory)?, layout.table(lines?, memory)?];
        let first_position = match layout.version.minor {
            ..=10 => i32::MIN,
            _ => (memory.half_word(address, code.first_traceable)? as i32).saturating_mul(2),
        };
        Some(Code { texts, first_line: memory.half_word(address, code.first_line)?, first_position })
    }
}

impl Layout {
    fn table(&self, object: u64, memory: &mut impl Memory) -> Option<Text> {
        let object = object.wrapping_add(self.longer_header.into());
        let bytes = memory.word(object, 16).filter(|&bytes| bytes <= MAX_TABLE)? as usize;
        Some(Text { address: object.wrapping_add(32), bytes, width: 1 })
    }

    fn string(&self, object: u64, memory: &mut impl Memory) -> Option<Text> {
        let object = object.wrapping_add(self.longer_header.into());
        let (length, state) = (memory.word(object, 16)?, memory.half_word(object, 32)?);
        let state = state >> if self.has_bytecode_for_each_thread() { 8 } else { 2 };
        let (width, is_compact, is_ascii) = ((state & 7) as u8, state & 8 != 0, state & 16 != 0);
        let (ascii_header, header) = if self.version.minor < 12 { (48, 72) } else { (40, 56) };
        let address = match is_compact {
            true => object.wrapping_add(if is_ascii { ascii_header } else { header }.into()),
            false => memory.word(object, header)?,
        };
        let bytes = length.min(MAX_CHARACTERS) as usize * usize::from(width);
        [1, 2, 4].contains(&width).then_some(Text { address, bytes, width })
    }
}
