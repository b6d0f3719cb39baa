//! A process's mappings, as `/proc/PID/maps` and the kernel's records give them.

use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::User;
pub use crate::process::as_seen_by;
use crate::process::{entry, read_entry};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub range: Range<u64>,
    /// `PROT_READ` and the like.
    pub protection: i32,
    pub is_shared: bool,
    /// In the file.
    pub offset: u64,
    pub inode: u64,
    /// Where the file is, or was. Otherwise a word in brackets, or nothing.
    pub path: PathBuf,
    pub is_deleted: bool,
}

impl Region {
    /// `name` is as the kernel writes it.
    #[doc(hidden)]
    pub fn named(self, name: &[u8]) -> Self {
        let former_path = name.strip_suffix(b" (deleted)");
        let path = Some(former_path.unwrap_or(name)).filter(|&path| path != b"//anon").unwrap_or_default();
        Self { path: OsStr::from_bytes(path).into(), is_deleted: former_path.is_some(), ..self }
    }

    pub fn is_file(&self) -> bool {
        self.path.is_absolute()
    }

    pub fn is_code(&self) -> bool {
        self.protection & libc::PROT_EXEC != 0
    }

    /// The part that lies in `range`.
    pub fn clipped(&self, range: Range<u64>) -> Self {
        let range = range.start.max(self.range.start)..range.end.min(self.range.end);
        Self { offset: self.offset.wrapping_add(range.start - self.range.start), range, ..self.clone() }
    }

    /// The file that is mapped, and not another that has taken its path, if its process's user may read it.
    pub fn open(&self, pid: u32, user: &User) -> impl Iterator<Item = File> + use<> {
        let (user, inode) = (user.clone(), self.inode);
        self.places(pid).into_iter().filter_map(move |place| user.open_mapped(&place, inode))
    }

    /// Where its file may be found. Only root may use `map_files`.
    pub fn places(&self, pid: u32) -> Vec<PathBuf> {
        let by_address = entry(pid, &format!("map_files/{:x}-{:x}", self.range.start, self.range.end));
        match self.is_deleted {
            false => vec![as_seen_by(pid, &self.path), self.path.clone(), by_address],
            true => vec![by_address, entry(pid, "exe")],
        }
    }
}

/// Empty if the process has gone, or may not be looked at.
pub fn read(pid: u32) -> Vec<Region> {
    let mut regions = Vec::new();
    for region in read_entry(pid, "maps").split(|&byte| byte == b'\n').filter_map(parse) {
        make_room(&mut regions, |region| region, region.range.start);
        regions.push(region);
    }
    regions
}

/// Drops what lies from `start` on. The kernel lists a mapping again if it grows or merges while the list is read.
pub(crate) fn make_room<T>(listed: &mut Vec<T>, region_of: fn(&mut T) -> &mut Region, start: u64) {
    while listed.pop_if(|last| region_of(last).range.start >= start).is_some() {}
    if let Some(last) = listed.last_mut().map(region_of) {
        last.range.end = last.range.end.min(start);
    }
}

/// The mapping at an address, at a cost that does not grow with their number. Always `None` before Linux 6.11.
#[doc(hidden)]
pub fn query(pid: u32, address: u64) -> Option<Region> {
    crate::ioctls::mapping_at(&File::open(entry(pid, "maps")).ok()?, address)
}

/// One line of `maps`.
pub fn parse(line: &[u8]) -> Option<Region> {
    let mut fields = line.splitn(6, |&byte| byte == b' ');
    let mut field = || std::str::from_utf8(fields.next()?).ok();
    let (range, rights, offset, _device, inode) = (field()?, field()?, field()?, field()?, field()?);
    let (start, end) = range.split_once('-')?;
    let flags = [('r', libc::PROT_READ), ('w', libc::PROT_WRITE), ('x', libc::PROT_EXEC)];
    let region = Region {
        range: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
        protection: flags.iter().filter(|(letter, _)| rights.contains(*letter)).map(|(_, flag)| flag).sum(),
        is_shared: rights.contains('s'),
        offset: u64::from_str_radix(offset, 16).ok()?,
        inode: inode.parse().ok()?,
        ..Region::default()
    };
    Some(region.named(&unescape(fields.next().unwrap_or_default().trim_ascii_start())))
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
            parse(b"1000-2000 r-xp 00003000 fe:00 42       /opt/my app/lib.so (deleted)"),
            Some(Region {
                range: 0x1000..0x2000,
                protection: libc::PROT_READ | libc::PROT_EXEC,
                is_shared: false,
                offset: 0x3000,
                inode: 42,
                path: "/opt/my app/lib.so".into(),
                is_deleted: true
            })
        );
        for line in ["1000-2000 rw-p 00000000 00:00 0        [heap]", "1000-2000 rw-p 00000000 00:00 0 "] {
            assert!(!parse(line.as_bytes()).unwrap().is_file());
        }
    }
}
