//! Counting each page once among several processes.
//!
//! A snapshot names the pages that others may have too: a file's by their offsets, and forked ones by their addresses.
//! Each counts in the oldest process that has it. Unlike the kernel's `Pss`, that holds for any choice of processes, and
//! for snapshots that were not taken at quite the same time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use heft_model::{ProcessId, Profile, SharablePages, Snapshot};
use rustc_hash::FxHashMap;

/// Even among equal forks, some pages have been copied by a few and are shared by the rest.
const ALL_SHARING_SLACK: f64 = 1.05;

pub struct Member<'a> {
    pub snapshot: Snapshot,
    pub sharable: &'a [SharablePages],
}

/// The offsets of one object that have been counted, as ends by their starts. The ranges never overlap.
#[derive(Default)]
struct Counted(BTreeMap<u64, u64>);

impl Counted {
    /// Returns how many of its bytes are new.
    fn add(&mut self, run: &Range<u64>) -> u64 {
        let (mut joined, mut new) = (run.clone(), run.end - run.start);
        while let Some((&start, &end)) = self.0.range(..=run.end).next_back().filter(|(_, end)| **end >= run.start) {
            if start <= run.start && run.end <= end {
                return 0;
            }
            self.0.remove(&start);
            new -= end.min(run.end) - start.max(run.start);
            joined = joined.start.min(start)..joined.end.max(end);
        }
        self.0.insert(joined.start, joined.end);
        new
    }
}

fn life_of(profile: &Profile, process: ProcessId) -> Range<Duration> {
    profile.processes[process].started..profile.processes[process].ended.unwrap_or(Duration::MAX)
}

/// Whether an ancestor was read while this process was not there. It then shows the pages that they share as its own.
fn is_counted_by_ancestor(profile: &Profile, process: ProcessId, taken: &FxHashMap<ProcessId, Duration>) -> bool {
    // A damaged file could make a process its own ancestor.
    let mut line = std::iter::successors(Some(process), |&child| {
        profile.processes[child].parent.filter(|parent| parent.0 < child.0)
    });
    let nearest = line.find_map(|child| Some((child, *taken.get(&profile.processes[child].parent?)?)));
    nearest.is_some_and(|(child, time)| time < life_of(profile, child).start || time > life_of(profile, process).end)
}

/// For each member, and each of its sharable pages, the part that counts in it. The members come oldest first.
pub fn shares(profile: &Profile, members: &[Member<'_>]) -> Vec<Vec<f64>> {
    let taken = members.iter().map(|member| (member.snapshot.process, member.snapshot.time)).collect();
    let mut counted = FxHashMap::<u64, Counted>::default();
    let mut count = |member: &Member<'_>| {
        let is_counted = is_counted_by_ancestor(profile, member.snapshot.process, &taken);
        let share = |pages: &SharablePages| match pages.bytes() {
            // Whether other processes have them too is not known, and a sum must not be too high.
            0 => f64::from(members.len() == 1),
            _ if pages.is_forked() && is_counted => 0.0,
            bytes => {
                let counted = counted.entry(pages.object).or_default();
                pages.runs.iter().map(|run| counted.add(run) as f64).sum::<f64>() / bytes as f64
            }
        };
        member.sharable.iter().map(share).collect()
    };
    let mut shares: Vec<Vec<f64>> = members.iter().map(&mut count).collect();
    let lives = || members.iter().map(|member| life_of(profile, member.snapshot.process));
    let together = lives().map(|life| life.start).max()..lives().map(|life| life.end).min();
    if members.iter().all(|member| together.contains(&Some(member.snapshot.time))) && !do_all_share(members) {
        raise_to_kernels_sum(members, &mut shares);
    }
    shares
}

/// Whether the kernel's `Pss` for some member shows that the large ones all have the same pages. Another's may be higher
/// only because it was read while a fork was coming or going.
fn do_all_share(members: &[Member<'_>]) -> bool {
    let sums = |member: &Member<'_>| {
        let known = member.sharable.iter().filter(|pages| pages.is_forked() && pages.proportional > 0);
        known.fold((0.0, 0.0), |(bytes, part), pages| (bytes + pages.bytes() as f64, part + pages.proportional as f64))
    };
    let mut all = Vec::from_iter(members.iter().map(sums));
    let most = all.iter().map(|&(bytes, _)| bytes).fold(0.0, f64::max);
    all.retain(|&(bytes, _)| bytes > most / 2.0);
    all.iter().any(|&(bytes, part)| part * all.len() as f64 <= bytes * ALL_SHARING_SLACK)
}

/// Forks from different times can have different pages at one address. The kernel's `Pss` then adds up to more.
fn raise_to_kernels_sum(members: &[Member<'_>], shares: &mut [Vec<f64>]) {
    let all = members.iter().zip(shares).flat_map(|(member, shares)| member.sharable.iter().zip(shares));
    let forked = Vec::from_iter(all.filter(|(pages, _)| pages.is_forked()));
    let sum = |figure: fn(&SharablePages, f64) -> f64| forked.iter().map(|(pages, share)| figure(pages, **share)).sum();
    let missing: f64 = sum(|pages, share| pages.proportional as f64 - pages.bytes() as f64 * share);
    let uncounted: f64 = sum(|pages, share| pages.bytes() as f64 * (1.0 - share));
    if missing > 0.0 && uncounted > 0.0 {
        for (_, share) in forked {
            *share += (1.0 - *share) * (missing / uncounted).min(1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_reading_during_a_fork_does_not_show_different_pages() {
        let share = |parts: [u64; 4]| {
            let pages = |proportional| [SharablePages { runs: Vec::from([0..120; 1]), proportional, object: 0 }];
            let snapshot = Snapshot { process: ProcessId(0), time: Duration::ZERO, resident: 120, is_at_exit: false };
            do_all_share(&parts.map(pages).each_ref().map(|sharable| Member { snapshot, sharable }))
        };
        assert_eq!([[60, 30, 30, 30], [60; 4]].map(share), [true, false]);
    }

    proptest! {
        #[test]
        fn each_offset_is_new_once(runs in prop::collection::vec((0..40_u64, 0..10_u64), 0..30)) {
            let (mut counted, mut seen) = (Counted::default(), std::collections::BTreeSet::new());
            for run in runs.into_iter().map(|(start, length)| start..start + length) {
                prop_assert_eq!(counted.add(&run), run.filter(|&offset| seen.insert(offset)).count() as u64);
            }
        }
    }
}
