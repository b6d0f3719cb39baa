//! What a scan of a process's memory found: which blocks are leaked, and who holds the rest.

use std::time::Duration;

use crate::{Amount, Column, NameId, ProcessId, SiteId, ids};

ids!(HolderId, ScanNameId);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Occasion {
    #[default]
    Running,
    /// `exit` has been called, and no destructor of a global has run.
    Exiting,
    /// The program's destructors have run.
    Exited,
}

impl Occasion {
    /// The file stores the place in this list.
    pub const ALL: [Self; 3] = [Self::Running, Self::Exiting, Self::Exited];

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Exiting => "exiting",
            Self::Exited => "exited",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScanFacts {
    pub process: ProcessId,
    pub time: Duration,
    pub occasion: Occasion,
    /// How long the process's threads stood still.
    pub stopped: Duration,
    /// Some blocks were not known, so the allocator's free memory counted as a root. That can hide leaks.
    pub has_unknown_blocks: bool,
    /// Memory that may hold pointers and could not be read. That can invent leaks.
    pub unread_bytes: u64,
    /// Why it found nothing out.
    pub failure: Option<String>,
}

/// What a step on a path from a root is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HolderLabel {
    Name(ScanNameId),
    /// A block of unknown type. It is named after the code that allocated it.
    Block(SiteId),
    /// A root that the program has mapped itself.
    Mapping(SiteId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HolderStep {
    /// `None` for a root.
    pub parent: Option<HolderId>,
    pub label: HolderLabel,
}

/// What a block is to its leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LeakRole {
    /// No other block points to it.
    Direct,
    /// It stands for a cycle that nothing points into, so these blocks count the cycles.
    CycleLeader,
    /// Another block of such a cycle.
    CycleMember,
    /// Only leaked blocks point to it.
    Indirect,
}

impl LeakRole {
    /// The file stores the place in this list.
    pub const ALL: [Self; 4] = [Self::Direct, Self::CycleLeader, Self::CycleMember, Self::Indirect];
}

/// `Path` names a path from a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fate<Path> {
    Held {
        path: Path,
        /// Another root reaches it too.
        is_shared: bool,
    },
    Leaked {
        /// The site of the block, or of the cycle, whose loss took this one along.
        leader: SiteId,
        role: LeakRole,
        is_of_cycle: bool,
    },
}

/// Blocks that a scan cannot tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FoundBlocks {
    pub fate: Fate<HolderId>,
    pub site: SiteId,
    pub type_name: Option<ScanNameId>,
    pub bytes: u64,
    pub blocks: u64,
}

/// A scan as it is stored. It has names of its own, so that `--max-size` can drop it whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub names: Column<ScanNameId, String>,
    /// A prefix tree, parents first.
    pub steps: Column<HolderId, HolderStep>,
    pub rows: Vec<FoundBlocks>,
}

/// The same blocks in a profile, where a path is a site whose stack is the path's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanRow {
    pub fate: Fate<SiteId>,
    pub site: SiteId,
    pub type_name: Option<NameId>,
    pub amount: Amount,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scan {
    pub facts: ScanFacts,
    pub rows: Vec<ScanRow>,
}
