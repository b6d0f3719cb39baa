//! A call tree, and its table of functions, as CSV.

use std::io::Write;

use heft_query::browse::{Line, Tree};
use heft_report::csv::cell;

use super::tree::TreeViewQuestion;
use crate::App;
use crate::failure::Failure;

fn heading(tree: &Tree) -> String {
    let unit = tree.unit().name();
    if tree.is_comparison() {
        format!("symbol,library,before_{unit},after_{unit},local_change_{unit},change_{unit},change_percent")
    } else {
        format!("symbol,library,local_{unit},weight_{unit},weight_percent,count")
    }
}

fn cells(Line { name, library, own, total, .. }: &Line, is_comparison: bool) -> String {
    let (name, library) = (cell(name), cell(library.as_deref().unwrap_or_default()));
    let percent = total.percent.map(|percent| format!("{percent:.2}")).unwrap_or_default();
    if is_comparison {
        format!("{name},{library},{},{},{},{},{percent}", total.before, total.after, own.value, total.value)
    } else {
        format!("{name},{library},{},{},{percent},{}", own.value, total.value, total.count)
    }
}

/// Every row, each before its children.
pub fn write_tree(app: &App, question: TreeViewQuestion, output: &mut impl Write) -> Result<(), Failure> {
    // A tree of its own, so that a slow download holds up no other question.
    let mut tree = question.tree.build(app)?;
    let is_comparison = tree.is_comparison();
    writeln!(output, "depth,{}", heading(&tree))?;
    Ok(tree.each_row(|row| writeln!(output, "{},{}", row.depth, cells(&row.line, is_comparison)))?)
}

pub fn write_functions(app: &App, question: TreeViewQuestion, output: &mut impl Write) -> Result<(), Failure> {
    let lines = question.tree.with_tree(app, |tree| {
        let rows = question.functions(tree);
        Vec::from_iter([heading(tree)].into_iter().chain(rows.iter().map(|row| cells(row, tree.is_comparison()))))
    })?;
    for line in lines {
        writeln!(output, "{line}")?;
    }
    Ok(())
}
