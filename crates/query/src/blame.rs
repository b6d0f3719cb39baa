//! The one rule for which frame of a stack is charged with it: the innermost of those that say most to the user.

use std::cmp::Reverse;
use std::hash::Hash;
use std::time::Duration;

use heft_model::{Amount, Column, Location, LocationId, Profile, Role, Unit, is_wrapper_function};
use rustc_hash::FxHashMap;

use crate::percent;
use crate::stacks::{End, FilteredStacks, Place, StepId};

/// An amount, and the lines that are charged with it.
#[derive(Clone, Default)]
pub struct Section {
    pub total: Amount,
    pub time: Option<Duration>,
    /// The greatest first.
    pub sites: Vec<SiteRow>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteRow {
    pub function: String,
    /// The file and the line.
    pub source: Option<(String, u32)>,
    pub library: Option<String>,
    /// The allocation wrapper that the function called, such as `xmalloc`.
    pub wrapper: Option<String>,
    pub amount: Amount,
}

/// The frame that a stack is charged to, and the allocation wrapper that this frame called.
pub type SiteLine = (Place, Option<LocationId>);

/// How much a frame says to the user, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Marker,
    Runtime,
    WrapperOrOffset,
    System,
    User,
}

/// Which of the functions that are named like an allocator are passed over.
#[derive(Clone, Copy)]
pub(crate) enum Wrappers<'a> {
    All,
    /// Not those that one line alone calls. Such a function, `grow_realloc` say, tells as much as that line does.
    Shared(&'a Identities),
}

/// For each location, the first location in the same function, and the first on the same line.
pub(crate) struct Identities {
    pub functions: Column<LocationId, LocationId>,
    pub lines: Column<LocationId, LocationId>,
}

/// For each step of some filtered stacks, what a stack that ends there is charged to.
pub(crate) struct Blame(Column<StepId, (Rank, SiteLine)>);

/// A location's rank, and whether it is an allocation wrapper.
type Ranks = Column<LocationId, (Rank, bool)>;

impl Section {
    /// A site's share of the section.
    pub fn percent(&self, site: &SiteRow, unit: Unit) -> f64 {
        percent(unit.of(site.amount), unit.of(self.total))
    }
}

impl Identities {
    pub fn new(profile: &Profile) -> Self {
        fn first_alike<K: Hash + Eq>(
            profile: &Profile,
            key: impl Fn(LocationId) -> K,
        ) -> Column<LocationId, LocationId> {
            let mut firsts = FxHashMap::default();
            profile.locations.ids().map(|id| *firsts.entry(key(id)).or_insert(id)).collect()
        }
        let functions = first_alike(profile, |id| &profile.names[profile.locations[id].function]);
        let lines = first_alike(profile, |id| (functions[id], profile.locations[id].file, profile.locations[id].line));
        Self { functions, lines }
    }
}

fn ranks(profile: &Profile, stacks: &FilteredStacks) -> Ranks {
    let is_named_like_wrapper = profile.names.map(|name| is_wrapper_function(name));
    let rank = |(id, location): (LocationId, &Location)| {
        let is_wrapper = stacks.roles[id] > Role::Runtime && is_named_like_wrapper[location.function];
        let is_installed = || profile.libraries[location.library].path.starts_with("/usr/");
        let rank = match stacks.roles[id] {
            Role::Allocator | Role::Runtime => Rank::Runtime,
            _ if is_wrapper || !location.is_named => Rank::WrapperOrOffset,
            Role::System => Rank::System,
            // A stripped program exports its `main` and little else, so its libraries' functions say as much.
            Role::User if location.file.is_none() && is_installed() => Rank::System,
            Role::User => Rank::User,
        };
        (rank, is_wrapper)
    };
    profile.locations.iter().map(rank).collect()
}

/// Gives a wrapper that one line alone calls the rank of that line.
fn promote_unshared(ranks: &Ranks, stacks: &FilteredStacks, Identities { functions, lines }: &Identities) -> Ranks {
    let mut sole_callers = FxHashMap::<LocationId, Option<LocationId>>::default();
    for &(parent, place) in stacks.steps.values() {
        if let (Place::Location(caller), Place::Location(callee)) = (stacks.steps[parent].1, place)
            && ranks[callee].1
        {
            let sole = sole_callers.entry(functions[callee]).or_insert(Some(lines[caller]));
            *sole = sole.filter(|&sole| sole == lines[caller]);
        }
    }
    let sole_caller = |id: LocationId| sole_callers.get(&functions[id]).copied().flatten();
    let own_caller = |id| sole_caller(id).filter(|&at| !ranks[at].1 && stacks.roles[at] == stacks.roles[id]);
    ranks.iter().map(|(id, &rank)| own_caller(id).map_or(rank, |caller| ranks[caller])).collect()
}

impl Blame {
    pub fn new(profile: &Profile, stacks: &FilteredStacks, wrappers: Wrappers<'_>) -> Self {
        let ranks = match wrappers {
            Wrappers::All => ranks(profile, stacks),
            Wrappers::Shared(identities) => promote_unshared(&ranks(profile, stacks), stacks, identities),
        };
        let mut choices = stacks.steps.map(|&(_, place)| (Rank::Marker, (place, None)));
        for (id, &(parent, place)) in stacks.steps.iter().skip(1) {
            let Place::Location(location) = place else { continue };
            let ((outer_rank, (outer, via)), (rank, is_wrapper)) = (choices[parent], ranks[location]);
            choices[id] = if rank >= outer_rank {
                (rank, (place, None))
            } else {
                // An offset says little, so the named function that it called is worth showing too.
                let is_offset = matches!(outer, Place::Location(at) if !profile.locations[at].is_named);
                let is_telling = is_wrapper || (is_offset && profile.locations[location].is_named);
                let is_called_directly = is_telling && stacks.steps[parent].1 == outer;
                (outer_rank, (outer, via.or(is_called_directly.then_some(location))))
            };
        }
        Self(choices)
    }

    pub fn line(&self, step: StepId) -> SiteLine {
        self.0[step].1
    }

    /// One row for each line, the greatest in `unit` first.
    pub fn rows(&self, profile: &Profile, ends: &[End], unit: Unit) -> Vec<SiteRow> {
        let mut by_place: FxHashMap<SiteLine, Amount> = FxHashMap::default();
        for &(_, step, amount) in ends {
            *by_place.entry(self.line(step)).or_default() += amount;
        }
        // Several instructions may be on one line.
        let mut by_line: FxHashMap<Names<'_>, Amount> = FxHashMap::default();
        for (line, amount) in by_place {
            *by_line.entry(Names::of(profile, line)).or_default() += amount;
        }
        let mut rows: Vec<_> = by_line.into_iter().collect();
        rows.sort_unstable_by_key(|&(names, amount)| (Reverse(unit.of(amount)), names));
        rows.into_iter().map(|(names, amount)| names.row(amount)).collect()
    }
}

/// The names of a [`SiteRow`], borrowed from the profile.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Names<'a> {
    pub function: &'a str,
    source: Option<(&'a str, u32)>,
    library: Option<&'a str>,
    wrapper: Option<&'a str>,
}

impl<'a> Names<'a> {
    pub fn of(profile: &'a Profile, (place, wrapper): SiteLine) -> Self {
        let function_at = |at: LocationId| &*profile.names[profile.locations[at].function];
        let (function, location) = match place {
            Place::Marker(marker) => (marker.name(), None),
            Place::Location(at) => (function_at(at), Some(profile.locations[at])),
        };
        Self {
            function,
            source: location.and_then(|at| Some((&*profile.names[at.file?], at.line))),
            library: location.map(|at| profile.libraries[at.library].name()),
            wrapper: wrapper.map(function_at),
        }
    }

    pub fn row(self, amount: Amount) -> SiteRow {
        SiteRow {
            function: self.function.into(),
            source: self.source.map(|(file, line)| (file.into(), line)),
            library: self.library.map(Into::into),
            wrapper: self.wrapper.map(Into::into),
            amount,
        }
    }
}
