//! Decompressing a section, in bounded memory.

use std::io::{self, BufWriter, Cursor, Read};
use std::num::NonZeroUsize;

use object::CompressionFormat;
use xz4rust::{XzDecoder, XzReader};

use crate::Image;

/// A larger section goes to an unnamed file, whose pages the kernel may drop.
const MAX_IN_MEMORY: u64 = 32 << 20;
/// `/tmp` may be in RAM, and this is on a disk.
const SPILL_DIRECTORY: &str = "/var/tmp";
/// Symbol tables expand about ten times, so data that goes far beyond that is damaged.
const MAX_XZ_EXPANSION: usize = 200;
/// The largest real tables have tens of megabytes.
const MAX_XZ_BYTES: usize = 256 << 20;

fn decoder(format: CompressionFormat, stored: &[u8], size: u64) -> io::Result<impl Read> {
    let decoder: Box<dyn Read> = match format {
        CompressionFormat::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
        CompressionFormat::Zstandard => Box::new(zstd::Decoder::with_buffer(stored)?),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    Ok(decoder.take(size))
}

/// `size` is what the section claims to expand to.
pub fn inflate(format: CompressionFormat, stored: &[u8], size: u64) -> Option<Image> {
    let to_file = || {
        let file = tempfile::tempfile_in(SPILL_DIRECTORY)?;
        let mut output = BufWriter::with_capacity(1 << 20, &file);
        io::copy(&mut decoder(format, stored, size)?, &mut output)?;
        Image::map(output.into_inner()?)
    };
    let to_memory = || {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize).ok()?;
        decoder(format, stored, size).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes.into())
    };
    (size > MAX_IN_MEMORY).then(to_file).and_then(Result::ok).or_else(to_memory)
}

/// xz declares no size at its start, so it is given up on once it has passed a limit.
pub fn inflate_xz(stored: &[u8]) -> Option<Image> {
    let limit = stored.len().saturating_mul(MAX_XZ_EXPANSION).min(MAX_XZ_BYTES);
    let decoder = XzDecoder::in_heap_with_alloc_dict_size(0, xz4rust::DICT_SIZE_PROFILE_9);
    let reader =
        XzReader::new_with_buffer_size_and_decoder(Cursor::new(stored.to_vec()), NonZeroUsize::new(1 << 16)?, decoder);
    let mut bytes = Vec::new();
    (reader.take(limit as u64 + 1).read_to_end(&mut bytes).ok()? <= limit).then(|| bytes.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_sections_come_back_whole() {
        for size in [1000, MAX_IN_MEMORY + 5] {
            let bytes = &b"seven!!".repeat(size as usize / 7 + 1)[..size as usize];
            let stored = zstd::bulk::compress(bytes, 1).unwrap();
            assert!(*inflate(CompressionFormat::Zstandard, &stored, size).unwrap() == *bytes);
            assert!(inflate(CompressionFormat::Zlib, &stored, size).is_none());
        }
    }
}
