//! What a recording holds, and so which views of it can be offered.

use heft_model::FaultKind;

use super::Browse;
use crate::Metric;

pub struct Contents {
    pub metrics: Vec<Metric>,
    /// Those of which it has a fault.
    pub kinds: Vec<FaultKind>,
    pub has_rss: bool,
    pub has_allocation_rate: bool,
}

impl dyn Browse {
    pub fn contents(&self) -> Contents {
        let profile = self.profile();
        let has_kind = |kind: &FaultKind| profile.fault_groups.values().any(|group| group.kind == *kind);
        let holds = |metric: &Metric| metric.can_be_measured_in(profile);
        Contents {
            metrics: Metric::ALL.into_iter().filter(holds).collect(),
            kinds: FaultKind::ALL.into_iter().filter(has_kind).collect(),
            has_rss: profile.processes.values().any(|process| !process.rss.is_empty()),
            // A dump has only totals, which would all fall in one bar.
            has_allocation_rate: holds(&Metric::Allocated) && !profile.is_of_dumps(),
        }
    }
}
