//! The figures of the summary, of each question of `heft explain`, and of `heft check`.
//!
//! An analysis sees a recording only through a [`heft_query::Scope`], and returns figures and typed caveats.
//!
//! This crate is internal to heft. Other programs use `heft-profile`.
#![doc(hidden)]

pub mod activity;
mod check;
mod churn;
#[cfg(test)]
mod fixtures;
mod growth;
mod highlights;
mod holders;
mod leaks;
mod ledger;
mod over_time;
mod overview;
mod scanned_sites;
mod site_blocks;
mod summary;
#[cfg(test)]
mod tests;

pub use check::{
    Bound, Budget, Change, Check, Doubt, Finding, Limit, Outcome, Quantity, Recording, Suppressed, Suppression,
};
pub use churn::{Chains, Churn, Refaults, Release, ShortLived, Sizes};
pub use growth::{Growing, Growth, Pattern, ResidentGrowth, Settled, Strength, Trend};
pub use highlights::{Answer, EVENTS_FOR_A_PAGE, Highlight, Lead, Reason, Topic};
pub use holders::{HeldPath, Holder, Holders};
pub use leaks::{Leak, Leaks, Scans};
pub use ledger::{Entry, Figures, Ledger, Part};
pub use over_time::{HeapOverTime, LedgerOverTime};
pub use overview::{Overview, Trail};
pub use scanned_sites::Allocated;
pub use site_blocks::{SiteBlocks, SizeClass};
pub use summary::{FaultSummary, PeakInRam, Summary};
