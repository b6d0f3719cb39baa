//! Stacks with their inline frames spelled out and the filters applied.

use regex::Regex;

use super::Filters;
use crate::column::ids;
use crate::roles::{Role, roles};
use crate::{Amount, Column, Id, LocationId, Profile, SiteId, StackId};

ids!(StepId);

impl StepId {
    pub const ROOT: Self = Self(0);
}

/// One frame of a filtered stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Location(LocationId),
    /// Stands for frames that are missing, or for a stack that has none left.
    Marker(&'static str),
}

pub(super) const TRUNCATED: Place = Place::Marker("[truncated]");

/// What the filters make of one location.
#[derive(Clone, Copy)]
struct Verdict {
    is_focus: bool,
    is_ignored: bool,
    is_pruned: bool,
    is_hidden: bool,
}

/// What the filters have made of a stack so far, from its root.
#[derive(Clone, Copy)]
struct Path {
    step: StepId,
    is_focused: bool,
    is_ignored: bool,
    is_pruned: bool,
}

/// Filters, worked out once for each location of a profile.
pub(super) struct Sieve<'a> {
    pub profile: &'a Profile,
    pub roles: Column<LocationId, Role>,
    verdicts: Column<LocationId, Verdict>,
    needs_focus: bool,
}

/// A prefix tree, parents first, and the sites that end in it.
pub(super) struct FilteredStacks {
    pub steps: Column<StepId, (StepId, Place)>,
    pub ends: Vec<(SiteId, StepId, Amount)>,
}

impl FilteredStacks {
    pub fn kept_sites(&self, profile: &Profile) -> Column<SiteId, bool> {
        let mut is_kept = profile.sites.map(|_| false);
        self.ends.iter().for_each(|&(site, ..)| is_kept[site] = true);
        is_kept
    }
}

impl<'a> Sieve<'a> {
    pub fn new(profile: &'a Profile, filters: &Filters) -> Self {
        let matches = |patterns: &[Regex], text: &str| patterns.iter().any(|pattern| pattern.is_match(text));
        let is_pruned_library = profile
            .libraries
            .map(|library| [library.name(), &library.path].iter().any(|text| matches(&filters.prune_library, text)));
        let roles = roles(profile);
        let verdicts = profile.locations.iter().map(|(id, location)| {
            let (function, is_seen) = (&profile.names[location.function], roles[id] != Role::Allocator);
            Verdict {
                is_focus: is_seen && matches(&filters.focus, function),
                is_ignored: is_seen && matches(&filters.ignore, function),
                is_pruned: is_seen && (is_pruned_library[location.library] || matches(&filters.prune, function)),
                is_hidden: !is_seen || (filters.hide_system && roles[id] != Role::User),
            }
        });
        Self { profile, verdicts: verdicts.collect(), roles, needs_focus: !filters.focus.is_empty() }
    }

    pub fn apply(&self, by_site: &Column<SiteId, Amount>) -> FilteredStacks {
        let profile = self.profile;
        let sites = || by_site.iter().filter(|(_, amount)| **amount != Amount::default());
        let mut is_needed = profile.stacks.map(|_| false);
        let mut last_needed = StackId::TRUNCATED;
        for (site, _) in sites() {
            let mut stack = profile.sites[site].stack;
            last_needed = last_needed.max(stack);
            while !std::mem::replace(&mut is_needed[stack], true) {
                stack = profile.stacks[stack].caller;
            }
        }

        let mut steps: Column<StepId, _> = Column::filled(1, (StepId::ROOT, Place::Marker("")));
        let root = Path { step: StepId::ROOT, is_focused: !self.needs_focus, is_ignored: false, is_pruned: false };
        let mut paths: Column<StackId, _> = Column::filled(last_needed.index() + 1, root);
        paths[StackId::TRUNCATED].step = steps.push((StepId::ROOT, TRUNCATED));
        for (id, stack) in profile.stacks.iter().take(paths.len()).skip(2).filter(|&(id, _)| is_needed[id]) {
            let mut path = paths[stack.caller];
            for location in profile.frames[stack.frame].locations.clone().map(LocationId) {
                let verdict = self.verdicts[location];
                path.is_focused |= verdict.is_focus;
                path.is_ignored |= verdict.is_ignored;
                path.is_pruned |= verdict.is_pruned;
                if !path.is_pruned && !verdict.is_hidden {
                    path.step = steps.push((path.step, Place::Location(location)));
                }
            }
            paths[id] = path;
        }

        let [pruned, hidden] = ["[pruned]", "[system]"].map(|name| steps.push((StepId::ROOT, Place::Marker(name))));
        let ends = sites().filter_map(|(site, &amount)| {
            let path = paths[profile.sites[site].stack];
            let step = match path.step {
                StepId::ROOT if path.is_pruned => pruned,
                StepId::ROOT => hidden,
                step => step,
            };
            (path.is_focused && !path.is_ignored).then_some((site, step, amount))
        });
        FilteredStacks { ends: ends.collect(), steps }
    }
}
