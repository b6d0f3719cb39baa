//! Choosing the snapshots that answer for a moment, and bringing a stale last one up to date.

use std::time::Duration;

use heft_model::{
    Amount, Column, Detail, FaultKind, Holder, Holding, Owner, Pages, ProcessId, Profile, SiteId, Snapshot, peak,
};
use rustc_hash::FxHashMap;

use super::Measurement;
use super::events::{self, Sum};
use crate::selection::check_in_recording;
use crate::{Cause, Caveats, Moment, QueryError, SelectedFaults, Selection};

/// What some processes had in RAM at one moment.
pub struct ResidentPages {
    pub processes: Vec<ProcessPages>,
    /// The moment that was asked for. `None` is each process's own end.
    pub moment: Option<Duration>,
    /// How far from that moment the furthest snapshot was taken.
    pub age: Duration,
    /// Processes that were alive then, and have no snapshot.
    unseen: usize,
}

/// What one process had in RAM.
pub struct ProcessPages {
    pub snapshot: Snapshot,
    /// If the faults since the snapshot have been added: the time that it then stands for.
    estimated_at: Option<Duration>,
    pub holdings: Vec<Holding>,
}

pub(super) fn measure(profile: &Profile, selection: &Selection) -> Result<Measurement, QueryError> {
    let pages = ResidentPages::new(profile, selection)?;
    let (mut by_site, base) = (pages.by_site(profile), selection.level_base());
    if let Some(base) = base {
        let earlier = ResidentPages::new(profile, &Selection { at: Moment::Time(base), ..selection.clone() })?;
        for (site, &amount) in earlier.by_site(profile).iter() {
            by_site[site] += -amount;
        }
    }
    Ok(Measurement {
        by_site,
        time: pages.moment,
        is_change: base.is_some(),
        pages: Some(pages),
        ..Measurement::default()
    })
}

impl ProcessPages {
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

impl Chooser<'_> {
    fn processes(&self) -> impl Iterator<Item = ProcessId> {
        self.profile.processes.ids().filter(|&id| self.selected[id])
    }

    fn end_of(&self, process: ProcessId) -> Duration {
        self.profile.processes[process].ended.unwrap_or(self.profile.run.duration)
    }

    fn pages_of(&self, index: usize) -> Result<ProcessPages, QueryError> {
        let holdings = self.profile.history.holdings(index)?;
        Ok(ProcessPages { snapshot: self.profile.snapshots[index], estimated_at: None, holdings })
    }

    fn count_unseen(&self, processes: impl Iterator<Item = ProcessId>) -> usize {
        processes.filter(|&id| self.snapshots[id].is_empty() && !self.profile.processes[id].rss.is_empty()).count()
    }

    fn at_ends(&self) -> Result<ResidentPages, QueryError> {
        Ok(ResidentPages {
            processes: self.last_pages(|_| true)?,
            moment: None,
            age: Duration::ZERO,
            unseen: self.count_unseen(self.processes()),
        })
    }

    /// Each process's latest snapshot by then, or failing that its first.
    fn at(&self, time: Duration) -> Result<ResidentPages, QueryError> {
        let living =
            || self.processes().filter(|&id| (self.profile.processes[id].started..=self.end_of(id)).contains(&time));
        let latest = |id: ProcessId| {
            let taken = self.snapshots[id].partition_point(|&index| self.profile.snapshots[index].time <= time);
            self.snapshots[id].get(taken.saturating_sub(1)).copied()
        };
        let processes = living().filter_map(latest).map(|index| self.pages_of(index)).collect::<Result<_, _>>()?;
        Ok(ResidentPages { processes, moment: Some(time), age: Duration::ZERO, unseen: self.count_unseen(living()) })
    }

    /// The moment at which the snapshots, and the estimates for processes that died, add up to the most.
    fn at_peak(&self, selection: &Selection) -> Result<ResidentPages, QueryError> {
        let mut estimates = self.last_pages(|last| !last.is_at_exit)?;
        estimates.retain(|pages| pages.estimated_at.is_some());
        let taken = self.profile.snapshots.iter().filter(|snapshot| self.selected[snapshot.process]);
        let mut steps: Vec<(Duration, ProcessId, Option<u64>)> =
            taken.map(|snapshot| (snapshot.time, snapshot.process, Some(snapshot.resident))).collect();
        steps.extend(estimates.iter().map(|pages| (pages.time(), pages.snapshot.process, Some(pages.resident()))));
        steps.extend(self.processes().map(|id| (self.end_of(id), id, None)));
        steps.sort_by_key(|&(time, ..)| time);

        let range = selection.from.unwrap_or_default()..=selection.to.unwrap_or(Duration::MAX);
        let (mut held, mut sum, mut levels) = (self.selected.map(|_| 0), 0_u64, vec![(0, *range.start())]);
        for (time, process, bytes) in steps {
            let before = std::mem::replace(&mut held[process], bytes.unwrap_or(0));
            sum = sum.wrapping_sub(before).wrapping_add(held[process]);
            levels.extend((bytes.is_some() && range.contains(&time)).then_some((sum, time)));
        }
        let time = peak::of_series(levels).map_or(*range.start(), |(_, time)| time);
        let mut chosen = self.at(time)?;
        for estimate in estimates.into_iter().filter(|estimate| estimate.time() == time) {
            chosen.processes.retain(|pages| pages.snapshot.process != estimate.snapshot.process);
            chosen.processes.push(estimate);
        }
        Ok(chosen)
    }

    /// The last snapshot of each process, with the faults that followed it unless it was taken at an exit.
    fn last_pages(&self, is_wanted: impl Fn(&Snapshot) -> bool) -> Result<Vec<ProcessPages>, QueryError> {
        let last = self.processes().filter_map(|id| self.snapshots[id].last().copied());
        let wanted = last.filter(|&index| is_wanted(&self.profile.snapshots[index]));
        let mut chosen: Vec<ProcessPages> = wanted.map(|index| self.pages_of(index)).collect::<Result<_, _>>()?;
        if self.profile.run.tracing.is_some() && chosen.iter().any(|pages| !pages.snapshot.is_at_exit) {
            let held = |sum| events::measure(self.profile, sum, &Selection::default()).map(|found| found.by_site);
            let held = [held(Sum::Heap)?, held(Sum::Mappings)?];
            for pages in chosen.iter_mut().filter(|pages| !pages.snapshot.is_at_exit) {
                self.add_faults(pages, &held)?;
            }
        }
        Ok(chosen)
    }

    /// Adds the pages that faulted in after the snapshot.
    ///
    /// Some may have been given back since. So a site is capped at `held`, its live or mapped bytes at the end.
    fn add_faults(&self, pages: &mut ProcessPages, held: &[Column<SiteId, Amount>; 2]) -> Result<(), QueryError> {
        let (profile, process) = (self.profile, pages.snapshot.process);
        let mut faults = SelectedFaults::new(profile, &Selection::default())?;
        faults.range.start = pages.snapshot.time.as_nanos() as u64;
        let mut places: FxHashMap<_, _> =
            pages.holdings.iter().enumerate().map(|(place, row)| ((row.holder, row.detail), place)).collect();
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
                (holder, _) => {
                    pages.holdings.iter().find(|row| row.holder == holder).map_or(group.site, |row| row.site)
                }
            };
            let place = *places.entry(key).or_insert_with(|| {
                pages.holdings.push(Holding { holder: key.0, detail: key.1, site, pages: Pages::default() });
                pages.holdings.len() - 1
            });
            let resident = group.size.saturating_mul(tally.count);
            let huge = if group.kind == FaultKind::HugePage { resident } else { 0 };
            pages.holdings[place].pages += Pages { resident, huge, ..Pages::default() };
            pages.estimated_at = Some(self.end_of(process));
        }
        for row in pages.holdings.iter_mut().filter(|row| pages.estimated_at.is_some() && row.holder.marker().is_none())
        {
            let Pages { resident, shared, huge, swapped, requested } = &mut row.pages;
            *requested = held[usize::from(row.holder == Holder::Mappings)][row.site].bytes.max(0) as u64;
            for bytes in [resident, shared, huge, swapped] {
                *bytes = (*bytes).min(*requested);
            }
        }
        Ok(())
    }
}

impl ResidentPages {
    fn new(profile: &Profile, selection: &Selection) -> Result<Self, QueryError> {
        if profile.snapshots.is_empty() {
            return Err(QueryError::NoSnapshots);
        }
        let mut snapshots = profile.processes.map(|_| Vec::new());
        for (index, snapshot) in profile.snapshots.iter().enumerate() {
            snapshots[snapshot.process].push(index);
        }
        let chooser = Chooser { profile, selected: selection.processes(profile)?, snapshots };
        let mut pages = match (selection.at, selection.early_end(profile)) {
            (Moment::Time(time), _) | (Moment::End, Some(time)) => {
                check_in_recording(profile, time)?;
                chooser.at(time)?
            }
            (Moment::End, None) => chooser.at_ends()?,
            (Moment::Peak, _) => chooser.at_peak(selection)?,
        };
        let age = |ProcessPages { snapshot, .. }: &ProcessPages| match pages.moment {
            None if snapshot.is_at_exit => Duration::ZERO,
            moment => moment.unwrap_or_else(|| chooser.end_of(snapshot.process)).abs_diff(snapshot.time),
        };
        pages.age = pages.processes.iter().map(age).max().unwrap_or_default();
        Ok(pages)
    }

    fn by_site(&self, profile: &Profile) -> Column<SiteId, Amount> {
        let mut by_site = profile.sites.map(|_| Amount::default());
        for holding in self.holdings().filter(|holding| holding.pages.resident > 0) {
            by_site[holding.site] += Amount::exact(holding.pages.resident, 1);
        }
        by_site
    }

    pub fn holdings(&self) -> impl Iterator<Item = &Holding> {
        self.processes.iter().flat_map(|process| &process.holdings)
    }

    pub fn is_estimate(&self) -> bool {
        self.processes.iter().any(|process| process.estimated_at.is_some())
    }

    pub(crate) fn caveats(&self) -> Caveats {
        let mut caveats = Caveats::default();
        if self.processes.len() > 1 {
            caveats.note(Cause::ProcessesSummed { count: self.processes.len() });
        }
        if self.unseen > 0 {
            caveats.note(Cause::ProcessesWithoutSnapshot { count: self.unseen });
        }
        if self.is_estimate() {
            caveats.warn(Cause::ResidentEstimated { age: self.age });
        } else if self.age.as_millis() > 0 {
            caveats.note(Cause::SnapshotAge { age: self.age });
        }
        caveats
    }
}
