//! Faults, one by one.

use std::io::Write;

use heft_profile::query::browse::{EventId, EventKey, EventOrder, SourceFrame};
use heft_profile::query::{SelectedFaults, Subject};
use heft_profile::{Fault, ProcessId, Profile, ThreadId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::scope::{Kind, Rows, Scope};
use crate::App;
use crate::failure::Failure;
use crate::shelf::RecordingId;

#[derive(Deserialize)]
#[serde(remote = "EventKey", rename_all = "lowercase")]
enum KeyName {
    Start,
    Duration,
    Thread,
    Kind,
    Address,
    Size,
}

/// A row of the statistics.
#[derive(Default, Deserialize)]
struct Under {
    kind: Option<Kind>,
    process: Option<u32>,
    thread: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    scope: Scope,
    under: Under,
    #[serde(with = "KeyName")]
    sort: EventKey,
    descending: bool,
    rows: Rows,
}

#[derive(Deserialize)]
pub struct DetailsQuestion {
    recording: RecordingId,
    id: u64,
}

impl Question {
    fn faults<'a>(&self, profile: &'a Profile) -> Result<SelectedFaults<'a>, Failure> {
        let (Under { kind, process, thread }, mut faults) = (&self.under, self.scope.faults(profile)?);
        let subjects = [
            kind.map(|kind| Subject::Kind(kind.0)),
            process.map(|id| Subject::Process(ProcessId(id))),
            thread.map(|id| Subject::Thread(ThreadId(id))),
        ];
        subjects.into_iter().flatten().for_each(|subject| faults.narrow_to(subject));
        faults.narrow_to_detail();
        Ok(faults)
    }
}

/// Addresses are text, because a JavaScript number cannot hold them all.
pub fn row(profile: &Profile, id: EventId, fault: &Fault) -> Value {
    let group = &profile.fault_groups[fault.group];
    let thread = profile.sites[group.site].thread;
    json!({
        "id": id.0,
        "start": fault.start,
        "duration": fault.duration,
        "thread": format!("{} ({})", profile.thread_name(thread), profile.threads[thread].tid),
        "kind": group.kind.name(),
        "address": format!("{:#x}", fault.address),
        "size": group.size,
        "file": &*profile.names[group.file],
        "offset": profile.mappings[fault.mapping].offset_of(fault.address).map(|offset| format!("{offset:#x}")),
    })
}

pub fn page(app: &App, question: Question) -> Result<Value, Failure> {
    let indexed = app.shelf.get(question.scope.recording)?;
    let (profile, rows) = (&indexed.profile, question.rows.range());
    let order = EventOrder { key: question.sort, is_descending: question.descending };
    let page = indexed.events(&question.faults(profile)?, order, rows.clone())?;
    let events: Value = page.faults.iter().map(|(id, fault)| row(profile, *id, fault)).collect();
    Ok(json!({ "count": page.count, "first": rows.start, "rows": events }))
}

fn stack(frames: Vec<SourceFrame<'_>>) -> Value {
    let frame = |frame: SourceFrame<'_>| {
        let SourceFrame { function, library, source, is_system } = frame;
        json!({ "name": function, "library": library, "source": source, "isSystem": is_system })
    };
    frames.into_iter().map(frame).collect()
}

pub fn details(app: &App, DetailsQuestion { recording, id }: DetailsQuestion) -> Result<Value, Failure> {
    let indexed = app.shelf.get(recording)?;
    let fault = indexed.event(EventId(id))?.ok_or(Failure::not_found("the recording has no such fault"))?;
    let (profile, group) = (&indexed.profile, &indexed.profile.fault_groups[fault.group]);
    Ok(json!({
        "event": row(profile, EventId(id), &fault),
        "process": profile.process_labels()[profile.process_of(group.site)],
        "stack": stack(indexed.stack_of(group.site)),
        "owner": group.owner.site().map_or_else(|| profile.owner_name(group).into(), |it| stack(indexed.stack_of(it))),
    }))
}

pub fn write_csv(app: &App, question: Question, output: &mut impl Write) -> Result<(), Failure> {
    let indexed = app.shelf.get(question.scope.recording)?;
    Ok(heft_report::events::write_csv(&question.faults(&indexed.profile)?, usize::MAX, output)?)
}
