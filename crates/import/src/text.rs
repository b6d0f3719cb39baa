//! Undoing what compression, Windows, mail and editors do to a text file.

use std::io::Read;

use crate::Cause;

const MAX_BYTES: u64 = 2 << 30;
/// Whether a stream is text is decided from this much, so that a device of zeroes is not read to the limit.
const SNIFF_BYTES: u64 = 4096;

/// The bytes of a stream that began with `start`, decompressed if need be.
pub fn unpack(start: &[u8], rest: impl Read) -> Result<Vec<u8>, Cause> {
    if start.starts_with(&[0x1f, 0x8b]) {
        read_all(flate2::read::MultiGzDecoder::new(start.chain(rest)), Cause::Gzip)
    } else {
        read_all(start.chain(rest), Cause::Io)
    }
}

fn read_all(mut stream: impl Read, cause: fn(std::io::Error) -> Cause) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    (&mut stream).take(SNIFF_BYTES).read_to_end(&mut bytes).map_err(cause)?;
    if bytes.len() as u64 == SNIFF_BYTES
        && !heft_trace::looks_like_recording(&bytes)
        && decode(bytes.clone()).starts_with('\0')
    {
        return Err(Cause::Unknown(String::new()));
    }
    stream.take(MAX_BYTES).read_to_end(&mut bytes).map_err(cause)?;
    if bytes.len() as u64 > MAX_BYTES { Err(Cause::TooLarge) } else { Ok(bytes) }
}

/// Text whose lines end in `\n`, and are as many as the file's.
pub fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |read: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| read(pair)).collect::<Vec<_>>())
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    if text.is_ascii() && !text.contains('\r') && !text.ends_with('\x1a') {
        return text;
    }
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ").replace(['\u{feff}', '\x1a'], "")
}
