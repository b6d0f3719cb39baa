//! `/proc/PID/maps`.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// A mapping of a file.
#[derive(Debug, PartialEq, Eq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub is_code: bool,
    pub inode: u64,
    /// Where the file is, or was.
    pub path: PathBuf,
    pub is_deleted: bool,
}

/// Empty if the process has gone, or may not be looked at.
pub fn read(pid: u32) -> Vec<Mapping> {
    let text = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    text.split(|&byte| byte == b'\n').filter_map(parse).collect()
}

fn parse(line: &[u8]) -> Option<Mapping> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut field = || std::str::from_utf8(fields.next()?).ok();
    let (range, rights, _offset, _device, inode) = (field()?, field()?, field()?, field()?, field()?);
    let (start, end) = range.split_once('-')?;
    let path = Some(fields.next()?.trim_ascii_start()).filter(|path| path.starts_with(b"/"))?;
    let former_path = path.strip_suffix(b" (deleted)");
    Some(Mapping {
        range: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
        is_code: rights.contains('x'),
        inode: inode.parse().ok()?,
        path: OsString::from_vec(unescape(former_path.unwrap_or(path))).into(),
        is_deleted: former_path.is_some(),
    })
}

/// The kernel escapes only a newline.
fn unescape(mut path: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let [first, rest @ ..] = path {
        let byte;
        (byte, path) = path.strip_prefix(br"\012").map_or((*first, rest), |rest| (b'\n', rest));
        plain.push(byte);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_spaces() {
        assert_eq!(
            parse(b"1000-2000 r-xp 00000000 fe:00 42       /opt/my app/lib.so (deleted)"),
            Some(Mapping {
                range: 0x1000..0x2000,
                is_code: true,
                inode: 42,
                path: "/opt/my app/lib.so".into(),
                is_deleted: true
            })
        );
        assert_eq!(parse(b"1000-2000 rw-p 00000000 00:00 0        [heap]"), None);
    }
}
