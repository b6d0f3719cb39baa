//! Reading a file of settings, however an editor saved it.

use std::path::Path;

use anyhow::{Context, Result};

use crate::small_file;

/// Its lines all end in `\n`.
pub fn read(path: &Path) -> Result<String> {
    let bytes = small_file::read(path)?;
    let text = decode(&bytes).filter(|text| !text.contains('\0')).context("it is not text in UTF-8 or UTF-16")?;
    // Text that is copied from a web page may have no-break spaces.
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

fn decode(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, _, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes.into()).ok(),
    };
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}
