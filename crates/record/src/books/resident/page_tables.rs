//! Which of a process's pages are in RAM, from `/proc/PID/smaps` and `pagemap`. Neither needs privilege.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::fs::FileExt;

use heft_faults::Backing;
use heft_faults::maps::{self, Region};
use heft_profile::Pages;

const PRESENT: u64 = 1 << 63;
const SWAPPED: u64 = 1 << 62;
const EXCLUSIVE: u64 = 1 << 56;
const VAST_BYTES: u64 = 64 << 30;
const ENTRIES_A_READ: usize = 8192;

/// Opened as the program starts. The descriptors outlive its turning non-dumpable, and never show a later program.
pub struct PageTables {
    smaps: File,
    pagemap: File,
}

/// A mapping that has pages, in RAM or in swap.
pub struct Area {
    pub region: Region,
    /// The mapping that ends where this one starts.
    pub below: Option<Region>,
    pub pages: Pages,
    /// In order of address. Empty for a file, whose pages need no owners.
    pub runs: Vec<Run>,
}

/// Neighbouring pages that are in one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: u64,
    pub end: u64,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Private,
    Shared,
    Swapped,
}

pub fn page_size() -> u64 {
    rustix::param::page_size() as u64
}

impl PageTables {
    pub fn open(pid: u32) -> Option<Self> {
        let open = |name: &str| File::open(format!("/proc/{pid}/{name}")).ok();
        Some(Self { smaps: open("smaps")?, pagemap: open("pagemap")? })
    }

    /// `None` if the process has gone, before or meanwhile.
    pub fn read(&mut self) -> Option<Vec<Area>> {
        let mut text = Vec::with_capacity(64 << 10);
        self.smaps.rewind().and_then(|()| self.smaps.read_to_end(&mut text)).ok()?;
        let (mut areas, mut entries) = (parse(&text), Vec::new());
        let is_anonymous =
            |area: &&mut Area| matches!(Backing::of(&area.region), Backing::Anonymous | Backing::SharedMemory);
        for area in areas.iter_mut().filter(is_anonymous) {
            area.runs = self.runs(area, &mut entries)?;
        }
        // A dying process reads as empty from then on.
        self.pagemap.read_exact_at(&mut [0; 8], 0).ok().map(|()| areas).filter(|areas| !areas.is_empty())
    }

    fn runs(&self, area: &Area, entries: &mut Vec<u8>) -> Option<Vec<Run>> {
        let (range, page) = (&area.region.range, page_size());
        if area.pages.resident == range.end - range.start && area.pages.shared == 0 {
            return Some(vec![Run { start: range.start, end: range.end, state: State::Private }]);
        }
        // The zero page reads as present and shared, but is no part of RSS. Only the count tells them apart.
        let (mut runs, mut shared_left) = (Vec::<Run>::new(), area.pages.shared / page);
        let mut found_left = (area.pages.resident + area.pages.swapped) / page;
        for first in (range.start / page..range.end / page).step_by(ENTRIES_A_READ) {
            entries.resize(ENTRIES_A_READ.min((range.end / page - first) as usize) * 8, 0);
            self.pagemap.read_exact_at(entries, first * 8).ok()?;
            for (number, &entry) in (first..).zip(entries.as_chunks().0) {
                let state = match u64::from_ne_bytes(entry) & (PRESENT | SWAPPED | EXCLUSIVE) {
                    bits if bits == PRESENT | EXCLUSIVE => State::Private,
                    PRESENT if shared_left > 0 => State::Shared,
                    bits if bits & SWAPPED != 0 && area.pages.swapped > 0 => State::Swapped,
                    _ => continue,
                };
                shared_left -= u64::from(state == State::Shared);
                found_left = found_left.saturating_sub(1);
                match runs.last_mut().filter(|last| last.end == number * page && last.state == state) {
                    Some(last) => last.end += page,
                    None => runs.push(Run { start: number * page, end: (number + 1) * page, state }),
                }
            }
            // The process runs on, so the count may be stale. It is trusted only to spare a vast reservation.
            if found_left == 0 && range.end - first * page > VAST_BYTES {
                break;
            }
        }
        Some(runs)
    }
}

fn parse(smaps: &[u8]) -> Vec<Area> {
    let mut areas: Vec<Area> = Vec::new();
    for line in smaps.split(|&byte| byte == b'\n') {
        // A field's name starts with a capital, and an address never does.
        if !line.first().is_some_and(u8::is_ascii_uppercase) {
            areas.extend(maps::parse(line).map(|region| Area {
                region,
                below: None,
                pages: Pages::default(),
                runs: Vec::new(),
            }));
        } else if let Some(Area { pages, .. }) = areas.last_mut()
            && !line.ends_with(b" 0 kB")
            && let Some((name, value)) =
                str::from_utf8(line).ok().and_then(|line| line.strip_suffix(" kB")?.split_once(':'))
        {
            let field = match name {
                "Rss" => &mut pages.resident,
                "Shared_Clean" | "Shared_Dirty" => &mut pages.shared,
                "AnonHugePages" | "ShmemPmdMapped" | "FilePmdMapped" => &mut pages.huge,
                "Swap" => &mut pages.swapped,
                _ => continue,
            };
            *field += value.trim().parse::<u64>().unwrap_or(0) * 1024;
        }
    }
    for index in 1..areas.len() {
        let below = Some(&areas[index - 1].region).filter(|below| below.range.end == areas[index].region.range.start);
        areas[index].below = below.cloned();
    }
    areas.retain(|area| area.pages.resident > 0 || area.pages.swapped > 0);
    areas
}
