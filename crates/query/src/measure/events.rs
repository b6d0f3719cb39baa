//! Metrics that are sums of heap and mapping events.

use std::ops::Range;
use std::time::Duration;

use heft_model::peak::{self, Memory};
use heft_model::{Amount, Column, Event, Flow, Position, Profile, Segment, SiteId, Total, ended_by, for_each_total};

use super::Measurement;
use super::born::Births;
use crate::selection::{check_in_recording, tick_after};
use crate::{Moment, QueryError, Selection};

/// Which events are added up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sum {
    /// Allocations less frees.
    Heap,
    /// Maps less unmaps.
    Mappings,
    Allocations,
    /// Frees within a millisecond of the allocation.
    EarlyFrees,
}

pub(super) fn measure(profile: &Profile, sum: Sum, selection: &Selection) -> Result<Measurement, QueryError> {
    let to = selection.early_end(profile);
    let locate_or = |time: Option<Duration>, otherwise| time.map_or(Ok(otherwise), |time| locate(profile, time));
    let end = Position::before_segment(profile.segments.len());
    let range = locate_or(selection.from, Position::default())?..locate_or(to, end)?;
    let births = selection.born.map(|born| Births::new(profile, born)).transpose()?;
    let mut adder = Adder { profile, sum, births, by_site: Column::filled(profile.sites.len(), Amount::default()) };
    let memory = match sum {
        Sum::Heap => Memory::Heap,
        Sum::Mappings => Memory::Mapped,
        Sum::Allocations | Sum::EarlyFrees => {
            adder.add(range.start.max(locate_or(selection.base, range.start)?)..range.end, |_| true)?;
            return Ok(Measurement { by_site: adder.by_site, ..Measurement::default() });
        }
    };

    let (position, time) = match selection.at {
        Moment::End => (range.end, to),
        Moment::Time(time) => (locate(profile, time)?, Some(time)),
        Moment::Peak => {
            let (position, time) = peak::of_events(profile, memory, &selection.processes(profile)?, range)?;
            (position, Some(time))
        }
    };
    let base = selection.level_base();
    if let Some(base) = base {
        adder.add_level(locate(profile, base)?)?;
        adder.by_site = adder.by_site.map(|&amount| -amount);
    }
    match time {
        Some(_) => adder.add_level(position)?,
        // "The end" is each process's own, so those that ended earlier count with what they held then.
        None => adder.add(Position::default()..position, |_| true)?,
    }
    Ok(Measurement { by_site: adder.by_site, time, is_change: base.is_some(), ..Measurement::default() })
}

/// The place after every event whose millisecond began before `time`.
pub(super) fn locate(profile: &Profile, time: Duration) -> Result<Position, QueryError> {
    check_in_recording(profile, time)?;
    let tick = tick_after(time);
    let segment = profile.segments.partition_point(|segment| segment.last_tick < tick);
    if profile.segments.get(segment).is_none_or(|segment| segment.first_tick >= tick) {
        return Ok(Position::before_segment(segment));
    }
    let (mut first_later, mut count) = (None, 0);
    profile.history.for_each_event(segment, 0..usize::MAX, |place, event| {
        first_later = first_later.or(matches!(event, Event::Tick(at) if at >= tick).then_some(place));
        count = place + 1;
    })?;
    Ok(Position { segment, event: first_later.unwrap_or(count) })
}

struct Adder<'a> {
    profile: &'a Profile,
    sum: Sum,
    births: Option<Births>,
    by_site: Column<SiteId, Amount>,
}

impl Adder<'_> {
    /// Adds what the processes that are alive at `position` hold there.
    fn add_level(&mut self, position: Position) -> Result<(), QueryError> {
        let profile = self.profile;
        let has_ended = ended_by(profile, position)?;
        self.add(Position::default()..position, |site| !has_ended[profile.process_of(site)])
    }

    fn add(&mut self, range: Range<Position>, counts: impl Fn(SiteId) -> bool) -> Result<(), QueryError> {
        let Self { profile, sum, ref births, ref mut by_site } = *self;
        let add = |Total { site, flow, amount }: Total| {
            let is_relevant = match sum {
                Sum::Heap => flow.is_heap(),
                Sum::Mappings => !flow.is_heap(),
                Sum::Allocations => flow == Flow::Allocated && !profile.is_inherited(site),
                Sum::EarlyFrees => flow == Flow::FreedYoung && !profile.is_inherited(site),
            };
            if is_relevant && counts(site) {
                by_site[site] += if flow.adds() || sum == Sum::EarlyFrees { amount } else { -amount };
            }
        };
        if let Some(births) = births {
            return births.for_each_total(profile, range, sum != Sum::Allocations, add);
        }
        // Many programs map nothing themselves, and then no segment has to be read.
        let may_matter =
            |segment: &Segment| sum != Sum::Mappings || segment.is_snapshot || segment.levels.mapped.highest != 0;
        Ok(for_each_total(profile, range, may_matter, add)?)
    }
}
