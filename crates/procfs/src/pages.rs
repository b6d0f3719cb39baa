//! Which of a process's pages are in RAM, from `smaps` and `pagemap`. Neither needs privilege.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::descriptors::can_keep;
use crate::maps::{self, Region};
use crate::process::{Stat, living_thread};

/// Bits of a `pagemap` entry.
pub const PRESENT: u64 = 1 << 63;
pub const SWAPPED: u64 = 1 << 62;
/// The page is a file's, or shared memory.
pub const FILE: u64 = 1 << 61;
/// No other process maps the page.
pub const EXCLUSIVE: u64 = 1 << 56;
/// The entry is a guard that `MADV_GUARD_INSTALL` put there. It has `SWAPPED` set too.
pub const GUARD: u64 = 1 << 58;
/// userfaultfd protects it from writes. An address that has no page can have this too, and then reads as swapped.
pub const WRITE_PROTECTED: u64 = 1 << 57;

/// The `smaps` of a small program fits in this.
const USUAL_SMAPS_LENGTH: usize = 64 << 10;

/// What `smaps` says of one mapping, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub resident: u64,
    pub shared: u64,
    pub huge: u64,
    pub swapped: u64,
    /// Of what is resident: what belongs to no file.
    pub anonymous: u64,
    /// Each page, divided by the number of processes that map it.
    pub proportional: u64,
    pub lazily_freed: u64,
    pub locked: u64,
    /// It is no part of what is resident.
    pub hugetlb: u64,
}

/// In order of address.
pub type Mappings = Vec<(Region, Usage)>;

/// The page tables of the program that a process was running when this was made. It never shows a later one.
pub struct PageTables {
    pid: u32,
    program: Stat,
    /// Kept open while there are descriptors to spare, since they go on working if the program turns non-dumpable.
    kept: Option<Arc<Files>>,
}

/// `smaps` and `pagemap`, opened.
pub struct Files {
    smaps: File,
    pagemap: File,
}

impl PageTables {
    pub fn open(pid: u32) -> Option<Self> {
        let files = Files::open(pid)?;
        Some(Self { pid, program: Stat::of(pid)?, kept: can_keep(&files.pagemap).then(|| files.into()) })
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Every mapping in order of address, and the files through which to ask about single pages. `None` if the program
    /// has gone.
    pub fn read(&mut self) -> Option<(Mappings, Arc<Files>)> {
        let read = |files: Arc<Files>| Some((files.mappings()?, files));
        if let Some(found) = self.kept.clone().and_then(read) {
            return Some(found);
        }
        // `smaps` fails once the thread that it was opened through has gone, though others may run on.
        self.kept = None;
        let files = Arc::new(Files::open(self.pid).filter(|_| Stat::of(self.pid) == Some(self.program))?);
        self.kept = can_keep(&files.pagemap).then(|| files.clone());
        read(files)
    }
}

impl Files {
    fn open(pid: u32) -> Option<Self> {
        let tid = living_thread(pid);
        let open = |name: &str| File::open(format!("/proc/{tid}/{name}")).ok();
        Some(Self { smaps: open("smaps")?, pagemap: open("pagemap")? })
    }

    fn mappings(&self) -> Option<Mappings> {
        let (mut smaps, mut text) = (&self.smaps, Vec::with_capacity(USUAL_SMAPS_LENGTH));
        smaps.rewind().and_then(|()| smaps.read_to_end(&mut text)).ok()?;
        Some(parse_smaps(&text)).filter(|mappings| !mappings.is_empty())
    }

    /// Fills `entries` with those of `pagemap` from a page's number on, in native byte order.
    pub fn read_entries(&self, first_page: u64, entries: &mut [[u8; 8]]) -> Option<()> {
        self.pagemap.read_exact_at(entries.as_flattened_mut(), first_page * 8).ok()
    }

    /// The parts of a range that have pages, joined over holes of up to `gap` bytes. `None` before Linux 6.7.
    pub fn populated(&self, range: Range<u64>, gap: u64) -> Option<Vec<Range<u64>>> {
        crate::ioctls::populated(&self.pagemap, range, gap)
    }

    /// A program that ends while it is read gives part of its mappings and no error, so ask this afterwards.
    pub fn is_alive(&self) -> bool {
        self.read_entries(0, &mut [[0; 8]]).is_some()
    }
}

fn parse_smaps(smaps: &[u8]) -> Vec<(Region, Usage)> {
    let mut mappings: Vec<(Region, Usage)> = Vec::new();
    for line in smaps.split(|&byte| byte == b'\n') {
        // A field's name starts with a capital, and an address never does.
        if !line.first().is_some_and(u8::is_ascii_uppercase) {
            if let Some(region) = maps::parse(line) {
                maps::make_room(&mut mappings, |(region, _)| region, region.range.start);
                mappings.push((region, Usage::default()));
            }
        } else if let Some((_, usage)) = mappings.last_mut()
            && !line.ends_with(b" 0 kB")
            && let Some((name, value)) =
                str::from_utf8(line).ok().and_then(|line| line.strip_suffix(" kB")?.split_once(':'))
        {
            let field = match name {
                "Rss" => &mut usage.resident,
                "Shared_Clean" | "Shared_Dirty" => &mut usage.shared,
                "AnonHugePages" | "ShmemPmdMapped" | "FilePmdMapped" => &mut usage.huge,
                "Swap" => &mut usage.swapped,
                "Anonymous" => &mut usage.anonymous,
                "Pss" => &mut usage.proportional,
                "LazyFree" => &mut usage.lazily_freed,
                "Locked" => &mut usage.locked,
                "Shared_Hugetlb" | "Private_Hugetlb" => &mut usage.hugetlb,
                _ => continue,
            };
            *field += value.trim().parse::<u64>().unwrap_or(0) * 1024;
        }
    }
    mappings
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mapping_that_is_listed_again_counts_once() {
        let smaps = "1000-3000 rw-p 0 0:0 0\nRss: 8 kB\n3000-9000 ---p 0 0:0 0\n1000-5000 rw-p 0 0:0 0\nRss: 16 kB\n\
                     5000-9000 ---p 0 0:0 0\n7000-a000 rw-p 0 0:0 0\nRss: 4 kB\n";
        let found = super::parse_smaps(smaps.as_bytes()).into_iter().map(|(at, usage)| (at.range, usage.resident));
        assert_eq!(Vec::from_iter(found), [(0x1000..0x5000, 0x4000), (0x5000..0x7000, 0), (0x7000..0xa000, 0x1000)]);
    }
}
