//! Places in a profile's history, and what happened between two of them.

use std::ops::Range;

use crate::{Column, Event, HistoryError, ProcessId, Profile, Segment, Total};

/// A place between two events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub segment: usize,
    /// How many of the segment's events come before it.
    pub event: usize,
}

impl Position {
    pub fn before_segment(segment: usize) -> Self {
        Self { segment, event: 0 }
    }
}

/// Which processes have ended before a position.
pub fn ended_by(profile: &Profile, position: Position) -> Result<Column<ProcessId, bool>, HistoryError> {
    let mut has_ended = profile.processes.map(|_| false);
    for span in profile.segments[..position.segment].iter().flat_map(|segment| &segment.processes) {
        has_ended[span.process] |= span.ends;
    }
    if position.event > 0 && profile.segments[position.segment].processes.iter().any(|span| span.ends) {
        profile.history.for_each_event(position.segment, 0..position.event, |_, event| {
            if let Event::ProcessEnd(process) = event {
                has_ended[process] = true;
            }
        })?;
    }
    Ok(has_ended)
}

/// Passes on all memory that moves between two positions. A whole segment's stored totals stand in for its events.
pub fn for_each_total(
    profile: &Profile,
    Range { start, end }: Range<Position>,
    may_matter: impl Fn(&Segment) -> bool,
    mut add: impl FnMut(Total),
) -> Result<(), HistoryError> {
    let segments = start.segment..end.segment + usize::from(end.event > 0);
    for segment in segments.filter(|&index| may_matter(&profile.segments[index])) {
        let first = if segment == start.segment { start.event } else { 0 };
        let last = if segment == end.segment { end.event } else { usize::MAX };
        let is_whole = (first, last) == (0, usize::MAX);
        if is_whole && let Some(totals) = profile.history.totals(segment)? {
            for total in totals {
                add(total);
            }
            continue;
        }
        profile.history.for_each_event(segment, first..last, |_, event| {
            if let Some(total) = event.total(profile.run.scale) {
                add(total);
            }
        })?;
    }
    Ok(())
}
