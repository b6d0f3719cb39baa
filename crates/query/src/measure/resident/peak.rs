//! The moment at which some processes had the most in RAM, with each page counted once.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::ops::{ControlFlow, RangeInclusive};
use std::time::Duration;

use heft_model::peak::{self, PagesLevel};
use heft_model::{Category, FaultKind, SharablePages, SnapshotFacts, SnapshotSource};
use rustc_hash::FxHashMap;

use super::estimate::Estimator;
use super::series::{Choice, Family, Fit, TOLERANCE_PARTS};
use super::sharing::{self, Member};
use crate::{QueryError, SelectedFaults, Selection};

/// Counting each page once is dear with many processes. So moments are tried in the order of the kernel's `Pss`, until
/// this many rows and runs have been gone through, which takes about 50 ms.
const MOST_WORK: usize = 1 << 20;
/// The choice of snapshots for all moments and processes may take this many steps. Beyond it, moments are thinned.
const MOST_CHOICES: usize = 1 << 22;
/// Unmapping some gigabytes on a busy machine takes about this long.
const LONGEST_RELEASE: Duration = Duration::from_millis(500);

/// What a snapshot adds to a sum, without heft's own.
struct Outline {
    private: u64,
    sharable: Vec<SharablePages>,
    run_count: usize,
}

struct Search<'a> {
    family: &'a Family<'a>,
    outlines: FxHashMap<usize, Outline>,
    work: usize,
}

pub fn find(family: &Family<'_>, selection: &Selection, estimator: &mut Estimator<'_>) -> Result<Duration, QueryError> {
    let range = selection.from.unwrap_or_default()..=selection.to.unwrap_or(Duration::MAX);
    let found = match family.profile.snapshot_facts(0) {
        Some(_) => Search { family, outlines: FxHashMap::default(), work: 0 }.find(&range)?,
        None => of_summed_rss(family, &range, estimator)?,
    };
    let found = found.unwrap_or(*range.start());
    Ok(before_release(family, selection, found, estimator)?.unwrap_or(found))
}

/// Unmapping takes a while, so RSS is often sampled at its highest just after the peak's blocks were freed, when nothing
/// says whose its pages are. The last fault before then is the same peak, with its blocks.
fn before_release(
    family: &Family<'_>,
    selection: &Selection,
    peak: Duration,
    estimator: &mut Estimator<'_>,
) -> Result<Option<Duration>, QueryError> {
    let profile = family.profile;
    let mut unattributed_at = |time: Duration| -> Result<u64, QueryError> {
        let choices = family.choose(Some(time), true);
        let mut estimated = choices.iter().filter(|choice| matches!(choice.fit, Fit::Other(_)));
        estimated.try_fold(0_u64, |sum, choice| Ok(sum.saturating_add(estimator.pages(choice)?.unattributed)))
    };
    let at_peak = if profile.run.tracing.is_some() { unattributed_at(peak)? } else { 0 };
    let from = selection.start().max(profile.run.detail_from).max(peak.saturating_sub(LONGEST_RELEASE));
    if at_peak == 0 || from >= peak {
        return Ok(None);
    }
    let (pids, kinds) = (selection.pids.clone(), vec![FaultKind::ZeroFill, FaultKind::HugePage]);
    let before = Selection { from: Some(from), to: Some(peak), pids, kinds, ..Selection::default() };
    let mut last = None;
    SelectedFaults::new(profile, &before)?.in_order(|fault| {
        last = Some(Duration::from_millis(fault.start / 1_000_000));
        ControlFlow::<()>::Continue(())
    })?;
    let Some(last) = last.filter(|&last| last >= from) else { return Ok(None) };
    Ok((unattributed_at(last)? < at_peak / 2).then_some(last))
}

/// For recordings of heft 0.1.0: when the snapshots, and the estimates for processes that died, add up to the most.
fn of_summed_rss(
    family: &Family<'_>,
    range: &RangeInclusive<Duration>,
    estimator: &mut Estimator<'_>,
) -> Result<Option<Duration>, QueryError> {
    let taken = family.seen.iter().flat_map(|&id| &family.snapshots[id]).map(|&index| family.profile.snapshots[index]);
    let mut steps = Vec::from_iter(taken.map(|snapshot| (snapshot.time, snapshot.process, Some(snapshot.resident))));
    for choice in family.choose(None, true).iter().filter(|choice| matches!(choice.fit, Fit::Stale)) {
        let pages = estimator.pages(choice)?;
        steps.extend(pages.estimated_at.map(|time| (time, pages.snapshot.process, Some(pages.resident()))));
    }
    steps.extend(family.seen.iter().map(|&id| (family.end_of(id), id, None)));
    steps.sort_by_key(|&(time, ..)| time);

    let (mut held, mut sum, mut levels) = (family.snapshots.map(|_| 0), 0_u64, Vec::new());
    for (time, process, bytes) in steps {
        let before = std::mem::replace(&mut held[process], bytes.unwrap_or(0));
        sum = sum.wrapping_sub(before).wrapping_add(held[process]);
        levels.extend((bytes.is_some() && range.contains(&time)).then_some((sum, time)));
    }
    Ok(peak::of_series(levels).map(|(_, time)| time))
}

impl Search<'_> {
    fn find(mut self, range: &RangeInclusive<Duration>) -> Result<Option<Duration>, QueryError> {
        let rough = |time: Duration| {
            let choices = self.family.choose(Some(time), true);
            let sum = |figure: fn(&SnapshotFacts) -> u64| -> PagesLevel {
                choices.iter().map(|choice| self.level(choice, figure(&self.facts(choice)), choices.len() == 1)).sum()
            };
            let most = sum(|facts| facts.rss.total().saturating_sub(facts.hefts));
            (sum(|facts| facts.proportional.saturating_sub(facts.hefts)).bytes, most.bytes, time)
        };
        let mut moments = Vec::from_iter(self.moments(range).into_iter().map(rough));
        moments.sort_by_key(|&(proportional, ..)| Reverse(proportional));

        let (mut levels, mut highest) = (Vec::new(), 0);
        for (_, most, time) in moments {
            if most >= peak::least_of_peak(highest) && self.work <= MOST_WORK {
                let level = self.level_at(time)?;
                highest = highest.max(level.bytes);
                levels.push((level, time));
            }
        }
        Ok(peak::of_pages(&levels))
    }

    /// Those of the snapshots, the range's ends, and each process's highest sample in it.
    fn moments(&self, range: &RangeInclusive<Duration>) -> Vec<Duration> {
        let (family, profile) = (self.family, self.family.profile);
        let snapshots = family.seen.iter().flat_map(|&id| &family.snapshots[id]).map(|&index| profile.snapshots[index]);
        let mut taken = Vec::from_iter(snapshots.filter(|snapshot| range.contains(&snapshot.time)));
        taken.sort_by_key(|snapshot| Reverse(snapshot.resident));
        let highest_sample = |&id| {
            let samples = family.samples(id, *range.start(), *range.end()).iter();
            peak::of_series(samples.map(|sample| (sample.rss.total(), sample.time)))
        };
        let mut sampled = Vec::from_iter(family.seen.iter().filter_map(highest_sample));
        sampled.sort_by_key(|&(rss, _)| Reverse(rss));

        let most = MOST_CHOICES / family.seen.len().max(1);
        let mut moments = vec![*range.start(), (*range.end()).min(profile.run.duration).max(*range.start())];
        moments.extend(taken.iter().take(most).map(|snapshot| snapshot.time));
        moments.extend(sampled.iter().take(most).map(|&(_, time)| time));
        moments.sort_unstable();
        moments.dedup();
        moments
    }

    fn facts(&self, choice: &Choice) -> SnapshotFacts {
        self.family.profile.snapshot_facts(choice.snapshot).copied().unwrap_or_default()
    }

    /// `bytes` of a snapshot, corrected by the kernel's counts. With other processes, new pages of files may be theirs.
    fn level(&self, choice: &Choice, bytes: u64, is_alone: bool) -> PagesLevel {
        let facts = self.facts(choice);
        let change = match choice.fit {
            Fit::Other(bounds) => {
                let files = if is_alone { bounds.low.file.wrapping_sub(facts.rss.file) } else { 0 };
                bounds.low.anonymous.wrapping_sub(facts.rss.anonymous).wrapping_add(files) as i64
            }
            _ => 0,
        };
        // Of two equal levels, a reading from that very moment is the better picture.
        let is_elsewhere = self.family.time_of(choice.snapshot) != choice.time;
        let doubt =
            u64::from(is_elsewhere) + if facts.source == SnapshotSource::Model { bytes / TOLERANCE_PARTS } else { 0 };
        let discount = facts.unused.saturating_add(change.unsigned_abs()).saturating_add(doubt);
        PagesLevel { bytes: bytes.saturating_add_signed(change), discount }
    }

    fn level_at(&mut self, time: Duration) -> Result<PagesLevel, QueryError> {
        let (profile, choices) = (self.family.profile, self.family.choose(Some(time), true));
        if let [only] = &choices[..] {
            let facts = self.facts(only);
            let is_modelled = facts.source == SnapshotSource::Model;
            let resident = if is_modelled { facts.rss.total() } else { profile.snapshots[only.snapshot].resident };
            return Ok(self.level(only, resident.saturating_sub(facts.hefts), true));
        }
        for choice in &choices {
            self.work += self.outline(choice.snapshot)?.run_count;
        }
        let outline = |choice: &Choice| &self.outlines[&choice.snapshot];
        let member =
            |choice| Member { sharable: &outline(choice).sharable, snapshot: profile.snapshots[choice.snapshot] };
        let shares = sharing::shares(profile, &Vec::from_iter(choices.iter().map(member)));
        let level = |(choice, shares): (&Choice, Vec<f64>)| {
            let Outline { private, sharable, .. } = outline(choice);
            let shared: f64 = sharable.iter().zip(shares).map(|(pages, share)| pages.bytes() as f64 * share).sum();
            self.level(choice, private.saturating_add(shared as u64), false)
        };
        Ok(choices.iter().zip(shares).map(level).sum())
    }

    fn outline(&mut self, snapshot: usize) -> Result<&Outline, QueryError> {
        let vacant = match self.outlines.entry(snapshot) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let (mut pages, mut private) = (self.family.profile.history.pages(snapshot)?, 0_u64);
        self.work += pages.rows.len();
        for row in &pages.rows {
            match (row.category, row.sharable) {
                (Category::Heft, Some(index)) => pages.sharable[index as usize].runs.clear(),
                (Category::Heft, None) | (_, Some(_)) => {}
                (_, None) => private = private.saturating_add(row.pages.resident),
            }
        }
        let run_count = pages.sharable.iter().map(|pages| pages.runs.len()).sum();
        Ok(vacant.insert(Outline { private, sharable: pages.sharable, run_count }))
    }
}
