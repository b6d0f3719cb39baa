//! What is open, and how far each recording can be trusted.

use heft_profile::FaultKind;
use heft_profile::query::{self, Metric};
use heft_report::names::shell_line;
use serde::Serialize;

use super::scope::Kind;
use crate::failure::Failure;
use crate::open_recordings::{OpenRecording, RecordingId};
use crate::{App, upload};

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
}

impl From<&query::Quality> for Quality {
    fn from(quality: &query::Quality) -> Self {
        Self {
            sample_period: quality.sample_period,
            lost: quality.lost,
            lost_callers: quality.lost_callers,
            fault_source: quality.fault_source.map(|source| source.name()),
            warnings: quality.warnings.clone(),
            notes: quality.notes.clone(),
        }
    }
}

fn recording((id, OpenRecording { name, indexed, growing, .. }): (RecordingId, OpenRecording)) -> Recording {
    let (profile, run) = (&indexed.profile, &indexed.profile.run);
    let has_kind = |kind: &FaultKind| profile.fault_groups.values().any(|group| group.kind == *kind);
    let holds = |&metric: &Metric| run.holds(metric) && (metric != Metric::Resident || !profile.snapshots.is_empty());
    Recording {
        id,
        name,
        command: shell_line(&run.command),
        duration: run.duration.as_nanos() as u64,
        metrics: Metric::ALL.into_iter().filter(holds).map(Metric::name).collect(),
        kinds: FaultKind::ALL.into_iter().filter(has_kind).map(Kind).collect(),
        is_growing: growing.is_some(),
        has_rss: profile.processes.values().any(|process| !process.rss.is_empty()),
        // A dump has only totals, which would all fall in one bar.
        has_allocation_rate: run.holds(Metric::Allocated) && !profile.is_of_dumps(),
        why_no_faults: run.why_no_faults.clone(),
        why_no_heap: run.why_no_heap.clone(),
        quality: (&indexed.quality()).into(),
    }
}

pub fn overview(app: &App) -> Result<Overview, Failure> {
    Ok(Overview {
        recordings: app.recordings.all().into_iter().map(recording).collect(),
        kinds: FaultKind::ALL.map(|kind| KindLabel { name: Kind(kind), label: kind.label() }).into(),
        upload_limit: upload::LIMIT,
    })
}

/// The overview, once the files that are still being recorded have been read again.
pub fn after_reloading(app: &App) -> Result<Overview, Failure> {
    if app.recordings.reload_growing() {
        app.trees.clear();
    }
    overview(app)
}
