//! How far an answer can be trusted.

use heft_query::Caveats;
use heft_report::caveats::{self, Worded};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "Array<report.Caveat>"))]
pub struct CaveatList(Vec<Worded>);

/// An answer's fields, followed by its caveats.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WithCaveats<Answer> {
    #[serde(flatten)]
    answer: Answer,
    caveats: CaveatList,
}

/// The losses and the sampling period. The page reads the rest from `caveats`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Quality {
    sample_period: Option<u64>,
    lost: u64,
    lost_callers: u64,
    fault_source: Option<&'static str>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl From<&Caveats> for CaveatList {
    fn from(caveats: &Caveats) -> Self {
        Self(caveats::all(caveats))
    }
}

impl<Answer> WithCaveats<Answer> {
    pub fn new(answer: Answer, caveats: &Caveats) -> Self {
        Self { answer, caveats: caveats.into() }
    }
}

impl From<&Caveats> for Quality {
    fn from(caveats: &Caveats) -> Self {
        Self {
            sample_period: caveats.sample_period(),
            lost: caveats.lost(),
            lost_callers: caveats.lost_callers,
            fault_source: caveats.fault_source.map(|source| source.name()),
            warnings: caveats::warnings(caveats),
            notes: caveats::notes(caveats),
        }
    }
}
