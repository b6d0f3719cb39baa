//! One stack, frame by frame, with its files and lines.

use super::Browse;
use crate::Filters;
use crate::stacks::{Place, StackFilter, TRUNCATED};
use heft_model::{Amount, Column, LocationId, SiteId, StackId};
use heft_model::{Role, roles};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceFrame<'a> {
    pub function: &'a str,
    pub library: Option<&'a str>,
    /// The file and the line.
    pub source: Option<(&'a str, u32)>,
    pub is_system: bool,
}

impl dyn Browse {
    fn roles(&self) -> &Column<LocationId, Role> {
        self.indexes().roles.get_or_init(|| roles(self.profile()))
    }

    pub(super) fn frame_at(&self, place: Place) -> SourceFrame<'_> {
        let id = match place {
            Place::Marker(marker) => return SourceFrame { function: marker.name(), ..SourceFrame::default() },
            Place::Location(id) => id,
        };
        let (profile, location) = (self.profile(), self.profile().locations[id]);
        SourceFrame {
            function: &profile.names[location.function],
            library: Some(profile.libraries[location.library].name()),
            source: location.file.map(|file| (&*profile.names[file], location.line)),
            is_system: self.roles()[id] != Role::User,
        }
    }

    /// As [`Self::stack_of`], without the Python interpreter's own frames.
    pub fn folded_stack_of(&self, site: SiteId) -> Vec<SourceFrame<'_>> {
        let profile = self.profile();
        if profile.python_library().is_none() {
            return self.stack_of(site);
        }
        let mut by_site = profile.sites.map(|_| Amount::default());
        by_site[site] = Amount::exact(0, 1);
        let stacks = StackFilter::new(profile, &Filters::default()).apply(&by_site);
        let steps = Vec::from_iter(stacks.ends.iter().flat_map(|&(_, step, _)| stacks.outwards(step)));
        steps.into_iter().rev().map(|step| self.frame_at(stacks.steps[step].1)).collect()
    }

    /// From the outermost frame in. As in every report, the allocator's frames are left out.
    pub fn stack_of(&self, site: SiteId) -> Vec<SourceFrame<'_>> {
        let (profile, mut places) = (self.profile(), Vec::new());
        let mut stack = profile.sites[site].stack;
        while stack > StackId::TRUNCATED {
            let locations = profile.frames[profile.stacks[stack].frame].locations.clone().rev().map(LocationId);
            places.extend(locations.filter(|&id| self.roles()[id] != Role::Allocator).map(Place::Location));
            stack = profile.stacks[stack].caller;
        }
        places.extend((stack == StackId::TRUNCATED).then_some(TRUNCATED));
        places.into_iter().rev().map(|place| self.frame_at(place)).collect()
    }
}
