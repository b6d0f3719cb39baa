//! One function of the tree, line by line.

use std::sync::Arc;

use super::{Tree, Weight};
use crate::stacks::{Place, StepId};
use crate::{CallTree, Grouping, Listing, NodeId};
use heft_model::Profile;

impl Tree {
    /// The recording that is measured.
    pub fn profile(&self) -> &Profile {
        self.merged.sides[0].0.profile()
    }

    /// Whether the base is another recording. That may be of another build, whose lines are not these.
    pub fn has_foreign_base(&self) -> bool {
        self.merged.sides.iter().any(|(indexed, _)| !Arc::ptr_eq(indexed, &self.merged.sides[0].0))
    }

    /// Over every stack of the tree, with a foreign base left out.
    pub fn listings(&self, function: &str) -> Vec<Listing> {
        let (profile, mut tree) = (self.profile(), CallTree::default());
        let elsewhere = tree.label("\0");
        let is_wanted = profile.locations.map(|location| *profile.names[location.function] == *function);
        let signs = if self.has_foreign_base() { &[1][..] } else { &[1, -1] };
        for (((_, steps), ends), &sign) in self.merged.sides.iter().zip(&self.merged.ends).zip(signs) {
            // Each step's innermost line in the function, and whether it is that line itself.
            let mut nodes = steps.map(|_| (NodeId::ROOT, false));
            for (id, &(parent, place)) in steps.iter().filter(|&(id, _)| id != StepId::ROOT) {
                nodes[id] = match place {
                    Place::Location(at) if is_wanted[at] => {
                        let label = tree.location_label(profile, at, Grouping::Line);
                        (tree.child(nodes[parent].0, label), true)
                    }
                    _ => (nodes[parent].0, false),
                };
            }
            // A node that the keyword filters out has had its weight set to zero.
            for &(_, step, value) in ends.iter().filter(|end| self.merged.facts[end.0].own != Weight::default()) {
                let (node, is_own) = nodes[step];
                let node = if is_own { node } else { tree.child(node, elsewhere) };
                tree.add_to(node, value.wrapping_mul(sign));
            }
        }
        tree.listings(|name| name == function, self.query.unit)
    }
}
