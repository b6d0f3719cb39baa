//! Whether much of a program's memory lies outside the blocks that the hooks saw.

use std::collections::BTreeMap;
use std::time::Duration;

use heft_model::{Category, Column, Detail, Process, ProcessId, Profile, SiteId, Snapshot};
use rustc_hash::FxHashMap;

use super::{Cause, Caveat, Unseen, Weight};
use crate::blame::maker_of;
use crate::measure::measure;
use crate::{Metric, Moment, Query, QueryError, Selection};

/// Less than this is an interpreter's usual start, or too little to change an answer.
const LEAST_BYTES: u64 = 32 << 20;
/// A process with less anonymous memory than this is not looked at.
const LEAST_OF_PROCESS: u64 = LEAST_BYTES / 4;
/// A block of one byte takes this many in glibc. More than this many times the heap's peak cannot be freed blocks.
const MOST_OVERHEAD: u64 = 32;
/// Without snapshots, stacks, variables and freed blocks cannot be told from the rest. They get this multiple of the heap.
const ROOM_WITHOUT_SNAPSHOTS: u64 = 8;

/// The most that the processes' heaps can have held, from the segments' levels alone.
pub(super) fn heap_bound(profile: &Profile, is_selected: &Column<ProcessId, bool>) -> u64 {
    let (mut of_each, mut of_all) = (profile.processes.map(|_| 0_u64), 0);
    for segment in &profile.segments {
        of_all = of_all.max(segment.levels.heap.highest.max(0) as u64);
        for span in segment.processes.iter().filter(|span| is_selected[span.process]) {
            of_each[span.process] = of_each[span.process].max(span.levels.heap.highest.max(0) as u64);
        }
    }
    of_all.min(of_each.values().copied().fold(0, u64::saturating_add))
}

/// The snapshot of each process that has the most anonymous memory, among the processes that lived with the largest.
fn largest_snapshots(profile: &Profile, is_selected: &Column<ProcessId, bool>, to: Duration) -> Vec<usize> {
    let mut largest = FxHashMap::<ProcessId, (u64, usize)>::default();
    for (index, &Snapshot { process, time, resident, .. }) in profile.snapshots.iter().enumerate() {
        let bytes = profile.snapshot_facts(index).map_or(resident, |facts| facts.rss.anonymous);
        if is_selected[process] && time <= to && bytes >= LEAST_OF_PROCESS {
            largest.entry(process).and_modify(|most| *most = (bytes, index).max(*most)).or_insert((bytes, index));
        }
    }
    let Some(moment) = largest.values().max().map(|&(_, index)| profile.snapshots[index].time) else {
        return Vec::new();
    };
    largest.retain(|&id, _| {
        let process = &profile.processes[id];
        process.started <= moment && process.ended.is_none_or(|ended| ended >= moment)
    });
    largest.into_values().map(|(_, index)| index).collect()
}

/// The bytes in RAM that are in no block, by what they are.
fn from_snapshots(profile: &Profile, snapshots: &[usize], heap: u64) -> Result<Vec<(Unseen, u64)>, QueryError> {
    let (mut mapped, mut hidden, mut earlier, mut kept) = (FxHashMap::<SiteId, u64>::default(), 0_u64, 0_u64, 0_u64);
    for &index in snapshots {
        for row in profile.history.pages(index)?.rows {
            let sum = match (row.category, row.detail) {
                (Category::Mappings, Detail::Site(site)) => mapped.entry(site).or_default(),
                (Category::Touched | Category::Unexplained, _) => &mut hidden,
                (Category::Earlier, _) => &mut earlier,
                (Category::Kept, _) => &mut kept,
                _ => continue,
            };
            *sum = sum.saturating_add(row.pages.resident);
        }
    }
    if kept > heap.saturating_mul(MOST_OVERHEAD) {
        hidden = hidden.saturating_add(kept - heap);
    }
    let mut parts = vec![(Unseen::NoHook, hidden), (Unseen::BeforeAttach, earlier)];
    // Naming the makers takes a look at every location, which most programs can be spared.
    if mapped.values().fold(0_u64, |sum, &bytes| sum.saturating_add(bytes)) >= LEAST_OF_PROCESS {
        parts.extend(by_maker(profile, mapped));
    }
    Ok(parts)
}

/// The user's own mappings come last.
pub(super) fn by_maker(profile: &Profile, mapped: impl IntoIterator<Item = (SiteId, u64)>) -> BTreeMap<Unseen, u64> {
    let (maker_of, mut sums) = (maker_of(profile), BTreeMap::<Unseen, u64>::new());
    for (site, bytes) in mapped {
        let sum = sums.entry(maker_of(site)).or_default();
        *sum = sum.saturating_add(bytes);
    }
    sums
}

/// Without snapshots: anonymous RSS beyond the heap, shared out among the mappings as far as they go.
fn from_rss(profile: &Profile, selection: &Selection, heap: u64) -> Result<Vec<(Unseen, u64)>, QueryError> {
    let (is_selected, to) = (selection.processes(profile)?, selection.to.unwrap_or(Duration::MAX));
    // A fork's RSS has its parent's heap in it.
    let is_whole = |&(id, process): &(ProcessId, &Process)| {
        is_selected[id] && process.parent.is_none_or(|parent| is_selected[parent])
    };
    let samples = profile.processes.iter().filter(is_whole).flat_map(|(_, process)| {
        process.rss.iter().filter(|sample| sample.time <= to).map(|sample| (sample.rss.anonymous, process.was_attached))
    });
    let least = heap.saturating_mul(ROOM_WITHOUT_SNAPSHOTS).max(LEAST_BYTES);
    let Some((anonymous, was_attached)) = samples.max().filter(|most| most.0 > least) else { return Ok(Vec::new()) };

    let selection =
        Selection { at: Moment::Peak, to: selection.to, pids: selection.pids.clone(), ..Selection::default() };
    let mapped = measure(profile, &Query { metric: Metric::Mapped, selection, ..Query::default() })?.by_site;
    let mapped = mapped.iter().filter(|(_, amount)| amount.bytes > 0).map(|(site, amount)| (site, amount.bytes as u64));
    let (mut rest, mut parts) = (anonymous - heap, Vec::new());
    for (maker, bytes) in by_maker(profile, mapped) {
        parts.push((maker, bytes.min(rest)));
        rest = rest.saturating_sub(bytes);
    }
    parts.push((if was_attached { Unseen::BeforeAttach } else { Unseen::Unknown }, rest));
    Ok(parts)
}

/// `counts_earlier` is for the levels of the heap. Its growth and its churn owe nothing to the time before an attach.
pub(crate) fn unseen_memory(
    profile: &Profile,
    selection: &Selection,
    counts_earlier: bool,
) -> Result<Option<Caveat>, QueryError> {
    // Another tool's file has no figures for the kinds of RSS.
    if profile.run.origin.is_some() || profile.run.why_no_heap.is_some() {
        return Ok(None);
    }
    let (is_selected, to) = (selection.processes(profile)?, selection.to.unwrap_or(Duration::MAX));
    let heap = heap_bound(profile, &is_selected);
    let mut parts = match profile.snapshots.is_empty() {
        true => from_rss(profile, selection, heap)?,
        false => from_snapshots(profile, &largest_snapshots(profile, &is_selected, to), heap)?,
    };
    parts.retain(|(source, _)| counts_earlier || *source != Unseen::BeforeAttach);
    // What the user's own code mapped is no heap in disguise, and `mapped` names it. So it only qualifies the answer.
    let (own, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(|(source, _)| *source == Unseen::OwnMappings);
    let caveat = |(parts, weight): (Vec<(Unseen, u64)>, Weight)| {
        let bytes = parts.iter().fold(0_u64, |sum, part| sum.saturating_add(part.1));
        let (source, _) = parts.into_iter().max_by_key(|part| part.1).filter(|_| bytes >= LEAST_BYTES.max(heap / 2))?;
        Some(Caveat { cause: Cause::MemoryUnseen { bytes, source }, weight, is_in_answer: false })
    };
    Ok([(others, Weight::Voids), (own, Weight::Note)].into_iter().find_map(caveat))
}
