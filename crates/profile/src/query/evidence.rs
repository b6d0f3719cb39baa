//! The figures behind `heft explain` and `heft check`.

use std::time::Duration;

pub use heft_analysis::{
    Bound, Budget, Chains, Change, Doubt, Entry, Finding, Growing, Limit, Outcome, Part, Pattern, Quantity, Recording,
    Refaults, Release, Settled, ShortLived, Sizes, Strength, Suppressed, Suppression, Trend,
};
pub use heft_query::{CallPath, Gap};
use heft_query::{Scope, ToCurrent, percent};

use super::quality::released_answer;
use super::{Filters, Moment, QueryError, Selection};
use crate::{Amount, Ending, Pages, Profile};

released_answer! {
    #[derive(Default)]
    pub struct Ledger {
        pub at: Moment,
        /// When the figures stand, unless that is each of several processes' own end.
        pub time: Option<Duration>,
        /// How far from the moment its oldest snapshot was taken.
        pub age: Duration,
        /// The faults since the last snapshot have been added to it.
        pub is_estimate: bool,
        pub processes: Vec<String>,
        pub total: Pages,
        /// The kernel's own highest count, if it is of one process.
        pub peak_rss: Option<u64>,
        /// How the command ended, if it is one of the processes.
        pub ending: Option<Ending>,
        pub was_out_of_memory: bool,
        /// The greatest first. Empty if the profile cannot answer.
        pub entries: Vec<Entry>,
    }
    gaps
}

impl Ledger {
    /// Filters change who is named, and never the totals.
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        heft_analysis::Ledger::new(&selection.scope(profile, filters)?).map(Self::released)
    }

    /// A share of RSS.
    pub fn percent(&self, bytes: u64) -> f64 {
        percent(bytes as i64, self.total.resident as i64)
    }
}

released_answer! {
    #[derive(Default)]
    pub struct Growth {
        /// From the earliest start to the latest end of the processes that were judged. `None` if none could be.
        pub window: Option<(Duration, Duration)>,
        pub leaves_out_teardown: bool,
        /// The strongest evidence first.
        pub growing: Vec<Growing>,
        /// What grew and is no cause for concern, the largest first.
        pub settled: Vec<Settled>,
    }
    gaps
}

impl Growth {
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        heft_analysis::Growth::new(&selection.scope(profile, filters)?).map(Self::released)
    }
}

released_answer! {
    /// Each list is `None` if the profile cannot give it, and has the most wasteful site first.
    #[derive(Default)]
    pub struct Churn {
        pub allocated: Amount,
        /// Blocks freed within a millisecond.
        pub temporary: Amount,
        pub short_lived: Option<Vec<ShortLived>>,
        pub chains: Option<Vec<Chains>>,
        pub refaults: Option<Vec<Refaults>>,
        /// All of the program's own zero-fill faults.
        pub zero_fills: i64,
    }
    gaps
}

impl Churn {
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        heft_analysis::Churn::new(&selection.scope(profile, filters)?).map(Self::released)
    }

    pub fn is_answered(&self) -> bool {
        self.to_current().is_answered()
    }

    pub fn temporary_percent(&self) -> f64 {
        self.to_current().temporary_percent()
    }

    /// What reserving would save at all sites: allocations, and the most bytes that they copied.
    pub fn avoidable(&self) -> Amount {
        self.to_current().avoidable()
    }

    /// The repeated faults of all sites.
    pub fn refaulted(&self) -> Amount {
        self.to_current().refaulted()
    }
}

released_answer! {
    pub struct Check {
        /// One for each limit.
        pub findings: Vec<Finding>,
        /// One for each suppression, if there is a limit that they apply to.
        pub suppressed: Vec<Suppressed>,
    }
}

impl Check {
    pub fn new(
        profile: &Profile,
        base: Option<&Profile>,
        budget: &Budget,
        selection: &Selection,
        filters: &Filters,
    ) -> Result<Self, QueryError> {
        let base = base.map(|base| Scope::new(base, &selection.current().for_base(), filters)).transpose()?;
        heft_analysis::Check::new(&selection.scope(profile, filters)?, base.as_ref(), budget, &[]).map(Self::released)
    }

    pub fn outcome(&self) -> Outcome {
        self.to_current().outcome()
    }
}
