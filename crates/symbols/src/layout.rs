//! Where an ELF file's parts lie once it is loaded.

use std::ops::Range;

use object::elf::{FileHeader64, PF_X, PT_GNU_EH_FRAME, PT_LOAD, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Architecture, NativeEndian, Object, ObjectKind, ObjectSection};

use crate::Image;

type Segment = ProgramHeader64<NativeEndian>;

/// Bytes of a file, and the address that it gives them.
pub struct Placed {
    pub address: u64,
    pub bytes: Image,
}

pub struct UnwindSections {
    /// `.eh_frame_hdr`.
    pub index: Option<Placed>,
    /// `.eh_frame`. It is given only if there is no index, which otherwise points to it.
    pub entries: Option<Placed>,
    pub entry_point: u64,
}

fn addresses(segment: &Segment) -> Range<u64> {
    let start = segment.p_vaddr(NativeEndian);
    start..start.saturating_add(segment.p_filesz(NativeEndian))
}

pub(crate) const OWN_ARCHITECTURE: Architecture =
    if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };

/// Whether the bytes before `end` are a call, direct or indirect.
fn ends_call(bytes: &[u8], end: u64, architecture: Architecture) -> bool {
    match (bytes.get(..end as usize).and_then(<[u8]>::last_chunk::<7>), architecture) {
        (None, _) => false,
        // A direct call is E8 and four bytes. An indirect one is FF /2, and has 2, 3, 4, 6 or 7 bytes.
        (Some(code), Architecture::X86_64) => {
            code[2] == 0xe8 || [0, 1, 3, 4, 5].iter().any(|&at| code[at] == 0xff && code[at + 1] & 0x38 == 0x10)
        }
        // `bl`, or `blr` with or without pointer authentication.
        (Some(code), Architecture::Aarch64) => code[6] >> 2 == 0b10_0101 || (code[6] & 0xfe == 0xd6 && code[5] == 0x3f),
        _ => true,
    }
}

impl Image {
    fn header(&self) -> Option<&FileHeader64<NativeEndian>> {
        FileHeader64::parse(&**self).ok()
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = &Segment> {
        let all = self.header().and_then(|header| header.program_headers(NativeEndian, &**self).ok());
        all.unwrap_or_default().iter().filter(move |segment| segment.p_type(NativeEndian) == kind)
    }

    /// The addresses and the file offset of each.
    fn code_segments(&self) -> impl Iterator<Item = (Range<u64>, u64)> {
        let code = self.segments(PT_LOAD).filter(|segment| segment.p_flags(NativeEndian) & PF_X != 0);
        code.map(|segment| {
            let start = segment.p_vaddr(NativeEndian);
            (start..start.saturating_add(segment.p_memsz(NativeEndian)), segment.p_offset(NativeEndian))
        })
    }

    /// The address that the file gives to the code at an offset in it.
    pub fn address_of(&self, file_offset: u64) -> Option<u64> {
        self.code_segments().find_map(|(range, offset)| {
            let address = range.start.checked_add(file_offset.checked_sub(offset)?)?;
            range.contains(&address).then_some(address)
        })
    }

    /// The same for the start of a mapping of code, which may begin with the end of another segment.
    pub fn address_of_mapping(&self, file_offset: u64, length: u64) -> Option<u64> {
        let overlaps = |(range, offset): &(Range<u64>, u64)| {
            *offset < file_offset.saturating_add(length) && file_offset < offset.saturating_add(range.end - range.start)
        };
        let (range, offset) = self.code_segments().find(overlaps)?;
        Some(range.start.wrapping_add(file_offset).wrapping_sub(offset))
    }

    /// The addresses and the file offset of the code of an executable that is always loaded at one place.
    pub fn fixed_code(&self) -> Option<(Range<u64>, u64)> {
        self.code_segments().next().filter(|_| self.elf().is_some_and(|elf| elf.kind() == ObjectKind::Executable))
    }

    /// The addresses that the loaded file covers, with its variables. `bias` is what the loader added to the file's own.
    pub fn extent(&self, bias: u64) -> Option<Range<u64>> {
        let start = self.segments(PT_LOAD).map(|segment| segment.p_vaddr(NativeEndian)).min()?;
        let end = |segment: &Segment| segment.p_vaddr(NativeEndian).saturating_add(segment.p_memsz(NativeEndian));
        Some(start.wrapping_add(bias)..self.segments(PT_LOAD).map(end).max()?.wrapping_add(bias))
    }

    /// The rest of the segment that holds `address`.
    pub fn placed_from(&self, address: u64) -> Option<Placed> {
        let segment = self.segments(PT_LOAD).find(|segment| addresses(segment).contains(&address))?;
        let (range, offset) = (addresses(segment), segment.p_offset(NativeEndian));
        let bytes =
            self.slice(offset.checked_add(address - range.start)?..offset.checked_add(range.end - range.start)?)?;
        Some(Placed { address, bytes })
    }

    pub(crate) fn eh_frame(&self) -> Option<Placed> {
        let address = self.elf()?.section_by_name(".eh_frame")?.address();
        Some(Placed { address, bytes: self.section(".eh_frame")? })
    }

    pub fn unwind_sections(&self) -> UnwindSections {
        let index =
            self.segments(PT_GNU_EH_FRAME).next().and_then(|segment| self.placed_from(addresses(segment).start));
        let entry_point = self.header().map_or(0, |header| header.e_entry(NativeEndian));
        UnwindSections { entries: if index.is_none() { self.eh_frame() } else { None }, index, entry_point }
    }

    /// Whether a call instruction of this CPU ends at `address`.
    pub fn follows_call(&self, address: u64) -> bool {
        let mut holding = self.code_segments().filter(|(range, _)| range.contains(&address));
        holding.any(|(range, offset)| ends_call(self, offset.wrapping_add(address - range.start), OWN_ARCHITECTURE))
    }

    #[deprecated = "renamed to `count_outside_calls`"]
    pub fn count_strays(&self, file_offsets: impl Iterator<Item = u64>) -> usize {
        self.count_outside_calls(file_offsets)
    }

    /// How many of these file offsets cannot be frames, because they are neither the last byte of a call nor just after one.
    pub fn count_outside_calls(&self, file_offsets: impl Iterator<Item = u64>) -> usize {
        let Some(architecture) = self.elf().map(|elf| elf.architecture()) else { return file_offsets.count() };
        let is_frame = |offset: u64| {
            self.address_of(offset).is_some()
                && [offset.wrapping_add(1), offset].iter().any(|&end| ends_call(self, end, architecture))
        };
        file_offsets.filter(|&offset| !is_frame(offset)).count()
    }
}
