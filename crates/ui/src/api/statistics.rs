//! The count and the durations of faults, as a tree.

use std::io::Write;

use heft_model::{ProcessId, ThreadId};
use heft_query::{Caveats, Nesting, Statistics};
use serde::{Deserialize, Serialize};

use super::caveats::WithCaveats;
use super::scope::{Kind, Scope};
use crate::App;
use crate::failure::Failure;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct StatisticsQuestion {
    scope: Scope,
    #[serde(default)]
    by_thread: bool,
}

/// What a row of the statistics is about. The numbers are indexes into the recording's tables, and not pids.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Subject {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    process: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StatisticsNode {
    name: String,
    subject: Subject,
    count: u64,
    total: u64,
    min: u64,
    avg: u64,
    max: u64,
    children: Vec<StatisticsNode>,
}

impl Subject {
    pub fn parts(&self) -> impl Iterator<Item = heft_query::Subject> {
        let kind = self.kind.map(|kind| heft_query::Subject::Kind(kind.0));
        let process = self.process.map(|id| heft_query::Subject::Process(ProcessId(id)));
        let thread = self.thread.map(|id| heft_query::Subject::Thread(ThreadId(id)));
        [kind, process, thread].into_iter().flatten()
    }
}

impl StatisticsQuestion {
    fn run(&self, app: &App, wants_p99: bool) -> Result<(Statistics, Caveats), Failure> {
        let nesting = if self.by_thread { Nesting::Thread } else { Nesting::Kind };
        let indexed = app.recordings.get(self.scope.recording)?;
        let faults = self.scope.faults(&indexed.profile)?;
        Ok((Statistics::new(&faults, nesting, wants_p99)?, faults.caveats()))
    }
}

fn node(Statistics { subject, name, tally, children, .. }: &Statistics) -> StatisticsNode {
    let none = Subject::default();
    let (name, subject) = match *subject {
        heft_query::Subject::All => ("All", none),
        heft_query::Subject::Kind(kind) => (kind.label(), Subject { kind: Some(Kind(kind)), ..none }),
        heft_query::Subject::Process(process) => (&**name, Subject { process: Some(process.0), ..none }),
        heft_query::Subject::Thread(thread) => (&**name, Subject { thread: Some(thread.0), ..none }),
    };
    StatisticsNode {
        name: name.into(),
        subject,
        count: tally.count,
        total: tally.total,
        min: tally.shortest(),
        avg: tally.average(),
        max: tally.greatest,
        children: children.iter().map(node).collect(),
    }
}

pub fn statistics(app: &App, question: StatisticsQuestion) -> Result<WithCaveats<StatisticsNode>, Failure> {
    let (root, caveats) = question.run(app, false)?;
    Ok(WithCaveats::new(node(&root), &caveats))
}

pub fn write_csv(app: &App, question: StatisticsQuestion, output: &mut impl Write) -> Result<(), Failure> {
    Ok(heft_report::statistics::write_csv(&question.run(app, true)?.0, usize::MAX, output)?)
}
