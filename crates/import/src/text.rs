//! Undoing what Windows, mail and editors do to a text file.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// The start of a line, quoted for a message.
pub fn excerpt(line: &str) -> String {
    format!("{:?}", &line[..line.floor_char_boundary(60)])
}

/// Text whose lines end in `\n`, and are as many as the file's. Bytes that are no text become U+FFFD.
pub fn decode(bytes: Vec<u8>) -> String {
    // Most files are plain, and may be too large to copy lightly.
    if bytes.is_ascii() && !bytes.contains(&b'\r') && !bytes.contains(&0) && !bytes.ends_with(b"\x1a") {
        return String::from_utf8(bytes).expect("ASCII is UTF-8");
    }
    // A byte-order mark overrules this. `iconv -t UTF-16LE` writes none.
    let encoding = match bytes[..] {
        [1..=0x7f, 0, _, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, 0, _, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, ..) = encoding.decode(&bytes);
    // Web pages have no-break spaces, files that were joined have marks inside, and DOS ends a file with Ctrl-Z.
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ").replace(['\u{feff}', '\x1a'], "")
}
