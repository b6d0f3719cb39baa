//! All that a snapshot says of a process's pages. The shapes in `rss` are released, so they hold only a part of it.

use std::iter::Sum;
use std::ops::Range;

use crate::{Detail, Holder, Holding, Pages, Rss, SiteId};

/// An entry of the ledger. Recordings store one as its place in [`Self::ALL`], which begins as [`Holder::ALL`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Category {
    /// Live heap blocks.
    Blocks,
    /// Memory that was freed, and that the allocator has kept.
    Kept,
    /// The little that is left of pages that are full of blocks: the allocator's headers and rounding.
    Overhead,
    /// The program's own private, anonymous mappings.
    Mappings,
    Stacks,
    /// Mapped files, code among them, and static variables.
    Files,
    Heft,
    /// What a fork has of its parent's heap and mappings.
    Inherited,
    /// The heap and the mappings of a process from before heft attached, or freed since.
    Earlier,
    Unexplained,
    /// Shared anonymous mappings, System V memory, and files that live in RAM.
    SharedMemory,
    /// Anonymous memory that no hook saw being allocated or mapped, and whose toucher is known.
    Touched,
}

impl Category {
    pub const ALL: [Self; 12] = [
        Self::Blocks,
        Self::Kept,
        Self::Overhead,
        Self::Mappings,
        Self::Stacks,
        Self::Files,
        Self::Heft,
        Self::Inherited,
        Self::Earlier,
        Self::Unexplained,
        Self::SharedMemory,
        Self::Touched,
    ];

    /// The frame that stands for it in a table, where no function allocated the memory.
    pub fn marker(self) -> Option<&'static str> {
        match self {
            Self::SharedMemory => Some("[shared memory]"),
            Self::Touched => None,
            _ => self.released().marker(),
        }
    }

    /// Whether its rows say how much was asked for.
    pub fn has_requests(self) -> bool {
        matches!(self, Self::Blocks | Self::Mappings)
    }

    /// The nearest of the released entries.
    pub fn released(self) -> Holder {
        match self {
            Self::SharedMemory => Holder::Mappings,
            Self::Touched => Holder::Unexplained,
            _ => Holder::ALL[self as usize],
        }
    }
}

impl From<Holder> for Category {
    fn from(holder: Holder) -> Self {
        Self::ALL[holder as usize]
    }
}

/// One row of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageRow {
    pub category: Category,
    /// For stacks the site is who started the threads, and where no one allocated the memory it is the toucher.
    pub detail: Detail,
    /// Whom a table charges.
    pub site: SiteId,
    pub pages: Pages,
    /// Where in [`SnapshotPages::sharable`] its pages are, unless they are the process's alone.
    pub sharable: Option<u32>,
    /// For stacks: how many living threads have them.
    pub threads: u32,
}

impl PageRow {
    pub fn new(category: Category, detail: Detail, site: SiteId, pages: Pages) -> Self {
        Self { category, detail, site, pages, sharable: None, threads: 0 }
    }

    pub fn released(&self) -> Holding {
        Holding { holder: self.category.released(), detail: self.detail, site: self.site, pages: self.pages }
    }
}

impl From<Holding> for PageRow {
    fn from(Holding { holder, detail, site, pages }: Holding) -> Self {
        Self::new(holder.into(), detail, site, pages)
    }
}

/// Pages that other processes may have too, named so that the same page has the same name in each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SharablePages {
    /// A hash that names a file or a piece of shared memory, or [`Self::FORKED`].
    pub object: u64,
    /// Offsets in the object, in bytes.
    pub runs: Vec<Range<u64>>,
    /// For forked pages, the part of them that the kernel's `Pss` charges to this process. 0 if it is not known.
    pub proportional: u64,
}

impl SharablePages {
    /// Private pages that a fork has left in several processes. Their offsets are their addresses.
    pub const FORKED: u64 = 0;

    pub fn is_forked(&self) -> bool {
        self.object == Self::FORKED
    }

    pub fn bytes(&self) -> u64 {
        self.runs.iter().fold(0, |sum, run| sum.saturating_add(run.end - run.start))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SnapshotPages {
    /// By who holds the pages.
    pub rows: Vec<PageRow>,
    /// The same pages, by the stack whose fault brought each in. Empty if no faults were traced.
    pub by_toucher: Vec<PageRow>,
    pub sharable: Vec<SharablePages>,
}

/// Where a snapshot's pages come from. Recordings store one as its place in [`Self::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SnapshotSource {
    /// The page tables.
    #[default]
    Reading,
    /// The same, while the process waited to give memory back.
    BeforeRelease,
    /// The last reading and the faults and releases since, for a moment at which the process could not be read.
    Model,
}

impl SnapshotSource {
    pub const ALL: [Self; 3] = [Self::Reading, Self::BeforeRelease, Self::Model];
}

/// What else the kernel tells apart, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelFigures {
    /// Given back with `MADV_FREE`. It stays in RSS until the kernel needs it.
    pub lazily_freed: u64,
    pub locked: u64,
    /// These two are in RAM, and no part of RSS.
    pub hugetlb: u64,
    pub page_tables: u64,
}

impl Sum for KernelFigures {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            lazily_freed: sum.lazily_freed.saturating_add(next.lazily_freed),
            locked: sum.locked.saturating_add(next.locked),
            // Processes that use such pages, as PostgreSQL's do, mostly share them.
            hugetlb: sum.hugetlb.max(next.hugetlb),
            page_tables: sum.page_tables.saturating_add(next.page_tables),
        })
    }
}

/// What can be known of a snapshot without reading its rows. Recordings of heft 0.1.0 have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SnapshotFacts {
    pub source: SnapshotSource,
    /// The kernel's counts at that moment. For a model they are worked out from the last sample.
    pub rss: Rss,
    /// The bytes that are heft's own.
    pub hefts: u64,
    /// The bytes of the heap that no live block uses.
    pub unused: u64,
    /// The kernel's `Pss`, or for a model a guess at it.
    pub proportional: u64,
    pub kernel: KernelFigures,
}
