//! Sharing a process's pages out among those who hold them.
//!
//! Blocks and mappings are laid on the pages in whatever order they come, so nothing need be sorted. A sweep from the
//! top down then settles what is left of each page.

use std::ops::Range;
use std::path::{Path, PathBuf};

use heft_faults::Backing;
use heft_model::{Holder, Pages, Scale, SiteId};
use rustc_hash::FxHashMap;

use super::page_tables::{Area, State, page_size};
use crate::tracker::faults::{is_arena, is_stack};
use crate::tracker::heap::FrozenBlocks;
use crate::tracker::mappings::Mappings;
use crate::tracker::owners::{is_hefts_library, is_hefts_region};

/// What an allocator may add to a block: a header of this size, and one part in `ROUNDING_PARTS` to reach the next size
/// class. A page with no more left than that is full.
const HEADER: u64 = 24;
const ROUNDING_PARTS: u64 = 4;

pub struct Circumstances<'a> {
    pub scale: Scale,
    pub is_fork: bool,
    /// In order. `None` for a fork that ends too soon for them to be worked out.
    pub inherited: Option<&'a [Range<u64>]>,
    pub was_attached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item<P> {
    None,
    Site(SiteId),
    File(P),
}

/// A run of pages. `first` is the index of its first page in [`Account::uses`].
struct Span {
    range: Range<u64>,
    state: State,
    /// The share of it that is in huge pages, in 65,536ths. Only the total for a mapping is known.
    huge_share: u64,
    area: usize,
    first: usize,
}

/// What lies on one page.
#[derive(Clone, Copy, Default)]
struct Use {
    /// The bytes that have been given to someone.
    taken: u32,
    blocks: u32,
    /// The offset and site of its lowest block. A heap shrinks from the top, so that block keeps the free pages under it.
    lowest: Option<(u32, SiteId)>,
}

struct Account<'a> {
    page: u64,
    spans: Vec<Span>,
    uses: Vec<Use>,
    /// The parts of areas that were not searched, until a block or a mapping turns out to cover them.
    unsearched: Vec<(&'a Area, Range<u64>, Pages)>,
    rows: FxHashMap<(Holder, Item<&'a Path>), Pages>,
}

impl Span {
    fn pages(&self, bytes: u64) -> Pages {
        let huge = (bytes * self.huge_share) >> 16;
        match self.state {
            State::Private => Pages { resident: bytes, huge, ..Pages::default() },
            State::Shared => Pages { resident: bytes, shared: bytes, huge, ..Pages::default() },
            State::Swapped => Pages { swapped: bytes, ..Pages::default() },
        }
    }
}

/// The rows add up to the areas' pages. The unexplained one is always there.
pub fn account(
    areas: &[Area],
    blocks: FrozenBlocks,
    mappings: &Mappings,
    circumstances: &Circumstances<'_>,
) -> Vec<(Holder, Item<PathBuf>, Pages)> {
    let mut account = Account::new(areas);
    let is_sampled = circumstances.scale != Scale::Exact;
    blocks.visit(|address, block| {
        let pages = account.lay(
            address..address.saturating_add(block.size),
            Some(block.site).filter(|_| !is_sampled),
            !is_sampled,
        );
        let weight = circumstances.scale.weigh(block.size).bytes as f64 / block.size.max(1) as f64;
        account.add(Holder::Blocks, Item::Site(block.site), if is_sampled { scaled(pages, weight) } else { pages });
    });
    for (range, site) in mappings.own.iter() {
        let pages = account.lay(range, None, true);
        account.add(Holder::Mappings, Item::Site(site), pages);
    }
    account.sweep(areas, mappings, circumstances);
    if is_sampled {
        account.fit_estimates();
    }
    account.add(Holder::Unexplained, Item::None, Pages::default());
    let rows = account.rows.into_iter().map(|((holder, item), pages)| (holder, item, pages));
    let mut rows: Vec<_> = rows
        .filter(|&(holder, _, pages)| pages.resident + pages.swapped > 0 || holder == Holder::Unexplained)
        .collect();
    rows.sort_unstable_by_key(|&(holder, item, _)| (holder, item));
    let owned = |item: Item<&Path>| match item {
        Item::None => Item::None,
        Item::Site(site) => Item::Site(site),
        Item::File(path) => Item::File(path.into()),
    };
    rows.into_iter().map(|(holder, item, pages)| (holder, owned(item), pages)).collect()
}

fn scaled(pages: Pages, factor: f64) -> Pages {
    let [resident, shared, huge, swapped, requested] =
        [pages.resident, pages.shared, pages.huge, pages.swapped, pages.requested]
            .map(|bytes| (bytes as f64 * factor) as u64);
    Pages { resident, shared, huge, swapped, requested }
}

/// What an area's pages are, where no block and no mapping of the program's says otherwise.
fn plain_holder(area: &Area) -> Option<(Holder, Item<&Path>)> {
    let follows_variables = area
        .below
        .as_ref()
        .filter(|below| below.is_file() && below.protection & libc::PROT_WRITE != 0 && !below.is_shared);
    Some(match Backing::of(&area.region) {
        _ if is_hefts_region(&area.region) => (Holder::Heft, Item::None),
        Backing::Anonymous if area.region.path == Path::new("[heap]") => return None,
        Backing::Anonymous if area.has_guard_mark || is_stack(&area.region, area.below.as_ref()) => {
            (Holder::Stacks, Item::None)
        }
        Backing::Anonymous if is_hefts_library(&follows_variables?.path.to_string_lossy()) => {
            (Holder::Heft, Item::None)
        }
        Backing::Anonymous => (Holder::Files, Item::None),
        _ => (Holder::Files, Item::File(&area.region.path)),
    })
}

impl<'a> Account<'a> {
    fn new(areas: &'a [Area]) -> Self {
        let (page, mut spans, mut count) = (page_size(), Vec::new(), 0);
        // A huge page replaces one page table, whose entries take 8 bytes each.
        let huge_page = page * page / 8;
        for (index, area) in areas.iter().enumerate() {
            let whole = |start: u64, end: u64| {
                let start = start.next_multiple_of(huge_page).min(end);
                start..(end / huge_page * huge_page).max(start)
            };
            let resident = area.runs.iter().filter(|run| run.state != State::Swapped);
            let may_be_huge: u64 =
                resident.map(|run| whole(run.start, run.end)).map(|range| range.end - range.start).sum();
            let share = (area.pages.huge.min(may_be_huge) << 16).checked_div(may_be_huge).unwrap_or(0);
            for run in &area.runs {
                let middle = if share == 0 { run.end..run.end } else { whole(run.start, run.end) };
                let parts = [(run.start..middle.start, 0), (middle.clone(), share), (middle.end..run.end, 0)];
                for (range, huge_share) in parts.into_iter().filter(|(range, _)| !range.is_empty()) {
                    let first = count;
                    count += ((range.end - range.start) / page) as usize;
                    spans.push(Span { range, state: run.state, huge_share, area: index, first });
                }
            }
        }
        let unsearched =
            areas.iter().filter_map(|area| area.unsearched.clone().map(|(range, pages)| (area, range, pages)));
        Self {
            page,
            spans,
            uses: vec![Use::default(); count],
            unsearched: unsearched.collect(),
            rows: FxHashMap::default(),
        }
    }

    fn add(&mut self, holder: Holder, item: Item<&'a Path>, pages: Pages) {
        *self.rows.entry((holder, item)).or_default() += pages;
    }

    /// Returns the pages that lie in a range. If it `takes` them, no one else gets those bytes.
    fn lay(&mut self, range: Range<u64>, block_site: Option<SiteId>, takes: bool) -> Pages {
        let mut sum = Pages { requested: range.end - range.start, ..Pages::default() };
        let first = self.spans.partition_point(|span| span.range.end <= range.start);
        let shift = self.page.trailing_zeros();
        for span in self.spans[first..].iter().take_while(|span| span.range.start < range.end) {
            let (mut at, end, mut bytes) = (range.start.max(span.range.start), range.end.min(span.range.end), 0);
            while at < end {
                let next = ((at | (self.page - 1)) + 1).min(end);
                let on_page = &mut self.uses[span.first + ((at - span.range.start) >> shift) as usize];
                let part = (next - at).min(self.page - u64::from(on_page.taken));
                on_page.taken += if takes { part as u32 } else { 0 };
                if let Some(place) = block_site.map(|site| ((at & (self.page - 1)) as u32, site)) {
                    on_page.blocks += 1;
                    on_page.lowest = Some(on_page.lowest.map_or(place, |lowest| lowest.min(place)));
                }
                (at, bytes) = (next, bytes + part);
            }
            sum += span.pages(bytes);
        }
        // An allocator's header may come before a block, and the block may end within its last page.
        let covers = |part: &Range<u64>| range.start <= part.start && part.end <= range.end.saturating_add(self.page);
        if takes && let Some(index) = self.unsearched.iter().position(|(_, part, _)| covers(part)) {
            sum += self.unsearched.swap_remove(index).2;
        }
        sum
    }

    /// Gives away what the blocks and mappings have left of each page.
    fn sweep(&mut self, areas: &'a [Area], mappings: &Mappings, circumstances: &Circumstances<'_>) {
        let (spans, uses) = (std::mem::take(&mut self.spans), std::mem::take(&mut self.uses));
        let pages_of =
            |span: &Span| &uses[span.first..][..((span.range.end - span.range.start) / page_size()) as usize];
        let whole = areas.iter().filter(|area| area.runs.is_empty() && area.unsearched.is_none());
        let unsearched = std::mem::take(&mut self.unsearched).into_iter().map(|(area, _, pages)| (area, pages));
        for (area, pages) in whole.map(|area| (area, area.pages)).chain(unsearched) {
            let (holder, item) = plain_holder(area).unwrap_or((Holder::Unexplained, Item::None));
            self.add(holder, item, pages);
        }
        for spans in spans.chunk_by(|a, b| a.area == b.area) {
            let area = &areas[spans[0].area];
            let has_blocks = spans.iter().flat_map(pages_of).any(|on_page| on_page.blocks > 0);
            let is_heap = has_blocks
                || area.region.path == Path::new("[heap]")
                || is_arena(&area.region)
                || circumstances.scale != Scale::Exact;
            let (plain, mut pinner) = (plain_holder(area), None);
            for span in spans.iter().rev() {
                for (number, on_page) in pages_of(span).iter().enumerate().rev() {
                    pinner = on_page.lowest.map(|(_, site)| site).or(pinner);
                    let (address, left) =
                        (span.range.start + number as u64 * self.page, self.page - u64::from(on_page.taken));
                    if left == 0 {
                        continue;
                    }
                    let is_allocators = on_page.blocks > 0 || mappings.allocators.holding(address).is_some();
                    let is_inherited = |ranges: &[Range<u64>]| {
                        let next = ranges.get(ranges.partition_point(|range| range.end <= address));
                        span.state == State::Shared || next.is_some_and(|range| range.start <= address)
                    };
                    let is_full =
                        left <= u64::from(on_page.blocks) * HEADER + u64::from(on_page.taken) / ROUNDING_PARTS;
                    let (holder, item) = match plain.filter(|_| !is_allocators) {
                        Some(plain) => plain,
                        None if is_full => (Holder::Overhead, Item::None),
                        None if circumstances.is_fork && circumstances.inherited.is_none_or(is_inherited) => {
                            (Holder::Inherited, Item::None)
                        }
                        None if circumstances.was_attached => (Holder::Earlier, Item::None),
                        None if is_allocators || is_heap => (Holder::Kept, pinner.map_or(Item::None, Item::Site)),
                        None => (Holder::Unexplained, Item::None),
                    };
                    self.add(holder, item, span.pages(left));
                }
            }
        }
    }

    /// Sampled blocks stand for others that were not seen, so their pages come out of what is left of the heap.
    fn fit_estimates(&mut self) {
        let is_estimate = |holder: Holder| holder == Holder::Blocks;
        let is_pool = |holder: Holder| matches!(holder, Holder::Kept | Holder::Earlier | Holder::Inherited);
        let sum = |is_wanted: &dyn Fn(Holder) -> bool| -> u64 {
            self.rows.iter().filter(|((holder, _), _)| is_wanted(*holder)).map(|(_, pages)| pages.resident).sum()
        };
        let (estimated, pool) = (sum(&is_estimate) as f64, sum(&is_pool) as f64);
        let fitting = estimated.min(pool);
        for (&(holder, _), pages) in &mut self.rows {
            if is_estimate(holder) && estimated > pool {
                *pages = Pages { requested: pages.requested, ..scaled(*pages, fitting / estimated) };
            } else if is_pool(holder) && pool > 0.0 {
                *pages = scaled(*pages, 1.0 - fitting / pool);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use heft_procfs::maps::Region;

    use super::super::page_tables::Run;
    use super::*;
    use crate::tracker::heap::Blocks;

    const SITE: SiteId = SiteId(7);

    /// An anonymous area from page 16 on, whose first four pages are resident.
    fn area(pages: u64, path: &str) -> Area {
        let (start, page) = (16 * page_size(), page_size());
        let region = Region { range: start..start + pages * page, path: path.into(), ..Region::default() };
        let runs = vec![Run { start, end: start + 4 * page, state: State::Private }];
        Area { region, runs, pages: Pages { resident: 4 * page, ..Pages::default() }, ..Area::default() }
    }

    /// The resident pages of each row, with a mapping of the program's own at these pages.
    fn rows(area: Area, mapped: Range<u64>) -> Vec<(Holder, u64)> {
        let (mut mappings, page) = (Mappings::default(), page_size());
        mappings.own.replace(mapped.start * page..mapped.end * page, Some(SITE), |_| ());
        let circumstances = Circumstances { scale: Scale::Exact, is_fork: false, inherited: None, was_attached: false };
        let rows = account(&[area], Blocks::default().freeze(), &mappings, &circumstances).into_iter();
        rows.map(|(holder, _, pages)| (holder, pages.resident / page)).filter(|&(_, pages)| pages > 0).collect()
    }

    #[test]
    fn what_no_one_holds_goes_by_the_kind_of_its_mapping() {
        assert_eq!(rows(area(4, "[heap]"), 0..0), [(Holder::Kept, 4)]);
        assert_eq!(rows(Area { has_guard_mark: true, ..area(4, "") }, 0..0), [(Holder::Stacks, 4)]);
        assert_eq!(rows(area(4, ""), 16..17), [(Holder::Mappings, 1), (Holder::Unexplained, 3)]);
    }

    #[test]
    fn pages_that_were_not_searched_for_go_only_to_a_mapping_that_covers_them_all() {
        let pages = Pages { resident: 5 * page_size(), ..Pages::default() };
        let vast = || Area { unsearched: Some((50 * page_size()..116 * page_size(), pages)), ..area(100, "") };
        assert_eq!(rows(vast(), 16..116), [(Holder::Mappings, 9)]);
        assert_eq!(rows(vast(), 16..80), [(Holder::Mappings, 4), (Holder::Unexplained, 5)]);
    }
}
