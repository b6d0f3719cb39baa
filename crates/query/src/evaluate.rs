//! The one way from a question to figures and caveats.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use heft_model::{Amount, Column, FaultKind, GroupId, Profile, ScanRow, SiteId, Unit};

use crate::blame::{Blame, Evidence, function_at, site_row};
use crate::caveat::{MissingNames, python_arenas, unseen_memory};
use crate::measure::{Measurement, WholeRun, measure_with};
use crate::stacks::{End, FilteredStacks, SiteStacks, StackFilter};
use crate::{
    CallPath, Caveat, Caveats, Figure, Filters, Grouping, Metric, Query, QueryError, ResidentPages, ScannedBlocks,
    Section, parallel,
};

/// The answer to a query, before it is arranged as a table, a tree or a list of sites.
pub struct Evaluation<'a> {
    pub(crate) profile: &'a Profile,
    /// The sites that passed the filters, with their stacks and amounts.
    pub(crate) stacks: FilteredStacks,
    /// Built when it is first needed, and shared by the evaluations that share their stacks.
    blame: Arc<OnceLock<Blame>>,
    filters: Filters,
    /// Whether it counts live blocks, among which a runtime's own are shown apart.
    is_live: bool,
    /// Before the stack filters.
    pub by_site: Column<SiteId, Amount>,
    /// Before the stack filters. Empty unless the metric is of faults.
    pub(crate) by_group: Column<GroupId, Amount>,
    /// What [`Query::only_programs_faults`] has left out.
    pub hefts_faults: Amount,
    /// The snapshots that a resident metric was read from.
    pub pages: Option<ResidentPages>,
    /// What `leaked` or `retained` was read from.
    pub scanned: Option<ScannedBlocks>,
    /// When a level was measured, unless that is each process's own end.
    pub time: Option<Duration>,
    /// Whether it is the difference between two moments.
    pub is_change: bool,
    pub caveats: Caveats,
}

/// Checks that the profile can answer, measures, filters, and collects the caveats.
pub fn evaluate<'a>(profile: &'a Profile, query: &Query) -> Result<Evaluation<'a>, QueryError> {
    let measurement = check_and_measure(profile, query, None)?;
    let stacks = StackFilter::new(profile, &query.filters).apply(&measurement.by_site);
    let names = query.grouping.names_functions().then(|| MissingNames::new(profile, &stacks.steps));
    let unseen = find_unseen(profile, query)?;
    Ok(Evaluation::new(profile, query, measurement, stacks, names.as_ref(), Arc::default(), unseen))
}

/// The stacks of all sites, filtered once for several queries that have the same filters.
pub struct SharedStacks<'a> {
    profile: &'a Profile,
    stacks: SiteStacks,
    names: MissingNames<'a>,
    blame: Arc<OnceLock<Blame>>,
}

impl<'a> SharedStacks<'a> {
    /// As [`evaluate`], for one more query with those filters. It is not told of memory that the hooks did not see.
    pub fn evaluate(&self, query: &Query) -> Result<Evaluation<'a>, QueryError> {
        Ok(self.evaluation(query, check_and_measure(self.profile, query, None)?, None))
    }

    fn evaluation(&self, query: &Query, measurement: Measurement, unseen: Option<Caveat>) -> Evaluation<'a> {
        let stacks = self.stacks.with_amounts(&measurement.by_site);
        let names = query.grouping.names_functions().then_some(&self.names);
        Evaluation::new(self.profile, query, measurement, stacks, names, self.blame.clone(), unseen)
    }
}

/// As [`evaluate`] for each of some queries that have these filters, but faster. `read` is given each one's index.
///
/// Every `heft record` ends with a summary of six figures. So the stacks are filtered and blamed once for all of them, while
/// other threads measure. Only the first is told of memory that the hooks did not see.
pub(crate) fn evaluate_together<'a, T: Send>(
    profile: &'a Profile,
    filters: &Filters,
    queries: &[Query],
    read: impl Fn(usize, Evaluation<'a>) -> T + Sync,
) -> Result<(Vec<T>, SharedStacks<'a>), QueryError> {
    let add_up = || {
        if !queries.iter().any(|query| WholeRun::answers(profile, query)) {
            return (WholeRun::default(), Evidence::of(profile));
        }
        let (sums, requests) = WholeRun::add_up(profile);
        (sums, Evidence::with_requests(profile, requests))
    };
    let ((mut sums, evidence), stacks) = parallel::join(add_up, || StackFilter::new(profile, filters).apply_to_all());
    let tasks = Vec::from_iter(queries.iter().map(|query| (query, sums.take(profile, query))));
    let measure_all = || {
        let measurements = parallel::map_owned(tasks, |(query, summed)| check_and_measure(profile, query, summed));
        let unseen = queries.first().map(|first| find_unseen(profile, first));
        (measurements, unseen, MissingNames::new(profile, &stacks.tree.steps))
    };
    let ((measurements, unseen, names), blame) =
        parallel::join(measure_all, || Blame::of_all(profile, filters, &stacks, evidence));
    let shared = SharedStacks { profile, stacks, names, blame: Arc::new(blame.into()) };
    let mut unseen = unseen.transpose()?.flatten();
    let parts = Vec::from_iter(measurements.into_iter().map(|measurement| (measurement, unseen.take())).enumerate());
    let answers = parallel::map_owned(parts, |(index, (measurement, unseen))| {
        Ok(read(index, shared.evaluation(&queries[index], measurement?, unseen)))
    });
    Ok((answers.into_iter().collect::<Result<_, QueryError>>()?, shared))
}

fn find_unseen(profile: &Profile, query: &Query) -> Result<Option<Caveat>, QueryError> {
    let Query { metric, selection, .. } = query;
    let unseen = if metric.is_of_blocks() { unseen_memory(profile, selection, metric.is_level())? } else { None };
    if unseen.is_some() || metric.is_of_faults() { Ok(unseen) } else { python_arenas(profile, selection) }
}

fn check_and_measure(
    profile: &Profile,
    query: &Query,
    summed: Option<Column<SiteId, Amount>>,
) -> Result<Measurement, QueryError> {
    let metric = query.metric.stored();
    let needs_heap = !metric.is_of_faults() && (!query.metric.is_of_pages() || profile.snapshots.is_empty());
    if let Some(reason) = profile.run.why_no_heap.as_ref().filter(|_| needs_heap) {
        return Err(QueryError::NoHeap(reason.clone()));
    }
    match profile.run.why_lacking_in(metric, query.unit) {
        Some(reason) => Err(QueryError::Lacks { metric, reason }),
        None => measure_with(profile, query, summed),
    }
}

impl<'a> Evaluation<'a> {
    fn new(
        profile: &'a Profile,
        query: &Query,
        measurement: Measurement,
        mut stacks: FilteredStacks,
        names: Option<&MissingNames<'_>>,
        blame: Arc<OnceLock<Blame>>,
        unseen: Option<Caveat>,
    ) -> Self {
        let Measurement { by_site, by_group, hefts_faults, pages, scanned, time, is_change, caveats: found } =
            measurement;
        let mut caveats = Caveats::of_metric(profile, query.metric);
        caveats.extend(unseen);
        caveats.add_inferred_stacks(profile, &stacks, query.metric.is_of_faults() || query.metric.is_of_pages());
        if query.metric.is_of_blocks() {
            caveats.add_sample_count(Figure::Total, stacks.ends.iter().map(|end| end.2.samples.abs()).sum());
        }
        if query.grouping == Grouping::Owner {
            caveats.add_ownership(profile);
        }
        if query.grouping == Grouping::Toucher {
            stacks.cut_runtime_callees();
            caveats.add_tracing(profile);
        } else if pages.as_ref().is_some_and(|pages| pages.is_estimate()) {
            caveats.add_lost_faults(profile);
        }
        let (filters, is_live) = (query.filters.clone(), query.metric == Metric::Live);
        match names {
            Some(names) if query.grouping == Grouping::Site => {
                let blame = blame.get_or_init(|| Blame::new(profile, &filters, &stacks));
                let is_shown = |&&(_, step, amount): &&End| !(is_live && blame.is_runtimes_own(step, amount));
                caveats.merge(names.caveats_of_sites(blame, &stacks.steps, stacks.ends.iter().filter(is_shown)));
            }
            Some(names) => caveats.merge(names.caveats(&stacks.steps, stacks.ends.iter())),
            None => {}
        }
        caveats.merge(found);
        Self {
            profile,
            stacks,
            blame,
            filters,
            is_live,
            by_site,
            by_group,
            hefts_faults,
            pages,
            scanned,
            time,
            is_change,
            caveats,
        }
    }

    /// Of the stacks that passed the filters.
    pub fn total(&self) -> Amount {
        self.stacks.ends.iter().map(|end| end.2).sum()
    }

    /// Drops the sites for which `is_kept` says so. It is given each site's amount too.
    pub fn retain(&mut self, mut is_kept: impl FnMut(SiteId, Amount) -> bool) {
        self.stacks.ends.retain(|&(site, _, amount)| is_kept(site, amount));
    }

    /// The rows of a scan whose stacks passed the filters.
    pub fn scan_rows(&self) -> impl Iterator<Item = &ScanRow> {
        let is_kept = self.stacks.kept_sites(self.profile);
        let rows = self.scanned.iter().flat_map(|scanned| scanned.rows.iter().map(|row| (scanned.site_of(row), row)));
        rows.filter_map(move |(site, row)| is_kept[site].then_some(row))
    }

    /// What the filters have left of each site's stack, as names from the root. It is for the paths of a scan.
    pub fn names_by_site(&self) -> Column<SiteId, Vec<&'a str>> {
        let mut names = self.by_site.map(|_| Vec::new());
        for &(site, end, _) in &self.stacks.ends {
            names[site]
                .extend(self.stacks.outwards(end).map(|step| function_at(self.profile, self.stacks.steps[step].1)));
            names[site].reverse();
        }
        names
    }

    /// Drops those of [`Self::scan_rows`] for which `is_kept` says so.
    pub fn retain_scan_rows(&mut self, mut is_kept: impl FnMut(&ScanRow) -> bool) {
        let kept = Vec::from_iter(self.scan_rows().filter(|row| is_kept(row)).copied());
        let Some(scanned) = &mut self.scanned else { return };
        let mut by_site = self.by_site.map(|_| Amount::default());
        for row in &kept {
            by_site[scanned.site_of(row)] += row.amount;
        }
        (scanned.rows, self.stacks) = (kept, self.stacks.with_amounts(&by_site));
    }

    /// Drops the blocks that a runtime keeps for itself, and returns their sum.
    pub fn take_runtimes_own(&mut self) -> Amount {
        let blame = self.blame.get_or_init(|| Blame::new(self.profile, &self.filters, &self.stacks));
        let own = self.stacks.ends.extract_if(.., |&mut (_, step, amount)| blame.is_runtimes_own(step, amount));
        own.map(|(.., amount)| amount).sum()
    }

    /// Each stack charged to a line of the user's own code, which `depth` callers tell apart. `unit` ranks the lines.
    pub fn sites(&self, depth: usize, unit: Unit) -> Vec<CallPath> {
        let blame = self.blame.get_or_init(|| Blame::new(self.profile, &self.filters, &self.stacks));
        let row = |place, via, amount| site_row(self.profile, place, via, amount);
        let paths = blame.charge(self.profile, &self.stacks, self.is_live, depth, unit).into_iter().map(|charged| {
            let callers = charged.callers.iter().map(|&place| row(place, None, Amount::default())).collect();
            CallPath { site: row(charged.line.0, charged.via, charged.amount), callers }
        });
        paths.collect()
    }

    pub fn section(&self, unit: Unit) -> Section {
        let sites = self.sites(0, unit).into_iter().map(|path| path.site).collect();
        Section { total: self.total(), time: self.time, sites }
    }

    /// The kinds of the faults whose stacks passed the filters, in the order of [`FaultKind::ALL`].
    pub fn by_kind(&self) -> Vec<(FaultKind, Amount)> {
        let is_kept = self.stacks.kept_sites(self.profile);
        let mut kinds = FaultKind::ALL.map(|kind| (kind, Amount::default())).to_vec();
        for (group, &amount) in self.profile.fault_groups.values().zip(self.by_group.values()) {
            if is_kept[group.site] {
                kinds[group.kind as usize].1 += amount;
            }
        }
        kinds.retain(|(_, amount)| amount.samples != 0);
        kinds
    }
}
