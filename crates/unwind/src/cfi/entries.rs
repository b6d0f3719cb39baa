//! Finding and parsing the entry (FDE) that covers an address.

use super::debug_frame::{COMMON_ID, IndexEntry};
use super::reader::Section;
use super::rows::{Machine, Row};

/// `DW_EH_PE_datarel | DW_EH_PE_sdata4`, the only form of search table that linkers write.
const TABLE_ENCODING: u8 = 0x3b;

/// One library's unwind tables.
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    index_address: u64,
    /// Pairs of offsets from `index_address`: a function's start, and its entry. Sorted by the first.
    index: &'a [[u8; 8]],
    entries: Section<'a>,
    is_debug_frame: bool,
}

/// What the tables say of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Row(Row),
    /// The code that a signal handler returns to.
    SignalTrampoline,
    NotCovered,
    Unreadable,
}

/// What a common entry (CIE) says of the entries that refer to it.
pub(super) struct Common<'a> {
    pub code_alignment: u64,
    pub data_alignment: i64,
    pub return_register: u64,
    pub pointer_encoding: u8,
    has_augmentation: bool,
    is_signal_trampoline: bool,
    instructions: Section<'a>,
}

impl<'a> Tables<'a> {
    /// Reads `.eh_frame_hdr`. `section_at` gives the bytes that hold the address of `.eh_frame`.
    pub fn new(header: Section<'a>, section_at: impl FnOnce(u64) -> Option<Section<'a>>) -> Option<Self> {
        let mut rest = header;
        let [1, entries_encoding, count_encoding, TABLE_ENCODING] = rest.array()? else { return None };
        let entries = section_at(rest.pointer(entries_encoding)?)?;
        let count = usize::try_from(rest.number(count_encoding)?).ok()?;
        let index = rest.bytes.as_chunks().0.get(..count)?;
        Some(Self { index_address: header.address, index, entries, is_debug_frame: false })
    }

    /// `index` is the section's [`super::debug_frame::index_entries`], sorted.
    #[doc(hidden)]
    pub fn of_debug_frame(bytes: &'a [u8], index: &'a [IndexEntry]) -> Self {
        Self { index_address: 0, index, entries: Section { address: 0, bytes }, is_debug_frame: true }
    }

    /// The start and the entry of the last function that starts at or before `address`.
    #[doc(hidden)]
    pub fn nearest(&self, address: u64) -> Option<(u64, u64)> {
        let decode = |&[a, b, c, d, e, f, g, h]: &[u8; 8]| {
            let absolute = |bytes| self.index_address.wrapping_add_signed(i32::from_ne_bytes(bytes).into());
            (absolute([a, b, c, d]), absolute([e, f, g, h]))
        };
        let after = self.index.partition_point(|pair| decode(pair).0 <= address);
        self.index.get(after.checked_sub(1)?).map(decode)
    }

    pub(crate) fn starts_function(&self, address: u64) -> bool {
        self.nearest(address).is_some_and(|(start, _)| start == address)
    }

    /// Looks up the instruction at `address`. `fp_register` is the frame pointer's DWARF number.
    pub fn lookup(&self, address: u64, fp_register: u64) -> Lookup {
        match self.nearest(address) {
            Some((_, entry)) => self.evaluate(entry, address, fp_register).unwrap_or(Lookup::Unreadable),
            None => Lookup::NotCovered,
        }
    }

    fn evaluate(&self, entry: u64, address: u64, fp_register: u64) -> Option<Lookup> {
        let mut body = self.body_at(entry)?;
        // `.eh_frame` gives the distance back to the common entry, and `.debug_frame` its offset in the section.
        let (here, reference) = (body.address, u64::from(body.u32()?));
        let common = self.common_at(if self.is_debug_frame { reference } else { here.checked_sub(reference)? })?;
        let start = body.pointer(common.pointer_encoding)?;
        if address.wrapping_sub(start) >= body.number(common.pointer_encoding)? {
            return Some(Lookup::NotCovered);
        }
        if common.is_signal_trampoline {
            return Some(Lookup::SignalTrampoline);
        }
        if common.has_augmentation {
            body.block()?;
        }
        Machine::new(&common, fp_register).row_at(common.instructions, body, start, address).map(Lookup::Row)
    }

    /// An entry, without its length.
    fn body_at(&self, address: u64) -> Option<Section<'a>> {
        let mut rest = self.entries.from(address)?;
        let length = rest.u32()?;
        rest.take(length.into())
    }

    fn common_at(&self, address: u64) -> Option<Common<'a>> {
        let mut body = self.body_at(address)?;
        body.u32().filter(|&id| id == if self.is_debug_frame { COMMON_ID } else { 0 })?;
        let version @ (1 | 3 | 4) = body.byte()? else { return None };
        let augmentation = body.take(body.bytes.iter().position(|&byte| byte == 0)? as u64)?.bytes;
        body.byte()?;
        // The sizes of an address and of a segment selector.
        if version == 4 && body.array()? != [8, 0] {
            return None;
        }
        let mut common = Common {
            code_alignment: body.unsigned()?,
            data_alignment: body.signed()?,
            return_register: if version == 1 { body.byte()?.into() } else { body.unsigned()? },
            pointer_encoding: 0,
            has_augmentation: !augmentation.is_empty(),
            is_signal_trampoline: false,
            instructions: body,
        };
        if common.has_augmentation {
            let mut data = common.instructions.block()?;
            for letter in augmentation.strip_prefix(b"z")? {
                match letter {
                    b'R' => common.pointer_encoding = data.byte()?,
                    b'S' => common.is_signal_trampoline = true,
                    // arm64: return addresses are signed with the second key, or the stack is tagged.
                    b'B' | b'G' => {}
                    b'L' => _ = data.byte()?,
                    b'P' => _ = data.byte().and_then(|encoding| data.number(encoding))?,
                    _ => return None,
                }
            }
        }
        Some(common)
    }
}
