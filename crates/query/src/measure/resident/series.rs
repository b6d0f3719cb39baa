//! Choosing the snapshot that describes a process at a moment, by the kernel's counts of its RSS.

use std::time::Duration;

use heft_model::{Column, ProcessId, Profile, Rss, RssSample, SnapshotSource, peak};

use crate::{QueryError, Selection};

/// A snapshot describes a moment if the counts then differ by at most one part in this many, or by these bytes.
pub const TOLERANCE_PARTS: u64 = 50;
const LEAST_DIFFERENCE: u64 = 512 << 10;
/// RSS is sampled at least this often, or in a long recording every one part in `GAP_PARTS` of it. A sample is written
/// only if it differs, so RSS was level until this long before the next.
const LONGEST_GAP: Duration = Duration::from_millis(50);
const GAP_PARTS: u32 = 1000;

/// The selected processes, and their snapshots.
pub struct Family<'a> {
    pub profile: &'a Profile,
    /// Those that have any, the oldest first.
    pub seen: Vec<ProcessId>,
    selected: Column<ProcessId, bool>,
    /// The indices of each process's snapshots, in order of time.
    pub snapshots: Column<ProcessId, Vec<usize>>,
}

/// The least and the most that a process may have had at a moment.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: Rss,
    pub high: Rss,
}

pub struct Choice {
    pub snapshot: usize,
    /// The moment that it is to stand for.
    pub time: Duration,
    pub fit: Fit,
    /// The last snapshot before that moment, if another was chosen and faults could lead on from it.
    pub earlier: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Fit {
    /// It describes that moment as it is.
    Good,
    /// RSS was within other bounds by then.
    Other(Bounds),
    /// It is of heft 0.1.0, and is the last of a process that did not exit. The faults since are to be added.
    Stale,
}

fn distance(one: Rss, other: Rss) -> u64 {
    one.anonymous.abs_diff(other.anonymous).saturating_add(cached(one).abs_diff(cached(other)))
}

pub fn cached(rss: Rss) -> u64 {
    rss.file.saturating_add(rss.shared)
}

pub fn tolerance(rss: Rss) -> u64 {
    LEAST_DIFFERENCE.max(rss.total() / TOLERANCE_PARTS)
}

impl Bounds {
    fn between(one: Rss, other: Rss) -> Self {
        let each = |pick: fn(u64, u64) -> u64| Rss {
            anonymous: pick(one.anonymous, other.anonymous),
            file: pick(one.file, other.file),
            shared: pick(one.shared, other.shared),
            ..Rss::default()
        };
        Self { low: each(u64::min), high: each(u64::max) }
    }
}

impl<'a> Family<'a> {
    pub fn new(profile: &'a Profile, selection: &Selection) -> Result<Self, QueryError> {
        let (selected, mut snapshots) = (selection.processes(profile)?, profile.processes.map(|_| Vec::new()));
        for (index, snapshot) in profile.snapshots.iter().enumerate() {
            snapshots[snapshot.process].push(index);
        }
        let seen = profile.processes.ids().filter(|&id| selected[id] && !snapshots[id].is_empty()).collect();
        Ok(Self { profile, seen, selected, snapshots })
    }

    pub fn time_of(&self, snapshot: usize) -> Duration {
        self.profile.snapshots[snapshot].time
    }

    pub fn end_of(&self, process: ProcessId) -> Duration {
        let last = self.snapshots[process].last().filter(|&&last| self.profile.snapshot_facts(last).is_some());
        let ended = self.profile.processes[process].ended.unwrap_or(self.profile.run.duration);
        ended.max(last.map_or(Duration::ZERO, |&last| self.time_of(last)))
    }

    fn is_alive(&self, process: ProcessId, time: Duration) -> bool {
        // At an exec, one process ends at the moment that the next one starts.
        let started = self.profile.processes[process].started;
        let has_started = started < time
            || started.is_zero()
            || self.snapshots[process].first().is_some_and(|&first| self.time_of(first) <= time);
        has_started && time <= self.end_of(process)
    }

    pub fn count_unseen(&self, moment: Option<Duration>) -> usize {
        let unseen = self
            .profile
            .processes
            .iter()
            .filter(|&(id, process)| self.selected[id] && self.snapshots[id].is_empty() && !process.rss.is_empty());
        unseen.filter(|&(id, _)| moment.is_none_or(|time| self.is_alive(id, time))).count()
    }

    /// The highest that the kernel counted for one process within the selected time, and that without heft's own.
    pub fn highest_rss(&self, selection: &Selection) -> Option<(u64, u64)> {
        let highest = |id: ProcessId| {
            let rss = peak::of_rss(&self.profile.processes[id], selection.from, selection.to)?;
            let hefts = self.snapshots[id].iter().filter_map(|&index| Some(self.profile.snapshot_facts(index)?.hefts));
            Some((rss, rss.saturating_sub(hefts.max().unwrap_or(0))))
        };
        self.seen.iter().filter_map(|&id| highest(id)).max_by_key(|&(_, own)| own)
    }

    /// For each process that is alive at a moment, or without one for each at its own end.
    pub fn choose(&self, moment: Option<Duration>, is_peak: bool) -> Vec<Choice> {
        let living = self.seen.iter().filter(|&&id| moment.is_none_or(|time| self.is_alive(id, time)));
        living
            .map(|&id| self.choose_for(id, moment.unwrap_or_else(|| self.end_of(id)), moment.is_none() || is_peak))
            .collect()
    }

    fn choose_for(&self, process: ProcessId, time: Duration, may_be_end: bool) -> Choice {
        let (profile, all) = (self.profile, &self.snapshots[process]);
        let (before, after) = self.around(process, time);
        let earlier = |chosen| before.filter(|&before| before != chosen && profile.run.tracing.is_some());
        let choice = |snapshot, fit| Choice { snapshot, time, fit, earlier: earlier(snapshot) };
        let first = before.unwrap_or(all[0]);
        let is_final = after.is_none() && profile.snapshots[first].is_at_exit;
        if profile.snapshot_facts(first).is_none() {
            let is_stale = may_be_end && time >= self.end_of(process) && !is_final;
            return choice(first, if is_stale { Fit::Stale } else { Fit::Good });
        } else if is_final || self.time_of(first) == time {
            return choice(first, Fit::Good);
        }

        let bounds = self.bounds(process, time, before, after);
        let rss_of = |index: usize| profile.snapshot_facts(index).map(|facts| facts.rss).unwrap_or_default();
        let is_level_since = |&index: &usize| {
            let (taken, rss) = (self.time_of(index), rss_of(index));
            let between = self.samples(process, taken.min(time), taken.max(time)).iter().map(|sample| sample.rss);
            [bounds.low, bounds.high].into_iter().chain(between).all(|other| distance(rss, other) <= tolerance(rss))
        };
        if let Some(index) = before.filter(is_level_since).or(after.filter(is_level_since)) {
            return choice(index, Fit::Good);
        }
        // Faults say what has been added since a snapshot, and nothing says what has gone.
        let has_only_grown = |&index: &usize| {
            profile.run.tracing.is_some() && rss_of(index).total() <= bounds.low.total() + tolerance(bounds.low)
        };
        let nearest = before.into_iter().chain(after).min_by_key(|&index| distance(rss_of(index), bounds.low));
        choice(before.filter(has_only_grown).or(nearest).unwrap_or(first), Fit::Other(bounds))
    }

    /// The most anonymous memory that a process may have had at a moment.
    pub fn most_anonymous(&self, process: ProcessId, time: Duration) -> u64 {
        let (before, after) = self.around(process, time);
        if self.is_alive(process, time) { self.bounds(process, time, before, after).high.anonymous } else { 0 }
    }

    /// The last snapshot up to a moment, and the first after it.
    fn around(&self, process: ProcessId, time: Duration) -> (Option<usize>, Option<usize>) {
        let all = &self.snapshots[process];
        let taken = all.partition_point(|&index| self.time_of(index) <= time);
        (taken.checked_sub(1).map(|place| all[place]), all.get(taken).copied())
    }

    /// Those after `from`, up to and with `to`.
    pub fn samples(&self, process: ProcessId, from: Duration, to: Duration) -> &'a [RssSample] {
        let all = &self.profile.processes[process].rss;
        let up_to = |time: Duration| all.partition_point(|sample| sample.time <= time);
        &all[up_to(from)..up_to(to).max(up_to(from))]
    }

    /// From the counts just before a moment and just after it: samples, or those of the neighbouring snapshots.
    fn bounds(&self, process: ProcessId, time: Duration, before: Option<usize>, after: Option<usize>) -> Bounds {
        let counted = |index: Option<usize>| {
            let facts = self.profile.snapshot_facts(index?)?;
            Some((self.time_of(index?), facts.rss, facts.source != SnapshotSource::Reading))
        };
        let all = &self.profile.processes[process].rss;
        let (earlier, later) = all.split_at(all.partition_point(|sample| sample.time <= time));
        let sampled = |sample: Option<&RssSample>| sample.map(|sample| (sample.time, sample.rss, false));
        let last = sampled(earlier.last()).into_iter().chain(counted(before)).max_by_key(|&(time, ..)| time);
        let next = sampled(later.first()).into_iter().chain(counted(after)).min_by_key(|&(time, ..)| time);
        let (_, rss, is_about_to_fall) = last.unwrap_or((time, Rss::default(), true));
        let next = next.filter(|&(next, ..)| is_about_to_fall || next - time <= LONGEST_GAP.max(time / GAP_PARTS));
        Bounds::between(rss, next.map_or(rss, |(_, rss, _)| rss))
    }
}
