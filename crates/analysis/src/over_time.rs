//! Who held the memory as time went by: the heap by its largest sites, and RSS by the entries of the ledger.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use heft_model::{Amount, Category, Column, Event, Segment, SiteId, Total};
use heft_query::browse::Grid;
use heft_query::{
    CallPath, Caveats, Coverage, Grouping, Metric, Moment, Query, QueryError, ResidentPages, Scope, Selection, Skimmed,
};

use crate::churn::by_line;
use crate::ledger::pages_metric;

const MILLISECOND: u64 = 1_000_000;
/// As many as colours tell apart.
const MOST_BANDS: usize = 8;
/// A site that never held one part in this many of the peak would be too thin to see.
const THINNEST_PARTS: i64 = 200;
const CALLERS_SHOWN: usize = 3;
/// The ledger is drawn up at so many even steps, and at as many snapshots.
const STEPS: u32 = 32;
/// heft's own pages, and the kernel's counts, let a moment lie this far above the peak: one part in so many.
const SLACK_PARTS: u64 = 20;

/// Each bucket shows the moment in it at which the heap was largest, so a brief peak is not lost.
pub struct HeapOverTime {
    pub grid: Grid,
    /// Each with its bytes in every bucket, the highest first. A site's amount is the most that it held.
    pub sites: Vec<(CallPath, Vec<i64>)>,
    pub others: Vec<i64>,
    pub caveats: Caveats,
}

pub struct LedgerOverTime {
    pub times: Vec<Duration>,
    /// Each with its bytes at those times, the highest first.
    pub entries: Vec<(Category, Vec<u64>)>,
    /// There are several processes, and a page that they share counts once.
    pub is_of_pss: bool,
    pub caveats: Caveats,
}

/// The ledger at one moment.
struct Reading {
    bytes: [u64; Category::ALL.len()],
    processes: usize,
    is_void: bool,
}

/// Follows the live bytes of some bands of sites.
struct Follower<'a> {
    scope: &'a Scope<'a>,
    ticks: Range<u64>,
    at_start: Column<SiteId, Amount>,
    peak_tick: u64,
}

/// The selected time, without what `--max-size` has reduced to totals.
fn selected_times(scope: &Scope<'_>) -> Range<Duration> {
    let (run, selection) = (scope.run(), scope.selection());
    let start = selection.start().max(run.detail_from).min(run.duration);
    start..selection.to.map_or(run.duration, |to| to.clamp(start, run.duration))
}

fn query_at(scope: &Scope<'_>, metric: Metric, at: Moment) -> Query {
    let times = selected_times(scope);
    let [from, to] = [times.start, times.end].map(|time| (at == Moment::Peak).then_some(time));
    let selection = Selection { at, from, to, ..scope.selection().clone() };
    Query { selection, grouping: Grouping::Process, ..scope.query(metric) }
}

impl Reading {
    fn total(&self) -> u64 {
        self.bytes.iter().copied().fold(0, u64::saturating_add)
    }
}

impl Follower<'_> {
    /// `see` gets the millisecond, the band that has just risen, and all levels. It is also called as time moves on.
    fn run(
        &self,
        band_of: &Column<SiteId, Option<usize>>,
        band_count: usize,
        mut see: impl FnMut(u64, Option<usize>, &[i64]),
    ) -> Result<Coverage, QueryError> {
        let (scope, mut held, mut levels) = (self.scope, self.at_start.map(|it| it.bytes), vec![0_i64; band_count]);
        let mut sites_of = scope.processes().map(|_| Vec::new());
        for (site, band) in band_of.iter().filter_map(|(site, band)| Some((site, (*band)?))) {
            levels[band] = levels[band].wrapping_add(held[site]);
            sites_of[scope.process_of(site)].push((site, band));
        }
        let mut now = self.ticks.start;
        for band in 0..band_count {
            see(now, Some(band), &levels);
        }
        let mut apply = |tick: u64, step: Skimmed| {
            if std::mem::replace(&mut now, tick) != tick {
                see(tick, None, &levels);
            }
            if let Skimmed::Event(Event::ProcessEnd(process)) = step {
                for (site, band) in std::mem::take(&mut sites_of[process]) {
                    levels[band] = levels[band].wrapping_sub(held[site]);
                }
            }
            let Some((total, _)) = step.total(scope.run().scale).filter(|(it, _)| it.flow.is_heap()) else { return };
            let Some(band) = band_of[total.site] else { return };
            held[total.site] = held[total.site].wrapping_add(total.change());
            levels[band] = levels[band].wrapping_add(total.change());
            if total.change() > 0 {
                see(tick, Some(band), &levels);
            }
        };
        for (index, dump) in scope.dumps().iter().enumerate().filter(|(_, it)| self.ticks.contains(&it.last_tick)) {
            let mut totals: Vec<Total> = scope.dump_totals(index)?;
            totals.sort_by_key(|total| total.change() > 0);
            for total in totals {
                apply(dump.last_tick, Skimmed::Sum(total, None));
            }
        }
        let has_peak = |_, segment: &Segment| (segment.first_tick..=segment.last_tick).contains(&self.peak_tick);
        let coverage = scope.skim(self.ticks.clone(), has_peak, |_, tick, step| apply(tick, step))?;
        if now + 1 < self.ticks.end {
            see(self.ticks.end - 1, None, &levels);
        }
        Ok(coverage)
    }
}

impl HeapOverTime {
    pub fn new(scope: &Scope<'_>, buckets: usize) -> Result<Self, QueryError> {
        let times = selected_times(scope);
        let ticks = times.start.as_millis() as u64..(times.end.as_millis() as u64).saturating_add(1);
        let nanoseconds = ticks.start.saturating_mul(MILLISECOND)..ticks.end.saturating_mul(MILLISECOND);
        let grid = Grid::covering(&nanoseconds, buckets.min((ticks.end - ticks.start) as usize));
        let peak = scope.evaluate(&query_at(scope, Metric::Live, Moment::Peak))?;
        let start = Moment::Time(Duration::from_millis(ticks.start).max(scope.run().detail_from));
        let at_start = scope.evaluate(&query_at(scope, Metric::Live, start))?.by_site;
        let follower = Follower { scope, ticks, at_start, peak_tick: peak.time.unwrap_or_default().as_millis() as u64 };

        let paths = scope.call_paths();
        let (lines, mut line_of) = (by_line(&paths, |_| true), paths.all.map(|_| 0));
        for (line, members) in lines.iter().enumerate() {
            for &path in members {
                line_of[path] = line;
            }
        }
        let (line_of, mut highest) = (paths.of_site.map(|path| Some(line_of[(*path)?])), vec![0; lines.len()]);
        follower.run(&line_of, lines.len(), |_, risen, levels| {
            if let Some(line) = risen {
                highest[line] = levels[line].max(highest[line]);
            }
        })?;
        let mut top = Vec::from_iter((0..lines.len()).filter(|&it| highest[it] > peak.total().bytes / THINNEST_PARTS));
        top.sort_by_key(|&line| Reverse(highest[line]));
        top.truncate(MOST_BANDS);

        let band_of = line_of.map(|line| line.map(|line| top.iter().position(|&it| it == line).unwrap_or(top.len())));
        let mut shown: Vec<(i64, Vec<i64>)> = Vec::new();
        let coverage = follower.run(&band_of, top.len() + 1, |tick, _, levels| {
            let bucket = (tick.saturating_mul(MILLISECOND).saturating_sub(grid.start) / grid.step) as usize;
            let (bucket, sum) = (bucket.min(grid.count - 1), levels.iter().copied().fold(0, i64::wrapping_add));
            if bucket >= shown.len() {
                shown.resize(bucket + 1, (sum, levels.into()));
            } else if sum > shown[bucket].0 {
                shown[bucket].0 = sum;
                shown[bucket].1.copy_from_slice(levels);
            }
        })?;
        let levels_of = |band: usize| shown.iter().map(|(_, levels)| levels[band]).collect();
        let site = |(band, &line): (usize, &usize)| {
            (paths.describe(&lines[line], CALLERS_SHOWN, Amount::exact(highest[line] as u64, 0)), levels_of(band))
        };
        let mut caveats = peak.caveats;
        coverage.qualify(&mut caveats);
        Ok(Self { grid, sites: top.iter().enumerate().map(site).collect(), others: levels_of(top.len()), caveats })
    }
}

impl LedgerOverTime {
    pub fn new(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let (metric, range) = (pages_metric(scope), selected_times(scope));
        let peak = scope.evaluate(&query_at(scope, metric, Moment::Peak))?;
        let even = Vec::from_iter((0..=STEPS).map(|step| range.start + (range.end - range.start) * step / STEPS));
        let taken = Vec::from_iter(scope.snapshots().map(|it| it.time).filter(|time| range.contains(time)));
        let nearest = even.iter().filter_map(|&time| taken.iter().copied().min_by_key(|taken| taken.abs_diff(time)));
        let mut times = Vec::from_iter(nearest.chain(even.iter().copied()).chain(peak.time));
        times.sort_unstable();
        times.dedup();

        let read = |pages: &ResidentPages, caveats: &Caveats| {
            let mut bytes = [0_u64; Category::ALL.len()];
            for (row, pss) in pages.rows() {
                let sum = &mut bytes[row.category as usize];
                *sum = sum.saturating_add(if metric == Metric::Pss { pss } else { row.pages.resident });
            }
            Reading { bytes, processes: pages.processes.len(), is_void: caveats.voiding().next().is_some() }
        };
        let moment = |time| if Some(time) == peak.time { Moment::Peak } else { Moment::Time(time) };
        let queries = Vec::from_iter(times.iter().map(|&time| query_at(scope, metric, moment(time))));
        // The line passes over a moment that nothing describes, and over an estimate that the peak shows to be too high.
        let highest = peak.pages.as_ref().map_or(0, |pages| read(pages, &peak.caveats).total());
        let is_sound = |(time, reading): &(Duration, Reading)| {
            Some(*time) == peak.time
                || (!reading.is_void && reading.total() <= highest.saturating_add(highest / SLACK_PARTS))
        };
        let (times, ledgers): (_, Vec<_>) =
            times.into_iter().zip(scope.read_pages(&queries, read)?).filter(is_sound).unzip();
        let levels = |category| Vec::from_iter(ledgers.iter().map(|reading| reading.bytes[category as usize]));
        let mut entries = Vec::from(Category::ALL.map(|category| (category, levels(category))));
        entries.retain(|(_, levels)| levels.iter().any(|&bytes| bytes > 0));
        entries.sort_by_cached_key(|(_, levels)| Reverse(levels.iter().copied().max()));
        let is_of_pss = metric == Metric::Pss && ledgers.iter().any(|reading| reading.processes > 1);
        Ok(Self { times, entries, is_of_pss, caveats: peak.caveats })
    }
}
