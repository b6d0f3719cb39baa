//! The live heap and the allocation rate over time.

mod quick;

use rustc_hash::FxHashMap;

use super::{Grid, Lane, LaneFigures, MILLISECOND};
use crate::QueryError;
use crate::browse::{Browse, built};
use crate::parallel;
use heft_model::{Amount, Column, Event, Flow, HistoryError, ProcessId, Profile, Segment, ThreadId, Total, peak};

/// A longer recording than this many milliseconds gets coarser points.
const MOST_POINTS: u64 = 1_000_000;
/// How many segments are decoded side by side.
const SEGMENTS_AT_ONCE: usize = 8;

/// What happened on one lane from `time` until a grain later.
#[derive(Clone, Copy, Default)]
struct Point {
    time: u64,
    highest: i64,
    end: i64,
    allocated_bytes: i64,
    allocated_block_parts: i64,
}

pub(in crate::browse) struct HeapSeries {
    grain: u64,
    lanes: FxHashMap<Lane, Vec<Point>>,
    /// For each segment, whether only its summary was read.
    is_summarised: Vec<bool>,
}

/// One value for each bucket of a grid.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeapTrack {
    /// The most bytes that were live at once.
    pub highest: Vec<i64>,
    pub bytes_per_second: Vec<i64>,
    pub allocations: Vec<i64>,
}

struct Builder<'a> {
    profile: &'a Profile,
    grain: u64,
    now: u64,
    points: Vec<Vec<Point>>,
    /// The places in `points` of a thread's three lanes.
    places: Column<ThreadId, [usize; 3]>,
    held: Column<ThreadId, i64>,
    threads: Column<ProcessId, Vec<ThreadId>>,
    /// One thread's latest events, counted from zero. They reach its lanes together, which spares most of the work.
    run: Option<(ThreadId, Point)>,
}

impl Point {
    #[inline(always)]
    fn follow_with(&mut self, next: &Self) {
        self.highest = self.highest.max(self.end.wrapping_add(next.highest));
        self.end = self.end.wrapping_add(next.end);
        self.allocated_bytes = self.allocated_bytes.wrapping_add(next.allocated_bytes);
        self.allocated_block_parts = self.allocated_block_parts.wrapping_add(next.allocated_block_parts);
    }

    #[inline(always)]
    fn of(total: &Total, is_inherited: bool) -> Self {
        let is_allocation = total.flow == Flow::Allocated && !is_inherited;
        let (end, allocated) = (total.change(), if is_allocation { total.amount } else { Amount::default() });
        Self {
            time: 0,
            highest: end,
            end,
            allocated_bytes: allocated.bytes,
            allocated_block_parts: allocated.block_parts,
        }
    }
}

impl Builder<'_> {
    fn move_to(&mut self, tick: u64) {
        self.end_run();
        self.now = self.now.max(tick.saturating_mul(MILLISECOND) / self.grain * self.grain);
    }

    #[inline(always)]
    fn add(&mut self, total: &Total) {
        let thread = self.profile.sites[total.site].thread;
        let point = Point::of(total, self.profile.threads[thread].is_inherited());
        match &mut self.run {
            Some((own, run)) if *own == thread => run.follow_with(&point),
            _ => {
                self.end_run();
                self.run = Some((thread, point));
            }
        }
    }

    fn end_run(&mut self) {
        let Some((thread, run)) = self.run.take() else { return };
        self.held[thread] = self.held[thread].wrapping_add(run.end);
        for place in self.places[thread] {
            self.point_now(place).follow_with(&run);
        }
    }

    fn point_now(&mut self, place: usize) -> &mut Point {
        let points = &mut self.points[place];
        if points.last().is_none_or(|last| last.time != self.now) {
            let level = points.last().map_or(0, |last| last.end);
            points.push(Point { time: self.now, highest: level, end: level, ..Point::default() });
        }
        let last = points.len() - 1;
        &mut points[last]
    }

    fn end_process(&mut self, process: ProcessId) {
        for thread in std::mem::take(&mut self.threads[process]) {
            self.end_run();
            let end = self.held[thread].wrapping_neg();
            self.run = Some((thread, Point { end, highest: end, ..Point::default() }));
        }
    }

    /// A dump's totals have no order, so the levels on the way through them mean nothing. Only the final one counts.
    fn add_snapshot(&mut self, segment: &Segment, totals: &[Total]) {
        for total in totals.iter().filter(|total| total.flow.is_heap()) {
            self.add(total);
        }
        for span in segment.processes.iter().filter(|span| span.ends) {
            self.end_process(span.process);
        }
        self.end_run();
        let now = self.now;
        let changed = self.points.iter_mut().filter_map(|points| points.last_mut()).filter(|point| point.time == now);
        for point in changed {
            point.highest = point.end;
        }
    }
}

impl HeapSeries {
    fn new(profile: &Profile, is_summarised: Vec<bool>) -> Result<Self, HistoryError> {
        let milliseconds = profile.run.duration.as_millis() as u64;
        let grain =
            MILLISECOND * 10_u64.pow((milliseconds / MOST_POINTS).checked_ilog10().map_or(0, |it| it.min(8) + 1));
        let (mut lanes, mut threads) = (FxHashMap::default(), profile.processes.map(|_| Vec::new()));
        let places = profile.threads.iter().map(|(id, thread)| {
            threads[thread.process].push(id);
            Lane::of_thread(profile, id).map(|lane| {
                let next = lanes.len();
                *lanes.entry(lane).or_insert(next)
            })
        });
        let (places, held) = (places.collect(), profile.threads.map(|_| 0));
        let points = vec![Vec::new(); lanes.len()];
        let mut builder = Builder { profile, grain, now: 0, points, places, held, threads, run: None };
        for indices in Vec::from_iter(0..profile.segments.len()).chunks(SEGMENTS_AT_ONCE) {
            let read = |at: usize| if is_summarised[at] { Ok(Vec::new()) } else { profile.history.events(at) };
            for (&index, events) in indices.iter().zip(parallel::try_map(indices, read)?) {
                let segment = &profile.segments[index];
                builder.move_to(segment.first_tick);
                if segment.is_snapshot {
                    builder.add_snapshot(segment, &profile.history.totals(index)?.unwrap_or_default());
                } else if is_summarised[index] {
                    builder.add_summary(segment, &profile.history.totals(index)?.unwrap_or_default());
                }
                for event in events {
                    match (event, event.total(profile.run.scale)) {
                        (_, Some(total)) if total.flow.is_heap() => builder.add(&total),
                        (Event::Tick(tick), _) => builder.move_to(tick),
                        (Event::ProcessEnd(process), _) => builder.end_process(process),
                        _ => {}
                    }
                }
            }
        }
        builder.end_run();
        let lanes = lanes.into_iter().map(|(lane, place)| (lane, std::mem::take(&mut builder.points[place])));
        Ok(Self { grain, lanes: lanes.collect(), is_summarised })
    }

    pub(super) fn peaks(&self) -> LaneFigures {
        let peak = |points: &[Point]| peak::of_series(points.iter().map(|point| (point.highest, point.time)));
        let peaks = self.lanes.iter().filter_map(|(&lane, points)| Some((lane, peak(points)?)));
        peaks.map(|(lane, (bytes, time))| (lane, (bytes, Some(time)))).collect()
    }

    pub(super) fn allocated(&self) -> LaneFigures {
        self.lanes.iter().map(|(&lane, points)| (lane, (sum(points, |point| point.allocated_bytes), None))).collect()
    }
}

fn sum(points: &[Point], figure: fn(&Point) -> i64) -> i64 {
    points.iter().map(figure).fold(0, i64::wrapping_add)
}

impl dyn Browse {
    pub(super) fn heap_series(&self) -> Result<&HeapSeries, HistoryError> {
        let profile = self.profile();
        built(&self.indexes().heap_series, || HeapSeries::new(profile, vec![false; profile.segments.len()]))
    }

    /// The heap's clock is coarse, so the grid that is returned may be wider than the one asked for.
    pub fn heap_tracks(&self, lanes: &[Lane], grid: Grid) -> Result<(Grid, Vec<HeapTrack>), QueryError> {
        Ok(self.tracks_of(self.heap_series()?, lanes, grid))
    }

    fn tracks_of(&self, series: &HeapSeries, lanes: &[Lane], grid: Grid) -> (Grid, Vec<HeapTrack>) {
        let grid = grid.no_finer_than(series.grain);
        let detail_from = self.profile().run.detail_from.as_nanos() as u64;
        let track = |lane: &Lane| {
            let (points, mut track) = (series.lanes.get(lane).map_or(&[][..], Vec::as_slice), HeapTrack::default());
            for (before, inside) in grid.split(points, |point| point.time) {
                let levels = inside.iter().map(|point| point.highest).chain(before.map(|point| point.end));
                track.highest.push(levels.max().unwrap_or(0));
                // All that --max-size has reduced to totals lies in one point, which would show as a false burst.
                let inside = &inside[inside.partition_point(|point| point.time < detail_from)..];
                let bytes = sum(inside, |point| point.allocated_bytes);
                track.bytes_per_second.push((bytes as f64 * 1e9 / grid.step as f64).round() as i64);
                track.allocations.push(Amount::whole_blocks(sum(inside, |point| point.allocated_block_parts)));
            }
            track
        };
        (grid, lanes.iter().map(track).collect())
    }
}
