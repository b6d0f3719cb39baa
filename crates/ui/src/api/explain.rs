//! The answers of `heft explain`, and the table by owner, as the command line's JSON has them.

use std::io;

use heft_profile::Query;
use heft_profile::query::evidence::{Churn, Growth, Ledger};
use heft_profile::query::{Filters, Grouping, Metric, Moment, Quality, Selection};
use heft_report::evidence::{churn, growth, rss};
use heft_report::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scope::Scope;
use crate::App;
use crate::failure::Failure;

/// These lists are not paged, so they are cut where nobody would read on.
const MAX_SITES: usize = 50;
const MAX_OWNERS: usize = 1000;

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct ExplainQuestion {
    scope: Scope,
    hide_system: bool,
    /// For RSS: at the selection's end, and not at its peak.
    at_end: bool,
    /// For owners: the time in faults, and not their number.
    by_time: bool,
}

impl ExplainQuestion {
    fn filters(&self) -> Filters {
        Filters { hide_system: self.hide_system, ..Filters::default() }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "unknown"))]
pub struct Explanation(Value);

/// The terminal prints notes beside the JSON, and the page needs them in it.
fn with_notes(quality: &Quality, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<Explanation, Failure> {
    let mut text = Vec::new();
    write(&mut text)?;
    let mut fields: Value = serde_json::from_slice(&text)?;
    fields["notes"] = quality.notes.clone().into();
    Ok(Explanation(fields))
}

pub fn rss(app: &App, question: ExplainQuestion) -> Result<Explanation, Failure> {
    let at = if question.at_end { Moment::End } else { Moment::Peak };
    let selection = Selection { at, ..question.scope.selection() };
    let answer = Ledger::new(&app.recordings.get(question.scope.recording)?.profile, &selection, &question.filters())?;
    with_notes(&answer.quality, |text| rss::write_json(&answer, MAX_SITES, text))
}

pub fn growth(app: &App, question: ExplainQuestion) -> Result<Explanation, Failure> {
    let indexed = app.recordings.get(question.scope.recording)?;
    let answer = Growth::new(&indexed.profile, &question.scope.selection(), &question.filters())?;
    with_notes(&answer.quality, |text| growth::write_json(&answer, MAX_SITES, text))
}

pub fn churn(app: &App, question: ExplainQuestion) -> Result<Explanation, Failure> {
    let indexed = app.recordings.get(question.scope.recording)?;
    let answer = Churn::new(&indexed.profile, &question.scope.selection(), &question.filters())?;
    with_notes(&answer.quality, |text| churn::write_json(&answer, MAX_SITES, text))
}

pub fn owners(app: &App, question: ExplainQuestion) -> Result<Explanation, Failure> {
    let metric = if question.by_time { Metric::FaultTime } else { Metric::Faults };
    let (selection, filters) = (question.scope.selection(), question.filters());
    let query = Query { metric, unit: metric.unit(), selection, filters, grouping: Grouping::Owner, invert: false };
    let table = query.run(&[&app.recordings.get(question.scope.recording)?.profile], &[])?;
    with_notes(&table.quality, |text| json::write_table(&table, MAX_OWNERS, text))
}
