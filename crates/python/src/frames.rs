//! A thread's chain of frames.

use crate::{Layout, Memory};

/// From this owner on, a frame runs no code. It only marks where C has called the evaluator.
const OWNED_BY_INTERPRETER: u64 = 3;
/// From 3.14 the pointer to a frame's code has tags in these bits.
const TAGS: u64 = 7;

/// The words of a frame that say where it is. They are cheaper to compare than to decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RawFrame {
    pub code: u64,
    pub instruction: u64,
    pub flags: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// 0 for a frame that only marks an entry.
    pub code: u64,
    /// In bytes from the start of the bytecode. It is negative before the first instruction.
    pub position: i32,
    /// It is the outermost of those that one call of the evaluator runs.
    pub is_entry: bool,
}

impl Frame {
    pub const UNKNOWN_POSITION: i32 = i32::MAX;

    #[inline(always)]
    pub fn pack(self) -> [u64; 2] {
        [self.code, u64::from(self.position as u32) | u64::from(self.is_entry) << 32]
    }

    #[inline(always)]
    pub fn unpack([code, rest]: [u64; 2]) -> Self {
        Self { code, position: rest as i32, is_entry: rest >> 32 != 0 }
    }
}

impl Layout {
    /// The address of a thread's innermost frame, or 0.
    #[inline(always)]
    pub fn innermost_frame(&self, state: u64, memory: &mut impl Memory) -> Option<u64> {
        let first = memory.word(state, self.state.frame)?;
        self.state.frame_in_c_frame.map_or(Some(first), |offset| memory.word(first, offset))
    }

    /// The frame at an address, and the address of its caller, or 0.
    #[inline(always)]
    pub fn read_frame(&self, address: u64, memory: &mut impl Memory) -> Option<(RawFrame, u64)> {
        let (layout, bytes) = (&self.frame, memory.bytes(address, self.frame.bytes.into())?);
        let word = |offset: u16| Some(u64::from_ne_bytes(*bytes.get(offset.into()..)?.first_chunk()?));
        let raw =
            RawFrame { code: word(layout.code)?, instruction: word(layout.instruction)?, flags: word(layout.flags)? };
        Some((self.masked(raw), word(layout.caller)?))
    }

    #[inline(always)]
    pub fn masked(&self, RawFrame { code, instruction, flags }: RawFrame) -> RawFrame {
        RawFrame { code, instruction: instruction & self.frame.instruction_mask, flags: flags & self.frame.flags_mask }
    }

    #[inline(always)]
    pub fn is_entry(&self, raw: &RawFrame) -> bool {
        match self.version.minor {
            ..=10 => true,
            11 => raw.flags != 0,
            // The owner is the mask's highest byte.
            _ => raw.flags >> (56 - self.frame.flags_mask.leading_zeros()) >= OWNED_BY_INTERPRETER,
        }
    }

    #[inline(always)]
    pub fn decode(&self, raw: &RawFrame, memory: &mut impl Memory) -> Frame {
        let (code, is_entry) = (raw.code & !TAGS, self.is_entry(raw));
        let position = match self.version.minor {
            9 => raw.instruction as i32,
            10 => (raw.instruction as i32).saturating_mul(2),
            12.. if is_entry => return Frame { code: 0, position: 0, is_entry },
            _ => {
                let position = self.bytecode(code, raw, memory).map(|start| raw.instruction.wrapping_sub(start) as i64);
                position.and_then(|position| position.try_into().ok()).unwrap_or(Frame::UNKNOWN_POSITION)
            }
        };
        Frame { code, position, is_entry }
    }

    #[inline(always)]
    fn bytecode(&self, code: u64, raw: &RawFrame, memory: &mut impl Memory) -> Option<u64> {
        match raw.flags as u32 {
            copy @ 1.. if self.has_bytecode_for_each_thread() => {
                // The list of copies starts with its length.
                let copies = memory.word(code, self.code.size - 8)?;
                memory.word(copies.wrapping_add(u64::from(copy) * 8), 8)
            }
            _ => Some(code.wrapping_add(self.code.size.into())),
        }
    }
}
