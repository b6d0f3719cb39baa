//! A profile's events in order, one segment in memory at a time.

use std::ops::Range;
use std::time::Duration;

use crate::query::measure::{Position, check_in_recording};
use crate::query::{QueryError, Selection};
use crate::{Event, Profile};

/// The milliseconds that a selection covers, of those whose events are left.
pub(super) fn selected_ticks(profile: &Profile, selection: &Selection) -> Result<Range<u64>, QueryError> {
    let from = selection.from.max(selection.base).unwrap_or_default();
    check_in_recording(profile, from)?;
    let tick = |time: Duration| u64::try_from(time.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX);
    Ok(tick(from.max(profile.run.detail_from))
        ..selection.to.filter(|&to| to < profile.run.duration).map_or(u64::MAX, tick))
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
        for (place, event) in profile.history.events(index)?.into_iter().enumerate() {
            match event {
                Event::Tick(now) => tick = now,
                _ if ticks.contains(&tick) => visit(Position { segment: index, event: place }, tick, event),
                _ => {}
            }
        }
    }
    Ok(())
}

/// The checkpoints of a bounded recording are snapshots too, but events follow them.
pub(super) fn is_of_dumps(profile: &Profile) -> bool {
    profile.run.detail_from.is_zero() && profile.segments.iter().any(|segment| segment.is_snapshot)
}

/// `None` if the profile holds a heap.
pub(super) fn why_no_heap(profile: &Profile) -> Option<String> {
    let has_no_process = profile.processes.is_empty().then(|| "no process loaded heft's library".into());
    profile.run.why_no_heap.clone().or(has_no_process)
}
