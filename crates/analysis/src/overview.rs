//! All that a page about one recording shows.

use std::ops::Range;

use heft_query::browse::Browse;
use heft_query::export::Track;
use heft_query::{CallPath, Caveats, Grouping, Listing, Metric, Moment, Query, QueryError, Scope, Selection, Table};

use crate::{EVENTS_FOR_A_PAGE, Highlight, Lead, Part, Summary, Topic};

/// About one for every two pixels of the page's width.
const BUCKETS: usize = 600;

#[derive(Clone)]
pub struct Overview {
    pub highlights: Vec<Highlight>,
    /// For each lead of each highlight.
    pub trails: Vec<Vec<Trail>>,
    pub summary: Summary,
    /// In nanoseconds.
    pub times: Range<u64>,
    pub tracks: Vec<Track>,
    pub tables: Vec<Table>,
    pub caveats: Caveats,
}

heft_query::is_current!(Overview);

/// Where a lead can be followed on the page.
#[derive(Clone, Default)]
pub struct Trail {
    /// The place in [`Overview::tables`] of the one that has its stacks.
    pub table: Option<usize>,
    /// Its function's figures by line.
    pub listing: Option<Listing>,
}

fn shows(table: &Table, evidence: &Query) -> bool {
    let key = |it: &Query| (it.metric, it.unit, it.selection.at, it.grouping == Grouping::Toucher);
    key(&table.query) == key(evidence)
}

/// Adds the tables that the leads need.
fn follow(scope: &Scope<'_>, highlight: &Highlight, tables: &mut Vec<Table>) -> Result<Vec<Trail>, QueryError> {
    let (mut trails, mut by_line) = (Vec::new(), None);
    for Lead { part, evidence, .. } in &highlight.leads {
        let site = match part {
            Part::Path(CallPath { site, .. }) if site.library.is_some() => site,
            _ => {
                trails.push(Trail::default());
                continue;
            }
        };
        if !tables.iter().any(|table| shows(table, evidence)) {
            tables.push(scope.table(evidence)?);
        }
        let table = tables.iter().position(|table| shows(table, evidence));
        let lines = match by_line.take() {
            Some((of, lines)) if of == table => lines,
            _ => scope.lines(evidence)?,
        };
        let file = site.source.as_ref().map(|(file, _)| file);
        let listing =
            lines.listings_of(&site.function).into_iter().find(|it| file.is_some() && it.file.as_ref() == file);
        trails.push(Trail { table, listing });
        by_line = Some((table, lines));
    }
    Ok(trails)
}

impl Overview {
    /// As [`Self::new`], with the highlights and the tables that they lead to.
    pub fn with_highlights(indexed: &dyn Browse, query: &Query, is_asked_for: bool) -> Result<Self, QueryError> {
        let mut overview = Self::new(indexed, query, is_asked_for)?;
        let scope = Scope::new(indexed.profile(), &query.selection, &query.filters)?.skimming(EVENTS_FOR_A_PAGE);
        for topic in Topic::ALL {
            if let Some(highlight) = Highlight::new(&scope, topic)? {
                overview.trails.push(follow(&scope, &highlight, &mut overview.tables)?);
                overview.highlights.push(highlight);
            }
        }
        Ok(overview)
    }

    /// The usual tables that have something to show, after the query's own if `is_asked_for`.
    pub fn new(indexed: &dyn Browse, query: &Query, is_asked_for: bool) -> Result<Self, QueryError> {
        let scope = Scope::new(indexed.profile(), &query.selection, &query.filters)?;
        let summary = Summary::new(&scope)?;
        let (times, tracks) = query.timeline(indexed, BUCKETS)?;

        let mut tables = Vec::from_iter(is_asked_for.then(|| scope.table(query)).transpose()?);
        let has_own_peak = summary.peak.total != summary.end.total;
        for (metric, at, applies) in [
            (Metric::Live, Moment::Peak, has_own_peak),
            (Metric::Live, Moment::End, true),
            (Metric::Allocated, Moment::End, true),
            (Metric::Mapped, Moment::Peak, true),
            (Metric::Faults, Moment::End, true),
        ] {
            let is_repeat = is_asked_for && (metric, at) == (query.metric, query.selection.at);
            if applies && !is_repeat && metric.is_held_by(scope.run()) {
                let selection = Selection { at, ..query.selection.clone() };
                let usual =
                    Query { metric, unit: metric.unit(), selection, grouping: Grouping::Function, ..query.clone() };
                tables.extend(Some(scope.table(&usual)?).filter(|table| table.whole != 0));
            }
        }
        let mut caveats = summary.caveats.clone();
        for table in &tables {
            caveats.merge(table.caveats.clone());
        }
        Ok(Self { highlights: Vec::new(), trails: Vec::new(), summary, times, tracks, tables, caveats })
    }
}
