//! The figures behind `heft explain` and `heft check`.

use std::cmp::Reverse;
use std::time::Duration;

pub use heft_analysis::{
    Bound, Chains, Change, Growing, Outcome, Part, Pattern, Recording, Refaults, Release, Settled, ShortLived, Sizes,
    Strength, Suppressed, Suppression, Trend,
};
pub use heft_query::{CallPath, Gap};
use heft_query::{Scope, ToCurrent, percent};

pub use super::budget::{Budget, Doubt, Finding, Limit, Quantity};
use super::quality::{Convert, released_answer};
use super::{Filters, Moment, QueryError, Selection};
use crate::{Amount, Ending, Holder, Pages, Profile};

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

#[derive(Clone)]
pub struct Entry {
    pub holder: Holder,
    pub pages: Pages,
    /// Who allocated or mapped it, whose blocks pin it, or which files it is. The greatest first.
    pub parts: Vec<(Part, Pages)>,
}

/// An entry that was added later joins the nearest of the released ones.
impl Convert<Vec<Entry>> for Vec<heft_analysis::Entry> {
    fn convert(self) -> Vec<Entry> {
        let mut entries = Vec::<Entry>::new();
        for entry in self {
            let (holder, pages) = (entry.category.released(), entry.figures.pages);
            let parts = Vec::from_iter(entry.parts.into_iter().map(|(part, figures)| (part, figures.pages)));
            match entries.iter_mut().find(|known| known.holder == holder) {
                Some(known) => {
                    known.pages += pages;
                    known.parts.extend(parts);
                }
                None => entries.push(Entry { holder, pages, parts }),
            }
        }
        let size = |pages: &Pages| Reverse((pages.resident, pages.swapped));
        for entry in &mut entries {
            entry.parts.sort_by_key(|(_, pages)| size(pages));
        }
        entries.sort_by_key(|entry| (entry.holder == Holder::Unexplained, size(&entry.pages)));
        entries
    }
}

impl Convert<Vec<heft_analysis::Entry>> for Vec<Entry> {
    fn convert(self) -> Vec<heft_analysis::Entry> {
        let figures = |pages: Pages| heft_analysis::Figures { pages, pss: pages.resident, threads: 0 };
        let current = |Entry { holder, pages, parts }| heft_analysis::Entry {
            category: holder.into(),
            figures: figures(pages),
            parts: parts.into_iter().map(|(part, pages)| (part, figures(pages))).collect(),
        };
        self.into_iter().map(current).collect()
    }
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
        let base =
            base.map(|base| Scope::new(base, &selection.current().for_base(), &filters.current())).transpose()?;
        heft_analysis::Check::new(&selection.scope(profile, filters)?, base.as_ref(), &budget.current(), &[])
            .map(Self::released)
    }

    pub fn outcome(&self) -> Outcome {
        self.to_current().outcome()
    }
}
