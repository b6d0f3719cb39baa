//! Stacks of machine frames, each with an amount for several metrics.

use std::collections::BTreeMap;
use std::time::Duration;

use heft_model::{Amount, Column, FrameId, Library, LibraryId, LocationId, Profile, Stack, StackId};
use rustc_hash::FxHashMap;

use crate::stacks::{FilteredStacks, Place, StepId};
use crate::{Caveats, Evaluation, Figure, Filters, Grouping, Metric, Query, QueryError, Selection, evaluate};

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
#[derive(Clone)]
pub struct Samples {
    pub metrics: Vec<Metric>,
    pub libraries: Column<LibraryId, Library>,
    pub frames: Column<FrameId, SampleFrame>,
    /// The first word of the command.
    pub program: String,
    /// Since the Unix epoch, or zero if unknown.
    pub started: Duration,
    pub duration: Duration,
    pub caveats: Caveats,
    pub stacks: SampleStacks,
}

crate::is_current!(Samples);

/// The stacks of some samples as a prefix tree, with their amounts.
#[derive(Clone)]
pub struct SampleStacks {
    tree: Column<StackId, Stack>,
    amounts: BTreeMap<StackId, Vec<Amount>>,
    frame_ids: FxHashMap<SampleFrame, FrameId>,
    stack_ids: FxHashMap<(StackId, FrameId), StackId>,
}

impl Query {
    /// The sum of `profiles` less that of `bases`, in the query's metric and every other that they all hold.
    pub fn samples(&self, profiles: &[&Profile], bases: &[&Profile]) -> Result<Samples, QueryError> {
        self.samples_among(&Metric::ALL, profiles, bases)
    }

    /// As [`Self::samples`], with no metrics but these.
    pub fn samples_among(
        &self,
        metrics: &[Metric],
        profiles: &[&Profile],
        bases: &[&Profile],
    ) -> Result<Samples, QueryError> {
        let holds = |profile: &Profile, metric: Metric| {
            // Snapshots are few, and there may be none near the chosen moment.
            let has_snapshots = || evaluate(profile, &self.for_samples(metric, &self.selection)).is_ok();
            // `pss` would take the place of `resident` in a format with fixed names, so it comes only if it is asked for.
            let is_offered = metric != Metric::Pss && (metric != Metric::Resident || self.metric != Metric::Pss);
            let is_offered = is_offered && (self.selection.born.is_none() || metric.is_of_blocks());
            // A scan is of another moment than the other metrics, and the stacks of `retained` are paths.
            let is_offered = is_offered && !metric.is_of_scans() && !self.metric.is_of_scans();
            is_offered && metric.can_be_measured_in(profile) && (!metric.is_of_pages() || has_snapshots())
        };
        let is_held = |metric| profiles.iter().chain(bases).all(|profile| holds(profile, metric));
        let metrics = metrics.iter().copied().filter(|&metric| metric == self.metric || is_held(metric));
        let mut samples = Samples::new(metrics.collect(), profiles[0], &self.selection);
        let of_base = self.selection.for_base();
        for (parts, selection, is_base) in [(profiles, &self.selection, false), (bases, &of_base, true)] {
            for metric in samples.metrics.clone() {
                for profile in parts {
                    samples.add(profile, &self.for_samples(metric, selection), is_base)?;
                }
            }
        }
        Ok(samples)
    }

    fn for_samples(&self, metric: Metric, selection: &Selection) -> Self {
        let filters = Filters { shows_interpreter: true, ..self.filters.clone() };
        Self { metric, unit: metric.unit(), selection: selection.clone(), filters, ..self.clone() }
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
            caveats: Caveats::default(),
            stacks: SampleStacks {
                tree: Column::filled(1, Stack::default()),
                amounts: BTreeMap::new(),
                frame_ids: FxHashMap::default(),
                stack_ids: FxHashMap::default(),
            },
        }
    }

    /// Adds or subtracts the answer to a query, if its metric is one of [`Self::metrics`].
    pub fn add(&mut self, profile: &Profile, query: &Query, subtracts: bool) -> Result<(), QueryError> {
        let Some(column) = self.metrics.iter().position(|&metric| metric == query.metric) else { return Ok(()) };
        let by_toucher = query.grouping == Grouping::Toucher && query.metric.is_of_pages();
        let grouping = if by_toucher { Grouping::Toucher } else { Grouping::Stack };
        let Evaluation { stacks, caveats, .. } = evaluate(profile, &Query { grouping, ..query.clone() })?;
        // One count of samples is enough for a file, and readers show the live heap first.
        self.caveats.merge(caveats.about((query.metric == Metric::Live).then_some(Figure::Live)));

        let of_step = self.add_stacks(profile, &stacks);
        for &(_, step, amount) in &stacks.ends {
            let amounts = self.stacks.amounts.entry(of_step[step]).or_default();
            amounts.resize(self.metrics.len(), Amount::default());
            amounts[column] += if subtracts { -amount } else { amount };
        }
        Ok(())
    }

    /// Each stack, the innermost frame first, and its amounts in the order of [`Self::metrics`].
    pub fn rows(&self) -> impl Iterator<Item = (impl Iterator<Item = FrameId>, &[Amount])> {
        self.stacks.rows()
    }

    /// Joins the steps of filtered stacks into machine frames again.
    fn add_stacks(&mut self, profile: &Profile, stacks: &FilteredStacks) -> Column<StepId, StackId> {
        let mut frame_of = profile.locations.map(|_| FrameId(0));
        for (id, frame) in profile.frames.iter() {
            for location in frame.locations.clone() {
                frame_of[LocationId(location)] = id;
            }
        }
        let libraries = profile.libraries.map(|library| self.library(library));
        let mut known = FxHashMap::<(Option<FrameId>, Place), FrameId>::default();
        let mut of_step = stacks.steps.map(|_| StackId::ROOT);
        for (id, &(parent, place)) in stacks.steps.iter().skip(1) {
            let is_inlined = matches!((stacks.steps[parent].1, place), (Place::Location(outer), Place::Location(inner))
                if outer < inner && frame_of[outer] == frame_of[inner]);
            let Stack { caller, frame: outer } = self.stacks.tree[of_step[parent]];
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
                *self.stacks.frame_ids.entry(frame).or_insert_with_key(|frame| self.frames.push(frame.clone()))
            });
            of_step[id] = *self
                .stacks
                .stack_ids
                .entry((caller, frame))
                .or_insert_with(|| self.stacks.tree.push(Stack { caller, frame }));
        }
        of_step
    }

    fn library(&mut self, library: &Library) -> LibraryId {
        let known = self.libraries.iter().find(|(_, known)| *known == library).map(|(id, _)| id);
        known.unwrap_or_else(|| self.libraries.push(library.clone()))
    }
}

impl SampleStacks {
    pub fn rows(&self) -> impl Iterator<Item = (impl Iterator<Item = FrameId>, &[Amount])> {
        let is_something = |amount: &Amount| Amount { samples: 0, ..*amount } != Amount::default();
        self.amounts.iter().filter(move |(_, amounts)| amounts.iter().any(is_something)).map(|(&stack, amounts)| {
            let chain = std::iter::successors(Some(stack), |&stack| Some(self.tree[stack].caller));
            (chain.take_while(|&stack| stack != StackId::ROOT).map(|stack| self.tree[stack].frame), &amounts[..])
        })
    }
}

fn line_at(profile: &Profile, location: LocationId) -> Line {
    let location = &profile.locations[location];
    let file = location.file.map(|file| profile.names[file].to_string());
    Line { function: profile.names[location.function].to_string(), file, line: location.line }
}
