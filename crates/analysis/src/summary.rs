//! The one-screen answer: the peak, what was left, and the busiest sites, each charged to the user's own code.

use std::cmp::Reverse;

use heft_model::{Amount, FaultKind, Patched, Run, Unit};
use heft_query::{
    Cause, Caveats, Evaluation, Figure, Grouping, Metric, Moment, Query, QueryError, Scope, Section, Selection,
    SharedStacks, percent,
};

#[derive(Clone, Default)]
pub struct Summary {
    pub run: Run,
    pub processes: usize,
    pub threads: usize,
    /// Whether the end of every selected process was seen.
    pub have_all_ended: bool,
    pub patched: Vec<Patched>,
    pub peak: Section,
    pub end: Section,
    /// Sites by their number of allocations.
    pub allocated: Section,
    pub temporary: Amount,
    /// At its own peak.
    pub mapped: Section,
    /// `None` if no faults were traced.
    pub faults: Option<FaultSummary>,
    /// The process that had the most in RAM, and how much.
    pub peak_rss: Option<(String, u64)>,
    /// That process ended without a last reading, or a peak between readings may have been in the selected time.
    pub may_rss_be_higher: bool,
    /// Given where the heap's figures and one process's RSS do not tell it: with several processes, or with a heap that is
    /// the smaller part.
    pub in_ram: Option<PeakInRam>,
    pub caveats: Caveats,
}

heft_query::is_current!(Summary);

/// The peak of `pss`.
#[derive(Clone)]
pub struct PeakInRam {
    /// Where the heap is the smaller part, its sites are the touchers.
    pub section: Section,
    /// Those that were alive then.
    pub processes: usize,
    pub is_estimate: bool,
}

#[derive(Clone)]
pub struct FaultSummary {
    /// The program's own, with sites by their number of faults.
    pub section: Section,
    /// The most frequent first.
    pub kinds: Vec<(FaultKind, Amount)>,
    /// Those that heft's library caused, which the others leave out.
    pub hefts: Amount,
}

/// The queries behind a summary, each with the figure that it gives.
const PARTS: [(Part, Metric, Moment); 6] = [
    (Part::Peak, Metric::Live, Moment::Peak),
    (Part::End, Metric::Live, Moment::End),
    (Part::Allocated, Metric::Allocated, Moment::End),
    (Part::Temporary, Metric::Temporary, Moment::End),
    (Part::Mapped, Metric::Mapped, Moment::Peak),
    (Part::Faults, Metric::Faults, Moment::End),
];

/// Beside a heap, touchers are listed only from this many bytes in RAM.
const LEAST_WITH_TOUCHERS: u64 = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Peak,
    End,
    Allocated,
    Temporary,
    Mapped,
    Faults,
}

/// Whether the heap is the smaller part of so many bytes in RAM.
pub(crate) fn exceeds_heap(bytes: u64, heap: i64) -> bool {
    bytes >= LEAST_WITH_TOUCHERS.max((heap.max(0) as u64).saturating_mul(2))
}

fn query_for(scope: &Scope<'_>, (part, metric, at): (Part, Metric, Moment)) -> Query {
    // With a start, a level at the end would be the change since then.
    let from = scope.selection().from.filter(|_| part != Part::End);
    // Missing symbols are worth a note only for the parts that lead the summary.
    let grouping = if matches!(part, Part::Temporary | Part::Mapped) { Grouping::Process } else { Grouping::Site };
    let selection = Selection { at, from, ..scope.selection().clone() };
    Query { selection, grouping, only_programs_faults: true, ..scope.query(metric) }
}

/// What is kept of a part's evaluation, which is large.
struct Answer {
    section: Section,
    kinds: Vec<(FaultKind, Amount)>,
    hefts: Amount,
    caveats: Caveats,
}

impl Answer {
    fn new(part: Part, evaluation: Evaluation<'_>) -> Self {
        let section = match part {
            Part::Peak | Part::End | Part::Mapped => evaluation.section(Unit::Bytes),
            Part::Allocated | Part::Faults => evaluation.section(Unit::Count),
            Part::Temporary => Section { total: evaluation.total(), ..Section::default() },
        };
        let mut kinds = if part == Part::Faults { evaluation.by_kind() } else { Vec::new() };
        kinds.sort_by_key(|(_, amount)| Reverse(amount.samples));
        Self { section, kinds, hefts: evaluation.hefts_faults, caveats: evaluation.caveats }
    }
}

impl Summary {
    /// A figure that the recording does not hold is left empty.
    pub fn new(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let mut summary = Self::of_processes(scope);
        let held = Vec::from_iter(PARTS.into_iter().filter(|(_, metric, _)| metric.is_held_by(scope.run())));
        let queries = Vec::from_iter(held.iter().map(|&part| query_for(scope, part)));
        let (answers, stacks) = scope.evaluate_together(&queries, |index, it| Answer::new(held[index].0, it))?;
        for ((part, ..), Answer { section, kinds, hefts, caveats }) in held.into_iter().zip(answers) {
            match part {
                Part::Peak => summary.peak = section,
                Part::End => summary.end = section,
                Part::Allocated => summary.allocated = section,
                Part::Temporary => summary.temporary = section.total,
                Part::Mapped => summary.mapped = section,
                Part::Faults => summary.faults = Some(FaultSummary { section, kinds, hefts }),
            }
            summary.caveats.merge(caveats.about((part == Part::Peak).then_some(Figure::Peak)));
        }
        summary.add_peak_in_ram(scope, &stacks)?;
        summary.caveats.merge(scope.pattern_caveats());
        Ok(summary)
    }

    fn add_peak_in_ram(&mut self, scope: &Scope<'_>, stacks: &SharedStacks<'_>) -> Result<(), QueryError> {
        let (has_heap, first) = (Metric::Live.is_held_by(scope.run()), scope.snapshots().next());
        let has_several =
            scope.snapshots().any(|snapshot| first.is_some_and(|first| first.process != snapshot.process));
        let (heap, filters) = (self.peak.total.bytes, scope.query(Metric::Pss).filters);
        let is_whole_heap = !filters.drops_stacks() && scope.selection().tids.is_empty();
        let exceeds_heap = |bytes: u64| !has_heap || (is_whole_heap && exceeds_heap(bytes, heap));
        let has_touchers =
            scope.run().tracing.is_some() && exceeds_heap(self.peak_rss.as_ref().map_or(0, |peak| peak.1));
        if !scope.can_measure(Metric::Pss) || first.is_none() || (has_heap && !has_several && !has_touchers) {
            return Ok(());
        }
        let grouping = if has_touchers { Grouping::Toucher } else { Grouping::Process };
        let selection = Selection { at: Moment::Peak, tids: Vec::new(), ..scope.selection().clone() };
        // Filters choose among stacks, and the machine holds the same whatever they are.
        let query = Query { metric: Metric::Pss, selection, grouping, ..Query::default() };
        let mut evaluation = match has_touchers || !filters.drops_stacks() {
            true => stacks.evaluate(&Query { filters, ..query })?,
            false => scope.evaluate(&query)?,
        };
        let Some(pages) = evaluation.pages.take().filter(|pages| !pages.processes.is_empty()) else { return Ok(()) };
        let section =
            match has_touchers && exceeds_heap((evaluation.total().bytes as u64).saturating_sub(pages.hefts())) {
                true => evaluation.section(Unit::Bytes),
                false => Section { total: evaluation.total(), time: evaluation.time, sites: Vec::new() },
            };
        if let Some(rss) = pages.missed_peak {
            self.caveats.warn(Cause::PeakMissed { rss });
        }
        self.in_ram = Some(PeakInRam { section, processes: pages.processes.len(), is_estimate: pages.is_estimate() });
        Ok(())
    }

    fn of_processes(scope: &Scope<'_>) -> Self {
        let (largest, Selection { from, to, .. }) = (scope.peak_rss(), scope.selection());
        let may_be_higher = |process| from.or(*to).is_some() || scope.processes()[process].may_have_hidden_peak();
        Self {
            run: scope.run().clone(),
            processes: scope.selected_processes().count(),
            threads: scope.thread_count(),
            have_all_ended: scope.selected_processes().all(|(_, process)| process.ended.is_some()),
            patched: scope.patched().to_vec(),
            peak_rss: largest.map(|(bytes, process)| (scope.process_labels()[process].clone(), bytes)),
            may_rss_be_higher: largest.is_some_and(|(_, process)| may_be_higher(process)),
            caveats: scope.recording_caveats(),
            ..Self::default()
        }
    }

    /// The share of all blocks that were temporary.
    pub fn temporary_percent(&self) -> f64 {
        percent(self.temporary.block_parts, self.allocated.total.block_parts)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use heft_model::{ProcessId, Rss, RssSample};
    use heft_query::Filters;

    use super::*;
    use crate::fixtures::Program;

    #[test]
    fn the_peak_rss_keeps_to_the_selected_time() {
        let (mut program, time) = (Program::new(), Duration::from_millis);
        program.run(100, |_| {});
        let mut profile = program.exit();
        let sample =
            |(at, anonymous, highest)| RssSample { time: time(at), rss: Rss { anonymous, highest, ..Rss::default() } };
        profile.processes[ProcessId(0)].rss = [(10, 5, 5), (20, 7, 90), (30, 3, 90), (40, 4, 95)].map(sample).to_vec();
        let peak = |from: Option<u64>, to: Option<u64>| {
            let selection = Selection { from: from.map(time), to: to.map(time), ..Selection::default() };
            let summary = Summary::new(&Scope::new(&profile, &selection, &Filters::default()).unwrap()).unwrap();
            summary.peak_rss.map(|(_, bytes)| (bytes, summary.may_rss_be_higher))
        };
        assert_eq!([peak(None, None), peak(None, Some(25))], [Some((95, false)), Some((90, true))]);
        assert_eq!([peak(Some(25), Some(35)), peak(Some(25), None)], [Some((7, true)), Some((95, true))]);
        assert_eq!([peak(None, Some(5)), peak(Some(50), None)], [None, Some((4, true))]);
    }
}
