//! The tree as it is shown, upright or inverted, unfolded on demand.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::merged::{Home, Merged};
use super::{BranchId, Line, Tree, Weight};
use crate::{LabelId, NodeId};
use heft_model::{Amount, Column};

#[derive(Default)]
pub(super) struct Branch {
    pub id: BranchId,
    /// Its parent's, if it is a level or a system frame.
    pub lasting_id: BranchId,
    pub parent: usize,
    /// The root's is 0.
    pub depth: usize,
    pub label: LabelId,
    home: Home,
    own: Weight,
    pub total: Weight,
    /// The merged node at which a stack ends that has no frames beyond this branch.
    pub ending: Option<NodeId>,
    children: Children,
    /// Whether the count filter lets it show, once that is known.
    is_shown: Option<bool>,
}

/// Where a branch's children come from, or their places once it has been unfolded.
enum Children {
    Callees(NodeId),
    /// For each stack, the node that this branch stands for and the one at which the stack ends.
    Callers(Vec<(NodeId, NodeId)>),
    Unfolded(Range<usize>),
}

impl Default for Children {
    fn default() -> Self {
        Self::Callers(Vec::new())
    }
}

impl BranchId {
    pub const ROOT: Self = Self(0);

    fn child(self, label_hash: u64) -> Self {
        let mixed = (self.0.rotate_left(23) ^ label_hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11)
    }
}

impl Branch {
    pub fn root(merged: &Merged) -> Self {
        Self { is_shown: Some(true), ..Self::of_node(merged, NodeId::ROOT) }
    }

    fn of_node(merged: &Merged, node: NodeId) -> Self {
        let (facts, label) = (&merged.facts[node], merged.tree.nodes[node].label);
        let (home, own, total, ending) = (facts.home, facts.own, facts.total, Some(node));
        Self { label, home, own, total, ending, children: Children::Callees(node), ..Self::default() }
    }
}

impl Tree {
    pub(super) fn line_of(&self, place: usize) -> Line {
        let Branch { label, home, own, total, depth, .. } = self.branches[place];
        self.line(label, home, self.query.levels.get(depth.wrapping_sub(1)).copied(), own, total)
    }

    /// Whether it lies below the levels.
    pub(super) fn is_frame(&self, node: NodeId) -> bool {
        self.merged.facts[node].depth as usize > self.query.levels.len()
    }

    /// Groups stacks by the name of the node that each has got to.
    fn group(&self, stacks: impl Iterator<Item = (NodeId, NodeId)>) -> Vec<Branch> {
        let (merged, mut groups) = (&self.merged, FxHashMap::<LabelId, Branch>::default());
        for (at, end) in stacks.filter(|&(at, _)| self.is_frame(at)) {
            let (node, weight) = (merged.tree.nodes[at], merged.facts[end].own);
            let branch = groups.entry(node.label).or_insert_with(|| Branch { label: node.label, ..Branch::default() });
            branch.home.merge(merged.facts[at].home);
            branch.total += weight;
            if at == end {
                branch.own += weight;
            }
            if !self.is_frame(node.parent) {
                branch.ending = Some(end);
            }
            if let Children::Callers(stacks) = &mut branch.children {
                stacks.push((at, end));
            }
        }
        groups.into_values().collect()
    }

    /// The places of all of a branch's children, whatever the count filter says.
    pub(super) fn children(&mut self, parent: usize) -> Range<usize> {
        let (merged, source) = (&self.merged, std::mem::take(&mut self.branches[parent].children));
        let Branch { id, lasting_id, depth, .. } = self.branches[parent];
        let mut children = match source {
            Children::Unfolded(places) => {
                self.branches[parent].children = Children::Unfolded(places.clone());
                return places;
            }
            Children::Callees(node) if self.query.invert && depth == self.query.levels.len() => {
                let ends = merged.descendants(node).filter(|&end| merged.facts[end].own != Weight::default());
                self.group(ends.map(|end| (end, end)))
            }
            Children::Callees(node) => merged.children(node).map(|child| Branch::of_node(merged, child)).collect(),
            Children::Callers(stacks) => {
                self.group(stacks.into_iter().map(|(at, end)| (merged.tree.nodes[at].parent, end)))
            }
        };
        children.sort_by_key(|child| (Reverse(child.total.magnitude), &merged.tree.labels[child.label]));
        let places = self.branches.len()..self.branches.len() + children.len();
        for (place, child) in places.clone().zip(children) {
            let hash = merged.label_facts[child.label].hash;
            let is_own =
                depth >= self.query.levels.len() && !matches!(child.home, Home::Library { is_system: true, .. });
            let (id, lasting_id) = (id.child(hash), if is_own { lasting_id.child(hash) } else { lasting_id });
            self.places.insert(id, Some(place));
            self.branches.push(Branch { id, lasting_id, parent, depth: depth + 1, ..child });
        }
        self.branches[parent].children = Children::Unfolded(places.clone());
        places
    }

    pub(super) fn count_of(&self, place: usize) -> i64 {
        Amount::whole_blocks(self.branches[place].total.count_parts)
    }

    /// Whether this branch or one below it has a count that the filter accepts.
    pub(super) fn is_shown(&mut self, top: usize) -> bool {
        let mut path = vec![(0, top..top + 1)];
        while let Some((parent, unvisited)) = path.last_mut() {
            let Some(place) = unvisited.next() else {
                self.branches[*parent].is_shown.get_or_insert(false);
                path.pop();
                continue;
            };
            let count = self.count_of(place);
            let is_decided = count <= *self.query.counts.end();
            match self.branches[place].is_shown.or(is_decided.then(|| self.query.counts.contains(&count))) {
                Some(true) => {
                    for &(parent, _) in &path {
                        self.branches[parent].is_shown = Some(true);
                    }
                    return true;
                }
                Some(false) => {}
                None => path.push((place, self.children(place))),
            }
        }
        false
    }

    pub(super) fn shown_children(&mut self, parent: usize) -> Vec<usize> {
        self.children(parent).filter(|&child| self.is_shown(child)).collect()
    }

    /// The places from a top branch down to this one. Empty for the root, and for a branch that is gone or hidden.
    pub(super) fn path_to(&mut self, id: BranchId) -> Vec<usize> {
        if !self.places.contains_key(&id) {
            let labels = self.labels_down_to(id);
            let place = labels.and_then(|labels| {
                labels.iter().try_fold(0, |at, &label| self.children(at).find(|&it| self.branches[it].label == label))
            });
            self.places.insert(id, place);
        }
        let place = self.places[&id].filter(|&place| self.is_shown(place));
        let parents = std::iter::successors(place, |&place| Some(self.branches[place].parent));
        let mut path: Vec<usize> = parents.take_while(|&place| place != 0).collect();
        path.reverse();
        path
    }

    /// Searches the merged stacks for a branch that has not been unfolded yet.
    fn labels_down_to(&self, wanted: BranchId) -> Option<Vec<LabelId>> {
        let (merged, invert) = (&self.merged, self.query.invert);
        let label = |node: NodeId| merged.tree.nodes[node].label;
        let labels_to = |node| Vec::from_iter(merged.ancestry(node).map(label)).into_iter().rev();
        // For each node, its id in the upright tree, or in an inverted one that of its lowest level.
        let mut ids: Column<NodeId, BranchId> = merged.facts.map(|_| BranchId::ROOT);
        for node in merged.descendants(NodeId::ROOT).skip(1) {
            let above = ids[merged.tree.nodes[node].parent];
            if !invert || !self.is_frame(node) {
                ids[node] = above.child(merged.label_facts[label(node)].hash);
                if ids[node] == wanted {
                    return Some(labels_to(node).collect());
                }
                continue;
            }
            ids[node] = above;
            if merged.facts[node].own != Weight::default() {
                let frames = || merged.ancestry(node).take_while(|&at| self.is_frame(at)).map(label);
                let mut id = above;
                let last = frames().position(|label| {
                    id = id.child(merged.label_facts[label].hash);
                    id == wanted
                });
                if let Some(last) = last {
                    return Some(
                        labels_to(node).take(self.query.levels.len()).chain(frames().take(last + 1)).collect(),
                    );
                }
            }
        }
        None
    }
}
