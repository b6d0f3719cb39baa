//! The heap at one moment, and how it changed just before: the figures of `heft top`.

mod rows;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::time::Duration;

use heft_model::{Ending, Process, Run};
use heft_query::browse::{Browse, Grid, Lane};
use heft_query::{Caveats, Evaluation, Filters, Grouping, Metric, Moment, Query, QueryError, Scope, Selection};

pub use self::rows::{Column, Figures, Name, Row};

/// The heap's clock.
const TICK: Duration = Duration::from_millis(1);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// While the recording goes on, its end is the latest moment.
    pub at: Moment,
    /// Rates are averages over this much time before the moment.
    pub window: Duration,
    /// `None` for all processes.
    pub pid: Option<u32>,
    pub listing: Listing,
    /// How many values each curve has.
    pub buckets: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Listing {
    Sites,
    /// One site, with the tree of its callers.
    Callers(Name),
    Processes,
}

/// A level over the whole of [`Activity::times`].
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// The highest in each bucket.
    pub values: Vec<i64>,
    pub highest: i64,
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub question: Question,
    pub run: Run,
    pub is_live: bool,
    /// `None` for each process's own end.
    pub time: Option<Duration>,
    /// The time that the rates cover. Without one, allocations are totals since the start.
    pub window: Option<Duration>,
    /// Whether the recording has seen any process.
    pub has_processes: bool,
    /// The selected process.
    pub process: Option<Name>,
    /// How many processes the total RSS adds up.
    pub living: usize,
    pub total: Figures,
    pub rows: Vec<Row>,
    /// The stretch of which events are left. It is empty for a file of one moment.
    pub times: Range<Duration>,
    pub heap: Curve,
    pub rss: Curve,
    pub caveats: Caveats,
}

/// What the rows are made from. A part is missing if the profile cannot give it.
struct Parts<'a> {
    live: Evaluation<'a>,
    change: Option<Evaluation<'a>>,
    allocated: Option<Evaluation<'a>>,
    window: Option<Duration>,
}

impl Curve {
    fn new(values: Vec<i64>) -> Self {
        Self { highest: values.iter().copied().max().unwrap_or(0), values }
    }
}

/// A moment that the recording can answer for.
fn moment_in(run: &Run, at: Moment) -> Moment {
    let latest = match run.ending {
        // The last millisecond of a file without an end may have more events to come.
        None => Duration::from_millis(run.duration.as_millis() as u64),
        Some(_) => run.duration,
    };
    match at {
        Moment::Time(time) => Moment::Time(time.min(latest).max(run.detail_from)),
        // Each process's own end would count those that have gone as if they were still there.
        Moment::End if run.origin.is_none() && matches!(run.ending, None | Some(Ending::Stopped)) => {
            Moment::Time(latest.max(run.detail_from))
        }
        other => other,
    }
}

impl<'a> Parts<'a> {
    fn new(scope: &Scope<'a>, window: Duration) -> Result<Self, QueryError> {
        let (run, at) = (scope.run(), scope.selection().at);
        let query = |metric, selection| Query { selection, grouping: Grouping::Site, ..scope.query(metric) };
        let live = scope.evaluate(&query(Metric::Live, scope.selection().clone()))?;
        let until = match live.time {
            Some(time) if at == Moment::Peak => (time + TICK).min(run.duration),
            time => time.unwrap_or(run.duration),
        };
        let from = Duration::from_millis(until.saturating_sub(window).as_millis() as u64).max(run.detail_from);
        // Dumps and most other tools' files do not say when a block was allocated.
        let has_clock = run.origin.is_none() || !(scope.is_of_dumps() || run.duration.is_zero());
        let window = until.checked_sub(from).filter(|window| has_clock && !window.is_zero());
        let since = Selection { base: window.map(|_| from), ..scope.selection().clone() };

        // What a process held at an earlier end would pass for growth.
        let has_ended_before = |(_, process): (_, &Process)| process.ended.is_some_and(|ended| ended < from);
        let has_change = window.is_some() && (live.time.is_some() || !scope.selected_processes().any(has_ended_before));
        let has_allocated = Metric::Allocated.is_held_by(run) && (window.is_some() || !has_clock);
        let to = live.time.map(|time| if has_clock { until } else { time + TICK });
        let queries = [
            has_change.then(|| query(Metric::Live, since.clone())),
            has_allocated.then(|| query(Metric::Allocated, Selection { at: Moment::End, to, ..since })),
        ];
        let queries = Vec::from_iter(queries.into_iter().flatten());
        let mut evaluations = match queries.is_empty() {
            true => Vec::new(),
            false => scope.evaluate_together(&queries, |_, evaluation| evaluation)?.0,
        };
        let allocated = evaluations.pop_if(|_| has_allocated);
        Ok(Self { live, change: evaluations.pop(), allocated, window })
    }

    fn caveats(&self) -> Caveats {
        let mut caveats = self.live.caveats.clone();
        for part in self.change.iter().chain(&self.allocated) {
            caveats.merge(part.caveats.clone().about(None));
        }
        caveats.for_bare_figures()
    }
}

impl Activity {
    /// `is_live` says that a recorder is still writing the file.
    pub fn new(indexed: &dyn Browse, question: &Question, is_live: bool) -> Result<Self, QueryError> {
        let whole = Scope::new(indexed.profile(), &Selection::default(), &Filters::default())?;
        let (run, pid) = (whole.run(), question.pid.filter(|_| question.listing != Listing::Processes));
        let selection =
            Selection { at: moment_in(run, question.at), pids: Vec::from_iter(pid), ..Selection::default() };
        let scope = Scope::new(indexed.profile(), &selection, &Filters::default())?;
        let parts = Parts::new(&scope, question.window)?;
        let mut caveats = parts.caveats();
        if is_live {
            caveats.excuse_missing_end();
        }

        let time = parts.live.time;
        let readings = Vec::from_iter(scope.selected_processes().filter_map(|(_, it)| rows::rss_at(it, time)));
        // The last readings of several processes are not of one moment.
        let has_rss = readings.len() == 1 || (time.is_some() && !readings.is_empty());
        let mut total = parts.total();
        total.set(Column::Rss, has_rss.then(|| readings.iter().sum()));
        let lacks = |unit| run.why_lacking_unit(parts.live.total(), unit).is_some();
        for column in Column::ALL.into_iter().filter(|column| lacks(column.unit())) {
            total.set(column, None);
        }

        // A single dump has no time of its own.
        let is_one_moment = scope.is_of_dumps() && scope.dumps().len() == 1;
        let times = if is_one_moment { run.duration } else { run.detail_from }..run.duration.max(run.detail_from);
        let (start, count) = (times.start.as_nanos() as u64, question.buckets.max(1));
        let step = ((times.end - times.start).as_nanos() as u64).div_ceil(count as u64).max(1);
        let (grid, lane) = (Grid { start, step, count }, pid.map_or(Lane::All, |pid| Lane::Process { pid }));
        Ok(Self {
            question: question.clone(),
            run: run.clone(),
            is_live,
            time,
            window: parts.window,
            has_processes: !scope.processes().is_empty(),
            process: pid.and(scope.selected_processes().last()).map(|(_, process)| Name::of_process(process)),
            living: readings.len(),
            total,
            rows: parts.rows(&scope, &question.listing),
            times,
            heap: Curve::new(indexed.heap_outline(&selection, grid)?),
            rss: Curve::new(indexed.rss_track(lane, grid).iter().map(|rss| rss.total() as i64).collect()),
            caveats,
        })
    }

    /// The bucket of the curves that the moment is in.
    pub fn bucket(&self) -> usize {
        let (since, length) = (self.time.unwrap_or(self.times.end), self.times.end - self.times.start);
        let (share, count) = (since.saturating_sub(self.times.start).div_duration_f64(length), self.heap.values.len());
        ((share * count as f64) as usize).min(count - 1)
    }

    /// The moment so many buckets after `from`, or before it.
    pub fn step(&self, from: Moment, buckets: i32) -> Moment {
        let from = if let Moment::Time(time) = from { time } else { self.time.unwrap_or(self.times.end) };
        let bucket = ((self.times.end - self.times.start) / self.heap.values.len() as u32).max(TICK);
        let distance = bucket.saturating_mul(buckets.unsigned_abs());
        let to = if buckets < 0 { from.saturating_sub(distance) } else { from.saturating_add(distance) };
        let to = Duration::from_millis(to.as_millis() as u64).max(self.times.start);
        if to >= self.times.end { Moment::End } else { Moment::Time(to) }
    }
}
