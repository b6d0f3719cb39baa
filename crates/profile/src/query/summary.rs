//! The one-screen answer: the peak, what was left, and the busiest sites, each charged to the user's own code.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::measure::{measure, selected_processes};
use super::stacks::{FilteredStacks, Place, Sieve, StepId};
use super::{Filters, Metric, Moment, Quality, QueryError, Selection, Unit, percent};
use crate::roles::{Role, is_wrapper_function};
use crate::{Amount, Column, LocationId, Profile, Run};

pub struct Summary {
    pub run: Run,
    pub processes: usize,
    pub threads: usize,
    pub peak: Section,
    pub end: Section,
    /// Sites by their number of allocations.
    pub allocated: Section,
    pub temporary: Amount,
    /// At its own peak.
    pub mapped: Section,
    pub quality: Quality,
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
struct Choice {
    rank: u8,
    place: Place,
    wrapper: Option<LocationId>,
}

impl Section {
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
            let mut sites = charge(profile, &ranks, &stacks);
            let unit = if metric.is_level() { Unit::Bytes } else { Unit::Count };
            sites.sort_by_cached_key(|row| (Reverse(unit.of(row.amount)), row.function.clone(), row.source.clone()));
            let total = stacks.ends.iter().map(|end| end.2).sum();
            Ok((Section { total, time: measurement.time, sites }, stacks))
        };
        let temporary = || -> Result<Amount, QueryError> {
            Ok(match filters.focus.is_empty() && filters.ignore.is_empty() {
                true => measure(Metric::Temporary, Moment::End)?.by_site.values().copied().sum(),
                false => section(Metric::Temporary, Moment::End)?.0.total,
            })
        };
        // `heft record` ends with a summary, so its two halves run side by side.
        let (allocated, (peak, end, mapped, temporary)) = std::thread::scope(|scope| {
            let allocated = scope.spawn(|| section(Metric::Allocated, Moment::End));
            let others = (
                section(Metric::Live, Moment::Peak),
                section(Metric::Live, Moment::End),
                section(Metric::Mapped, Moment::Peak),
                temporary(),
            );
            (allocated.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), others)
        });
        let (peak, stacks_at_peak) = peak?;
        let mut quality = Quality::default();
        quality.add_run(profile);
        quality.add_samples(profile, "the peak", peak.total.samples);
        quality.add_missing_names(profile, &stacks_at_peak);
        let selected = selected_processes(profile, selection)?;
        Ok(Self {
            run: profile.run.clone(),
            processes: selected.values().filter(|&&is_selected| is_selected).count(),
            threads: profile.threads.values().filter(|thread| selected[thread.process]).count(),
            peak,
            end: end?.0,
            allocated: allocated?.0,
            temporary: temporary?,
            mapped: mapped?.0,
            quality,
        })
    }
}

/// How much each location says to the user, and whether it is an allocation wrapper.
fn ranks(sieve: &Sieve<'_>) -> Column<LocationId, (u8, bool)> {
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

fn charge(profile: &Profile, ranks: &Column<LocationId, (u8, bool)>, stacks: &FilteredStacks) -> Vec<SiteRow> {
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
