//! What is open, and how far each recording can be trusted.

use heft_profile::FaultKind;
use heft_profile::query::{Metric, Quality};
use heft_report::names::shell_line;
use serde_json::{Value, json};

use crate::shelf::{Recording, RecordingId};
use crate::{App, upload};

pub fn quality(quality: &Quality) -> Value {
    json!({
        "samplePeriod": quality.sample_period,
        "lost": quality.lost,
        "lostCallers": quality.lost_callers,
        "faultSource": quality.fault_source.map(|source| source.name()),
        "warnings": quality.warnings,
        "notes": quality.notes,
    })
}

fn recording((id, Recording { name, indexed, growing, .. }): (RecordingId, Recording)) -> Value {
    let (profile, run) = (&indexed.profile, &indexed.profile.run);
    let has_kind = |kind: &FaultKind| profile.fault_groups.values().any(|group| group.kind == *kind);
    let holds = |&metric: &Metric| run.holds(metric) && (metric != Metric::Resident || !profile.snapshots.is_empty());
    json!({
        "id": id,
        "name": name,
        "command": shell_line(&run.command),
        "duration": run.duration.as_nanos() as u64,
        "metrics": Metric::ALL.into_iter().filter(holds).map(Metric::name).collect::<Value>(),
        "kinds": FaultKind::ALL.into_iter().filter(has_kind).map(FaultKind::name).collect::<Value>(),
        "isGrowing": growing.is_some(),
        "hasRss": profile.processes.values().any(|process| !process.rss.is_empty()),
        // A dump has only totals, which would all fall in one bar.
        "hasAllocationRate": run.holds(Metric::Allocated) && !profile.is_of_dumps(),
        "whyNoFaults": run.why_no_faults,
        "whyNoHeap": run.why_no_heap,
        "quality": quality(&indexed.quality()),
    })
}

pub fn overview(app: &App) -> Value {
    json!({
        "recordings": app.shelf.all().into_iter().map(recording).collect::<Value>(),
        "kinds": FaultKind::ALL.map(|kind| json!({ "name": kind.name(), "label": kind.label() })),
        "uploadLimit": upload::LIMIT,
    })
}
