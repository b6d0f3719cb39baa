//! The views of a call tree.

use std::collections::HashMap;

use heft_profile::query::browse::{BranchId, Figures, FunctionKey, Level, Line, Opening, Tree};
use serde::Deserialize;
use serde_json::{Value, json};

use super::overview::quality;
use super::scope::Rows;
use super::tree_question::TreeQuestion;
use crate::App;
use crate::failure::Failure;

const MOST_PIXELS: u32 = 8192;

#[derive(Deserialize)]
#[serde(remote = "FunctionKey", rename_all = "lowercase")]
enum KeyName {
    Name,
    Library,
    Own,
    Total,
    Count,
}

/// Each view reads the fields that it has use for.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    pub tree: TreeQuestion,
    /// The node that is selected, or gone into. 0 is the root.
    node: u64,
    /// Nodes, and whether the user has opened or closed each.
    choices: Vec<(u64, bool)>,
    rows: Rows,
    /// The width of the flame graph.
    pixels: u32,
    #[serde(with = "KeyName")]
    pub sort: FunctionKey,
    pub descending: bool,
}

fn figures(Figures { value, before, after, count, percent }: Figures) -> Value {
    json!({ "value": value, "before": before, "after": after, "count": count, "percent": percent })
}

/// The fields of a line, added to `others`.
fn line(line: &Line, mut others: Value) -> Value {
    let level = line.level.map(|level| match level {
        Level::Process => "process",
        Level::Kind => "operation",
        Level::Thread => "thread",
    });
    others["name"] = (*line.name).into();
    others["library"] = line.library.as_deref().into();
    others["level"] = level.into();
    others["isSystem"] = line.is_system.into();
    others["isMatch"] = line.is_match.into();
    others["own"] = figures(line.own);
    others["total"] = figures(line.total);
    others
}

/// What holds for the whole tree, added to `others`.
fn with_heading(tree: &Tree, mut others: Value) -> Value {
    others["unit"] = tree.unit().name().into();
    others["isComparison"] = tree.is_comparison().into();
    others["total"] = figures(tree.total());
    others["time"] = tree.time().map(|time| time.as_nanos() as u64).into();
    others["quality"] = quality(tree.quality());
    others
}

pub fn page(app: &App, question: Question) -> Result<Value, Failure> {
    let choices = question.choices.iter().map(|&(id, is_open)| (BranchId(id), is_open)).collect();
    let (opening, range) = (Opening { selected: BranchId(question.node), choices }, question.rows.range());
    question.tree.with_tree(app, |tree| {
        let page = tree.page(&opening, range.clone());
        let rows = page.rows.iter().map(|row| {
            let place = json!({
                "id": row.id.0, "parent": row.parent.0, "depth": row.depth, "isOpen": row.is_open,
                "isContext": row.is_context,
            });
            line(&row.line, place)
        });
        let selected = page.selected.as_ref().and_then(|(_, row)| *row);
        let rows: Value = rows.collect();
        with_heading(tree, json!({ "count": page.count, "first": range.start, "rows": rows, "selectedRow": selected }))
    })
}

pub fn heaviest_stack(app: &App, question: Question) -> Result<Value, Failure> {
    question.tree.with_tree(app, |tree| {
        let lines = tree.heaviest_stack(BranchId(question.node));
        let frames: Value =
            lines.iter().map(|it| line(&it.line, json!({ "id": it.id.0, "source": it.source }))).collect();
        with_heading(tree, json!({ "frames": frames }))
    })
}

/// Frames are many, and most of their text repeats. So each is a short array, which refers to a list of `symbols`.
pub fn flame(app: &App, question: Question) -> Result<Value, Failure> {
    question.tree.with_tree(app, |tree| {
        let flame = tree.flame(BranchId(question.node), 1.5 / f64::from(question.pixels.clamp(1, MOST_PIXELS)));
        let (mut places, mut symbols) = (HashMap::new(), Vec::new());
        let frames = flame.frames.iter().map(|frame| {
            let Line { name, library, level, is_system, is_match, own, total } = &frame.line;
            let symbol = *places.entry((name, library)).or_insert_with(|| {
                symbols.push(json!({
                    "name": **name, "library": library.as_deref(), "isLevel": level.is_some(),
                    "isSystem": is_system, "isMatch": is_match,
                }));
                symbols.len() - 1
            });
            let [left, width, growth] = [frame.left, frame.width, frame.growth].map(|it| (it * 1e5).round() / 1e5);
            json!([
                frame.id.0,
                symbol,
                frame.depth,
                left,
                width,
                growth,
                own.value,
                total.value,
                total.percent,
                total.count
            ])
        });
        let frames: Value = frames.collect();
        with_heading(tree, json!({ "pathLength": flame.path_length, "frames": frames, "symbols": symbols }))
    })
}

pub fn functions(app: &App, question: Question) -> Result<Value, Failure> {
    question.tree.with_tree(app, |tree| {
        let (all, range) = (tree.functions(question.sort, question.descending), question.rows.range());
        let rows: Value = all.iter().skip(range.start).take(range.len()).map(|it| line(it, json!({}))).collect();
        with_heading(tree, json!({ "count": all.len(), "first": range.start, "rows": rows }))
    })
}
