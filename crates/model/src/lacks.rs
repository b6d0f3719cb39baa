//! Why a profile does not hold a figure.
//!
//! Most reasons are stored by whoever made the profile. These are the ones that follow from its tables alone.

use crate::{Amount, Profile, Run, StoredMetric, Unit};

/// Why no process has a peak RSS.
pub const RSS_NEVER_READ: &str = "it was never read";
pub const NO_SNAPSHOTS: &str = "it has no snapshots of what was in RAM";
pub const WHY_NO_PSS: &str = "heft 0.1.0 did not record which pages are shared; record again";
pub const WHY_NO_TOUCHERS: [&str; 2] = [
    "heft 0.1.0 did not record who touched each page; record again",
    "only page faults say who touched a page, and they were not traced; `heft doctor` says why",
];

/// Why a question about scans has no answer.
pub mod why_no_scan {
    pub const NONE_TAKEN: &str =
        "only a scan knows that; record with --scan or --scan-at TIME, or run `heft scan FILE` while it records";
    pub const SAMPLED: &str = "a scan needs every block; record with --scan and without --sample";
    pub const NONE_SELECTED: &str = "none of the selected processes was scanned then";
    pub const ONLY_ONE: &str = "one scan is the nearest to both times; take two, as with --scan-at 1m,2m";
    pub const NO_BIRTHS: &str =
        "a scan does not say when its blocks were allocated; `--base TIME` gives the change since an earlier scan";
    pub const ALL: [&str; 5] = [NONE_TAKEN, SAMPLED, NONE_SELECTED, ONLY_ONE, NO_BIRTHS];
}

pub const WHY_NO_BIRTHS: [&str; 3] = [
    "only live, allocated and temporary are of heap blocks",
    "dumps and other tools' files do not say when a block was allocated; `--base TIME` gives the change since a time",
    "heft 0.1.0 did not record when each freed block was allocated; record again, or use `--base TIME`",
];

impl Run {
    #[doc(hidden)]
    pub fn why_lacking(&self, metric: StoredMetric) -> Option<&'static str> {
        self.lacks.iter().find(|lack| lack.0 == metric).map(|lack| lack.1)
    }

    /// As [`Self::why_lacking`], for a metric in one unit.
    #[doc(hidden)]
    pub fn why_lacking_in(&self, metric: StoredMetric, unit: Unit) -> Option<&'static str> {
        match (metric, unit) {
            (StoredMetric::Resident, Unit::Count) => Some("it is measured in bytes, and not in blocks"),
            _ => self.why_lacking(metric),
        }
    }

    /// Another tool's file may give bytes without blocks, or blocks without bytes. Its heap's total shows which.
    #[doc(hidden)]
    pub fn why_lacking_unit(&self, total: Amount, unit: Unit) -> Option<&'static str> {
        match (unit, total) {
            _ if self.origin.is_none() => None,
            (Unit::Bytes, Amount { bytes: 0, block_parts: 1.., .. }) => Some("it counts only blocks"),
            (Unit::Count, Amount { bytes: 1.., block_parts: 0, .. }) => Some("it counts only bytes"),
            _ => None,
        }
    }

    /// `None` if it holds faults.
    #[doc(hidden)]
    pub fn why_lacking_faults(&self) -> Option<&str> {
        self.tracing.is_none().then(|| self.why_no_faults.as_deref().unwrap_or("they were not traced"))
    }
}

impl Profile {
    /// Why its snapshots, if it has any, cannot count each page once or name its toucher.
    #[doc(hidden)]
    pub fn why_lacking_pages(&self, counts_once: bool, by_toucher: bool) -> Option<&'static str> {
        let is_old = self.snapshot_facts(0).is_none();
        let reasons = [
            (is_old && by_toucher, WHY_NO_TOUCHERS[0]),
            (is_old && counts_once, WHY_NO_PSS),
            (by_toucher && self.run.tracing.is_none(), WHY_NO_TOUCHERS[1]),
        ];
        reasons.into_iter().find(|&(holds, _)| holds && !self.snapshots.is_empty()).map(|(_, reason)| reason)
    }

    /// `None` if it holds a heap.
    #[doc(hidden)]
    pub fn why_lacking_heap(&self) -> Option<&str> {
        let has_no_process = self.processes.is_empty().then_some("no process loaded heft's library");
        self.run.why_no_heap.as_deref().or(has_no_process)
    }
}
