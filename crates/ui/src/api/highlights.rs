//! The first screen, one topic at a time, so that a slow one holds up no other.

use std::time::Duration;

use heft_analysis::{Lead, Topic};
use heft_model::Unit;
use heft_query::{Grouping, Moment};
use heft_report::analysis::PartName;
use heft_report::analysis::highlights::{LeadWords, words};
use serde::{Deserialize, Serialize};

use super::caveats::CaveatList;
use super::explain::ExplainQuestion;
use super::scope::one_of;
use super::tree_question::{When, Whose};
use crate::App;
use crate::failure::Failure;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HighlightQuestion {
    selection: ExplainQuestion,
    topic: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Highlight {
    title: &'static str,
    headline: String,
    leads: Vec<HighlightLead>,
    caveats: CaveatList,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct HighlightLead {
    #[cfg_attr(test, ts(type = "report.CallPath | { name: string }"))]
    site: PartName,
    exact: i64,
    figure: String,
    remark: String,
    text: Option<String>,
    evidence: Evidence,
    /// When it is to be seen. A moment starts and ends at one time.
    times: Option<(u64, u64)>,
}

/// The call tree that shows a finding.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct Evidence {
    metric: &'static str,
    #[cfg_attr(test, ts(optional = nullable))]
    blocks: bool,
    at: When,
    #[serde(skip_serializing_if = "Option::is_none")]
    whose: Option<Whose>,
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

fn lead((lead, words): (&Lead, LeadWords)) -> HighlightLead {
    let (query, LeadWords { figure, name, remark, text }) = (&lead.evidence, words);
    let at = match query.selection.at {
        Moment::End => When::End,
        Moment::Peak => When::Peak,
        Moment::Time(time) => When::Time(nanoseconds(time)),
    };
    let (metric, whose) = (query.metric.name(), (query.grouping == Grouping::Toucher).then_some(Whose::Toucher));
    let evidence = Evidence { metric, blocks: query.unit == Unit::Count, at, whose };
    let times = lead.times.map(|(from, to)| (nanoseconds(from), nanoseconds(to)));
    HighlightLead { site: name, exact: lead.figure, figure, remark, text, evidence, times }
}

/// `None` if the topic does not apply to the recording.
pub fn highlight(app: &App, question: HighlightQuestion) -> Result<Option<Highlight>, Failure> {
    let (topic, asked) =
        (one_of(&Topic::ALL, Topic::name, &question.topic).map_err(Failure::bad_input)?, question.selection);
    let found = asked.analyse(app, &asked.scope.selection(), |scope| heft_analysis::Highlight::new(scope, topic))?;
    Ok(found.map(|highlight| {
        let words = words(&highlight);
        let leads = highlight.leads.iter().zip(words.leads).map(lead).collect();
        Highlight { title: words.title, headline: words.headline, leads, caveats: (&highlight.caveats).into() }
    }))
}
