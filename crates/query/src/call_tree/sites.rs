//! The tree of a table by site, in which each stack is a site and some of its callers.

use heft_model::Unit;

use super::{CallTree, LabelId, NodeId, Source};
use crate::{CallPath, LastingNames, SiteRow};

impl CallTree {
    /// Adds the sites of some profiles, each multiplied by its sign. Several profiles may be of different builds, so
    /// their sites are matched by function and not by line.
    pub(crate) fn add_sites(&mut self, profiles: &[(Vec<CallPath>, i64)], unit: Unit) {
        let names =
            LastingNames::new(profiles.iter().map(|(paths, _)| paths.iter().flat_map(CallPath::outwards)).collect());
        for (paths, sign) in profiles {
            for path in paths {
                let mut node = NodeId::ROOT;
                for frame in path.outwards().rev() {
                    let label = self.site_label(frame, &names, profiles.len() == 1);
                    node = self.child(node, label);
                }
                self.add_to(node, unit.of(path.site.amount).wrapping_mul(*sign));
                self.sites.entry(node).or_insert_with(|| path.clone());
            }
        }
    }

    fn site_label(&mut self, site: &SiteRow, names: &LastingNames<'_>, is_by_line: bool) -> LabelId {
        match (site.source.clone().filter(|_| is_by_line), names.of(site)) {
            (Some((file, line)), _) => {
                self.label_source(Source { file: Some(file), line, function: site.function.clone() })
            }
            (None, (function, Some(path))) => self.label(&format!("{function} ({path})")),
            (None, (function, None)) => self.label(function),
        }
    }
}
