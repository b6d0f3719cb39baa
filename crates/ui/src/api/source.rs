//! A function's source with its figures. The page names a function, never a file, so only what the recording names
//! can be read.

use heft_model::Unit;
use heft_report::source;
use serde::{Deserialize, Serialize};

use super::caveats::CaveatList;
use super::scope::UnitName;
use super::tree_question::TreeQuestion;
use crate::App;
use crate::failure::Failure;

/// One name may stand for static functions in many files.
const MAX_FILES: usize = 8;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceQuestion {
    tree: TreeQuestion,
    function: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SourceLine {
    line: u32,
    #[serde(rename = "self")]
    own: i64,
    total: i64,
    text: Option<String>,
}

/// The function's lines in one file.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Excerpt {
    function: String,
    /// As it was recorded.
    file: Option<String>,
    /// The file that was read.
    path: Option<String>,
    #[serde(rename = "self")]
    own: i64,
    total: i64,
    /// Why there is no text, or why it may not be the text that was compiled.
    problem: Option<String>,
    lines: Vec<SourceLine>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Source {
    #[serde(with = "UnitName")]
    #[cfg_attr(test, ts(as = "UnitName"))]
    unit: Unit,
    excerpts: Vec<Excerpt>,
    /// The base is another recording, whose lines may differ, so its figures are not subtracted.
    omits_base: bool,
    is_change: bool,
    more_files: usize,
    caveats: CaveatList,
}

impl From<source::Excerpt<'_>> for Excerpt {
    fn from(excerpt: source::Excerpt<'_>) -> Self {
        let source::Excerpt { function, file, path, own, total, problem, lines } = excerpt;
        let lines =
            lines.into_iter().map(|it| SourceLine { line: it.number, own: it.own, total: it.total, text: it.text });
        let lines = lines.collect();
        Self { function: function.into(), file: file.map(Into::into), path, own, total, problem, lines }
    }
}

pub fn excerpts(app: &App, SourceQuestion { tree, function }: SourceQuestion) -> Result<Source, Failure> {
    tree.with_tree(app, |tree| {
        let (listings, recorded) = (tree.listings(&function), tree.profile().run.started);
        let excerpt = |listing| source::Excerpt::of(listing, |file| app.recordings.lookup.sources(file), recorded);
        Source {
            unit: tree.unit(),
            excerpts: listings.iter().take(MAX_FILES).map(excerpt).map(Excerpt::from).collect(),
            omits_base: tree.has_foreign_base(),
            is_change: tree.is_comparison() && !tree.has_foreign_base(),
            more_files: listings.len().saturating_sub(MAX_FILES),
            caveats: tree.caveats().into(),
        }
    })
}
