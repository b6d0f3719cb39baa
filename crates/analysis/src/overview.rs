//! All that a page about one recording shows.

use std::ops::Range;

use heft_query::browse::Browse;
use heft_query::export::Track;
use heft_query::{Caveats, Grouping, Metric, Moment, Query, QueryError, Scope, Selection, Table};

use crate::Summary;

/// About one for every two pixels of the page's width.
const BUCKETS: usize = 600;

#[derive(Clone)]
pub struct Overview {
    pub summary: Summary,
    /// In nanoseconds.
    pub times: Range<u64>,
    pub tracks: Vec<Track>,
    pub tables: Vec<Table>,
    pub caveats: Caveats,
}

heft_query::is_current!(Overview);

impl Overview {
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
        Ok(Self { summary, times, tracks, tables, caveats })
    }
}
