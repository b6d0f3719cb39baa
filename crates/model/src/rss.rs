//! What a process has in RAM: the kernel's counts over time, and snapshots that say who holds it.

use std::ops::AddAssign;
use std::time::Duration;

use crate::{NameId, ProcessId, SiteId};

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rss {
    pub anonymous: u64,
    pub file: u64,
    pub shared: u64,
    /// Not in RAM, and so no part of the total.
    pub swap: u64,
    /// The highest total so far, also between readings.
    pub highest: u64,
}

impl Rss {
    pub fn total(&self) -> u64 {
        self.anonymous.saturating_add(self.file).saturating_add(self.shared)
    }
}

/// It holds until the process's next sample, or its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RssSample {
    pub time: Duration,
    pub rss: Rss,
}

/// A line of the ledger that adds up to RSS. Recordings store one as its place here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Holder {
    /// Live heap blocks.
    Blocks,
    /// Memory that was freed, and that the allocator has kept.
    Kept,
    /// The little that is left of pages that are full of blocks: the allocator's headers and rounding.
    Overhead,
    /// The program's own anonymous mappings.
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
}

impl Holder {
    pub const ALL: [Self; 10] = [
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
    ];

    /// What stands in for the stack in a table, where no function allocated the memory.
    pub fn marker(self) -> Option<&'static str> {
        Some(match self {
            Self::Blocks | Self::Mappings => return None,
            Self::Kept => "[freed but kept]",
            Self::Overhead => "[allocator overhead]",
            Self::Stacks => "[thread stacks]",
            Self::Files => "[files and code]",
            Self::Heft => "[heft]",
            Self::Inherited => "[inherited]",
            Self::Earlier => "[before the attach]",
            Self::Unexplained => "[unexplained]",
        })
    }
}

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pages {
    pub resident: u64,
    /// Of what is resident: what other processes map too, and what is in huge pages.
    pub shared: u64,
    pub huge: u64,
    pub swapped: u64,
    /// What was asked for, touched or not. Only blocks and mappings have it.
    pub requested: u64,
}

impl AddAssign for Pages {
    fn add_assign(&mut self, other: Self) {
        self.resident = self.resident.saturating_add(other.resident);
        self.shared = self.shared.saturating_add(other.shared);
        self.huge = self.huge.saturating_add(other.huge);
        self.swapped = self.swapped.saturating_add(other.swapped);
        self.requested = self.requested.saturating_add(other.requested);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Detail {
    None,
    /// Who allocated the blocks or made the mappings, or whose surviving blocks pin what is kept.
    Site(SiteId),
    File(NameId),
}

/// One row of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holding {
    pub holder: Holder,
    pub detail: Detail,
    /// Whom a table charges: the detail's site, or one whose stack is the holder's marker.
    pub site: SiteId,
    pub pages: Pages,
}

/// A look at one process's page tables. Its holdings come from the [`crate::History`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub process: ProcessId,
    pub time: Duration,
    /// What its holdings add up to.
    pub resident: u64,
    pub is_at_exit: bool,
}
