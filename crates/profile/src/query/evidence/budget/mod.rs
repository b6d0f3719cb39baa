//! Whether a recording keeps within limits, absolute or against a base.

mod reading;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use reading::{Reading, read};
use regex::Regex;
use rustc_hash::FxHashMap;

use super::replay::why_no_heap;
use crate::query::{Filters, Metric, Quality, QueryError, Selection, SiteRow, Unit, percent};
use crate::{Amount, Ending, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Heap bytes at the program's peak.
    Peak,
    /// Heap bytes live at the end.
    Live,
    Allocations,
    /// The bytes of all allocations.
    Allocated,
    /// The highest RSS of any one process.
    Rss,
    Faults,
}

impl Quantity {
    pub const ALL: [Self; 6] = [Self::Peak, Self::Live, Self::Allocations, Self::Allocated, Self::Rss, Self::Faults];

    pub fn name(self) -> &'static str {
        match self {
            Self::Peak => "peak",
            Self::Live => "live",
            Self::Allocations => "allocations",
            Self::Allocated => "allocated",
            Self::Rss => "rss",
            Self::Faults => "faults",
        }
    }

    pub fn unit(self) -> Unit {
        if matches!(self, Self::Allocations | Self::Faults) { Unit::Count } else { Unit::Bytes }
    }

    fn is_of_heap(self) -> bool {
        !matches!(self, Self::Rss | Self::Faults)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Absolute(i64),
    /// Added to the base's figure.
    Increase(i64),
    PercentIncrease(f64),
}

impl Bound {
    pub fn needs_base(self) -> bool {
        !matches!(self, Self::Absolute(_))
    }

    fn allowed(self, base: Option<i64>) -> Option<i64> {
        match self {
            Self::Absolute(limit) => Some(limit),
            Self::Increase(more) => Some(base?.saturating_add(more)),
            Self::PercentIncrease(more) => Some(base?.saturating_add((base? as f64 * more / 100.0).floor() as i64)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub quantity: Quantity,
    /// Counts only stacks with a matching function.
    pub function: Option<Regex>,
    pub bound: Bound,
}

/// A known leak, which [`Quantity::Live`] leaves out.
#[derive(Clone, Debug)]
pub struct Suppression {
    /// As the user wrote it.
    pub text: String,
    pub pattern: Regex,
    /// Whether source files and libraries match too, as they do for LeakSanitizer.
    pub matches_paths: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub limits: Vec<Limit>,
    pub suppressions: Vec<Suppression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Within,
    /// The recordings cannot show that it is within.
    Refused,
    Over,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recording {
    Checked,
    Base,
}

/// Why a limit cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    CutShort(Recording),
    Lost(Recording, u64),
    /// With the reason.
    Lacks(Recording, Quantity, String),
    NoBase,
    /// A pattern that matches nothing is more often a mistake than a success.
    NoSuchFunction(String),
    /// The estimate is within this of the limit.
    WithinSamplingError(Quantity, i64),
    /// Only one of the two saw faults inside system calls.
    TracedDifferently,
}

pub struct Check {
    /// One for each limit.
    pub findings: Vec<Finding>,
    /// One for each suppression, if there is a limit that they apply to.
    pub suppressed: Vec<Suppressed>,
    pub quality: Quality,
}

pub struct Suppressed {
    pub text: String,
    pub amount: Amount,
}

pub struct Finding {
    pub limit: Limit,
    pub outcome: Outcome,
    pub value: Option<i64>,
    pub base: Option<i64>,
    pub allowed: Option<i64>,
    pub doubts: Vec<Doubt>,
    /// The functions that grew most since the base, or without one the largest. For RSS they are of the heap's peak.
    pub sites: Vec<Change>,
}

impl Finding {
    /// Since the base, and in percent unless that is zero.
    pub fn change(&self) -> Option<(i64, Option<f64>)> {
        let (base, change) = (self.base?, self.value?.saturating_sub(self.base?));
        Some((change, (base != 0).then(|| percent(change, base))))
    }

    /// How many sites come to a thousandth of the first.
    pub fn notable_sites(&self) -> usize {
        self.sites.partition_point(|site| site.increase() >= self.sites[0].increase() / 1000)
    }

    pub fn excess(&self) -> Option<i64> {
        Some(self.value?.saturating_sub(self.allowed?)).filter(|&excess| excess > 0)
    }
}

pub struct Change {
    /// The function's heaviest line.
    pub site: SiteRow,
    pub value: i64,
    pub base: Option<i64>,
}

impl Change {
    pub fn increase(&self) -> i64 {
        self.value.saturating_sub(self.base.unwrap_or(0))
    }
}

/// What stays the same from one build to the next: lines move, and so do offsets.
fn lasting_name(site: &SiteRow) -> &str {
    let is_offset = |library: &&str| site.function.strip_prefix(library).is_some_and(|rest| rest.starts_with("+0x"));
    site.library.as_deref().filter(is_offset).unwrap_or(&site.function)
}

/// Both lists have their heaviest rows first.
fn changes(sites: &[SiteRow], base: Option<&[SiteRow]>, unit: Unit) -> Vec<Change> {
    let sums = |sites: &[SiteRow]| {
        let mut sums = FxHashMap::<String, Amount>::default();
        sites.iter().for_each(|site| *sums.entry(lasting_name(site).into()).or_default() += site.amount);
        sums
    };
    let (mut now, before) = (sums(sites), base.map(sums));
    let change = |site: &SiteRow| {
        let (name, amount) = now.remove_entry(lasting_name(site))?;
        let base = before.as_ref().map(|before| before.get(&name).map_or(0, |&amount| unit.figure(amount)));
        Some(Change { site: SiteRow { function: name, amount, ..site.clone() }, value: unit.figure(amount), base })
    };
    let mut changes: Vec<_> = sites.iter().filter_map(change).filter(|change| change.increase() > 0).collect();
    changes.sort_by_key(|change| Reverse(change.increase()));
    changes
}

/// What a recording has lost that bears on a limit.
fn damage(profile: &Profile, which: Recording, limit: &Limit) -> impl Iterator<Item = Doubt> + use<> {
    let lost = match profile.run.tracing.filter(|_| limit.quantity == Quantity::Faults) {
        Some(tracing) if limit.function.is_some() => tracing.lost.saturating_add(tracing.lost_callers),
        Some(tracing) => tracing.lost,
        None => 0,
    };
    let lost = lost.saturating_add(profile.run.lost);
    let cut = profile.run.ending.is_none().then_some(Doubt::CutShort(which));
    cut.into_iter().chain((lost > 0).then_some(Doubt::Lost(which, lost)))
}

fn has_function(profile: &Profile, pattern: &Regex) -> bool {
    profile.locations.values().any(|location| pattern.is_match(&profile.names[location.function]))
}

impl Finding {
    fn new(limit: &Limit, checked: (&Profile, &Reading), base: Option<(&Profile, &Reading)>) -> Self {
        let (profile, reading) = checked;
        let (value, base_value) = (reading.value.clone().ok(), base.and_then(|base| base.1.value.clone().ok()));
        let allowed = limit.bound.allowed(base_value);
        let needed_base = base.filter(|_| limit.bound.needs_base());
        let lack =
            |which, reading: &Reading| reading.value.clone().err().map(|why| Doubt::Lacks(which, limit.quantity, why));

        let mut doubts = Vec::from_iter(lack(Recording::Checked, reading));
        doubts.extend((limit.bound.needs_base() && base.is_none()).then_some(Doubt::NoBase));
        if let Some((base, reading)) = needed_base {
            doubts.extend(damage(base, Recording::Base, limit).chain(lack(Recording::Base, reading)));
            let differ = profile
                .run
                .tracing
                .zip(base.run.tracing)
                .is_some_and(|(a, b)| a.sees_kernel_mode != b.sees_kernel_mode);
            doubts.extend((differ && limit.quantity == Quantity::Faults).then_some(Doubt::TracedDifferently));
        }
        if let Some(pattern) = limit.function.as_ref().filter(|_| value.is_some() && limit.bound != Bound::Absolute(0))
            && !has_function(profile, pattern)
        {
            doubts.push(Doubt::NoSuchFunction(pattern.to_string()));
        }
        let error = reading.error.hypot(needed_base.map_or(0.0, |base| base.1.error));
        let margin = value.zip(allowed).map(|(value, allowed)| value as f64 - allowed as f64);
        if margin.is_some_and(|margin| margin.abs() < error) {
            doubts.push(Doubt::WithinSamplingError(limit.quantity, error as i64));
        }
        // What is over the limit with a part missing is over it.
        let is_over = doubts.is_empty() && value > allowed;
        doubts.extend(damage(profile, Recording::Checked, limit));
        let outcome = match (is_over, doubts.is_empty()) {
            (true, _) => Outcome::Over,
            (false, true) => Outcome::Within,
            (false, false) => Outcome::Refused,
        };
        let base_sites = base.filter(|_| base_value.is_some()).map(|base| &base.1.sites[..]);
        let sites = changes(&reading.sites, base_sites, limit.quantity.unit());
        Self { limit: limit.clone(), outcome, value, base: base_value, allowed, doubts, sites }
    }
}

impl Check {
    pub fn new(
        profile: &Profile,
        base: Option<&Profile>,
        budget: &Budget,
        selection: &Selection,
        filters: &Filters,
    ) -> Result<Self, QueryError> {
        let mut check = Self { findings: Vec::new(), suppressed: Vec::new(), quality: Quality::default() };
        let base_selection = selection.for_base();
        for limit in &budget.limits {
            let reading = read(profile, limit, &budget.suppressions, selection, filters)?;
            let of_base = base.map(|base| read(base, limit, &budget.suppressions, &base_selection, filters));
            let of_base = of_base.transpose()?;
            check.findings.push(Finding::new(limit, (profile, &reading), base.zip(of_base.as_ref())));
            if limit.quantity == Quantity::Live && (limit.function.is_none() || check.suppressed.is_empty()) {
                check.suppressed = reading.suppressed;
            }
        }
        check.note_quality(profile, base, budget);
        Ok(check)
    }

    fn note_quality(&mut self, profile: &Profile, base: Option<&Profile>, budget: &Budget) {
        let has = |is_wanted: fn(Quantity) -> bool| budget.limits.iter().any(|limit| is_wanted(limit.quantity));
        let quality = &mut self.quality;
        for (whose, profile) in [("the", profile)].into_iter().chain(base.map(|base| ("the base's", base))) {
            quality.add_metric(profile, Metric::Live);
            if has(|quantity| quantity == Quantity::Faults) {
                quality.add_tracing(profile);
            }
            if has(Quantity::is_of_heap) && why_no_heap(profile).is_none() {
                quality.sample_period = quality.sample_period.max(profile.run.scale.period());
            }
            let largest = profile.processes.values().max_by_key(|process| process.peak_rss());
            if has(|quantity| quantity == Quantity::Rss)
                && largest.is_some_and(|process| process.may_have_hidden_peak())
            {
                let cause = "ended without a last reading of its RSS, so a peak in its last 20 ms may be missed";
                quality.warnings.push(format!("{whose} largest process {cause}"));
            }
            let failure = match profile.run.ending {
                Some(Ending::Killed { signal }) => format!("was killed by signal {signal}"),
                Some(Ending::Exited { status }) if status != 0 => format!("exited with status {status}"),
                _ => continue,
            };
            quality.warnings.push(format!("{whose} program {failure}, and may not have done all of its work"));
        }
        let zero_limits = budget.limits.iter().filter(|limit| limit.bound == Bound::Absolute(0));
        for pattern in zero_limits.filter_map(|limit| limit.function.as_ref()).filter(|it| !has_function(profile, it)) {
            quality.notes.push(format!("`{pattern}` is on no recorded stack: it allocates nothing, or is misspelt"));
        }
        if !budget.suppressions.is_empty() && !has(|quantity| quantity == Quantity::Live) {
            quality.notes.push("suppressions apply to limits on `live`, and there is none".into());
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.findings.iter().map(|finding| finding.outcome).max().unwrap_or(Outcome::Refused)
    }
}
