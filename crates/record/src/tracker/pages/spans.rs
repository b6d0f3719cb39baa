//! A reading's runs of pages in one list, each with the name by which other processes would know its pages.

use std::ops::Range;

use heft_faults::Backing;
use heft_model::{Pages, SharablePages};
use rustc_hash::FxHashMap;

use super::classify::object_of;
use super::page_tables::{Area, Run, State, page_size};

/// Huge pages are shared out in parts of this many bits.
const SHARE_BITS: u32 = 16;

pub struct Span {
    pub range: Range<u64>,
    pub state: State,
    /// The share of it that is in huge pages. Only the total for a mapping is known.
    huge_share: u64,
    pub area: usize,
    /// The number of its first page, among all the spans'.
    pub first: usize,
    /// An index into [`Spans::sharable`].
    pub sharable: Option<u32>,
}

#[derive(Default)]
pub struct Spans {
    /// In order of address.
    pub spans: Vec<Span>,
    pub page_count: usize,
    pub sharable: Vec<SharablePages>,
}

impl Span {
    /// So many of its bytes.
    #[inline]
    pub fn pages(&self, bytes: u64) -> Pages {
        if self.state == State::Swapped {
            return Pages { swapped: bytes, ..Pages::default() };
        }
        let (shared, huge) = (if self.state.is_shared() { bytes } else { 0 }, (bytes * self.huge_share) >> SHARE_BITS);
        Pages { resident: bytes, shared, huge, ..Pages::default() }
    }
}

impl Spans {
    pub fn new(areas: &[Area]) -> Self {
        let (mut all, mut objects, page) = (Self::default(), FxHashMap::default(), page_size());
        // A huge page replaces one page table, whose entries take 8 bytes each.
        let huge_page = page * page / 8;
        let whole = |run: &Run| {
            let start = run.start.next_multiple_of(huge_page).min(run.end);
            start..(run.end / huge_page * huge_page).max(start)
        };
        for (index, area) in areas.iter().enumerate() {
            let resident = area.runs.iter().filter(|run| run.state != State::Swapped);
            let may_be_huge: u64 = resident.map(whole).map(|range| range.end - range.start).sum();
            let share = (area.usage.huge.min(may_be_huge) << SHARE_BITS).checked_div(may_be_huge).unwrap_or(0);
            let (forked, cached) = (all.add_forked(area), all.add_cached(area, &mut objects));
            for run in &area.runs {
                let (state, middle) = (run.state, if share == 0 { run.end..run.end } else { whole(run) });
                let sharable = if state.is_cached() { cached } else { forked.filter(|_| state == State::Forked) };
                let parts = [(run.start..middle.start, 0), (middle.clone(), share), (middle.end..run.end, 0)];
                for (range, huge_share) in parts.into_iter().filter(|(range, _)| !range.is_empty()) {
                    let first = all.page_count;
                    all.page_count += ((range.end - range.start) / page) as usize;
                    all.spans.push(Span { range, state, huge_share, area: index, first, sharable });
                }
            }
        }
        all
    }

    fn push(&mut self, pages: SharablePages) -> u32 {
        self.sharable.push(pages);
        self.sharable.len() as u32 - 1
    }

    fn add_forked(&mut self, area: &Area) -> Option<u32> {
        let forked = area.runs.iter().filter(|run| run.state == State::Forked);
        let runs = Vec::from_iter(forked.map(|run| run.start..run.end));
        // In a file's mapping, the kernel's figure has the file's pages too.
        let private = area.usage.resident.saturating_sub(area.usage.shared);
        let proportional =
            if area.backing == Backing::Anonymous { area.usage.proportional.saturating_sub(private) } else { 0 };
        (!runs.is_empty()).then(|| self.push(SharablePages { object: SharablePages::FORKED, runs, proportional }))
    }

    /// All the mappings of one file share an entry.
    fn add_cached(&mut self, area: &Area, objects: &mut FxHashMap<u64, u32>) -> Option<u32> {
        let mut cached = area.runs.iter().filter(|run| run.state.is_cached()).peekable();
        let object = cached.peek().map(|_| object_of(area))?;
        let index = *objects.entry(object).or_insert_with(|| self.push(SharablePages { object, ..Default::default() }));
        let offset = |address: u64| (address - area.region.range.start).saturating_add(area.region.offset);
        let runs = &mut self.sharable[index as usize].runs;
        for run in cached {
            match runs.last_mut().filter(|last| last.end == offset(run.start)) {
                Some(last) => last.end = offset(run.end),
                None => runs.push(offset(run.start)..offset(run.end)),
            }
        }
        Some(index)
    }
}
