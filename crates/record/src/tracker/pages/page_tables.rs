//! Which of a process's pages are in RAM or in swap, as runs of pages in each mapping.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use heft_faults::Backing;
use heft_model::{KernelFigures, Pages};
use heft_procfs::maps::Region;
use heft_procfs::pages::{EXCLUSIVE, FILE, Files, GUARD, PRESENT, SWAPPED, Usage, WRITE_PROTECTED};
use heft_procfs::system::kernel_version;

use crate::tracker::faults::is_arena;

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
/// These versions of Linux have guards in page tables, but `pagemap` shows them as swapped pages.
const UNMARKED_GUARDS: Range<[u32; 2]> = [6, 13]..[6, 15];

/// The page tables of one program, for any thread to read.
#[derive(Clone)]
pub struct PageTables(Arc<Mutex<heft_procfs::pages::PageTables>>);

/// A mapping that has pages, in RAM or in swap.
#[derive(Clone)]
pub struct Area {
    pub region: Region,
    pub backing: Backing,
    /// The mapping that ends where this one starts.
    pub below: Option<Region>,
    pub usage: Usage,
    /// In order of address.
    pub runs: Vec<Run>,
    /// A thread was created on it, or it has a guard that is a mark in the page table. From glibc 2.42 a thread's stack
    /// has one in place of a `PROT_NONE` mapping, so stacks merge with any neighbour that has the same flags.
    pub is_marked_as_stack: bool,
    /// It is the heap of one of glibc's arenas for threads.
    pub is_arena: bool,
    /// Some addresses seem to have the kernel's page of zeroes.
    pub has_zero_pages: bool,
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
    /// Anonymous, and this process's alone.
    Private,
    /// Anonymous, and in another process too since a fork.
    Forked,
    Swapped,
    /// A page of a file or of shared memory.
    Cached,
    /// The same, which another process maps too.
    CachedElsewhere,
    /// Only in the model: private, and part of a huge page.
    Huge,
    /// Only in the model: a page of a file that may have come in with its neighbour.
    Doubtful,
}

impl State {
    pub const ALL: [Self; 7] =
        [Self::Private, Self::Forked, Self::Swapped, Self::Cached, Self::CachedElsewhere, Self::Huge, Self::Doubtful];

    /// Whether it counts towards the kernel's `RssAnon`.
    pub fn is_anonymous(self) -> bool {
        matches!(self, Self::Private | Self::Forked | Self::Huge)
    }

    pub fn is_cached(self) -> bool {
        matches!(self, Self::Cached | Self::CachedElsewhere)
    }

    pub fn is_shared(self) -> bool {
        matches!(self, Self::Forked | Self::CachedElsewhere)
    }
}

impl Run {
    /// Appends it, or extends the last run.
    #[inline]
    pub fn add_to(self, runs: &mut Vec<Self>) {
        match runs.last_mut().filter(|last| last.end == self.start && last.state == self.state) {
            Some(last) => last.end = self.end,
            None => runs.push(self),
        }
    }
}

pub fn page_size() -> u64 {
    rustix::param::page_size() as u64
}

impl PageTables {
    pub fn open(pid: u32) -> Option<Self> {
        heft_procfs::pages::PageTables::open(pid).map(|tables| Self(Arc::new(tables.into())))
    }

    pub fn pid(&self) -> u32 {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pid()
    }

    /// `None` if the process has gone, before or meanwhile.
    pub fn read(&self) -> Option<(Vec<Area>, KernelFigures)> {
        let mut tables = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (pid, (mappings, files)) = (tables.pid(), tables.read()?);
        drop(tables);
        let (mut areas, mut entries) = (areas_of(&mappings, pid), Vec::new());
        for area in &mut areas {
            let (range, used) = (&area.region.range, area.usage.resident + area.usage.swapped);
            let is_sparse = range.end - range.start > SPARSE_BYTES.max(used * SPARSE_RATIO);
            let populated = is_sparse.then(|| files.populated(range.clone(), SMALL_HOLE)).flatten();
            area.find_runs(&files, populated, &mut entries)?;
        }
        let sum = |figure: fn(&Usage) -> u64| mappings.iter().map(|(_, usage)| figure(usage)).sum();
        let (lazily_freed, locked, hugetlb) = (sum(|it| it.lazily_freed), sum(|it| it.locked), sum(|it| it.hugetlb));
        let figures = KernelFigures { lazily_freed, locked, hugetlb, page_tables: 0 };
        (!areas.is_empty() && files.is_alive()).then_some((areas, figures))
    }
}

fn areas_of(mappings: &[(Region, Usage)], pid: u32) -> Vec<Area> {
    let used = mappings.iter().enumerate().filter(|(_, (_, usage))| usage.resident > 0 || usage.swapped > 0);
    let area = |(index, (region, usage)): (usize, &(Region, Usage))| {
        let below = index.checked_sub(1).map(|index| &mappings[index].0);
        let is_arena = is_arena(region, mappings.get(index + 1).map(|(next, _)| next));
        Area { usage: *usage, is_arena, ..Area::new(region.clone(), Backing::in_process(region, pid), below) }
    };
    used.map(area).collect()
}

impl Area {
    /// With no pages yet. `previous` is the mapping before it.
    pub fn new(region: Region, backing: Backing, previous: Option<&Region>) -> Self {
        let below = previous.filter(|below| below.range.end == region.range.start).cloned();
        let (usage, runs) = Default::default();
        Self {
            region,
            backing,
            below,
            usage,
            runs,
            is_marked_as_stack: false,
            is_arena: false,
            has_zero_pages: false,
            unsearched: None,
        }
    }

    /// The state of all its pages, if `smaps` alone tells it.
    fn only_state(&self) -> Option<State> {
        let (Usage { resident, shared, anonymous, .. }, range) = (self.usage, &self.region.range);
        let is_all = |part: u64| (part == 0 || part == resident).then_some(part == resident);
        (resident == range.end - range.start).then_some(match (is_all(anonymous)?, is_all(shared)?) {
            (true, false) => State::Private,
            (true, true) => State::Forked,
            (false, false) => State::Cached,
            (false, true) => State::CachedElsewhere,
        })
    }

    /// `populated` has the only ranges that need be read, if the kernel could tell.
    fn find_runs(
        &mut self,
        files: &Files,
        populated: Option<Vec<Range<u64>>>,
        entries: &mut Vec<[u8; 8]>,
    ) -> Option<()> {
        let range = self.region.range.clone();
        if let Some(state) = self.only_state() {
            self.runs.push(Run { start: range.start, end: range.end, state });
            return Some(());
        }
        let limit = range.start.saturating_add(SEARCH_BYTES + self.usage.resident * SEARCH_RATIO).min(range.end);
        let is_cut = populated.is_none() && limit < range.end;
        let searched = populated.unwrap_or_else(|| Vec::from([range.start..limit; 1]));
        let mut left = self.search(files, &searched, is_cut, entries)?;
        // A fork since `smaps` was read has made most pages shared, and they were taken for the zero page.
        if left.resident > self.usage.resident / 2 && self.has_zero_pages && !is_cut {
            self.usage.shared = self.usage.resident;
            self.runs.clear();
            left = self.search(files, &searched, is_cut, entries)?;
        }
        self.unsearched = (is_cut && left.resident + left.swapped > 0).then_some((limit..range.end, left));
        Some(())
    }

    /// Adds the pages in some ranges, and returns those that `smaps` counted and that were not found.
    fn search(
        &mut self,
        files: &Files,
        ranges: &[Range<u64>],
        is_cut: bool,
        entries: &mut Vec<[u8; 8]>,
    ) -> Option<Pages> {
        let (Usage { resident, shared, swapped, .. }, page, version) = (self.usage, page_size(), kernel_version());
        let mut left = Pages { resident, shared, swapped, ..Pages::default() };
        for range in ranges {
            for first in (range.start / page..range.end / page).step_by(ENTRIES_A_READ as usize) {
                entries.resize(ENTRIES_A_READ.min(range.end / page - first) as usize, [0; 8]);
                files.read_entries(first, entries)?;
                for (number, &entry) in (first..).zip(entries.iter()) {
                    self.add_page(number * page..(number + 1) * page, u64::from_ne_bytes(entry), &mut left, version);
                }
                // The process runs on, so the counts may be stale. They are trusted only to spare a long search.
                if is_cut && left.resident + left.swapped == 0 {
                    return Some(left);
                }
            }
        }
        Some(left)
    }

    /// `left` has the pages that `smaps` counted and that have not been found yet. `version` is the kernel's.
    #[inline]
    fn add_page(&mut self, Range { start, end }: Range<u64>, entry: u64, left: &mut Pages, version: [u32; 2]) {
        let is_cached = entry & FILE != 0 && self.backing != Backing::Anonymous;
        let state = match entry & (PRESENT | SWAPPED | EXCLUSIVE | GUARD) {
            0 => return,
            bits if bits & PRESENT != 0 && is_cached => {
                if bits & EXCLUSIVE != 0 {
                    State::Cached
                } else {
                    State::CachedElsewhere
                }
            }
            bits if bits == PRESENT | EXCLUSIVE => State::Private,
            // The zero page reads as present and shared, but is no part of RSS. Only the count tells them apart.
            PRESENT if left.shared > 0 => State::Forked,
            bits if bits & SWAPPED == 0 => return self.has_zero_pages |= bits == PRESENT,
            bits if bits & GUARD != 0 => return self.is_marked_as_stack = true,
            _ if self.usage.swapped > 0 => State::Swapped,
            _ if entry & WRITE_PROTECTED != 0 => return,
            // It may also be a page that is being migrated, so only a stack's place for a guard marks a stack.
            _ if UNMARKED_GUARDS.contains(&version) => {
                self.is_marked_as_stack |= start == self.region.range.start;
                return;
            }
            // The kernel is migrating it, as when it compacts memory. It stays in RAM, but the entry does not say
            // whether it is shared, so it is taken to be like the page before it.
            _ => match (is_cached, self.runs.last().is_some_and(|run| run.state.is_shared())) {
                (true, true) => State::CachedElsewhere,
                (true, false) => State::Cached,
                (false, true) => State::Forked,
                (false, false) => State::Private,
            },
        };
        let take = |bytes: &mut u64| *bytes = bytes.saturating_sub(end - start);
        take(if state == State::Swapped { &mut left.swapped } else { &mut left.resident });
        if state.is_shared() {
            take(&mut left.shared);
        }
        Run { start, end, state }.add_to(&mut self.runs);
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
            let mut area = areas_of(&mappings, 0).into_iter().find(|area| area.region.range.contains(&start)).unwrap();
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
    fn pages_that_a_fork_has_come_to_share_during_the_reading_are_found() {
        let (page, rights) = (page_size(), ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the mapping is new, and the writes are inside it. The advice keeps it apart from its neighbours.
        let start = unsafe {
            let base = mmap_anonymous(std::ptr::null_mut(), 8 * page as usize, rights, MapFlags::PRIVATE).unwrap();
            madvise(base, 8 * page as usize, Advice::Random).unwrap();
            base.cast::<u8>().write_bytes(1, 4 * page as usize);
            base as u64
        };
        let (mappings, files) = heft_procfs::pages::PageTables::open(std::process::id()).unwrap().read().unwrap();
        let mut area = areas_of(&mappings, 0).into_iter().find(|area| area.region.range.contains(&start)).unwrap();
        // SAFETY: the child only waits to be killed, and the parent reaps it.
        let found = unsafe {
            let child = libc::fork();
            assert!(child >= 0);
            if child == 0 {
                libc::pause();
                libc::_exit(0);
            }
            let found = area.find_runs(&files, None, &mut Vec::new());
            libc::kill(child, libc::SIGKILL);
            libc::waitpid(child, std::ptr::null_mut(), 0);
            found
        };
        assert_eq!((found, area.runs), (Some(()), vec![Run { start, end: start + 4 * page, state: State::Forked }]));
    }

    #[test]
    fn a_guard_mark_is_no_swapped_page() {
        let cases = [(SWAPPED, 0, 0, true), (SWAPPED, 0, 0x1000, false), (SWAPPED | GUARD, 0x1000, 0x1000, true)];
        for (entry, swapped, address, is_guard) in cases {
            let mut area = Area::new(Region { range: 0..0x8000, ..Region::default() }, Backing::Anonymous, None);
            area.usage.swapped = swapped;
            area.add_page(address..address + 0x1000, entry, &mut Pages { swapped, ..Pages::default() }, [6, 14]);
            assert_eq!((area.is_marked_as_stack, area.runs), (is_guard, vec![]));
        }
    }

    #[test]
    fn a_page_that_is_being_migrated_is_still_in_ram() {
        let mut area = Area::new(Region { range: 0..0x8000, ..Region::default() }, Backing::Anonymous, None);
        for (page, entry) in (0..).zip([SWAPPED, PRESENT | EXCLUSIVE, SWAPPED, SWAPPED | WRITE_PROTECTED]) {
            area.add_page(page * 0x1000..(page + 1) * 0x1000, entry, &mut Pages::default(), [6, 1]);
        }
        assert!(!area.is_marked_as_stack);
        assert_eq!(area.runs, [Run { start: 0, end: 0x3000, state: State::Private }]);
    }
}
