//! From series to rows: pooling what belongs together, and weighing each row against its neighbours.

use std::cmp::Reverse;
use std::hash::Hash;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::gather::Holder;
use super::series::Series;
use super::shape::{NOISE_DEVIATIONS, Rise, Shape, difference, is_estimate};
use super::window::{SLICES, Window};
use super::{Growing, Growth, Pattern, Settled, Strength, Trend, order};
use heft_model::{Amount, Column, ProcessId};
use heft_query::{CallPath, CallPaths, Metric, PathId, Scope, SiteLine, SiteRow, shared_length};

/// Rows show this many callers, and more where it takes more to tell two apart.
const CALLERS_SHOWN: usize = 3;
/// With fewer new samples than this, a site's frees may all have been missed.
const CONVINCING_SAMPLES: i64 = 30;
/// A site takes over from another if their paces differ by less than this share. Floors are read once a slice, so the
/// two never match exactly.
const PACE_TOLERANCE: f64 = 0.05;
/// An index gains a node for each entry. If its code lies beside the entries' code, the counts may differ by this share.
const NEAR_INDEX_TOLERANCE: f64 = 0.01;
/// If it lies elsewhere, only a match this close is unlikely to be an accident.
const FAR_INDEX_TOLERANCE: f64 = 0.001;
/// Code lies beside other code if it is among this many of its nearest callers.
const NEAR_CALLERS: usize = 2;
/// A site that keeps under one block in this many, and still grows, is no cache: that would have filled long ago.
const STRANDED_PARTS: i64 = 10;
/// Lines that each keep a few blocks must gain this many together. Fewer may be things that are set up on first use.
const LEAST_SCATTERED_BLOCKS: i64 = 100;

/// Some paths of one line, or of one wrapper, taken together.
struct Pool {
    holder: Holder,
    line: SiteLine,
    /// Its name, if the paths are of several lines. `line` is then any of those.
    wrapper: Option<String>,
    members: Vec<PathId>,
    series: Series,
}

/// Merges the pools of one holder and line that have the same key, and keeps their order.
fn merge<K: Hash + Eq>(pools: impl IntoIterator<Item = (K, Pool)>) -> Vec<Pool> {
    let (mut merged, mut places) = (Vec::<Pool>::new(), FxHashMap::default());
    for (key, pool) in pools {
        let place = *places.entry((pool.holder, pool.line, key)).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                first.series.add(&pool.series);
                first.members.extend(pool.members);
            }
            None => merged.push(pool),
        }
    }
    merged
}

pub(super) struct Ranking<'a> {
    scope: &'a Scope<'a>,
    paths: &'a CallPaths<'a>,
    windows: &'a Column<ProcessId, Option<Window>>,
    is_of_dumps: bool,
    /// `None` if only one process is judged.
    labels: Option<Column<ProcessId, String>>,
    rising: Vec<(Pool, Rise, Pattern)>,
    /// With the slice from which they are level.
    levelled: Vec<(Pool, usize)>,
    /// With the bytes that they lose in a slice.
    shrinking: Vec<(Pool, f64)>,
}

impl<'a> Ranking<'a> {
    pub fn new(
        scope: &'a Scope<'a>,
        paths: &'a CallPaths<'a>,
        windows: &'a Column<ProcessId, Option<Window>>,
        series: Vec<(Holder, PathId, Series)>,
    ) -> Self {
        let labels = (windows.values().flatten().count() > 1).then(|| scope.process_labels());
        let (is_of_dumps, (rising, levelled, shrinking)) = (scope.is_of_dumps(), Default::default());
        let mut ranking = Self { scope, paths, windows, is_of_dumps, labels, rising, levelled, shrinking };
        let (mut alike, mut rest) = (Vec::new(), Vec::new());
        for (holder, id, series) in series {
            let path = &paths.all[id];
            let pool = Pool { holder, line: path.line, wrapper: None, members: vec![id], series };
            let callers = &path.callers[..path.callers.len().min(CALLERS_SHOWN)];
            match ranking.shape(&pool) {
                Shape::Rising(rise) => alike.push(((callers, Some((ranking.pattern(&pool, rise), rise.trend))), pool)),
                Shape::Levelled(_) => alike.push(((callers, None), pool)),
                // A leak may be spread over paths of which none shows it alone.
                Shape::Flat => rest.push(((), pool)),
            }
        }
        let pools = merge(alike).into_iter().chain(merge(rest));
        let flat = Vec::from_iter(pools.filter_map(|pool| ranking.classify(pool)));
        ranking.add_scattered(flat);
        ranking
    }

    /// A leak may also be spread over many lines that call one wrapper. The wrapper then stands for them.
    fn add_scattered(&mut self, flat: Vec<Pool>) {
        let mut first_lines = FxHashMap::default();
        let by_wrapper = flat.into_iter().filter(|pool| pool.series.keeps_nearly_all()).filter_map(|pool| {
            let name = self.paths.describe(&pool.members, 0, Amount::default()).site.wrapper?;
            let line = *first_lines.entry(name.clone()).or_insert(pool.line);
            Some((name.clone(), Pool { line, wrapper: Some(name), ..pool }))
        });
        for pool in merge(by_wrapper) {
            if let Shape::Rising(rise @ Rise { trend: Trend::Steady, .. }) = self.shape(&pool)
                && rise.gained.blocks() >= LEAST_SCATTERED_BLOCKS
            {
                let pattern = self.pattern(&pool, rise);
                self.rising.push((pool, rise, pattern));
            }
        }
    }

    fn window(&self, pool: &Pool) -> Window {
        self.windows[pool.holder.process].expect("only processes with a window have series")
    }

    fn shape(&self, pool: &Pool) -> Shape {
        pool.series.shape(&self.window(pool), self.is_of_dumps)
    }

    fn knows_frees(&self) -> bool {
        Metric::Allocated.is_held_by(self.scope.run())
    }

    fn pattern(&self, pool: &Pool, rise: Rise) -> Pattern {
        pool.series.pattern(rise, &self.window(pool), self.knows_frees())
    }

    /// Returns a pool that neither grows nor shrinks.
    fn classify(&mut self, pool: Pool) -> Option<Pool> {
        match self.shape(&pool) {
            Shape::Rising(rise) => {
                let pattern = self.pattern(&pool, rise);
                self.rising.push((pool, rise, pattern));
            }
            Shape::Levelled(slice) => self.levelled.push((pool, slice)),
            Shape::Flat => {
                // A falling series has its floor at the end of a slice.
                let lost = difference(pool.series.floors()[SLICES / 4 - 1], pool.series.live).bytes;
                if lost <= 0 {
                    return Some(pool);
                }
                self.shrinking.push((pool, lost as f64 / (SLICES * 3 / 4) as f64));
            }
        }
        None
    }

    /// A site that shrinks as fast as this one grows, as when a cache's first entries are replaced from elsewhere.
    fn predecessor(&self, pool: &Pool, rise: Rise) -> Option<SiteRow> {
        let pace = rise.gained.bytes as f64 / (rise.slices.1 - rise.slices.0) as f64;
        let matches =
            |(other, loss): &&(Pool, f64)| other.holder == pool.holder && (loss / pace - 1.0).abs() < PACE_TOLERANCE;
        self.shrinking.iter().find(matches).map(|(other, _)| self.paths.row(other.line, other.series.live))
    }

    /// Whether a pool's function is the other's, or one of its nearest callers.
    fn calls(&self, pool: &Pool, other: &Pool) -> bool {
        let mut places = self.paths.shared_callers(&other.members).iter().take(NEAR_CALLERS).chain([&other.line.0]);
        places.any(|&place| self.paths.function(place) == self.paths.function(pool.line.0))
    }

    fn is_bounded(&self) -> bool {
        !self.scope.run().detail_from.is_zero()
    }

    /// Whether it behaves as a cache that is filling. Checkpoints hold no ages, and a teardown may leave no other events.
    /// With its ages, a site that frees some blocks and keeps most nearly always reads as one.
    fn is_filling(&self, series: &Series, pattern: Pattern) -> bool {
        let keeps_most = series.freed < series.allocated / 2;
        pattern == Pattern::Replaces || (pattern == Pattern::AgesUnknown && self.is_bounded() && keeps_most)
    }

    /// The site that replaces its blocks and that this one keeps an index of, if there is one.
    fn companion(&self, pool: &Pool, rise: Rise, pattern: Pattern) -> Option<&Pool> {
        let mut others = self.rising.iter().filter(|(other, ..)| other.holder == pool.holder);
        match pattern {
            // An index has a node for each entry.
            Pattern::Keeps => others.find_map(|(other, other_rise, other_pattern)| {
                let is_filling = self.is_filling(&other.series, *other_pattern);
                let tolerance = match is_filling && self.calls(pool, other) {
                    true if is_estimate(rise.gained) => NOISE_DEVIATIONS / (rise.gained.samples.max(1) as f64).sqrt(),
                    true => NEAR_INDEX_TOLERANCE,
                    false => FAR_INDEX_TOLERANCE,
                };
                let ratio = rise.gained.block_parts as f64 / other_rise.gained.block_parts as f64;
                (is_filling && (ratio - 1.0).abs() <= tolerance).then_some(other)
            }),
            // Its table of buckets lies beside the entries or the nodes.
            Pattern::Enlarges => others.find_map(|(other, other_rise, other_pattern)| match other_pattern {
                _ if self.is_filling(&other.series, *other_pattern) && self.calls(pool, other) => Some(other),
                Pattern::Keeps if self.calls(other, pool) => self.companion(other, *other_rise, Pattern::Keeps),
                _ => None,
            }),
            _ => None,
        }
    }

    fn strength(&self, series: &Series, rise: Rise, pattern: Pattern) -> Strength {
        let is_thin = rise.gained.samples < CONVINCING_SAMPLES && is_estimate(rise.gained);
        match (pattern, rise.trend) {
            (Pattern::Replaces | Pattern::Accompanies, _) => Strength::Weak,
            (Pattern::AgesUnknown, _) if !self.knows_frees() => Strength::Weak,
            (Pattern::AgesUnknown, _) if self.is_filling(series, pattern) => Strength::Weak,
            (Pattern::AgesUnknown, _)
                if self.is_bounded() && series.allocated - series.allocated / STRANDED_PARTS < series.freed =>
            {
                Strength::Moderate
            }
            (Pattern::Strands | Pattern::Keeps, Trend::Steady) if !is_thin => Strength::Strong,
            (Pattern::Strands | Pattern::Keeps, _) | (_, Trend::Steady) | (Pattern::Enlarges, Trend::Late) => {
                Strength::Moderate
            }
            _ => Strength::Weak,
        }
    }

    fn describe(&self, pool: &Pool) -> CallPath {
        if let Some(function) = pool.wrapper.clone() {
            let site = SiteRow { function, source: None, library: None, wrapper: None, amount: pool.series.live };
            return CallPath { site, callers: Vec::new() };
        }
        let callers = self.paths.shared_callers(&pool.members);
        let shown = self.rising.iter().map(|row| &row.0).chain(self.levelled.iter().map(|row| &row.0));
        let rivals = shown.filter(|other| other.line == pool.line);
        let shared = rivals.map(|other| shared_length(callers, self.paths.shared_callers(&other.members)));
        let depth = shared.filter(|&length| length < callers.len()).max().map_or(0, |length| length + 1);
        self.paths.describe(&pool.members, depth.max(CALLERS_SHOWN), pool.series.live)
    }

    fn process(&self, pool: &Pool) -> Option<String> {
        self.labels.as_ref().map(|labels| labels[pool.holder.process].clone())
    }

    /// When the level that holds at `tick` was read, which for dumps and checkpoints is at the last one before.
    fn reading_time(&self, tick: u64) -> u64 {
        if !self.is_of_dumps && Duration::from_millis(tick) >= self.scope.run().detail_from {
            return tick;
        }
        let dumps = self.scope.dumps().iter();
        dumps.map(|dump| dump.last_tick + 1).take_while(|&time| time <= tick).last().unwrap_or(tick)
    }

    fn growing(&self, pool: &Pool, rise: Rise, pattern: Pattern) -> Growing {
        let (window, series, companion) = (self.window(pool), &pool.series, self.companion(pool, rise, pattern));
        let pattern = if companion.is_some() { Pattern::Accompanies } else { pattern };
        let blocks = (Amount::whole_blocks(series.allocated), Amount::whole_blocks(series.freed));
        let (since, until) = (self.reading_time(window.tick_of(rise.slices.0)), window.tick_of(rise.slices.1));
        let pace = rise.pace.unwrap_or(rise.gained.bytes as f64 / until.saturating_sub(since).max(1) as f64);
        Growing {
            path: self.describe(pool),
            process: self.process(pool),
            is_mapped: pool.holder.is_mapped,
            strength: self.strength(series, rise, pattern),
            pattern,
            trend: rise.trend,
            bytes_per_second: (pace * 1e3).round() as i64,
            gained: rise.gained,
            since: Duration::from_millis(since),
            allocated_and_freed: self.knows_frees().then_some(blocks),
            usual_lifetime: series.usual_lifetime(rise.gained),
            old_blocks: series.old_blocks(rise.gained, &window).filter(|_| self.knows_frees()),
            companion: companion.map(|other| self.paths.row(other.line, other.series.live)),
            levels: series.floors().iter().chain([&series.live]).map(|level| level.bytes).collect(),
        }
    }

    pub fn fill(&self, growth: &mut Growth) {
        let settled = |pool: &Pool, since, takes_over_from| Settled {
            path: self.describe(pool),
            process: self.process(pool),
            since,
            takes_over_from,
        };
        for (pool, rise, pattern) in &self.rising {
            match self.predecessor(pool, *rise) {
                Some(predecessor) => growth.settled.push(settled(pool, None, Some(predecessor))),
                None => growth.growing.push(self.growing(pool, *rise, *pattern)),
            }
        }
        for (pool, slice) in &self.levelled {
            growth.settled.push(settled(pool, Some(Duration::from_millis(self.window(pool).tick_of(*slice))), None));
        }
        order::sort(&mut growth.growing);
        growth.settled.sort_by_key(|site| Reverse(site.path.site.amount.bytes));
        let shown = self.rising.iter().flat_map(|(pool, ..)| pool.members.iter().copied());
        growth.caveats.merge(self.paths.missing_names(shown));
    }
}
