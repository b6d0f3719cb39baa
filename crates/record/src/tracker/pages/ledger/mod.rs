//! Sharing a process's pages out among those who hold them.
//!
//! Blocks and mappings are laid on the pages in whatever order they come, so nothing need be sorted. A sweep from the
//! top down then settles what is left of each page.

use std::ops::Range;
use std::path::{Path, PathBuf};

use heft_faults::Backing;
use heft_model::{Category, Pages, Scale, SharablePages, SiteId};
use rustc_hash::FxHashMap;

use super::classify::{given_name, is_main_heap, is_main_stack, plain_category, stack_tops};
use super::model::PageModel;
use super::page_tables::{Area, State, page_size};
use super::reading::Reading;
use super::spans::{Span, Spans};
use super::tally::{Row, Tally};
use super::uses::{HEADER, ROUNDING_PARTS, Uses};
use crate::tracker::heap::{FrozenBlocks, MAPPED_CHUNK};
use crate::tracker::mappings::Mappings;

/// Small blocks are added up for this many sites at a time.
const SUMMED_SITES: usize = 64;

/// What the recorder knows of a process at the moment of a reading.
#[derive(Default)]
pub struct Knowledge {
    /// `None` for a program that heft's library is not in.
    pub blocks: Option<FrozenBlocks>,
    pub mappings: Mappings,
    /// Those of the processes that it is a fork of, the nearest first.
    pub ancestors_mappings: Vec<Mappings>,
    /// What `malloc_usable_size` has told the program, in order.
    pub usable_sizes: Vec<u64>,
    /// `None` if no faults are traced.
    pub model: Option<PageModel>,
    pub was_attached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    None,
    Site(SiteId),
    /// An index into [`Ledger::names`].
    Name(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub category: Category,
    pub item: Item,
    /// Whom a table charges, if that is not the item's site.
    pub toucher: Option<SiteId>,
    pub sharable: Option<u32>,
}

pub struct Ledger {
    /// They add up to the areas' pages.
    pub rows: Vec<Row>,
    /// Resident bytes. The category says what a page without a toucher is.
    pub by_toucher: Vec<(Key, u64)>,
    pub sharable: Vec<SharablePages>,
    pub names: Vec<PathBuf>,
}

struct Account<'a> {
    page: u64,
    reading: &'a Reading,
    spans: &'a [Span],
    uses: Uses,
    /// By area: whether it has blocks that are too small for a mapping of their own, and so is a heap.
    has_small_blocks: Vec<bool>,
    /// The parts of areas that were not searched, until a block or a mapping turns out to cover them.
    unsearched: Vec<(&'a Area, Range<u64>, Pages)>,
    tally: Tally,
    /// The span of the last block, which is likely to be that of the next.
    last_span: usize,
    /// By the low bits of their sites.
    small_blocks: [SmallBlocks; SUMMED_SITES],
    by_toucher: FxHashMap<Key, u64>,
    names: FxHashMap<&'a Path, u32>,
}

/// Some blocks of one site in one span, which have not been added to their row yet.
#[derive(Clone, Copy, Default)]
struct SmallBlocks {
    site: SiteId,
    span: u32,
    bytes: u64,
    requested: u64,
}

/// What a range of addresses is laid on the pages as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claim {
    Block,
    /// It stands for blocks that were not seen, so it takes no bytes from others.
    Sample,
    Mapping,
}

/// What decides the category of a page's unclaimed bytes.
struct Circumstances<'a> {
    knowledge: &'a Knowledge,
    has_heap: bool,
    /// A Go program may load heft's library and never call `malloc`, and its arenas look like glibc's.
    uses_malloc: bool,
    is_sampled: bool,
    /// In order. `None` for a fork that ends too soon for them to be worked out.
    inherited: Option<&'a [Range<u64>]>,
}

impl Key {
    pub fn new(category: Category, item: Item) -> Self {
        Self { category, item, toucher: None, sharable: None }
    }
}

/// `inherited` has the addresses of what a fork inherited, if they are known.
pub fn account(reading: &Reading, mut knowledge: Knowledge, scale: Scale, inherited: Option<&[Range<u64>]>) -> Ledger {
    let Spans { spans, page_count, sharable } = Spans::new(&reading.areas);
    let mut account = Account::new(reading, &spans, page_count);
    let (has_heap, is_sampled) = (knowledge.blocks.is_some(), scale != Scale::Exact);
    let mut uses_malloc = has_heap && reading.areas.iter().any(is_main_heap);
    if let Some(blocks) = knowledge.blocks.take() {
        blocks.visit(|address, block| {
            uses_malloc = true;
            let (claim, weight) = match is_sampled {
                true => (Claim::Sample, scale.weigh(block.size).bytes as f64 / block.size.max(1) as f64),
                false => (Claim::Block, 1.0),
            };
            let range = address..address.saturating_add(usable_size(block.size, &knowledge.usable_sizes));
            if is_sampled || !account.lay_small_block(&range, block.size, block.site) {
                account.lay(range, block.size, block.site, claim, weight);
            }
        });
        account.flush_small_blocks();
    }
    for (range, site) in knowledge.mappings.own.iter() {
        account.lay(range.clone(), range.end - range.start, site, Claim::Mapping, 1.0);
    }
    account.sweep(&Circumstances { knowledge: &knowledge, has_heap, uses_malloc, is_sampled, inherited });
    if is_sampled {
        account.fit_estimates();
    }
    account.finish(sharable)
}

/// The size that the program was told it may use, if it has asked about blocks of about this size.
#[inline]
fn usable_size(size: u64, told: &[u64]) -> u64 {
    let next = told.get(told.partition_point(|&usable| usable < size));
    next.copied().filter(|usable| usable - size <= HEADER + size / ROUNDING_PARTS).unwrap_or(size)
}

fn scaled(pages: Pages, factor: f64) -> Pages {
    let [resident, shared, huge, swapped, requested] =
        [pages.resident, pages.shared, pages.huge, pages.swapped, pages.requested]
            .map(|bytes| (bytes as f64 * factor) as u64);
    Pages { resident, shared, huge, swapped, requested }
}

impl<'a> Account<'a> {
    fn new(reading: &'a Reading, spans: &'a [Span], page_count: usize) -> Self {
        let unsearched = |area: &'a Area| area.unsearched.clone().map(|(range, pages)| (area, range, pages));
        let (tally, by_toucher, names) = Default::default();
        Self {
            page: page_size(),
            reading,
            spans,
            uses: Uses::new(page_count),
            has_small_blocks: vec![false; reading.areas.len()],
            unsearched: reading.areas.iter().filter_map(unsearched).collect(),
            tally,
            last_span: 0,
            small_blocks: [SmallBlocks::default(); SUMMED_SITES],
            by_toucher,
            names,
        }
    }

    fn name(&mut self, name: Option<&'a Path>) -> Item {
        let next = self.names.len() as u32;
        name.map_or(Item::None, |name| Item::Name(*self.names.entry(name).or_insert(next)))
    }

    /// A faster [`Self::lay`] for most blocks: those that are smaller than a page and lie in the last block's span.
    /// Returns false for any other.
    #[inline(always)]
    fn lay_small_block(&mut self, range: &Range<u64>, size: u64, site: SiteId) -> bool {
        let is_within = |span: &&Span| span.range.start <= range.start && range.end <= span.range.end;
        let Some(span) = self.spans.get(self.last_span).filter(is_within) else { return false };
        if range.is_empty() || range.end - range.start >= self.page {
            return false;
        }
        let (bytes, slot) = (self.take(span, range, site, Claim::Block), site.0 as usize % SUMMED_SITES);
        let first = SmallBlocks { site, span: self.last_span as u32, ..SmallBlocks::default() };
        if (self.small_blocks[slot].site, self.small_blocks[slot].span) != (site, first.span) {
            let others = std::mem::replace(&mut self.small_blocks[slot], first);
            self.add_small_blocks(others);
        }
        self.small_blocks[slot].bytes += bytes;
        self.small_blocks[slot].requested += size;
        true
    }

    fn add_small_blocks(&mut self, SmallBlocks { site, span, bytes, requested }: SmallBlocks) {
        if let Some(span) = self.spans.get(span as usize).filter(|_| bytes + requested > 0) {
            let key = Key { sharable: span.sharable, ..Key::new(Category::Blocks, Item::Site(site)) };
            self.has_small_blocks[span.area] = true;
            self.add(key, Pages { requested, ..span.pages(bytes) }, 1.0);
        }
    }

    fn flush_small_blocks(&mut self) {
        for blocks in self.small_blocks {
            self.add_small_blocks(blocks);
        }
    }

    /// Gives a site the pages that lie in a range, for which it asked with `size`.
    fn lay(&mut self, range: Range<u64>, size: u64, site: SiteId, claim: Claim, weight: f64) {
        let category = if claim == Claim::Mapping { Category::Mappings } else { Category::Blocks };
        let (mut key, mut sum) = (Key::new(category, Item::Site(site)), Pages { requested: size, ..Pages::default() });
        // Blocks come zone by zone, so most start in the same span as the one before.
        if self.spans.get(self.last_span).is_none_or(|span| !span.range.contains(&range.start)) {
            self.last_span = self.spans.partition_point(|span| span.range.end <= range.start);
        }
        let spans = self.spans[self.last_span..].iter().take_while(|span| span.range.start < range.end);
        for (index, span) in spans.enumerate() {
            let is_shared = claim == Claim::Mapping && self.reading.areas[span.area].backing == Backing::SharedMemory;
            let category = if is_shared { Category::SharedMemory } else { category };
            let next = Key { category, sharable: span.sharable, ..key };
            if next != key && index > 0 {
                self.add(key, std::mem::take(&mut sum), weight);
            }
            key = next;
            sum += span.pages(self.take(span, &range, site, claim));
            self.has_small_blocks[span.area] |= claim == Claim::Block && size < MAPPED_CHUNK;
        }
        // An allocator's header may come before a block, and the block may end within its last page.
        let covers = |part: &Range<u64>| range.start <= part.start && part.end <= range.end.saturating_add(self.page);
        if claim != Claim::Sample
            && let Some(index) = self.unsearched.iter().position(|(_, part, _)| covers(part))
        {
            let pages = self.unsearched.swap_remove(index).2;
            self.add(Key { sharable: None, ..key }, pages, weight);
        }
        self.add(key, sum, weight);
    }

    #[inline]
    fn add(&mut self, key: Key, pages: Pages, weight: f64) {
        self.tally.row(key).1 += if weight == 1.0 { pages } else { scaled(pages, weight) };
    }

    /// Returns the bytes of a span that lie in a range and were still free.
    #[inline(always)]
    fn take(&mut self, span: &Span, range: &Range<u64>, site: SiteId, claim: Claim) -> u64 {
        let (mut at, end, mut bytes) = (range.start.max(span.range.start), range.end.min(span.range.end), 0);
        let shift = self.page.trailing_zeros();
        while at < end {
            let next = ((at | (self.page - 1)) + 1).min(end);
            let index = span.first + ((at - span.range.start) >> shift) as usize;
            let mut on_page = self.uses.get(index);
            let part = (next - at).min(on_page.left(self.page));
            // A block's lowest page is enough to say what it pins.
            if part == self.page && bytes > 0 && claim != Claim::Sample {
                self.uses.cover(index);
                (at, bytes) = (next, bytes + part);
                continue;
            }
            if claim != Claim::Sample {
                on_page.taken = (u64::from(on_page.taken) + part).min(u16::MAX.into()) as u16;
            }
            if claim == Claim::Block {
                let place = (((at & (self.page - 1)) >> (shift - u8::BITS)) as u8, site);
                if on_page.blocks == 0 || place < (on_page.lowest_at, on_page.lowest_site) {
                    (on_page.lowest_at, on_page.lowest_site) = place;
                }
                on_page.blocks = on_page.blocks.saturating_add(1);
            }
            self.uses.set(index, on_page);
            (at, bytes) = (next, bytes + part);
        }
        bytes
    }

    /// Gives away what the blocks and mappings have left of each page, and charges each whole page to its toucher.
    fn sweep(&mut self, circumstances: &Circumstances<'_>) {
        let (reading, empty) = (self.reading, PageModel::default());
        let mut toucher_of = circumstances.knowledge.model.as_ref().unwrap_or(&empty).touchers();
        for (area, _, pages) in std::mem::take(&mut self.unsearched) {
            let (category, name) = plain_category(area, &reading.threads).unwrap_or((Category::Unexplained, None));
            let key = Key::new(category, self.name(name));
            self.add(key, pages, 1.0);
        }
        let unsearched = reading.areas.iter().filter_map(|area| Some(area.unsearched.as_ref()?.1.resident)).sum();
        self.by_toucher.insert(Key::new(Category::Unexplained, Item::None), unsearched);
        for spans in self.spans.chunk_by(|a, b| a.area == b.area) {
            self.sweep_area(spans, circumstances, &mut toucher_of);
        }
    }

    fn sweep_area(
        &mut self,
        spans: &[Span],
        circumstances: &Circumstances<'_>,
        toucher_of: &mut impl FnMut(u64) -> Option<SiteId>,
    ) {
        let (area, knowledge, page) = (&self.reading.areas[spans[0].area], circumstances.knowledge, self.page);
        let is_heap = circumstances.uses_malloc
            && (self.has_small_blocks[spans[0].area]
                || is_main_heap(area)
                || area.is_arena
                || circumstances.is_sampled);
        let plain = plain_category(area, &self.reading.threads).map(|(category, name)| (category, self.name(name)));
        let (name, shared_mapper) = (self.name(given_name(area)), knowledge.shared_mapper(area));
        let (mut tops, mut starter, mut pinner) = (stack_tops(area, &self.reading.threads), None, None);
        let mut new_threads = u32::from(is_main_stack(area));
        for span in spans.iter().rev() {
            for number in (0..(span.range.end - span.range.start) / page).rev() {
                let (address, on_page) =
                    (span.range.start + number * page, self.uses.get(span.first + number as usize));
                let kind = plain.map_or(Category::Unexplained, |plain| plain.0);
                let toucher = toucher_of(address).filter(|_| kind != Category::Heft);
                if knowledge.model.is_some() && span.state != State::Swapped {
                    let is_telling = toucher.is_none() && matches!(kind, Category::Heft | Category::Files);
                    let category = if is_telling { kind } else { Category::Unexplained };
                    let key = Key { category, item: Item::None, toucher, sharable: span.sharable };
                    *self.by_toucher.entry(key).or_default() += page;
                }
                pinner = (on_page.blocks > 0).then_some(on_page.lowest_site).or(pinner);
                // `pthread_create` is the first to write to the top of a stack.
                while let [lower @ .., top] = tops
                    && *top >= address
                {
                    (tops, starter, new_threads) = (lower, toucher_of(*top), new_threads + 1);
                }
                if on_page.left(page) == 0 {
                    continue;
                }
                let is_allocators = on_page.blocks > 0 || knowledge.mappings.allocators.holding(address).is_some();
                let of = |site: Option<SiteId>| site.map_or(Item::None, Item::Site);
                let (category, item) = match plain.filter(|_| !is_allocators) {
                    Some((Category::Stacks, _)) => (Category::Stacks, of(starter)),
                    Some((Category::SharedMemory, name)) => (
                        Category::SharedMemory,
                        shared_mapper.or_else(|| knowledge.inherited_mapper(address)).map_or(name, Item::Site),
                    ),
                    Some(plain) => plain,
                    None if on_page.is_full(page) => (Category::Overhead, Item::None),
                    None if circumstances.is_inherited(address, span.state) => {
                        (Category::Inherited, of(knowledge.inherited_mapper(address).or(toucher)))
                    }
                    None if knowledge.was_attached && (circumstances.has_heap || toucher.is_none()) => {
                        (Category::Earlier, of(toucher))
                    }
                    None if is_allocators || is_heap => (Category::Kept, of(pinner)),
                    None if name != Item::None => (Category::Touched, name),
                    None if toucher.is_some() => (Category::Touched, of(toucher)),
                    None => (Category::Unexplained, Item::None),
                };
                let is_charged =
                    matches!(item, Item::Site(_)) && !matches!(category, Category::Kept | Category::Stacks);
                let key = Key { category, item, toucher: toucher.filter(|_| !is_charged), sharable: span.sharable };
                self.add(key, span.pages(on_page.left(page)), 1.0);
                if category == Category::Stacks && new_threads > 0 {
                    self.tally.row(key).2 += std::mem::take(&mut new_threads);
                }
            }
        }
    }

    /// Sampled blocks stand for others that were not seen, so their pages come out of what is left of the heap.
    fn fit_estimates(&mut self) {
        let is_estimate = |category: Category| category == Category::Blocks;
        let is_pool = |category: Category| matches!(category, Category::Kept | Category::Earlier | Category::Inherited);
        let sum = |is_wanted: &dyn Fn(Category) -> bool| -> u64 {
            self.tally.rows.iter().filter(|(key, ..)| is_wanted(key.category)).map(|(_, pages, _)| pages.resident).sum()
        };
        let (estimated, pool) = (sum(&is_estimate) as f64, sum(&is_pool) as f64);
        let fitting = estimated.min(pool);
        for (key, pages, _) in &mut self.tally.rows {
            if is_estimate(key.category) && estimated > pool {
                *pages = Pages { requested: pages.requested, ..scaled(*pages, fitting / estimated) };
            } else if is_pool(key.category) && pool > 0.0 {
                *pages = scaled(*pages, 1.0 - fitting / pool);
            }
        }
    }

    fn finish(self, sharable: Vec<SharablePages>) -> Ledger {
        let rows = self.tally.finish();
        let mut by_toucher = Vec::from_iter(self.by_toucher.into_iter().filter(|&(_, bytes)| bytes > 0));
        by_toucher.sort_unstable();
        let mut names = Vec::from_iter(self.names);
        names.sort_unstable_by_key(|&(_, index)| index);
        Ledger { rows, by_toucher, sharable, names: names.into_iter().map(|(name, _)| name.into()).collect() }
    }
}

impl Knowledge {
    /// Who mapped a file in RAM or attached System V memory, in this process or before a fork.
    fn shared_mapper(&self, area: &Area) -> Option<SiteId> {
        let (region, mut all) = (&area.region, [&self.mappings].into_iter().chain(&self.ancestors_mappings));
        let places = [region.range.start, region.range.start.wrapping_sub(region.offset)];
        all.find_map(|mappings| places.iter().find_map(|&address| mappings.shared.holding(address)))
    }

    fn inherited_mapper(&self, address: u64) -> Option<SiteId> {
        self.ancestors_mappings.iter().find_map(|mappings| mappings.own.holding(address))
    }
}

impl Circumstances<'_> {
    fn is_inherited(&self, address: u64, state: State) -> bool {
        let is_among = |ranges: &[Range<u64>]| {
            let next = ranges.get(ranges.partition_point(|range| range.end <= address));
            state == State::Forked || next.is_some_and(|range| range.start <= address)
        };
        !self.knowledge.ancestors_mappings.is_empty() && self.inherited.is_none_or(is_among)
    }
}

#[cfg(test)]
mod tests;
