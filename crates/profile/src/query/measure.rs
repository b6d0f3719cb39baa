//! What each site contributes to a metric, within a selection.

use std::time::Duration;

use super::faults::{self, SelectedFaults};
use super::resident::views;
use super::{Metric, Moment, Quality, QueryError, Selection};
use crate::{Amount, Column, Event, Flow, GroupId, ProcessId, Profile, Segment, SiteId, ThreadId, Total};
pub(super) use heft_model::Position;
use heft_model::peak::{self, Memory};
use heft_model::{ended_by, for_each_total};

#[derive(Default)]
pub(super) struct Measurement {
    pub by_site: Column<SiteId, Amount>,
    /// Empty unless it is of faults.
    pub by_group: Column<GroupId, Amount>,
    /// When a level was measured, unless that is each process's own end.
    pub time: Option<Duration>,
    /// Whether it is the difference between two moments.
    pub is_change: bool,
    /// What bears on this selection alone.
    pub caveats: Quality,
}

pub(super) fn measure(profile: &Profile, metric: Metric, selection: &Selection) -> Result<Measurement, QueryError> {
    if metric.is_of_faults() {
        let by_group = SelectedFaults::new(profile, selection)?.amounts()?;
        return Ok(Measurement { by_site: faults::by_site(profile, &by_group), by_group, ..Measurement::default() });
    }
    let is_selected = selected_threads(profile, selection)?;
    let mut measurement = match metric {
        Metric::Resident => measure_resident(profile, selection)?,
        _ => measure_events(profile, metric, selection)?,
    };
    for (id, _) in profile.sites.iter().filter(|(_, site)| !is_selected[site.thread]) {
        measurement.by_site[id] = Amount::default();
    }
    Ok(measurement)
}

/// The time whose level is subtracted, if any.
fn base_of(selection: &Selection) -> Option<Duration> {
    selection.base.or(selection.from.filter(|_| selection.at != Moment::Peak))
}

fn measure_resident(profile: &Profile, selection: &Selection) -> Result<Measurement, QueryError> {
    let (chosen, mut caveats) = (views(profile, selection)?, Quality::default());
    chosen.add_caveats(profile, &mut caveats);
    chosen.add_provenance(profile, &mut caveats);
    let mut by_site = chosen.by_site(profile);
    if let Some(base) = base_of(selection) {
        let earlier = views(profile, &Selection { at: Moment::Time(base), ..selection.clone() })?;
        earlier.by_site(profile).iter().for_each(|(site, &amount)| by_site[site] += -amount);
    }
    Ok(Measurement {
        by_site,
        time: chosen.moment,
        is_change: base_of(selection).is_some(),
        caveats,
        ..Measurement::default()
    })
}

fn measure_events(profile: &Profile, metric: Metric, selection: &Selection) -> Result<Measurement, QueryError> {
    let processes = selected_processes(profile, selection)?;
    let to = selection.to.filter(|&to| to < profile.run.duration);
    let end = Position { segment: profile.segments.len(), event: 0 };
    let locate_or = |time: Option<Duration>, otherwise| time.map_or(Ok(otherwise), |time| locate(profile, time));
    let range = locate_or(selection.from, Position::default())?..locate_or(to, end)?;

    let mut sum = Sum { profile, metric, by_site: Column::filled(profile.sites.len(), Amount::default()) };
    let (mut time, mut base) = (None, selection.base);
    if metric.is_level() {
        let position;
        (position, time) = match selection.at {
            Moment::End => (range.end, to),
            Moment::Time(time) => (locate(profile, time)?, Some(time)),
            Moment::Peak => peak::of_events(
                profile,
                if metric == Metric::Live { Memory::Heap } else { Memory::Mapped },
                &processes,
                range,
            )
            .map(|(at, time)| (at, Some(time)))?,
        };
        base = base_of(selection);
        sum.add_level(position, time.is_some())?;
        if let Some(base) = base {
            sum.negate();
            sum.add_level(locate(profile, base)?, true)?;
            sum.negate();
        }
    } else {
        sum.add(range.start.max(locate_or(base, range.start)?), range.end, |_| true)?;
    }
    Ok(Measurement {
        by_site: sum.by_site,
        time,
        is_change: metric.is_level() && base.is_some(),
        ..Measurement::default()
    })
}

/// Also checks the rest of the selection.
pub(super) fn selected_threads(profile: &Profile, selection: &Selection) -> Result<Column<ThreadId, bool>, QueryError> {
    if selection.from.zip(selection.to).is_some_and(|(from, to)| from > to) {
        return Err(QueryError::BackwardRange);
    }
    let (processes, tids) = (selected_processes(profile, selection)?, &selection.tids);
    Ok(profile.threads.map(|thread| processes[thread.process] && (tids.is_empty() || tids.contains(&thread.tid))))
}

pub(super) fn selected_processes(
    profile: &Profile,
    selection: &Selection,
) -> Result<Column<ProcessId, bool>, QueryError> {
    let check = |what: &'static str, wanted: &[u32], mut known: Vec<u32>| {
        known.sort_unstable();
        known.dedup();
        match wanted.iter().find(|id| known.binary_search(id).is_err()) {
            Some(&id) => Err(QueryError::NoSuchId { what, id, known }),
            None => Ok(()),
        }
    };
    check("pid", &selection.pids, profile.processes.values().map(|process| process.pid).collect())?;
    check("tid", &selection.tids, profile.threads.values().map(|thread| thread.tid).collect())?;
    Ok(profile.processes.map(|process| selection.pids.is_empty() || selection.pids.contains(&process.pid)))
}

pub(super) fn nanoseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

/// The first millisecond that does not begin before `time`.
pub(super) fn tick_after(time: Duration) -> u64 {
    u64::try_from(time.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX)
}

pub(super) fn check_in_recording(profile: &Profile, time: Duration) -> Result<(), QueryError> {
    let duration = profile.run.duration;
    if tick_after(time) > duration.as_millis() as u64 + 1 {
        Err(QueryError::PastTheEnd { time, duration })
    } else if !time.is_zero() && time < profile.run.detail_from {
        Err(QueryError::Dropped(profile.run.detail_from))
    } else {
        Ok(())
    }
}

/// The place after every event whose millisecond began before `time`.
fn locate(profile: &Profile, time: Duration) -> Result<Position, QueryError> {
    check_in_recording(profile, time)?;
    let tick = tick_after(time);
    let segment = profile.segments.partition_point(|segment| segment.last_tick < tick);
    if profile.segments.get(segment).is_none_or(|segment| segment.first_tick >= tick) {
        return Ok(Position { segment, event: 0 });
    }
    let (mut first_later, mut count) = (None, 0);
    profile.history.for_each_event(segment, 0..usize::MAX, |place, event| {
        first_later = first_later.or(matches!(event, Event::Tick(at) if at >= tick).then_some(place));
        count = place + 1;
    })?;
    Ok(Position { segment, event: first_later.unwrap_or(count) })
}

struct Sum<'a> {
    profile: &'a Profile,
    metric: Metric,
    by_site: Column<SiteId, Amount>,
}

impl Sum<'_> {
    fn negate(&mut self) {
        self.by_site = self.by_site.map(|&amount| -amount);
    }

    /// Adds what is held at `position`. A process that has ended holds nothing, unless its end is what is asked for.
    fn add_level(&mut self, position: Position, only_living: bool) -> Result<(), QueryError> {
        let profile = self.profile;
        if !only_living {
            return self.add(Position::default(), position, |_| true);
        }
        let has_ended = ended_by(profile, position)?;
        self.add(Position::default(), position, |site| !has_ended[profile.process_of(site)])
    }

    fn add(&mut self, start: Position, end: Position, counts: impl Fn(SiteId) -> bool) -> Result<(), QueryError> {
        let Self { profile, metric, by_site } = self;
        let add = |Total { site, flow, amount }: Total| {
            let is_relevant = match *metric {
                Metric::Live => flow.is_heap(),
                Metric::Mapped => !flow.is_heap(),
                Metric::Allocated => flow == Flow::Allocated,
                Metric::Temporary => flow == Flow::FreedYoung,
                Metric::Resident | Metric::Faults | Metric::FaultTime => false,
            };
            if is_relevant && counts(site) {
                by_site[site] += if flow.adds() || !metric.is_level() { amount } else { -amount };
            }
        };
        let may_matter =
            |segment: &Segment| *metric != Metric::Mapped || segment.is_snapshot || segment.levels.mapped.highest != 0;
        Ok(for_each_total(profile, start..end, may_matter, add)?)
    }
}
