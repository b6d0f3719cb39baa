//! The live heap over time, for a chart that is drawn again whenever its file has grown.
//!
//! The index behind `heap_tracks` reads every event. This reads only the segments that are longer than a bucket.

use std::time::Duration;

use heft_model::{Event, Level, ProcessSpan, Segment};

use super::{Grid, MILLISECOND};
use crate::browse::Browse;
use crate::{QueryError, Selection};

/// The highest level in each bucket, from levels that come in order of time.
struct Outline {
    grid: Grid,
    highest: Vec<i64>,
    level: i64,
}

impl Outline {
    fn set(&mut self, tick: u64, level: i64) {
        if let Some(since_start) = tick.saturating_mul(MILLISECOND).checked_sub(self.grid.start) {
            let bucket = ((since_start / self.grid.step) as usize).min(self.grid.count - 1);
            self.highest.resize(self.highest.len().max(bucket + 1), self.level);
            self.highest[bucket] = self.highest[bucket].max(level);
        }
        self.level = level;
    }

    /// A summary does not say when its highest level was reached, so that goes in the middle.
    fn add_summary(&mut self, segment: &Segment, level: Level) {
        if !segment.is_snapshot {
            self.set(segment.first_tick.midpoint(segment.last_tick), level.highest);
            self.level = level.end;
        }
        self.set(segment.last_tick, level.end);
    }
}

fn end_of(span: &ProcessSpan) -> i64 {
    if span.ends { 0 } else { span.levels.heap.end }
}

impl dyn Browse {
    /// The most bytes that the selected processes held in each bucket. A peak may be off by one bucket.
    pub fn heap_outline(&self, selection: &Selection, grid: Grid) -> Result<Vec<i64>, QueryError> {
        let (profile, bucket) = (self.profile(), Duration::from_nanos(grid.step));
        let (is_selected, mut held) = (selection.processes(profile)?, profile.processes.map(|_| 0_i64));
        let mut outline = Outline { grid, highest: Vec::new(), level: 0 };
        for (index, segment) in profile.segments.iter().enumerate() {
            let spans = Vec::from_iter(segment.processes.iter().filter(|span| is_selected[span.process]));
            let start = outline.level;
            let change = |span: &&ProcessSpan| end_of(span).wrapping_sub(span.levels.heap.start);
            let end = spans.iter().map(change).fold(start, i64::wrapping_add);
            let highest = match spans[..] {
                [] => continue,
                _ if selection.pids.is_empty() => Some(segment.levels.heap.highest),
                [ProcessSpan { levels, .. }] => {
                    Some(start.wrapping_add(levels.heap.highest.wrapping_sub(levels.heap.start)))
                }
                // The peaks of several processes need not coincide.
                _ => None,
            };
            let is_short = Duration::from_millis(segment.last_tick.saturating_sub(segment.first_tick)) < bucket;
            if let Some(highest) = highest.filter(|_| is_short).or(segment.is_snapshot.then_some(end)) {
                outline.add_summary(segment, Level { start, highest, end });
            } else {
                let mut tick = segment.first_tick;
                profile.history.for_each_event(index, 0..usize::MAX, |_, event| {
                    let (process, change) = match (event, event.total(profile.run.scale)) {
                        (_, Some(total)) if total.flow.is_heap() => (profile.process_of(total.site), total.change()),
                        (Event::ProcessEnd(process), _) => (process, held[process].wrapping_neg()),
                        (Event::Tick(now), _) => return tick = now,
                        _ => return,
                    };
                    if is_selected[process] {
                        held[process] = held[process].wrapping_add(change);
                        outline.set(tick, outline.level.wrapping_add(change));
                    }
                })?;
            }
            for span in spans {
                held[span.process] = end_of(span);
            }
        }
        outline.highest.resize(grid.count, outline.level);
        Ok(outline.highest)
    }
}
