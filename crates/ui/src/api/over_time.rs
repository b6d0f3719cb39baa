//! The heap by site and RSS by the entries of the ledger, as bands over time.

use heft_analysis::{HeapOverTime, LedgerOverTime};
use heft_report::analysis::{CallPath, rss};
use serde::Serialize;

use super::caveats::CaveatList;
use super::explain::ExplainQuestion;
use crate::App;
use crate::failure::Failure;

/// About one for every two pixels of a chart's width.
const BUCKETS: usize = 600;

/// Each band has a value for each bucket of `step` nanoseconds, from `start`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HeapBands {
    start: u64,
    step: u64,
    sites: Vec<SiteBand>,
    others: Vec<i64>,
    caveats: CaveatList,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SiteBand {
    #[cfg_attr(test, ts(type = "report.CallPath"))]
    site: CallPath,
    highest: i64,
    values: Vec<i64>,
}

/// Each band has a value for each of `times`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LedgerBands {
    times: Vec<u64>,
    entries: Vec<EntryBand>,
    /// There are several processes, and a page that they share counts once.
    is_of_pss: bool,
    caveats: CaveatList,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct EntryBand {
    name: &'static str,
    label: &'static str,
    values: Vec<u64>,
}

pub fn heap(app: &App, question: ExplainQuestion) -> Result<HeapBands, Failure> {
    let HeapOverTime { grid, sites, others, caveats } =
        question.analyse(app, &question.scope.selection(), |scope| HeapOverTime::new(scope, BUCKETS))?;
    let bands =
        sites.into_iter().map(|(it, values)| SiteBand { site: (&it).into(), highest: it.site.amount.bytes, values });
    Ok(HeapBands { start: grid.start, step: grid.step, sites: bands.collect(), others, caveats: (&caveats).into() })
}

pub fn ledger(app: &App, question: ExplainQuestion) -> Result<LedgerBands, Failure> {
    let LedgerOverTime { times, entries, is_of_pss, caveats } =
        question.analyse(app, &question.scope.selection(), LedgerOverTime::new)?;
    let entries = entries.into_iter().map(|(category, values)| {
        let (name, label) = rss::category_names(category);
        EntryBand { name, label, values }
    });
    let times = times.iter().map(|time| time.as_nanos() as u64).collect();
    Ok(LedgerBands { times, entries: entries.collect(), is_of_pss, caveats: (&caveats).into() })
}
