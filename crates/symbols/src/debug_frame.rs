//! `.debug_frame`, which has the unwind rules of code built with `-g -fno-asynchronous-unwind-tables`.

use heft_unwind::cfi::debug_frame::{self, IndexEntry};
use heft_unwind::cfi::{Cfa, Lookup, Row, Saved};
use heft_unwind::{Section, Tables};
use object::{CompressionFormat, Object, ObjectSection};

use crate::{Image, Placed};

/// DWARF's number for it.
const FRAME_POINTER: u8 = if cfg!(target_arch = "aarch64") { 29 } else { 6 };

pub struct DebugFrame {
    /// Decompressed.
    pub bytes: Image,
    index: Vec<IndexEntry>,
}

impl DebugFrame {
    pub fn of(image: &Image) -> Option<Self> {
        if image.elf()?.section_by_name(debug_frame::GO_SECTION).is_some() {
            return None;
        }
        let bytes = image.section(debug_frame::NAME)?;
        let mut index = Vec::from_iter(debug_frame::index_entries(&bytes));
        debug_frame::sort(&mut index);
        Some(Self { bytes, index })
    }

    pub fn tables(&self) -> Tables<'_> {
        Tables::of_debug_frame(&self.bytes, &self.index)
    }

    /// Where in the section the entry is that may cover `address`.
    pub fn entry_offset(&self, address: u64) -> Option<usize> {
        self.tables().nearest(address).map(|(_, entry)| entry as usize)
    }
}

/// Which `.debug_frame` all of a recording's unwinders read. None reads that of a separate debug file.
#[derive(Clone, Copy)]
pub enum Readable {
    /// The attached library opens no files.
    Never,
    /// The injected library cannot decompress.
    IfUncompressed,
    /// The stacks of faults are unwound in the recorder.
    Always,
}

/// A `.debug_frame` that is not read for a recording's stacks, and the library's tables that are.
pub struct UnreadRules {
    debug_frame: DebugFrame,
    /// `.eh_frame_hdr` and `.eh_frame`.
    loaded: Option<(Placed, Placed)>,
}

impl UnreadRules {
    pub(crate) fn find(library: &Image, separate: Option<&Image>, readable: Readable) -> Option<Self> {
        let stored = library.elf()?.section_by_name(debug_frame::NAME).and_then(|it| it.compressed_file_range().ok());
        if let (Some(CompressionFormat::None), Readable::IfUncompressed) | (Some(_), Readable::Always) =
            (stored.map(|stored| stored.format), readable)
        {
            return None;
        }
        let debug_frame = DebugFrame::of(library).or_else(|| DebugFrame::of(separate?))?;
        Some(Self { debug_frame, loaded: library.unwind_sections().index.zip(library.eh_frame()) })
    }

    /// Whether a stack cannot be followed from `address` without these rules.
    pub fn are_needed_at(&self, address: u64) -> bool {
        let look_up = |tables: Tables<'_>| tables.lookup(address, FRAME_POINTER.into());
        let loaded =
            self.loaded.as_ref().and_then(|(index, entries)| Tables::new(section(index), |_| Some(section(entries))));
        loaded.is_none_or(|tables| look_up(tables) == Lookup::NotCovered)
            && matches!(look_up(self.debug_frame.tables()), Lookup::Row(row) if !keeps_frame_pointer(row))
    }
}

fn section(placed: &Placed) -> Section<'_> {
    Section { address: placed.address, bytes: &placed.bytes }
}

fn keeps_frame_pointer(row: Row) -> bool {
    // On x86-64, `rbp` may be saved next to the return address and then used as a variable.
    let is_set_up = cfg!(target_arch = "aarch64") || matches!(row.cfa, Cfa::Offset { register: FRAME_POINTER, .. });
    is_set_up
        && matches!((row.fp, row.return_address), (Saved::AtCfa(fp), Saved::AtCfa(next)) if next.wrapping_sub(fp) == 8)
}
