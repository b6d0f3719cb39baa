//! The one rule for which frame of a stack is charged with it: the nearest one of the user's own code.
//!
//! `origins` says whose code a frame is, `wrappers` which functions only pass a request on to the allocator, and
//! `runtime_blocks` which blocks a runtime keeps for itself. `docs/blame.md` has the rule in words.

mod identities;
mod lasting_names;
mod origins;
mod rows;
mod runtime_blocks;
#[cfg(test)]
mod tests;
mod wrappers;

use heft_model::{Amount, Column, LibraryId, LocationId, Profile, SiteId, is_system_path};

pub(crate) use self::identities::Identities;
pub use self::lasting_names::LastingNames;
use self::origins::{Origin, origins};
pub(crate) use self::origins::{is_container, maker_of};
pub use self::rows::{Section, SiteRow};
pub(crate) use self::rows::{function_at, site_row};
pub(crate) use self::wrappers::wrapper_names;
use crate::Filters;
use crate::stacks::{FilteredStacks, Marker, Place, SiteStacks, StepId};

/// Bounds the search for callers in a deep recursion.
const MOST_STEPS: usize = 256;
/// The compiler writes the frames outside these: `_start`, and Rust's C `main`. They would pass for the user's.
const STARTERS: [&str; 2] = ["__libc_start_main", "std::rt::lang_start"];

/// The first location on the line that a stack is charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteLine(pub Place);

/// How much a frame says to the user, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Marker,
    Runtime,
    /// A wrapper, or generated code that has no name.
    PassedOver,
    Foreign,
    PythonString,
    Own,
}

/// What a stack that ends at some step is charged to.
#[derive(Clone, Copy)]
struct Choice {
    step: StepId,
    rank: Rank,
    /// The first named frame inside the chosen one.
    via: Option<LocationId>,
    /// All that a wrapper calls is a part of it.
    is_in_wrapper: bool,
}

/// What the rule needs of the whole profile. It depends on no filter, so it can be gathered while stacks are filtered.
pub(crate) struct Evidence {
    identities: Identities,
    requests: Column<SiteId, Amount>,
}

impl Evidence {
    pub fn of(profile: &Profile) -> Self {
        Self::with_requests(profile, wrappers::requests(profile))
    }

    /// For a caller that has added up what each site has allocated or mapped.
    pub fn with_requests(profile: &Profile, requests: Column<SiteId, Amount>) -> Self {
        Self { identities: Identities::new(profile), requests }
    }
}

/// The rule, worked out for each step of some filtered stacks.
pub(crate) struct Blame {
    pub identities: Identities,
    /// The bytes that each site has allocated or mapped in the whole profile.
    pub requests: Column<SiteId, Amount>,
    ranks: Column<LocationId, Rank>,
    choices: Column<StepId, Choice>,
    is_runtimes_own: Column<StepId, bool>,
}

impl Blame {
    pub fn new(profile: &Profile, filters: &Filters, stacks: &FilteredStacks) -> Self {
        Self::with_whole_stacks(profile, filters, stacks, None, Evidence::of(profile))
    }

    /// For the stacks of every site. They may spare the search for wrappers a tree of its own.
    pub fn of_all(profile: &Profile, filters: &Filters, all: &SiteStacks, evidence: Evidence) -> Self {
        Self::with_whole_stacks(profile, filters, &all.tree, filters.keeps_stacks_whole().then_some(all), evidence)
    }

    fn with_whole_stacks(
        profile: &Profile,
        filters: &Filters,
        stacks: &FilteredStacks,
        whole: Option<&SiteStacks>,
        Evidence { identities, requests }: Evidence,
    ) -> Self {
        let origins = origins(profile, filters, &stacks.roles);
        let is_wrapper = wrappers::find(profile, &stacks.roles, whole, &identities, &requests);
        let is_wrapper: Column<LocationId, bool> = (profile.locations.iter())
            .map(|(id, location)| {
                let is_known = || filters.wrappers.contains(&*profile.names[location.function]);
                origins[id] != Origin::Claimed && (is_wrapper[identities.functions[id]] || is_known())
            })
            .collect();
        let rank = |(id, origin): (LocationId, &Origin)| match origin {
            Origin::Runtime => Rank::Runtime,
            _ if is_wrapper[id] => Rank::PassedOver,
            Origin::NamelessGenerated => Rank::PassedOver,
            Origin::Foreign => Rank::Foreign,
            Origin::PythonString => Rank::PythonString,
            Origin::Own | Origin::Claimed => Rank::Own,
        };
        let ranks = origins.iter().map(rank).collect();
        let choices = choose(profile, stacks, &ranks, &is_wrapper, &origins);
        Self { identities, requests, ranks, choices, is_runtimes_own: runtime_blocks::find(profile, stacks) }
    }

    fn line_of(&self, place: Place) -> Place {
        if let Place::Location(at) = place { Place::Location(self.identities.lines[at]) } else { place }
    }

    /// The step of the frame that a stack is charged to.
    pub fn site_step(&self, end: StepId) -> StepId {
        self.choices[end].step
    }

    pub fn line(&self, stacks: &FilteredStacks, end: StepId) -> SiteLine {
        SiteLine(self.line_of(stacks.steps[self.site_step(end)].1))
    }

    /// The function that the site called.
    pub fn via(&self, end: StepId) -> Option<LocationId> {
        self.choices[end].via.map(|at| self.identities.functions[at])
    }

    /// Whether live blocks with this stack are a runtime's own.
    pub fn is_runtimes_own(&self, end: StepId, live: Amount) -> bool {
        self.is_runtimes_own[end] && runtime_blocks::is_modest(live)
    }

    /// At most `count` lines that lead to the site, the nearest first. Repeats are left out, and so are frames that say
    /// less than the site does, such as an event loop's.
    pub fn callers(&self, stacks: &FilteredStacks, end: StepId, count: usize) -> Vec<Place> {
        let (Choice { step, rank, .. }, mut callers) = (self.choices[end], Vec::new());
        let mut last = self.identities.function(stacks.steps[step].1);
        for caller in stacks.outwards(step).skip(1).take(MOST_STEPS).map(|step| stacks.steps[step].1) {
            if callers.len() == count {
                break;
            }
            let is_telling = match caller {
                Place::Location(at) => self.ranks[at] >= rank.max(Rank::Foreign),
                Place::Marker(_) => true,
            };
            let (line, function) = (self.line_of(caller), self.identities.function(caller));
            if is_telling && function != last && !callers.contains(&line) {
                callers.push(line);
                last = function;
            }
        }
        callers
    }

    /// The lines between the site and the allocator, the innermost first.
    pub fn inner_lines<'a>(&'a self, stacks: &'a FilteredStacks, end: StepId) -> impl Iterator<Item = Place> + 'a {
        let (site, places) = (self.site_step(end), stacks.outwards(end));
        places.take_while(move |&step| step != site).map(|step| self.line_of(stacks.steps[step].1))
    }
}

/// Goes through the steps from the root. Each takes the charge from its caller's choice if it says at least as much.
fn choose(
    profile: &Profile,
    stacks: &FilteredStacks,
    ranks: &Column<LocationId, Rank>,
    is_wrapper: &Column<LocationId, bool>,
    origins: &Column<LocationId, Origin>,
) -> Column<StepId, Choice> {
    let starts_program = profile.names.map(|name| STARTERS.iter().any(|starter| name.starts_with(starter)));
    // V8's stubs, and the functions with which Python's decorators wrap others.
    let is_trampoline = profile.names.map(|name| name.starts_with("Builtins_") || name.contains(".<locals>."));
    let is_installed = profile.libraries.map(|library| !library.is_program() && is_system_path(&library.path));
    let mut choices: Column<StepId, Choice> = Column::with_capacity(stacks.steps.len());
    for (step, &(parent, place)) in stacks.steps.iter() {
        let Place::Location(at) = place else {
            choices.push(Choice { step, rank: Rank::Marker, via: None, is_in_wrapper: false });
            continue;
        };
        let (outer, location) = (choices[parent], profile.locations[at]);
        let is_inside = (outer.is_in_wrapper || stacks.is_in_allocator[step]) && origins[at] != Origin::Claimed;
        let rank = if is_inside { ranks[at].min(Rank::PassedOver) } else { ranks[at] };
        // In a stripped library, the exported function says more than an offset that it called.
        let yields_to_name = || {
            let is_named_neighbour = |outer: LocationId| {
                profile.locations[outer].is_named && profile.locations[outer].library == location.library
            };
            let is_offset = !location.is_named && location.library != LibraryId::NONE;
            is_offset && matches!(stacks.steps[outer.step].1, Place::Location(outer) if is_named_neighbour(outer))
        };
        let takes_charge = match rank {
            _ if starts_program[location.function] => true,
            Rank::Foreign if outer.rank == rank => !yields_to_name(),
            Rank::Own if outer.rank == rank && is_installed[location.library] => !yields_to_name(),
            _ => rank >= outer.rank,
        };
        let is_in_wrapper = is_inside || is_wrapper[at];
        let is_in_malloc = stacks.is_in_allocator[step] && ranks[at] == Rank::Runtime;
        let is_telling = location.is_named && !is_trampoline[location.function] && !is_in_malloc;
        choices.push(match takes_charge {
            true => Choice { step, rank, via: None, is_in_wrapper },
            false => Choice { via: outer.via.or(is_telling.then_some(at)), is_in_wrapper, ..outer },
        });
    }
    choices
}

impl SiteLine {
    pub(crate) const RUNTIME: Self = Self(Place::Marker(Marker::Runtime));
}
