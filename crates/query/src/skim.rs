//! Going through a long recording quickly: the totals of most segments stand in for their events.

use std::ops::Range;

use heft_model::{Age, Amount, Column, Event, Flow, Position, Profile, Segment, SiteId, Total};

use crate::{Cause, Caveats, QueryError, Scope};

/// Skimming starts at this many times the events that it reads. Below that it would save too little.
const LEAST_SAVING: u64 = 3;
/// A segment that lasts longer than one part in this many of the time is always read, so that a trend keeps its shape.
const FEWEST_STEPS: u64 = 64;
const AGES: usize = Age::LIMITS.len() + 1;

pub enum Skimmed {
    Event(Event),
    /// What a site moved in a segment that was not read. It is exact, but the age of its frees is an estimate.
    Sum(Total, Option<Age>),
}

/// How many events a pass has read, and how many it has stood for.
#[derive(Clone, Copy, Default)]
pub struct Coverage {
    read: u64,
    all: u64,
}

/// What the segments that were read have shown of one site.
#[derive(Clone, Copy, Default)]
struct Seen {
    has_allocated: bool,
    frees: [u32; AGES],
}

/// The events in a segment's totals.
#[derive(Clone, Copy, Default)]
struct Counts {
    adds: u64,
    releases: u64,
}

impl Skimmed {
    /// The memory that moves, and for a free the age of its blocks.
    #[inline(always)]
    pub fn total(&self, scale: heft_model::Scale) -> Option<(Total, Option<Age>)> {
        match *self {
            Self::Sum(total, age) => Some((total, age)),
            Self::Event(event @ Event::Free { age, .. }) => Some((event.total(scale)?, Some(age))),
            Self::Event(event) => Some((event.total(scale)?, None)),
        }
    }
}

impl Coverage {
    /// Says so if some events were not read.
    pub fn qualify(self, caveats: &mut Caveats) {
        if self.read < self.all {
            caveats.note(Cause::Skimmed { read: self.read, all: self.all });
        }
    }
}

impl Counts {
    fn of(totals: &[Total]) -> Self {
        let count = |adds: bool| {
            let flowing = totals.iter().filter(|total| total.flow.adds() == adds);
            flowing.map(|total| total.amount.samples.unsigned_abs()).fold(0, u64::saturating_add)
        };
        Self { adds: count(true), releases: count(false) }
    }

    fn events(self) -> u64 {
        self.adds.saturating_add(self.releases)
    }

    fn mostly_releases(self) -> bool {
        self.releases / 3 > self.adds / 2
    }
}

/// How many events a segment has, if it has totals to tell.
pub(crate) fn event_count(profile: &Profile, segment: usize) -> Result<Option<u64>, heft_model::HistoryError> {
    Ok(profile.history.totals(segment)?.map(|totals| Counts::of(&totals).events()))
}

fn ages_of(flow: Flow) -> Range<usize> {
    match flow {
        Flow::FreedYoung => 0..Age::TEMPORARY_CLASSES,
        Flow::FreedOld => Age::TEMPORARY_CLASSES..AGES,
        _ => 0..0,
    }
}

impl Seen {
    fn can_describe(&self, total: &Total) -> bool {
        match total.flow {
            _ if total.amount.samples == 0 => true,
            Flow::Allocated => self.has_allocated,
            Flow::FreedYoung | Flow::FreedOld => self.frees[ages_of(total.flow)].iter().any(|&count| count > 0),
            Flow::Mapped | Flow::Unmapped => true,
        }
    }

    /// Shares a total of frees out among the ages, as those that were read are.
    fn share_out(&self, mut total: Total, mut visit: impl FnMut(Skimmed)) {
        let mut left: i128 = self.frees[ages_of(total.flow)].iter().map(|&count| i128::from(count)).sum();
        if left == 0 {
            return visit(Skimmed::Sum(total, None));
        }
        for class in ages_of(total.flow).filter(|&class| self.frees[class] > 0) {
            let (count, whole) = (i128::from(self.frees[class]), total.amount);
            let [bytes, block_parts, samples] = [whole.bytes, whole.block_parts, whole.samples]
                .map(|figure| (i128::from(figure) * count / left) as i64);
            let amount = Amount { bytes, block_parts, samples, nanoseconds: 0 };
            visit(Skimmed::Sum(Total { amount, ..total }, Some(Age(class as u8))));
            total.amount += -amount;
            left -= count;
        }
    }
}

impl Scope<'_> {
    /// As [`Self::replay`], unless the scope is [`Self::skimming`] and the events are many.
    ///
    /// Then it reads evenly spaced segments, those that `is_needed` names, those in which a site does something new, and
    /// those around a teardown. Of the others it passes on the sums at their last millisecond, frees first, so that no
    /// level is passed through that the program never reached.
    pub fn skim(
        &self,
        ticks: Range<u64>,
        is_needed: impl Fn(usize, &Segment) -> bool,
        mut visit: impl FnMut(Position, u64, Skimmed),
    ) -> Result<Coverage, QueryError> {
        let (profile, mut counts) = (self.profile, Vec::new());
        let overlaps = |it: &Segment| !it.is_snapshot && it.last_tick >= ticks.start && it.first_tick < ticks.end;
        let segments = Vec::from_iter(profile.segments.iter().enumerate().filter(|(_, segment)| overlaps(segment)));
        for &(index, _) in segments.iter().filter(|_| self.most_events.is_some()) {
            counts.push(profile.history.totals(index)?.as_deref().map(Counts::of).unwrap_or_default());
        }
        let all = counts.iter().map(|counts| counts.events()).fold(0, u64::saturating_add);
        let Some(stride) = self.most_events.map(|most| all / most).filter(|&stride| stride >= LEAST_SAVING) else {
            self.replay(ticks, |position, tick, event| visit(position, tick, Skimmed::Event(event)))?;
            return Ok(Coverage::default());
        };

        let longest = ticks.end.min(profile.run.duration.as_millis() as u64).saturating_sub(ticks.start) / FEWEST_STEPS;
        let has_end = |place: usize| segments.get(place).is_none_or(|(_, it)| it.processes.iter().any(|it| it.ends));
        let (mut seen, mut coverage) = (profile.sites.map(|_| Seen::default()), Coverage::default());
        let mut unread = 0_u64;
        for (place, &(index, segment)) in segments.iter().enumerate() {
            let events = counts[place].events();
            let precedes_teardown = !counts[place].mostly_releases()
                && (has_end(place + 1) || counts.get(place + 1).is_some_and(|next| next.mostly_releases()));
            let may_skip = unread < events.saturating_mul(stride)
                && ticks.contains(&segment.first_tick)
                && ticks.contains(&segment.last_tick)
                && segment.last_tick.saturating_sub(segment.first_tick) <= longest
                && !(has_end(place) || precedes_teardown || is_needed(index, segment));
            let totals = if may_skip { profile.history.totals(index)? } else { None };
            coverage.all = coverage.all.saturating_add(events);
            match totals.filter(|totals| totals.iter().all(|total| seen[total.site].can_describe(total))) {
                Some(mut totals) => {
                    totals.sort_by_key(|total| total.flow.adds());
                    for total in totals {
                        let position = Position::before_segment(index);
                        seen[total.site].share_out(total, |sum| visit(position, segment.last_tick, sum));
                    }
                    unread = unread.saturating_add(events);
                }
                None => {
                    self.replay_segment(index, &ticks, |position, tick, event| {
                        note(&mut seen, event);
                        visit(position, tick, Skimmed::Event(event));
                    })?;
                    (coverage.read, unread) = (coverage.read.saturating_add(events), 0);
                }
            }
        }
        Ok(coverage)
    }
}

#[inline(always)]
fn note(seen: &mut Column<SiteId, Seen>, event: Event) {
    match event {
        Event::Allocate { site, .. } => seen[site].has_allocated = true,
        Event::Free { site, age, .. } => {
            if let Some(count) = seen[site].frees.get_mut(usize::from(age.0)) {
                *count = count.saturating_add(1);
            }
        }
        _ => {}
    }
}
