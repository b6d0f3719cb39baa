//! Memory and faults over time, for files that cannot ask again.

use std::collections::BTreeMap;
use std::ops::Range;

use heft_model::{Column, Profile, Rss, SiteId};

use crate::blame::{Blame, Evidence, function_at};
use crate::browse::{Browse, Grid, Lane};
use crate::selection::{check_in_recording, nanoseconds};
use crate::stacks::StackFilter;
use crate::{Caveats, Filters, Metric, Query, QueryError, SelectedFaults, Selection};

/// A trace is zoomed into, so it has more buckets than a screen has pixels.
const TRACE_BUCKETS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    /// The most bytes that were live in each bucket.
    Heap,
    /// Bytes a second.
    AllocationRate,
    /// The highest reading in each bucket.
    Rss,
    /// How many started in each bucket.
    Faults,
}

#[derive(Clone)]
pub struct Track {
    pub gauge: Gauge,
    pub lane: Lane,
    pub grid: Grid,
    /// The parts that add up to it, each with a value for every bucket.
    pub layers: Vec<(&'static str, Vec<i64>)>,
}

impl Track {
    /// The sum of the first `count` layers.
    pub fn stacked(&self, count: usize) -> impl Iterator<Item = i64> {
        let sum = move |bucket| self.layers[..count].iter().fold(0_i64, |sum, it| sum.saturating_add(it.1[bucket]));
        (0..self.grid.count).map(sum)
    }

    pub fn highest(&self) -> i64 {
        self.stacked(self.layers.len()).max().unwrap_or(0)
    }
}

/// The selected stretch of time, in nanoseconds. What `--max-size` has reduced to totals has no shape to show.
fn times(profile: &Profile, selection: &Selection) -> Result<Range<u64>, QueryError> {
    selection.threads(profile)?;
    let (from, end) = (selection.from.unwrap_or_default().max(profile.run.detail_from), profile.run.duration);
    check_in_recording(profile, from)?;
    Ok(nanoseconds(from)..nanoseconds(selection.to.map_or(end, |to| to.min(end))).max(nanoseconds(from) + 1))
}

/// Those that are not all zero.
fn tracks(
    indexed: &dyn Browse,
    lane: Lane,
    grid: Grid,
    faults_of: Option<&Selection>,
) -> Result<Vec<Track>, QueryError> {
    let (profile, mut tracks) = (indexed.profile(), Vec::new());
    let mut add = |gauge, grid, mut layers: Vec<(_, Vec<i64>)>| {
        layers.retain(|(_, values)| values.iter().any(|&value| value != 0));
        tracks.extend((!layers.is_empty()).then_some(Track { gauge, lane, grid, layers }));
    };
    let is_one_moment = matches!(&profile.segments[..], [only] if only.is_snapshot);
    if Metric::Live.is_held_by(&profile.run) && !is_one_moment {
        let (grid, heaps) = indexed.heap_tracks(&[lane], grid)?;
        // A dump's totals all fall in one bucket, which would show as a burst that never happened.
        let has_rate = !profile.segments.iter().any(|it| it.is_snapshot && it.last_tick >= grid.start / 1_000_000);
        for heap in heaps {
            add(Gauge::Heap, grid, vec![("live", heap.highest)]);
            add(Gauge::AllocationRate, grid, Vec::from_iter(has_rate.then_some(("allocated", heap.bytes_per_second))));
        }
    }
    let rss = indexed.rss_track(lane, grid);
    let part = |name, of: fn(&Rss) -> u64| (name, rss.iter().map(|rss| of(rss) as i64).collect());
    // Other tools' files have only the sum.
    let first = if profile.run.origin.is_some() { "total" } else { "anonymous" };
    add(
        Gauge::Rss,
        grid,
        vec![part(first, |it| it.anonymous), part("file", |it| it.file), part("shared", |it| it.shared)],
    );
    if let Some(selection) = faults_of.filter(|_| profile.run.tracing.is_some()) {
        let counts = indexed.fault_counts(&[lane], &selection.kinds, grid)?.into_iter().flatten();
        let layers = counts.map(|(kind, counts)| (kind.name(), counts.into_iter().map(i64::from).collect()));
        add(Gauge::Faults, grid, layers.collect());
    }
    Ok(tracks)
}

/// Every selected fault, and each process's memory.
#[derive(Clone)]
pub struct Trace<'a> {
    pub profile: &'a Profile,
    pub faults: Option<SelectedFaults<'a>>,
    /// The function that the summary would charge.
    pub functions: Column<SiteId, &'a str>,
    /// By pid: the last name that it had, and its tracks.
    pub processes: BTreeMap<u32, (&'a str, Vec<Track>)>,
    pub caveats: Caveats,
}

crate::is_current!(Trace<'a>);

impl Query {
    /// The selected nanoseconds, and about so many buckets over them for each selected pid, or else for all together.
    pub fn timeline(&self, indexed: &dyn Browse, buckets: usize) -> Result<(Range<u64>, Vec<Track>), QueryError> {
        let (times, pids) = (times(indexed.profile(), &self.selection)?, &self.selection.pids);
        let mut all = Vec::new();
        for lane in pids.iter().map(|&pid| Lane::Process { pid }).chain(pids.is_empty().then_some(Lane::All)) {
            all.extend(tracks(indexed, lane, Grid::covering(&times, buckets), Some(&self.selection))?);
        }
        Ok((times, all))
    }

    pub fn trace<'a>(&self, indexed: &'a dyn Browse) -> Result<Trace<'a>, QueryError> {
        let (profile, pids) = (indexed.profile(), &self.selection.pids);
        let grid = Grid::covering(&times(profile, &self.selection)?, TRACE_BUCKETS);
        let mut processes = BTreeMap::new();
        for process in profile.processes.values().filter(|process| pids.is_empty() || pids.contains(&process.pid)) {
            let tracks = tracks(indexed, Lane::Process { pid: process.pid }, grid, None)?;
            processes.insert(process.pid, (process.name(), tracks));
        }
        let wants_faults = profile.run.tracing.is_some() || self.metric.is_of_faults();
        let faults = wants_faults.then(|| self.faults(profile)).transpose()?;
        let functions = charged_functions(profile, &self.filters);
        Ok(Trace { profile, faults, functions, processes, caveats: indexed.caveats() })
    }
}

fn charged_functions<'a>(profile: &'a Profile, filters: &Filters) -> Column<SiteId, &'a str> {
    let stacks = StackFilter::new(profile, &filters.keeping_all_stacks()).apply_to_all();
    let blame = Blame::of_all(profile, filters, &stacks, Evidence::of(profile));
    let mut functions = profile.sites.map(|_| "");
    for &(site, step) in &stacks.ends {
        functions[site] = function_at(profile, blame.line(&stacks.tree, step).0);
    }
    functions
}
