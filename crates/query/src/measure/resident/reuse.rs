//! Telling live blocks from freed memory, at a moment that has the RSS of a snapshot but another heap.
//!
//! An allocator keeps what is freed, so a snapshot from just after a peak has all of its pages and none of its blocks.
//! The events say which blocks were live.

use std::time::Duration;

use heft_model::{Amount, Category, Column, Detail, PageRow, Pages, Profile, SiteId};
use rustc_hash::FxHashMap;

use super::ProcessPages;
use super::series::{Family, TOLERANCE_PARTS};
use crate::measure::events::{self, Sum};
use crate::{Moment, QueryError, Selection};

/// A process is left as it is unless one part in this many of its pages changes from freed to live.
const LEAST_PARTS: u64 = 20;

fn is_own(row: &PageRow, category: Category) -> bool {
    row.category == category && row.sharable.is_none()
}

/// Returns the moment that the pages then stand for, if it has changed any. For a peak that is the peak of the heap.
pub fn restore_blocks(
    family: &Family<'_>,
    selection: &Selection,
    processes: &mut [ProcessPages],
) -> Result<Option<Duration>, QueryError> {
    let (profile, is_peak) = (family.profile, selection.at == Moment::Peak);
    let is_elsewhere = |pages: &ProcessPages| match selection.at {
        Moment::Time(time) => time >= profile.run.detail_from && time != pages.snapshot.time,
        at => at == Moment::Peak && profile.run.detail_from.is_zero(),
    };
    let may_change = |pages: &ProcessPages| {
        pages.facts.is_some() && is_elsewhere(pages) && pages.kept() > pages.resident() / LEAST_PARTS
    };
    if profile.why_lacking_heap().is_some() || !processes.iter().any(may_change) {
        return Ok(None);
    }
    let from = selection.from.filter(|_| is_peak);
    let heap = events::measure(profile, Sum::Heap, &Selection { from, base: None, ..selection.clone() })?;
    let was_as_large = |pages: &ProcessPages, time: Duration| {
        let anonymous = pages.facts.map_or(0, |facts| facts.rss.anonymous);
        family.most_anonymous(pages.snapshot.process, time) >= anonymous - anonymous / TOLERANCE_PARTS
    };
    let Some(time) = heap.time.filter(|&time| !is_peak || processes.iter().all(|pages| was_as_large(pages, time)))
    else {
        return Ok(None);
    };
    let mut has_changed = false;
    for pages in processes.iter_mut().filter(|pages| may_change(pages)) {
        has_changed |= pages.restore(profile, &heap.by_site, time);
    }
    Ok(has_changed.then_some(time))
}

impl ProcessPages {
    fn kept(&self) -> u64 {
        let rows = self.rows.iter().filter(|row| is_own(row, Category::Kept));
        rows.map(|row| row.pages.resident).fold(0, u64::saturating_add)
    }

    /// Gives each site the bytes that it had live, out of what the allocator kept.
    fn restore(&mut self, profile: &Profile, live: &Column<SiteId, Amount>, time: Duration) -> bool {
        let of_process = live.iter().filter(|&(site, _)| profile.process_of(site) == self.snapshot.process);
        let mut changes =
            FxHashMap::from_iter(of_process.map(|(site, amount)| (site, i128::from(amount.bytes.max(0)))));
        let (mut rows, mut gained) = (self.rows.clone(), 0_i128);
        for row in rows.iter().filter(|row| row.category == Category::Blocks) {
            *changes.entry(row.site).or_default() -= i128::from(row.pages.requested);
        }
        let mut apply = |pages: &mut Pages, change: i128| {
            let moved = |bytes: u64| (i128::from(bytes) + change).clamp(0, u64::MAX.into()) as u64;
            gained += i128::from(moved(pages.resident)) - i128::from(pages.resident);
            (pages.resident, pages.requested) = (moved(pages.resident), moved(pages.requested));
            pages.huge = pages.huge.min(pages.resident);
        };
        for row in rows.iter_mut().filter(|row| is_own(row, Category::Blocks)) {
            apply(&mut row.pages, changes.remove(&row.site).unwrap_or(0));
        }
        for (site, change) in changes.into_iter().filter(|&(_, change)| change > 0) {
            let mut row = PageRow::new(Category::Blocks, Detail::Site(site), site, Pages::default());
            apply(&mut row.pages, change);
            rows.push(row);
        }
        // Blocks that do not fit were not all in RAM, and nothing says which.
        let (kept, least) = (self.kept(), self.resident() / LEAST_PARTS);
        let Some(gained) = u64::try_from(gained).ok().filter(|gained| (least + 1..=kept).contains(gained)) else {
            return false;
        };
        let (mut to_take, mut left) = (gained, kept);
        for Pages { resident, huge, .. } in
            rows.iter_mut().filter(|row| is_own(row, Category::Kept)).map(|row| &mut row.pages)
        {
            let share = (u128::from(to_take) * u128::from(*resident)).checked_div(left.into()).unwrap_or(0) as u64;
            let share = share.min(*resident);
            (to_take, left) = (to_take.saturating_sub(share), left.saturating_sub(*resident));
            *resident -= share;
            *huge = (*huge).min(*resident);
        }
        (self.rows, self.estimated_at, self.changed) = (rows, Some(time), self.changed.max(gained));
        true
    }
}
