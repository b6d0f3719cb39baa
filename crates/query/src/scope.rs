//! All that an analysis may ask of a profile.

use std::ops::Range;

use heft_model::{
    Column, Event, FaultGroup, FaultKind, GroupId, Location, LocationId, NameId, Position, Process, ProcessId, Profile,
    Run, Segment, Site, SiteId, Snapshot, ThreadId, Total, peak,
};

use crate::caveat::unseen_memory;
use crate::evaluate::evaluate_together;
use crate::measure::measure;
use crate::selection::{check_in_recording, tick_after};
use crate::{
    CallPaths, Caveat, Caveats, Evaluation, Filters, Metric, Moment, Query, QueryError, ResidentPages, SelectedFaults,
    Selection, SharedStacks, Table, evaluate, parallel,
};

/// A profile, with a selection that is valid for it and the stack filters.
///
/// The profile is private, so that stacks and events reach an analysis only through the query's selection, filters and
/// rule of blame.
#[derive(Clone)]
pub struct Scope<'a> {
    pub(crate) profile: &'a Profile,
    selection: Selection,
    filters: Filters,
    processes: Column<ProcessId, bool>,
    threads: Column<ThreadId, bool>,
    /// About how many events [`Self::skim`] reads. Without a limit it reads all.
    pub(crate) most_events: Option<u64>,
}

/// The names by which a pattern can match a frame.
#[derive(Clone, Copy)]
pub struct Whereabouts<'a> {
    pub function: &'a str,
    pub file: Option<&'a str>,
    /// Its path.
    pub library: &'a str,
}

impl<'a> Whereabouts<'a> {
    pub(crate) fn of(profile: &'a Profile, location: &Location) -> Self {
        let (function, library) = (&profile.names[location.function], &profile.libraries[location.library].path);
        Self { function, file: location.file.map(|file| &*profile.names[file]), library }
    }

    /// Whether any of its names does.
    pub fn matches(&self, pattern: &regex::Regex) -> bool {
        [self.function, self.library].into_iter().chain(self.file).any(|name| pattern.is_match(name))
    }
}

/// Figures and caveats.
impl<'a> Scope<'a> {
    pub fn new(profile: &'a Profile, selection: &Selection, filters: &Filters) -> Result<Self, QueryError> {
        let (threads, processes) = (selection.threads(profile)?, selection.processes(profile)?);
        let (selection, filters) = (selection.clone(), filters.clone());
        Ok(Self { profile, selection, filters, processes, threads, most_events: None })
    }

    /// For someone who is waiting: a pass over far more events than this may estimate, and then says so.
    pub fn skimming(self, most_events: u64) -> Self {
        Self { most_events: Some(most_events.max(1)), ..self }
    }

    /// The same, about the level at another moment. A start would make that a change, so only the peak keeps it.
    pub fn at(&self, at: Moment) -> Self {
        let from = self.selection.from.filter(|_| at == Moment::Peak);
        Self { selection: Selection { at, from, ..self.selection.clone() }, ..self.clone() }
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// A query with this scope's selection and filters, which the caller may adjust.
    pub fn query(&self, metric: Metric) -> Query {
        let (selection, filters) = (self.selection.clone(), self.filters.clone());
        Query { metric, unit: metric.unit(), selection, filters, ..Query::default() }
    }

    pub fn evaluate(&self, query: &Query) -> Result<Evaluation<'a>, QueryError> {
        evaluate(self.profile, query)
    }

    pub fn table(&self, query: &Query) -> Result<Table, QueryError> {
        query.run(&[self.profile], &[])
    }

    /// A query's stacks as a table by line, whatever its grouping.
    pub fn lines(&self, query: &Query) -> Result<Table, QueryError> {
        query.run_by_line(self.profile)
    }

    /// What `read` makes of each of some queries that have this scope's filters, given its index.
    pub fn evaluate_together<T: Send>(
        &self,
        queries: &[Query],
        read: impl Fn(usize, Evaluation<'a>) -> T + Sync,
    ) -> Result<(Vec<T>, SharedStacks<'a>), QueryError> {
        evaluate_together(self.profile, &self.filters, queries, read)
    }

    /// What [`evaluate`] starts a metric's caveats with, for an answer that follows the events themselves.
    pub fn caveats(&self, metric: Metric) -> Caveats {
        Caveats::of_metric(self.profile, metric)
    }

    pub fn recording_caveats(&self) -> Caveats {
        Caveats::of_recording(self.profile)
    }

    /// The filters' patterns that match nothing.
    pub fn pattern_caveats(&self) -> Caveats {
        self.filters.unmatched(&[self.profile])
    }

    /// Says if much memory lies outside the blocks, for an answer about how the heap changes.
    pub fn unseen_memory(&self) -> Result<Option<Caveat>, QueryError> {
        unseen_memory(self.profile, &self.selection, false)
    }

    pub fn can_measure(&self, metric: Metric) -> bool {
        metric.can_be_measured_in(self.profile)
    }

    /// The selected processes' snapshots, each process's in order of time.
    pub fn snapshots(&self) -> impl Iterator<Item = &'a Snapshot> {
        self.profile.snapshots.iter().filter(|snapshot| self.processes[snapshot.process])
    }

    /// What `read` makes of the pages of each of some queries about them. No stack is looked at, so it is quick.
    pub fn read_pages<T: Send>(
        &self,
        queries: &[Query],
        read: impl Fn(&ResidentPages, &Caveats) -> T + Sync,
    ) -> Result<Vec<T>, QueryError> {
        let all = parallel::map(queries, |query| {
            let measured = measure(self.profile, query)?;
            Ok(measured.pages.map(|pages| read(&pages, &measured.caveats)))
        });
        all.into_iter().filter_map(Result::transpose).collect()
    }

    /// The selected process that had the most in RAM within the selected time, and how much.
    pub fn peak_rss(&self) -> Option<(u64, ProcessId)> {
        let Selection { from, to, .. } = self.selection;
        self.selected_processes().filter_map(|(id, process)| Some((peak::of_rss(process, from, to)?, id))).max()
    }
}

/// Stacks.
impl<'a> Scope<'a> {
    pub fn call_paths(&self) -> CallPaths<'a> {
        CallPaths::new(self.profile, &self.filters, &self.threads)
    }

    /// For naming the owners of faults, which need not be selected. `None` if [`Self::call_paths`] has them all.
    pub fn call_paths_of_owners(&self) -> Option<CallPaths<'a>> {
        let is_narrowed = self.filters.drops_stacks() || !self.selection.tids.is_empty();
        is_narrowed
            .then(|| CallPaths::new(self.profile, &self.filters.keeping_all_stacks(), &self.threads.map(|_| true)))
    }

    /// For each site, the least answer that `test` gives for a frame of its unfiltered stack.
    pub fn first_match(&self, test: impl Fn(Whereabouts<'_>) -> Option<usize>) -> Column<SiteId, Option<usize>> {
        let profile = self.profile;
        let of_location = profile.locations.map(|location| test(Whereabouts::of(profile, location)));
        let mut of_stack = profile.stacks.map(|_| None);
        for (id, stack) in profile.stacks.iter().skip(2) {
            let own = profile.frames[stack.frame].locations.clone().filter_map(|at| of_location[LocationId(at)]);
            of_stack[id] = own.chain(of_stack[stack.caller]).min();
        }
        profile.sites.map(|site| of_stack[site.stack])
    }

    pub fn has_function(&self, pattern: &regex::Regex) -> bool {
        self.profile.locations.values().any(|location| pattern.is_match(self.name(location.function)))
    }
}

/// Events in order.
impl<'a> Scope<'a> {
    /// The selected milliseconds, of those whose events `--max-size` has left.
    pub fn ticks(&self) -> Result<Range<u64>, QueryError> {
        check_in_recording(self.profile, self.selection.start())?;
        let all = self.all_ticks()?;
        Ok(all.start.max(tick_after(self.profile.run.detail_from))..all.end)
    }

    /// The selected milliseconds, with those of which only checkpoints are left.
    pub fn all_ticks(&self) -> Result<Range<u64>, QueryError> {
        let from = self.selection.start();
        check_in_recording(self.profile, from.max(self.profile.run.detail_from))?;
        Ok(tick_after(from)..self.selection.early_end(self.profile).map_or(u64::MAX, tick_after))
    }

    /// Passes on each event within `ticks`, with its position and its millisecond. One segment is in memory at a time.
    pub fn replay(&self, ticks: Range<u64>, mut visit: impl FnMut(Position, u64, Event)) -> Result<(), QueryError> {
        for (index, segment) in self.profile.segments.iter().enumerate() {
            if segment.last_tick >= ticks.start && segment.first_tick < ticks.end {
                self.replay_segment(index, &ticks, &mut visit)?;
            }
        }
        Ok(())
    }

    pub(crate) fn replay_segment(
        &self,
        segment: usize,
        ticks: &Range<u64>,
        mut visit: impl FnMut(Position, u64, Event),
    ) -> Result<(), QueryError> {
        let mut tick = self.profile.segments[segment].first_tick;
        Ok(self.profile.history.for_each_event(segment, 0..usize::MAX, |place, event| match event {
            Event::Tick(now) => tick = now,
            _ if ticks.contains(&tick) => visit(Position { segment, event: place }, tick, event),
            _ => {}
        })?)
    }

    /// The leading segments that have totals and no events: heap dumps, or the checkpoints of `--max-size`.
    pub fn dumps(&self) -> &'a [Segment] {
        let segments = &self.profile.segments;
        &segments[..segments.iter().take_while(|segment| segment.is_snapshot).count()]
    }

    /// What changed between one of [`Self::dumps`] and the one before it.
    pub fn dump_totals(&self, index: usize) -> Result<Vec<Total>, QueryError> {
        Ok(self.profile.history.totals(index)?.unwrap_or_default())
    }

    /// The faults of some kinds in the selected processes and time, on any thread and stack.
    pub fn faults(&self, kinds: &[FaultKind]) -> Result<SelectedFaults<'a>, QueryError> {
        SelectedFaults::new(
            self.profile,
            &Selection { tids: Vec::new(), kinds: kinds.into(), ..self.selection.clone() },
        )
    }
}

/// What the ids in events and figures stand for.
impl<'a> Scope<'a> {
    pub fn run(&self) -> &'a Run {
        &self.profile.run
    }

    pub fn patched(&self) -> &'a [heft_model::Patched] {
        self.profile.patched()
    }

    pub fn why_lacking_heap(&self) -> Option<&'a str> {
        self.profile.why_lacking_heap()
    }

    pub fn is_of_dumps(&self) -> bool {
        self.profile.is_of_dumps()
    }

    pub fn processes(&self) -> &'a Column<ProcessId, Process> {
        &self.profile.processes
    }

    pub fn is_selected(&self, process: ProcessId) -> bool {
        self.processes[process]
    }

    pub fn selected_processes(&self) -> impl Iterator<Item = (ProcessId, &'a Process)> {
        self.processes().iter().filter(|&(id, _)| self.is_selected(id))
    }

    pub fn process_labels(&self) -> Column<ProcessId, String> {
        self.profile.process_labels()
    }

    /// Whether each thread is selected.
    pub fn threads(&self) -> &Column<ThreadId, bool> {
        &self.threads
    }

    pub fn sites(&self) -> &'a Column<SiteId, Site> {
        &self.profile.sites
    }

    #[inline]
    pub fn process_of(&self, site: SiteId) -> ProcessId {
        self.profile.process_of(site)
    }

    /// Whether the site's blocks have passed to their process from a parent that has gone.
    #[inline]
    pub fn is_inherited(&self, site: SiteId) -> bool {
        self.profile.is_inherited(site)
    }

    /// The processes that have such blocks.
    pub fn heirs(&self) -> impl Iterator<Item = ProcessId> {
        self.profile.threads.values().filter(|thread| thread.is_inherited()).map(|thread| thread.process)
    }

    /// How many real threads are selected.
    pub fn thread_count(&self) -> usize {
        self.profile.threads.iter().filter(|&(id, thread)| self.threads[id] && !thread.is_inherited()).count()
    }

    pub fn fault_groups(&self) -> &'a Column<GroupId, FaultGroup> {
        &self.profile.fault_groups
    }

    pub fn name(&self, name: NameId) -> &'a str {
        &self.profile.names[name]
    }
}
