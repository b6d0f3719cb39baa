//! The bytes of an ELF file.

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, UncheckedAdvice};
use object::read::elf::{ElfFile64, ElfSection64};
use object::{CompressionFormat, NativeEndian, Object, ObjectSection};

use crate::inflate::inflate;

/// zlib cannot expand data by more than 1,032 times, so a section that claims more is damaged.
const MAX_EXPANSION: u64 = 1100;

/// A search through a large file has only this many of its bytes in heft's RSS at a time.
const WINDOW_BYTES: usize = 4 << 20;

pub(crate) type Elf<'a> = ElfFile64<'a, NativeEndian>;

pub(crate) fn bytes_of(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0).map(|()| bytes)
}

/// Older GNU tools rename a section that they compress, from `.debug_NAME` to `.zdebug_NAME`.
fn sections_named<'data, 'file>(
    elf: &'file Elf<'data>,
    name: &str,
) -> impl Iterator<Item = ElfSection64<'data, 'file, NativeEndian>> {
    let is_named = move |own: &str| own == name || (own.starts_with(".zdebug_") && name.get(1..) == Some(&own[2..]));
    elf.sections().filter(move |section| section.name().is_ok_and(is_named))
}

pub(crate) trait Bytes: Deref<Target = [u8]> + Send + Sync {
    fn drop_pages(&self) {}
}

impl Bytes for Vec<u8> {}

impl Bytes for Mmap {
    fn drop_pages(&self) {
        // SAFETY: the mapping is of a file and is only read, so its bytes come back as they were.
        _ = unsafe { self.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

/// A file, or a part of one, that is cheap to clone.
#[derive(Clone)]
pub struct Image {
    whole: Arc<dyn Bytes>,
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

impl Default for Image {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Image {
    pub(crate) fn owning(whole: Arc<dyn Bytes>) -> Self {
        Self { part: &raw const **whole, whole }
    }

    /// A copy, which stays right even if the file is then overwritten in place.
    pub fn copy(file: &File) -> io::Result<Self> {
        bytes_of(file).map(Self::from)
    }

    /// A view, which costs only the pages that are read. The file must not be cut while it is in use.
    pub fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the bytes are parsed as untrusted input, and callers check that the file has not changed.
        Ok(Self::owning(Arc::new(unsafe { Mmap::map(file) }?)))
    }

    /// Takes the pages of a mapped file out of heft's RSS, after a search that will not be repeated.
    #[doc(hidden)]
    pub fn drop_pages(&self) {
        self.whole.drop_pages();
    }

    /// Some of its bytes in parts, each with its offset, for a search that reads them once. Whatever is at most
    /// `longest` bytes long lies whole in a part, and may lie in two.
    #[doc(hidden)]
    pub fn windows<'a>(&self, bytes: &'a [u8], longest: usize) -> impl Iterator<Item = (usize, &'a [u8])> {
        (0..bytes.len()).step_by(WINDOW_BYTES).map(move |start| {
            if start > 0 {
                self.drop_pages();
            }
            (start, &bytes[start..bytes.len().min(start + WINDOW_BYTES + longest)])
        })
    }

    /// Maps the regular file at `path`.
    pub fn open(path: &Path) -> Option<Self> {
        Self::map(&path.is_file().then(|| File::open(path).ok())??).ok()
    }

    /// The same, if it has this build id.
    pub fn open_build(path: &Path, build_id: &[u8]) -> Option<Self> {
        Self::open(path).filter(|image| image.build_id() == Some(build_id))
    }

    /// Whether it names more than the functions that it exports.
    pub(crate) fn has_symbols(&self) -> bool {
        self.elf().is_some_and(|elf| !elf.elf_symbol_table().is_empty()) || crate::dwarf::is_in(self)
    }

    pub(crate) fn elf(&self) -> Option<Elf<'_>> {
        Elf::parse(&**self).ok()
    }

    pub fn build_id(&self) -> Option<&[u8]> {
        self.elf()?.build_id().ok()?
    }

    pub(crate) fn slice(&self, range: Range<u64>) -> Option<Self> {
        Some(Self { part: self.get(range.start as usize..range.end as usize)?, whole: self.whole.clone() })
    }

    /// Whether the file holds the section's bytes. A debug file lists the code's sections too, without their bytes.
    pub(crate) fn has_section(&self, name: &str) -> bool {
        self.elf().is_some_and(|elf| sections_named(&elf, name).any(|section| section.file_range().is_some()))
    }

    /// A section's contents, decompressed.
    pub(crate) fn section(&self, name: &str) -> Option<Self> {
        self.contents_of(&sections_named(&self.elf()?, name).next()?)
    }

    /// The same for every section of that name. Only a file that has not been linked has several.
    pub(crate) fn sections(&self, name: &str) -> Vec<Self> {
        let Some(elf) = self.elf() else { return Vec::new() };
        sections_named(&elf, name).filter_map(|section| self.contents_of(&section)).collect()
    }

    fn contents_of(&self, section: &ElfSection64<'_, '_, NativeEndian>) -> Option<Self> {
        let place = section.compressed_file_range().ok()?;
        let stored = self.slice(place.offset..place.offset.checked_add(place.compressed_size)?)?;
        let size = place.uncompressed_size.min(place.compressed_size.saturating_mul(MAX_EXPANSION));
        match place.format {
            CompressionFormat::None => Some(stored),
            format => inflate(format, &stored, size),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_by_windows_finds_what_lies_across_their_edges() {
        for at in WINDOW_BYTES - 6..=WINDOW_BYTES {
            let mut bytes = vec![0; WINDOW_BYTES + 6];
            bytes[at..at + 6].copy_from_slice(b"needle");
            let image = Image::from(bytes);
            let find = |(start, part)| Some(start + memchr::memmem::find(part, b"needle")?);
            assert_eq!(image.windows(&image, 6).find_map(find), Some(at));
        }
    }
}
