//! The call tree: stacks as names, so that profiles of different runs and builds can be added and subtracted.

mod flame;
mod graph;
mod listing;
mod sites;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use flame::lay_out;
pub use flame::{Flame, FlameBox};
pub use graph::{Edge, Graph, GraphLimits, GraphNode};
use heft_model::{Amount, Column, LocationId, Profile, ThreadId, Unit, ids};
pub use listing::Listing;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::blame::is_container;
use crate::stacks::{FilteredStacks, Place, StepId};
use crate::{CallPath, Grouping};

ids!(NodeId, LabelId);

impl NodeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub parent: NodeId,
    pub label: LabelId,
    /// Bytes, nanoseconds or parts of a block, of the stacks that end here.
    pub own: i64,
}

/// A line of a function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub file: Option<String>,
    pub line: u32,
    pub function: String,
}

/// What a line allocates itself, or through one of its calls.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost<'a> {
    pub source: Cow<'a, Source>,
    pub callee: Option<Cow<'a, Source>>,
    pub value: i64,
}

pub struct NameSums<'a> {
    pub name: &'a str,
    pub own: i64,
    pub total: i64,
}

/// A prefix tree, parents first. The root has no name.
#[derive(Clone, Debug)]
pub struct CallTree {
    pub(crate) nodes: Column<NodeId, Node>,
    pub(crate) labels: Column<LabelId, Arc<str>>,
    label_ids: FxHashMap<Arc<str>, LabelId>,
    sources: FxHashMap<LabelId, Source>,
    children: FxHashMap<(NodeId, LabelId), NodeId>,
    /// In a table by site: what the stack that ends at a node is.
    pub(crate) sites: FxHashMap<NodeId, CallPath>,
    /// The names of the containers' functions.
    containers: FxHashSet<LabelId>,
}

impl Default for CallTree {
    fn default() -> Self {
        Self {
            nodes: Column::filled(1, Node { parent: NodeId::ROOT, label: LabelId(0), own: 0 }),
            labels: Column::filled(1, "".into()),
            label_ids: FxHashMap::default(),
            sources: FxHashMap::default(),
            children: FxHashMap::default(),
            sites: FxHashMap::default(),
            containers: FxHashSet::default(),
        }
    }
}

impl CallTree {
    pub fn label(&mut self, name: &str) -> LabelId {
        if let Some(&label) = self.label_ids.get(name) {
            return label;
        }
        let label = self.labels.push(name.into());
        self.label_ids.insert(self.labels[label].clone(), label);
        label
    }

    pub fn child(&mut self, parent: NodeId, label: LabelId) -> NodeId {
        *self.children.entry((parent, label)).or_insert_with(|| self.nodes.push(Node { parent, label, own: 0 }))
    }

    /// The label `function file:line`, which remembers its parts.
    pub fn label_source(&mut self, source: Source) -> LabelId {
        let label = match &source.file {
            Some(file) => self.label(&format!("{} {file}:{}", source.function, source.line)),
            None => self.label(&source.function),
        };
        self.sources.insert(label, source);
        label
    }

    /// Adds to the stack that ends at `node`.
    pub fn add_to(&mut self, node: NodeId, value: i64) {
        self.nodes[node].own = self.nodes[node].own.wrapping_add(value);
    }

    /// Every name whose sums are not both zero.
    pub fn names(&self) -> Vec<NameSums<'_>> {
        let sums = self.by_label();
        let named = sums.iter().filter(|(_, sums)| **sums != (0, 0));
        named.map(|(label, &(own, total))| NameSums { name: &self.labels[label], own, total }).collect()
    }

    /// What passes from each caller to each callee, counted every time that it does so on a stack.
    pub(crate) fn calls(&self) -> FxHashMap<(LabelId, LabelId), i64> {
        let (totals, mut calls) = (self.totals(), FxHashMap::<_, i64>::default());
        for (id, node) in self.nodes.iter().filter(|(_, node)| node.parent != NodeId::ROOT) {
            let sum = calls.entry((self.nodes[node.parent].label, node.label)).or_default();
            *sum = sum.wrapping_add(totals[id]);
        }
        calls
    }

    pub(crate) fn source_of(&self, label: LabelId) -> Cow<'_, Source> {
        let bare = || Cow::Owned(Source { file: None, line: 0, function: self.labels[label].to_string() });
        self.sources.get(&label).map_or_else(bare, Cow::Borrowed)
    }

    /// In the order of files and lines.
    pub fn costs(&self) -> Vec<Cost<'_>> {
        let source = |label| self.source_of(label);
        let sums = self.by_label();
        let own = sums.iter().map(|(label, sums)| (label, None, sums.0));
        let calls = self.calls().into_iter().map(|((caller, callee), value)| (caller, Some(callee), value));
        let costs = own.chain(calls).filter(|cost| cost.2 != 0);
        let mut costs: Vec<_> =
            costs.map(|(at, callee, value)| Cost { source: source(at), callee: callee.map(source), value }).collect();
        costs.sort_unstable();
        costs
    }

    /// As [`Self::costs`], rounded as reports show that unit.
    #[doc(hidden)]
    pub fn costs_in(&self, unit: Unit) -> Vec<Cost<'_>> {
        self.costs().into_iter().map(|cost| Cost { value: unit.round(cost.value), ..cost }).collect()
    }

    /// The names from a node out to the root.
    pub(crate) fn names_from(&self, node: NodeId) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent))
            .take_while(|&node| node != NodeId::ROOT)
            .map(|node| &*self.labels[self.nodes[node].label])
    }

    /// Adds a profile's stacks, each multiplied by `sign`.
    pub(crate) fn add(
        &mut self,
        profile: &Profile,
        stacks: &FilteredStacks,
        grouping: Grouping,
        unit: Unit,
        sign: i64,
    ) {
        let add = |tree: &mut Self, node: NodeId, amount: Amount| tree.add_to(node, unit.of(amount).wrapping_mul(sign));
        if matches!(grouping, Grouping::Process | Grouping::Thread) {
            let of_thread = self.thread_nodes(profile, grouping);
            for &(site, _, amount) in &stacks.ends {
                add(self, of_thread[profile.sites[site].thread], amount);
            }
        } else {
            let of_step = self.step_nodes(profile, stacks, grouping);
            for &(_, step, amount) in &stacks.ends {
                add(self, of_step[step], amount);
            }
        }
    }

    fn step_nodes(&mut self, profile: &Profile, stacks: &FilteredStacks, grouping: Grouping) -> Column<StepId, NodeId> {
        let mut of_location: Column<LocationId, Option<LabelId>> = profile.locations.map(|_| None);
        let mut of_step = stacks.steps.map(|_| NodeId::ROOT);
        for (id, &(parent, place)) in stacks.steps.iter().skip(1) {
            let label = match place {
                Place::Marker(marker) => self.label(marker.name()),
                Place::Location(at) => *of_location[at].get_or_insert_with(|| {
                    let label = self.location_label(profile, at, grouping);
                    if is_container(&profile.names[profile.locations[at].function], stacks.roles[at]) {
                        self.containers.insert(label);
                    }
                    label
                }),
            };
            let parent = of_step[parent];
            let stays_in_library = grouping == Grouping::Library && self.nodes[parent].label == label;
            of_step[id] = if stays_in_library { parent } else { self.child(parent, label) };
        }
        of_step
    }

    pub(crate) fn location_label(&mut self, profile: &Profile, location: LocationId, grouping: Grouping) -> LabelId {
        let location = &profile.locations[location];
        let function = &profile.names[location.function];
        match (grouping, location.file) {
            (Grouping::Library, _) => self.label(profile.libraries[location.library].name()),
            (Grouping::Line, Some(file)) => self.label_source(Source {
                file: Some(profile.names[file].to_string()),
                line: location.line,
                function: function.to_string(),
            }),
            _ => self.label(function),
        }
    }

    fn thread_nodes(&mut self, profile: &Profile, grouping: Grouping) -> Column<ThreadId, NodeId> {
        let labels = match grouping {
            Grouping::Process => {
                let of_process = profile.process_labels();
                profile.threads.map(|thread| of_process[thread.process].clone())
            }
            _ => profile.thread_labels(),
        };
        labels.map(|label| self.top_node(label))
    }

    /// The stack that consists of this name alone.
    pub(crate) fn top_node(&mut self, name: &str) -> NodeId {
        let label = self.label(name);
        self.child(NodeId::ROOT, label)
    }

    /// Each node's own value and its descendants'.
    pub(crate) fn totals(&self) -> Column<NodeId, i64> {
        let mut totals = self.nodes.map(|node| node.own);
        for (id, node) in self.nodes.iter().rev().take(self.nodes.len() - 1) {
            totals[node.parent] = totals[node.parent].wrapping_add(totals[id]);
        }
        totals
    }

    /// Each name's own value and its total, which counts a stack once however often the name is on it.
    pub(crate) fn by_label(&self) -> Column<LabelId, (i64, i64)> {
        let (totals, is_outermost) = (self.totals(), self.outermost_calls(|_| true));
        let mut sums = self.labels.map(|_| (0_i64, 0_i64));
        for (id, &Node { label, own, .. }) in self.nodes.iter().skip(1) {
            let total = if is_outermost[id] { totals[id] } else { 0 };
            sums[label] = (sums[label].0.wrapping_add(own), sums[label].1.wrapping_add(total));
        }
        sums
    }

    /// As [`Self::by_label`], but each stack is the own of its outermost name, and counts for no other.
    pub(crate) fn by_outermost(&self) -> Column<LabelId, (i64, i64)> {
        let (totals, mut sums) = (self.totals(), self.labels.map(|_| (0, 0)));
        for (id, node) in self.nodes.iter().skip(1).filter(|(_, node)| node.parent == NodeId::ROOT) {
            sums[node.label] = (totals[id], totals[id]);
        }
        sums
    }

    /// As [`Self::by_label`], but what a container's function allocates is its nearest other caller's own.
    pub(crate) fn by_user_of_containers(&self) -> Column<LabelId, (i64, i64)> {
        let mut sums = self.by_label().map(|&(_, total)| (0_i64, total));
        let mut users = self.nodes.map(|_| None);
        for (id, &Node { parent, label, own }) in self.nodes.iter().skip(1) {
            users[id] = if self.containers.contains(&label) { users[parent] } else { Some(label) };
            let sum = &mut sums[users[id].unwrap_or(label)].0;
            *sum = sum.wrapping_add(own);
        }
        sums
    }

    /// Whether each frame is the first with its name on its stack. Only those count towards a recursive function's total.
    pub(crate) fn outermost_calls(&self, is_frame: impl Fn(NodeId) -> bool) -> Column<NodeId, bool> {
        let (mut first_child, mut next_sibling) = (self.nodes.map(|_| None), self.nodes.map(|_| None));
        for (id, node) in self.nodes.iter().skip(1) {
            next_sibling[id] = first_child[node.parent].replace(id);
        }
        let (mut is_outermost, mut times_on_path) = (self.nodes.map(|_| false), self.labels.map(|_| 0_u32));
        let (mut parent, mut next) = (NodeId::ROOT, first_child[NodeId::ROOT]);
        loop {
            if let Some(id) = next {
                let times = &mut times_on_path[self.nodes[id].label];
                is_outermost[id] = is_frame(id) && *times == 0;
                *times += u32::from(is_frame(id));
                (parent, next) = (id, first_child[id]);
            } else if parent == NodeId::ROOT {
                return is_outermost;
            } else {
                times_on_path[self.nodes[parent].label] -= u32::from(is_frame(parent));
                (parent, next) = (self.nodes[parent].parent, next_sibling[parent]);
            }
        }
    }
}
