//! A profile's events in order, one segment in memory at a time.

use std::ops::Range;

use crate::query::measure::{Position, check_in_recording, tick_after};
use crate::query::{QueryError, Selection};
use crate::{Event, Profile};

/// The milliseconds that a selection covers, of those whose events are left.
pub(super) fn selected_ticks(profile: &Profile, selection: &Selection) -> Result<Range<u64>, QueryError> {
    let from = selection.start();
    check_in_recording(profile, from)?;
    let end = selection.to.filter(|&to| to < profile.run.duration).map_or(u64::MAX, tick_after);
    Ok(tick_after(from.max(profile.run.detail_from))..end)
}

/// Passes on each event within `ticks`, with its place and its millisecond.
pub(super) fn replay(
    profile: &Profile,
    ticks: Range<u64>,
    mut visit: impl FnMut(Position, u64, Event),
) -> Result<(), QueryError> {
    for (index, segment) in profile.segments.iter().enumerate() {
        if segment.last_tick < ticks.start || segment.first_tick >= ticks.end {
            continue;
        }
        let mut tick = segment.first_tick;
        profile.history.for_each_event(index, 0..usize::MAX, |place, event| match event {
            Event::Tick(now) => tick = now,
            _ if ticks.contains(&tick) => visit(Position { segment: index, event: place }, tick, event),
            _ => {}
        })?;
    }
    Ok(())
}

/// `None` if the profile holds a heap.
pub(super) fn why_no_heap(profile: &Profile) -> Option<String> {
    let has_no_process = profile.processes.is_empty().then(|| "no process loaded heft's library".into());
    profile.run.why_no_heap.clone().or(has_no_process)
}
