//! The verdict on one limit.

use std::cmp::Reverse;

use heft_model::{Amount, Unit};
use heft_query::{LastingNames, Scope, SiteRow, percent};
use rustc_hash::FxHashMap;

use super::reading::Reading;
use super::{Bound, Limit, Quantity};

/// Two runs always differ a little. A site is notable if it grew by one part in this many of the first site's growth.
const NOTABLE_DIVISOR: i64 = 1000;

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

#[derive(Clone)]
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

    /// How many sites grew by enough to be worth showing.
    pub fn notable_sites(&self) -> usize {
        self.sites.partition_point(|site| site.increase() >= self.sites[0].increase() / NOTABLE_DIVISOR)
    }

    pub fn excess(&self) -> Option<i64> {
        Some(self.value?.saturating_sub(self.allowed?)).filter(|&excess| excess > 0)
    }
}

#[derive(Clone)]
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

/// Both lists have their heaviest rows first.
fn changes<'a>(sites: &'a [SiteRow], base: Option<&'a [SiteRow]>, unit: Unit) -> Vec<Change> {
    let names = LastingNames::new([sites].into_iter().chain(base).collect());
    let sums = |sites: &'a [SiteRow]| {
        let mut sums = FxHashMap::<_, Amount>::default();
        for site in sites {
            *sums.entry(names.of(site)).or_default() += site.amount;
        }
        sums
    };
    let (mut now, before) = (sums(sites), base.map(sums));
    let change = |site: &'a SiteRow| {
        let (name, amount) = now.remove_entry(&names.of(site))?;
        let base = before.as_ref().map(|before| before.get(&name).map_or(0, |&amount| unit.figure(amount)));
        let site = SiteRow { function: name.0.into(), amount, ..site.clone() };
        Some(Change { site, value: unit.figure(amount), base })
    };
    let mut changes: Vec<_> = sites.iter().filter_map(change).filter(|change| change.increase() > 0).collect();
    changes.sort_by_key(|change| Reverse(change.increase()));
    changes
}

/// What a recording has lost that bears on a limit.
fn damage(scope: &Scope<'_>, which: Recording, limit: &Limit) -> Vec<Doubt> {
    let run = scope.run();
    let lost = match run.tracing.filter(|_| limit.quantity == Quantity::Faults) {
        Some(tracing) if limit.function.is_some() => tracing.lost.saturating_add(tracing.lost_callers),
        Some(tracing) => tracing.lost,
        None => 0,
    };
    let lost = lost.saturating_add(run.lost);
    let cut = run.ending.is_none().then_some(Doubt::CutShort(which));
    cut.into_iter().chain((lost > 0).then_some(Doubt::Lost(which, lost))).collect()
}

impl Doubt {
    /// Its id among an answer's caveats.
    #[doc(hidden)]
    pub fn id(&self) -> &'static str {
        match self {
            Self::CutShort(_) => "cut-short",
            Self::Lost(..) => "incomplete-count",
            Self::Lacks(..) => "no-such-figure",
            Self::NoBase => "no-base",
            Self::NoSuchFunction(_) => "no-such-function",
            Self::WithinSamplingError(..) => "within-sampling-error",
            Self::TracedDifferently => "traced-differently",
        }
    }
}

impl Finding {
    /// `allowed_ids` are the caveats that the user accepts.
    pub(super) fn new(
        limit: &Limit,
        checked: &Reading<'_>,
        base: Option<&Reading<'_>>,
        allowed_ids: &[String],
    ) -> Self {
        let (value, base_value) = (checked.value.clone().ok(), base.and_then(|base| base.value.clone().ok()));
        let allowed = limit.bound.allowed(base_value);
        let needed_base = base.filter(|_| limit.bound.needs_base());
        let mut doubts = comparison_doubts(limit, checked, needed_base);
        let error = checked.error.hypot(needed_base.map_or(0.0, |base| base.error));
        let margin = value.zip(allowed).map(|(value, allowed)| value as f64 - allowed as f64);
        if margin.is_some_and(|margin| margin.abs() < error) {
            doubts.push(Doubt::WithinSamplingError(limit.quantity, error as i64));
        }
        // Without both figures there is nothing to compare, whatever the user accepts.
        let stands = |doubt: &Doubt| {
            matches!(doubt, Doubt::Lacks(..) | Doubt::NoBase) || !allowed_ids.iter().any(|id| id == doubt.id())
        };
        doubts.retain(stands);
        // What is over the limit with a part missing is over it. A base with a part missing proves nothing.
        let is_over = doubts.is_empty() && !needed_base.is_some_and(Reading::is_void) && value > allowed;
        doubts.extend(damage(checked.scope, Recording::Checked, limit).into_iter().filter(stands));
        let outcome = match is_over {
            true => Outcome::Over,
            false if doubts.is_empty() && !checked.is_void() && !needed_base.is_some_and(Reading::is_void) => {
                Outcome::Within
            }
            false => Outcome::Refused,
        };
        let base_sites = base.filter(|_| base_value.is_some()).map(|base| &base.sites[..]);
        let sites = changes(&checked.sites, base_sites, limit.quantity.unit());
        Self { limit: limit.clone(), outcome, value, base: base_value, allowed, doubts, sites }
    }
}

/// Why the figure cannot be compared with the limit. `base` is given only if the limit needs one.
fn comparison_doubts(limit: &Limit, checked: &Reading<'_>, base: Option<&Reading<'_>>) -> Vec<Doubt> {
    let lack =
        |which, reading: &Reading<'_>| reading.value.clone().err().map(|why| Doubt::Lacks(which, limit.quantity, why));
    let mut doubts = Vec::from_iter(lack(Recording::Checked, checked));
    doubts.extend((limit.bound.needs_base() && base.is_none()).then_some(Doubt::NoBase));
    if let Some(base) = base {
        doubts.extend(damage(base.scope, Recording::Base, limit).into_iter().chain(lack(Recording::Base, base)));
        let tracings = checked.scope.run().tracing.zip(base.scope.run().tracing);
        let differ = tracings.is_some_and(|(one, other)| one.sees_kernel_mode != other.sees_kernel_mode);
        doubts.extend((differ && limit.quantity == Quantity::Faults).then_some(Doubt::TracedDifferently));
    }
    if let Some(pattern) =
        limit.function.as_ref().filter(|_| checked.value.is_ok() && limit.bound != Bound::Absolute(0))
        && !checked.scope.has_function(pattern)
    {
        doubts.push(Doubt::NoSuchFunction(pattern.to_string()));
    }
    doubts
}
