//! The tree as rows, and the heaviest stack through one of them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BranchId, Line, Tree};

/// By default a branch is open if it has this share of the tree and is no deeper than `OPEN_DEPTH`.
const OPEN_SHARE: f64 = 0.2;
const OPEN_DEPTH: usize = 24;
/// The share at which a branch opens on the way to a match of the keyword.
const OPEN_SHARE_TO_MATCH: f64 = 0.005;

/// Which branches show their children.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// Its ancestors are open.
    pub selected: BranchId,
    /// What the user has opened and closed, which overrules the rest.
    pub choices: FxHashMap<BranchId, bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TreeRow {
    pub id: BranchId,
    pub parent: BranchId,
    /// A top row's is 0.
    pub depth: usize,
    /// `None` if it has no children.
    pub is_open: Option<bool>,
    /// It is outside the count filter, and shows only as an ancestor.
    pub is_context: bool,
    pub line: Line,
}

pub struct TreePage {
    /// Of all pages.
    pub count: usize,
    pub rows: Vec<TreeRow>,
    /// The selected branch, and its row unless that is folded away.
    pub selected: Option<(Line, Option<usize>)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StackLine {
    pub id: BranchId,
    pub line: Line,
    /// The file and the line.
    pub source: Option<(String, u32)>,
}

impl Tree {
    fn row(&mut self, place: usize, is_open: bool) -> TreeRow {
        let is_open = (!self.shown_children(place).is_empty()).then_some(is_open);
        let (branch, is_context) = (&self.branches[place], !self.query.counts.contains(&self.count_of(place)));
        let (id, parent, depth) = (branch.id, self.branches[branch.parent].id, branch.depth - 1);
        TreeRow { id, parent, depth, is_open, is_context, line: self.line_of(place) }
    }

    pub fn page(&mut self, opening: &Opening, rows: Range<usize>) -> TreePage {
        let mut path = self.path_to(opening.selected);
        let selected = path.pop();
        let ancestors = FxHashSet::from_iter(path);
        let whole = self.branches[0].total.magnitude as f64;
        let mut page = TreePage { count: 0, rows: Vec::new(), selected: selected.map(|it| (self.line_of(it), None)) };
        let seeks_match = !self.query.keyword.is_empty() || !self.query.path.is_empty();
        let mut waiting: Vec<_> = self.shown_children(0).into_iter().rev().map(|top| (top, seeks_match)).collect();
        while let Some((place, seeks_match)) = waiting.pop() {
            let branch = &self.branches[place];
            let is_frame = branch.depth > self.query.levels.len();
            let seeks_match = seeks_match && !(is_frame && self.merged.label_facts[branch.label].is_match);
            let share = branch.total.magnitude as f64 / whole;
            let is_open = opening.choices.get(&branch.id).copied().unwrap_or_else(|| {
                ancestors.contains(&place)
                    || (share >= OPEN_SHARE && branch.depth <= OPEN_DEPTH)
                    || (share >= OPEN_SHARE_TO_MATCH && seeks_match)
                    || self.count_of(place) > *self.query.counts.end()
            });
            if rows.contains(&page.count) {
                page.rows.push(self.row(place, is_open));
            }
            if let Some((_, row)) = page.selected.as_mut().filter(|_| selected == Some(place)) {
                *row = Some(page.count);
            }
            page.count += 1;
            if is_open {
                waiting.extend(self.shown_children(place).into_iter().rev().map(|child| (child, seeks_match)));
            }
        }
        page
    }

    /// Passes on every row, as if all were open, until `visit` fails.
    pub fn each_row<E>(&mut self, mut visit: impl FnMut(TreeRow) -> Result<(), E>) -> Result<(), E> {
        let mut waiting: Vec<usize> = self.shown_children(0).into_iter().rev().collect();
        while let Some(place) = waiting.pop() {
            visit(self.row(place, true))?;
            waiting.extend(self.shown_children(place).into_iter().rev());
        }
        Ok(())
    }

    /// From the top down to a branch, and on through the heaviest child for as long as that outweighs what ends there.
    /// It keeps to the rows that the count filter shows.
    pub fn heaviest_stack(&mut self, through: BranchId) -> Vec<StackLine> {
        let mut path = self.path_to(through);
        let ending = loop {
            let last = path.last().copied().unwrap_or(0);
            let ending = self.branches[last].ending.filter(|&node| self.merged.facts[node].own != Default::default());
            let outweighs = |tree: &Self, child: usize| {
                ending.is_none_or(|node| tree.branches[child].total.magnitude > tree.merged.facts[node].own.magnitude)
            };
            // A hidden branch is followed only to find the files and lines of those above it.
            let heaviest = self.children(last).find(|&child| self.is_shown(child)).or(self.children(last).next());
            match heaviest.filter(|&child| outweighs(self, child)) {
                Some(child) => path.push(child),
                None => break ending,
            }
        };
        path.retain(|&place| self.is_shown(place));
        let mut frames = ending.map(|node| self.merged.heaviest_frames(node)).unwrap_or_default();
        if !self.query.invert {
            frames.reverse();
        }
        let line = |(index, place): (usize, usize)| {
            let frame = index.checked_sub(self.query.levels.len()).and_then(|index| frames.get(index));
            let source = frame.and_then(|frame| frame.source).map(|(file, line)| (file.into(), line));
            StackLine { id: self.branches[place].id, line: self.line_of(place), source }
        };
        path.into_iter().enumerate().map(line).collect()
    }
}
