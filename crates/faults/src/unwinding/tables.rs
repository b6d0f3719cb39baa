//! One file's unwind tables.

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, EndianSlice, NativeEndian, UnwindSection};
use heft_symbols::{DebugFrame, GoTable, Image, Placed, UnwindSections};
use heft_unwind::{Rule, Section, Tables};

use super::Registers;

pub type Reader<'a> = EndianSlice<'a, NativeEndian>;
/// A function's entry, after its section and what its addresses count from.
pub type Entry<'a, S> = (S, BaseAddresses, gimli::FrameDescriptionEntry<Reader<'a>>);

/// The loader's entry point has no table in older glibcs. Its code is shorter than this.
const ENTRY_CODE: u64 = 0x80;

pub struct UnwindTables {
    /// `.eh_frame_hdr`, and from `.eh_frame` on.
    sections: Option<(Placed, Placed)>,
    /// For the code that those do not cover.
    debug_frame: Option<DebugFrame>,
    go_table: Option<GoTable>,
    entry_point: u64,
}

impl UnwindTables {
    pub fn of(image: &Image) -> Self {
        let UnwindSections { index, entries, entry_point } = image.unwind_sections();
        let sections = match index {
            Some(index) => entries_address(&index).and_then(|at| image.placed_from(at)).map(|entries| (index, entries)),
            None => entries.map(|entries| (make_index(&entries), entries)),
        };
        Self { sections, debug_frame: DebugFrame::of(image), go_table: GoTable::of(image), entry_point }
    }

    pub fn exist(&self) -> bool {
        self.sections.is_some()
    }

    /// `return_address` is as the file numbers it.
    pub fn rule(&self, return_address: u64) -> Rule {
        let tables =
            self.sections.as_ref().and_then(|(index, entries)| Tables::new(section(index), |_| Some(section(entries))));
        let all = tables.into_iter().chain(self.debug_frame.as_ref().map(DebugFrame::tables));
        let rule = all.map(|tables| Rule::find(&tables, return_address)).find(|&rule| rule != Rule::NO_TABLE);
        match rule.or_else(|| self.go_table.as_ref()?.rule(return_address)).unwrap_or(Rule::NO_TABLE) {
            Rule::NO_TABLE if self.entry_point != 0 && return_address.wrapping_sub(self.entry_point) < ENTRY_CODE => {
                Rule::OUTERMOST
            }
            // On arm64, the table may say so only from the second instruction on.
            _ if self.entry_point != 0 && return_address.wrapping_sub(self.entry_point) == 1 => Rule::OUTERMOST,
            rule => rule,
        }
    }

    /// The entry of `.eh_frame` that covers `address`, for a reader that follows every register.
    pub fn entry(&self, address: u64) -> Option<Entry<'_, EhFrame<Reader<'_>>>> {
        let (index, entries) = self.sections.as_ref()?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.address).set_eh_frame(entries.address);
        let header = EhFrameHdr::new(&index.bytes, NativeEndian).parse(&bases, 8).ok()?;
        let mut section = EhFrame::new(&entries.bytes, NativeEndian);
        section.set_vendor(Registers::DWARF_VENDOR);
        let entry = header.table()?.fde_for_address(&section, &bases, address, EhFrame::cie_from_offset).ok()?;
        Some((section, bases, entry))
    }

    /// The same from `.debug_frame`.
    pub fn debug_entry(&self, address: u64) -> Option<Entry<'_, gimli::DebugFrame<Reader<'_>>>> {
        let (tables, bases) = (self.debug_frame.as_ref()?, BaseAddresses::default());
        let mut section = gimli::DebugFrame::new(&tables.bytes, NativeEndian);
        section.set_vendor(Registers::DWARF_VENDOR);
        let offset = tables.entry_offset(address)?.into();
        let entry = section.fde_from_offset(&bases, offset, gimli::DebugFrame::cie_from_offset).ok()?;
        Some((section, bases, entry))
    }
}

fn section(placed: &Placed) -> Section<'_> {
    Section { address: placed.address, bytes: &placed.bytes }
}

fn entries_address(index: &Placed) -> Option<u64> {
    let bases = BaseAddresses::default().set_eh_frame_hdr(index.address);
    EhFrameHdr::new(&index.bytes, NativeEndian).parse(&bases, 8).ok()?.eh_frame_ptr().direct().ok()
}

/// A static program has no `.eh_frame_hdr`, so this makes the one that a linker would have.
fn make_index(entries: &Placed) -> Placed {
    /// Version 1; an 8-byte address; a 4-byte count; pairs of 4-byte offsets from the index.
    const ENCODINGS: [u8; 4] = [1, 0x04, 0x03, 0x3b];
    let (section, bases) =
        (EhFrame::new(&entries.bytes, NativeEndian), BaseAddresses::default().set_eh_frame(entries.address));
    let (mut all, mut pairs) = (section.entries(&bases), Vec::new());
    while let Ok(Some(next)) = all.next() {
        if let CieOrFde::Fde(partial) = next
            && let Ok(entry) = partial.parse(EhFrame::cie_from_offset)
        {
            pairs.push([entry.initial_address().wrapping_sub(entries.address) as i32, entry.offset() as i32]);
        }
    }
    pairs.sort_unstable();
    let mut bytes = [&ENCODINGS[..], &entries.address.to_ne_bytes(), &(pairs.len() as u32).to_ne_bytes()].concat();
    bytes.extend(pairs.as_flattened().iter().flat_map(|offset| offset.to_ne_bytes()));
    Placed { address: entries.address, bytes: bytes.into() }
}
