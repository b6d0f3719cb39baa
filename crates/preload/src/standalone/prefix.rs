//! The start of dumps' paths. A relative one counts from the working directory in which it was given.

use super::files::{self, Text, text_of};
use crate::{environment, sys};

/// The directory in which the first process of a tree was given its prefix.
const BASE_VARIABLE: &str = "HEFT_PREFIX_BASE";

pub struct Prefix {
    pub given: Text,
    /// The directory that it counts from, with a slash at the end. Empty if it is absolute, or that is not known.
    base: Text,
}

fn working_directory() -> Text {
    // SAFETY: zeroes are valid bytes. A path is too long for the stack of a thread that may have little left.
    let mut room = unsafe { Text::zeroed(libc::PATH_MAX as usize) };
    let path = room.as_mut().and_then(|room| sys::working_directory(room));
    path.map_or_else(Text::new, |path| text_of(&[path.strip_suffix(b"/").unwrap_or(path), b"/"]))
}

impl Prefix {
    pub const EMPTY: Self = Self { given: Text::new(), base: Text::new() };

    pub fn new(given: &[u8]) -> Self {
        Self { given: text_of(&[given]), base: if given.starts_with(b"/") { Text::new() } else { working_directory() } }
    }

    /// For a prefix from the environment, which a parent may have passed on after it changed directory.
    pub fn inherited(given: &[u8]) -> Self {
        let mut prefix = Self::new(given);
        if let Some(base) = environment::get(BASE_VARIABLE)
            && !prefix.base.is_empty()
            && !prefix.has_directory_under(b"")
        {
            prefix.base = text_of(&[base]);
        }
        prefix
    }

    /// Lets the programs that this one runs find the prefix's directory from elsewhere.
    ///
    /// # Safety
    /// No other thread may be using the environment.
    pub unsafe fn pass_on(&self) {
        if self.given.contains(&b'/') && !self.base.is_empty() {
            // SAFETY: the caller vouches for that.
            unsafe { environment::set(BASE_VARIABLE, &self.base) };
        }
    }

    fn has_directory_under(&self, base: &[u8]) -> bool {
        files::exists(&text_of(&[base, files::split_path(&self.given).0, b"."]))
    }

    /// The prefix as it must be written now.
    ///
    /// It stays as it was given while the working directory does, and if its own has gone, as after `chroot`.
    pub fn path(&self) -> Text {
        let has_moved = !self.base.is_empty() && *working_directory() != *self.base;
        text_of(&[if has_moved && self.has_directory_under(&self.base) { &self.base } else { b"" }, &self.given])
    }
}
