//! Sites gathered by the user's own line and its nearest callers, whatever their thread.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::query::blame::{Choice, Ranks, choices, ranks};
use crate::query::stacks::{FilteredStacks, Place, Sieve, StepId};
use crate::query::{Filters, Quality, SiteRow};
use crate::{Amount, Column, LocationId, Profile, SiteId, ThreadId};
use heft_model::Role;
use heft_model::ids;

ids!(PathId);

/// Stacks that agree this far on each side of the charged frame are one path.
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

/// The frame that a stack is charged to, and the wrapper that it called.
pub(super) type Line = (Place, Option<LocationId>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Path {
    pub line: Line,
    pub callers: Vec<Place>,
    /// A hash of the frames inside the charged one, which tells a map's nodes from its buckets.
    inner: u64,
}

pub(super) struct Paths<'a> {
    sieve: Sieve<'a>,
    /// `None` for a site that is not selected.
    pub of_site: Column<SiteId, Option<PathId>>,
    pub all: Column<PathId, Path>,
    /// The first location in the same function.
    functions: Column<LocationId, LocationId>,
}

/// For each location, the first that has the same key.
fn first_alike<K: Hash + Eq>(profile: &Profile, key: impl Fn(LocationId) -> K) -> Column<LocationId, LocationId> {
    let mut firsts = FxHashMap::default();
    profile.locations.ids().map(|id| *firsts.entry(key(id)).or_insert(id)).collect()
}

/// A name such as `grow_realloc` does not make a wrapper. If one line alone calls it, it is as telling as that line.
fn ranks_by_use(
    sieve: &Sieve<'_>,
    stacks: &FilteredStacks,
    lines: &Column<LocationId, LocationId>,
    functions: &Column<LocationId, LocationId>,
) -> Ranks {
    let by_name = ranks(sieve);
    let mut sole_callers = FxHashMap::<LocationId, Option<LocationId>>::default();
    for &(parent, place) in stacks.steps.values() {
        if let (Place::Location(caller), Place::Location(callee)) = (stacks.steps[parent].1, place)
            && by_name[callee].1
        {
            let sole = sole_callers.entry(functions[callee]).or_insert(Some(lines[caller]));
            *sole = sole.filter(|&sole| sole == lines[caller]);
        }
    }
    let sole_caller = |id: LocationId| sole_callers.get(&functions[id]).copied().flatten();
    let own_caller = |id| sole_caller(id).filter(|&at| !by_name[at].1 && sieve.roles[at] == sieve.roles[id]);
    by_name.iter().map(|(id, &rank)| own_caller(id).map_or(rank, |caller| by_name[caller])).collect()
}

impl<'a> Paths<'a> {
    pub fn new(profile: &'a Profile, filters: &Filters, threads: &Column<ThreadId, bool>) -> Self {
        let sieve = Sieve::new(profile, filters);
        let stacks = sieve.apply(&profile.sites.map(|site| Amount::exact(0, threads[site.thread].into())));
        let functions = first_alike(profile, |id| &profile.names[profile.locations[id].function]);
        let lines = first_alike(profile, |id| (functions[id], profile.locations[id].file, profile.locations[id].line));
        let choices = choices(profile, &ranks_by_use(&sieve, &stacks, &lines, &functions), &stacks);
        let mut paths = Self { sieve, of_site: profile.sites.map(|_| None), all: Column::default(), functions };
        let (mut ids, mut of_step) = (FxHashMap::default(), stacks.steps.map(|_| None));
        for &(site, step, _) in &stacks.ends {
            paths.of_site[site] = Some(*of_step[step].get_or_insert_with(|| {
                let path = paths.trace(&stacks, step, choices[step], &lines);
                *ids.entry(path).or_insert_with_key(|path| paths.all.push(path.clone()))
            }));
        }
        paths
    }

    fn trace(
        &self,
        stacks: &FilteredStacks,
        step: StepId,
        choice: Choice,
        lines: &Column<LocationId, LocationId>,
    ) -> Path {
        let line_of = |place| if let Place::Location(at) = place { Place::Location(lines[at]) } else { place };
        let mut outwards = std::iter::successors(Some(step), |&step| Some(stacks.steps[step].0))
            .take_while(|&step| step != StepId::ROOT)
            .map(|step| stacks.steps[step].1);
        let mut inner = FxHasher::default();
        for (depth, place) in outwards.by_ref().take_while(|&place| place != choice.place).enumerate() {
            if depth < DEPTH {
                line_of(place).hash(&mut inner);
            }
        }
        let (place, mut callers) = (line_of(choice.place), Vec::new());
        for caller in outwards.take(MOST_STEPS).map(line_of) {
            let is_runtime = matches!(caller, Place::Location(at) if self.sieve.roles[at] <= Role::Runtime);
            let is_repeat = self.function(caller) == self.function(*callers.last().unwrap_or(&place));
            if !is_runtime && !is_repeat && !callers.contains(&caller) {
                callers.push(caller);
            }
            if callers.len() == DEPTH {
                break;
            }
        }
        Path { line: (place, choice.wrapper.map(|at| self.functions[at])), callers, inner: inner.finish() }
    }

    /// The same for all places in one function.
    pub fn function(&self, place: Place) -> Place {
        if let Place::Location(at) = place { Place::Location(self.functions[at]) } else { place }
    }

    pub fn row(&self, (place, wrapper): Line, amount: Amount) -> SiteRow {
        let profile = self.sieve.profile;
        let name = |at: LocationId| profile.names[profile.locations[at].function].to_string();
        let (function, location) = match place {
            Place::Marker(marker) => (marker.name().into(), None),
            Place::Location(at) => (name(at), Some(profile.locations[at])),
        };
        SiteRow {
            function,
            source: location.and_then(|at| Some((profile.names[at.file?].to_string(), at.line))),
            library: location.map(|at| profile.libraries[at.library].name().into()),
            wrapper: wrapper.map(name),
            amount,
        }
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
    pub fn note_missing_names(&self, shown: impl IntoIterator<Item = PathId>, quality: &mut Quality) {
        let mut is_shown = self.all.map(|_| false);
        shown.into_iter().for_each(|id| is_shown[id] = true);
        let weight = |path: &Option<PathId>| path.filter(|&id| is_shown[id]).map(|_| Amount::exact(1, 1));
        let by_site = self.of_site.map(|path| weight(path).unwrap_or_default());
        quality.add_missing_names(self.sieve.profile, &self.sieve.apply(&by_site));
    }
}

pub(super) fn shared_length(one: &[Place], other: &[Place]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}
