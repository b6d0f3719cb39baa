//! Page faults, and the batches that summarise runs of them.

use std::ops::{AddAssign, Range};

use crate::{Amount, GroupId, MappingId, NameId, ProcessId, SiteId};

/// The first frame of a stack that was cut short, and has been given the outer frames of an earlier one.
#[doc(hidden)]
pub const INFERRED_CALLERS: &str = "[inferred callers]";

/// Recordings store a kind as its place here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FaultKind {
    ZeroFill,
    ZeroPage,
    FileBackedIn,
    PageCacheHit,
    CopyOnWrite,
    SwapFromZram,
    SwapFromDisk,
    /// From swap, where the device is not known.
    SwapIn,
    HugePage,
    Other,
}

impl FaultKind {
    pub const ALL: [Self; 10] = [
        Self::ZeroFill,
        Self::ZeroPage,
        Self::FileBackedIn,
        Self::PageCacheHit,
        Self::CopyOnWrite,
        Self::SwapFromZram,
        Self::SwapFromDisk,
        Self::SwapIn,
        Self::HugePage,
        Self::Other,
    ];

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::ZeroFill => ("zero-fill", "Zero Fill Page"),
            Self::ZeroPage => ("zero-page", "Zero Page"),
            Self::FileBackedIn => ("file-backed-in", "File Backed In"),
            Self::PageCacheHit => ("page-cache-hit", "Page Cache Hit"),
            Self::CopyOnWrite => ("copy-on-write", "Copy On Write"),
            Self::SwapFromZram => ("swap-from-zram", "Swap From Zram"),
            Self::SwapFromDisk => ("swap-from-disk", "Swap From Disk"),
            Self::SwapIn => ("swap-in", "Swap In"),
            Self::HugePage => ("huge-page", "Huge Page"),
            Self::Other => ("other", "Other"),
        }
    }

    /// On the command line, and in JSON.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// In the web app.
    pub fn label(self) -> &'static str {
        self.names().1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultSource {
    Ebpf,
    Perf,
}

impl FaultSource {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ebpf => "ebpf",
            Self::Perf => "perf",
        }
    }
}

/// How a recording's faults were traced, and what escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tracing {
    pub source: FaultSource,
    /// Whether faults taken inside system calls were seen.
    pub sees_kernel_mode: bool,
    pub lost: u64,
    /// Faults that were recorded with their innermost frame alone.
    pub lost_callers: u64,
}

/// What held a fault's address at the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Unknown,
    /// A heap block, and who allocated it.
    Block(SiteId),
    /// One of the program's own anonymous mappings, and who made it.
    Mapping(SiteId),
    File,
    Stack,
    Allocator,
    Heft,
    /// The zero-initialised variables of the program or of a library.
    Variables,
}

impl Owner {
    pub fn site(self) -> Option<SiteId> {
        match self {
            Self::Block(site) | Self::Mapping(site) => Some(site),
            _ => None,
        }
    }
}

/// What some faults have in common: everything but their time and their address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FaultGroup {
    /// Who touched the page.
    pub site: SiteId,
    pub kind: FaultKind,
    /// The bytes that each fault mapped.
    pub size: u64,
    /// The name of the mapping that they hit.
    pub file: NameId,
    pub owner: Owner,
}

/// A range of a process's addresses that faults have hit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub process: ProcessId,
    pub range: Range<u64>,
    /// A file's path, or a word in brackets such as `[heap]` or `[anonymous]`.
    pub name: NameId,
    /// Where in the file it starts.
    pub file_offset: Option<u64>,
}

impl Mapping {
    /// Where an address lies in the mapped file.
    pub fn offset_of(&self, address: u64) -> Option<u64> {
        Some(self.file_offset?.wrapping_add(address.wrapping_sub(self.range.start)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Nanoseconds from the start of the recording.
    pub start: u64,
    pub duration: u64,
    pub address: u64,
    pub group: GroupId,
    pub mapping: MappingId,
}

impl Fault {
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.duration)
    }
}

/// The count and the durations of some faults, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub total: u64,
    /// `u64::MAX` while there are none.
    pub least: u64,
    pub greatest: u64,
}

impl Default for Tally {
    fn default() -> Self {
        Self { count: 0, total: 0, least: u64::MAX, greatest: 0 }
    }
}

impl Tally {
    /// The least duration, or 0 if there is no fault.
    #[doc(hidden)]
    pub fn shortest(self) -> u64 {
        self.least.min(self.greatest)
    }

    #[inline]
    pub fn of(duration: u64) -> Self {
        Self { count: 1, total: duration, least: duration, greatest: duration }
    }

    pub fn average(&self) -> u64 {
        self.total.saturating_add(self.count / 2).checked_div(self.count).unwrap_or(0)
    }

    /// `size` is what each fault mapped.
    pub fn amount(&self, size: u64) -> Amount {
        Amount { nanoseconds: self.total as i64, ..Amount::exact(size.wrapping_mul(self.count), self.count) }
    }
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.count = self.count.wrapping_add(other.count);
        self.total = self.total.wrapping_add(other.total);
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
    }
}

/// A run of faults, sorted by their start. A long fault is written late, so batches may overlap in time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FaultBatch {
    pub first_start: u64,
    pub last_start: u64,
    pub last_end: u64,
    pub count: u64,
    /// The sums by group, in order. They are kept if they are far fewer than the faults, or if the faults were dropped.
    pub tallies: Option<Vec<(GroupId, Tally)>>,
}

impl FaultBatch {
    /// Tallies save a reader little unless there are this many faults for each.
    const LEAST_FAULTS_PER_TALLY: usize = 8;

    /// `faults` are sorted by their start.
    pub fn summarise(faults: &[Fault]) -> Self {
        let mut by_group = rustc_hash::FxHashMap::<GroupId, Tally>::default();
        for run in faults.chunk_by(|a, b| a.group == b.group) {
            let tally = by_group.entry(run[0].group).or_default();
            for fault in run {
                *tally += Tally::of(fault.duration);
            }
        }
        let tallies = (by_group.len() * Self::LEAST_FAULTS_PER_TALLY <= faults.len()).then(|| {
            let mut tallies: Vec<_> = by_group.into_iter().collect();
            tallies.sort_unstable_by_key(|&(group, _)| group);
            tallies
        });
        Self {
            first_start: faults.first().map_or(0, |fault| fault.start),
            last_start: faults.last().map_or(0, |fault| fault.start),
            last_end: faults.iter().map(Fault::end).max().unwrap_or(0),
            count: faults.len() as u64,
            tallies,
        }
    }
}
