//! Dump files, and building their text.

use core::ffi::CStr;

use crate::buffer::Buffer;
use crate::sys::{self, Descriptor};

pub type Text = Buffer<u8>;

pub fn text_of(parts: &[&[u8]]) -> Text {
    let mut text = Text::new();
    text.extend_with(parts);
    text
}

pub fn formatted(arguments: core::fmt::Arguments<'_>) -> Text {
    let mut text = Text::new();
    text.write_fmt(arguments);
    text
}

/// ` 0x` and at least `least_digits`. Addresses are most of a dump, and general formatting is several times slower.
pub fn write_address(text: &mut Text, address: u64, least_digits: usize) {
    let mut word = [0; 19];
    for (place, digit) in word.iter_mut().rev().take(16).enumerate() {
        *digit = b"0123456789abcdef"[(address >> (4 * place) & 15) as usize];
    }
    let start = 16 - least_digits.max(16 - address.leading_zeros() as usize / 4);
    word[start..start + 3].copy_from_slice(b" 0x");
    text.extend(&word[start..]);
}

/// `/proc/self/maps`, or nothing where there is no `/proc`.
pub fn maps() -> Text {
    let (mut text, mut piece) = (Text::new(), [0; 512]);
    if let Some(file) = Descriptor::open(c"/proc/self/maps", libc::O_RDONLY) {
        while let length @ 1.. = file.read(&mut piece) {
            text.extend(&piece[..length]);
        }
    }
    text
}

/// Makes a file appear whole or not at all.
pub fn save(path: &[u8], contents: &Text) -> bool {
    let (mut target, mut partial) = (text_of(&[path]), text_of(&[path]));
    write!(partial, ".{}.partial", sys::pid());
    let (Some(target), Some(partial)) = (target.terminated(), partial.terminated()) else { return false };
    // Going over the limit would kill the program.
    if !contents.is_whole() || contents.len() as u64 > sys::file_size_limit() {
        return false;
    }
    let write = |path: &CStr| {
        let file = Descriptor::open(path, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC);
        file.is_some_and(|file| file.write_all_or_nothing(contents))
    };
    // A device, a pipe, a link, or an empty file that the program has made and may be holding open.
    let is_special = |file: libc::stat| file.st_mode & libc::S_IFMT != libc::S_IFREG || file.st_size == 0;
    if sys::link_status(target).is_some_and(is_special) || !sys::may_rename() {
        return write(target);
    }
    let is_saved = write(partial) && sys::rename(partial, target);
    if !is_saved {
        sys::unlink(partial);
    }
    is_saved
}

pub fn exists(path: &[u8]) -> bool {
    text_of(&[path]).terminated().and_then(sys::link_status).is_some()
}

/// The directory, with its slash, and the rest.
pub fn split_path(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1))
}

/// Deletes the dumps called `PREFIX.NUMBER.heap`.
pub fn remove_series(prefix: &[u8]) {
    let (directory, stem) = split_path(prefix);
    let listing = text_of(&[directory, b"."]).terminated().and_then(|path| Descriptor::open(path, libc::O_DIRECTORY));
    if let Some(listing) = listing {
        listing.for_each_name(|name| {
            let number = name.strip_prefix(stem).and_then(|rest| rest.strip_prefix(b".")?.strip_suffix(b".heap"));
            if number.is_some_and(|number| number.len() >= 4 && number.iter().all(u8::is_ascii_digit)) {
                text_of(&[directory, name]).terminated().map(sys::unlink);
            }
        });
    }
}
