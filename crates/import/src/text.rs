//! Undoing what Windows, mail and editors do to a text file.

/// The start of a line, quoted for a message.
pub fn excerpt(line: &str) -> String {
    format!("{:?}", &line[..line.floor_char_boundary(60)])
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
