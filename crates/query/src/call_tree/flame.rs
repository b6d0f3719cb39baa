//! The layout of flame graphs, for exported pictures and for the web app.

use std::cmp::Reverse;
use std::ops::Range;

use heft_model::Column;

use crate::{CallTree, NodeId, Table};

/// Browsers and SVG renderers fail on far deeper graphs, which recursion can make.
const MAX_DEPTH: usize = 250;

/// Each box comes before those under it, and the widest of its siblings first. The first is the whole.
pub struct Flame(pub Vec<FlameBox>);

#[derive(Debug, PartialEq)]
pub struct FlameBox {
    pub name: String,
    pub depth: usize,
    /// As shares of the whole. In a difference, growth and shrinkage both take room.
    pub start: f64,
    pub width: f64,
    pub own: i64,
    pub total: i64,
    /// From −1 if all under it shrank, to 1 if all grew.
    pub trend: f64,
}

/// Where a node lies in a flame graph.
pub(crate) struct Placed<N> {
    pub node: N,
    pub depth: usize,
    /// As shares of the top's width.
    pub start: f64,
    pub width: f64,
    /// Their places in the layout.
    pub children: Range<usize>,
}

/// Places `top`, which comes first, and the nodes under it that are wide and shallow enough.
///
/// `children_of` gives a node's children with their widths, the widest first. It is called only for nodes that are placed,
/// so a tree can unfold as it is asked.
pub(crate) fn lay_out<N: Copy>(
    top: N,
    least_width: f64,
    most_depth: usize,
    mut children_of: impl FnMut(N) -> Vec<(N, f64)>,
) -> Vec<Placed<N>> {
    let mut placed = vec![Placed { node: top, depth: 0, start: 0.0, width: 1.0, children: 0..0 }];
    let mut waiting = vec![0];
    while let Some(parent) = waiting.pop() {
        let Placed { node, depth, mut start, .. } = placed[parent];
        let first = placed.len();
        if depth == most_depth {
            continue;
        }
        for (node, width) in children_of(node).into_iter().take_while(|&(_, width)| width >= least_width) {
            placed.push(Placed { node, depth: depth + 1, start, width, children: 0..0 });
            start += width;
        }
        placed[parent].children = first..placed.len();
        waiting.extend(first..placed.len());
    }
    placed
}

fn inverted(tree: &CallTree) -> CallTree {
    let mut turned = CallTree::default();
    for (id, node) in tree.nodes.iter().filter(|(_, node)| node.own != 0) {
        let end = tree.names_from(id).take(MAX_DEPTH + 1).fold(NodeId::ROOT, |parent, name| {
            let label = turned.label(name);
            turned.child(parent, label)
        });
        turned.add_to(end, node.own);
    }
    turned
}

impl Table {
    /// Boxes narrower than `least_width`, a share of the whole, are left out.
    pub fn flame(&self, least_width: f64) -> Flame {
        let turned = self.query.invert.then(|| inverted(&self.tree));
        let tree = turned.as_ref().unwrap_or(&self.tree);
        let (totals, mut room) = (tree.totals(), tree.nodes.map(|node| node.own.unsigned_abs()));
        let mut children: Column<NodeId, Vec<NodeId>> = tree.nodes.map(|_| Vec::new());
        for (id, node) in tree.nodes.iter().rev().take(tree.nodes.len() - 1) {
            room[node.parent] = room[node.parent].saturating_add(room[id]);
            children[node.parent].push(id);
        }
        let share = |id: NodeId| room[id] as f64 / room[NodeId::ROOT].max(1) as f64;
        let name = |id: NodeId| &*tree.labels[tree.nodes[id].label];
        let placed = lay_out(NodeId::ROOT, least_width, MAX_DEPTH + 1, |id| {
            let mut below = std::mem::take(&mut children[id]);
            below.retain(|&child| room[child] > 0);
            below.sort_by_key(|&child| (Reverse(room[child]), name(child)));
            below.into_iter().map(|child| (child, share(child))).collect()
        });

        let (mut boxes, mut waiting) = (Vec::new(), vec![0]);
        while let Some(index) = waiting.pop() {
            let Placed { node, depth, start, width, ref children } = placed[index];
            let (name, own) = match depth {
                0 => ("all", tree.nodes[node].own),
                1..=MAX_DEPTH => (name(node), tree.nodes[node].own),
                _ => ("[deeper frames]", totals[node]),
            };
            let trend = totals[node] as f64 / room[node].max(1) as f64;
            let [own, total] = [own, totals[node]].map(|value| self.query.unit.round(value));
            boxes.push(FlameBox { name: name.into(), depth, start, width, own, total, trend });
            waiting.extend(children.clone().rev());
        }
        Flame(boxes)
    }
}
