//! Faults, one by one.

use std::io::Write;

use heft_model::{Fault, Profile};
use heft_query::SelectedFaults;
use heft_query::browse::{EventId, EventKey, EventOrder, SourceFrame};
use serde::{Deserialize, Serialize};

use super::caveats::{CaveatList, WithCaveats};
use super::scope::{Kind, Page, Rows, Scope};
use super::statistics::Subject;
use crate::App;
use crate::failure::Failure;
use crate::open_recordings::RecordingId;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(remote = "EventKey", rename_all = "lowercase")]
enum EventSort {
    Start,
    Duration,
    Thread,
    Kind,
    Address,
    Size,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct EventsQuestion {
    scope: Scope,
    under: Subject,
    #[serde(with = "EventSort")]
    #[cfg_attr(test, ts(as = "EventSort"))]
    sort: EventKey,
    descending: bool,
    rows: Rows,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EventRowQuestion {
    events: EventsQuestion,
    id: u64,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct EventQuestion {
    recording: RecordingId,
    id: u64,
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    show_interpreter: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FaultEvent {
    id: u64,
    start: u64,
    duration: u64,
    thread: String,
    kind: Kind,
    address: String,
    size: u64,
    file: String,
    offset: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Frame {
    name: String,
    library: Option<String>,
    /// The file and the line.
    source: Option<(String, u32)>,
    is_system: bool,
}

/// Who allocated or mapped the memory that a fault hit.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
enum Owner {
    Stack(Vec<Frame>),
    Name(String),
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EventDetails {
    event: FaultEvent,
    process: String,
    /// From the outermost frame in.
    stack: Vec<Frame>,
    owner: Owner,
    caveats: CaveatList,
}

impl EventsQuestion {
    fn faults<'a>(&self, profile: &'a Profile) -> Result<SelectedFaults<'a>, Failure> {
        let mut faults = self.scope.faults(profile)?;
        for subject in self.under.parts() {
            faults.narrow_to(subject);
        }
        faults.narrow_to_detail();
        Ok(faults)
    }
}

impl FaultEvent {
    pub fn new(profile: &Profile, id: EventId, fault: &Fault) -> Self {
        let group = &profile.fault_groups[fault.group];
        let thread = profile.sites[group.site].thread;
        Self {
            id: id.0,
            start: fault.start,
            duration: fault.duration,
            thread: format!("{} ({})", profile.thread_name(thread), profile.threads[thread].tid),
            kind: Kind(group.kind),
            address: format!("{:#x}", fault.address),
            size: group.size,
            file: profile.names[group.file].to_string(),
            offset: profile.mappings[fault.mapping].offset_of(fault.address).map(|offset| format!("{offset:#x}")),
        }
    }
}

impl From<SourceFrame<'_>> for Frame {
    fn from(frame: SourceFrame<'_>) -> Self {
        Self {
            name: frame.function.into(),
            library: frame.library.map(Into::into),
            source: frame.source.map(|(file, line)| (file.into(), line)),
            is_system: frame.is_system,
        }
    }
}

pub fn page(app: &App, question: EventsQuestion) -> Result<WithCaveats<Page<FaultEvent>>, Failure> {
    let indexed = app.recordings.get(question.scope.recording)?;
    let (profile, range) = (&indexed.profile, question.rows.range());
    let order = EventOrder { key: question.sort, is_descending: question.descending };
    let faults = question.faults(profile)?;
    let page = indexed.events(&faults, order, range.clone())?;
    let rows = page.faults.iter().map(|(id, fault)| FaultEvent::new(profile, *id, fault)).collect();
    Ok(WithCaveats::new(Page { count: page.count, first: range.start, rows }, &faults.caveats()))
}

/// `None` if the fault is not among those events.
pub fn row(app: &App, EventRowQuestion { events, id }: EventRowQuestion) -> Result<Option<usize>, Failure> {
    let indexed = app.recordings.get(events.scope.recording)?;
    let order = EventOrder { key: events.sort, is_descending: events.descending };
    Ok(indexed.rank_of(EventId(id), &events.faults(&indexed.profile)?, order)?)
}

pub fn details(app: &App, question: EventQuestion) -> Result<EventDetails, Failure> {
    let EventQuestion { recording, id, show_interpreter } = question;
    let indexed = app.recordings.get(recording)?;
    let fault = indexed.event(EventId(id))?.ok_or(Failure::not_found("the recording has no such fault"))?;
    let (profile, group) = (&indexed.profile, &indexed.profile.fault_groups[fault.group]);
    let stack_of = |site| {
        let frames = if show_interpreter { indexed.stack_of(site) } else { indexed.folded_stack_of(site) };
        frames.into_iter().map(Frame::from).collect()
    };
    Ok(EventDetails {
        event: FaultEvent::new(profile, EventId(id), &fault),
        process: profile.process_labels()[profile.process_of(group.site)].clone(),
        stack: stack_of(group.site),
        owner: match group.owner.site() {
            Some(site) => Owner::Stack(stack_of(site)),
            None => Owner::Name(profile.owner_name(group).into()),
        },
        caveats: (&indexed.event_caveats()).into(),
    })
}

pub fn write_csv(app: &App, question: EventsQuestion, output: &mut impl Write) -> Result<(), Failure> {
    let indexed = app.recordings.get(question.scope.recording)?;
    Ok(heft_report::events::write_csv(&question.faults(&indexed.profile)?, usize::MAX, output)?)
}
