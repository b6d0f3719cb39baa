//! The bytes of an ELF file.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use object::elf::{FileHeader64, PF_X, PT_LOAD, ProgramHeader64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{Architecture, CompressionFormat, NativeEndian, Object, ObjectKind, ObjectSection};

/// No section may claim to expand by more than this.
const MAX_EXPANSION: u64 = 1100;

pub(crate) type Elf<'a> = ElfFile64<'a, NativeEndian>;

/// A file, or a part of one, that is cheap to clone.
#[derive(Clone)]
pub struct Image {
    whole: Arc<dyn Deref<Target = [u8]> + Send + Sync>,
    /// A part of `whole`. It is kept as a pointer because debug data is read through it byte by byte.
    part: *const [u8],
}

// SAFETY: the pointer is to bytes that `whole` owns and never changes or moves.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}
// SAFETY: as above, and clones share `whole`.
unsafe impl stable_deref_trait::StableDeref for Image {}
// SAFETY: as above.
unsafe impl stable_deref_trait::CloneStableDeref for Image {}

impl Deref for Image {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: `whole` keeps the bytes alive.
        unsafe { &*self.part }
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Image of {} bytes", self.len())
    }
}

impl From<Vec<u8>> for Image {
    fn from(bytes: Vec<u8>) -> Self {
        Self::owning(Arc::new(bytes))
    }
}

impl Image {
    fn owning(whole: Arc<dyn Deref<Target = [u8]> + Send + Sync>) -> Self {
        Self { part: &raw const **whole, whole }
    }

    /// A copy, which stays right even if the file is then overwritten in place.
    pub fn copy(file: &File) -> io::Result<Self> {
        let mut bytes = vec![0; file.metadata()?.len() as usize];
        file.read_exact_at(&mut bytes, 0).map(|()| bytes.into())
    }

    /// A view, which costs only the pages that are read. The file must not be cut while it is in use.
    pub fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the bytes are parsed as untrusted input, and callers check that the file has not changed.
        Ok(Self::owning(Arc::new(unsafe { memmap2::Mmap::map(file) }?)))
    }

    /// Maps the regular file at `path`.
    pub fn open(path: &Path) -> Option<Self> {
        Self::map(&path.is_file().then(|| File::open(path).ok())??).ok()
    }

    pub(crate) fn elf(&self) -> Option<Elf<'_>> {
        Elf::parse(&**self).ok()
    }

    pub fn build_id(&self) -> Option<&[u8]> {
        self.elf()?.build_id().ok()?
    }

    /// The address that the file gives to the code at an offset in it.
    pub fn address_of(&self, file_offset: u64) -> Option<u64> {
        self.code_segments().into_iter().find_map(|(range, offset)| {
            let address = range.start.checked_add(file_offset.checked_sub(offset)?)?;
            range.contains(&address).then_some(address)
        })
    }

    /// The addresses and the file offset of the code of an executable that is always loaded at one place.
    pub fn fixed_code(&self) -> Option<(Range<u64>, u64)> {
        self.code_segments()
            .into_iter()
            .next()
            .filter(|_| self.elf().is_some_and(|elf| elf.kind() == ObjectKind::Executable))
    }

    fn code_segments(&self) -> Vec<(Range<u64>, u64)> {
        let header = FileHeader64::<NativeEndian>::parse(&**self).ok();
        let segments = header.and_then(|header| header.program_headers(NativeEndian, &**self).ok()).unwrap_or_default();
        let code = segments
            .iter()
            .filter(|segment| segment.p_type(NativeEndian) == PT_LOAD && segment.p_flags(NativeEndian) & PF_X != 0);
        let place = |segment: &ProgramHeader64<NativeEndian>| {
            let start = segment.p_vaddr(NativeEndian);
            (start..start.saturating_add(segment.p_memsz(NativeEndian)), segment.p_offset(NativeEndian))
        };
        code.map(place).collect()
    }

    /// How many of these file offsets are neither the last byte of a call nor just after one, as those of frames are.
    pub fn count_strays(&self, file_offsets: impl Iterator<Item = u64>) -> usize {
        let Some(architecture) = self.elf().map(|elf| elf.architecture()) else { return file_offsets.count() };
        let ends_call = |end: u64| match (self.get(..end as usize).and_then(<[u8]>::last_chunk::<7>), architecture) {
            (None, _) => false,
            // A direct call, or an indirect one of any length.
            (Some(code), Architecture::X86_64) => {
                code[2] == 0xe8 || [0, 1, 3, 4, 5].iter().any(|&at| code[at] == 0xff && code[at + 1] & 0x38 == 0x10)
            }
            (Some(code), Architecture::Aarch64) => {
                code[6] >> 2 == 0b10_0101 || (code[6] & 0xfe == 0xd6 && code[5] == 0x3f)
            }
            _ => true,
        };
        let is_frame =
            |offset: u64| self.address_of(offset).is_some() && (ends_call(offset.wrapping_add(1)) || ends_call(offset));
        file_offsets.filter(|&offset| !is_frame(offset)).count()
    }

    pub(crate) fn slice(&self, range: Range<u64>) -> Option<Self> {
        Some(Self { part: self.get(range.start as usize..range.end as usize)?, whole: self.whole.clone() })
    }

    /// A section's contents, decompressed.
    pub(crate) fn section(&self, name: &str) -> Option<Self> {
        let place = self.elf()?.section_by_name(name)?.compressed_file_range().ok()?;
        let stored = self.slice(place.offset..place.offset.checked_add(place.compressed_size)?)?;
        let size = place.uncompressed_size.min(place.compressed_size.saturating_mul(MAX_EXPANSION));
        match place.format {
            CompressionFormat::None => Some(stored),
            CompressionFormat::Zlib => {
                let mut bytes = Vec::with_capacity(size as usize);
                flate2::bufread::ZlibDecoder::new(&*stored).take(size).read_to_end(&mut bytes).ok()?;
                Some(bytes.into())
            }
            CompressionFormat::Zstandard => Some(zstd::bulk::decompress(&stored, size as usize).ok()?.into()),
            _ => None,
        }
    }
}
