//! Addresses to frames, by the mappings and symbol tables that a `.htrace` file carries.

use std::collections::BTreeMap;
use std::ops::Range;

use heft_model::{FrameId, LibraryId};
use rustc_hash::FxHashMap;

use super::items::Bytes;
use crate::tables::Tables;

const FUNCTION: u64 = 2;
const KERNEL: &str = "[kernel]";

pub(super) struct Region {
    pub range: Range<u64>,
    pub file_offset: u64,
    pub path: String,
}

struct SymbolTable<'a> {
    /// What turns an offset in the file into one of its addresses.
    bias: u64,
    strings: Bytes<'a>,
    /// By address: its size, and its name's place in `strings`.
    functions: BTreeMap<u64, (u64, u64)>,
}

#[derive(Default)]
pub(super) struct CodeMap<'a> {
    /// By pid and start. The file gives mappings no times, so a later one replaces an earlier one at its address.
    regions: BTreeMap<(u32, u64), Region>,
    kernel: Range<u64>,
    symbols: FxHashMap<String, SymbolTable<'a>>,
    frames: FxHashMap<(u32, u64), FrameId>,
}

impl<'a> CodeMap<'a> {
    pub fn add_region(&mut self, item: Bytes<'a>) -> Option<()> {
        let (range, file_offset) = (item.number(0, 8)?..item.number(8, 8)?, item.number(16, 4)?);
        let (pid, path) = (item.number(20, 4)? as u32, item.text(28, item.number(24, 4)?)?.into());
        self.regions.insert((pid, range.start), Region { range, file_offset, path });
        Some(())
    }

    pub fn add_symbols(&mut self, item: Bytes<'a>) -> Option<()> {
        let [strings, table, path, entry] = [12, 16, 20, 24].map(|at| item.number(at, 4));
        let (strings, table, path) = (strings?, table?, path?);
        // The places of an ELF symbol's type, value and size, and the width of the last two.
        let (entry, kind, value, size, width) = match entry? {
            16 => (16, 12, 4, 8, 4),
            24 => (24, 4, 8, 16, 8),
            _ => return None,
        };
        let symbols = item.part(28 + strings, table)?.0.chunks_exact(entry).map(Bytes);
        let functions = symbols.filter(|symbol| symbol.number(kind, 1).is_some_and(|kind| kind & 0xf == FUNCTION));
        let functions = functions
            .map(|symbol| Some((symbol.number(value, width)?, (symbol.number(size, width)?, symbol.number(0, 4)?))));
        let (bias, functions) =
            (item.number(0, 8)?.wrapping_sub(item.number(8, 4)?), functions.collect::<Option<_>>()?);
        let path = item.text(28 + strings + table, path)?.into();
        self.symbols.insert(path, SymbolTable { bias, strings: item.part(28, strings)?, functions });
        Some(())
    }

    pub fn add_kernel_symbols(&mut self, item: Bytes<'a>) -> Option<()> {
        let (table, strings) = (item.number(16, 4)?, item.number(20, 4)?);
        let symbols = item.part(24, table)?.0.chunks_exact(16).map(Bytes);
        let functions =
            symbols.map(|symbol| Some((symbol.number(0, 8)?, (symbol.number(8, 4)?, symbol.number(12, 4)?))));
        let (strings, functions) = (item.part(24 + table, strings)?, functions.collect::<Option<_>>()?);
        self.kernel = item.number(0, 8)?..item.number(8, 8)?;
        self.symbols.insert(KERNEL.into(), SymbolTable { bias: 0, strings, functions });
        Some(())
    }

    pub fn region_at(&self, pid: u32, address: u64) -> Option<&Region> {
        let nearest = self.regions.range((pid, 0)..=(pid, address)).next_back();
        nearest.map(|(_, region)| region).filter(|region| region.range.contains(&address))
    }

    pub fn frame(&mut self, pid: u32, address: u64, tables: &mut Tables) -> FrameId {
        if let Some(&frame) = self.frames.get(&(pid, address)) {
            return frame;
        }
        let (path, mut offset) = match self.region_at(pid, address) {
            Some(region) => (&*region.path, (address - region.range.start).wrapping_add(region.file_offset)),
            None => (if self.kernel.contains(&address) { KERNEL } else { "" }, address),
        };
        let (library, mut place) = (tables.library(path, Vec::new()), None);
        if let Some(SymbolTable { bias, strings, functions }) = self.symbols.get(path) {
            offset = offset.wrapping_add(*bias);
            let function = functions.range(..=offset).next_back().filter(|&(start, (size, _))| offset - start < *size);
            let name =
                function.and_then(|(_, &(_, name))| strings.text(name, u64::MAX)).filter(|name| !name.is_empty());
            place = name.map(|name| (tables.name(&heft_symbols::demangle(&name)), None, 0));
        } else {
            let what = if library == LibraryId::NONE { "mapping for them" } else { "symbols for it" };
            tables.profile.libraries[library].problem = Some(format!("the trace has no {what}"));
        }
        let frame = tables.frame(library, offset, place.as_slice());
        self.frames.insert((pid, address), frame);
        frame
    }
}
