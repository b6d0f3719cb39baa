//! The count and the durations of faults, as a tree.

use std::io::Write;

use heft_profile::query::{Nesting, Statistics, Subject};
use serde::Deserialize;
use serde_json::{Value, json};

use super::scope::Scope;
use crate::App;
use crate::failure::Failure;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    scope: Scope,
    #[serde(default)]
    by_thread: bool,
}

impl Question {
    fn run(&self, app: &App, wants_p99: bool) -> Result<Statistics, Failure> {
        let nesting = if self.by_thread { Nesting::Thread } else { Nesting::Kind };
        Ok(Statistics::new(&self.scope.faults(&app.shelf.get(self.scope.recording)?.profile)?, nesting, wants_p99)?)
    }
}

fn node(Statistics { subject, name, tally, children, .. }: &Statistics) -> Value {
    let (name, subject) = match subject {
        Subject::All => ("All", json!({})),
        Subject::Kind(kind) => (kind.label(), json!({ "kind": kind.name() })),
        Subject::Process(process) => (&**name, json!({ "process": process.0 })),
        Subject::Thread(thread) => (&**name, json!({ "thread": thread.0 })),
    };
    json!({
        "name": name, "subject": subject, "count": tally.count, "total": tally.total,
        "min": tally.least.min(tally.greatest), "avg": tally.average(), "max": tally.greatest,
        "children": children.iter().map(node).collect::<Value>(),
    })
}

pub fn statistics(app: &App, question: Question) -> Result<Value, Failure> {
    Ok(node(&question.run(app, false)?))
}

pub fn write_csv(app: &App, question: Question, output: &mut impl Write) -> Result<(), Failure> {
    Ok(heft_report::statistics::write_csv(&question.run(app, true)?, usize::MAX, output)?)
}
