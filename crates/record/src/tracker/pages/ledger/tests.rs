use std::time::Duration;

use heft_procfs::maps::Region;

use super::super::model::Touch;
use super::super::page_tables::Run;
use super::super::reading::ThreadStacks;
use super::*;
use crate::tracker::heap::{Block, Blocks, Time};

const SITE: SiteId = SiteId(7);

/// An anonymous area from page 16 on, whose first four pages are resident.
fn area(pages: u64, path: &str) -> Area {
    let (start, page) = (16 * page_size(), page_size());
    let region = Region { range: start..start + pages * page, path: path.into(), ..Region::default() };
    let runs = vec![Run { start, end: start + 4 * page, state: State::Private }];
    Area { runs, ..Area::new(region, Backing::Anonymous, None) }
}

fn ledger(area: Area, knowledge: Knowledge) -> Ledger {
    let (threads, (rss, kernel), time) = (ThreadStacks::default(), Default::default(), Duration::ZERO);
    let reading = Reading { areas: vec![area], threads, rss, kernel, time, stamp: 0, cost: time };
    account(&reading, knowledge, Scale::Exact, None)
}

/// The resident pages of each row, with a mapping of the program's own and the faults of one site at these pages.
fn rows(area: Area, mapped: Range<u64>, touched: Range<u64>) -> Vec<(Category, u64)> {
    let (mut knowledge, mut model, page) = (Knowledge::default(), PageModel::default(), page_size());
    knowledge.mappings.own.replace(mapped.start * page..mapped.end * page, Some(SITE), |_| ());
    let touch = Touch { state: State::Private, toucher: SITE, replaces: true, is_during_reading: false };
    model.touch(touched.start * page..touched.end * page, touch);
    (knowledge.blocks, knowledge.model) = (Some(Blocks::default().freeze()), Some(model));
    let ledger = ledger(area, knowledge);
    let resident: u64 = ledger.rows.iter().map(|(_, pages, _)| pages.resident).sum();
    assert_eq!(ledger.by_toucher.iter().map(|&(_, bytes)| bytes).sum::<u64>(), resident);
    let rows = ledger.rows.into_iter().map(|(key, pages, _)| (key.category, pages.resident / page));
    rows.filter(|&(_, pages)| pages > 0).collect()
}

#[test]
fn what_no_one_holds_goes_by_the_kind_of_its_mapping_or_to_its_toucher() {
    assert_eq!(rows(area(4, "[heap]"), 0..0, 0..0), [(Category::Kept, 4)]);
    assert_eq!(rows(Area { is_marked_as_stack: true, ..area(4, "") }, 0..0, 0..0), [(Category::Stacks, 4)]);
    let mixed = rows(area(4, ""), 16..17, 16..18);
    assert_eq!(mixed, [(Category::Mappings, 1), (Category::Unexplained, 2), (Category::Touched, 1)]);
}

#[test]
fn pages_that_were_not_searched_for_go_only_to_a_mapping_that_covers_them_all() {
    let pages = Pages { resident: 5 * page_size(), ..Pages::default() };
    let vast = || Area { unsearched: Some((50 * page_size()..116 * page_size(), pages)), ..area(100, "") };
    assert_eq!(rows(vast(), 16..116, 0..0), [(Category::Mappings, 9)]);
    assert_eq!(rows(vast(), 16..80, 0..0), [(Category::Mappings, 4), (Category::Unexplained, 5)]);
}

#[test]
fn each_site_has_the_resident_bytes_of_its_small_blocks() {
    let (mut blocks, page, mut expected) = (Blocks::default(), page_size(), FxHashMap::<Item, [u64; 2]>::default());
    // Two of the sites are summed in one slot. Blocks cross the edges of pages, and the last pages are not resident.
    let sites = [1, 2, 1 + SUMMED_SITES as u32].map(SiteId).into_iter().cycle();
    for (address, site) in (16 * page..22 * page).step_by(112).zip(sites) {
        blocks.insert(address, Block::new(100, site, Time::default()));
        let sums = expected.entry(Item::Site(site)).or_default();
        *sums = [sums[0] + (20 * page).saturating_sub(address).min(100), sums[1] + 100];
    }
    let ledger = ledger(area(8, "[heap]"), Knowledge { blocks: Some(blocks.freeze()), ..Knowledge::default() });
    let rows = ledger.rows.into_iter().filter(|(key, ..)| key.category == Category::Blocks);
    let found = rows.map(|(key, pages, _)| (key.item, [pages.resident, pages.requested]));
    assert_eq!(FxHashMap::from_iter(found), expected);
}

#[test]
fn a_block_has_the_size_that_the_program_was_told_if_that_is_near() {
    assert_eq!([90, 96, 100, 500].map(|size| usable_size(size, &[96, 320])), [96, 96, 100, 500]);
}
