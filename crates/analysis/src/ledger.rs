//! The ledger that adds up to RSS.

use std::cmp::Reverse;
use std::ops::AddAssign;
use std::time::Duration;

use heft_model::{Amount, Category, Detail, Ending, KernelFigures, Pages};
use heft_query::{
    CallPath, CallPaths, Cause, Caveat, Caveats, Gap, Grouping, Metric, Moment, PathId, Place, Query, QueryError,
    ResidentPages, Scope, Selection, SiteLine, Weight, percent,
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
    /// It is not simply what the page tables showed: faults and releases have been applied to that.
    pub is_estimate: bool,
    pub processes: Vec<String>,
    /// The sum over the processes.
    pub total: Pages,
    /// With each page counted once. `None` for a recording that cannot tell.
    pub pss: Option<u64>,
    pub kernel: Option<KernelFigures>,
    /// The recording also says who touched each page.
    pub has_touchers: bool,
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

/// What an entry, or a part of one, has in RAM.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub pages: Pages,
    /// The resident bytes, less those that count in another process.
    pub pss: u64,
    /// For stacks.
    pub threads: u32,
}

#[derive(Clone)]
pub struct Entry {
    pub category: Category,
    pub figures: Figures,
    /// The greatest first.
    pub parts: Vec<(Part, Figures)>,
}

/// Who allocated, mapped or touched the memory, whose blocks pin it, who started the threads, or which file it is.
#[derive(Clone)]
pub enum Part {
    Path(CallPath),
    File(String),
    /// Static variables, or what nothing pins.
    Rest,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// A line, and its nearest caller.
    Line(SiteLine, Option<Place>),
    Other(Detail),
}

/// The rows of one category, gathered into parts whatever their process and thread.
#[derive(Default)]
pub(crate) struct Gathered {
    pub figures: Figures,
    pub parts: FxHashMap<Key, (Vec<PathId>, Figures)>,
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.pages += other.pages;
        (self.pss, self.threads) = (self.pss.saturating_add(other.pss), self.threads.saturating_add(other.threads));
    }
}

/// By category. Filters leave parts out, and never change a category's figures.
pub(crate) fn gather(pages: &ResidentPages, paths: &CallPaths<'_>) -> [Gathered; Category::ALL.len()] {
    let mut all = Category::ALL.map(|_| Gathered::default());
    for (row, pss) in pages.rows() {
        let (gathered, figures) =
            (&mut all[row.category as usize], Figures { pages: row.pages, pss, threads: row.threads });
        gathered.figures += figures;
        let (key, path) = match row.detail {
            Detail::Site(site) => match paths.of_site[site] {
                Some(id) => (Key::Line(paths.all[id].line, paths.all[id].callers.first().copied()), Some(id)),
                None => continue,
            },
            detail => (Key::Other(detail), None),
        };
        let part = gathered.parts.entry(key).or_default();
        part.0.extend(path);
        part.1 += figures;
    }
    all
}

impl Key {
    pub(crate) fn describe(&self, members: &[PathId], bytes: u64, scope: &Scope<'_>, paths: &CallPaths<'_>) -> Part {
        match *self {
            Self::Line(..) => Part::Path(paths.describe(members, CALLERS_SHOWN, Amount::exact(bytes, 0))),
            Self::Other(Detail::File(name)) => Part::File(scope.name(name).into()),
            Self::Other(_) => Part::Rest,
        }
    }
}

/// `pss` where the recording has it.
pub(crate) fn pages_metric(scope: &Scope<'_>) -> Metric {
    if scope.can_measure(Metric::Pss) { Metric::Pss } else { Metric::Resident }
}

impl Ledger {
    /// Filters change who is named, and never the totals.
    pub fn new(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let (run, &Selection { at, from, to, .. }) = (scope.run(), scope.selection());
        let mut caveats = scope.caveats(Metric::Resident).without_figures();
        if matches!(at, Moment::Time(time) if from.is_some_and(|from| time < from) || to.is_some_and(|to| time > to)) {
            caveats.add(Caveat { cause: Cause::MomentOutsideRange, weight: Weight::Voids, is_in_answer: false });
            return Ok(Self { at, caveats, ..Self::default() });
        }
        // A start bounds the search for the peak. At another moment it would ask for a change, which no ledger shows.
        let selection =
            Selection { from: from.filter(|_| at == Moment::Peak), base: None, ..scope.selection().clone() };
        let query = Query { metric: pages_metric(scope), selection, grouping: Grouping::Process, ..Query::default() };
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
        caveats.add_gap(gap, Weight::Voids);
        caveats.merge(scope.pattern_caveats());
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
        let kernel = pages.processes.iter().map(|process| Some(process.facts?.kernel)).sum::<Option<KernelFigures>>();
        let mut ledger = Self {
            at: scope.selection().at,
            time: pages.moment.or(only.map(|only| only.time())),
            age: pages.age,
            is_estimate: pages.is_estimate(),
            processes: processes().map(|process| labels[process].clone()).collect(),
            pss: kernel.map(|_| pages.rows().map(|(_, pss)| pss).fold(0, u64::saturating_add)),
            kernel,
            has_touchers: kernel.is_some() && run.tracing.is_some(),
            peak_rss: only.and_then(|only| all[only.snapshot.process].peak_rss()),
            ending,
            was_out_of_memory: run.was_out_of_memory && ending.is_some(),
            caveats,
            ..Self::default()
        };
        ledger.add_entries(scope, pages);
        ledger.caveats.merge(scope.pattern_caveats());
        ledger
    }

    fn add_entries(&mut self, scope: &Scope<'_>, pages: &ResidentPages) {
        let (paths, mut named) = (scope.call_paths(), Vec::new());
        let is_shown = |figures: &Figures| figures.pages.resident > 0 || figures.pages.swapped > 0;
        let size = |figures: &Figures| Reverse((figures.pss, figures.pages.resident, figures.pages.swapped));
        for (category, Gathered { figures, parts }) in Category::ALL.into_iter().zip(gather(pages, &paths)) {
            if !is_shown(&figures) && category != Category::Unexplained {
                continue;
            }
            self.total += Pages { requested: 0, ..figures.pages };
            let mut parts: Vec<_> = parts.into_iter().filter(|(_, (_, figures))| is_shown(figures)).collect();
            parts.sort_by_key(|(_, (members, figures))| (size(figures), members.first().copied()));
            named.extend(parts.first().into_iter().flat_map(|(_, (members, _))| members));
            // A list whose only part has no name would repeat the entry.
            let has_names = parts.iter().any(|(key, _)| *key != Key::Other(Detail::None));
            parts.retain(|_| has_names || matches!(category, Category::Kept | Category::Files));
            let describe = |(key, (members, figures)): (Key, (Vec<PathId>, Figures))| {
                (key.describe(&members, figures.pages.resident, scope, &paths), figures)
            };
            self.entries.push(Entry { category, figures, parts: parts.into_iter().map(describe).collect() });
        }
        self.entries.sort_by_key(|entry| (entry.category == Category::Unexplained, size(&entry.figures)));
        self.caveats.merge(paths.missing_names(named));
    }

    /// Whether it leads with `pss`, since the processes' RSS counts some pages more than once.
    pub fn is_of_pss(&self) -> bool {
        self.pss.is_some() && self.processes.len() > 1
    }

    /// The figure that it leads with.
    pub fn leading(&self, figures: &Figures) -> u64 {
        if self.is_of_pss() { figures.pss } else { figures.pages.resident }
    }

    pub fn leading_total(&self) -> u64 {
        self.pss.filter(|_| self.is_of_pss()).unwrap_or(self.total.resident)
    }

    /// A share of the figure that it leads with.
    pub fn leading_percent(&self, bytes: u64) -> f64 {
        percent(bytes as i64, self.leading_total() as i64)
    }

    /// A share of RSS.
    pub fn percent(&self, bytes: u64) -> f64 {
        percent(bytes as i64, self.total.resident as i64)
    }
}
