//! The one-screen answer: the peak, what was left, and the busiest sites, each charged to the user's own code.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::faults::{self, SelectedFaults};
use super::measure::{measure, selected_processes};
use super::stacks::{FilteredStacks, Place, Sieve, StepId};
use super::{Filters, Metric, Moment, Quality, QueryError, Selection, Unit, percent};
use crate::roles::{Role, is_wrapper_function};
use crate::{Amount, Column, FaultKind, LocationId, Owner, Profile, Run};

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
    /// That process ended without a last reading.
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

/// The frame that a stack is charged to: the innermost of those that say most to the user.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    rank: u8,
    pub place: Place,
    pub wrapper: Option<LocationId>,
}

impl Section {
    /// `unit` is what sites are ranked by.
    pub(super) fn new(profile: &Profile, ranks: &Ranks, stacks: &FilteredStacks, unit: Unit) -> Self {
        let mut sites = charge(profile, ranks, stacks);
        sites.sort_by_cached_key(|row| (Reverse(unit.of(row.amount)), row.function.clone(), row.source.clone()));
        Self { total: stacks.ends.iter().map(|end| end.2).sum(), time: None, sites }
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
        let sieve = Sieve::new(profile, filters);
        let ranks = ranks(&sieve);
        let measure = |metric: Metric, at: Moment| {
            let from = selection.from.filter(|_| !metric.is_level() || at == Moment::Peak);
            measure(profile, metric, &Selection { at, from, ..selection.clone() })
        };
        let section = |metric: Metric, at: Moment| -> Result<(Section, FilteredStacks), QueryError> {
            let measurement = measure(metric, at)?;
            let stacks = sieve.apply(&measurement.by_site);
            let unit = if metric.is_level() { Unit::Bytes } else { Unit::Count };
            Ok((Section { time: measurement.time, ..Section::new(profile, &ranks, &stacks, unit) }, stacks))
        };
        let temporary = || -> Result<Amount, QueryError> {
            Ok(match filters.drops_stacks() {
                false => measure(Metric::Temporary, Moment::End)?.by_site.values().copied().sum(),
                true => section(Metric::Temporary, Moment::End)?.0.total,
            })
        };
        // `heft record` ends with a summary, so its two halves run side by side.
        let faults = || profile.run.tracing.map(|_| FaultSummary::new(&sieve, &ranks, selection)).transpose();
        let ((allocated, faults), (peak, end, mapped, temporary)) = std::thread::scope(|scope| {
            let allocated = scope.spawn(|| (section(Metric::Allocated, Moment::End), faults()));
            let others = (
                section(Metric::Live, Moment::Peak),
                section(Metric::Live, Moment::End),
                section(Metric::Mapped, Moment::Peak),
                temporary(),
            );
            (allocated.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), others)
        });
        let ((peak, stacks_at_peak), (end, stacks_at_end)) = (peak?, end?);
        let ((allocated, all_stacks), (faults, fault_stacks)) = (allocated?, faults?.unzip());
        let mut quality = Quality::of_recording(profile);
        quality.add_samples(profile, "the peak", peak.total.samples);
        for stacks in [stacks_at_peak, stacks_at_end, all_stacks].iter().chain(&fault_stacks) {
            quality.add_missing_names(profile, stacks);
        }
        let selected = selected_processes(profile, selection)?;
        let processes = profile.processes.iter().filter(|&(id, _)| selected[id]);
        let largest = processes.filter_map(|(id, process)| Some((process.peak_rss()?, id))).max();
        Ok(Self {
            run: profile.run.clone(),
            processes: selected.values().filter(|&&is_selected| is_selected).count(),
            threads: profile.threads.values().filter(|thread| selected[thread.process]).count(),
            have_all_ended: profile.processes.iter().all(|(id, process)| !selected[id] || process.ended.is_some()),
            peak,
            end,
            allocated,
            temporary: temporary?,
            mapped: mapped?.0,
            faults,
            peak_rss: largest.map(|(bytes, id)| (profile.process_labels()[id].clone(), bytes)),
            may_rss_be_higher: largest.is_some_and(|(_, id)| profile.processes[id].may_have_hidden_peak()),
            quality,
        })
    }
}

impl FaultSummary {
    fn new(sieve: &Sieve<'_>, ranks: &Ranks, selection: &Selection) -> Result<(Self, FilteredStacks), QueryError> {
        let profile = sieve.profile;
        let mut by_group = SelectedFaults::new(profile, selection)?.amounts()?;
        let own = profile.fault_groups.iter().filter(|(_, group)| group.owner == Owner::Heft);
        let hefts = own.map(|(id, _)| std::mem::take(&mut by_group[id])).sum();
        let stacks = sieve.apply(&faults::by_site(profile, &by_group));
        let is_kept = stacks.kept_sites(profile);
        let mut kinds = FaultKind::ALL.map(|kind| (kind, Amount::default())).to_vec();
        for (id, group) in profile.fault_groups.iter().filter(|(_, group)| is_kept[group.site]) {
            kinds[group.kind as usize].1 += by_group[id];
        }
        kinds.retain(|(_, amount)| amount.samples != 0);
        kinds.sort_by_key(|(_, amount)| Reverse(amount.samples));
        Ok((Self { section: Section::new(profile, ranks, &stacks, Unit::Count), kinds, hefts }, stacks))
    }
}

/// How much each location says to the user, and whether it is an allocation wrapper.
pub(super) type Ranks = Column<LocationId, (u8, bool)>;

pub(super) fn ranks(sieve: &Sieve<'_>) -> Ranks {
    let rank = |(id, location): (LocationId, &crate::Location)| {
        let is_wrapper =
            sieve.roles[id] > Role::Runtime && is_wrapper_function(&sieve.profile.names[location.function]);
        let rank = match sieve.roles[id] {
            Role::Allocator | Role::Runtime => 1,
            _ if is_wrapper || !location.is_named => 2,
            Role::System => 3,
            // A stripped program exports its `main` and little else; its libraries then say more.
            Role::User
                if location.file.is_none() && sieve.profile.libraries[location.library].path.starts_with("/usr/") =>
            {
                3
            }
            Role::User => 4,
        };
        (rank, is_wrapper)
    };
    sieve.profile.locations.iter().map(rank).collect()
}

/// For each filtered stack, the frame that it is charged to.
pub(super) fn choices(profile: &Profile, ranks: &Ranks, stacks: &FilteredStacks) -> Column<StepId, Choice> {
    let mut choices: Column<StepId, Choice> = stacks.steps.map(|&(_, place)| Choice { rank: 0, place, wrapper: None });
    for (id, &(parent, place)) in stacks.steps.iter().skip(1) {
        let Place::Location(location) = place else { continue };
        let (outer, (rank, is_wrapper)) = (choices[parent], ranks[location]);
        choices[id] = if rank >= outer.rank {
            Choice { rank, place, wrapper: None }
        } else {
            // An offset says little, so the named function that it called is worth showing too.
            let is_offset = matches!(outer.place, Place::Location(at) if !profile.locations[at].is_named);
            let is_telling = is_wrapper || (is_offset && profile.locations[location].is_named);
            let is_called_directly = is_telling && stacks.steps[parent].1 == outer.place;
            Choice { wrapper: outer.wrapper.or(is_called_directly.then_some(location)), ..outer }
        };
    }
    choices
}

fn charge(profile: &Profile, ranks: &Ranks, stacks: &FilteredStacks) -> Vec<SiteRow> {
    let choices = choices(profile, ranks, stacks);
    let mut by_place: FxHashMap<(Place, Option<LocationId>), Amount> = FxHashMap::default();
    for &(_, step, amount) in &stacks.ends {
        *by_place.entry((choices[step].place, choices[step].wrapper)).or_default() += amount;
    }
    // Several instructions may be one line.
    let mut by_line: FxHashMap<_, Amount> = FxHashMap::default();
    let function_at = |location: LocationId| &*profile.names[profile.locations[location].function];
    for ((place, wrapper), amount) in by_place {
        let key = match place {
            Place::Marker(name) => (name, None, None),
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
