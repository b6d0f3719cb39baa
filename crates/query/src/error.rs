//! Why a profile cannot answer a question.

use std::time::Duration;

use heft_model::{HistoryError, StoredMetric, WHY_NO_BIRTHS, WHY_NO_PSS, WHY_NO_TOUCHERS, why_no_scan};

/// An error lists this many of the ids that exist, which fit on a line.
const IDS_LISTED: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("the recording has no {what} {id}; it has {}", list(.known))]
    NoSuchId { what: &'static str, id: u32, known: Vec<u32> },
    #[error("{:.3} s is past the end of the recording, which lasts {:.3} s", .time.as_secs_f64(), .duration.as_secs_f64())]
    PastTheEnd { time: Duration, duration: Duration },
    #[error("the time range ends before it starts")]
    BackwardRange,
    #[error("{}: {reason}", lacking(*.metric, .reason))]
    Lacks { metric: StoredMetric, reason: &'static str },
    #[error("the recording holds no heap: {0}")]
    NoHeap(String),
    #[error("the recording holds no page faults: {0}")]
    NoFaults(String),
    #[error(
        "the profile has no snapshots of what was in RAM; `heft record -- COMMAND` takes them, unless --only is given"
    )]
    NoSnapshots,
    #[error("only totals are left of the time before {:.3} s, which was dropped to stay within --max-size", .0.as_secs_f64())]
    Dropped(Duration),
    #[error(transparent)]
    History(#[from] HistoryError),
}

impl QueryError {
    /// The variants are released, and this one carries any text.
    pub(crate) fn of_failed_scan(cause: &str) -> Self {
        Self::History(HistoryError(format!("the process could not be scanned: {cause}")))
    }
}

/// The variants are released, so `pss` and touchers are lacking as a form of `resident`, and births as one of their metric.
fn lacking(metric: StoredMetric, reason: &str) -> String {
    match reason {
        _ if WHY_NO_TOUCHERS.contains(&reason) => "the profile cannot answer --by toucher".into(),
        _ if WHY_NO_BIRTHS.contains(&reason) => "the profile cannot answer --born".into(),
        _ if why_no_scan::ALL.contains(&reason) => "the profile cannot say what is leaked or who holds it".into(),
        WHY_NO_PSS => "the profile has no `pss`".into(),
        _ => format!("the profile has no `{}`", metric.name()),
    }
}

fn list(ids: &[u32]) -> String {
    let shown: Vec<String> = ids.iter().take(IDS_LISTED).map(u32::to_string).collect();
    match ids.len() - shown.len() {
        _ if ids.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
