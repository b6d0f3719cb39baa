//! The ledger that adds up to RSS.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::paths::{Line, PathId, Paths};
use super::{CallPath, Gap};
use crate::query::measure::selected_threads;
use crate::query::resident::{Views, views};
use crate::query::{Filters, Metric, Moment, Quality, QueryError, Selection, percent};
use crate::{Amount, Detail, Ending, Holder, Pages, Profile};

const CALLERS_SHOWN: usize = 3;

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
    pub gaps: Vec<Gap>,
    pub quality: Quality,
}

pub struct Entry {
    pub holder: Holder,
    pub pages: Pages,
    /// Who allocated or mapped it, whose blocks pin it, or which files it is. The greatest first.
    pub parts: Vec<(Part, Pages)>,
}

pub enum Part {
    Path(CallPath),
    File(String),
    /// Static variables, or what nothing pins.
    Rest,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// A line, and its nearest caller.
    Line(Line, Option<crate::query::stacks::Place>),
    Other(Detail),
}

impl Ledger {
    /// Filters change who is named, and never the totals.
    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        let mut ledger = Self { at: selection.at, ..Self::default() };
        ledger.quality.add_metric(profile, Metric::Resident);
        let views = match views(profile, selection) {
            Err(QueryError::NoSnapshots) => Views { all: Vec::new(), moment: None, unseen: 0 },
            views => views?,
        };
        if views.all.is_empty() {
            ledger.gaps.push(match &profile.run.why_no_heap {
                Some(reason) => Gap::NoHeap(reason.clone()),
                None if profile.run.origin.is_some() => Gap::NoPageTables,
                None => Gap::NoSnapshots { has_others: !profile.snapshots.is_empty() },
            });
            return Ok(ledger);
        }
        views.add_caveats(profile, &mut ledger.quality);
        let (labels, processes) = (profile.process_labels(), views.all.iter().map(|view| view.snapshot.process));
        ledger.processes = processes.clone().map(|process| labels[process].clone()).collect();
        let is_command = |process| {
            profile.processes.values().next().is_some_and(|first| first.pid == profile.processes[process].pid)
        };
        ledger.ending = profile.run.ending.filter(|_| processes.clone().any(is_command));
        ledger.was_out_of_memory = profile.run.was_out_of_memory && ledger.ending.is_some();
        ledger.time = views.moment;
        if let [only] = &views.all[..] {
            ledger.peak_rss = profile.processes[only.snapshot.process].peak_rss();
            ledger.time = views.moment.or(Some(only.time()));
        }
        (ledger.age, ledger.is_estimate) = (views.age(profile), views.is_estimate());
        ledger.gaps.extend(profile.run.scale.period().map(|_| Gap::PinsUnseen));
        if matches!(ledger.ending, Some(Ending::Killed { .. })) && profile.run.tracing.is_none() {
            ledger.gaps.push(Gap::LastMomentsUnseen);
        }
        ledger.add_entries(profile, &views, &Paths::new(profile, filters, &selected_threads(profile, selection)?));
        Ok(ledger)
    }

    fn add_entries(&mut self, profile: &Profile, views: &Views, paths: &Paths<'_>) {
        let mut by_holder =
            Holder::ALL.map(|holder| (holder, Pages::default(), FxHashMap::<Key, (Vec<PathId>, Pages)>::default()));
        for holding in views.all.iter().flat_map(|view| &view.holdings) {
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
                Key::Other(Detail::File(name)) => (Part::File(profile.names[name].to_string()), pages),
                Key::Other(_) => (Part::Rest, pages),
            };
            let is_itemised = matches!(holder, Holder::Blocks | Holder::Mappings | Holder::Kept | Holder::Files);
            let parts = parts.into_iter().filter(|_| is_itemised).map(describe).collect();
            self.entries.push(Entry { holder, pages, parts });
        }
        self.entries.sort_by_key(|entry| (entry.holder == Holder::Unexplained, size(&entry.pages)));
        paths.note_missing_names(named, &mut self.quality);
    }

    /// A share of RSS.
    pub fn percent(&self, bytes: u64) -> f64 {
        percent(bytes as i64, self.total.resident as i64)
    }
}
