//! Amounts, added up by the lines that are charged with them.

use std::cmp::Reverse;
use std::time::Duration;

use heft_model::{Amount, LocationId, Profile, Unit};
use rustc_hash::FxHashMap;

use super::{Blame, SiteLine};
use crate::percent;
use crate::stacks::{FilteredStacks, Marker, Place};

/// An amount, and the lines that are charged with it.
#[derive(Clone, Default)]
pub struct Section {
    pub total: Amount,
    pub time: Option<Duration>,
    /// The greatest first. The runtimes' own blocks come last, whatever their size.
    pub sites: Vec<SiteRow>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteRow {
    pub function: String,
    /// The file and the line.
    pub source: Option<(String, u32)>,
    pub library: Option<String>,
    /// What the function called: a wrapper such as `xmalloc`, a container's method or a library's function.
    pub wrapper: Option<String>,
    pub amount: Amount,
}

/// The stacks that have one site, and some callers in common.
pub(crate) struct Charged {
    pub line: SiteLine,
    pub callers: Vec<Place>,
    /// If the line calls several functions, the one that has the most.
    pub via: Option<LocationId>,
    pub amount: Amount,
}

impl Section {
    /// A site's share of the section.
    pub fn percent(&self, site: &SiteRow, unit: Unit) -> f64 {
        percent(unit.of(site.amount), unit.of(self.total))
    }

    /// The row of the blocks that libc, the loader and the languages' runtimes keep for themselves.
    #[doc(hidden)]
    pub fn runtimes_own(&self) -> Option<&SiteRow> {
        self.sites.last().filter(|site| site.library.is_none() && site.function == Marker::Runtime.name())
    }
}

impl Blame {
    /// One row for each line and its nearest `depth` callers, the greatest in `unit` first.
    pub fn charge(
        &self,
        profile: &Profile,
        stacks: &FilteredStacks,
        is_live: bool,
        depth: usize,
        unit: Unit,
    ) -> Vec<Charged> {
        let mut by_via = FxHashMap::<_, Amount>::default();
        for &(_, step, amount) in &stacks.ends {
            let key = match is_live && self.is_runtimes_own(step, amount) {
                true => (SiteLine::RUNTIME, Vec::new(), None),
                false => (self.line(stacks, step), self.callers(stacks, step, depth), self.via(step)),
            };
            *by_via.entry(key).or_default() += amount;
        }
        let size = |amount: Amount| Reverse(unit.of(amount).unsigned_abs());
        let mut by_via = Vec::from_iter(by_via);
        by_via.sort_unstable_by_key(|&((.., via), amount)| (size(amount), via));
        let mut by_line = FxHashMap::<_, (Option<LocationId>, Amount)>::default();
        for ((line, callers, via), amount) in by_via {
            by_line.entry((line, callers)).or_insert((via, Amount::default())).1 += amount;
        }
        let rows = by_line.into_iter().map(|((line, callers), (via, amount))| Charged { line, callers, via, amount });
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_cached_key(|row| {
            (row.line == SiteLine::RUNTIME, Reverse(unit.of(row.amount)), names(profile, row.line.0))
        });
        rows
    }
}

/// The function, the file and line, and the library.
fn names(profile: &Profile, place: Place) -> (&str, Option<(&str, u32)>, Option<&str>) {
    let location = match place {
        Place::Marker(marker) => return (marker.name(), None, None),
        Place::Location(at) => profile.locations[at],
    };
    let source = location.file.map(|file| (&*profile.names[file], location.line));
    (&profile.names[location.function], source, Some(profile.libraries[location.library].name()))
}

pub(crate) fn function_at(profile: &Profile, place: Place) -> &str {
    names(profile, place).0
}

pub(crate) fn site_row(profile: &Profile, place: Place, via: Option<LocationId>, amount: Amount) -> SiteRow {
    let (function, source, library) = names(profile, place);
    SiteRow {
        function: function.into(),
        source: source.map(|(file, line)| (file.into(), line)),
        library: library.map(Into::into),
        wrapper: via.map(|at| function_at(profile, Place::Location(at)).into()),
        amount,
    }
}
