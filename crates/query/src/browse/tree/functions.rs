//! The tree as a flat table of functions.

use std::cmp::Ordering;

use super::merged::Home;
use super::{Line, Tree, Weight};
use crate::NodeId;
use crate::call_tree::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKey {
    Name,
    Library,
    #[default]
    Own,
    Total,
    Count,
}

impl FunctionKey {
    fn compare(self, a: &Line, b: &Line) -> Ordering {
        let sizes = |line: &Line| (line.own.value.unsigned_abs(), line.total.value.unsigned_abs());
        let order = match self {
            Self::Name => a.name.cmp(&b.name),
            Self::Library => a.library.cmp(&b.library),
            Self::Own => Ordering::Equal,
            Self::Total => sizes(a).1.cmp(&sizes(b).1),
            Self::Count => a.total.count.cmp(&b.total.count),
        };
        order.then_with(|| sizes(a).cmp(&sizes(b))).then_with(|| b.name.cmp(&a.name))
    }
}

impl Tree {
    /// Those that pass the count filter. A total counts a stack once, however often the function is on it.
    pub fn functions(&self, key: FunctionKey, is_descending: bool) -> Vec<Line> {
        self.sum_functions(key, is_descending, false)
    }

    /// As [`Self::functions`], but what the containers of C++ and Rust allocate counts as their caller's own.
    pub fn functions_with_their_containers(&self, key: FunctionKey, is_descending: bool) -> Vec<Line> {
        self.sum_functions(key, is_descending, true)
    }

    fn sum_functions(&self, key: FunctionKey, is_descending: bool, charges_users: bool) -> Vec<Line> {
        let merged = &self.merged;
        let mut users = merged.facts.map(|_| None);
        let mut sums = merged.tree.labels.map(|_| (Home::Nowhere, Weight::default(), Weight::default()));
        let is_outermost = merged.tree.outermost_calls(|node| self.is_frame(node));
        for node in merged.descendants(NodeId::ROOT).filter(|&node| self.is_frame(node)) {
            let (facts, Node { parent, label, .. }) = (&merged.facts[node], merged.tree.nodes[node]);
            users[node] = if charges_users && merged.containers.contains(&label) { users[parent] } else { Some(label) };
            sums[users[node].unwrap_or(label)].1 += facts.own;
            let (home, _, total) = &mut sums[label];
            home.merge(facts.home);
            if is_outermost[node] {
                *total += facts.total;
            }
        }
        let weighty = sums.iter().filter(|(_, sums)| sums.2 != Weight::default());
        let lines = weighty.map(|(label, &(home, own, total))| self.line(label, home, None, own, total));
        let mut rows: Vec<Line> = lines.filter(|line| self.query.counts.contains(&line.total.count)).collect();
        rows.sort_by(|a, b| if is_descending { key.compare(b, a) } else { key.compare(a, b) });
        rows
    }
}
