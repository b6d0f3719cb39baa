//! One quantity of one recording.

use regex::Regex;

use super::{Limit, Quantity, Suppressed, Suppression};
use crate::query::evidence::replay::why_no_heap;
use crate::query::faults::{self, SelectedFaults};
use crate::query::measure::{measure, selected_processes};
use crate::query::stacks::Sieve;
use crate::query::{Filters, Metric, Moment, QueryError, Section, Selection, SiteRow, Unit};
use crate::{Amount, Column, Location, LocationId, Owner, Profile, SiteId, StackId};

pub(super) struct Reading {
    /// Or why the recording does not hold it.
    pub value: Result<i64, String>,
    /// Twice the standard error that sampling leaves.
    pub error: f64,
    /// The heaviest first.
    pub sites: Vec<SiteRow>,
    pub suppressed: Vec<Suppressed>,
}

/// For each stack, the least answer that `test` gives for a location on it.
fn first_match(profile: &Profile, test: impl Fn(&Location) -> Option<usize>) -> Column<StackId, Option<usize>> {
    let of_location = profile.locations.map(test);
    let mut of_stack = profile.stacks.map(|_| None);
    for (id, stack) in profile.stacks.iter().skip(2) {
        let own = profile.frames[stack.frame].locations.clone().filter_map(|at| of_location[LocationId(at)]);
        of_stack[id] = own.chain(of_stack[stack.caller]).min();
    }
    of_stack
}

fn keep_function(profile: &Profile, pattern: &Regex, by_site: &mut Column<SiteId, Amount>) {
    let matches = first_match(profile, |at| pattern.is_match(&profile.names[at.function]).then_some(0));
    let others = profile.sites.iter().filter(|(_, site)| matches[site.stack].is_none());
    others.for_each(|(id, _)| by_site[id] = Amount::default());
}

fn suppress(profile: &Profile, suppressions: &[Suppression], by_site: &mut Column<SiteId, Amount>) -> Vec<Suppressed> {
    let matches = first_match(profile, |at| {
        let paths = [at.file.map(|file| &*profile.names[file]), Some(&profile.libraries[at.library].path)];
        suppressions.iter().position(|Suppression { pattern, matches_paths, .. }| {
            pattern.is_match(&profile.names[at.function])
                || (*matches_paths && paths.iter().flatten().any(|path| pattern.is_match(path)))
        })
    });
    let mut suppressed: Vec<_> =
        suppressions.iter().map(|rule| Suppressed { text: rule.text.clone(), amount: Amount::default() }).collect();
    for (id, site) in profile.sites.iter() {
        matches[site.stack].into_iter().for_each(|rule| suppressed[rule].amount += std::mem::take(&mut by_site[id]));
    }
    suppressed
}

fn amounts(profile: &Profile, quantity: Quantity, selection: &Selection) -> Result<Column<SiteId, Amount>, QueryError> {
    let (metric, at) = match quantity {
        Quantity::Peak | Quantity::Rss => (Metric::Live, Moment::Peak),
        Quantity::Live => (Metric::Live, Moment::End),
        Quantity::Allocations | Quantity::Allocated => (Metric::Allocated, Moment::End),
        Quantity::Faults => {
            let mut by_group = SelectedFaults::new(profile, selection)?.amounts()?;
            let hefts = profile.fault_groups.iter().filter(|(_, group)| group.owner == Owner::Heft);
            hefts.for_each(|(id, _)| by_group[id] = Amount::default());
            return Ok(faults::by_site(profile, &by_group));
        }
    };
    Ok(measure(profile, metric, &Selection { at, ..selection.clone() })?.by_site)
}

fn why_lacking(profile: &Profile, quantity: Quantity) -> Option<String> {
    let run = &profile.run;
    let lack = |metric| run.why_lacking(metric).map(String::from);
    match quantity {
        Quantity::Peak | Quantity::Live => why_no_heap(profile).or(lack(Metric::Live)),
        Quantity::Allocations | Quantity::Allocated => why_no_heap(profile).or(lack(Metric::Allocated)),
        Quantity::Faults if run.tracing.is_none() => run.why_no_faults.clone().or(Some("they were not traced".into())),
        Quantity::Faults | Quantity::Rss => None,
    }
}

fn peak_rss(profile: &Profile, selection: &Selection) -> Result<Result<i64, String>, QueryError> {
    let is_selected = selected_processes(profile, selection)?;
    let peaks = profile.processes.iter().filter(|&(id, _)| is_selected[id]).filter_map(|(_, it)| it.peak_rss());
    Ok(peaks.max().map(|bytes| i64::try_from(bytes).unwrap_or(i64::MAX)).ok_or("it was never read".into()))
}

/// Bytes are sampled as a Poisson process, whose variance is at most the period times their number.
fn sampling_error(total: Amount, unit: Unit, period: u64) -> f64 {
    let period = period as f64;
    match unit {
        Unit::Bytes => 2.0 * (period * (total.bytes.unsigned_abs() as f64 + period)).sqrt(),
        // As many one-byte blocks as this may well leave no sample.
        _ if total.samples <= 0 => 2.0 * period,
        _ => 2.0 * total.blocks() as f64 / (total.samples as f64).sqrt(),
    }
}

pub(super) fn read(
    profile: &Profile,
    limit: &Limit,
    suppressions: &[Suppression],
    selection: &Selection,
    filters: &Filters,
) -> Result<Reading, QueryError> {
    let (quantity, unit) = (limit.quantity, limit.quantity.unit());
    let lacking = |reason| Ok(Reading { value: Err(reason), error: 0.0, sites: Vec::new(), suppressed: Vec::new() });
    if let Some(reason) = why_lacking(profile, quantity) {
        return lacking(reason);
    }
    let mut by_site = amounts(profile, quantity, selection)?;
    // Another tool's file may give bytes without blocks, or blocks without bytes.
    if profile.run.origin.is_some() && quantity.is_of_heap() {
        match (unit, by_site.values().copied().sum()) {
            (Unit::Bytes, Amount { bytes: 0, block_parts: 1.., .. }) => return lacking("it counts only blocks".into()),
            (Unit::Count, Amount { bytes: 1.., block_parts: 0, .. }) => return lacking("it counts only bytes".into()),
            _ => {}
        }
    }
    limit.function.iter().for_each(|pattern| keep_function(profile, pattern, &mut by_site));
    let suppressed = suppress(profile, if quantity == Quantity::Live { suppressions } else { &[] }, &mut by_site);
    let sieve = Sieve::new(profile, filters);
    let Section { total, sites, .. } = Section::new(&sieve, &by_site, unit);
    let value = if quantity == Quantity::Rss { peak_rss(profile, selection)? } else { Ok(unit.figure(total)) };
    let period = profile.run.scale.period().filter(|_| quantity.is_of_heap());
    Ok(Reading { value, error: period.map_or(0.0, |period| sampling_error(total, unit, period)), sites, suppressed })
}
