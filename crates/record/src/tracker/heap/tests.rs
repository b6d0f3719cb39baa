use std::collections::{BTreeMap, BTreeSet};

use heft_model::{Event, Site, StackId};
use proptest::prelude::*;

use super::super::testing::{add_process, events, read_back, writer};
use super::*;

const KEY: ProcessKey = ProcessKey(1);
const SECOND: u64 = 1_000_000_000;

fn start() -> (HeapTracker, Writer<Vec<u8>>, [SiteId; 2]) {
    let (mut heap, mut writer) = (HeapTracker::new(true, |nanoseconds| nanoseconds), writer());
    let (id, sites) = add_process(&mut writer);
    heap.add_process(KEY, id);
    (heap, writer, sites)
}

#[test]
fn a_free_carries_its_blocks_site_and_size_and_an_age_without_the_waits() {
    let (mut heap, mut writer, [site, _]) = start();
    heap.allocate(KEY, 0, 0x1000, 40, site, &mut writer);
    heap.free(KEY, 1, 0x2000, &mut writer);
    heap.commit(KEY, &mut writer);
    writer.advance(3000);
    heap.add_wait(KEY, 0, 3 * SECOND, &writer);
    writer.advance(4000);
    heap.add_wait(KEY, SECOND, 4 * SECOND, &writer);
    heap.free(KEY, 4 * SECOND, 0x1000, &mut writer);
    heap.commit(KEY, &mut writer);
    let events = Vec::from_iter(events(writer).into_iter().filter(|event| !matches!(event, Event::Tick(_))));
    assert_eq!(events, [Event::Allocate { site, size: 40 }, Event::Free { site, size: 40, age: Age(0) }]);
}

#[test]
fn an_address_that_is_handed_out_twice_counts_as_an_unseen_free() {
    let (mut heap, mut writer, [first, second]) = start();
    heap.allocate(KEY, 0, 0x1000, 40, first, &mut writer);
    heap.allocate(KEY, 0, 0x1000, 8, second, &mut writer);
    heap.commit(KEY, &mut writer);
    assert_eq!((heap.unseen_frees(), writer.live_bytes()), (1, 8));
}

#[test]
fn another_thread_may_reuse_the_address_of_a_block_that_is_being_resized() {
    let (mut heap, mut writer, [first, second]) = start();
    heap.allocate(KEY, 0, 0x1000, 40, first, &mut writer);
    heap.commit(KEY, &mut writer);
    let old = heap.begin_resize(KEY, 0x1000).unwrap();
    heap.allocate(KEY, 1, 0x1000, 8, second, &mut writer);
    heap.commit(KEY, &mut writer);
    heap.end_resize(KEY, 2, old, &mut writer);
    assert_eq!((heap.unseen_frees(), writer.live_bytes()), (0, 8));
    assert_eq!(heap.block_at(KEY, 0x1004, Search::Small), Some(second));
}

#[test]
fn a_fork_sees_the_blocks_from_before_it_even_after_the_parent_reuses_them() {
    let (mut heap, mut writer, [before, after]) = start();
    heap.allocate(KEY, 100, 0x1000, 40, before, &mut writer);
    heap.commit(KEY, &mut writer);
    let parent = heap.fork(KEY, 20_000, &writer);
    heap.free(KEY, 30_000, 0x1000, &mut writer);
    heap.allocate(KEY, 40_000, 0x1000, 40, after, &mut writer);
    heap.commit(KEY, &mut writer);
    assert_eq!(heap.inherited_block_at(parent, 0x1008, Search::Small), Some(before));
    heap.forget_forks(|_| false);
    assert_eq!(heap.inherited_block_at(parent, 0x1008, Search::Small), None);
}

proptest! {
    /// Each process has a map of its own, which a fork copies. A block's size names it.
    #[test]
    fn a_block_counts_once_while_its_owner_or_after_that_any_heir_has_it(
        steps in prop::collection::vec((0..8_usize, 0..9_u8, 1..5_u64), 0..60),
    ) {
        let (mut heap, mut writer, [site, _]) = start();
        let mut living = vec![(KEY, site, BTreeMap::<u64, (u64, ProcessKey)>::new())];
        for (step, (who, what, address)) in (1_u64..).zip(steps) {
            let (who, stamp) = (who % living.len(), step * 1_000_000);
            let (key, site, _) = living[who];
            writer.advance(step);
            match what {
                0 | 1 => {
                    let (child, id) = (ProcessKey(step as u32 + 1), writer.add_process(1, Default::default()));
                    let thread = writer.add_thread(id, 1);
                    heap.expect_fork(key, step as u32, stamp, &writer);
                    living.push((child, writer.add_site(Site { thread, stack: StackId::ROOT }), living[who].2.clone()));
                    // The parent may be gone before its child is heard of.
                    if what == 1 {
                        heap.end_process(living.remove(who).0, &mut writer);
                    }
                    heap.add_process(child, id);
                    heap.announce_fork(child, (key, step as u32), stamp, &mut writer);
                }
                2 if living.len() > 1 => heap.end_process(living.remove(who).0, &mut writer),
                _ if living[who].2.remove(&address).is_none() => {
                    living[who].2.insert(address, (step, key));
                    heap.allocate(key, stamp, address * 16, step, site, &mut writer);
                }
                3 => {
                    let old = heap.begin_resize(key, address * 16).unwrap();
                    heap.end_resize(key, stamp, old, &mut writer);
                }
                _ => heap.free(key, stamp, address * 16, &mut writer),
            }
            heap.commit(key, &mut writer);
            let is_charged = |holder: ProcessKey, owner: ProcessKey| holder == owner || living.iter().all(|it| it.0 != owner);
            let copies = living.iter().flat_map(|(key, _, blocks)| blocks.values().map(move |block| (*key, *block)));
            let charged = BTreeSet::from_iter(copies.filter(|&(key, (_, owner))| is_charged(key, owner)).map(|it| it.1.0));
            prop_assert_eq!(writer.live_bytes(), charged.iter().sum::<u64>() as i64);
        }
        // Each free is of a block that was charged to its site.
        let (mut ends, profile) = (BTreeMap::<SiteId, i64>::new(), read_back(writer));
        for segment in 0..profile.segments.len() {
            for total in profile.history.events(segment).unwrap().iter().filter_map(|it| it.total(profile.run.scale)) {
                *ends.entry(total.site).or_default() += total.change();
            }
        }
        prop_assert!(ends.values().all(|&bytes| bytes >= 0), "{ends:?}");
    }
}
