//! `leaked` and `retained`: choosing each process's scan, and adding up its rows.

use std::time::Duration;

use heft_model::{
    Amount, Column, Fate, Occasion, Process, ProcessId, Profile, Scan, ScanFacts, ScanRow, SiteId, StoredMetric,
    ThreadId, why_no_scan,
};
use rustc_hash::FxHashMap;

use super::Measurement;
use crate::selection::check_in_recording;
use crate::{Cause, Caveat, Caveats, Grouping, Metric, Moment, Query, QueryError, Weight};

/// A scan that `--scan-at` asks for is taken within this time.
const PROMPT: Duration = Duration::from_millis(100);

/// The blocks behind an answer.
#[derive(Clone, Debug, Default)]
pub struct ScannedBlocks {
    /// Before the stack filters. Those of the base are negative.
    pub rows: Vec<ScanRow>,
    /// One for each process that has one, without those of the base.
    pub scans: Vec<ScanFacts>,
    pub base_scans: Vec<ScanFacts>,
    /// All blocks of `scans` on the selected threads, whichever metric was asked for.
    pub leaked: Amount,
    pub reachable: Amount,
    by_path: bool,
}

impl ScannedBlocks {
    /// The site whose stack a row is shown under.
    pub(crate) fn site_of(&self, row: &ScanRow) -> SiteId {
        match row.fate {
            Fate::Held { path, .. } if self.by_path => path,
            _ => row.site,
        }
    }
}

fn lacks(reason: &'static str) -> QueryError {
    QueryError::Lacks { metric: StoredMetric::Live, reason }
}

fn is_of(metric: Metric, row: &ScanRow) -> bool {
    matches!(row.fate, Fate::Leaked { .. }) == (metric == Metric::Leaked)
}

fn is_alive(process: &Process, time: Duration) -> bool {
    process.started <= time && process.ended.is_none_or(|ended| time <= ended)
}

/// Of one process's scans. Holders are wanted before the destructors have emptied them.
fn choose<'a>(scans: &[&'a Scan], metric: Metric, moment: Moment) -> Option<&'a Scan> {
    let whole = scans.iter().copied().filter(|scan| scan.facts.failure.is_none());
    let skips_last = metric == Metric::Retained && whole.clone().any(|scan| scan.facts.occasion == Occasion::Exiting);
    let mut usable = whole.filter(|scan| !skips_last || scan.facts.occasion != Occasion::Exited);
    let size =
        |scan: &&Scan| scan.rows.iter().filter(|row| is_of(metric, row)).map(|row| row.amount).sum::<Amount>().bytes;
    match moment {
        Moment::End => usable.next_back(),
        Moment::Peak => usable.max_by_key(size),
        Moment::Time(time) => usable.min_by_key(|scan| scan.facts.time.abs_diff(time)),
    }
}

pub(super) fn measure(
    profile: &Profile,
    query: &Query,
    threads: &Column<ThreadId, bool>,
) -> Result<Measurement, QueryError> {
    let (selection, metric) = (&query.selection, query.metric);
    if profile.scans().is_empty() {
        return Err(lacks(profile.run.scale.period().map_or(why_no_scan::NONE_TAKEN, |_| why_no_scan::SAMPLED)));
    } else if selection.born.is_some() {
        return Err(lacks(why_no_scan::NO_BIRTHS));
    }
    let moment = match (selection.at, selection.early_end(profile)) {
        (Moment::End, Some(time)) => Moment::Time(time),
        (moment, _) => moment,
    };
    if let Moment::Time(time) = moment {
        check_in_recording(profile, time.max(profile.run.detail_from))?;
    }
    let (is_selected, mut of_process) = (selection.processes(profile)?, profile.processes.map(|_| Vec::new()));
    for scan in profile.scans().iter().filter(|scan| is_selected[scan.facts.process]) {
        of_process[scan.facts.process].push(scan);
    }
    let at = |moment: Moment| {
        let is_there = |&(id, _): &(ProcessId, _)| !matches!(moment, Moment::Time(time) if !is_alive(&profile.processes[id], time));
        Vec::from_iter(of_process.iter().filter(is_there).filter_map(|(_, scans)| choose(scans, metric, moment)))
    };
    let (scans, base) = (at(moment), selection.level_base().map(|time| at(Moment::Time(time))).unwrap_or_default());
    if scans.is_empty() {
        let failure = of_process.values().flatten().rev().find_map(|scan| scan.facts.failure.as_ref());
        return Err(failure.map_or(lacks(why_no_scan::NONE_SELECTED), |cause| QueryError::of_failed_scan(cause)));
    } else if scans.len() == base.len() && scans.iter().zip(&base).all(|(&one, &other)| std::ptr::eq(one, other)) {
        return Err(lacks(why_no_scan::ONLY_ONE));
    }

    let by_path = !matches!(query.grouping, Grouping::Site | Grouping::Line | Grouping::Library);
    let facts = |scans: &[&Scan]| scans.iter().map(|scan| scan.facts.clone()).collect();
    let mut blocks =
        ScannedBlocks { scans: facts(&scans), base_scans: facts(&base), by_path, ..ScannedBlocks::default() };
    let mut by_site = profile.sites.map(|_| Amount::default());
    for (scan, is_base) in scans.iter().map(|scan| (scan, false)).chain(base.iter().map(|scan| (scan, true))) {
        for &row in scan.rows.iter().filter(|row| threads[profile.sites[row.site].thread]) {
            if !is_base {
                *(if is_of(Metric::Leaked, &row) { &mut blocks.leaked } else { &mut blocks.reachable }) += row.amount;
            }
            if is_of(metric, &row) {
                let row = ScanRow { amount: if is_base { -row.amount } else { row.amount }, ..row };
                by_site[blocks.site_of(&row)] += row.amount;
                blocks.rows.push(row);
            }
        }
    }
    let mut caveats = caveats_of(profile, &blocks, metric, (moment, selection.level_base()));
    caveats.extend(
        unscanned(profile, &of_process, &is_selected, &blocks.scans, (metric, moment))
            .map(|cause| caveat(cause, metric)),
    );
    let is_running = blocks.scans.iter().all(|scan| scan.occasion == Occasion::Running);
    let time = blocks.scans.iter().map(|scan| scan.time).max().filter(|_| is_running || moment != Moment::End);
    let is_change = selection.level_base().is_some();
    Ok(Measurement { by_site, scanned: Some(blocks), time, is_change, caveats, ..Measurement::default() })
}

/// A leak that may have been missed or invented voids a count of leaks. The holders that were found still are some.
fn caveat(cause: Cause, metric: Metric) -> Caveat {
    Caveat {
        cause,
        weight: if metric == Metric::Leaked { Weight::Voids } else { Weight::Warning },
        is_in_answer: false,
    }
}

fn caveats_of(
    profile: &Profile,
    blocks: &ScannedBlocks,
    metric: Metric,
    (moment, base): (Moment, Option<Duration>),
) -> Caveats {
    let (mut caveats, all) = (Caveats::default(), || blocks.scans.iter().chain(&blocks.base_scans));
    if all().any(|scan| scan.has_unknown_blocks) {
        caveats.add(caveat(Cause::ScanHadUnknownBlocks, metric));
    }
    if let bytes @ 1.. = all().map(|scan| scan.unread_bytes).fold(0, u64::saturating_add) {
        caveats.add(caveat(Cause::ScanUnread { bytes }, metric));
    }
    let far = |scans: &[ScanFacts], wanted: Duration| {
        scans
            .iter()
            .map(|scan| scan.time)
            .filter(|time| time.abs_diff(wanted) > PROMPT)
            .max_by_key(|time| time.abs_diff(wanted))
    };
    let asked = if let Moment::Time(time) = moment { Some(time) } else { None };
    for (scans, wanted) in [(&blocks.scans, asked), (&blocks.base_scans, base)] {
        if let Some((wanted, time)) = wanted.and_then(|wanted| Some((wanted, far(scans, wanted)?))) {
            caveats.note(Cause::NearestScan { wanted, time });
        }
    }
    let has_ended_since =
        |scan: &&ScanFacts| scan.occasion == Occasion::Running && profile.processes[scan.process].ended.is_some();
    if let Some(scan) = blocks.scans.iter().find(has_ended_since).filter(|_| moment == Moment::End) {
        caveats.warn(Cause::ScanBeforeEnd { time: scan.time });
    }
    caveats
}

/// The selected processes that should have a scan, and whose scan is missing or failed.
fn unscanned(
    profile: &Profile,
    of_process: &Column<ProcessId, Vec<&Scan>>,
    is_selected: &Column<ProcessId, bool>,
    chosen: &[ScanFacts],
    (metric, moment): (Metric, Moment),
) -> Option<Cause> {
    let scans_exits =
        moment == Moment::End && profile.scans().iter().any(|scan| scan.facts.occasion != Occasion::Running);
    let time = chosen.iter().map(|scan| scan.time).min()?;
    // A program that has made way for another by an exec has no exit.
    let last_programs = FxHashMap::from_iter(profile.processes.iter().map(|(id, process)| (process.pid, id)));
    let (mut count, mut failure) = (0, None);
    for (id, process) in profile.processes.iter().filter(|&(id, _)| is_selected[id]) {
        let mut scans = of_process[id].iter().map(|scan| &scan.facts);
        let nearest = match moment {
            Moment::Time(time) => scans.filter(|_| is_alive(process, time)).min_by_key(|scan| scan.time.abs_diff(time)),
            // The holders that are left after the destructors are not those that were asked for.
            _ if metric == Metric::Retained => {
                scans.clone().rfind(|it| it.occasion == Occasion::Exiting).or(scans.next_back())
            }
            _ => scans.next_back(),
        };
        let is_expected = if scans_exits { last_programs[&process.pid] == id } else { is_alive(process, time) };
        count += usize::from(nearest.map_or(is_expected, |scan| scan.failure.is_some()));
        failure = failure.or(nearest.and_then(|scan| scan.failure.clone()));
    }
    (count > 0).then_some(Cause::NotScanned { count, failure })
}
