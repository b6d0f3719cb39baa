//! Sites gathered by the line that is charged with them and its nearest callers, whatever their thread.

use std::hash::{Hash, Hasher};

use heft_model::{Amount, Column, Profile, Role, SiteId, ThreadId, ids};
use rustc_hash::{FxHashMap, FxHasher};

use crate::blame::{Blame, Identities, Names, Wrappers};
use crate::caveat::MissingNames;
use crate::stacks::{FilteredStacks, Place, StackFilter, StepId};
use crate::{Caveats, Filters, SiteLine, SiteRow};

ids!(PathId);

/// Stacks that agree for this many frames on each side of the charged one are one path.
const DEPTH: usize = 8;
/// Bounds the search for callers in a deep recursion.
const MOST_STEPS: usize = 256;

/// A line of the user's code that allocates, and how it was reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallPath {
    pub site: SiteRow,
    /// The nearest first, without runtime frames or repeats. Their amounts are zero.
    pub callers: Vec<SiteRow>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Path {
    pub line: SiteLine,
    pub callers: Vec<Place>,
    /// A hash of the frames inside the charged one. One line may allocate both a hash map's nodes and its buckets.
    inner: u64,
}

pub struct CallPaths<'a> {
    filter: StackFilter<'a>,
    identities: Identities,
    /// `None` for a site that is not selected, or that the filters drop.
    pub of_site: Column<SiteId, Option<PathId>>,
    pub all: Column<PathId, Path>,
}

impl<'a> CallPaths<'a> {
    pub(crate) fn new(profile: &'a Profile, filters: &Filters, threads: &Column<ThreadId, bool>) -> Self {
        let (filter, identities) = (StackFilter::new(profile, filters), Identities::new(profile));
        let stacks = filter.apply(&profile.sites.map(|site| Amount::exact(0, threads[site.thread].into())));
        let blame = Blame::new(profile, &stacks, Wrappers::Shared(&identities));
        let mut paths = Self { filter, identities, of_site: profile.sites.map(|_| None), all: Column::default() };
        let (mut ids, mut of_step) = (FxHashMap::default(), stacks.steps.map(|_| None));
        for &(site, step, _) in &stacks.ends {
            paths.of_site[site] = Some(*of_step[step].get_or_insert_with(|| {
                let path = paths.path_of(&stacks, step, blame.line(step));
                *ids.entry(path).or_insert_with_key(|path| paths.all.push(path.clone()))
            }));
        }
        paths
    }

    fn path_of(&self, stacks: &FilteredStacks, step: StepId, (charged, wrapper): SiteLine) -> Path {
        let Identities { functions, lines } = &self.identities;
        let line_of = |place| if let Place::Location(at) = place { Place::Location(lines[at]) } else { place };
        let mut outwards = std::iter::successors(Some(step), |&step| Some(stacks.steps[step].0))
            .take_while(|&step| step != StepId::ROOT)
            .map(|step| stacks.steps[step].1);
        let mut inner = FxHasher::default();
        for (depth, place) in outwards.by_ref().take_while(|&place| place != charged).enumerate() {
            if depth < DEPTH {
                line_of(place).hash(&mut inner);
            }
        }
        let (place, mut callers) = (line_of(charged), Vec::new());
        for caller in outwards.take(MOST_STEPS).map(line_of) {
            let is_runtime = matches!(caller, Place::Location(at) if stacks.roles[at] <= Role::Runtime);
            let is_repeat = self.function(caller) == self.function(*callers.last().unwrap_or(&place));
            if !is_runtime && !is_repeat && !callers.contains(&caller) {
                callers.push(caller);
            }
            if callers.len() == DEPTH {
                break;
            }
        }
        Path { line: (place, wrapper.map(|at| functions[at])), callers, inner: inner.finish() }
    }

    /// The same for all places in one function.
    pub fn function(&self, place: Place) -> Place {
        if let Place::Location(at) = place { Place::Location(self.identities.functions[at]) } else { place }
    }

    pub fn row(&self, line: SiteLine, amount: Amount) -> SiteRow {
        Names::of(self.filter.profile, line).row(amount)
    }

    /// The callers that some paths of one line have in common.
    pub fn shared_callers(&self, members: &[PathId]) -> &[Place] {
        let callers = members.iter().map(|&id| &self.all[id].callers[..]);
        callers.reduce(|shared, next| &shared[..shared_length(shared, next)]).unwrap_or_default()
    }

    /// Names some paths of one line, with at most `depth` of the callers that they share.
    pub fn describe(&self, members: &[PathId], depth: usize, amount: Amount) -> CallPath {
        let callers = self.shared_callers(members).iter().take(depth);
        CallPath {
            site: self.row(self.all[members[0]].line, amount),
            callers: callers.map(|&place| self.row((place, None), Amount::default())).collect(),
        }
    }

    /// Says which libraries' missing names make these paths hard to read.
    pub fn missing_names(&self, shown: impl IntoIterator<Item = PathId>) -> Caveats {
        let mut is_shown = self.all.map(|_| false);
        for id in shown {
            is_shown[id] = true;
        }
        let weight = |path: &Option<PathId>| path.filter(|&id| is_shown[id]).map(|_| Amount::exact(1, 1));
        let stacks = self.filter.apply(&self.of_site.map(|path| weight(path).unwrap_or_default()));
        MissingNames::new(self.filter.profile, &stacks.steps).caveats(&stacks.steps, &stacks.ends)
    }
}

/// How many callers two lists start with in common.
pub fn shared_length(one: &[Place], other: &[Place]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}
