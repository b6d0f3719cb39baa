//! The model of one process's pages: which are in RAM, and whose fault brought each in.
//!
//! Faults add to it, the releases that hooks see take from it, and each reading of the page tables corrects it. A page
//! takes six bytes, and addresses without one take none. A copy shares the zones, so a fork or a snapshot costs little.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use heft_model::SiteId;

use super::page_tables::{Run, State, page_size};

const ZONE_BITS: u32 = 12;
const ZONE_PAGES: u64 = 1 << ZONE_BITS;
/// A key is a page's place in its zone, above these bits: [`IS_NEW`], and its [`State`].
const FLAG_BITS: u32 = 4;
/// It was touched after a reading began, so that reading may lack it.
const IS_NEW: u16 = 8;
const STATE_MASK: u16 = 7;
const NO_TOUCHER: SiteId = SiteId(u32::MAX);

/// The pages in 16 MiB of addresses, or more where pages are larger. Both columns are in order of address.
#[derive(Clone, Default)]
struct Zone {
    keys: Vec<u16>,
    touchers: Vec<SiteId>,
}

#[derive(Clone, Default)]
pub struct PageModel {
    zones: BTreeMap<u64, Arc<Zone>>,
    /// How many of the pages count towards the kernel's `RssAnon`.
    anonymous_pages: u64,
}

/// What a fault does to a page.
#[derive(Clone, Copy)]
pub struct Touch {
    pub state: State,
    pub toucher: SiteId,
    /// Otherwise a page that is there already keeps its toucher.
    pub replaces: bool,
    pub is_during_reading: bool,
}

fn key_of(page: u64, state: State) -> u16 {
    ((page % ZONE_PAGES) as u16) << FLAG_BITS | state as u16
}

fn place_of(key: u16) -> u64 {
    (key >> FLAG_BITS).into()
}

fn state_of(key: u16) -> State {
    State::ALL[usize::from(key & STATE_MASK)]
}

fn zone_numbers(pages: &Range<u64>) -> Range<u64> {
    pages.start >> ZONE_BITS..pages.end.div_ceil(ZONE_PAGES)
}

fn count_anonymous(keys: &[u16]) -> u64 {
    keys.iter().filter(|&&key| state_of(key).is_anonymous()).count() as u64
}

/// The numbers of the pages that lie wholly in a range.
fn pages_in(range: &Range<u64>) -> Range<u64> {
    range.start.div_ceil(page_size())..(range.end / page_size()).max(range.start.div_ceil(page_size()))
}

impl Zone {
    /// The index of a place, or where it belongs.
    fn find(&self, place: u64) -> Result<usize, usize> {
        match self.keys.get(place as usize) {
            Some(&key) if place_of(key) == place => Ok(place as usize),
            _ if self.keys.last().is_none_or(|&last| place_of(last) < place) => Err(self.keys.len()),
            _ => self.keys.binary_search_by_key(&place, |&key| place_of(key)),
        }
    }

    /// The indices of some pages, in the zone with this number.
    fn indices(&self, number: u64, pages: &Range<u64>) -> Range<usize> {
        let index = |page: u64| self.keys.partition_point(|&key| number * ZONE_PAGES + place_of(key) < page);
        index(pages.start)..index(pages.end)
    }

    fn push(&mut self, key: u16, toucher: SiteId) {
        self.keys.push(key);
        self.touchers.push(toucher);
    }

    /// The zone with the keys that a reading found, and with the pages that are too new for it.
    fn corrected(&self, found: &[u16]) -> Self {
        let (mut zone, mut old) = (Self::default(), self.keys.iter().zip(&self.touchers).peekable());
        zone.keys.reserve_exact(found.len());
        zone.touchers.reserve_exact(found.len());
        for next in found.iter().copied().map(Some).chain([None]) {
            let place = next.map_or(ZONE_PAGES, place_of);
            while let Some((&key, &toucher)) = old.next_if(|(key, _)| place_of(**key) < place) {
                if key & IS_NEW != 0 {
                    zone.push(key & !IS_NEW, toucher);
                }
            }
            let Some(next) = next else { break };
            match old.next_if(|(key, _)| place_of(**key) == place) {
                // A reading does not say which pages are huge.
                Some((&key, &toucher)) if (state_of(key), state_of(next)) == (State::Huge, State::Private) => {
                    zone.push(key & !IS_NEW, toucher);
                }
                Some((&key, &toucher)) if key & IS_NEW != 0 && state_of(key).is_anonymous() => {
                    zone.push(key & !IS_NEW, toucher);
                }
                old => zone.push(next, old.map_or(NO_TOUCHER, |(_, &toucher)| toucher)),
            }
        }
        zone
    }
}

impl PageModel {
    pub fn anonymous_bytes(&self) -> u64 {
        self.anonymous_pages * page_size()
    }

    pub fn touch(&mut self, range: Range<u64>, touch: Touch) {
        let pages = pages_in(&range);
        for number in zone_numbers(&pages) {
            let zone = Arc::make_mut(self.zones.entry(number).or_default());
            for page in pages.start.max(number * ZONE_PAGES)..pages.end.min((number + 1) * ZONE_PAGES) {
                let key = key_of(page, touch.state) | if touch.is_during_reading { IS_NEW } else { 0 };
                match zone.find(page % ZONE_PAGES) {
                    Err(index) => {
                        zone.keys.insert(index, key);
                        zone.touchers.insert(index, touch.toucher);
                    }
                    // The neighbours of a file's page come in with it only if they are not there yet.
                    Ok(_) if !touch.replaces && !touch.state.is_anonymous() => continue,
                    Ok(index) => {
                        self.anonymous_pages -= u64::from(state_of(zone.keys[index]).is_anonymous());
                        zone.keys[index] = key;
                        if touch.replaces || zone.touchers[index] == NO_TOUCHER {
                            zone.touchers[index] = touch.toucher;
                        }
                    }
                }
                self.anonymous_pages += u64::from(touch.state.is_anonymous());
            }
        }
    }

    fn zones_of(&self, pages: &Range<u64>) -> impl Iterator<Item = (u64, &Zone)> {
        self.zones.range(zone_numbers(pages)).map(|(&number, zone)| (number, &**zone))
    }

    /// Drops the pages that lie wholly in a range.
    pub fn discard(&mut self, range: Range<u64>) {
        let pages = pages_in(&range);
        let parts = Vec::from_iter(self.zones_of(&pages).map(|(number, zone)| (number, zone.indices(number, &pages))));
        for (number, indices) in parts.into_iter().filter(|(_, indices)| !indices.is_empty()) {
            let Some(zone) = self.zones.get_mut(&number) else { continue };
            self.anonymous_pages -= count_anonymous(&zone.keys[indices.clone()]);
            if indices.len() == zone.keys.len() {
                self.zones.remove(&number);
            } else {
                let zone = Arc::make_mut(zone);
                zone.keys.drain(indices.clone());
                zone.touchers.drain(indices);
            }
        }
    }

    /// Lets the pages of a range outlast the next reading, even if that lacks them.
    pub fn keep(&mut self, range: Range<u64>) {
        let pages = pages_in(&range);
        for (&number, zone) in self.zones.range_mut(zone_numbers(&pages)) {
            let indices = zone.indices(number, &pages);
            for key in &mut Arc::make_mut(zone).keys[indices] {
                *key |= IS_NEW;
            }
        }
    }

    /// The parts of a range that have no pages, in order.
    pub fn holes(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (pages, page) = (pages_in(&range), page_size());
        let present = self.zones_of(&pages).flat_map(|(number, zone)| {
            zone.keys[zone.indices(number, &pages)].iter().map(move |&key| number * ZONE_PAGES + place_of(key))
        });
        let mut start = pages.start;
        let holes = present.chain([pages.end]).map(|end| std::mem::replace(&mut start, end + 1)..end);
        holes.filter(|hole| !hole.is_empty()).map(|hole| hole.start * page..hole.end * page).collect()
    }

    /// As `mremap` does. Pages that do not fit are dropped.
    pub fn remap(&mut self, old: Range<u64>, new: Range<u64>) {
        if old.start == new.start {
            return self.discard(new.end..old.end);
        }
        let (before, page) = (self.clone(), page_size());
        self.discard(old.clone());
        let kept = pages_in(&(old.start..old.end.min(old.start.saturating_add(new.end - new.start))));
        for (number, zone) in before.zones_of(&kept) {
            for index in zone.indices(number, &kept) {
                let key = zone.keys[index];
                let start = ((number * ZONE_PAGES + place_of(key)) * page - old.start).saturating_add(new.start);
                let (state, toucher) = (state_of(key), zone.touchers[index]);
                let touch = Touch { state, toucher, replaces: true, is_during_reading: true };
                self.touch(start..start.saturating_add(page), touch);
            }
        }
    }

    /// Makes the model agree with a reading, whose runs come in order of address.
    pub fn correct(&mut self, runs: impl Iterator<Item = Run>) {
        let mut old = std::mem::take(self).zones;
        let (mut number, mut found) = (0, Vec::with_capacity(ZONE_PAGES as usize));
        for run in runs {
            let Range { mut start, end } = pages_in(&(run.start..run.end));
            while start < end {
                if start >> ZONE_BITS != number {
                    self.correct_zone(number, old.remove(&number), &found);
                    number = start >> ZONE_BITS;
                    found.clear();
                }
                let stop = end.min((number + 1) * ZONE_PAGES);
                found.extend((start..stop).map(|page| key_of(page, run.state)));
                start = stop;
            }
        }
        self.correct_zone(number, old.remove(&number), &found);
        for (number, zone) in old {
            self.correct_zone(number, Some(zone), &[]);
        }
    }

    fn correct_zone(&mut self, number: u64, old: Option<Arc<Zone>>, found: &[u16]) {
        let old = old.unwrap_or_default();
        let zone = if old.keys == found { old } else { old.corrected(found).into() };
        if !zone.keys.is_empty() {
            self.anonymous_pages += count_anonymous(&zone.keys);
            self.zones.insert(number, zone);
        }
    }

    /// The pages that are known to be there, in order of address.
    pub fn runs(&self) -> Vec<Run> {
        let (mut runs, page) = (Vec::new(), page_size());
        for (&number, zone) in &self.zones {
            for &key in zone.keys.iter().filter(|&&key| state_of(key) != State::Doubtful) {
                let start = (number * ZONE_PAGES + place_of(key)) * page;
                Run { start, end: start + page, state: state_of(key) }.add_to(&mut runs);
            }
        }
        runs
    }

    /// A function from an address to its page's toucher, which is fastest for neighbouring addresses.
    pub fn touchers(&self) -> impl FnMut(u64) -> Option<SiteId> {
        let (shift, mut last) = (page_size().trailing_zeros(), (u64::MAX, None));
        move |address| {
            let page = address >> shift;
            if last.0 != page >> ZONE_BITS {
                last = (page >> ZONE_BITS, self.zones.get(&(page >> ZONE_BITS)));
            }
            let zone = last.1?;
            Some(zone.touchers[zone.find(page % ZONE_PAGES).ok()?]).filter(|&toucher| toucher != NO_TOUCHER)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The pages of the tests straddle two zones.
    const FIRST: u64 = ZONE_PAGES - 20;

    fn range(start: u64, length: u64) -> Range<u64> {
        (FIRST + start) * page_size()..(FIRST + start + length) * page_size()
    }

    fn touch(toucher: u32, is_during_reading: bool) -> Touch {
        Touch { state: State::Private, toucher: SiteId(toucher), replaces: true, is_during_reading }
    }

    fn touchers(model: &PageModel, count: u64) -> Vec<Option<u32>> {
        let mut find = model.touchers();
        (0..count).map(|page| find(range(page, 1).start).map(|site| site.0)).collect()
    }

    proptest! {
        #[test]
        fn it_follows_touches_discards_and_remaps(steps in prop::collection::vec((0..3, 0..40_u64, 0..10_u64, 0..40_u64), 0..40)) {
            let (mut model, mut pages) = (PageModel::default(), vec![None; 50]);
            for (number, (what, start, length, target)) in (0..).zip(steps) {
                let (copy, before, part) = (model.clone(), pages.clone(), start as usize..(start + length) as usize);
                pages[part.clone()].fill((what == 0).then_some(number));
                match what {
                    0 => model.touch(range(start, length), touch(number, false)),
                    1 => model.discard(range(start, length)),
                    _ => {
                        model.remap(range(start, length), range(target, length));
                        for (to, from) in pages[target as usize..].iter_mut().zip(&before[part]) {
                            *to = from.or(*to);
                        }
                    }
                }
                prop_assert_eq!((touchers(&model, 50), touchers(&copy, 50)), (pages.clone(), before));
                prop_assert_eq!(model.anonymous_pages, pages.iter().flatten().count() as u64);
            }
        }
    }

    #[test]
    fn a_reading_drops_what_has_gone_and_adds_what_was_not_seen_but_keeps_what_is_too_new_for_it() {
        let mut model = PageModel::default();
        model.touch(range(0, 2), touch(1, false));
        model.touch(range(30, 1), touch(2, true));
        let Range { start, end } = range(1, 2);
        let found = Run { start, end, state: State::Private };
        model.correct([found].into_iter());
        let now = touchers(&model, 31);
        assert_eq!(([now[0], now[1], now[2], now[30]], model.anonymous_pages), ([None, Some(1), None, Some(2)], 3));
        model.correct([found].into_iter());
        assert_eq!(model.runs(), [found]);
    }

    #[test]
    fn a_page_takes_six_bytes_and_a_reserved_one_none() {
        let mut model = PageModel::default();
        for page in (0..4 * ZONE_PAGES).rev() {
            model.touch(page * page_size()..(page + 1) * page_size(), touch(1, false));
        }
        model.discard(4 * ZONE_PAGES * page_size()..1 << 46);
        let bytes = |zone: &Arc<Zone>| zone.keys.capacity() * 2 + zone.touchers.capacity() * size_of::<SiteId>();
        assert_eq!(model.zones.values().map(bytes).sum::<usize>() as u64, 6 * 4 * ZONE_PAGES);
    }
}
