//! Bringing a snapshot up to a moment that it does not describe: by the faults since, by what each site still holds, and
//! last by the kernel's counts.

use std::time::Duration;

use heft_model::{
    Amount, Category, Column, Detail, FaultGroup, FaultKind, Owner, PageRow, Pages, Profile, SharablePages, SiteId,
};
use rustc_hash::FxHashMap;

use super::ProcessPages;
use super::series::{Bounds, Choice, Fit, cached, tolerance};
use crate::measure::events::{self, Sum};
use crate::selection::nanoseconds;
use crate::{Moment, QueryError, SelectedFaults, Selection};

/// The live bytes of each site, and its mapped bytes.
type Held = [Column<SiteId, Amount>; 2];

pub struct Estimator<'a> {
    profile: &'a Profile,
    by_toucher: bool,
    /// For the last moment that was asked for. `None` is each process's own end.
    held: Option<(Option<Duration>, Held)>,
}

impl<'a> Estimator<'a> {
    pub fn new(profile: &'a Profile, by_toucher: bool) -> Self {
        Self { profile, by_toucher, held: None }
    }

    /// RSS may have fallen since the earlier snapshot. That is still the better start if the frees account for the fall.
    pub fn pages(&mut self, &Choice { snapshot, time, fit, earlier }: &Choice) -> Result<ProcessPages, QueryError> {
        let chosen = self.bring_up_to(snapshot, time, fit)?;
        let other = earlier.filter(|_| chosen.unattributed > 0).map(|index| self.bring_up_to(index, time, fit));
        Ok(other.transpose()?.filter(|other| other.unattributed < chosen.unattributed).unwrap_or(chosen))
    }

    fn bring_up_to(&mut self, index: usize, time: Duration, fit: Fit) -> Result<ProcessPages, QueryError> {
        let (profile, stored) = (self.profile, self.profile.history.pages(index)?);
        let unexplained = stored.rows.iter().find(|row| row.category == Category::Unexplained).map(|row| row.site);
        let mut pages = ProcessPages {
            snapshot: profile.snapshots[index],
            facts: profile.snapshot_facts(index).copied(),
            estimated_at: None,
            changed: 0,
            unattributed: 0,
            rows: if self.by_toucher { stored.by_toucher } else { stored.rows },
            sharable: stored.sharable,
            shares: Vec::new(),
        };
        let before = pages.resident();
        let has_faults = profile.run.tracing.is_some() && pages.snapshot.time >= profile.run.detail_from;
        if matches!(fit, Fit::Stale | Fit::Other(_)) && has_faults && pages.snapshot.time < time {
            self.add_faults(&mut pages, time)?;
        }
        let bounds = match (fit, pages.facts) {
            (Fit::Other(bounds), _) => {
                pages.estimated_at = Some(time);
                Some(bounds)
            }
            (_, Some(facts)) if pages.is_modelled() => Some(Bounds { low: facts.rss, high: facts.rss }),
            _ => None,
        };
        if pages.estimated_at.is_some() && !self.by_toucher && time >= profile.run.detail_from {
            let is_end = profile.processes[pages.snapshot.process].ended.is_some_and(|ended| time >= ended);
            pages.cap(self.held(Some(time).filter(|&time| !is_end && time < profile.run.duration))?);
        }
        if let Some((bounds, site)) = bounds.zip(unexplained) {
            pages.fit(bounds, site);
        }
        pages.changed = pages.resident().abs_diff(before).max(pages.unattributed);
        Ok(pages)
    }

    fn held(&mut self, time: Option<Duration>) -> Result<&Held, QueryError> {
        let held = match self.held.take().filter(|(known, _)| *known == time) {
            Some((_, held)) => held,
            None => {
                let selection = Selection { at: time.map_or(Moment::End, Moment::Time), ..Selection::default() };
                let measure = |sum| events::measure(self.profile, sum, &selection).map(|found| found.by_site);
                [measure(Sum::Heap)?, measure(Sum::Mappings)?]
            }
        };
        Ok(&self.held.insert((time, held)).1)
    }

    /// Adds the pages that faulted in between the snapshot and `time`.
    fn add_faults(&self, pages: &mut ProcessPages, time: Duration) -> Result<(), QueryError> {
        let (profile, process) = (self.profile, pages.snapshot.process);
        let mut faults = SelectedFaults::new(profile, &Selection::default())?;
        faults.range = nanoseconds(pages.snapshot.time)..nanoseconds(time).saturating_add(1);
        let mut places: FxHashMap<_, _> = pages
            .rows
            .iter()
            .enumerate()
            .map(|(place, row)| ((row.category, row.detail, row.sharable), place))
            .collect();
        let unknown_pages = pages.facts.map(|_| pages.add_unknown_sharable());
        for (id, tally) in faults.tallies()?.iter().filter(|(_, tally)| tally.count > 0) {
            let group = &profile.fault_groups[id];
            let adds_nothing = matches!(group.kind, FaultKind::ZeroPage | FaultKind::CopyOnWrite | FaultKind::Other);
            if adds_nothing || profile.process_of(group.site) != process {
                continue;
            }
            let is_cached = matches!(group.kind, FaultKind::PageCacheHit | FaultKind::FileBackedIn);
            let sharable = unknown_pages.filter(|_| is_cached);
            let (category, detail) = self.holder_of(group, sharable.is_some(), pages);
            let place = *places.entry((category, detail, sharable)).or_insert_with(|| {
                let marked = pages.rows.iter().find(|row| row.category == category && pages.facts.is_none());
                let site =
                    if let Detail::Site(site) = detail { site } else { marked.map_or(group.site, |row| row.site) };
                pages.rows.push(PageRow { sharable, ..PageRow::new(category, detail, site, Pages::default()) });
                pages.rows.len() - 1
            });
            let resident = group.size.saturating_mul(tally.count);
            let huge = if group.kind == FaultKind::HugePage { resident } else { 0 };
            pages.rows[place].pages += Pages { resident, huge, ..Pages::default() };
            pages.estimated_at = Some(time);
        }
        Ok(())
    }

    fn holder_of(&self, group: &FaultGroup, is_cached: bool, pages: &ProcessPages) -> (Category, Detail) {
        let is_inherited = |site| self.profile.process_of(site) != pages.snapshot.process;
        let touched = |category| (category, Detail::Site(group.site));
        match group.owner {
            _ if self.by_toucher => touched(Category::Touched),
            Owner::Mapping(site) if is_cached && is_inherited(site) => touched(Category::SharedMemory),
            Owner::Mapping(site) if is_cached => (Category::SharedMemory, Detail::Site(site)),
            Owner::Block(site) | Owner::Mapping(site) if is_inherited(site) => (Category::Inherited, Detail::None),
            Owner::Block(site) => (Category::Blocks, Detail::Site(site)),
            Owner::Mapping(site) => (Category::Mappings, Detail::Site(site)),
            Owner::File => (Category::Files, Detail::File(group.file)),
            Owner::Variables => (Category::Files, Detail::None),
            Owner::Stack => (Category::Stacks, Detail::None),
            Owner::Heft => (Category::Heft, Detail::None),
            Owner::Allocator | Owner::Unknown if pages.facts.is_some() => touched(Category::Touched),
            Owner::Allocator | Owner::Unknown => (Category::Unexplained, Detail::None),
        }
    }
}

impl ProcessPages {
    /// For pages of files and shared memory whose offsets are not known.
    fn add_unknown_sharable(&mut self) -> u32 {
        self.sharable.push(SharablePages { object: u64::MAX, ..SharablePages::default() });
        self.sharable.len() as u32 - 1
    }

    /// Some pages may have been given back since. So a site is capped at its live or mapped bytes.
    fn cap(&mut self, held: &Held) {
        let mut left = FxHashMap::default();
        for row in self.rows.iter_mut().filter(|row| row.category.has_requests()) {
            let Pages { resident, shared, huge, swapped, requested } = &mut row.pages;
            *requested = 0;
            let left = left.entry((row.category, row.site)).or_insert_with(|| {
                *requested = held[usize::from(row.category == Category::Mappings)][row.site].bytes.max(0) as u64;
                *requested
            });
            for bytes in [&mut *resident, shared, huge, swapped] {
                *bytes = (*bytes).min(*left);
            }
            *left -= *resident;
        }
    }

    /// Scales the rows down to the kernel's counts, or adds what they lack to the unexplained `site`.
    fn fit(&mut self, Bounds { low, high }: Bounds, site: SiteId) {
        let (unknown_pages, has_shared_memory) =
            (self.add_unknown_sharable(), self.rows.iter().any(|row| row.category == Category::SharedMemory));
        for (is_cached, low, high, slack) in
            [(false, low.anonymous, high.anonymous, tolerance(low)), (true, cached(low), cached(high), tolerance(low))]
        {
            let is_of_kind = |row: &&mut PageRow| {
                row.sharable.is_some_and(|at| !self.sharable[at as usize].is_forked()) == is_cached
            };
            let mut rows = Vec::from_iter(self.rows.iter_mut().filter(is_of_kind));
            let found = rows.iter().map(|row| row.pages.resident).fold(0, u64::saturating_add);
            if found > high.saturating_add(slack) {
                for Pages { resident, shared, huge, .. } in rows.iter_mut().map(|row| &mut row.pages) {
                    for bytes in [resident, shared, huge] {
                        *bytes = (u128::from(*bytes) * u128::from(high) / u128::from(found)) as u64;
                    }
                }
                self.unattributed += if is_cached { 0 } else { found - high };
            } else if found.saturating_add(slack) < low {
                let category = match is_cached {
                    true if has_shared_memory => Category::SharedMemory,
                    true => Category::Files,
                    false => Category::Unexplained,
                };
                let row =
                    PageRow::new(category, Detail::None, site, Pages { resident: low - found, ..Pages::default() });
                self.rows.push(PageRow { sharable: is_cached.then_some(unknown_pages), ..row });
                self.unattributed += if is_cached { 0 } else { low - found };
            }
        }
    }
}
