//! Reading a file of settings, however an editor saved it.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::small_file;

/// Its lines all end in `\n`. Bytes that are no text become U+FFFD, which is harmless in a comment.
pub fn read(path: &Path) -> Result<String> {
    let text = heft_import::decode_text(small_file::read(path)?);
    ensure!(!text.contains('\0'), "it is not text in UTF-8 or UTF-16");
    Ok(text)
}

/// A pattern with such bytes would silently match nothing.
pub fn check_decoded(pattern: &str) -> Result<()> {
    ensure!(!pattern.contains(char::REPLACEMENT_CHARACTER), "`{pattern}` is not text in UTF-8 or UTF-16");
    Ok(())
}
