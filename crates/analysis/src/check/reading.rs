//! One quantity of one recording.

use heft_model::{Amount, Fate, NO_SNAPSHOTS, RSS_NEVER_READ, Unit};
use heft_query::{Caveats, Evaluation, Grouping, Metric, Moment, Query, QueryError, Scope, Selection, SiteRow};

use super::{Limit, Quantity, Suppressed, Suppression};

/// An estimate decides a limit only if it is this many standard errors away from it.
const DEVIATIONS: f64 = 2.0;

pub(super) struct Reading<'a> {
    pub scope: &'a Scope<'a>,
    /// Or why the recording does not hold it.
    pub value: Result<i64, String>,
    /// How far sampling may have put the value off.
    pub error: f64,
    /// The heaviest first.
    pub sites: Vec<SiteRow>,
    pub suppressed: Vec<Suppressed>,
    /// The blocks that a runtime keeps for itself, which the value leaves out.
    pub runtimes_own: Amount,
    pub caveats: Caveats,
}

/// For RSS, it is the query whose sites are shown beside the figure.
fn query_for(scope: &Scope<'_>, quantity: Quantity, has_patterns: bool) -> Query {
    let (metric, at) = match quantity {
        Quantity::Peak | Quantity::Rss => (Metric::Live, Moment::Peak),
        Quantity::Pss => (Metric::Pss, Moment::Peak),
        Quantity::Live => (Metric::Live, Moment::End),
        Quantity::Allocations | Quantity::Allocated => (Metric::Allocated, Moment::End),
        Quantity::Leaked => (Metric::Leaked, Moment::End),
        Quantity::Faults => (Metric::Faults, Moment::End),
    };
    let selection = Selection { at, ..scope.selection().clone() };
    // A pattern may be meant for any frame, so then all missing names matter, and not only the sites'.
    let grouping = if has_patterns { Grouping::Function } else { Grouping::Site };
    Query { unit: quantity.unit(), selection, grouping, only_programs_faults: true, ..scope.query(metric) }
}

/// Takes the suppressed stacks out, and returns what each rule took.
pub(crate) fn suppress(
    scope: &Scope<'_>,
    suppressions: &[Suppression],
    evaluation: &mut Evaluation<'_>,
) -> Vec<Suppressed> {
    let rule_of =
        scope.first_match(|at| {
            suppressions.iter().position(|Suppression { pattern, matches_paths, .. }| {
                if *matches_paths { at.matches(pattern) } else { pattern.is_match(at.function) }
            })
        });
    let mut suppressed: Vec<_> =
        suppressions.iter().map(|rule| Suppressed { text: rule.text.clone(), amount: Amount::default() }).collect();
    let mut is_kept = |rule: Option<usize>, amount| rule.inspect(|&rule| suppressed[rule].amount += amount).is_none();
    match evaluation.scanned {
        None => evaluation.retain(|site, amount| is_kept(rule_of[site], amount)),
        // As for LeakSanitizer, a suppressed leak takes along what only it points to.
        Some(_) => evaluation.retain_scan_rows(|row| {
            let of_leader = if let Fate::Leaked { leader, .. } = row.fate { rule_of[leader] } else { None };
            is_kept(rule_of[row.site].or(of_leader), row.amount)
        }),
    }
    suppressed
}

/// Bytes are sampled as a Poisson process, whose variance is at most the period times their number.
fn standard_error(total: Amount, unit: Unit, period: u64) -> f64 {
    let period = period as f64;
    match unit {
        Unit::Bytes => (period * (total.bytes.unsigned_abs() as f64 + period)).sqrt(),
        // As many one-byte blocks as this may well leave no sample.
        _ if total.samples <= 0 => period,
        _ => total.blocks() as f64 / (total.samples as f64).sqrt(),
    }
}

impl<'a> Reading<'a> {
    pub fn new(scope: &'a Scope<'a>, limit: &Limit, suppressions: &[Suppression]) -> Result<Self, QueryError> {
        let mut reading = Self::of_stacks(scope, limit, suppressions)?;
        if limit.quantity == Quantity::Rss {
            let peak = scope.selected_processes().filter_map(|(_, process)| process.peak_rss()).max();
            reading.value = peak.map(|bytes| i64::try_from(bytes).unwrap_or(i64::MAX)).ok_or(RSS_NEVER_READ.into());
            // The kernel counts RSS, so nothing that is wrong with the heap's figures bears on it.
            reading.caveats = Caveats::default();
        }
        Ok(reading)
    }

    fn of_stacks(scope: &'a Scope<'a>, limit: &Limit, suppressions: &[Suppression]) -> Result<Self, QueryError> {
        let (quantity, unit) = (limit.quantity, limit.quantity.unit());
        if let Some(reason) = scope.why_lacking_heap().filter(|_| !matches!(quantity, Quantity::Faults | Quantity::Pss))
        {
            return Ok(Self::lacking(scope, reason));
        }
        let has_patterns = limit.function.is_some() || !suppressions.is_empty();
        let mut evaluation = match scope.evaluate(&query_for(scope, quantity, has_patterns)) {
            Err(QueryError::Lacks { reason, .. }) => return Ok(Self::lacking(scope, reason)),
            Err(QueryError::NoFaults(reason) | QueryError::NoHeap(reason)) => return Ok(Self::lacking(scope, &reason)),
            Err(QueryError::NoSnapshots) => return Ok(Self::lacking(scope, NO_SNAPSHOTS)),
            evaluation => evaluation?,
        };
        let unfiltered = evaluation.by_site.values().copied().sum();
        if let Some(reason) = scope.run().why_lacking_unit(unfiltered, unit).filter(|_| quantity.is_of_heap()) {
            return Ok(Self::lacking(scope, reason));
        }
        if let Some(pattern) = &limit.function {
            let matches = scope.first_match(|at| pattern.is_match(at.function).then_some(0));
            evaluation.retain(|site, _| matches[site].is_some());
        }
        let suppressed = match suppressions {
            [_, ..] if quantity.can_be_suppressed() => suppress(scope, suppressions, &mut evaluation),
            _ => Vec::new(),
        };
        let runtimes_own =
            if quantity.can_be_suppressed() { evaluation.take_runtimes_own() } else { Amount::default() };
        let section = evaluation.section(unit);
        let period = scope.run().scale.period().filter(|_| quantity.is_of_heap());
        let error = period.map_or(0.0, |period| DEVIATIONS * standard_error(section.total, unit, period));
        let (value, caveats) = (Ok(unit.figure(section.total)), evaluation.caveats);
        Ok(Self { scope, value, error, sites: section.sites, suppressed, runtimes_own, caveats })
    }

    fn lacking(scope: &'a Scope<'a>, reason: &str) -> Self {
        let (sites, suppressed, runtimes_own, caveats) = Default::default();
        Self { scope, value: Err(reason.into()), error: 0.0, sites, suppressed, runtimes_own, caveats }
    }

    pub fn is_void(&self) -> bool {
        self.caveats.voiding().next().is_some()
    }
}
