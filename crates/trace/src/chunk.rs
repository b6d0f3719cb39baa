//! The container: a file header, then compressed and checksummed chunks.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use crate::{Error, VERSION, tables};

/// The high bit and the line endings show a file that was copied as text.
const MAGIC: [u8; 8] = *b"\x89HEFT\r\n\x1a";
pub const FILE_HEADER: u64 = 12;
const CHUNK_HEADER: usize = 20;
/// No chunk is larger, compressed or not.
pub const MAX_CHUNK: usize = 64 << 20;
/// A chunk unpacks to at most this many times its size in the file, so a small file cannot take much memory.
const MAX_EXPANSION: usize = 16;
/// Chunks that are read one at a time may unpack to this much, however small they are.
const FREE_LENGTH: usize = 4 << 20;
/// Starts a Zstandard frame that readers skip.
const PADDING_MAGIC: u32 = 0x184d_2a50;

pub type Kind = [u8; 4];

pub const FACTS: Kind = *b"FACT";
pub const FRAMES: Kind = *b"FRAM";
pub const STACKS: Kind = *b"STAK";
pub const SITES: Kind = *b"SITE";
pub const NAMES: Kind = *b"NAME";
pub const LINES: Kind = *b"LINE";
pub const EVENTS: Kind = *b"HEAP";
pub const TOTALS: Kind = *b"SUMS";
pub const SEGMENT: Kind = *b"SEGM";
pub const MAPPINGS: Kind = *b"MAPS";
pub const GROUPS: Kind = *b"GRUP";
pub const FAULTS: Kind = *b"FALT";
pub const BATCH: Kind = *b"BTCH";
pub const RSS: Kind = *b"RSSM";
pub const HOLDINGS: Kind = *b"HOLD";
pub const PAGES: Kind = *b"PAGE";
pub const SNAPSHOT: Kind = *b"SNAP";
pub const SCAN: Kind = *b"SCAN";
/// Those that no later chunk refers to.
pub const DETAILS: [Kind; 9] = [EVENTS, TOTALS, SEGMENT, FAULTS, BATCH, HOLDINGS, PAGES, SNAPSHOT, SCAN];

/// The least that a chunk's stored bytes may be.
fn least_stored_length(kind: Kind, length: usize) -> usize {
    let is_kept = [FACTS, SEGMENT, BATCH, SCAN].contains(&kind) || tables::KINDS.contains(&kind);
    if is_kept || length > FREE_LENGTH { (length / MAX_EXPANSION).saturating_sub(CHUNK_HEADER) } else { 0 }
}

/// Whether a file that starts so is a recording, whole or not.
pub fn looks_like_recording(start: &[u8]) -> bool {
    let start = &start[..start.len().min(MAGIC.len())];
    (MAGIC.starts_with(start) && !start.is_empty())
        || start.windows(5).any(|part| part == b"HEFT\n" || part == b"HEFT\r")
}

pub struct ChunkWriter<W> {
    output: W,
    compressor: zstd::bulk::Compressor<'static>,
    /// The last chunk's compressed bytes. A new buffer for each would cost a page fault for every page of it.
    stored: Vec<u8>,
    /// What has not been handed to `output` yet.
    pending: Vec<u8>,
    written: u64,
}

impl<W: Write> ChunkWriter<W> {
    pub fn new(output: W) -> io::Result<Self> {
        let pending = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        Ok(Self { output, compressor: zstd::bulk::Compressor::new(1)?, stored: Vec::new(), pending, written: 0 })
    }

    /// Makes a chunk of `content`, unless that is empty, and empties it.
    pub fn add(&mut self, kind: Kind, content: &mut Vec<u8>) -> io::Result<()> {
        if content.len() > MAX_CHUNK {
            return Err(io::Error::other("a chunk is too large"));
        }
        if !content.is_empty() {
            let stored = &mut self.stored;
            stored.clear();
            stored.reserve(zstd::zstd_safe::compress_bound(content.len()));
            self.compressor.compress_to_buffer(content, stored)?;
            if let Some(lack) = least_stored_length(kind, content.len()).checked_sub(stored.len() + 1) {
                stored.extend([PADDING_MAGIC, lack as u32].map(u32::to_le_bytes).as_flattened());
                stored.resize(stored.len() + lack, 0);
            }
            let fields = [stored.len() as u32, content.len() as u32, crc32fast::hash(stored)].map(u32::to_le_bytes);
            let header = [&kind, fields.as_flattened()].concat();
            for part in [&header[..], &crc32fast::hash(&header).to_le_bytes(), stored] {
                self.pending.extend_from_slice(part);
            }
            content.clear();
        }
        Ok(())
    }

    pub fn copy(&mut self, source: &Source, chunk: &Chunk) -> io::Result<()> {
        source.read(chunk.offset, CHUNK_HEADER + chunk.stored_length).map(|bytes| self.pending.extend(bytes))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(&self.pending)?;
        self.written += self.pending.len() as u64;
        self.pending.clear();
        self.output.flush()
    }

    pub fn written(&self) -> u64 {
        self.written
    }

    /// The output has been replaced by a file of this size.
    pub fn set_written(&mut self, bytes: u64) {
        self.written = bytes;
    }

    pub fn output(&mut self) -> &mut W {
        &mut self.output
    }
}

/// A file is read in place and never mapped, since it may be cut while it is open.
pub enum Source {
    File(File),
    Memory(Vec<u8>),
}

#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    pub kind: Kind,
    pub offset: u64,
    stored_length: usize,
    length: usize,
    checksum: u32,
}

impl Chunk {
    pub fn end(&self) -> u64 {
        self.offset + (CHUNK_HEADER + self.stored_length) as u64
    }

    pub fn damaged(&self, cause: &'static str) -> Error {
        Error::Damaged { offset: self.offset, cause }
    }
}

impl Source {
    pub fn length(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata()?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        match self {
            Self::File(file) => {
                let mut bytes = vec![0; length];
                file.read_exact_at(&mut bytes, offset).map(|()| bytes)
            }
            Self::Memory(bytes) => Ok(bytes[offset as usize..][..length].to_vec()),
        }
    }

    pub fn check_header(&self, file_length: u64) -> Result<(), Error> {
        let header = self.read(0, file_length.min(FILE_HEADER) as usize)?;
        let (magic, version) = header.split_at(header.len().min(MAGIC.len()));
        match version.try_into().map(u32::from_le_bytes) {
            _ if header.is_empty() => Err(Error::Empty),
            _ if !MAGIC.starts_with(magic) && looks_like_recording(magic) => Err(Error::CopiedAsText),
            _ if !MAGIC.starts_with(magic) => Err(Error::NotARecording),
            Err(_) => Err(Error::CutAtStart(file_length)),
            Ok(version) if version > VERSION => Err(Error::NewerVersion(version)),
            Ok(0) => Err(Error::NotARecording),
            Ok(_) => Ok(()),
        }
    }

    /// Every whole chunk.
    pub fn chunks(&self) -> Result<Vec<Chunk>, Error> {
        let (mut chunks, length) = (Vec::<Chunk>::new(), self.length()?);
        while let Some(chunk) = self.chunk_at(chunks.last().map_or(FILE_HEADER, Chunk::end), length)? {
            chunks.push(chunk);
        }
        Ok(chunks)
    }

    /// The chunk at `offset`, or `None` if the file ends before it does.
    pub fn chunk_at(&self, offset: u64, file_length: u64) -> Result<Option<Chunk>, Error> {
        if offset + CHUNK_HEADER as u64 > file_length {
            return Ok(None);
        }
        let header = self.read(offset, CHUNK_HEADER)?;
        let fields = header.as_chunks::<4>().0;
        let [stored_length, length, checksum, own_checksum] = [1, 2, 3, 4].map(|at| u32::from_le_bytes(fields[at]));
        let chunk =
            Chunk { kind: fields[0], offset, stored_length: stored_length as usize, length: length as usize, checksum };
        if own_checksum != crc32fast::hash(&header[..CHUNK_HEADER - 4]) {
            return Err(chunk.damaged("a chunk's header fails its checksum"));
        }
        if chunk.length.max(chunk.stored_length) > MAX_CHUNK {
            return Err(chunk.damaged("a chunk is larger than 64 MiB"));
        }
        if chunk.stored_length < least_stored_length(chunk.kind, chunk.length) {
            return Err(chunk.damaged("a chunk unpacks to more than 16 times its size"));
        }
        Ok(Some(chunk).filter(|chunk| chunk.end() <= file_length))
    }

    /// A chunk's bytes as they are stored, checked.
    pub fn stored(&self, chunk: &Chunk) -> Result<Vec<u8>, Error> {
        let stored = self.read(chunk.offset + CHUNK_HEADER as u64, chunk.stored_length)?;
        if crc32fast::hash(&stored) == chunk.checksum {
            Ok(stored)
        } else {
            Err(chunk.damaged("a chunk fails its checksum"))
        }
    }

    pub fn content(&self, chunk: &Chunk) -> Result<Vec<u8>, Error> {
        thread_local! {
            /// Making one asks the CPU for its features, which takes a virtual machine longer than a small chunk does.
            static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
        }
        let stored = self.stored(chunk)?;
        let content = DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(&stored, chunk.length));
        content.map_err(|_| chunk.damaged("a chunk does not decompress"))
    }
}
