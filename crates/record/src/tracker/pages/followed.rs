//! Following a process's pages between readings, by its faults and by the releases that hooks see.

use std::ops::Range;
use std::time::Duration;

use heft_model::{FaultKind, Rss, RssSample};

use super::model::{PageModel, Touch};
use super::page_tables::{State, page_size};
use super::reading::Reading;
use super::schedule::LEAST_CHANGE;
use crate::tracker::faults::SeenFault;

/// The time of a release is known only to this much.
const TICK: Duration = Duration::from_millis(1);
/// A fault in a file maps the cached pages around it, within a stretch of this many.
const FAULT_AROUND_PAGES: u64 = 16;
/// RSS is sampled ahead of time once it has gained one part in this many, so that a brief peak is noticed early.
const GAIN_PARTS: u64 = 200;
/// The model is far off if it differs from the kernel's count by one part in this many.
const DRIFT_PARTS: u64 = 10;
/// More releases than this during one reading are left for the next reading to find.
const MAX_RELEASES: usize = 1 << 12;

#[derive(Clone, Default)]
pub struct Followed {
    pub model: PageModel,
    /// It has all the pages: it began at an exec, or has been corrected since.
    pub is_whole: bool,
    /// When the routine reading began that has yet to correct it, and what has been given back since.
    reading_since: Option<Duration>,
    released: Vec<Range<u64>>,
    /// The ranges that threads are in the middle of remapping.
    moving: Vec<Range<u64>>,
    last_sample: RssSample,
    /// When the reading of that sample was over. A release before then may be in it, and must not count a second time.
    sampled_by: Duration,
    /// The anonymous bytes that have come and gone since that sample.
    gained: u64,
    lost: u64,
    /// What the merge has added since that sample, whenever it came. The merge may be far behind.
    merged: u64,
    /// The kernel's highest RSS, when that was last found to be a missed peak.
    noted_peak: u64,
    /// A peak between two samples, and a time by which it had passed.
    missed_peak: Option<RssSample>,
    pub last_fault: Duration,
}

impl Followed {
    pub fn new(is_whole: bool) -> Self {
        Self { is_whole, ..Self::default() }
    }

    /// A fork has its parent's touchers. Which of the pages it has, only a reading tells.
    pub fn forked(&self) -> Self {
        Self { model: self.model.clone(), ..Self::default() }
    }

    /// `may_copy` is false if no other process shares its pages, so that a write to one cannot bring a new page in.
    pub fn add_fault(&mut self, fault: &SeenFault, may_copy: bool) {
        let (page, before) = (page_size(), self.model.anonymous_bytes());
        let around = |size: u64| {
            let start = fault.address & !(size - 1);
            start.max(fault.region.start)..start.saturating_add(size).min(fault.region.end)
        };
        let size = fault.size.max(page).next_power_of_two();
        let is_during_reading = self.reading_since.is_some_and(|since| fault.end >= since);
        let touch = |state, replaces| Touch { state, toucher: fault.site, replaces, is_during_reading };
        let mut new_bytes = 0;
        match fault.kind {
            FaultKind::ZeroPage | FaultKind::Other => return,
            FaultKind::CopyOnWrite => self.model.touch(around(size), touch(State::Private, may_copy)),
            kind if fault.is_anonymous => {
                let state = if kind == FaultKind::HugePage { State::Huge } else { State::Private };
                self.model.touch(around(size), touch(state, true));
                new_bytes = size;
            }
            _ => {
                // Perf events do not say how many neighbours came in.
                let neighbours = if fault.size > page { State::Cached } else { State::Doubtful };
                self.model.touch(around(size.max(FAULT_AROUND_PAGES * page)), touch(neighbours, false));
                self.model.touch(around(page), touch(State::Cached, true));
            }
        }
        let new_bytes = new_bytes.max(self.model.anonymous_bytes().saturating_sub(before));
        self.merged += new_bytes;
        self.gained += if fault.end >= self.last_sample.time { new_bytes } else { 0 };
        self.last_fault = self.last_fault.max(fault.end);
    }

    /// A thread is about to remap a range. A reading may find the pages gone before the thread says where they went.
    pub fn begin_move(&mut self, range: Range<u64>) {
        if self.moving.len() < MAX_RELEASES {
            self.moving.push(range);
        }
    }

    /// Without a `new` range, the pages are given back.
    pub fn release(&mut self, old: Range<u64>, new: Option<Range<u64>>, time: Duration) {
        self.moving.retain(|range| range.start != old.start);
        let before = self.model.anonymous_bytes();
        let gone = new.as_ref().filter(|new| new.start == old.start).map_or(old.start, |new| new.end)..old.end;
        let has_moved = new.as_ref().is_some_and(|new| new.start != old.start);
        match new {
            Some(new) => self.model.remap(old, new),
            None => self.model.discard(old),
        }
        let had_pages = has_moved || self.model.anonymous_bytes() < before;
        if had_pages
            && self.reading_since.is_some_and(|since| time + TICK >= since)
            && self.released.len() < MAX_RELEASES
        {
            self.released.push(gone);
        }
        if time >= self.sampled_by {
            self.lost += before.saturating_sub(self.model.anonymous_bytes());
        }
    }

    pub fn begin_reading(&mut self, now: Duration) {
        (self.reading_since, self.released) = (Some(now), Vec::new());
    }

    /// Takes out of a routine reading what was given back while it was being taken, and has not been touched again.
    pub fn end_reading(&mut self, reading: &mut Reading) {
        self.reading_since = None;
        let mut released = std::mem::take(&mut self.released);
        released.sort_unstable_by_key(|range| (range.start, range.end));
        released.dedup();
        reading.remove(released.into_iter().flat_map(|range| self.model.holes(range)).collect());
    }

    pub fn correct(&mut self, reading: &Reading) {
        for range in self.moving.drain(..) {
            self.model.keep(range);
        }
        self.model.correct(reading.runs());
        self.is_whole = true;
    }

    pub fn wants_sample(&self) -> bool {
        self.merged > LEAST_CHANGE.max(self.last_sample.rss.total() / GAIN_PARTS)
    }

    /// `is_missed` says whether the snapshots lack the kernel's highest RSS. Returns whether pages seem to have gone
    /// without the model's knowledge.
    pub fn add_sample(&mut self, sample: RssSample, read_by: Duration, is_missed: bool) -> bool {
        let rss = sample.rss;
        self.note_highest(RssSample { time: read_by, rss }, is_missed);
        (self.last_sample, self.sampled_by) = (sample, read_by);
        (self.merged, self.gained, self.lost) = (0, 0, 0);
        self.model.anonymous_bytes() > rss.anonymous + LEAST_CHANGE + rss.anonymous / DRIFT_PARTS
    }

    /// Notes that a peak was missed, or that it had passed by an earlier time than was known.
    pub fn note_highest(&mut self, RssSample { rss, time }: RssSample, is_missed: bool) {
        if is_missed && rss.highest > self.noted_peak && rss.highest > rss.total() + LEAST_CHANGE {
            let anonymous = rss.highest.saturating_sub(rss.file + rss.shared);
            (self.noted_peak, self.missed_peak) =
                (rss.highest, Some(RssSample { time, rss: Rss { anonymous, ..rss } }));
        } else if let Some(peak) = self.missed_peak.as_mut().filter(|peak| peak.rss.highest <= rss.highest) {
            peak.time = peak.time.min(time);
        }
    }

    /// What the kernel's counts would be now, as far as the records have been read.
    pub fn expected_rss(&self) -> Rss {
        let last = self.last_sample.rss;
        let anonymous = if last.highest == 0 {
            self.model.anonymous_bytes()
        } else {
            (last.anonymous + self.gained).saturating_sub(self.lost)
        };
        Rss { anonymous, ..last }
    }

    /// Returns the counts at a missed peak, once, when the model has come as near to it as it will.
    pub fn take_missed_peak(&mut self, now: Duration) -> Option<Rss> {
        let modelled = self.model.anonymous_bytes();
        let peak = self.missed_peak.take_if(|peak| modelled >= peak.rss.anonymous || now >= peak.time)?.rss;
        (self.is_whole && modelled >= peak.anonymous - peak.anonymous / DRIFT_PARTS).then_some(peak)
    }

    pub fn has_missed_peak(&self) -> bool {
        self.missed_peak.is_some()
    }
}

#[cfg(test)]
mod tests {
    use heft_faults::Backing;
    use heft_model::SiteId;
    use heft_procfs::maps::Region;

    use super::super::page_tables::{Area, Run};
    use super::*;

    fn pages(range: Range<u64>) -> Range<u64> {
        range.start * page_size()..range.end * page_size()
    }

    fn touch(followed: &mut Followed, page: u64, end: Duration) {
        let (address, kind, site) = (page * page_size(), FaultKind::ZeroFill, SiteId(7));
        let fault = SeenFault { address, size: 0, kind, site, end, region: pages(0..100), is_anonymous: true };
        followed.add_fault(&fault, false);
    }

    fn reading(present: Range<u64>) -> Reading {
        let mut area = Area::new(Region { range: pages(0..100), ..Region::default() }, Backing::Anonymous, None);
        let Range { start, end } = pages(present);
        area.runs.push(Run { start, end, state: State::Private });
        let (threads, rss, kernel, time, stamp, cost) = Default::default();
        Reading { areas: vec![area], threads, rss, kernel, time, stamp, cost }
    }

    #[test]
    fn a_page_that_is_released_and_touched_again_just_before_a_reading_keeps_its_toucher() {
        let (mut followed, began) = (Followed::new(true), 10 * TICK);
        touch(&mut followed, 1, TICK);
        followed.begin_reading(began);
        followed.release(pages(0..4), None, began - TICK);
        touch(&mut followed, 2, began - TICK / 2);
        let mut reading = reading(1..3);
        followed.end_reading(&mut reading);
        followed.correct(&reading);
        assert_eq!(Vec::from_iter(reading.runs().map(|run| run.start..run.end)), [pages(2..3)]);
        assert_eq!(followed.model.touchers()(2 * page_size()), Some(SiteId(7)));
    }

    #[test]
    fn a_release_while_rss_is_being_read_is_not_taken_off_twice() {
        let mut followed = Followed::new(true);
        for page in 0..3 {
            touch(&mut followed, page, TICK);
        }
        let rss = Rss { anonymous: 2 * page_size(), highest: 3 * page_size(), ..Rss::default() };
        followed.add_sample(RssSample { time: 2 * TICK, rss }, 5 * TICK, false);
        followed.release(pages(0..1), None, 3 * TICK);
        followed.release(pages(1..2), None, 6 * TICK);
        assert_eq!(followed.expected_rss().anonymous, page_size());
    }

    #[test]
    fn a_page_that_a_reading_finds_moved_before_its_thread_says_so_keeps_its_toucher() {
        let mut followed = Followed::new(true);
        touch(&mut followed, 1, TICK);
        followed.begin_move(pages(0..4));
        followed.correct(&reading(51..52));
        followed.release(pages(0..4), Some(pages(50..54)), 2 * TICK);
        assert_eq!([1, 51].map(|page| followed.model.touchers()(page * page_size())), [None, Some(SiteId(7))]);
    }
}
