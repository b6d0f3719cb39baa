//! Choosing the snapshots that answer for a moment, and bringing a stale last one up to date.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::measure::{check_in_recording, measure, selected_processes};
use super::{Metric, Moment, Quality, QueryError, SelectedFaults, Selection};
use crate::{Amount, Column, Detail, FaultKind, Holder, Holding, Owner, Pages, ProcessId, Profile, SiteId, Snapshot};

/// What one process had in RAM.
pub(super) struct View {
    pub snapshot: Snapshot,
    /// If the faults since the snapshot have been added: the time that it then stands for.
    pub estimated_at: Option<Duration>,
    pub holdings: Vec<Holding>,
}

pub(super) struct Views {
    pub all: Vec<View>,
    /// The moment that was asked for. `None` is each process's own end.
    pub moment: Option<Duration>,
    /// Processes that were alive then, and have no snapshot.
    pub unseen: usize,
}

impl View {
    pub fn time(&self) -> Duration {
        self.estimated_at.unwrap_or(self.snapshot.time)
    }

    pub fn resident(&self) -> u64 {
        self.holdings.iter().fold(0, |sum, holding| sum.saturating_add(holding.pages.resident))
    }
}

struct Chooser<'a> {
    profile: &'a Profile,
    selected: Column<ProcessId, bool>,
    /// The indices of each process's snapshots, in order of time.
    snapshots: Column<ProcessId, Vec<usize>>,
}

pub(super) fn views(profile: &Profile, selection: &Selection) -> Result<Views, QueryError> {
    if profile.snapshots.is_empty() {
        return Err(QueryError::NoSnapshots);
    }
    let mut snapshots = profile.processes.map(|_| Vec::new());
    profile.snapshots.iter().enumerate().for_each(|(index, snapshot)| snapshots[snapshot.process].push(index));
    let chooser = Chooser { profile, selected: selected_processes(profile, selection)?, snapshots };
    match (selection.at, selection.to.filter(|&to| to < profile.run.duration)) {
        (Moment::Time(time), _) | (Moment::End, Some(time)) => {
            check_in_recording(profile, time).and_then(|()| chooser.at(time))
        }
        (Moment::End, None) => chooser.at_ends(),
        (Moment::Peak, _) => chooser.at_peak(selection),
    }
}

impl Chooser<'_> {
    fn processes(&self) -> impl Iterator<Item = ProcessId> {
        self.profile.processes.ids().filter(|&id| self.selected[id])
    }

    fn end_of(&self, process: ProcessId) -> Duration {
        self.profile.processes[process].ended.unwrap_or(self.profile.run.duration)
    }

    fn view(&self, index: usize) -> Result<View, QueryError> {
        let holdings = self.profile.history.holdings(index)?;
        Ok(View { snapshot: self.profile.snapshots[index], estimated_at: None, holdings })
    }

    fn count_unseen(&self, processes: impl Iterator<Item = ProcessId>) -> usize {
        processes.filter(|&id| self.snapshots[id].is_empty() && !self.profile.processes[id].rss.is_empty()).count()
    }

    fn at_ends(&self) -> Result<Views, QueryError> {
        Ok(Views { all: self.last_views(|_| true)?, moment: None, unseen: self.count_unseen(self.processes()) })
    }

    /// Each process's latest snapshot by then, or failing that its first.
    fn at(&self, time: Duration) -> Result<Views, QueryError> {
        let living =
            || self.processes().filter(|&id| (self.profile.processes[id].started..=self.end_of(id)).contains(&time));
        let latest = |id: ProcessId| {
            let taken = self.snapshots[id].partition_point(|&index| self.profile.snapshots[index].time <= time);
            self.snapshots[id].get(taken.saturating_sub(1)).copied()
        };
        let all = living().filter_map(latest).map(|index| self.view(index)).collect::<Result<_, _>>()?;
        Ok(Views { all, moment: Some(time), unseen: self.count_unseen(living()) })
    }

    /// The moment at which the snapshots, and the estimates for processes that died, add up to the most.
    fn at_peak(&self, selection: &Selection) -> Result<Views, QueryError> {
        let mut estimates = self.last_views(|last| !last.is_at_exit)?;
        estimates.retain(|view| view.estimated_at.is_some());
        let taken = self.profile.snapshots.iter().filter(|snapshot| self.selected[snapshot.process]);
        let mut steps: Vec<(Duration, ProcessId, Option<u64>)> =
            taken.map(|snapshot| (snapshot.time, snapshot.process, Some(snapshot.resident))).collect();
        steps.extend(estimates.iter().map(|view| (view.time(), view.snapshot.process, Some(view.resident()))));
        steps.extend(self.processes().map(|id| (self.end_of(id), id, None)));
        steps.sort_by_key(|&(time, ..)| time);

        let range = selection.from.unwrap_or_default()..=selection.to.unwrap_or(Duration::MAX);
        let (mut held, mut sum, mut best) = (self.selected.map(|_| 0), 0_u64, (0, *range.start()));
        for (time, process, bytes) in steps {
            sum =
                sum.wrapping_sub(std::mem::replace(&mut held[process], bytes.unwrap_or(0))).wrapping_add(held[process]);
            if sum > best.0 && bytes.is_some() && range.contains(&time) {
                best = (sum, time);
            }
        }
        let mut views = self.at(best.1)?;
        for estimate in estimates.into_iter().filter(|estimate| estimate.time() == best.1) {
            views.all.retain(|view| view.snapshot.process != estimate.snapshot.process);
            views.all.push(estimate);
        }
        Ok(views)
    }

    /// The last snapshot of each process, with the faults that followed it unless it was taken at an exit.
    fn last_views(&self, is_wanted: impl Fn(&Snapshot) -> bool) -> Result<Vec<View>, QueryError> {
        let last = self.processes().filter_map(|id| self.snapshots[id].last().copied());
        let wanted = last.filter(|&index| is_wanted(&self.profile.snapshots[index]));
        let mut views: Vec<View> = wanted.map(|index| self.view(index)).collect::<Result<_, _>>()?;
        if self.profile.run.tracing.is_some() && views.iter().any(|view| !view.snapshot.is_at_exit) {
            let held = |metric| measure(self.profile, metric, &Selection::default()).map(|found| found.by_site);
            let held = [held(Metric::Live)?, held(Metric::Mapped)?];
            views
                .iter_mut()
                .filter(|view| !view.snapshot.is_at_exit)
                .try_for_each(|view| self.add_faults(view, &held))?;
        }
        Ok(views)
    }

    /// `held` is what each site has live and mapped at the end, which it cannot have more than in RAM.
    fn add_faults(&self, view: &mut View, held: &[Column<SiteId, Amount>; 2]) -> Result<(), QueryError> {
        let (profile, process) = (self.profile, view.snapshot.process);
        let mut faults = SelectedFaults::new(profile, &Selection::default())?;
        faults.range.start = view.snapshot.time.as_nanos() as u64;
        let mut places: FxHashMap<_, _> =
            view.holdings.iter().enumerate().map(|(place, row)| ((row.holder, row.detail), place)).collect();
        for (id, tally) in faults.tallies()?.iter().filter(|(_, tally)| tally.count > 0) {
            let group = &profile.fault_groups[id];
            let adds_nothing = matches!(group.kind, FaultKind::ZeroPage | FaultKind::CopyOnWrite | FaultKind::Other);
            if adds_nothing || profile.process_of(group.site) != process {
                continue;
            }
            let key = match group.owner {
                Owner::Block(site) | Owner::Mapping(site) if profile.process_of(site) != process => {
                    (Holder::Inherited, Detail::None)
                }
                Owner::Block(site) => (Holder::Blocks, Detail::Site(site)),
                Owner::Mapping(site) => (Holder::Mappings, Detail::Site(site)),
                Owner::File => (Holder::Files, Detail::File(group.file)),
                Owner::Variables => (Holder::Files, Detail::None),
                Owner::Stack => (Holder::Stacks, Detail::None),
                Owner::Heft => (Holder::Heft, Detail::None),
                Owner::Allocator | Owner::Unknown => (Holder::Unexplained, Detail::None),
            };
            let site = match key {
                (_, Detail::Site(site)) => site,
                (holder, _) => view.holdings.iter().find(|row| row.holder == holder).map_or(group.site, |row| row.site),
            };
            let place = *places.entry(key).or_insert_with(|| {
                view.holdings.push(Holding { holder: key.0, detail: key.1, site, pages: Pages::default() });
                view.holdings.len() - 1
            });
            let resident = group.size.saturating_mul(tally.count);
            let huge = if group.kind == FaultKind::HugePage { resident } else { 0 };
            view.holdings[place].pages += Pages { resident, huge, ..Pages::default() };
            view.estimated_at = Some(self.end_of(process));
        }
        for row in view.holdings.iter_mut().filter(|row| view.estimated_at.is_some() && row.holder.marker().is_none()) {
            let Pages { resident, shared, huge, swapped, requested } = &mut row.pages;
            *requested = held[usize::from(row.holder == Holder::Mappings)][row.site].bytes.max(0) as u64;
            [resident, shared, huge, swapped].into_iter().for_each(|bytes| *bytes = (*bytes).min(*requested));
        }
        Ok(())
    }
}

impl Views {
    pub fn by_site(&self, profile: &Profile) -> Column<SiteId, Amount> {
        let mut by_site = profile.sites.map(|_| Amount::default());
        let holdings = self.all.iter().flat_map(|view| &view.holdings).filter(|holding| holding.pages.resident > 0);
        holdings.for_each(|holding| by_site[holding.site] += Amount::exact(holding.pages.resident, 1));
        by_site
    }

    /// How long before the moment the oldest of them was taken.
    pub fn age(&self, profile: &Profile) -> Duration {
        let end = |view: &View| profile.processes[view.snapshot.process].ended.unwrap_or(profile.run.duration);
        let age = |view: &View| match self.moment {
            None if view.snapshot.is_at_exit => Duration::ZERO,
            moment => moment.unwrap_or_else(|| end(view)).abs_diff(view.snapshot.time),
        };
        self.all.iter().map(age).max().unwrap_or_default()
    }

    pub fn is_estimate(&self) -> bool {
        self.all.iter().any(|view| view.estimated_at.is_some())
    }

    /// What bears on any answer that is made of them.
    pub fn add_caveats(&self, profile: &Profile, quality: &mut Quality) {
        quality.sample_period = quality.sample_period.max(profile.run.scale.period());
        if self.all.len() > 1 {
            let count = self.all.len();
            quality.add_note(format!("this is the sum over {count} processes, so pages that they share count more than once; choose one with --pid"));
        }
        if self.unseen > 0 {
            quality.add_note(format!(
                "{} processes are left out: they have no snapshot, being brief or not seen by the library",
                self.unseen
            ));
        }
    }

    /// For a table, which has no words of its own for these.
    pub fn add_provenance(&self, profile: &Profile, quality: &mut Quality) {
        let age = self.age(profile).as_millis();
        if self.is_estimate() {
            quality.add_warning(format!(
                "this is an estimate, from a snapshot that was {age} ms old and the page faults since"
            ));
        } else if age > 0 {
            quality.add_note(format!("the snapshot shown was taken {age} ms from that moment"));
        }
    }
}
