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
mod ledger;
mod overview;
mod summary;

pub use check::{
    Bound, Budget, Change, Check, Doubt, Finding, Limit, Outcome, Quantity, Recording, Suppressed, Suppression,
};
pub use churn::{Chains, Churn, Refaults, Release, ShortLived, Sizes};
pub use growth::{Growing, Growth, Pattern, ResidentGrowth, Settled, Strength, Trend};
pub use ledger::{Entry, Figures, Ledger, Part};
pub use overview::Overview;
pub use summary::{FaultSummary, PeakInRam, Summary};
