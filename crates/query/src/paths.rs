//! Sites gathered by the line that is charged with them and its nearest callers, whatever their thread.

use std::hash::{Hash, Hasher};

use heft_model::{Amount, Column, LibraryId, LocationId, Profile, SiteId, ThreadId, ids};
use rustc_hash::{FxHashMap, FxHasher};

use crate::blame::{Blame, site_row};
use crate::caveat::MissingNames;
use crate::stacks::{FilteredStacks, Place, StackFilter, StepId};
use crate::{Caveats, Filters, SiteLine, SiteRow};

ids!(PathId);

/// Stacks that agree for this many frames on each side of the charged one are one path.
const DEPTH: usize = 8;

/// A line of the user's code that allocates, and how it was reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallPath {
    pub site: SiteRow,
    /// The nearest first. Their amounts are zero.
    pub callers: Vec<SiteRow>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Path {
    pub line: SiteLine,
    pub callers: Vec<Place>,
    via: Option<LocationId>,
    /// A hash of the frames inside the charged one. One line may allocate both a hash map's nodes and its buckets.
    inner: u64,
}

pub struct CallPaths<'a> {
    profile: &'a Profile,
    stacks: FilteredStacks,
    blame: Blame,
    /// The bytes that each has asked for in the whole profile.
    requests: Column<PathId, i64>,
    /// `None` for a site that is not selected, or that the filters drop.
    pub of_site: Column<SiteId, Option<PathId>>,
    pub all: Column<PathId, Path>,
}

impl CallPath {
    /// The site, and then its callers.
    pub(crate) fn outwards(&self) -> impl DoubleEndedIterator<Item = &SiteRow> {
        std::iter::once(&self.site).chain(&self.callers)
    }
}

impl Path {
    fn new(profile: &Profile, blame: &Blame, stacks: &FilteredStacks, end: StepId) -> Self {
        // Generated code moves and is replaced, so it would split one path into many.
        let is_in_file =
            |place: &Place| matches!(*place, Place::Location(at) if profile.locations[at].library != LibraryId::NONE);
        let mut inner = FxHasher::default();
        for line in blame.inner_lines(stacks, end).filter(is_in_file).take(DEPTH) {
            line.hash(&mut inner);
        }
        let (line, callers) = (blame.line(stacks, end), blame.callers(stacks, end, DEPTH));
        Self { line, callers, via: blame.via(end), inner: inner.finish() }
    }
}

impl<'a> CallPaths<'a> {
    pub(crate) fn new(profile: &'a Profile, filters: &Filters, threads: &Column<ThreadId, bool>) -> Self {
        let selected = profile.sites.map(|site| Amount::exact(0, threads[site.thread].into()));
        let stacks = StackFilter::new(profile, filters).apply(&selected);
        let blame = Blame::new(profile, filters, &stacks);
        let (mut of_site, mut all) = (profile.sites.map(|_| None), Column::<PathId, Path>::default());
        let (mut ids, mut of_step) = (FxHashMap::default(), stacks.steps.map(|_| None));
        for &(site, step, _) in &stacks.ends {
            of_site[site] = Some(*of_step[step].get_or_insert_with(|| {
                *ids.entry(Path::new(profile, &blame, &stacks, step)).or_insert_with_key(|path| all.push(path.clone()))
            }));
        }
        let mut requests = all.map(|_| 0_i64);
        for (site, path) in of_site.iter().filter_map(|(site, path)| Some((site, (*path)?))) {
            requests[path] = requests[path].saturating_add(blame.requests[site].bytes);
        }
        Self { profile, stacks, blame, requests, of_site, all }
    }

    /// The same for all places in one function.
    pub fn function(&self, place: Place) -> Place {
        self.blame.identities.function(place)
    }

    pub fn row(&self, line: SiteLine, amount: Amount) -> SiteRow {
        site_row(self.profile, line.0, None, amount)
    }

    /// The callers that some paths of one line have in common.
    pub fn shared_callers(&self, members: &[PathId]) -> &[Place] {
        let callers = members.iter().map(|&id| &self.all[id].callers[..]);
        callers.reduce(|shared, next| &shared[..shared_length(shared, next)]).unwrap_or_default()
    }

    /// Names some paths of one line, with at most `depth` of the callers that they share.
    pub fn describe(&self, members: &[PathId], depth: usize, amount: Amount) -> CallPath {
        let callers = self.shared_callers(members).iter().take(depth);
        let busiest = &self.all[members.iter().copied().max_by_key(|&id| self.requests[id]).unwrap_or(members[0])];
        CallPath {
            site: site_row(self.profile, busiest.line.0, busiest.via, amount),
            callers: callers.map(|&place| self.row(SiteLine(place), Amount::default())).collect(),
        }
    }

    /// Says which libraries' missing names make these paths hard to read.
    pub fn missing_names(&self, shown: impl IntoIterator<Item = PathId>) -> Caveats {
        let mut is_shown = self.all.map(|_| false);
        for id in shown {
            is_shown[id] = true;
        }
        let ends = self.stacks.ends.iter().filter(|end| self.of_site[end.0].is_some_and(|path| is_shown[path]));
        let ends = Vec::from_iter(ends.map(|&(site, step, _)| (site, step, Amount::exact(1, 1))));
        MissingNames::new(self.profile, &self.stacks.steps).caveats_of_sites(
            &self.blame,
            &self.stacks.steps,
            ends.iter(),
        )
    }
}

/// How many callers two lists start with in common.
pub fn shared_length(one: &[Place], other: &[Place]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}
