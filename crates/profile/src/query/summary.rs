//! The one-screen answer: the peak, what was left, and the busiest sites, each charged to the user's own code.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::blame::{Choice, choices, ranks};
use super::faults::{self, SelectedFaults};
use super::measure::{measure, selected_processes, selected_threads};
use super::missing_names::Nameless;
use super::stacks::{End, Place, Sieve, StepId};
use super::{Filters, Metric, Moment, Quality, QueryError, Selection, Unit, percent};
use crate::{Amount, Column, FaultKind, GroupId, LocationId, Owner, Profile, Run, SiteId};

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
    pub quality: Quality,
}

pub struct FaultSummary {
    /// The program's own, with sites by their number of faults.
    pub section: Section,
    /// The most frequent first.
    pub kinds: Vec<(FaultKind, Amount)>,
    /// Those that heft's library caused, which the others leave out.
    pub hefts: Amount,
}

pub struct Section {
    pub total: Amount,
    pub time: Option<Duration>,
    /// The greatest first.
    pub sites: Vec<SiteRow>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteRow {
    pub function: String,
    /// The file and the line.
    pub source: Option<(String, u32)>,
    pub library: Option<String>,
    /// The allocation wrapper that the function called, such as `xmalloc`.
    pub wrapper: Option<String>,
    pub amount: Amount,
}

impl Section {
    /// `unit` is what sites are ranked by.
    pub(super) fn new(sieve: &Sieve<'_>, by_site: &Column<SiteId, Amount>, unit: Unit) -> Self {
        let stacks = sieve.apply(by_site);
        Self::of_ends(sieve.profile, &choices(sieve.profile, &ranks(sieve), &stacks), &stacks.ends, unit)
    }

    fn of_ends(profile: &Profile, choices: &Column<StepId, Choice>, ends: &[End], unit: Unit) -> Self {
        let mut sites = charge(profile, choices, ends);
        let rank = |row: &SiteRow| Reverse(unit.of(row.amount));
        sites.sort_by(|a, b| (rank(a), &a.function, &a.source).cmp(&(rank(b), &b.function, &b.source)));
        Self { total: ends.iter().map(|end| end.2).sum(), time: None, sites }
    }

    /// A site's share of the section.
    pub fn percent(&self, site: &SiteRow, unit: Unit) -> f64 {
        percent(unit.of(site.amount), unit.of(self.total))
    }
}

impl Summary {
    /// The share of all blocks that were temporary.
    pub fn temporary_percent(&self) -> f64 {
        percent(self.temporary.block_parts, self.allocated.total.block_parts)
    }

    pub fn new(profile: &Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        let measure = |metric: Metric, at: Moment| {
            let from = selection.from.filter(|_| !metric.is_level() || at == Moment::Peak);
            measure(profile, metric, &Selection { at, from, ..selection.clone() })
        };
        // `heft record` ends with a summary, so stacks are sifted once for all sections, while others measure those.
        let ((stacks, choices), (peak, end, mapped), (allocated, temporary, by_group)) = std::thread::scope(|scope| {
            let levels = scope.spawn(|| {
                let live = |at: Moment| measure(Metric::Live, at);
                (live(Moment::Peak), live(Moment::End), measure(Metric::Mapped, Moment::Peak))
            });
            let flows = scope.spawn(|| {
                let by_group = profile.run.tracing.map(|_| SelectedFaults::new(profile, selection)?.amounts());
                (measure(Metric::Allocated, Moment::End), measure(Metric::Temporary, Moment::End), by_group.transpose())
            });
            let sieve = Sieve::new(profile, filters);
            let stacks = sieve.apply_to_all();
            let choices = choices(profile, &ranks(&sieve), &stacks);
            ((stacks, choices), join(levels), join(flows))
        });
        let (nameless, mut quality) = (Nameless::new(profile, &stacks), Quality::of_recording(profile));
        let (peak, end, allocated, mapped) = (peak?, end?, allocated?, mapped?);
        let section =
            |ends: &[End], unit: Unit, time| Section { time, ..Section::of_ends(profile, &choices, ends, unit) };
        let at_peak = stacks.ends_for(&peak.by_site);
        quality.add_samples(profile, "the peak", at_peak.iter().map(|end| end.2).sum::<Amount>().samples);
        let mut noted = |ends: Vec<End>, unit: Unit, time| {
            nameless.add_notes(&ends, &mut quality);
            section(&ends, unit, time)
        };
        let peak = noted(at_peak, Unit::Bytes, peak.time);
        let end = noted(stacks.ends_for(&end.by_site), Unit::Bytes, end.time);
        let allocated = noted(stacks.ends_for(&allocated.by_site), Unit::Count, None);
        let faults = by_group?.map(|mut by_group| {
            let own = profile.fault_groups.iter().filter(|(_, group)| group.owner == Owner::Heft);
            let hefts = own.map(|(id, _)| std::mem::take(&mut by_group[id])).sum();
            let section = noted(stacks.ends_for(&faults::by_site(profile, &by_group)), Unit::Count, None);
            FaultSummary { section, kinds: kinds(profile, &by_group, &stacks.kept_sites(profile)), hefts }
        });
        let mapped = section(&stacks.ends_for(&mapped.by_site), Unit::Bytes, mapped.time);
        let temporary = stacks.ends_for(&temporary?.by_site).iter().map(|end| end.2).sum();
        let selected = selected_processes(profile, selection)?;
        let processes = profile.processes.iter().filter(|&(id, _)| selected[id]);
        let largest = processes
            .filter_map(|(id, process)| Some((heft_model::peak::of_rss(process, selection.from, selection.to)?, id)))
            .max();
        let is_part = selection.from.or(selection.to).is_some();
        Ok(Self {
            run: profile.run.clone(),
            processes: selected.values().filter(|&&is_selected| is_selected).count(),
            threads: selected_threads(profile, selection)?.values().filter(|&&is_selected| is_selected).count(),
            have_all_ended: profile.processes.iter().all(|(id, process)| !selected[id] || process.ended.is_some()),
            peak,
            end,
            allocated,
            temporary,
            mapped,
            faults,
            peak_rss: largest.map(|(bytes, id)| (profile.process_labels()[id].clone(), bytes)),
            may_rss_be_higher: largest.is_some_and(|(_, id)| is_part || profile.processes[id].may_have_hidden_peak()),
            quality,
        })
    }
}

fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The most frequent first.
fn kinds(
    profile: &Profile,
    by_group: &Column<GroupId, Amount>,
    is_kept: &Column<SiteId, bool>,
) -> Vec<(FaultKind, Amount)> {
    let mut kinds = FaultKind::ALL.map(|kind| (kind, Amount::default())).to_vec();
    for (id, group) in profile.fault_groups.iter().filter(|(_, group)| is_kept[group.site]) {
        kinds[group.kind as usize].1 += by_group[id];
    }
    kinds.retain(|(_, amount)| amount.samples != 0);
    kinds.sort_by_key(|(_, amount)| Reverse(amount.samples));
    kinds
}

fn charge(profile: &Profile, choices: &Column<StepId, Choice>, ends: &[End]) -> Vec<SiteRow> {
    let mut by_place: FxHashMap<(Place, Option<LocationId>), Amount> = FxHashMap::default();
    for &(_, step, amount) in ends {
        *by_place.entry((choices[step].place, choices[step].wrapper)).or_default() += amount;
    }
    // Several instructions may be one line.
    let mut by_line: FxHashMap<_, Amount> = FxHashMap::default();
    let function_at = |location: LocationId| &*profile.names[profile.locations[location].function];
    for ((place, wrapper), amount) in by_place {
        let key = match place {
            Place::Marker(marker) => (marker.name(), None, None),
            Place::Location(id) => {
                let location = &profile.locations[id];
                let source = location.file.map(|file| (&*profile.names[file], location.line));
                (function_at(id), source, Some(profile.libraries[location.library].name()))
            }
        };
        *by_line.entry((key, wrapper.map(function_at))).or_default() += amount;
    }
    let rows = by_line.into_iter().map(|(((function, source, library), wrapper), amount)| SiteRow {
        function: function.into(),
        source: source.map(|(file, line)| (file.into(), line)),
        library: library.map(Into::into),
        wrapper: wrapper.map(Into::into),
        amount,
    });
    rows.collect()
}
