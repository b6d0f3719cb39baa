//! The answers of `heft explain`, and the tables by site and by owner, as the command line's JSON has them.

use std::io;

use heft_analysis::{Churn, EVENTS_FOR_A_PAGE, Growth, Ledger};
use heft_model::Unit;
use heft_query::{Caveats, Filters, Grouping, Metric, Moment, Query, QueryError, Selection};
use heft_report::analysis::{churn, growth, rss};
use heft_report::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scope::{Scope, one_of};
use crate::App;
use crate::failure::Failure;

/// These lists are not paged, so they are cut where nobody would read on.
const MAX_SITES: usize = 50;
const MAX_OWNERS: usize = 1000;

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct ExplainQuestion {
    pub scope: Scope,
    hide_system: bool,
    /// For RSS: at the selection's end, and not at its peak.
    at_end: bool,
    /// For owners: the time in faults, and not their number.
    by_time: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum LevelAt {
    #[default]
    Peak,
    End,
    /// The change over the selected time.
    Change,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct SitesQuestion {
    selection: ExplainQuestion,
    metric: String,
    blocks: bool,
    at: LevelAt,
    callers: usize,
}

impl ExplainQuestion {
    fn filters(&self) -> Filters {
        Filters { hide_system: self.hide_system, ..Filters::default() }
    }

    pub fn analyse<T>(
        &self,
        app: &App,
        selection: &Selection,
        analysis: impl FnOnce(&heft_query::Scope<'_>) -> Result<T, QueryError>,
    ) -> Result<T, Failure> {
        let indexed = app.recordings.get(self.scope.recording)?;
        Ok(analysis(
            &heft_query::Scope::new(&indexed.profile, selection, &self.filters())?.skimming(EVENTS_FOR_A_PAGE),
        )?)
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "report.Ledger"))]
pub struct LedgerAnswer(Value);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "report.Growth"))]
pub struct GrowthAnswer(Value);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "report.Churn"))]
pub struct ChurnAnswer(Value);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "report.Table"))]
pub struct OwnersAnswer(Value);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "report.Table"))]
pub struct SitesAnswer(Value);

/// These routes were released with a list of `notes`, which the command line's JSON lacks.
fn with_notes(caveats: &Caveats, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<Value, Failure> {
    let mut text = Vec::new();
    write(&mut text)?;
    let mut fields: Value = serde_json::from_slice(&text)?;
    fields["notes"] = heft_report::caveats::notes(caveats).into();
    Ok(fields)
}

pub fn rss(app: &App, question: ExplainQuestion) -> Result<LedgerAnswer, Failure> {
    let at = if question.at_end { Moment::End } else { Moment::Peak };
    let answer = question.analyse(app, &Selection { at, ..question.scope.selection() }, Ledger::new)?;
    with_notes(&answer.caveats, |text| rss::write_json(&answer, MAX_SITES, text)).map(LedgerAnswer)
}

pub fn growth(app: &App, question: ExplainQuestion) -> Result<GrowthAnswer, Failure> {
    let answer = question.analyse(app, &question.scope.selection(), Growth::new)?;
    with_notes(&answer.caveats, |text| growth::write_json(&answer, MAX_SITES, text)).map(GrowthAnswer)
}

pub fn churn(app: &App, question: ExplainQuestion) -> Result<ChurnAnswer, Failure> {
    let answer = question.analyse(app, &question.scope.selection(), Churn::new)?;
    with_notes(&answer.caveats, |text| churn::write_json(&answer, MAX_SITES, text)).map(ChurnAnswer)
}

pub fn sites(app: &App, question: SitesQuestion) -> Result<SitesAnswer, Failure> {
    let SitesQuestion { selection: asked, metric, blocks, at, callers } = question;
    let metric = one_of(&Metric::ALL, Metric::name, &metric).map_err(Failure::bad_input)?;
    let mut selection = asked.scope.selection();
    match at {
        _ if !metric.is_level() => {}
        LevelAt::Peak => selection.at = Moment::Peak,
        // With a start, a level is the change since then.
        LevelAt::End => selection.from = None,
        LevelAt::Change => {}
    }
    let unit = if blocks && !metric.is_of_faults() && !metric.is_of_pages() { Unit::Count } else { metric.unit() };
    let filters = asked.filters();
    let query = Query { metric, unit, selection, filters, grouping: Grouping::Site, callers, ..Query::default() };
    let table = query.run(&[&app.recordings.get(asked.scope.recording)?.profile], &[])?;
    with_notes(&table.caveats, |text| json::write_table(&table, MAX_SITES, text)).map(SitesAnswer)
}

pub fn owners(app: &App, question: ExplainQuestion) -> Result<OwnersAnswer, Failure> {
    let metric = if question.by_time { Metric::FaultTime } else { Metric::Faults };
    let (selection, filters) = (question.scope.selection(), question.filters());
    let query =
        Query { metric, unit: metric.unit(), selection, filters, grouping: Grouping::Owner, ..Query::default() };
    let table = query.run(&[&app.recordings.get(question.scope.recording)?.profile], &[])?;
    with_notes(&table.caveats, |text| json::write_table(&table, MAX_OWNERS, text)).map(OwnersAnswer)
}
