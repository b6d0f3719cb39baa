//! The indexes and the lazy tree against plain passes and the query, on a profile of random events.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use super::{Level, *};
use crate::{Filters, Grouping, Metric, Moment, Query, Selection};
use heft_model::*;

const MILLISECOND: u64 = 1_000_000;
const TICKS: u64 = 200;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn id<I: Id, T>(&mut self, column: &Column<I, T>) -> I {
        I::new(self.below(column.len()))
    }
}

#[derive(Default)]
struct InMemory {
    events: Vec<Vec<Event>>,
    faults: Vec<Arc<Vec<Fault>>>,
}

impl History for InMemory {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        Ok(self.events[segment].clone())
    }

    fn totals(&self, _: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(None)
    }

    fn faults(&self, batch: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        Ok(self.faults[batch].clone())
    }
}

/// Pids 1 and 2, with tids 10 to 13, and recursive stacks of five functions.
fn add_sites(profile: &mut Profile, random: &mut Random) {
    for pid in [1, 2] {
        let process = profile.processes.push(Process { pid, command: vec!["app".into()], ..Process::default() });
        for tid in [8, 9].map(|base| base + 2 * pid) {
            profile.threads.push(Thread { process, tid, name: String::new() });
        }
    }
    let library = profile.libraries.push(Library { path: "/srv/app".into(), ..Library::default() });
    for name in ["a", "b", "c", "d", "e"] {
        let function = profile.names.push(name.into());
        let at = profile.locations.push(Location { function, file: None, line: 0, library, is_named: true }).0;
        profile.frames.push(Frame { library, offset: 0, locations: at..at + 1 });
    }
    for _ in 0..60 {
        let stack =
            profile.stacks.push(Stack { caller: random.id(&profile.stacks), frame: random.id(&profile.frames) });
        let site = profile.sites.push(Site { thread: random.id(&profile.threads), stack });
        let (kind, size) = (FaultKind::ALL[random.below(4)], 4096 << random.below(2));
        profile.fault_groups.push(FaultGroup { site, kind, size, file: NameId(0), owner: Owner::Unknown });
    }
}

/// The second process ends half way.
fn heap_events(profile: &mut Profile, random: &mut Random) -> Vec<Vec<Event>> {
    let (mut builder, mut live, mut segments) = (SegmentBuilder::new(Scale::Exact), Vec::new(), vec![Vec::new()]);
    for tick in 1..TICKS {
        let mut events = vec![(ProcessId(0), Event::Tick(tick))];
        events.extend((tick == TICKS / 2).then_some((ProcessId(1), Event::ProcessEnd(ProcessId(1)))));
        for _ in 0..10 {
            let (site, size) = (random.id(&profile.sites), random.below(1000) as u64);
            let (site, event) = if live.is_empty() || random.below(2) == 0 {
                live.push((site, size));
                (site, Event::Allocate { site, size })
            } else {
                let (site, size) = live.swap_remove(random.below(live.len()));
                (site, Event::Free { site, size, age: Age(4) })
            };
            events.extend(Some((profile.process_of(site), event)).filter(|it| it.0.0 == 0 || tick < TICKS / 2));
        }
        for &(process, event) in &events {
            builder.push(process, event);
        }
        segments.last_mut().unwrap().extend(events.into_iter().map(|(_, event)| event));
        if tick % 20 == 19 {
            profile.segments.push(builder.finish());
            segments.push(Vec::new());
        }
    }
    segments
}

/// Its batches overlap in time, and hold enough faults that sorting them starts from a sample.
fn random_profile() -> Arc<IndexedProfile> {
    let (mut profile, mut random) = (Profile::default(), Random(1));
    profile.run.duration = Duration::from_millis(TICKS);
    profile.run.tracing = Some(Tracing { source: FaultSource::Ebpf, sees_kernel_mode: true, lost: 0, lost_callers: 0 });
    add_sites(&mut profile, &mut random);
    for range in [0..60_000, 50_000..100_000, 200_000..300_000] {
        profile.mappings.push(Mapping { process: ProcessId(0), range, name: NameId(0), file_offset: None });
    }
    let mut history = InMemory { events: heap_events(&mut profile, &mut random), faults: Vec::new() };
    for batch in 0..18 {
        let fault = |_| {
            let (start, mapping) =
                (batch * 10 * MILLISECOND + random.below(15_000_000) as u64, random.id(&profile.mappings));
            let (duration, group) = (random.below(5000) as u64, random.id(&profile.fault_groups));
            Fault { start, duration, address: profile.mappings[mapping].range.start + duration, group, mapping }
        };
        let mut faults: Vec<Fault> = (0..12_000).map(fault).collect();
        faults.sort_by_key(|fault| fault.start);
        profile.fault_batches.push(FaultBatch::summarise(&faults));
        history.faults.push(faults.into());
    }
    Arc::new(IndexedProfile::new(Profile { history: Box::new(history), ..profile }))
}

fn listed(faults: &SelectedFaults<'_>) -> Vec<Fault> {
    let all = (0..faults.profile.fault_batches.len()).map(|batch| faults.profile.history.faults(batch).unwrap());
    all.flat_map(|batch| batch.to_vec()).filter(|fault| faults.contains(fault)).collect()
}

fn during(from: u64, to: u64) -> Selection {
    Selection { from: Some(Duration::from_nanos(from)), to: Some(Duration::from_nanos(to)), ..Selection::default() }
}

fn total(indexed: &IndexedProfile, metric: Metric, selection: Selection) -> i64 {
    let query = Query { metric, unit: metric.unit(), selection, ..Query::default() };
    query.run(&[&indexed.profile], &[]).unwrap().total
}

#[test]
fn a_page_of_events_is_that_of_a_full_sort() {
    let indexed = random_profile();
    let selection = Selection { tids: vec![10, 11, 13], ..during(7 * MILLISECOND, 170 * MILLISECOND) };
    let faults = SelectedFaults::new(&indexed.profile, &selection).unwrap();
    let mut all = listed(&faults);
    assert!(all.len() > 100_000);
    for (key, is_descending) in [(EventKey::Start, false), (EventKey::Start, true), (EventKey::Size, true)] {
        all.sort_by_key(|fault| {
            let value =
                if key == EventKey::Size { indexed.profile.fault_groups[fault.group].size } else { fault.start };
            (if is_descending { !value } else { value }, fault.start)
        });
        for first in [0, 300, 61_234, all.len() - 20, all.len() + 5] {
            let page = indexed.events(&faults, EventOrder { key, is_descending }, first..first + 50).unwrap();
            assert_eq!(page.count, all.len());
            assert!(page.faults.iter().map(|(_, fault)| fault).eq(all.iter().skip(first).take(50)), "{key:?} {first}");
        }
    }
}

#[test]
fn buckets_of_any_length_count_what_the_query_counts() {
    let (indexed, kinds) = (random_profile(), vec![FaultKind::ZeroFill, FaultKind::FileBackedIn]);
    for times in [0..TICKS * MILLISECOND, 20_123_456..21_000_000] {
        let grid = Grid::covering(&times, 20);
        let counts = indexed.fault_counts(&[Lane::All, Lane::Process { pid: 2 }], &kinds, grid).unwrap();
        for (bucket, from) in grid.times().step_by(grid.step as usize).enumerate() {
            let selection = Selection { pids: vec![2], kinds: kinds.clone(), ..during(from, from + grid.step) };
            let count: u32 = counts[1].iter().map(|(_, counts)| counts[bucket]).sum();
            assert_eq!(i64::from(count), total(&indexed, Metric::Faults, selection));
        }
    }
}

#[test]
fn the_heap_lanes_reach_the_peaks_that_the_query_finds() {
    let (indexed, grid) = (random_profile(), Grid::covering(&(0..TICKS * MILLISECOND), 20));
    for (lane, pids) in [(Lane::All, vec![]), (Lane::Process { pid: 2 }, vec![2])] {
        let track = indexed.heap_tracks(&[lane], grid).unwrap().1.remove(0);
        for (bucket, from) in grid.times().step_by(grid.step as usize).enumerate() {
            let selection = Selection { at: Moment::Peak, pids: pids.clone(), ..during(from, from + grid.step) };
            assert_eq!(track.highest[bucket], total(&indexed, Metric::Live, selection.clone()), "{lane:?} {bucket}");
            assert_eq!(track.bytes_per_second[bucket], 100 * total(&indexed, Metric::Allocated, selection));
        }
    }
}

#[test]
fn rss_adds_up_the_living_processes() {
    let mut profile = Profile::default();
    for (pid, started, ended) in [(1, 0, None), (2, 15, Some(Duration::from_nanos(25)))] {
        let rss = Rss { anonymous: 100 * u64::from(pid), file: 1, ..Rss::default() };
        let rss = vec![RssSample { time: Duration::from_nanos(started), rss }];
        profile.processes.push(Process { pid, ended, rss, ..Process::default() });
    }
    let track = IndexedProfile::new(profile).rss_track(Lane::All, Grid::covering(&(0..40), 4));
    assert_eq!(track.iter().map(Rss::total).collect::<Vec<_>>(), [101, 302, 302, 101]);
}

#[test]
fn mappings_that_overlap_are_plotted_as_one() {
    let indexed = random_profile();
    let faults = SelectedFaults::new(&indexed.profile, &Selection::default()).unwrap();
    let expected = listed(&faults).iter().filter(|fault| fault.address < 100_000).count() as u64;
    let areas = indexed.areas(&faults).unwrap();
    assert_eq!((areas.len(), areas[0].count), (2, expected));
    let cells = faults.plot(areas[0].mapping, 0..TICKS * MILLISECOND, areas[0].pages(), [7, 3]).unwrap();
    assert_eq!(cells.iter().map(|cell| cell.count).sum::<u64>(), expected);
    assert!(cells.iter().all(|cell| cell.row != 1));
}

fn tree(indexed: &Arc<IndexedProfile>, levels: &[Level], invert: bool) -> Tree {
    let (metric, unit, filters, counts) = (Metric::FaultTime, Unit::Nanoseconds, Filters::default(), 0..=i64::MAX);
    let grouping = Grouping::Function;
    let query = TreeQuery {
        metric,
        unit,
        filters,
        grouping,
        levels: levels.into(),
        invert,
        keyword: String::new(),
        path: Vec::new(),
        counts,
    };
    Tree::new(query, Side { indexed: indexed.clone(), selection: Selection::default() }, None).unwrap()
}

/// Each row, by the names down to it.
fn rows(tree: &mut Tree) -> BTreeMap<Vec<String>, TreeRow> {
    let (mut rows, mut path) = (BTreeMap::new(), Vec::new());
    let Ok(()) = tree.each_row::<Infallible>(|row| {
        path.splice(row.depth.., [row.line.name.to_string()]);
        rows.insert(path.clone(), row);
        Ok(())
    });
    rows
}

#[test]
fn the_tree_and_its_functions_weigh_what_the_query_does() {
    let indexed = random_profile();
    let query = Query { metric: Metric::FaultTime, unit: Unit::Nanoseconds, ..Query::default() };
    for invert in [false, true] {
        let table = Query { grouping: Grouping::Stack, invert, ..query.clone() }.run(&[&indexed.profile], &[]).unwrap();
        let mut expected = BTreeMap::<Vec<String>, i64>::new();
        for stack in table.rows() {
            let names: Vec<String> = table.frames(&stack).into_iter().map(Into::into).collect();
            for length in 1..=names.len() {
                *expected.entry(names[..length].into()).or_default() += stack.own;
            }
        }
        let rows = rows(&mut tree(&indexed, &[], invert));
        assert_eq!(BTreeMap::from_iter(rows.into_iter().map(|(path, row)| (path, row.line.total.value))), expected);
    }
    let table = query.run(&[&indexed.profile], &[]).unwrap();
    let functions = tree(&indexed, &[Level::Kind, Level::Thread], false).functions(FunctionKey::Own, true);
    assert_eq!(
        Vec::from_iter(functions.iter().map(|line| (line.name.to_string(), line.own.value, line.total.value))),
        Vec::from_iter(table.rows().iter().map(|row| (table.name(row).into_owned(), row.own, row.total)))
    );
}

#[test]
fn any_row_is_found_by_its_id_in_a_tree_that_is_still_folded() {
    let indexed = random_profile();
    for invert in [false, true] {
        let mut all = Vec::from_iter(rows(&mut tree(&indexed, &[Level::Process], invert)));
        all.sort_by_key(|(path, _)| Reverse(path.len()));
        for (path, row) in all.into_iter().step_by(9) {
            let stack = tree(&indexed, &[Level::Process], invert).heaviest_stack(row.id);
            assert_eq!(Vec::from_iter(stack.iter().take(path.len()).map(|it| it.line.name.to_string())), path);
        }
    }
}
