//! Finds the leaked blocks of a stopped process, and who holds the rest.
//!
//! [`Capture::take`] is all that needs the process to stand still. It sorts the memory into roots and heap (`roots`),
//! and keeps the words that may be pointers (`capture`). [`Analyser::analyse`] makes a graph of them (`graph`), walks it
//! from the roots (`holders`), with the types that the debug data gives (`layouts`), and groups what is left (`leaks`).
//!
//! This crate is internal to heft.
#![doc(hidden)]

mod analyser;
mod capture;
mod graph;
mod holders;
mod layouts;
mod leaks;
mod libraries;
mod memory;
mod modules;
mod paths;
mod prefetch;
mod roots;
mod rows;

use std::ops::Range;

pub use analyser::Analyser;
pub use capture::Capture;
pub use graph::Block;
use heft_model::SiteId;
use heft_procfs::User;
pub use prefetch::prefetch;

/// What the recorder knows of a process whose threads it has stopped.
pub struct Process {
    pub pid: u32,
    /// Whose rights its files are opened with.
    pub user: User,
    pub threads: Vec<Thread>,
    pub block_count: usize,
    /// A later one replaces an earlier one where they overlap.
    pub own_mappings: Vec<(Range<u64>, SiteId)>,
    pub allocator_mappings: Vec<Range<u64>>,
    /// The heap has live blocks besides those that are listed, so all of it is a root.
    pub has_unknown_blocks: bool,
    /// The program may know how far the allocator has rounded a block up, and use that room.
    pub may_use_slack: bool,
}

pub struct Thread {
    pub name: String,
    /// The lowest address of its stack that is in use.
    pub stack_pointer: u64,
    pub thread_pointer: u64,
    pub registers: Vec<u64>,
}
