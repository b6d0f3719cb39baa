//! Which locations are in the same function, and which on the same line.

use std::hash::Hash;

use heft_model::{Column, Location, LocationId, Profile};
use rustc_hash::FxHashMap;

use crate::stacks::Place;

/// For each location, the first location in the same function, and the first on the same line.
pub(crate) struct Identities {
    pub functions: Column<LocationId, LocationId>,
    pub lines: Column<LocationId, LocationId>,
}

fn first_alike<'a, K: Hash + Eq>(
    profile: &'a Profile,
    key: impl Fn(LocationId, &'a Location) -> K,
) -> Column<LocationId, LocationId> {
    let mut firsts = FxHashMap::default();
    profile.locations.iter().map(|(id, location)| *firsts.entry(key(id, location)).or_insert(id)).collect()
}

impl Identities {
    /// Functions that share a name are told apart by their source files, or without those by their libraries.
    pub fn new(profile: &Profile) -> Self {
        let functions = first_alike(profile, |_, location| {
            let library = || profile.libraries[location.library].path.as_str();
            (&profile.names[location.function], location.file.map_or_else(library, |file| &profile.names[file]))
        });
        Self { lines: first_alike(profile, |id, location| (functions[id], location.line)), functions }
    }

    /// The same for all places in one function.
    pub fn function(&self, place: Place) -> Place {
        if let Place::Location(at) = place { Place::Location(self.functions[at]) } else { place }
    }
}
