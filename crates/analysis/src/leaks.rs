//! The blocks that nothing reaches, under the blocks or the cycles whose loss caused that.

use heft_model::{Amount, Fate, LeakRole, ScanFacts, ScanRow, SiteId};
use heft_query::{CallPath, Caveats, Grouping, Metric, Query, QueryError, Scope};

use crate::check::suppress;
use crate::scanned_sites::{Allocated, ScannedSites, group_by, ranked, sum};
use crate::{Suppressed, Suppression};

#[derive(Clone)]
pub struct Leaks {
    /// Without what is suppressed.
    pub total: Amount,
    pub reachable: Amount,
    /// The largest first.
    pub leaks: Vec<Leak>,
    pub suppressed: Vec<Suppressed>,
    pub scans: Scans,
    pub caveats: Caveats,
}

/// The scans that an answer rests on, each with its process's pid.
#[derive(Clone)]
pub struct Scans {
    pub measured: Vec<(u32, ScanFacts)>,
    /// `None` unless the answer is a change.
    pub base: Option<Vec<(u32, ScanFacts)>>,
}

/// The blocks from one line that were lost, or the cycles that start there.
#[derive(Clone)]
pub struct Leak {
    /// Its amount is all of the leak's.
    pub path: CallPath,
    /// Of the lost blocks, or of those that form the cycles.
    pub own: Amount,
    pub types: Vec<String>,
    /// How many cycles it is, if it is any.
    pub cycles: Option<i64>,
    /// The blocks that form the cycles.
    pub members: Vec<Allocated>,
    /// What only those blocks point to.
    pub indirect: Vec<Allocated>,
}

impl Scans {
    pub(crate) fn of(scope: &Scope<'_>, evaluation: &heft_query::Evaluation<'_>) -> Self {
        let with_pids =
            |scans: &[ScanFacts]| scans.iter().map(|it| (scope.processes()[it.process].pid, it.clone())).collect();
        let (scans, base) =
            evaluation.scanned.as_ref().map(|it| (&it.scans[..], &it.base_scans[..])).unwrap_or_default();
        Self { measured: with_pids(scans), base: evaluation.is_change.then(|| with_pids(base)) }
    }
}

fn leak_of(row: &ScanRow) -> (SiteId, LeakRole, bool) {
    match row.fate {
        Fate::Leaked { leader, role, is_of_cycle } => (leader, role, is_of_cycle),
        Fate::Held { .. } => (row.site, LeakRole::Direct, false),
    }
}

impl Leaks {
    pub fn new(scope: &Scope<'_>, suppressions: &[Suppression]) -> Result<Self, QueryError> {
        // The names that are missing are looked for below, once it is known which sites are shown.
        let mut evaluation = scope.evaluate(&Query { grouping: Grouping::Type, ..scope.query(Metric::Leaked) })?;
        let (suppressed, sites) = (suppress(scope, suppressions, &mut evaluation), ScannedSites::new(scope));
        let groups = group_by(evaluation.scan_rows(), |row| (sites.key(leak_of(row).0), leak_of(row).2));
        let leaks = groups.into_iter().filter_map(|rows| {
            let (indirect, own): (Vec<&ScanRow>, Vec<_>) =
                rows.iter().copied().partition(|row| leak_of(row).1 == LeakRole::Indirect);
            let is_cycle = leak_of(rows[0]).2;
            let leaders = own.iter().filter(|row| leak_of(row).1 == LeakRole::CycleLeader);
            Some(Leak {
                path: sites.describe(rows.iter().map(|row| leak_of(row).0), sum(&rows))?,
                own: sum(&own),
                types: sites.types(&own),
                cycles: is_cycle.then(|| sum(leaders).blocks()),
                members: if is_cycle { sites.gather(own) } else { Vec::new() },
                indirect: sites.gather(indirect),
            })
        });
        let (leaks, mut caveats) = (ranked(leaks, |leak| leak.path.site.amount), evaluation.caveats.clone());
        caveats.merge(sites.missing_names(evaluation.scan_rows()));
        caveats.merge(scope.pattern_caveats());
        let reachable = evaluation.scanned.as_ref().map(|scanned| scanned.reachable).unwrap_or_default();
        Ok(Self {
            total: evaluation.total(),
            reachable,
            leaks,
            suppressed,
            scans: Scans::of(scope, &evaluation),
            caveats,
        })
    }
}
