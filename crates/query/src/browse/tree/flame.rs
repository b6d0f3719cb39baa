//! The tree as a flame graph, with only the frames that are wide enough to see.

use super::{BranchId, Line, Tree};
use crate::call_tree::lay_out;

/// Below the frame that was gone into. Going further in shows the rest.
const MOST_ROWS: usize = 512;

#[derive(Clone, Debug, PartialEq)]
pub struct FlameFrame {
    pub id: BranchId,
    /// A top frame's is 0.
    pub depth: usize,
    /// As shares of the graph's width. In a comparison, width is growth and shrinkage together.
    pub left: f64,
    pub width: f64,
    /// In a comparison, from -1 if all under it shrank to 1 if all grew.
    pub growth: f64,
    pub line: Line,
}

pub struct Flame {
    /// How many of the first frames lead down to the one that was gone into, itself included.
    pub path_length: usize,
    pub frames: Vec<FlameFrame>,
}

impl Tree {
    fn flame_frame(&self, place: usize, left: f64, width: f64) -> FlameFrame {
        let (branch, weight) = (&self.branches[place], self.branches[place].total);
        let growth = weight.after.wrapping_sub(weight.before) as f64 / weight.magnitude.max(1) as f64;
        FlameFrame { id: branch.id, depth: branch.depth - 1, left, width, growth, line: self.line_of(place) }
    }

    pub fn flame(&mut self, inside: BranchId, least_width: f64) -> Flame {
        let path = self.path_to(inside);
        let mut frames: Vec<_> = path.iter().map(|&place| self.flame_frame(place, 0.0, 1.0)).collect();
        let top = path.last().copied().unwrap_or(0);
        let whole = self.branches[top].total.magnitude.max(1) as f64;
        let placed = lay_out(top, least_width, MOST_ROWS, |parent| {
            let children = self.shown_children(parent).into_iter();
            children.map(|child| (child, self.branches[child].total.magnitude as f64 / whole)).collect()
        });
        frames.extend(placed[1..].iter().map(|it| self.flame_frame(it.node, it.start, it.width)));
        Flame { path_length: path.len(), frames }
    }
}
