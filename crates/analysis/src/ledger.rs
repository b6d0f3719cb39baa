//! The ledger that adds up to RSS.

use std::cmp::Reverse;
use std::time::Duration;

use heft_model::{Amount, Detail, Ending, Holder, Pages};
use heft_query::{
    CallPath, Cause, Caveats, Gap, Grouping, Metric, Moment, PathId, Place, Query, QueryError, ResidentPages, Scope,
    Selection, SiteLine, Weight, percent,
};
use rustc_hash::FxHashMap;

const CALLERS_SHOWN: usize = 3;

#[derive(Clone, Default)]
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
    pub caveats: Caveats,
}

heft_query::is_current!(Ledger);

#[derive(Clone)]
pub struct Entry {
    pub holder: Holder,
    pub pages: Pages,
    /// Who allocated or mapped it, whose blocks pin it, or which files it is. The greatest first.
    pub parts: Vec<(Part, Pages)>,
}

#[derive(Clone)]
pub enum Part {
    Path(CallPath),
    File(String),
    /// Static variables, or what nothing pins.
    Rest,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// A line, and its nearest caller.
    Line(SiteLine, Option<Place>),
    Other(Detail),
}

impl Ledger {
    /// Filters change who is named, and never the totals.
    pub fn new(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let (run, &Selection { at, from, .. }) = (scope.run(), scope.selection());
        // A start bounds the search for the peak. At another moment it would ask for a change, which no ledger shows.
        let selection =
            Selection { from: from.filter(|_| at == Moment::Peak), base: None, ..scope.selection().clone() };
        let query = Query { metric: Metric::Resident, selection, grouping: Grouping::Process, ..Query::default() };
        let gap = match scope.evaluate(&query) {
            Ok(evaluation) => match evaluation.pages.filter(|pages| !pages.processes.is_empty()) {
                Some(pages) => return Ok(Self::of_pages(scope, &pages, evaluation.caveats)),
                None => Gap::NoSnapshots { has_others: true },
            },
            Err(QueryError::NoHeap(reason)) => Gap::NoHeap(reason),
            Err(QueryError::NoSnapshots | QueryError::Lacks { .. }) if run.origin.is_some() => Gap::NoPageTables,
            Err(QueryError::NoSnapshots | QueryError::Lacks { .. }) => Gap::NoSnapshots { has_others: false },
            Err(error) => return Err(error),
        };
        let mut caveats = scope.caveats(Metric::Resident).without_figures();
        caveats.add_gap(gap, Weight::Voids);
        caveats.merge(scope.focus_caveats());
        Ok(Self { at, caveats, ..Self::default() })
    }

    fn of_pages(scope: &Scope<'_>, pages: &ResidentPages, mut caveats: Caveats) -> Self {
        for caveat in caveats.iter_mut() {
            caveat.is_in_answer |= matches!(caveat.cause, Cause::ResidentEstimated { .. } | Cause::SnapshotAge { .. });
        }
        let (run, all, labels) = (scope.run(), scope.processes(), scope.process_labels());
        let processes = || pages.processes.iter().map(|process| process.snapshot.process);
        let is_command = |process| all.values().next().is_some_and(|first| first.pid == all[process].pid);
        let ending = run.ending.filter(|_| processes().any(is_command));
        if run.scale.period().is_some() {
            caveats.add_gap(Gap::PinsUnseen, Weight::Warning);
        }
        if matches!(ending, Some(Ending::Killed { .. })) && run.tracing.is_none() {
            caveats.add_gap(Gap::LastMomentsUnseen, Weight::Warning);
        }
        let only = if let [only] = &pages.processes[..] { Some(only) } else { None };
        let mut ledger = Self {
            at: scope.selection().at,
            time: pages.moment.or(only.map(|only| only.time())),
            age: pages.age,
            is_estimate: pages.is_estimate(),
            processes: processes().map(|process| labels[process].clone()).collect(),
            peak_rss: only.and_then(|only| all[only.snapshot.process].peak_rss()),
            ending,
            was_out_of_memory: run.was_out_of_memory && ending.is_some(),
            caveats,
            ..Self::default()
        };
        ledger.add_entries(scope, pages);
        ledger.caveats.merge(scope.focus_caveats());
        ledger
    }

    fn add_entries(&mut self, scope: &Scope<'_>, pages: &ResidentPages) {
        let paths = scope.call_paths();
        let mut by_holder =
            Holder::ALL.map(|holder| (holder, Pages::default(), FxHashMap::<Key, (Vec<PathId>, Pages)>::default()));
        for holding in pages.holdings() {
            let (_, pages, parts) = &mut by_holder[holding.holder as usize];
            *pages += holding.pages;
            self.total += Pages { requested: 0, ..holding.pages };
            let (key, path) = match holding.detail {
                Detail::Site(site) => match paths.of_site[site] {
                    Some(id) => (Key::Line(paths.all[id].line, paths.all[id].callers.first().copied()), Some(id)),
                    None => continue,
                },
                detail => (Key::Other(detail), None),
            };
            let part = parts.entry(key).or_default();
            part.0.extend(path);
            part.1 += holding.pages;
        }
        let is_shown = |pages: &Pages| pages.resident > 0 || pages.swapped > 0;
        let size = |pages: &Pages| Reverse((pages.resident, pages.swapped));
        let mut named = Vec::new();
        for (holder, pages, parts) in
            by_holder.into_iter().filter(|(holder, pages, _)| is_shown(pages) || *holder == Holder::Unexplained)
        {
            let mut parts: Vec<_> = parts.into_iter().filter(|(_, (_, pages))| is_shown(pages)).collect();
            parts.sort_by_key(|(_, (members, pages))| (size(pages), members.first().copied()));
            named.extend(parts.first().into_iter().flat_map(|(_, (members, _))| members));
            let describe = |(key, (members, pages)): (Key, (Vec<PathId>, Pages))| match key {
                Key::Line(..) => {
                    (Part::Path(paths.describe(&members, CALLERS_SHOWN, Amount::exact(pages.resident, 0))), pages)
                }
                Key::Other(Detail::File(name)) => (Part::File(scope.name(name).into()), pages),
                Key::Other(_) => (Part::Rest, pages),
            };
            let is_itemised = matches!(holder, Holder::Blocks | Holder::Mappings | Holder::Kept | Holder::Files);
            let parts = parts.into_iter().filter(|_| is_itemised).map(describe).collect();
            self.entries.push(Entry { holder, pages, parts });
        }
        self.entries.sort_by_key(|entry| (entry.holder == Holder::Unexplained, size(&entry.pages)));
        self.caveats.merge(paths.missing_names(named));
    }

    /// A share of RSS.
    pub fn percent(&self, bytes: u64) -> f64 {
        percent(bytes as i64, self.total.resident as i64)
    }
}
