//! Which of a process's pages are in RAM or in swap, as runs of pages in each mapping.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use heft_faults::Backing;
use heft_model::Pages;
use heft_procfs::maps::Region;
use heft_procfs::pages::{EXCLUSIVE, Files, GUARD, PRESENT, SWAPPED, Usage};

/// 64 KiB of `pagemap`, which stays in the CPU's cache.
const ENTRIES_A_READ: u64 = 8192;
/// `pagemap` costs half a millisecond for each GiB of holes. So in a mapping of this size that uses less than one part
/// in `SPARSE_RATIO`, the kernel is first asked where the pages are.
const SPARSE_BYTES: u64 = 256 << 20;
const SPARSE_RATIO: u64 = 8;
/// Reading a hole of this size costs less than another system call.
const SMALL_HOLE: u64 = 1 << 20;
/// Before Linux 6.7 the kernel cannot say, and a sanitizer reserves terabytes. So only this much of a mapping is
/// searched, and `SEARCH_RATIO` times its resident bytes.
const SEARCH_BYTES: u64 = 64 << 30;
const SEARCH_RATIO: u64 = 64;

/// The page tables of one program, for any thread to read.
#[derive(Clone)]
pub struct PageTables(Arc<Mutex<heft_procfs::pages::PageTables>>);

/// A mapping that has pages, in RAM or in swap.
#[derive(Default)]
pub struct Area {
    pub region: Region,
    /// The mapping that ends where this one starts.
    pub below: Option<Region>,
    pub pages: Pages,
    /// In order of address. Empty for a file, whose pages need no owners.
    pub runs: Vec<Run>,
    /// It has a guard that is a mark in the page table. From glibc 2.42 a thread's stack has one in place of a
    /// `PROT_NONE` mapping, so stacks merge with each other and with any neighbour that has the same flags.
    pub has_guard_mark: bool,
    /// The part that was too large to search, and the pages that lie somewhere in it.
    pub unsearched: Option<(Range<u64>, Pages)>,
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
        heft_procfs::pages::PageTables::open(pid).map(|tables| Self(Arc::new(tables.into())))
    }

    /// `None` if the process has gone, before or meanwhile.
    pub fn read(&self) -> Option<Vec<Area>> {
        let mut tables = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (pid, (mappings, files)) = (tables.pid(), tables.read()?);
        drop(tables);
        let (mut areas, mut entries) = (areas_of(&mappings), Vec::new());
        for area in &mut areas {
            if matches!(Backing::in_process(&area.region, pid), Backing::Anonymous | Backing::SharedMemory) {
                let (range, used) = (&area.region.range, area.pages.resident + area.pages.swapped);
                let is_sparse = range.end - range.start > SPARSE_BYTES.max(used * SPARSE_RATIO);
                let populated = is_sparse.then(|| files.populated(range.clone(), SMALL_HOLE)).flatten();
                area.find_runs(&files, populated, &mut entries)?;
            }
        }
        Some(areas).filter(|areas| !areas.is_empty() && files.is_alive())
    }
}

fn areas_of(mappings: &[(Region, Usage)]) -> Vec<Area> {
    let used = mappings.iter().enumerate().filter(|(_, (_, usage))| usage.resident > 0 || usage.swapped > 0);
    let area = |(index, (region, usage)): (usize, &(Region, Usage))| {
        let Usage { resident, shared, huge, swapped, .. } = *usage;
        let below = index.checked_sub(1).map(|index| &mappings[index].0);
        Area {
            region: region.clone(),
            below: below.filter(|below| below.range.end == region.range.start).cloned(),
            pages: Pages { resident, shared, huge, swapped, ..Pages::default() },
            ..Area::default()
        }
    };
    used.map(area).collect()
}

impl Area {
    /// `populated` has the only ranges that need be read, if the kernel could tell.
    fn find_runs(
        &mut self,
        files: &Files,
        populated: Option<Vec<Range<u64>>>,
        entries: &mut Vec<[u8; 8]>,
    ) -> Option<()> {
        let (range, page) = (self.region.range.clone(), page_size());
        if self.pages.resident == range.end - range.start && self.pages.shared == 0 {
            self.runs.push(Run { start: range.start, end: range.end, state: State::Private });
            return Some(());
        }
        let mut left = self.pages;
        let limit = range.start.saturating_add(SEARCH_BYTES + self.pages.resident * SEARCH_RATIO).min(range.end);
        let is_cut = populated.is_none() && limit < range.end;
        for searched in populated.unwrap_or_else(|| Vec::from([range.start..limit; 1])) {
            for first in (searched.start / page..searched.end / page).step_by(ENTRIES_A_READ as usize) {
                entries.resize(ENTRIES_A_READ.min(searched.end / page - first) as usize, [0; 8]);
                files.read_entries(first, entries)?;
                for (number, &entry) in (first..).zip(entries.iter()) {
                    self.add_page(number * page..(number + 1) * page, u64::from_ne_bytes(entry), &mut left);
                }
                // The process runs on, so the counts may be stale. They are trusted only to spare a long search.
                if is_cut && left.resident + left.swapped == 0 {
                    return Some(());
                }
            }
        }
        self.unsearched = is_cut.then_some((limit..range.end, Pages { huge: 0, ..left }));
        Some(())
    }

    /// `left` has the pages that `smaps` counted and that have not been found yet.
    #[inline]
    fn add_page(&mut self, Range { start, end }: Range<u64>, entry: u64, left: &mut Pages) {
        let state = match entry & (PRESENT | SWAPPED | EXCLUSIVE | GUARD) {
            0 => return,
            bits if bits == PRESENT | EXCLUSIVE => State::Private,
            // The zero page reads as present and shared, but is no part of RSS. Only the count tells them apart.
            PRESENT if left.shared > 0 => State::Shared,
            bits if bits & SWAPPED == 0 => return,
            bits if bits & GUARD != 0 => return self.has_guard_mark = true,
            // Before Linux 6.15 a guard reads as a swapped page that `smaps` does not count. So does a page that the
            // kernel is moving, so it is taken for a guard only where a stack would have one.
            _ if self.pages.swapped == 0 => {
                self.has_guard_mark |= start == self.region.range.start;
                return;
            }
            _ => State::Swapped,
        };
        let take = |bytes: &mut u64| *bytes = bytes.saturating_sub(end - start);
        take(if state == State::Swapped { &mut left.swapped } else { &mut left.resident });
        if state == State::Shared {
            take(&mut left.shared);
        }
        match self.runs.last_mut().filter(|last| last.end == start && last.state == state) {
            Some(last) => last.end = end,
            None => self.runs.push(Run { start, end, state }),
        }
    }
}

#[cfg(test)]
mod tests {
    use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap_anonymous, munmap};

    use super::*;

    /// Within the 39 bits of addresses that every supported machine has.
    const RESERVED: u64 = 2 * SEARCH_BYTES;

    #[test]
    fn the_pages_of_a_vast_reservation_are_found_or_else_still_counted() {
        let (page, rights) = (page_size(), ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the mapping is new, the writes are inside it, and nothing else refers to it.
        let start = unsafe {
            let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
            let base = mmap_anonymous(std::ptr::null_mut(), RESERVED as usize, rights, flags).unwrap();
            _ = madvise(base, RESERVED as usize, Advice::LinuxNoHugepage);
            for offset in [page, RESERVED - page] {
                base.cast::<u8>().add(offset as usize).write_volatile(1);
            }
            base as u64
        };
        let (mappings, files) = heft_procfs::pages::PageTables::open(std::process::id()).unwrap().read().unwrap();
        let search = |populated: Option<Vec<Range<u64>>>| {
            let mut area = areas_of(&mappings).into_iter().find(|area| area.region.range.contains(&start)).unwrap();
            area.find_runs(&files, populated, &mut Vec::new()).unwrap();
            let unsearched = area.unsearched.map(|(_, pages)| pages.resident);
            (Vec::from_iter(area.runs.iter().map(|run| run.start - start)), unsearched)
        };
        assert_eq!(search(None), (vec![page], Some(page)));
        match files.populated(start..start + RESERVED, SMALL_HOLE) {
            None => eprintln!("skipped in part: this kernel has no PAGEMAP_SCAN"),
            populated => assert_eq!(search(populated), (vec![page, RESERVED - page], None)),
        }
        // SAFETY: nothing refers to it.
        unsafe { munmap(start as *mut _, RESERVED as usize) }.unwrap();
    }

    #[test]
    fn a_guard_mark_is_no_swapped_page() {
        let cases = [(SWAPPED, 0, 0, true), (SWAPPED, 0, 0x1000, false), (SWAPPED | GUARD, 0x1000, 0x1000, true)];
        for (entry, swapped, address, is_guard) in cases {
            let (region, pages) =
                (Region { range: 0..0x8000, ..Region::default() }, Pages { swapped, ..Pages::default() });
            let mut area = Area { region, pages, ..Area::default() };
            area.add_page(address..address + 0x1000, entry, &mut { pages });
            assert_eq!((area.has_guard_mark, area.runs), (is_guard, vec![]));
        }
    }
}
