//! Choosing the one frame of a stack that says most to the user.

use super::stacks::{FilteredStacks, Place, Sieve, StepId};
use crate::{Column, LocationId, Profile};
use heft_model::{Role, is_wrapper_function};

/// The frame that a stack is charged to: the innermost of those that say most to the user.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    rank: u8,
    pub place: Place,
    pub wrapper: Option<LocationId>,
}

/// How much each location says to the user, and whether it is an allocation wrapper.
pub(super) type Ranks = Column<LocationId, (u8, bool)>;

pub(super) fn ranks(sieve: &Sieve<'_>) -> Ranks {
    let is_wrapper = sieve.profile.names.map(|name| is_wrapper_function(name));
    let rank = |(id, location): (LocationId, &crate::Location)| {
        let is_wrapper = sieve.roles[id] > Role::Runtime && is_wrapper[location.function];
        let rank = match sieve.roles[id] {
            Role::Allocator | Role::Runtime => 1,
            _ if is_wrapper || !location.is_named => 2,
            Role::System => 3,
            // A stripped program exports its `main` and little else; its libraries then say more.
            Role::User
                if location.file.is_none() && sieve.profile.libraries[location.library].path.starts_with("/usr/") =>
            {
                3
            }
            Role::User => 4,
        };
        (rank, is_wrapper)
    };
    sieve.profile.locations.iter().map(rank).collect()
}

/// For each filtered stack, the frame that it is charged to.
pub(super) fn choices(profile: &Profile, ranks: &Ranks, stacks: &FilteredStacks) -> Column<StepId, Choice> {
    let mut choices: Column<StepId, Choice> = stacks.steps.map(|&(_, place)| Choice { rank: 0, place, wrapper: None });
    for (id, &(parent, place)) in stacks.steps.iter().skip(1) {
        let Place::Location(location) = place else { continue };
        let (outer, (rank, is_wrapper)) = (choices[parent], ranks[location]);
        choices[id] = if rank >= outer.rank {
            Choice { rank, place, wrapper: None }
        } else {
            // An offset says little, so the named function that it called is worth showing too.
            let is_offset = matches!(outer.place, Place::Location(at) if !profile.locations[at].is_named);
            let is_telling = is_wrapper || (is_offset && profile.locations[location].is_named);
            let is_called_directly = is_telling && stacks.steps[parent].1 == outer.place;
            Choice { wrapper: outer.wrapper.or(is_called_directly.then_some(location)), ..outer }
        };
    }
    choices
}
