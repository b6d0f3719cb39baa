//! Names for sites that stay the same from one build to the next. Lines move, and so do offsets and directories.

use rustc_hash::{FxHashMap, FxHashSet};

use super::SiteRow;

/// Deeper than this, two paths count as the same.
const MOST_COMPONENTS: usize = 32;

pub struct LastingNames<'a> {
    /// For each name that several functions share: how many components of their paths tell them apart.
    shared: FxHashMap<&'a str, usize>,
    /// An offset means nothing in another build, so a comparison adds up all those of a library.
    is_comparison: bool,
}

/// The source file, or failing that the library.
fn path_of(site: &SiteRow) -> &str {
    site.source.as_ref().map(|(file, _)| &**file).or(site.library.as_deref()).unwrap_or_default()
}

fn tail(path: &str, components: usize) -> &str {
    path.rmatch_indices('/').nth(components - 1).map_or(path, |(at, _)| &path[at + 1..])
}

impl<'a> LastingNames<'a> {
    /// Each list has the sites of one recording.
    pub fn new<S: IntoIterator<Item = &'a SiteRow>>(lists: Vec<S>) -> Self {
        let (mut shared, is_comparison) = (FxHashMap::<&str, usize>::default(), lists.len() > 1);
        for sites in lists {
            let mut paths = FxHashMap::<&str, FxHashSet<&str>>::default();
            for site in sites {
                paths.entry(&site.function).or_default().insert(path_of(site));
            }
            for (function, paths) in paths.into_iter().filter(|(_, paths)| paths.len() > 1) {
                let differ = |&count: &usize| {
                    FxHashSet::from_iter(paths.iter().map(|path| tail(path, count))).len() == paths.len()
                };
                let needed = (1..MOST_COMPONENTS).find(differ).unwrap_or(MOST_COMPONENTS);
                shared.entry(function).and_modify(|most| *most = needed.max(*most)).or_insert(needed);
            }
        }
        Self { shared, is_comparison }
    }

    /// The function. With it comes the end of its path, if another function has that name.
    pub fn of<'s>(&self, site: &'s SiteRow) -> (&'s str, Option<&'s str>) {
        let is_offset =
            |library: &&str| site.function.strip_prefix(library).is_some_and(|rest| rest.starts_with("+0x"));
        let function =
            site.library.as_deref().filter(|_| self.is_comparison).filter(is_offset).unwrap_or(&site.function);
        (function, self.shared.get(function).map(|&components| tail(path_of(site), components)))
    }
}
