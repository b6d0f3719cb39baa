//! The events of the blocks that were allocated within a range of time.

use std::ops::Range;

use heft_model::{Event, Position, Profile, StoredMetric, Total, WHY_NO_BIRTHS};

use super::events::locate;
use crate::selection::tick_after;
use crate::{Born, QueryError};

pub(super) struct Births {
    ticks: Range<u64>,
    /// Where the events of those ticks lie.
    places: Range<Position>,
}

fn lacks(reason: &'static str) -> QueryError {
    QueryError::Lacks { metric: StoredMetric::Live, reason }
}

impl Births {
    pub fn new(profile: &Profile, Born { from, to }: Born) -> Result<Self, QueryError> {
        if profile.run.origin.is_some() || profile.is_of_dumps() {
            return Err(lacks(WHY_NO_BIRTHS[1]));
        } else if to.is_some_and(|to| to < from) {
            return Err(QueryError::BackwardRange);
        } else if from < profile.run.detail_from {
            return Err(QueryError::Dropped(profile.run.detail_from));
        }
        let to = to.filter(|&to| to < profile.run.duration);
        let end = to.map_or(Ok(Position::before_segment(profile.segments.len())), |to| locate(profile, to))?;
        Ok(Self { ticks: tick_after(from)..to.map_or(u64::MAX, tick_after), places: locate(profile, from)?..end })
    }

    /// As [`heft_model::for_each_total`], for these blocks. Without `follows_blocks`, it passes on only their allocations.
    pub fn for_each_total(
        &self,
        profile: &Profile,
        range: Range<Position>,
        follows_blocks: bool,
        mut add: impl FnMut(Total),
    ) -> Result<(), QueryError> {
        let start = range.start.max(self.places.start);
        if !follows_blocks {
            let end = range.end.min(self.places.end).max(start);
            return Ok(heft_model::for_each_total(profile, start..end, |_| true, add)?);
        }
        let range = start..range.end;
        for (index, segment) in profile.segments.iter().enumerate().take(range.end.segment + 1).skip(start.segment) {
            let mut lifetimes = profile.history.lifetimes(index)?.into_iter();
            let (mut tick, mut lacks_lifetimes) = (segment.first_tick, false);
            profile.history.for_each_event(index, 0..usize::MAX, |place, event| {
                let lifetime = match event {
                    Event::Tick(now) => return tick = now,
                    Event::Allocate { site, .. } if !profile.is_inherited(site) => Some(0),
                    Event::Allocate { .. } | Event::Free { .. } => lifetimes.next(),
                    _ => return,
                };
                lacks_lifetimes |= lifetime.is_none();
                let is_chosen = self.ticks.contains(&tick.saturating_sub(lifetime.unwrap_or(0).into()))
                    && range.contains(&Position { segment: index, event: place });
                if let Some(total) = event.total(profile.run.scale).filter(|_| is_chosen) {
                    add(total);
                }
            })?;
            if lacks_lifetimes {
                return Err(lacks(WHY_NO_BIRTHS[2]));
            }
        }
        Ok(())
    }
}
