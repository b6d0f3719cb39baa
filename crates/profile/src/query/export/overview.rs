//! All that a page about one recording shows.

use std::ops::Range;

use super::timeline::{Track, times, tracks};
use crate::query::browse::{Grid, IndexedProfile, Lane};
use crate::query::{Grouping, Metric, Moment, Quality, Query, QueryError, Selection, Summary, Table};

const BUCKETS: usize = 600;

pub struct Overview {
    pub summary: Summary,
    /// In nanoseconds.
    pub times: Range<u64>,
    pub tracks: Vec<Track>,
    pub tables: Vec<Table>,
    pub quality: Quality,
}

impl Query {
    /// The usual tables that have something to show, after the query's own if `is_asked_for`.
    pub fn overview(&self, indexed: &IndexedProfile, is_asked_for: bool) -> Result<Overview, QueryError> {
        let (profile, selection) = (&indexed.profile, &self.selection);
        let summary = Summary::new(profile, selection, &self.filters)?;
        let times = times(profile, selection)?;
        let lanes = selection.pids.iter().map(|&pid| Lane::Process { pid });
        let lanes = lanes.chain(selection.pids.is_empty().then_some(Lane::All));
        let tracks = lanes.map(|lane| tracks(indexed, lane, Grid::covering(&times, BUCKETS), Some(selection)));
        let tracks = tracks.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();

        let mut tables = Vec::from_iter(is_asked_for.then(|| self.run(&[profile], &[])).transpose()?);
        let has_own_peak = summary.peak.total != summary.end.total;
        for (metric, at, applies) in [
            (Metric::Live, Moment::Peak, has_own_peak),
            (Metric::Live, Moment::End, true),
            (Metric::Allocated, Moment::End, true),
            (Metric::Mapped, Moment::Peak, true),
            (Metric::Faults, Moment::End, true),
        ] {
            let is_repeat = is_asked_for && (metric, at) == (self.metric, selection.at);
            if applies && !is_repeat && profile.run.holds(metric) {
                let selection = Selection { at, ..selection.clone() };
                let query =
                    Query { metric, unit: metric.unit(), selection, grouping: Grouping::Function, ..self.clone() };
                tables.extend(Some(query.run(&[profile], &[])?).filter(|table| table.whole != 0));
            }
        }
        let mut quality = summary.quality.clone();
        tables.iter().for_each(|table| quality.add_caveats(table.quality.clone()));
        Ok(Overview { summary, times, tracks, tables, quality })
    }
}
