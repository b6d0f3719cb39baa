//! Tokens and passwords.

use subtle::ConstantTimeEq;

/// Servers commonly refuse a longer header.
const MAX_BYTES: usize = 8192;

/// It has no `Debug` or `Display`, so that no message can show it.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Space around it is dropped, since files end in a newline.
    pub fn new(text: &str) -> Result<Self, &'static str> {
        match text.trim() {
            "" => Err("it is empty"),
            text if text.len() > MAX_BYTES => Err("it is longer than 8,192 bytes"),
            text if !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => Err("it must be one line of ASCII"),
            text => Ok(Self(text.into())),
        }
    }

    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }

    pub(crate) fn is(&self, guess: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(guess).into()
    }
}
