//! What is open, and how far each recording can be trusted.

use heft_model::FaultKind;
use heft_query::{Caveats, Metric};
use heft_report::names::shell_line;
use serde::Serialize;

use super::caveats::{CaveatList, Quality};
use super::scope::Kind;
use crate::failure::Failure;
use crate::open_recordings::{OpenRecording, RecordingId};
use crate::{App, upload};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Recording {
    id: RecordingId,
    name: String,
    command: String,
    duration: u64,
    metrics: Vec<&'static str>,
    kinds: Vec<Kind>,
    /// Its file has no end yet.
    is_growing: bool,
    has_rss: bool,
    has_allocation_rate: bool,
    why_no_faults: Option<String>,
    why_no_heap: Option<String>,
    quality: Quality,
    /// Those that bear on all of its figures.
    caveats: CaveatList,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct KindLabel {
    name: Kind,
    label: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    recordings: Vec<Recording>,
    kinds: Vec<KindLabel>,
    upload_limit: u64,
    /// Those of all the recordings together.
    caveats: CaveatList,
}

fn recording((id, OpenRecording { name, indexed, growing, .. }): (RecordingId, OpenRecording)) -> Recording {
    let (run, contents, caveats) = (&indexed.profile.run, indexed.contents(), indexed.caveats());
    Recording {
        id,
        name,
        command: shell_line(&run.command),
        duration: run.duration.as_nanos() as u64,
        metrics: contents.metrics.into_iter().map(Metric::name).collect(),
        kinds: contents.kinds.into_iter().map(Kind).collect(),
        is_growing: growing.is_some(),
        has_rss: contents.has_rss,
        has_allocation_rate: contents.has_allocation_rate,
        why_no_faults: run.why_no_faults.clone(),
        why_no_heap: run.why_no_heap.clone(),
        quality: (&caveats).into(),
        caveats: (&caveats).into(),
    }
}

pub fn overview(app: &App) -> Result<Overview, Failure> {
    let (recordings, mut caveats) = (app.recordings.all(), Caveats::default());
    for (_, recording) in &recordings {
        caveats.add_profile(recording.indexed.caveats());
    }
    Ok(Overview {
        recordings: recordings.into_iter().map(recording).collect(),
        kinds: FaultKind::ALL.map(|kind| KindLabel { name: Kind(kind), label: kind.label() }).into(),
        upload_limit: upload::LIMIT,
        caveats: (&caveats).into(),
    })
}

/// The overview, once the files that are still being recorded have been read again.
pub fn after_reloading(app: &App) -> Result<Overview, Failure> {
    if app.recordings.reload_growing() {
        app.trees.clear();
    }
    overview(app)
}
