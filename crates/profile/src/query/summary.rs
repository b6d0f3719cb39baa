//! The one-screen answer: the peak, what was left, and the busiest sites, each charged to the user's own code.

use heft_query::ToCurrent;

use super::quality::released_answer;
use super::{FaultSummary, Filters, QueryError, Section, Selection};
use crate::{Amount, Profile, Run};

released_answer! {
    pub struct Summary {
        pub run: Run,
        pub processes: usize,
        pub threads: usize,
        /// Whether the end of every selected process was seen.
        pub have_all_ended: bool,
        pub peak: Section,
        pub end: Section,
        /// Sites by their number of allocations.
        pub allocated: Section,
        pub temporary: Amount,
        /// At its own peak.
        pub mapped: Section,
        /// `None` if no faults were traced.
        pub faults: Option<FaultSummary>,
        /// The process that had the most in RAM, and how much.
        pub peak_rss: Option<(String, u64)>,
        /// That process ended without a last reading, or a peak between readings may have been in the selected time.
        pub may_rss_be_higher: bool,
    }
}

impl Summary {
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        heft_analysis::Summary::new(&selection.scope(profile, filters)?).map(Self::released)
    }

    /// The share of all blocks that were temporary.
    pub fn temporary_percent(&self) -> f64 {
        self.to_current().temporary_percent()
    }
}
