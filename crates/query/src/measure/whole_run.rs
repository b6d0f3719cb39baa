//! Several sums over all of a profile's events, in one pass. A summary needs four, and decoding is most of each.

use heft_model::{Amount, Column, Flow, Position, Profile, SiteId, Total, for_each_total};

use crate::{Metric, Moment, Query};

type BySite = Column<SiteId, Amount>;

/// Each sum is handed out once, since it is large.
#[derive(Default)]
pub(crate) struct WholeRun {
    live: Option<BySite>,
    allocated: Option<BySite>,
    temporary: Option<BySite>,
}

impl WholeRun {
    /// Also returns all that each site has allocated or mapped. If the file is damaged, that lacks a part and there are
    /// no sums, so that measuring them gives the error.
    pub fn add_up(profile: &Profile) -> (Self, BySite) {
        // In the order of `Flow`. Nothing needs the unmaps.
        let mut by_flow = [Flow::Allocated, Flow::FreedYoung, Flow::FreedOld, Flow::Mapped]
            .map(|_| Column::filled(profile.sites.len(), Amount::default()));
        let add = |Total { site, flow, amount }: Total| {
            if let Some(by_site) = by_flow.get_mut(flow as usize) {
                by_site[site] += amount;
            }
        };
        let all = Position::default()..Position::before_segment(profile.segments.len());
        let is_whole = for_each_total(profile, all, |_| true, add).is_ok();

        let [mut allocated, mut temporary, mut live, mut requests] = by_flow;
        for site in profile.sites.ids() {
            requests[site] += allocated[site];
            live[site] = -live[site];
            live[site] += -temporary[site];
            live[site] += allocated[site];
            if profile.is_inherited(site) {
                (allocated[site], temporary[site]) = Default::default();
            }
        }
        let sums = Self { live: Some(live), allocated: Some(allocated), temporary: Some(temporary) };
        (if is_whole { sums } else { Self::default() }, requests)
    }

    /// Whether a query is of the whole run, and of one of these sums.
    pub fn answers(profile: &Profile, query: &Query) -> bool {
        let selection = &query.selection;
        let is_bounded = selection.from.or(selection.base).or(selection.early_end(profile)).is_some();
        let is_summed = match query.metric {
            Metric::Live => selection.at == Moment::End,
            metric => matches!(metric, Metric::Allocated | Metric::Temporary),
        };
        is_summed && !is_bounded && selection.born.is_none()
    }

    /// The sum that answers a query, if one does. The query's threads are still to be chosen.
    pub fn take(&mut self, profile: &Profile, query: &Query) -> Option<BySite> {
        match query.metric {
            _ if !Self::answers(profile, query) => None,
            Metric::Live => self.live.take(),
            Metric::Allocated => self.allocated.take(),
            Metric::Temporary => self.temporary.take(),
            _ => None,
        }
    }
}
