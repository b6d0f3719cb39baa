//! A function's source with its figures. The page names a function, never a file, so only what the recording names
//! can be read.

use heft_report::source::Excerpt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tree_question::TreeQuestion;
use crate::App;
use crate::failure::Failure;

/// One name may stand for static functions in many files.
const MOST_FILES: usize = 8;

#[derive(Deserialize)]
pub struct Question {
    tree: TreeQuestion,
    function: String,
}

pub fn excerpts(app: &App, Question { tree, function }: Question) -> Result<Value, Failure> {
    tree.with_tree(app, |tree| {
        let (listings, recorded) = (tree.listings(&function), tree.profile().run.started);
        let excerpts = listings.iter().take(MOST_FILES);
        let excerpts: Vec<_> =
            excerpts.map(|listing| Excerpt::of(listing, |file| app.shelf.lookup.sources(file), recorded)).collect();
        json!({
            "unit": tree.unit().name(), "excerpts": excerpts, "omitsBase": tree.has_foreign_base(),
            "isChange": tree.is_comparison() && !tree.has_foreign_base(),
            "moreFiles": listings.len().saturating_sub(MOST_FILES),
        })
    })
}
