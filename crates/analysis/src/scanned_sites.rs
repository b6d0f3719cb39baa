//! Gathering a scan's rows by the lines that allocated them, for `leaks` and `holders`.

use std::cmp::Reverse;

use heft_model::{Amount, ScanRow, SiteId};
use heft_query::{CallPath, CallPaths, Caveats, PathId, Place, Scope, SiteLine};
use rustc_hash::FxHashMap;

/// Blocks from one line are told apart by this many of its callers, and shown with up to twice as many.
const CALLERS: usize = 2;
/// A site with less than one part in this many of an answer needs no note on its missing names.
const NOTABLE_PARTS: u64 = 100;

/// Blocks from one line, reached in one way. Their amount is the site's.
#[derive(Clone)]
pub struct Allocated {
    pub path: CallPath,
    /// Those that are known, the one with the most bytes first.
    pub types: Vec<String>,
}

pub(crate) type SiteKey<'a> = (SiteLine, &'a [Place]);

pub(crate) struct ScannedSites<'a> {
    scope: &'a Scope<'a>,
    paths: CallPaths<'a>,
}

/// Groups in the order in which they first appear, so that a later sort gives the same order on every run.
pub(crate) fn group_by<T, K: Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
    mut key: impl FnMut(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (FxHashMap::default(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

pub(crate) fn sum<'a>(rows: impl IntoIterator<Item = &'a &'a ScanRow>) -> Amount {
    rows.into_iter().map(|row| row.amount).sum()
}

/// Drops what comes to nothing, as most does in a change, and puts the largest first.
pub(crate) fn ranked<T>(items: impl IntoIterator<Item = T>, amount: impl Fn(&T) -> Amount) -> Vec<T> {
    let mut items = Vec::from_iter(items.into_iter().filter(|item| amount(item) != Amount::default()));
    items.sort_by_key(|item| Reverse(amount(item).bytes));
    items
}

impl<'a> ScannedSites<'a> {
    /// A leak's leader, and the sites of a holder, need not pass the filters.
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, paths: scope.call_paths_of_owners().unwrap_or_else(|| scope.call_paths()) }
    }

    fn path_of(&self, site: SiteId) -> Option<PathId> {
        self.paths.of_site[site]
    }

    pub fn key(&self, site: SiteId) -> Option<SiteKey<'_>> {
        let path = &self.paths.all[self.path_of(site)?];
        Some((path.line, &path.callers[..path.callers.len().min(CALLERS)]))
    }

    /// For sites that have one key.
    pub fn describe(&self, sites: impl Iterator<Item = SiteId>, amount: Amount) -> Option<CallPath> {
        let members = Vec::from_iter(sites.filter_map(|site| self.path_of(site)));
        (!members.is_empty()).then(|| self.paths.describe(&members, 2 * CALLERS, amount))
    }

    pub fn types(&self, rows: &[&ScanRow]) -> Vec<String> {
        let groups = ranked(group_by(rows.iter().copied(), |row| row.type_name), |rows| sum(rows));
        groups.iter().filter_map(|rows| Some(self.scope.name(rows[0].type_name?).into())).collect()
    }

    /// The largest first.
    pub fn gather<'r>(&self, rows: impl IntoIterator<Item = &'r ScanRow>) -> Vec<Allocated> {
        let groups = group_by(rows, |row| self.key(row.site)).into_iter().filter_map(|rows| {
            Some(Allocated {
                path: self.describe(rows.iter().map(|row| row.site), sum(&rows))?,
                types: self.types(&rows),
            })
        });
        ranked(groups, |group| group.path.site.amount)
    }

    /// Of the sites that have a notable share.
    pub fn missing_names<'r>(&self, rows: impl IntoIterator<Item = &'r ScanRow>) -> Caveats {
        let sites = group_by(rows, |row| self.path_of(row.site));
        let size = |rows: &Vec<&ScanRow>| sum(rows).bytes.unsigned_abs();
        let least = sites.iter().map(size).fold(0, u64::saturating_add) / NOTABLE_PARTS;
        self.paths.missing_names(
            sites.iter().filter(|rows| size(rows) >= least).filter_map(|rows| self.path_of(rows[0].site)),
        )
    }
}
