//! The heap's lanes of a long recording, in which a segment's summary stands for its events wherever that is too brief to see.

use std::ops::Range;
use std::sync::{Arc, PoisonError};

use heft_model::{HistoryError, Position, Profile, Segment, Total, peak};
use rustc_hash::FxHashMap;

use super::{Builder, HeapSeries, HeapTrack, Point};
use crate::browse::Browse;
use crate::browse::lanes::{Grid, Lane, LaneFigures, MILLISECOND};
use crate::skim::event_count;
use crate::{QueryError, parallel};

/// Decoding this many events takes about a quarter of a second. A view of more is drawn from the segments' summaries.
const MOST_DECODED: u64 = 8_000_000;
/// A summary stands for its segment only if that lasts at most one part in this many of the view.
const FEWEST_STEPS: u64 = 48;

impl Builder<'_> {
    /// Holds each lane at the segment's highest level for as long as that lasts, and spreads its allocations evenly. A
    /// thread's highest level is not known.
    pub(super) fn add_summary(&mut self, segment: &Segment, totals: &[Total]) {
        let mut sums = FxHashMap::<usize, Point>::default();
        for total in totals.iter().filter(|total| total.flow.is_heap()) {
            let thread = self.profile.sites[total.site].thread;
            let point = Point::of(total, self.profile.threads[thread].is_inherited());
            self.held[thread] = self.held[thread].wrapping_add(point.end);
            for place in self.places[thread] {
                sums.entry(place).or_default().follow_with(&point);
            }
        }
        let mut highest = FxHashMap::default();
        for span in &segment.processes {
            if let Some(&thread) = self.threads[span.process].first() {
                let [all, process, _] = self.places[thread];
                highest.extend([(all, segment.levels.heap.highest), (process, span.levels.heap.highest)]);
            }
        }
        let times = [segment.first_tick, segment.last_tick].map(|tick| tick.saturating_mul(MILLISECOND) / self.grain);
        let count = times[1].saturating_sub(times[0]) as i64 + 1;
        for step in 0..count {
            self.now = self.now.max((times[0] + step as u64) * self.grain);
            let part = |sum: i64| sum / count + if step == 0 { sum % count } else { 0 };
            for (place, sum) in &sums {
                let point = self.point_now(*place);
                point.follow_with(&Point {
                    end: if step == count - 1 { sum.end } else { 0 },
                    allocated_bytes: part(sum.allocated_bytes),
                    allocated_block_parts: part(sum.allocated_block_parts),
                    ..Point::default()
                });
                point.highest = point.highest.max(highest.get(place).copied().unwrap_or(point.end));
            }
        }
    }
}

/// Which segments need not be decoded for a view of these times.
fn summarised_for(profile: &Profile, times: &Range<u64>) -> Result<Vec<bool>, HistoryError> {
    let ticks = times.start / MILLISECOND..times.end.div_ceil(MILLISECOND);
    let is_in_view = |segment: &Segment| segment.last_tick >= ticks.start && segment.first_tick < ticks.end;
    let counts = parallel::try_map(&Vec::from_iter(0..profile.segments.len()), |index| event_count(profile, index))?;
    let (mut all, mut in_view) = (0_u64, 0_u64);
    for (segment, count) in profile.segments.iter().zip(&counts) {
        all = all.saturating_add(count.unwrap_or(0));
        in_view = in_view.saturating_add(count.filter(|_| is_in_view(segment)).unwrap_or(0));
    }
    let longest = ticks.end.saturating_sub(ticks.start) / FEWEST_STEPS;
    let is_summarised = |(segment, count): (&Segment, &Option<u64>)| {
        let (length, has_end) =
            (segment.last_tick.saturating_sub(segment.first_tick), segment.processes.iter().any(|span| span.ends));
        let is_too_fine = !is_in_view(segment) || (in_view > MOST_DECODED && length <= longest);
        all > MOST_DECODED && count.is_some() && is_too_fine && !has_end && !segment.is_snapshot
    };
    Ok(profile.segments.iter().zip(&counts).map(is_summarised).collect())
}

impl dyn Browse {
    /// A series that is good for a view of these times, except in the levels of threads.
    fn heap_series_for(&self, times: &Range<u64>) -> Result<Arc<HeapSeries>, HistoryError> {
        let wanted = summarised_for(self.profile(), times)?;
        let mut kept = self.indexes().quick_heap_series.lock().unwrap_or_else(PoisonError::into_inner);
        let suffices =
            |series: &&Arc<HeapSeries>| series.is_summarised.iter().zip(&wanted).all(|(&is, &may)| may || !is);
        if let Some(series) = kept.iter().find(suffices) {
            return Ok(series.clone());
        }
        let series = Arc::new(HeapSeries::new(self.profile(), wanted)?);
        // The first is as a rule that of the whole recording, which is asked for again and again.
        kept.truncate(1);
        kept.push(series.clone());
        Ok(series)
    }

    pub(in crate::browse) fn quick_heap_series(&self) -> Result<Arc<HeapSeries>, HistoryError> {
        self.heap_series_for(&(0..(self.profile().run.duration.as_nanos() as u64).saturating_add(MILLISECOND)))
    }

    /// A summary does not say when its highest level was reached, so only the peak of all processes gets a time.
    pub(in crate::browse) fn quick_heap_peaks(&self) -> Result<LaneFigures, HistoryError> {
        let (profile, series) = (self.profile(), self.quick_heap_series()?);
        let mut peaks = series.peaks();
        peaks.retain(|lane, _| !matches!(lane, Lane::Thread { .. }));
        if series.is_summarised.contains(&true) {
            let all = Position::default()..Position::before_segment(profile.segments.len());
            let (_, time) = peak::of_events(profile, peak::Memory::Heap, &profile.processes.map(|_| true), all)?;
            for (lane, (_, when)) in &mut peaks {
                *when = (*lane == Lane::All).then_some(time.as_nanos() as u64);
            }
        }
        Ok(peaks)
    }

    /// As [`Self::heap_tracks`], but in a view of very many events each segment is drawn as one step.
    pub fn quick_heap_tracks(&self, lanes: &[Lane], grid: Grid) -> Result<(Grid, Vec<HeapTrack>), QueryError> {
        if self.indexes().heap_series.get().is_some() || lanes.iter().any(|lane| matches!(lane, Lane::Thread { .. })) {
            return self.heap_tracks(lanes, grid);
        }
        Ok(self.tracks_of(&*self.heap_series_for(&grid.times())?, lanes, grid))
    }
}
