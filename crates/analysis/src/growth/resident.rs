//! The entries of the ledger that grow, for when RSS rises and the live heap does not account for that.

use std::cmp::Reverse;
use std::time::Duration;

use heft_model::Category;
use heft_query::{CallPath, Cause, Grouping, Metric, Moment, Query, QueryError, ResidentPages, Scope, Selection};

use super::Growth;
use crate::ledger::{Gathered, Part, gather, pages_metric};

/// The ledger is looked at in this many steps through the last three quarters of the window. The first is start-up.
const STEPS: u32 = 6;
/// Fewer moments than this could rise one after another by chance.
const FEWEST_MOMENTS: usize = 4;
/// An entry grows if it gains one part in this many of the whole, and these bytes.
const GAIN_PARTS: u64 = 50;
const LEAST_GAIN: u64 = 1 << 20;
/// It may fall back between two moments by one part in this many of its gain. It must make as much of it in the last
/// third of the time, and a part of it is listed from that share.
const SLACK_PARTS: u64 = 10;

#[derive(Clone)]
pub struct ResidentGrowth {
    pub category: Category,
    pub bytes_per_second: u64,
    /// What it has gained `since`, and what it then has.
    pub gained: u64,
    pub bytes: u64,
    pub since: Duration,
    /// With what each has gained, the most first.
    pub parts: Vec<(Part, u64)>,
    /// Whose faults have brought in the most, if that is known and accounts for this entry.
    pub toucher: Option<CallPath>,
}

/// The times of the snapshots that lie nearest to even steps.
fn moments(scope: &Scope<'_>, (start, end): (Duration, Duration)) -> Vec<Duration> {
    let first = start + (end - start) / 4;
    let first = first.max(scope.run().detail_from).min(end);
    let taken =
        Vec::from_iter(scope.snapshots().map(|snapshot| snapshot.time).filter(|time| (first..=end).contains(time)));
    let nearest = |time: Duration| taken.iter().copied().min_by_key(|taken| taken.abs_diff(time));
    let mut moments = Vec::from_iter((0..=STEPS).filter_map(|step| nearest(first + (end - first) * step / STEPS)));
    moments.dedup();
    moments
}

fn pages_at(scope: &Scope<'_>, time: Duration, grouping: Grouping) -> Result<Option<ResidentPages>, QueryError> {
    let selection = Selection { at: Moment::Time(time), pids: scope.selection().pids.clone(), ..Selection::default() };
    match scope.evaluate(&Query { metric: pages_metric(scope), selection, grouping, ..Query::default() }) {
        Err(QueryError::Lacks { .. } | QueryError::Dropped(_)) => Ok(None),
        evaluation => Ok(evaluation?.pages),
    }
}

/// What a series has gained, if it rises throughout.
fn steady_gain(levels: &[u64], whole: u64) -> Option<u64> {
    let (&first, &last) = levels.first().zip(levels.last())?;
    let gain = last.checked_sub(first).filter(|&gain| gain >= LEAST_GAIN.max(whole / GAIN_PARTS))?;
    let (slack, third) = (gain / SLACK_PARTS, levels.len().div_ceil(3).min(levels.len() - 2));
    let never_falls = levels.windows(2).all(|pair| pair[1].saturating_add(slack) >= pair[0]);
    let rises_early = levels[levels.len() - 1 - third] >= first + slack;
    (never_falls && rises_early && last >= levels[levels.len() - 1 - third].saturating_add(slack)).then_some(gain)
}

impl Growth {
    /// Whether the sites that grow account for most of what a category gains each second.
    fn accounts_for(&self, category: Category, bytes_per_second: u64) -> bool {
        let is_mapped = matches!(category, Category::Mappings | Category::SharedMemory);
        let is_of_heap = matches!(category, Category::Blocks | Category::Overhead | Category::Kept);
        let sites = self.growing.iter().filter(|site| if site.is_mapped { is_mapped } else { is_of_heap });
        sites.map(|site| site.bytes_per_second.max(0) as u64).fold(0, u64::saturating_add) >= bytes_per_second / 2
    }

    pub(super) fn add_resident(&mut self, scope: &Scope<'_>, window: (Duration, Duration)) -> Result<(), QueryError> {
        let moments = if scope.can_measure(Metric::Resident) { moments(scope, window) } else { Vec::new() };
        let all = moments.iter().map(|&time| pages_at(scope, time, Grouping::Process));
        let all: Option<Vec<ResidentPages>> = all.collect::<Result<_, _>>()?;
        let Some(all) = all.filter(|all| all.len() >= FEWEST_MOMENTS) else {
            self.add_unseen_rss_growth(scope, window);
            return Ok(());
        };
        let sum = |pages: &ResidentPages, is_wanted: &dyn Fn(Category) -> bool| {
            pages.rows().filter(|(row, _)| is_wanted(row.category)).map(|(_, pss)| pss).fold(0, u64::saturating_add)
        };
        let (since, until, last) = (moments[0], moments[moments.len() - 1], &all[all.len() - 1]);
        for category in Category::ALL.into_iter().filter(|&category| category != Category::Heft) {
            let levels = Vec::from_iter(all.iter().map(|pages| sum(pages, &|other| other == category)));
            let Some(gained) = steady_gain(&levels, sum(last, &|_| true)) else { continue };
            let bytes_per_second = (gained as f64 / (until - since).as_secs_f64()) as u64;
            if !self.accounts_for(category, bytes_per_second) {
                let (bytes, parts, toucher) = (levels[levels.len() - 1], Vec::new(), None);
                self.resident.push(ResidentGrowth { category, bytes_per_second, gained, bytes, since, parts, toucher });
            }
        }
        self.resident.sort_by_key(|entry| Reverse(entry.gained));
        // `--max-size` drops snapshots, and those that are left may span too little to show a slow rise.
        if self.resident.is_empty() && scope.run().detail_from > window.0 {
            self.add_unseen_rss_growth(scope, window);
        }
        if !self.resident.is_empty() {
            let touched = pages_at(scope, since, Grouping::Toucher)?.zip(pages_at(scope, until, Grouping::Toucher)?);
            self.name_resident(scope, [&all[0], last], touched);
        }
        Ok(())
    }

    fn name_resident(
        &mut self,
        scope: &Scope<'_>,
        ends: [&ResidentPages; 2],
        touched: Option<(ResidentPages, ResidentPages)>,
    ) {
        let paths = scope.call_paths();
        let gains = |before: &Gathered, after: &Gathered, least: u64| {
            let gain = |key, pss: u64| pss.saturating_sub(before.parts.get(key).map_or(0, |(_, figures)| figures.pss));
            let parts = after.parts.iter().map(|(key, (members, figures))| (gain(key, figures.pss), key, members));
            let mut parts = Vec::from_iter(parts.filter(|&(gain, ..)| gain >= least));
            parts.sort_by_key(|&(gain, _, members)| (Reverse(gain), members.first().copied()));
            Vec::from_iter(
                parts.into_iter().map(|(gain, key, members)| (key.describe(members, gain, scope, &paths), gain)),
            )
        };
        let [before, after] = ends.map(|pages| gather(pages, &paths));
        for entry in &mut self.resident {
            let index = entry.category as usize;
            entry.parts = gains(&before[index], &after[index], entry.gained / SLACK_PARTS);
        }
        // Touchers are not kept by entry, so one is named only if it must have brought in a good part of the greatest.
        if let Some(((before, after), greatest)) = touched.zip(self.resident.first_mut()) {
            let [before, after] = [before, after].map(|pages| gather(&pages, &paths));
            let (before, after) = (&before[Category::Touched as usize], &after[Category::Touched as usize]);
            let of_others = after.figures.pss.saturating_sub(before.figures.pss).saturating_sub(greatest.gained);
            let first = gains(before, after, of_others + greatest.gained / SLACK_PARTS).into_iter().next();
            if let Some((Part::Path(path), _)) = first.filter(|_| greatest.category != Category::Touched) {
                greatest.toucher = Some(path);
            }
        }
    }

    /// Without snapshots, the samples of RSS still keep an answer from being a false all-clear.
    fn add_unseen_rss_growth(&mut self, scope: &Scope<'_>, (start, end): (Duration, Duration)) {
        let first = start + (end - start) / 4;
        let gains = scope.selected_processes().filter_map(|(_, process)| {
            let at = |time: Duration| {
                let earlier = &process.rss[..process.rss.partition_point(|sample| sample.time <= time)];
                // heft's buffer is shared memory.
                earlier.last().map(|sample| sample.rss.anonymous.saturating_add(sample.rss.file))
            };
            let levels: Vec<u64> =
                (0..=STEPS).map(|step| at(first + (end - first) * step / STEPS)).collect::<Option<_>>()?;
            steady_gain(&levels, levels[levels.len() - 1])
        });
        if let Some(bytes) = gains.max().filter(|_| self.growing.is_empty()) {
            self.caveats.warn(Cause::RssGrowthUnseen { bytes });
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_rise_that_goes_on_is_growth() {
        let gain =
            |levels: [u64; 7]| super::steady_gain(&levels.map(|mib| mib << 20), 100 << 20).map(|gain| gain >> 20);
        assert_eq!(gain([10, 20, 30, 29, 50, 60, 70]), Some(60));
        let [level, sawtooth, step] =
            [[10, 40, 70, 70, 70, 70, 70], [10, 60, 20, 60, 30, 40, 70], [10, 10, 10, 10, 10, 10, 70]];
        assert_eq!([level, sawtooth, step, [10, 10, 10, 10, 10, 10, 11]].map(gain), [None; 4]);
    }
}
