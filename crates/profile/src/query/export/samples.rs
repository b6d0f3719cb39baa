//! Stacks of machine frames, each with an amount for several metrics.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::query::measure::measure;
use crate::query::stacks::{FilteredStacks, Place, Sieve, StepId};
use crate::query::{Metric, Quality, Query, QueryError, Selection};
use crate::{Amount, Column, FrameId, Library, LibraryId, LocationId, Profile, Stack, StackId};

/// A place in one function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub function: String,
    pub file: Option<String>,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SampleFrame {
    pub library: LibraryId,
    pub offset: u64,
    /// What the filters left of the function and of those inlined into it. Never empty.
    pub lines: Vec<Line>,
}

/// It borrows nothing and its ids are its own, so several profiles can be added to it.
pub struct Samples {
    pub metrics: Vec<Metric>,
    pub libraries: Column<LibraryId, Library>,
    pub frames: Column<FrameId, SampleFrame>,
    /// The first word of the command.
    pub program: String,
    /// Since the Unix epoch, or zero if unknown.
    pub started: Duration,
    pub duration: Duration,
    /// For its warnings and its period. Its counts of losses are summed over the metrics.
    pub quality: Quality,
    stacks: Column<StackId, Stack>,
    amounts: BTreeMap<StackId, Vec<Amount>>,
    frame_ids: FxHashMap<SampleFrame, FrameId>,
    stack_ids: FxHashMap<(StackId, FrameId), StackId>,
}

impl Query {
    /// The sum of `profiles` less that of `bases`, in the query's metric and every other that they all hold.
    pub fn samples(&self, profiles: &[&Profile], bases: &[&Profile]) -> Result<Samples, QueryError> {
        // Snapshots are few, and there may be none near the chosen moment.
        let holds = |profile: &Profile, metric| {
            profile.run.holds(metric)
                && (metric != Metric::Resident || measure(profile, metric, &self.selection).is_ok())
        };
        let is_held = |metric| profiles.iter().chain(bases).all(|profile| holds(profile, metric));
        let metrics = Metric::ALL.into_iter().filter(|&metric| metric == self.metric || is_held(metric));
        let mut samples = Samples::new(metrics.collect(), profiles[0], &self.selection);
        let of_base = self.selection.for_base();
        for (parts, selection, is_base) in [(profiles, &self.selection, false), (bases, &of_base, true)] {
            for metric in samples.metrics.clone() {
                let query = Query { metric, unit: metric.unit(), selection: selection.clone(), ..self.clone() };
                parts.iter().try_for_each(|profile| samples.add(profile, &query, is_base))?;
            }
        }
        Ok(samples)
    }
}

impl Samples {
    /// Empty samples, dated by the selected stretch of a profile.
    pub fn new(metrics: Vec<Metric>, profile: &Profile, selection: &Selection) -> Self {
        let (run, from) = (&profile.run, selection.start());
        Self {
            metrics,
            libraries: Profile::default().libraries,
            frames: Column::default(),
            program: run.command.first().cloned().unwrap_or_default(),
            started: if run.started.is_zero() { run.started } else { run.started.saturating_add(from) },
            duration: selection.to.map_or(run.duration, |to| to.min(run.duration)).saturating_sub(from),
            quality: Quality::default(),
            stacks: Column::filled(1, Stack::default()),
            amounts: BTreeMap::new(),
            frame_ids: FxHashMap::default(),
            stack_ids: FxHashMap::default(),
        }
    }

    /// Adds or subtracts the answer to a query, if its metric is one of [`Self::metrics`].
    pub fn add(&mut self, profile: &Profile, query: &Query, subtracts: bool) -> Result<(), QueryError> {
        let Some(column) = self.metrics.iter().position(|&metric| metric == query.metric) else { return Ok(()) };
        query.check(profile)?;
        let measurement = measure(profile, query.metric, &query.selection)?;
        let stacks = Sieve::new(profile, &query.filters).apply(&measurement.by_site);
        self.quality.add_caveats(measurement.caveats);
        self.quality.add_metric(profile, query.metric);
        self.quality.sample_period = self.quality.sample_period.max(profile.run.scale.period());
        if query.metric == Metric::Live {
            let samples = stacks.ends.iter().map(|end| end.2.samples.abs()).sum();
            self.quality.add_samples(profile, "the live heap", samples);
        }
        self.quality.add_missing_names(profile, &stacks);

        let of_step = self.add_stacks(profile, &stacks);
        for &(_, step, amount) in &stacks.ends {
            let amounts = self.amounts.entry(of_step[step]).or_default();
            amounts.resize(self.metrics.len(), Amount::default());
            amounts[column] += if subtracts { -amount } else { amount };
        }
        Ok(())
    }

    /// Each stack, the innermost frame first, and its amounts in the order of [`Self::metrics`].
    pub fn rows(&self) -> impl Iterator<Item = (impl Iterator<Item = FrameId>, &[Amount])> {
        let is_something = |amount: &Amount| Amount { samples: 0, ..*amount } != Amount::default();
        self.amounts.iter().filter(move |(_, amounts)| amounts.iter().any(is_something)).map(|(&stack, amounts)| {
            let chain = std::iter::successors(Some(stack), |&stack| Some(self.stacks[stack].caller));
            (chain.take_while(|&stack| stack != StackId::ROOT).map(|stack| self.stacks[stack].frame), &amounts[..])
        })
    }

    /// Joins the steps of filtered stacks into machine frames again.
    fn add_stacks(&mut self, profile: &Profile, stacks: &FilteredStacks) -> Column<StepId, StackId> {
        let mut frame_of = profile.locations.map(|_| FrameId(0));
        for (id, frame) in profile.frames.iter() {
            frame.locations.clone().for_each(|location| frame_of[LocationId(location)] = id);
        }
        let libraries = profile.libraries.map(|library| self.library(library));
        let mut known = FxHashMap::<(Option<FrameId>, Place), FrameId>::default();
        let mut of_step = stacks.steps.map(|_| StackId::ROOT);
        for (id, &(parent, place)) in stacks.steps.iter().skip(1) {
            let is_inlined = matches!((stacks.steps[parent].1, place), (Place::Location(outer), Place::Location(inner))
                if outer < inner && frame_of[outer] == frame_of[inner]);
            let Stack { caller, frame: outer } = self.stacks[of_step[parent]];
            let (caller, outer) = if is_inlined { (caller, Some(outer)) } else { (of_step[parent], None) };
            let frame = *known.entry((outer, place)).or_insert_with(|| {
                let (library, offset, line) = match place {
                    Place::Marker(marker) => {
                        (LibraryId::NONE, 0, Line { function: marker.name().into(), file: None, line: 0 })
                    }
                    Place::Location(at) => {
                        let frame = &profile.frames[frame_of[at]];
                        (libraries[frame.library], frame.offset, line_at(profile, at))
                    }
                };
                let outer_lines = outer.iter().flat_map(|&outer| self.frames[outer].lines.iter().cloned());
                let frame = SampleFrame { library, offset, lines: outer_lines.chain([line]).collect() };
                *self.frame_ids.entry(frame).or_insert_with_key(|frame| self.frames.push(frame.clone()))
            });
            of_step[id] =
                *self.stack_ids.entry((caller, frame)).or_insert_with(|| self.stacks.push(Stack { caller, frame }));
        }
        of_step
    }

    fn library(&mut self, library: &Library) -> LibraryId {
        let known = self.libraries.iter().find(|(_, known)| *known == library).map(|(id, _)| id);
        known.unwrap_or_else(|| self.libraries.push(library.clone()))
    }
}

fn line_at(profile: &Profile, location: LocationId) -> Line {
    let location = &profile.locations[location];
    let file = location.file.map(|file| profile.names[file].to_string());
    Line { function: profile.names[location.function].to_string(), file, line: location.line }
}
