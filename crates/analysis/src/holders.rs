//! Which root holds each reachable block, by which path, and who allocated it.

use heft_model::{Amount, Fate, ScanRow};
use heft_query::{Caveats, Grouping, Metric, Query, QueryError, Scope, percent};

use crate::Scans;
use crate::scanned_sites::{Allocated, ScannedSites, group_by, ranked, sum};

#[derive(Clone)]
pub struct Holders {
    pub total: Amount,
    /// What no root reached at that moment.
    pub leaked: Amount,
    /// The largest first, or in a change the one that grew most.
    pub holders: Vec<Holder>,
    pub scans: Scans,
    pub caveats: Caveats,
}

#[derive(Clone)]
pub struct Holder {
    pub name: String,
    pub amount: Amount,
    /// The part that no other root reaches.
    pub alone: Amount,
    pub paths: Vec<HeldPath>,
}

/// The blocks at the end of one path.
#[derive(Clone)]
pub struct HeldPath {
    /// From the root, which is the first.
    pub steps: Vec<String>,
    pub amount: Amount,
    pub sites: Vec<Allocated>,
}

impl Holders {
    pub fn new(scope: &Scope<'_>) -> Result<Self, QueryError> {
        let evaluation = scope.evaluate(&Query { grouping: Grouping::Holder, ..scope.query(Metric::Retained) })?;
        let (sites, names) = (ScannedSites::new(scope), evaluation.names_by_site());
        let path_of = |row: &ScanRow| if let Fate::Held { path, .. } = row.fate { path } else { row.site };
        let is_alone = |row: &&&ScanRow| matches!(row.fate, Fate::Held { is_shared: false, .. });
        let paths = group_by(evaluation.scan_rows(), |row| &names[path_of(row)]).into_iter().map(|rows| {
            let steps = names[path_of(rows[0])].iter().map(|&name| name.into()).collect();
            (sum(rows.iter().filter(is_alone)), HeldPath { steps, amount: sum(&rows), sites: sites.gather(rows) })
        });
        let holders = group_by(paths, |(_, path)| path.steps.first().cloned()).into_iter().map(|paths| Holder {
            name: paths[0].1.steps.first().cloned().unwrap_or_default(),
            amount: paths.iter().map(|(_, path)| path.amount).sum(),
            alone: paths.iter().map(|&(alone, _)| alone).sum(),
            paths: ranked(paths.into_iter().map(|(_, path)| path), |path| path.amount),
        });
        let (holders, mut caveats) = (ranked(holders, |holder| holder.amount), evaluation.caveats.clone());
        caveats.merge(sites.missing_names(evaluation.scan_rows()));
        caveats.merge(scope.pattern_caveats());
        let leaked = evaluation.scanned.as_ref().map(|scanned| scanned.leaked).unwrap_or_default();
        Ok(Self { total: evaluation.total(), leaked, holders, scans: Scans::of(scope, &evaluation), caveats })
    }

    /// A holder's share of the total. `None` in a change.
    pub fn percent(&self, holder: &Holder) -> Option<f64> {
        self.scans.base.is_none().then(|| percent(holder.amount.bytes, self.total.bytes))
    }
}
