//! The fields of the JSON of `heft explain leaks` and `heft explain holders`. The manual says what they mean.

use heft_model::{Amount, ScanFacts};
use serde::Serialize;

use super::fields::CallPath;
use crate::json::CaveatFields;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Blocks {
    pub bytes: i64,
    pub blocks: i64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Scan {
    pub pid: u32,
    pub seconds: f64,
    #[cfg_attr(test, ts(type = r#""running" | "exiting" | "exited""#))]
    pub occasion: &'static str,
    pub stopped_seconds: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Allocated {
    #[serde(flatten)]
    pub path: CallPath,
    #[serde(flatten)]
    pub amount: Blocks,
    pub types: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Leak {
    #[serde(flatten)]
    pub site: Allocated,
    #[cfg_attr(test, ts(type = r#""lost" | "cycle""#))]
    pub kind: &'static str,
    pub own: Blocks,
    pub cycles: Option<i64>,
    pub members: Vec<Allocated>,
    pub indirect: Vec<Allocated>,
    pub text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SuppressedLeaks {
    pub pattern: String,
    #[serde(flatten)]
    pub amount: Blocks,
}

/// What both answers have.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Scanned {
    pub question: &'static str,
    pub text: String,
    pub total: i64,
    pub blocks: i64,
    pub scans: Vec<Scan>,
    pub base_scans: Option<Vec<Scan>>,
    #[serde(flatten)]
    pub(crate) caveats: CaveatFields,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Leaks {
    #[serde(flatten)]
    pub scanned: Scanned,
    pub reachable: Blocks,
    pub leaks: Vec<Leak>,
    pub suppressed: Vec<SuppressedLeaks>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HeldPath {
    pub steps: Vec<String>,
    #[serde(flatten)]
    pub amount: Blocks,
    pub sites: Vec<Allocated>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Holder {
    pub name: String,
    #[serde(flatten)]
    pub amount: Blocks,
    pub percent: Option<f64>,
    pub alone: Blocks,
    pub paths: Vec<HeldPath>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Holders {
    #[serde(flatten)]
    pub scanned: Scanned,
    pub leaked: Blocks,
    pub holders: Vec<Holder>,
}

impl From<Amount> for Blocks {
    fn from(amount: Amount) -> Self {
        Self { bytes: amount.bytes, blocks: amount.blocks() }
    }
}

impl From<&(u32, ScanFacts)> for Scan {
    fn from(&(pid, ref facts): &(u32, ScanFacts)) -> Self {
        let [seconds, stopped_seconds] = [facts.time, facts.stopped].map(|time| time.as_secs_f64());
        Self { pid, seconds, occasion: facts.occasion.name(), stopped_seconds }
    }
}

impl Allocated {
    pub fn new(path: &heft_query::CallPath, types: &[String]) -> Self {
        Self { path: path.into(), amount: path.site.amount.into(), types: types.into() }
    }

    pub fn list(all: &[heft_analysis::Allocated], top: usize) -> Vec<Self> {
        all.iter().take(top).map(|it| Self::new(&it.path, &it.types)).collect()
    }
}

impl Scanned {
    pub fn new(
        (question, text): (&'static str, String),
        total: Amount,
        scans: &heft_analysis::Scans,
        caveats: &heft_query::Caveats,
    ) -> Self {
        let list = |scans: &Vec<_>| scans.iter().map(Scan::from).collect();
        let (scans, base_scans) = (list(&scans.measured), scans.base.as_ref().map(list));
        Self { question, text, total: total.bytes, blocks: total.blocks(), scans, base_scans, caveats: caveats.into() }
    }
}
