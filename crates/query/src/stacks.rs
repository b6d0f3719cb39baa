//! Stacks with their inline frames spelled out and the filters applied.

use std::sync::Arc;

use heft_model::{Amount, Column, Id, LocationId, Profile, Role, SiteId, StackId, ids, roles};
use regex::Regex;

use crate::Filters;

ids!(StepId);

impl StepId {
    pub const ROOT: Self = Self(0);
}

/// One frame of a filtered stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Location(LocationId),
    Marker(Marker),
}

/// Stands for frames that are missing, or for a stack that has none left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Marker {
    Root,
    Truncated,
    Pruned,
    System,
    /// The site of the blocks that a runtime keeps for itself.
    Runtime,
}

impl Marker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Root => "",
            Self::Truncated => "[truncated]",
            Self::Pruned => "[pruned]",
            Self::System => "[system]",
            Self::Runtime => "[runtime's own]",
        }
    }
}

pub(crate) const TRUNCATED: Place = Place::Marker(Marker::Truncated);

/// A site, the step at which its stack ends, and what it contributes.
pub(crate) type End = (SiteId, StepId, Amount);

/// What the filters make of one location.
#[derive(Clone, Copy)]
struct Verdict {
    is_focus: bool,
    is_ignored: bool,
    is_pruned: bool,
    /// It is pruned unless it starts the program or a thread.
    may_be_spared: bool,
    is_runtimes: bool,
    is_hidden: bool,
    enters_allocator: bool,
    folding: Folding,
}

/// What a location means for leaving the Python interpreter's own frames out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Folding {
    Python,
    Interpreter,
    /// It goes too, if it only leads to the interpreter, as `start_thread` does.
    Runtime,
    Other,
}

/// What the filters have made of a stack so far, from its root.
#[derive(Clone, Copy)]
struct Path {
    step: StepId,
    is_focused: bool,
    is_ignored: bool,
    is_pruned: bool,
    is_in_allocator: bool,
    /// The step that a first Python frame would follow. None once there has been one.
    before_python: MaybeStep,
    /// It has only frames of the runtimes so far. A stripped `_start` does not look like one, so the first is excused.
    is_starting: bool,
    /// The step before the frames that have been spared. If they start nothing, they are cut after all.
    before_spared: MaybeStep,
}

/// An optional step in half the room, since a profile may have millions of stacks.
#[derive(Clone, Copy, PartialEq, Eq)]
struct MaybeStep(StepId);

impl MaybeStep {
    const NONE: Self = Self(StepId(u32::MAX));

    fn or(self, other: StepId) -> StepId {
        if self == Self::NONE { other } else { self.0 }
    }
}

impl Path {
    /// Whether the stack is cut here.
    fn is_cut_by(&mut self, verdict: Verdict, is_outermost: bool) -> bool {
        self.is_starting &= verdict.is_runtimes || is_outermost;
        if verdict.may_be_spared && self.is_starting {
            self.before_spared = MaybeStep(self.before_spared.or(self.step));
            return false;
        } else if !verdict.is_runtimes && !verdict.may_be_spared && !self.is_pruned {
            self.before_spared = MaybeStep::NONE;
        }
        verdict.is_pruned
    }
}

/// One for each [`Marker`] that a stack can end in.
const MARKER_STEPS: usize = 4;

/// Filters, worked out once for each location of a profile.
pub(crate) struct StackFilter<'a> {
    pub profile: &'a Profile,
    pub roles: Arc<Column<LocationId, Role>>,
    verdicts: Column<LocationId, Verdict>,
    needs_focus: bool,
}

/// The filtered stacks as a prefix tree, parents first. A step is one frame, with the step of its caller.
pub(crate) type Steps = Column<StepId, (StepId, Place)>;

/// A tree of steps, and the sites whose stacks end in it.
pub(crate) struct FilteredStacks {
    pub steps: Arc<Steps>,
    /// Whether an allocator's function, which has no step, lies outside each step. A replaced `operator new` has such.
    pub is_in_allocator: Arc<Column<StepId, bool>>,
    pub roles: Arc<Column<LocationId, Role>>,
    pub ends: Vec<End>,
}

/// The filtered stacks of some sites, with no amounts.
pub(crate) struct SiteStacks {
    /// It has no ends.
    pub tree: FilteredStacks,
    /// Those of the sites that passed the filters.
    pub ends: Vec<(SiteId, StepId)>,
}

impl SiteStacks {
    /// What [`StackFilter::apply`] would give for these amounts, with some spare steps.
    pub fn with_amounts(&self, by_site: &Column<SiteId, Amount>) -> FilteredStacks {
        self.tree.with_ends(self.ends.iter().copied(), by_site)
    }

    pub fn kept_sites(&self, profile: &Profile) -> Column<SiteId, bool> {
        marked(profile, self.ends.iter().map(|end| end.0))
    }
}

impl FilteredStacks {
    /// The same tree, with other amounts for its sites.
    pub fn with_amounts(&self, by_site: &Column<SiteId, Amount>) -> Self {
        self.with_ends(self.ends.iter().map(|&(site, step, _)| (site, step)), by_site)
    }

    fn with_ends(&self, ends: impl Iterator<Item = (SiteId, StepId)>, by_site: &Column<SiteId, Amount>) -> Self {
        let ends = ends.map(|(site, step)| (site, step, by_site[site]));
        Self {
            steps: self.steps.clone(),
            is_in_allocator: self.is_in_allocator.clone(),
            roles: self.roles.clone(),
            ends: ends.filter(|&(.., amount)| amount != Amount::default()).collect(),
        }
    }

    /// A step and then those of its callers, without the root.
    pub fn outwards(&self, step: StepId) -> impl Iterator<Item = StepId> {
        std::iter::successors(Some(step), |&step| Some(self.steps[step].0)).take_while(|&step| step != StepId::ROOT)
    }

    /// Ends each stack at its last frame outside the runtimes, if it has one: `memset` touches pages for its caller.
    pub fn cut_runtime_callees(&mut self) {
        let mut own: Column<StepId, Option<StepId>> = Column::with_capacity(self.steps.len());
        for (step, &(caller, place)) in self.steps.iter() {
            own.push(match place {
                Place::Location(location) if self.roles[location] == Role::Runtime => own[caller],
                Place::Location(_) => Some(step),
                Place::Marker(_) => None,
            });
        }
        for (_, step, _) in &mut self.ends {
            *step = own[*step].unwrap_or(*step);
        }
    }

    pub fn kept_sites(&self, profile: &Profile) -> Column<SiteId, bool> {
        marked(profile, self.ends.iter().map(|end| end.0))
    }
}

fn marked(profile: &Profile, sites: impl Iterator<Item = SiteId>) -> Column<SiteId, bool> {
    let mut is_marked = profile.sites.map(|_| false);
    for site in sites {
        is_marked[site] = true;
    }
    is_marked
}

impl<'a> StackFilter<'a> {
    pub fn new(profile: &'a Profile, filters: &Filters) -> Self {
        Self::with_roles(profile, filters, roles(profile).into())
    }

    pub fn with_roles(profile: &'a Profile, filters: &Filters, roles: Arc<Column<LocationId, Role>>) -> Self {
        let matches = |patterns: &[Regex], text: &str| patterns.iter().any(|pattern| pattern.is_match(text));
        let is_pruned_library = profile
            .libraries
            .map(|library| [library.name(), &library.path].iter().any(|text| matches(&filters.prune_library, text)));
        // Some of heft's hooks are on the stack while the program's own code runs.
        let is_hefts = profile.libraries.map(|library| library.name().starts_with("libheft"));
        let python = profile.python_library().filter(|_| !filters.shows_interpreter);
        let in_interpreter = python.map(|_| profile.python_interpreter_locations());
        let verdicts = profile.locations.iter().map(|(id, location)| {
            let (function, is_seen) = (&profile.names[location.function], roles[id] != Role::Allocator);
            let (is_named, is_runtimes) = (matches(&filters.prune, function), roles[id] <= Role::Runtime);
            let is_in_library = is_seen && is_pruned_library[location.library];
            Verdict {
                is_focus: is_seen && matches(&filters.focus, function),
                is_ignored: is_seen && matches(&filters.ignore, function),
                is_pruned: is_in_library || (is_seen && is_named),
                may_be_spared: filters.spares_starters && is_in_library && is_runtimes && !is_named,
                is_runtimes,
                is_hidden: !is_seen || (filters.hide_system && roles[id] != Role::User),
                enters_allocator: !is_seen && !is_hefts[location.library],
                folding: match &in_interpreter {
                    Some(_) if Some(location.library) == python => Folding::Python,
                    Some(in_interpreter) if in_interpreter[id] => Folding::Interpreter,
                    Some(_) if roles[id] <= Role::Runtime => Folding::Runtime,
                    _ => Folding::Other,
                },
            }
        });
        Self { profile, verdicts: verdicts.collect(), roles, needs_focus: !filters.focus.is_empty() }
    }

    pub fn apply(&self, by_site: &Column<SiteId, Amount>) -> FilteredStacks {
        self.apply_to(|site| by_site[site] != Amount::default()).with_amounts(by_site)
    }

    pub fn apply_to_all(&self) -> SiteStacks {
        self.apply_to(|_| true)
    }

    pub fn apply_to(&self, is_wanted: impl Fn(SiteId) -> bool) -> SiteStacks {
        let profile = self.profile;
        let sites = Vec::from_iter(profile.sites.ids().filter(|&site| is_wanted(site)));
        let mut is_needed = profile.stacks.map(|_| false);
        for &site in &sites {
            is_needed[profile.sites[site].stack] = true;
        }
        let last_needed = profile.stacks.ids().rfind(|&id| is_needed[id]).unwrap_or_default().max(StackId::TRUNCATED);
        // Callers have lower ids than what they call, so one pass backwards finds all the stacks that are needed.
        // Their steps are counted on the way, so that the largest column is allocated only once.
        let mut most_steps = MARKER_STEPS;
        for id in (2..=last_needed.0).rev().map(StackId) {
            if is_needed[id] {
                is_needed[profile.stacks[id].caller] = true;
                most_steps += profile.frames[profile.stacks[id].frame].locations.len();
            }
        }

        let mut steps: Column<StepId, _> = Column::with_capacity(most_steps);
        steps.push((StepId::ROOT, Place::Marker(Marker::Root)));
        let root = Path {
            step: StepId::ROOT,
            is_focused: !self.needs_focus,
            is_ignored: false,
            is_pruned: false,
            is_in_allocator: false,
            before_python: MaybeStep(StepId::ROOT),
            is_starting: true,
            before_spared: MaybeStep::NONE,
        };
        let mut in_allocator = Vec::new();
        let mut paths: Column<StackId, _> = Column::filled(last_needed.index() + 1, root);
        let step = steps.push((StepId::ROOT, TRUNCATED));
        paths[StackId::TRUNCATED] = Path { step, before_python: MaybeStep(step), is_starting: false, ..root };
        for (id, stack) in profile.stacks.iter().take(paths.len()).skip(2).filter(|&(id, _)| is_needed[id]) {
            let mut path = paths[stack.caller];
            for location in profile.frames[stack.frame].locations.clone().map(LocationId) {
                let verdict = self.verdicts[location];
                path.is_focused |= verdict.is_focus;
                path.is_ignored |= verdict.is_ignored;
                path.is_pruned |= path.is_cut_by(verdict, stack.caller == StackId::ROOT);
                path.is_in_allocator |= verdict.enters_allocator;
                if verdict.folding == Folding::Python && !path.is_pruned {
                    (path.step, path.before_python) = (path.before_python.or(path.step), MaybeStep::NONE);
                }
                let is_folded = verdict.folding == Folding::Interpreter && path.before_python == MaybeStep::NONE;
                if !path.is_pruned && !verdict.is_hidden && !is_folded {
                    path.step = steps.push((path.step, Place::Location(location)));
                    in_allocator.extend(path.is_in_allocator.then_some(path.step));
                    if verdict.folding == Folding::Other && path.before_python != MaybeStep::NONE {
                        path.before_python = MaybeStep(path.step);
                    }
                }
            }
            paths[id] = path;
        }

        let [pruned, hidden] = [Marker::Pruned, Marker::System].map(|it| steps.push((StepId::ROOT, Place::Marker(it))));
        let ends = sites.into_iter().filter_map(|site| {
            let path = paths[profile.sites[site].stack];
            let step = match path.before_spared.or(path.step) {
                StepId::ROOT if path.is_pruned || path.before_spared != MaybeStep::NONE => pruned,
                StepId::ROOT => hidden,
                step => step,
            };
            (path.is_focused && !path.is_ignored).then_some((site, step))
        });
        let mut is_in_allocator = steps.map(|_| false);
        for step in in_allocator {
            is_in_allocator[step] = true;
        }
        let is_in_allocator = is_in_allocator.into();
        let tree = FilteredStacks { ends: Vec::new(), steps: steps.into(), is_in_allocator, roles: self.roles.clone() };
        SiteStacks { tree, ends: ends.collect() }
    }
}
