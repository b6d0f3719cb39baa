//! The figures behind `heft explain` and `heft check`.
//!
//! Each reads a profile one segment at a time, and says so where the profile cannot answer.

mod budget;
mod churn;
#[cfg(test)]
mod fixtures;
mod growth;
mod ledger;
mod paths;
mod replay;

use std::time::Duration;

pub use budget::{
    Bound, Budget, Change, Check, Doubt, Finding, Limit, Outcome, Quantity, Recording, Suppressed, Suppression,
};
pub use churn::{Chains, Churn, Refaults, Release, ShortLived, Sizes};
pub use growth::{Growing, Growth, Pattern, Settled, Strength, Trend};
pub use ledger::{Entry, Ledger, Part};
pub use paths::CallPath;

/// A part of a question that the profile cannot answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// With the reason.
    NoHeap(String),
    /// With the reason.
    NoFaults(String),
    TooShort {
        length: Duration,
    },
    TooFewDumps {
        count: usize,
        needed: usize,
    },
    /// Dumps hold levels, and neither lifetimes nor the order of events.
    OnlyDumps,
    /// A site that grows more slowly than this leaves too few samples.
    SlowGrowthUnseen {
        bytes_per_second: i64,
    },
    /// Of the selected processes, at that moment.
    NoSnapshots {
        has_others: bool,
    },
    /// Another tool's file says nothing of pages.
    NoPageTables,
    /// Samples do not say which blocks lie on a page.
    PinsUnseen,
    /// It was killed, and no faults show what it touched after its last snapshot.
    LastMomentsUnseen,
    /// Samples skip steps of a chain.
    ChainsUnseen,
    /// Processes that lived too briefly to show a trend.
    BriefProcesses {
        count: usize,
    },
    /// What stopped growing may only have run out of work.
    WentIdle {
        at: Duration,
    },
}
