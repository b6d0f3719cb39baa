//! A table's stacks, laid out as a flame graph.

use std::cmp::Reverse;

use crate::Column;
use crate::query::{CallTree, NodeId, Table};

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
        let round = |value| self.query.unit.round(value);

        let (mut boxes, mut waiting) = (Vec::new(), vec![(NodeId::ROOT, 0, 0.0)]);
        while let Some((id, depth, start)) = waiting.pop() {
            let (name_shown, own) = match depth {
                0 => ("all", tree.nodes[id].own),
                1..=MAX_DEPTH => (name(id), tree.nodes[id].own),
                _ => ("[deeper frames]", totals[id]),
            };
            let (width, trend) = (if depth == 0 { 1.0 } else { share(id) }, totals[id] as f64 / room[id].max(1) as f64);
            let (own, total) = (round(own), round(totals[id]));
            boxes.push(FlameBox { name: name_shown.into(), depth, start, width, own, total, trend });
            let mut below = std::mem::take(&mut children[id]);
            below.retain(|&child| depth <= MAX_DEPTH && room[child] > 0 && share(child) >= least_width);
            below.sort_by_key(|&child| (Reverse(room[child]), name(child)));
            let (first, mut next) = (waiting.len(), start);
            for child in below {
                waiting.push((child, depth + 1, next));
                next += share(child);
            }
            waiting[first..].reverse();
        }
        Flame(boxes)
    }
}
