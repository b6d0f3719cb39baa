//! Queries over profiles written as text, and over random histories against a plain replay.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::prelude::*;
use regex::Regex;

use super::*;
use heft_model::*;

/// A profile of three processes, with pids and tids 100 to 102.
fn with_processes() -> Profile {
    let mut profile = Profile::default();
    profile.run.ending = Some(Ending::Stopped);
    for pid in 100..103 {
        let process = profile.processes.push(Process { pid, command: vec!["app".into()], ..Process::default() });
        profile.threads.push(Thread { process, tid: pid, name: String::new() });
    }
    profile
}

fn set_history(profile: &mut Profile, events: &[Event], segment_length: usize) {
    let mut builder = SegmentBuilder::new(Scale::Exact);
    for chunk in events.chunks(segment_length) {
        for &event in chunk {
            let process = match (event, event.total(Scale::Exact)) {
                (_, Some(total)) => profile.process_of(total.site),
                (Event::ProcessEnd(process), _) => process,
                _ => ProcessId(0),
            };
            builder.push(process, event);
        }
        profile.segments.push(builder.finish());
    }
    profile.history = Box::new(events.chunks(segment_length).map(<[Event]>::to_vec).collect::<Vec<_>>());
}

/// Each line is `outer;inner bytes`. A frame is `function`, then `#file` if it has a source, and `@path` if it is in
/// a library. A function with `0x` in it has no name, and the path `jit` is no library.
pub(crate) fn folded(text: &str) -> Profile {
    let mut profile = with_processes();
    let mut events = Vec::new();
    for (frames, size) in text.lines().map(|line| line.trim().rsplit_once(' ').unwrap()) {
        let mut stack = StackId::ROOT;
        for frame in frames.split(';') {
            let (function, path) = frame.split_once('@').unwrap_or((frame, "/srv/app"));
            let known = profile.libraries.ids().find(|&id| path == "jit" || profile.libraries[id].path == path);
            let library =
                known.unwrap_or_else(|| profile.libraries.push(Library { path: path.into(), ..Library::default() }));
            let (function, file) = function.split_once('#').map_or((function, None), |(name, file)| (name, Some(file)));
            let (is_named, file) = (!function.contains("0x"), file.map(|file| profile.names.push(file.into())));
            let function = profile.names.push(function.into());
            let at = profile.locations.push(Location { function, file, line: 0, library, is_named }).0;
            let frame = profile.frames.push(Frame { library, offset: 0, locations: at..at + 1 });
            stack = profile.stacks.push(Stack { caller: stack, frame });
        }
        let site = profile.sites.push(Site { thread: ThreadId(0), stack });
        events.push(Event::Allocate { site, size: size.parse().unwrap() });
    }
    set_history(&mut profile, &events, 2);
    profile
}

fn show(table: &Table) -> String {
    let rows: Vec<_> =
        table.rows().iter().map(|row| format!("{} {}/{}", table.name(row), row.own, row.total)).collect();
    rows.join(", ")
}

const SERVER: &str = "main;parse;parse;operator new 100
    main;load;inflate@/usr/lib/libz.so.1 30
    main;load;std::vector<int>::reserve;operator new 20
    _dl_init@/usr/lib/ld-linux-x86-64.so.2 1";

fn filtered(change: impl FnOnce(&mut Filters)) -> String {
    let mut query = Query { grouping: Grouping::Stack, ..Query::default() };
    change(&mut query.filters);
    let table = query.run(&[&folded(SERVER)], &[]).unwrap();
    table.rows().iter().map(|row| format!("{} {}", table.name(row), row.own)).collect::<Vec<_>>().join(", ")
}

pub(crate) fn patterns(pattern: &str) -> Vec<Regex> {
    vec![Regex::new(pattern).unwrap()]
}

#[test]
fn allocator_frames_go_and_recursion_counts_once() {
    assert_eq!(
        show(&Query::default().run(&[&folded(SERVER)], &[]).unwrap()),
        "parse 100/100, inflate 30/30, std::vector<int>::reserve 20/20, _dl_init 1/1, main 0/150, load 0/50"
    );
}

#[test]
fn focus_and_ignore_choose_whole_stacks() {
    assert_eq!(
        filtered(|f| f.focus = patterns("^load$")),
        "main;load;inflate 30, main;load;std::vector<int>::reserve 20"
    );
    assert_eq!(filtered(|f| f.ignore = patterns("^load$")), "main;parse;parse 100, _dl_init 1");
}

#[test]
fn pruning_and_hiding_charge_the_caller() {
    assert_eq!(filtered(|f| f.prune = patterns("load|_dl_")), "main;parse;parse 100, main 50, [pruned] 1");
    assert!(filtered(|f| f.prune_library = patterns("^libz")).contains("main;load 30"));
    assert_eq!(filtered(|f| f.hide_system = true), "main;parse;parse 100, main;load 50, [system] 1");
}

#[test]
fn inverted_stacks_start_at_the_innermost_frame() {
    let query = Query { grouping: Grouping::Stack, invert: true, ..Query::default() };
    assert_eq!(show(&query.run(&[&folded("main;load 5")], &[]).unwrap()), "load;main 5/5");
}

#[test]
fn a_base_is_subtracted_by_name() {
    let (old, new) = (folded("main;a 50\nmain;b 10\nmain;c 7"), folded("main;c 7\nmain;b 40\nmain;a 10"));
    let table = Query::default().run(&[&new], &[&old]).unwrap();
    assert_eq!(show(&table), "a -40/-40, b 30/30, main 0/-10");
    assert_eq!((table.total, table.whole), (-10, 70));
}

#[test]
fn the_usual_table_charges_containers_to_their_users_and_keeps_every_total() {
    let query = Query { charges_users_of_containers: true, ..Query::default() };
    assert_eq!(
        show(&query.run(&[&folded(SERVER)], &[]).unwrap()),
        "parse 100/100, inflate 30/30, load 20/50, _dl_init 1/1, main 0/150, std::vector<int>::reserve 0/20"
    );
}

#[test]
fn a_pattern_that_matches_in_no_profile_is_pointed_out() {
    let filters = Filters { ignore: patterns("^lod$"), prune: patterns("^save$"), ..Filters::default() };
    let table = Query { filters, ..Query::default() }.run(&[&folded(SERVER)], &[&folded("main;save 1")]).unwrap();
    let causes = Vec::from_iter(table.caveats.iter().map(|caveat| caveat.cause.clone()));
    assert_eq!(causes, [Cause::PatternUnmatched { option: "ignore", pattern: "^lod$".into() }]);
}

#[test]
fn an_unseen_heap_voids_only_the_figures_of_blocks() {
    let mut profile = folded(SERVER);
    profile.add_caveat(SourceCaveat::new("unseen", "a heap was not seen").voiding_heap());
    let weights = |metric| {
        let table = Query { metric, ..Query::default() }.run(&[&profile], &[]).unwrap();
        Vec::from_iter(table.caveats.iter().map(|caveat| caveat.weight))
    };
    assert_eq!([Metric::Live, Metric::Mapped].map(weights), [[Weight::Voids], [Weight::Warning]]);
}

#[test]
fn a_wrong_selection_names_its_cause() {
    let error =
        |selection| Query { selection, ..Query::default() }.run(&[&folded(SERVER)], &[]).err().unwrap().to_string();
    assert_eq!(
        error(Selection { pids: vec![7], ..Selection::default() }),
        "the recording has no pid 7; it has 100, 101, 102"
    );
    // The second is 2^64 ms, or 0 in 64 bits.
    for time in [Duration::from_secs(9), Duration::from_millis(1 << 63) * 2] {
        assert!(error(Selection { at: Moment::Time(time), ..Selection::default() }).contains("past the end"));
    }
}

proptest! {
    #[test]
    fn segments_give_what_a_plain_replay_gives(
        steps in prop::collection::vec((0..12_u8, 0..3_usize, 1..100_u64), 0..80),
        segment_length in 1..20_usize,
        pids in prop::collection::vec(100..103_u32, 0..3),
        ticks in (0..10_u64, 0..10_u64),
    ) {
        let mut profile = with_processes();
        for thread in profile.threads.ids() {
            profile.sites.push(Site { thread, stack: StackId::TRUNCATED });
        }
        let (from, to) = (ticks.0.min(ticks.1), ticks.0.max(ticks.1));
        let is_selected = |process: usize| pids.is_empty() || pids.contains(&(100 + process as u32));
        let (mut blocks, mut has_ended) = ([vec![], vec![], vec![]], [false; 3]);
        let (mut events, mut tick) = (Vec::new(), 0);
        let (mut peak, mut at_from, mut at_to, mut allocated) = (0, 0, 0, 0);
        for (action, process, size) in steps {
            let site = SiteId(process as u32);
            events.push(match action {
                0 | 1 => { tick += 1; Event::Tick(tick) }
                _ if has_ended[process] => continue,
                2 if size < 30 => { has_ended[process] = true; Event::ProcessEnd(ProcessId(site.0)) }
                3..=6 if !blocks[process].is_empty() => Event::Free { site, size: blocks[process].remove(0), age: Age(action % 4) },
                _ => {
                    blocks[process].push(size);
                    allocated += if is_selected(process) && (from..to).contains(&tick) { size } else { 0 };
                    Event::Allocate { site, size }
                }
            });
            let held: u64 = (0..3).filter(|&p| is_selected(p) && !has_ended[p]).flat_map(|p| &blocks[p]).sum();
            if tick < from { (at_from, peak) = (held, held) }
            if tick < to { (at_to, peak) = (held, peak.max(held)) }
        }
        set_history(&mut profile, &events, segment_length);
        profile.run.duration = Duration::from_secs(1);

        let [from, to] = [from, to].map(|tick| Some(Duration::from_millis(tick)));
        let total = |metric, at, from, to| {
            let selection = Selection { at, from, to, pids: pids.clone(), ..Selection::default() };
            Query { metric, selection, ..Query::default() }.run(&[&profile], &[]).unwrap().total
        };
        let at_end: u64 = (0..3).filter(|&p| is_selected(p)).flat_map(|p| &blocks[p]).sum();
        prop_assert_eq!(total(Metric::Live, Moment::End, None, None), at_end as i64);
        prop_assert_eq!(total(Metric::Live, Moment::Peak, from, to), peak as i64);
        prop_assert_eq!(total(Metric::Live, Moment::Time(to.unwrap()), None, None), at_to as i64);
        prop_assert_eq!(total(Metric::Live, Moment::End, from, to), at_to as i64 - at_from as i64);
        prop_assert_eq!(total(Metric::Allocated, Moment::End, from, to), allocated as i64);

        // A summary's queries share a pass over the events.
        let ranges = [(None, None, None), (from, None, None), (None, to, None), (None, None, from)];
        for (from, to, base) in ranges {
            let selection = Selection { from, to, base, pids: pids.clone(), ..Selection::default() };
            let queries = [Metric::Live, Metric::Allocated, Metric::Temporary, Metric::Live]
                .map(|metric| Query { metric, selection: selection.clone(), ..Query::default() });
            let together = evaluate::evaluate_together(&profile, &Filters::default(), &queries, |_, it| it.total());
            prop_assert_eq!(together.unwrap().0, queries.map(|query| evaluate(&profile, &query).unwrap().total()));
        }
    }
}

/// Stacks of a few functions, some of them in system libraries, with their bytes.
fn stacks() -> impl Strategy<Value = Vec<(Vec<&'static str>, i64)>> {
    let frame = prop::sample::select(vec!["a", "b", "c", "d", "e", "s@/usr/lib/libs.so", "t@/usr/lib/libt.so"]);
    prop::collection::vec((prop::collection::vec(frame, 1..7), 1..100_i64), 1..12)
}

fn profile_of(stacks: &[(Vec<&str>, i64)]) -> Profile {
    folded(&stacks.iter().map(|(frames, size)| format!("main;{} {size}\n", frames.join(";"))).collect::<String>())
}

proptest! {
    #[test]
    fn filters_inversion_and_a_base_do_what_they_do_to_plain_lists(
        (new, old) in (stacks(), prop::option::of(stacks())),
        [focus, ignore, prune] in prop::array::uniform3(prop::option::of(prop::sample::select(vec!["a", "b", "s"]))),
        (prunes_library, hide_system, invert) in any::<(bool, bool, bool)>(),
    ) {
        let mut expected = BTreeMap::<Vec<&str>, i64>::new();
        for (sign, (frames, size)) in new.iter().map(|stack| (1, stack)).chain(old.iter().flatten().map(|stack| (-1, stack))) {
            let mut names: Vec<&str> = ["main"].into_iter().chain(frames.iter().map(|frame| &frame[..1])).collect();
            if focus.is_some_and(|name| !names.contains(&name)) || ignore.is_some_and(|name| names.contains(&name)) {
                continue;
            }
            let cut = names.iter().position(|&name| Some(name) == prune || (prunes_library && name == "t"));
            names.truncate(cut.unwrap_or(usize::MAX));
            names.retain(|name| !hide_system || !["s", "t"].contains(name));
            *expected.entry(names).or_default() += sign * size;
        }

        let whole_name = |name: Option<&str>| name.map(|name| patterns(&format!("^{name}$"))).unwrap_or_default();
        let [focus, ignore, prune] = [focus, ignore, prune].map(whole_name);
        let prune_library = if prunes_library { patterns("^libt") } else { Vec::new() };
        let filters = Filters { focus, ignore, prune, prune_library, hide_system, ..Filters::default() };
        let (new, old) = (profile_of(&new), old.map(|old| profile_of(&old)));
        let rows = |grouping| {
            let query = Query { filters: filters.clone(), grouping, invert, ..Query::default() };
            let table = query.run(&[&new], &Vec::from_iter(&old)).unwrap();
            let rows = table.rows().into_iter().map(|row| (table.name(&row).to_string(), (row.own, row.total)));
            (table.total, rows.filter(|row| row.1 != (0, 0)).collect::<BTreeMap<_, _>>())
        };

        let (mut by_stack, mut by_function) = (BTreeMap::new(), BTreeMap::<String, (i64, i64)>::new());
        for (names, &size) in expected.iter().filter(|(_, size)| **size != 0) {
            let shown: Vec<&str> = if invert { names.iter().rev().copied().collect() } else { names.clone() };
            by_stack.insert(shown.join(";"), (size, size));
            by_function.entry(names[names.len() - 1].into()).or_default().0 += size;
            for name in BTreeSet::from_iter(names) {
                by_function.entry(name.to_string()).or_default().1 += size;
            }
        }
        by_function.retain(|_, figures| *figures != (0, 0));
        let total = expected.values().sum();
        prop_assert_eq!(rows(Grouping::Stack), (total, by_stack));
        prop_assert_eq!(rows(Grouping::Function), (total, by_function));
    }
}
