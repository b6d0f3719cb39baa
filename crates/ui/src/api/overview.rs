//! What is open, and how far each recording can be trusted.

use heft_model::{Ending, FaultKind, Patched, file_name};
use heft_query::{Caveats, Metric};
use heft_report::names::shell_line;
use heft_report::summary::outcome;
use serde::{Deserialize, Serialize};

use super::caveats::{CaveatList, Quality};
use super::scope::Kind;
use crate::failure::Failure;
use crate::open_recordings::{OpenRecording, RecordingId, labels};
use crate::{App, upload};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Recording {
    id: RecordingId,
    /// The recordings that were in its file before it.
    replaces: Vec<RecordingId>,
    name: String,
    command: String,
    duration: u64,
    /// Before this time only totals are left.
    detail_from: u64,
    /// How the command ended, if it was killed or gave a status other than 0.
    failure: Option<String>,
    /// The allocators that were patched, each with its file.
    patched: Vec<String>,
    metrics: Vec<&'static str>,
    kinds: Vec<Kind>,
    /// Its file has no end yet, and someone is still writing it.
    is_growing: bool,
    /// Its file has no end, and nobody is writing it.
    is_cut_short: bool,
    has_python: bool,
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

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CloseQuestion {
    recording: RecordingId,
}

fn recording(((id, recording), name): ((RecordingId, OpenRecording), String)) -> Recording {
    let (is_growing, OpenRecording { indexed, replaces, .. }) = (recording.is_growing(), recording);
    let patched = |it: &Patched| format!("{} in {}", it.name, file_name(&it.path));
    let (run, contents, caveats) = (&indexed.profile.run, indexed.contents(), indexed.caveats());
    let has_failed = !matches!(run.ending, None | Some(Ending::Stopped | Ending::Exited { status: 0 }));
    Recording {
        id,
        replaces,
        name,
        command: shell_line(&run.command),
        duration: run.duration.as_nanos() as u64,
        detail_from: run.detail_from.as_nanos() as u64,
        failure: has_failed.then(|| outcome(run.ending)),
        patched: indexed.profile.patched().iter().map(patched).collect(),
        metrics: contents.metrics.into_iter().map(Metric::name).collect(),
        kinds: contents.kinds.into_iter().map(Kind).collect(),
        is_growing,
        is_cut_short: run.ending.is_none() && !is_growing,
        has_python: indexed.profile.python_library().is_some(),
        has_rss: contents.has_rss,
        has_allocation_rate: contents.has_allocation_rate,
        why_no_faults: run.why_no_faults.clone(),
        why_no_heap: run.why_no_heap.clone(),
        quality: (&caveats).into(),
        caveats: (&caveats).into(),
    }
}

fn after_reading(app: &App, follows: bool) -> Result<Overview, Failure> {
    if app.recordings.reload(follows) {
        app.trees.clear();
    }
    let (recordings, mut caveats) = (app.recordings.all(), Caveats::default());
    for (_, recording) in &recordings {
        caveats.add_profile(recording.indexed.caveats());
    }
    let labels = labels(&Vec::from_iter(recordings.iter().map(|(_, recording)| &*recording.path)));
    Ok(Overview {
        recordings: recordings.into_iter().zip(labels).map(recording).collect(),
        kinds: FaultKind::ALL.map(|kind| KindLabel { name: Kind(kind), label: kind.label() }).into(),
        upload_limit: upload::LIMIT,
        caveats: (&caveats).into(),
    })
}

/// Files that have been recorded over are read again first.
pub fn overview(app: &App) -> Result<Overview, Failure> {
    after_reading(app, false)
}

/// So are the files that are still being recorded.
pub fn after_reloading(app: &App) -> Result<Overview, Failure> {
    after_reading(app, true)
}

pub fn close(app: &App, CloseQuestion { recording }: CloseQuestion) -> Result<Overview, Failure> {
    app.recordings.close(recording);
    app.trees.clear();
    overview(app)
}
