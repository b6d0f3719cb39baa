//! One function's callers and callees.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::merged::Home;
use super::{Line, Tree, Weight};
use crate::{LabelId, NodeId};

/// Each line's total is that of the stacks with that call on them, the greatest first.
pub struct Neighbours {
    pub callers: Vec<Line>,
    pub callees: Vec<Line>,
}

#[derive(Default)]
struct Call {
    home: Home,
    total: Weight,
    /// The last stack that was added, which counts once however often it makes this call.
    last: Option<NodeId>,
}

impl Tree {
    pub fn neighbours(&self, function: &str) -> Neighbours {
        let (merged, nodes) = (&self.merged, &self.merged.tree.nodes);
        let is_wanted = merged.tree.labels.map(|label| **label == *function);
        let mut calls = [(); 2].map(|()| FxHashMap::<LabelId, Call>::default());
        for end in merged.descendants(NodeId::ROOT).filter(|&end| merged.facts[end].own != Weight::default()) {
            for callee in merged.ancestry(end).take_while(|&node| self.is_frame(nodes[node].parent)) {
                let caller = nodes[callee].parent;
                for (calls, [this, other]) in calls.iter_mut().zip([[callee, caller], [caller, callee]]) {
                    if !is_wanted[nodes[this].label] {
                        continue;
                    }
                    let call = calls.entry(nodes[other].label).or_default();
                    call.home.merge(merged.facts[other].home);
                    if call.last.replace(end) != Some(end) {
                        call.total += merged.facts[end].own;
                    }
                }
            }
        }
        let [callers, callees] = calls.map(|calls| {
            let line = |(label, call): (_, Call)| self.line(label, call.home, None, Weight::default(), call.total);
            let mut lines = Vec::from_iter(calls.into_iter().map(line));
            lines.sort_by_key(|line| (Reverse(line.total.value.unsigned_abs()), line.name.clone()));
            lines
        });
        Neighbours { callers, callees }
    }
}
