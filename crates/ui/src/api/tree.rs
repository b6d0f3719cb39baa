//! The views of a call tree.

use std::collections::HashMap;

use heft_model::Unit;
use heft_query::browse::{self, BranchId, FunctionKey, Opening, Tree};
use serde::{Deserialize, Serialize};

use super::caveats::{CaveatList, Quality};
use super::scope::{MAX_ROWS, Page, Rows, UnitName};
use super::tree_question::TreeQuestion;
use crate::App;
use crate::failure::Failure;

/// The width of an 8K screen.
const MAX_PIXELS: u32 = 8192;
/// A narrower frame would vanish in the gap between frames, so it is not sent.
const MIN_FRAME_PIXELS: f64 = 1.5;
/// Places in the flame graph are rounded to this many parts of its width, which is finer than a pixel and keeps the
/// JSON short.
const PARTS_OF_WIDTH: f64 = 1e5;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(remote = "FunctionKey", rename_all = "lowercase")]
enum FunctionSort {
    Name,
    Library,
    Own,
    Total,
    Count,
}

/// Each view reads the fields that it has use for.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct TreeViewQuestion {
    pub tree: TreeQuestion,
    /// The node that is selected, or zoomed into. 0 is the root.
    node: u64,
    /// Nodes, and whether the user has opened or closed each.
    choices: Vec<(u64, bool)>,
    /// The lasting ids of the rows that were open under other options.
    reopened: Vec<u64>,
    /// The frames that were zoomed into before `node`. If this tree lacks it, the last of them that it has stands in.
    trail: Vec<u64>,
    rows: Rows,
    /// The width of the flame graph.
    pixels: u32,
    #[serde(with = "FunctionSort")]
    #[cfg_attr(test, ts(as = "FunctionSort"))]
    sort: FunctionKey,
    descending: bool,
    /// For functions: what the containers of C++ and Rust allocate counts as their caller's own.
    charges_callers: bool,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NeighboursQuestion {
    tree: TreeQuestion,
    function: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Figures {
    /// `after` less `before`.
    value: i64,
    /// 0 unless there is a comparison.
    before: i64,
    after: i64,
    /// Faults or blocks.
    count: i64,
    percent: Option<f64>,
}

/// A grouping above the frames.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum Level {
    Process,
    Operation,
    Thread,
}

/// A node of the tree, or a function.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Line {
    name: String,
    library: Option<String>,
    level: Option<Level>,
    is_system: bool,
    is_match: bool,
    own: Figures,
    total: Figures,
}

/// What holds for the whole tree.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TreeHeading {
    #[serde(with = "UnitName")]
    #[cfg_attr(test, ts(as = "UnitName"))]
    unit: Unit,
    is_comparison: bool,
    total: Figures,
    /// When a level was measured, unless at each process's own end.
    time: Option<u64>,
    quality: Quality,
    caveats: CaveatList,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct TreeRow {
    id: u64,
    /// It is the same with and without levels and system frames, which have none.
    lasting_id: Option<u64>,
    parent: u64,
    depth: usize,
    /// `null` if it has no children.
    is_open: Option<bool>,
    /// It is outside the count filter, and shows only as an ancestor.
    is_context: bool,
    #[serde(flatten)]
    line: Line,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct TreePage {
    #[serde(flatten)]
    heading: TreeHeading,
    #[serde(flatten)]
    page: Page<TreeRow>,
    selected_row: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct StackLine {
    id: u64,
    /// The file and the line.
    source: Option<(String, u32)>,
    #[serde(flatten)]
    line: Line,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HeaviestStack {
    #[serde(flatten)]
    heading: TreeHeading,
    frames: Vec<StackLine>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct FlameSymbol {
    name: String,
    library: Option<String>,
    is_level: bool,
    is_system: bool,
    is_match: bool,
}

/// Frames are many, so each is an array: id, index into `symbols`, depth, left, width, growth, own, total, percent
/// and count.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PackedFrame(u64, usize, usize, f64, f64, f64, i64, i64, Option<f64>, i64);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Flame {
    #[serde(flatten)]
    heading: TreeHeading,
    /// How many of the first frames lead down to the one that was zoomed into, itself included.
    path_length: usize,
    frames: Vec<PackedFrame>,
    symbols: Vec<FlameSymbol>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FunctionPage {
    #[serde(flatten)]
    heading: TreeHeading,
    #[serde(flatten)]
    page: Page<Line>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Neighbours {
    #[serde(flatten)]
    heading: TreeHeading,
    callers: Vec<Line>,
    callees: Vec<Line>,
}

impl TreeViewQuestion {
    pub fn functions(&self, tree: &Tree) -> Vec<browse::Line> {
        match self.charges_callers {
            true => tree.functions_with_their_containers(self.sort, self.descending),
            false => tree.functions(self.sort, self.descending),
        }
    }
}

impl From<browse::Figures> for Figures {
    fn from(browse::Figures { value, before, after, count, percent }: browse::Figures) -> Self {
        Self { value, before, after, count, percent }
    }
}

impl From<&browse::Line> for Line {
    fn from(line: &browse::Line) -> Self {
        Self {
            name: line.name.to_string(),
            library: line.library.as_deref().map(Into::into),
            level: line.level.map(|level| match level {
                browse::Level::Process => Level::Process,
                browse::Level::Kind => Level::Operation,
                browse::Level::Thread => Level::Thread,
            }),
            is_system: line.is_system,
            is_match: line.is_match,
            own: line.own.into(),
            total: line.total.into(),
        }
    }
}

fn heading(tree: &Tree) -> TreeHeading {
    TreeHeading {
        unit: tree.unit(),
        is_comparison: tree.is_comparison(),
        total: tree.total().into(),
        time: tree.time().map(|time| time.as_nanos() as u64),
        quality: tree.caveats().into(),
        caveats: tree.caveats().into(),
    }
}

pub fn page(app: &App, question: TreeViewQuestion) -> Result<TreePage, Failure> {
    let choices = question.choices.iter().map(|&(id, is_open)| (BranchId(id), is_open));
    let (reopened, range) = (Vec::from_iter(question.reopened.iter().copied().map(BranchId)), question.rows.range());
    let row = |tree: &Tree, row: &browse::TreeRow| TreeRow {
        id: row.id.0,
        lasting_id: tree.lasting_id(row.id).map(|id| id.0),
        parent: row.parent.0,
        depth: row.depth,
        is_open: row.is_open,
        is_context: row.is_context,
        line: (&row.line).into(),
    };
    question.tree.with_tree(app, |tree| {
        let choices = tree.branches_with(&reopened).into_iter().map(|id| (id, true)).chain(choices).collect();
        let page = tree.page(&Opening { selected: BranchId(question.node), choices }, range.clone());
        TreePage {
            heading: heading(tree),
            page: Page {
                count: page.count,
                first: range.start,
                rows: page.rows.iter().map(|it| row(tree, it)).collect(),
            },
            selected_row: page.selected.and_then(|(_, row)| row),
        }
    })
}

pub fn heaviest_stack(app: &App, question: TreeViewQuestion) -> Result<HeaviestStack, Failure> {
    let frame = |browse::StackLine { id, line, source }| StackLine { id: id.0, source, line: (&line).into() };
    question.tree.with_tree(app, |tree| {
        let frames = tree.heaviest_stack(BranchId(question.node)).into_iter().map(frame).collect();
        HeaviestStack { heading: heading(tree), frames }
    })
}

#[expect(clippy::float_arithmetic, reason = "these are places on the screen, and not figures")]
pub fn flame(app: &App, question: TreeViewQuestion) -> Result<Flame, Failure> {
    let least_width = MIN_FRAME_PIXELS / f64::from(question.pixels.clamp(1, MAX_PIXELS));
    let round = |share: f64| (share * PARTS_OF_WIDTH).round() / PARTS_OF_WIDTH;
    question.tree.with_tree(app, |tree| {
        let inside =
            tree.last_present(&Vec::from_iter(question.trail.iter().chain([&question.node]).copied().map(BranchId)));
        let flame = tree.flame(inside, least_width);
        let (mut indexes, mut symbols, mut frames) = (HashMap::new(), Vec::new(), Vec::new());
        for frame in &flame.frames {
            let browse::Line { name, library, level, is_system, is_match, own, total } = &frame.line;
            let symbol = *indexes.entry((name, library)).or_insert_with(|| {
                let index = symbols.len();
                symbols.push(FlameSymbol {
                    name: name.to_string(),
                    library: library.as_deref().map(Into::into),
                    is_level: level.is_some(),
                    is_system: *is_system,
                    is_match: *is_match,
                });
                index
            });
            let (id, [left, width, growth]) = (frame.id.0, [frame.left, frame.width, frame.growth].map(round));
            let browse::Figures { value, percent, count, .. } = *total;
            frames.push(PackedFrame(id, symbol, frame.depth, left, width, growth, own.value, value, percent, count));
        }
        Flame { heading: heading(tree), path_length: flame.path_length, frames, symbols }
    })
}

pub fn functions(app: &App, question: TreeViewQuestion) -> Result<FunctionPage, Failure> {
    question.tree.with_tree(app, |tree| {
        let (all, range) = (question.functions(tree), question.rows.range());
        let rows = all.iter().skip(range.start).take(range.len()).map(Line::from).collect();
        FunctionPage { heading: heading(tree), page: Page { count: all.len(), first: range.start, rows } }
    })
}

pub fn neighbours(app: &App, NeighboursQuestion { tree, function }: NeighboursQuestion) -> Result<Neighbours, Failure> {
    tree.with_tree(app, |tree| {
        let browse::Neighbours { callers, callees } = tree.neighbours(&function);
        let [callers, callees] = [callers, callees].map(|lines| lines.iter().take(MAX_ROWS).map(Line::from).collect());
        Neighbours { heading: heading(tree), callers, callees }
    })
}
