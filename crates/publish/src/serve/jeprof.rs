//! The heap as a gperftools dump, and names for its addresses.
//!
//! A recording keeps offsets in libraries, and may hold several processes. So the dump is of a made-up address space,
//! in which each library keeps its place from one request to the next.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::fs::File;

use heft_model::{Amount, Library, LibraryId};
use heft_query::export::{SampleFrame, Samples};
use heft_report::names::printable;
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{Endianness, Object, ReadCache, elf};

/// The range of addresses that each library is given: more than any file has.
const LIBRARY_SPAN: u64 = 1 << 36;
/// Where frames that are in no library are numbered.
const UNMAPPED_BASE: u64 = 1 << 60;

#[derive(Default)]
pub(super) struct AddressSpace {
    /// By path and build id.
    bases: HashMap<(String, Vec<u8>), u64>,
    /// Lines of `/proc/PID/maps`, by address.
    maps: BTreeMap<u64, String>,
    unmapped: HashMap<SampleFrame, u64>,
    names: HashMap<u64, String>,
}

/// A library's executable segment.
struct Code {
    is_fixed: bool,
    address: u64,
    size: u64,
    file_offset: u64,
}

impl Code {
    /// `None` unless the file is still the build that was recorded.
    fn of(library: &Library) -> Option<Self> {
        let path = std::path::Path::new(&library.path);
        let cache = ReadCache::new(path.is_file().then(|| File::open(path))?.ok()?);
        let file = ElfFile64::<Endianness, _>::parse(&cache).ok()?;
        let order = file.endian();
        let mut loaded = file.elf_program_headers().iter().filter(|segment| segment.p_type(order) == elf::PT_LOAD);
        let code = loaded.find(|segment| segment.p_flags(order) & elf::PF_X != 0)?;
        (file.build_id().ok()?.unwrap_or_default() == library.build_id).then(|| Self {
            is_fixed: file.elf_header().e_type(order) == elf::ET_EXEC,
            address: code.p_vaddr(order),
            size: code.p_memsz(order),
            file_offset: code.p_offset(order),
        })
    }
}

impl AddressSpace {
    /// `samples` are of what was allocated, and what is live. Estimates are already scaled up, and the header's
    /// `heapprofile` tells readers not to scale them again.
    pub fn dump(&mut self, samples: &Samples) -> String {
        let addresses = samples.frames.map(|frame| self.enter(frame, &samples.libraries[frame.library]));
        let counts = |amounts: &[Amount]| {
            let (all, live) = (amounts[0], amounts[1]);
            format!("{:6}: {:8} [{:6}: {:8}] @", live.blocks(), live.bytes, all.blocks(), all.bytes)
        };
        let totals = [0, 1].map(|metric| samples.rows().map(|(_, amounts)| amounts[metric]).sum());
        let mut text = format!("heap profile: {} heapprofile\n", counts(&totals));
        // The format has no place for these, but its readers skip comments.
        for warning in heft_report::caveats::warnings(&samples.caveats) {
            _ = writeln!(text, "# warning: {}", printable(&warning));
        }
        for (frames, amounts) in samples.rows() {
            text += &counts(amounts);
            // Readers take these for return addresses, and subtract 1 to land in the call.
            for frame in frames {
                _ = write!(text, " {:#x}", addresses[frame] + 1);
            }
            text.push('\n');
        }
        text += "\nMAPPED_LIBRARIES:\n";
        text.extend(self.maps.values().map(String::as_str));
        text
    }

    /// Answers `0xADDRESS+0xADDRESS…` with a line for each that is known.
    pub fn names(&self, request: &str) -> String {
        let words = request.split(|c: char| c == '+' || c.is_whitespace());
        let addresses: BTreeSet<u64> =
            words.filter_map(|word| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok()).collect();
        let line = |address: u64| {
            // jeprof subtracts that 1 from every address but a stack's first.
            let name = self.names.get(&address).or(self.names.get(&address.wrapping_sub(1)))?;
            Some(format!("{address:#018x}\t{name}\n"))
        };
        addresses.into_iter().filter_map(line).collect()
    }

    fn enter(&mut self, frame: &SampleFrame, library: &Library) -> u64 {
        let address = if frame.library == LibraryId::NONE || frame.offset >= LIBRARY_SPAN {
            let next = UNMAPPED_BASE + 16 * self.unmapped.len() as u64;
            *self.unmapped.entry(frame.clone()).or_insert(next)
        } else {
            self.base(library) + frame.offset
        };
        let names: Vec<_> = frame.lines.iter().map(|line| printable(&line.function)).collect();
        self.names.insert(address, names.join("--"));
        address
    }

    /// Where a library starts. Its line in the maps has the file's real offsets, so jeprof can find source lines if
    /// it is given the program.
    fn base(&mut self, library: &Library) -> u64 {
        let key = (library.path.clone(), library.build_id.clone());
        if let Some(&base) = self.bases.get(&key) {
            return base;
        }
        let code = Code::of(library);
        let stays = code.as_ref().is_some_and(|code| code.is_fixed) && !self.bases.values().any(|&base| base == 0);
        let base = if stays { 0 } else { (self.bases.len() as u64 + 1) * LIBRARY_SPAN };
        if let Some(Code { address, size, file_offset, .. }) = code {
            let (start, path) = (base.saturating_add(address), printable(&library.path));
            let end = start.saturating_add(size);
            self.maps.insert(start, format!("{start:08x}-{end:08x} r-xp {file_offset:08x} 00:00 0 {path}\n"));
        }
        self.bases.insert(key, base);
        base
    }
}
