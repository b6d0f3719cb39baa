//! The call graph: the names that matter most, and the calls between them.

use std::cmp::Reverse;

use heft_model::Column;
use rustc_hash::FxHashMap;

use super::{CallTree, LabelId, NodeId};

/// When names compete for a place, what a function allocates itself counts this many times.
const OWN_WEIGHT: i64 = 2;
/// What only passes through a function counts for one part in this many, which is enough to break ties.
const PASSING_DIVISOR: i64 = 20;

pub struct Graph {
    /// The greatest total first.
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<Edge>,
    /// How many names were left out.
    pub hidden: usize,
}

pub struct GraphNode {
    pub name: String,
    pub own: i64,
    pub total: i64,
}

/// Its ends are places in [`Graph::nodes`].
pub struct Edge {
    pub caller: usize,
    pub callee: usize,
    pub value: i64,
    /// Some of it passes through names that were left out.
    pub is_indirect: bool,
}

#[derive(Clone, Copy)]
pub struct GraphLimits {
    pub nodes: usize,
    /// Nodes and edges must be greater than these, growing or shrinking.
    pub least_node: i64,
    pub least_edge: i64,
    /// The most edges into or out of a node. Each node keeps its first incoming edge whatever the limits.
    pub degree: usize,
}

impl Graph {
    /// As jeprof draws it: the greatest totals, and only direct calls, counted each time they are on a stack.
    pub fn classic(tree: &CallTree, limits: GraphLimits) -> Self {
        let sums = tree.by_label();
        let (mut graph, places) = Self::with_nodes(tree, &sums, limits, |label| sums[label].1.saturating_abs());
        let calls = tree.calls().into_iter().filter_map(|((caller, callee), value)| {
            Some(Edge { caller: places[caller]?, callee: places[callee]?, value, is_indirect: false })
        });
        graph.add_edges(calls.collect(), limits, |value| value);
        graph
    }

    /// Leaves out first the names that only pass memory on, and joins their callers to their callees.
    pub(crate) fn bridged(tree: &CallTree, limits: GraphLimits) -> Self {
        let (sums, totals) = (tree.by_label(), tree.totals());
        // For each name: all that it passes on, the most that it passes to one callee, and the most from one caller.
        let mut flows = tree.labels.map(|_| [0_i64; 3]);
        for ((caller, callee), value) in tree.calls().into_iter().filter(|((caller, callee), _)| caller != callee) {
            let size = value.saturating_abs();
            flows[caller] = [flows[caller][0].saturating_add(size), flows[caller][1].max(size), flows[caller][2]];
            flows[callee][2] = flows[callee][2].max(size);
        }
        let interest = |label: LabelId| {
            let ([own, total], [passed, to_one, from_one]) =
                ([sums[label].0, sums[label].1].map(i64::saturating_abs), flows[label]);
            let branching = (passed - to_one).max(total - from_one.min(total)).min(total.max(passed));
            own.saturating_mul(OWN_WEIGHT).saturating_add(branching).saturating_add(total / PASSING_DIVISOR)
        };
        let (mut graph, places) = Self::with_nodes(tree, &sums, limits, interest);

        let mut edges = FxHashMap::<(usize, usize), (i64, bool)>::default();
        // For each node of the tree: the nearest above it that is shown, and the edge that leads to the node itself.
        let mut above: Column<NodeId, (NodeId, Option<(usize, usize)>)> = tree.nodes.map(|_| (NodeId::ROOT, None));
        for (id, node) in tree.nodes.iter().skip(1) {
            let place = |node: NodeId| places[tree.nodes[node].label];
            let shown = if place(node.parent).is_some() { node.parent } else { above[node.parent].0 };
            let ends = place(shown).zip(place(id)).filter(|(caller, callee)| caller != callee);
            let mut earlier = std::iter::successors(Some(shown), |&node| Some(above[node].0))
                .take_while(|&node| node != NodeId::ROOT);
            if let Some(ends) = ends.filter(|_| !earlier.any(|node| above[node].1 == ends)) {
                let (value, is_indirect) = edges.entry(ends).or_default();
                (*value, *is_indirect) = (value.wrapping_add(totals[id]), *is_indirect || shown != node.parent);
            }
            above[id] = (shown, ends);
        }
        let edges = edges.into_iter().map(|((caller, callee), (value, is_indirect))| Edge {
            caller,
            callee,
            value,
            is_indirect,
        });
        graph.add_edges(edges.collect(), limits, i64::saturating_abs);
        graph
    }

    fn with_nodes(
        tree: &CallTree,
        sums: &Column<LabelId, (i64, i64)>,
        limits: GraphLimits,
        interest: impl Fn(LabelId) -> i64,
    ) -> (Self, Column<LabelId, Option<usize>>) {
        let size = |label: LabelId| sums[label].1.saturating_abs();
        let mut labels: Vec<LabelId> = sums.ids().filter(|&label| sums[label] != (0, 0)).collect();
        let all = labels.len();
        labels.retain(|&label| size(label).max(interest(label) / OWN_WEIGHT) > limits.least_node);
        labels.sort_by_cached_key(|&label| (Reverse(interest(label)), &tree.labels[label]));
        labels.truncate(limits.nodes);
        labels.sort_by_key(|&label| (Reverse(size(label)), &tree.labels[label]));
        let mut places = tree.labels.map(|_| None);
        for (place, &label) in labels.iter().enumerate() {
            places[label] = Some(place);
        }
        let node = |&label: &LabelId| GraphNode {
            name: tree.labels[label].to_string(),
            own: sums[label].0,
            total: sums[label].1,
        };
        (Self { nodes: labels.iter().map(node).collect(), edges: Vec::new(), hidden: all - labels.len() }, places)
    }

    fn add_edges(&mut self, mut edges: Vec<Edge>, limits: GraphLimits, weight: impl Fn(i64) -> i64) {
        edges.sort_by_key(|edge| (Reverse(weight(edge.value)), edge.caller, edge.callee));
        let (mut outgoing, mut incoming) = (vec![0; self.nodes.len()], vec![0; self.nodes.len()]);
        for edge in edges {
            let has_room = outgoing[edge.caller].max(incoming[edge.callee]) < limits.degree;
            if incoming[edge.callee] == 0 || (has_room && edge.value.saturating_abs() > limits.least_edge) {
                outgoing[edge.caller] += 1;
                incoming[edge.callee] += 1;
                self.edges.push(edge);
            }
        }
    }
}
