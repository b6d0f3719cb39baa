//! The fields of the JSON of `heft explain`. The manual says what they mean, and the web app's types are made from them.

use heft_query::SiteRow;
use serde::Serialize;

use crate::json::CaveatFields;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Site {
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub library: Option<String>,
    pub via: Option<String>,
}

/// A site, and its callers from the nearest outwards.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CallPath {
    #[serde(flatten)]
    pub site: Site,
    pub callers: Vec<Site>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Gap {
    pub id: &'static str,
    pub problem: String,
    pub remedy: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pages {
    pub bytes: u64,
    pub pss: Option<u64>,
    pub shared: u64,
    pub huge: u64,
    pub swapped: u64,
    pub threads: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum PartName {
    Path(CallPath),
    Other { name: String },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LedgerPart {
    #[serde(flatten)]
    pub name: PartName,
    #[serde(flatten)]
    pub pages: Pages,
    pub requested: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LedgerEntry {
    pub name: &'static str,
    pub label: &'static str,
    #[serde(flatten)]
    pub pages: Pages,
    pub percent: f64,
    pub sites: Vec<LedgerPart>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Ledger {
    pub question: &'static str,
    pub answered: bool,
    pub headline: String,
    pub text: Vec<String>,
    pub rss: u64,
    pub pss: Option<u64>,
    pub shared: u64,
    pub huge: u64,
    pub swapped: u64,
    pub lazily_freed: Option<u64>,
    pub locked: Option<u64>,
    pub hugetlb: Option<u64>,
    pub page_tables: Option<u64>,
    pub peak_rss: Option<u64>,
    pub at_seconds: Option<f64>,
    pub age_seconds: f64,
    pub estimate: bool,
    pub signal: Option<i32>,
    pub out_of_memory: bool,
    pub processes: Vec<String>,
    pub ledger: Vec<LedgerEntry>,
    pub gaps: Vec<Gap>,
    #[serde(flatten)]
    pub caveats: CaveatFields,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Growing {
    #[serde(flatten)]
    pub path: CallPath,
    pub process: Option<String>,
    pub memory: &'static str,
    pub evidence: &'static str,
    pub pattern: &'static str,
    pub trend: &'static str,
    pub bytes_per_second: i64,
    pub bytes: i64,
    pub blocks: i64,
    pub gained_bytes: i64,
    pub gained_blocks: i64,
    pub since_seconds: f64,
    pub allocated_blocks: Option<i64>,
    pub freed_blocks: Option<i64>,
    pub freed_within_seconds: Option<f64>,
    pub old_blocks: Option<i64>,
    pub older_than_seconds: Option<f64>,
    pub companion: Option<Site>,
    pub levels: Vec<i64>,
    pub text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Settled {
    #[serde(flatten)]
    pub path: CallPath,
    pub process: Option<String>,
    pub bytes: i64,
    pub blocks: i64,
    pub since_seconds: Option<f64>,
    pub takes_over_from: Option<Site>,
    pub text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct GrowingPart {
    #[serde(flatten)]
    pub name: PartName,
    pub gained_bytes: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ResidentGrowth {
    pub name: &'static str,
    pub label: &'static str,
    pub bytes_per_second: u64,
    pub gained_bytes: u64,
    pub bytes: u64,
    pub since_seconds: f64,
    pub sites: Vec<GrowingPart>,
    pub toucher: Option<CallPath>,
    pub text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Growth {
    pub question: &'static str,
    pub answered: bool,
    pub text: String,
    pub from_seconds: Option<f64>,
    pub to_seconds: Option<f64>,
    pub teardown_left_out: bool,
    pub growing: Vec<Growing>,
    pub settled: Vec<Settled>,
    pub resident: Vec<ResidentGrowth>,
    pub gaps: Vec<Gap>,
    #[serde(flatten)]
    pub caveats: CaveatFields,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Lifetime {
    pub under_nanoseconds: u64,
    pub blocks: i64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ShortLived {
    #[serde(flatten)]
    pub path: CallPath,
    pub blocks: i64,
    pub bytes: i64,
    pub allocations: i64,
    pub least_size: u64,
    pub greatest_size: u64,
    pub lifetimes: Vec<Lifetime>,
    pub text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Chains {
    #[serde(flatten)]
    pub path: CallPath,
    pub kind: &'static str,
    pub buffers: u64,
    pub avoidable_allocations: i64,
    pub moved_bytes: i64,
    pub most_steps: u64,
    pub least_first_size: u64,
    pub mean_last_size: u64,
    pub greatest_last_size: u64,
    pub text: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Refaults {
    #[serde(flatten)]
    pub path: CallPath,
    pub faults: i64,
    pub nanoseconds: i64,
    pub pages: u64,
    pub owner: Option<Site>,
    pub cause: &'static str,
    pub text: String,
}

/// What the recording cannot say is null.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Churn {
    pub question: &'static str,
    pub answered: bool,
    pub text: String,
    pub allocations: Option<i64>,
    pub temporary: Option<i64>,
    pub avoidable_allocations: Option<i64>,
    pub zero_fills: Option<i64>,
    pub repeated_zero_fills: Option<i64>,
    pub short_lived: Option<Vec<ShortLived>>,
    pub chains: Option<Vec<Chains>>,
    pub refaults: Option<Vec<Refaults>>,
    pub gaps: Vec<Gap>,
    #[serde(flatten)]
    pub caveats: CaveatFields,
}

impl From<&SiteRow> for Site {
    fn from(site: &SiteRow) -> Self {
        let (file, line) = site.source.clone().unzip();
        Self { name: site.function.clone(), file, line, library: site.library.clone(), via: site.wrapper.clone() }
    }
}

impl From<&heft_query::CallPath> for CallPath {
    fn from(path: &heft_query::CallPath) -> Self {
        Self { site: (&path.site).into(), callers: path.callers.iter().map(Site::from).collect() }
    }
}
