//! What is written is read back; every prefix opens; no damage goes unnoticed.

use std::time::Duration;

use heft_model::SourceCaveat;
use heft_model::{Age, Ending, Event, Profile, Scale, Site, SiteId, Stack, StackId};
use heft_query::{Metric, Moment, Query};
use heft_trace::{Error, Fact, SourceLine, Writer, read};
use proptest::prelude::*;

/// Two sites under `main`. `None` among the events is a flush.
fn write(events: &[Option<Event>], scale: Scale) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), vec!["app".into(), "two words".into()], scale).unwrap();
    let process = writer.add_process(7, Duration::ZERO);
    writer.add_fact(&Fact::Command(process, vec!["/bin/app".into()]));
    let (thread, library) = (writer.add_thread(process, 7), writer.add_library("/bin/app".into(), vec![1, 2]));
    let [main, unnamed] = [0x10, 0x20].map(|offset| writer.add_frame(library, offset));
    writer.name_frame(main, &[SourceLine { function: "main", file: Some("app.c"), line: 3 }]);
    let outer = writer.add_stack(Stack { caller: StackId::ROOT, frame: main });
    for stack in [writer.add_stack(Stack { caller: outer, frame: unnamed }), outer] {
        writer.add_site(Site { thread, stack });
    }
    for &event in events {
        match event {
            Some(Event::Tick(tick)) => writer.advance(tick),
            Some(event) => writer.add_event(process, event),
            None => writer.flush(Duration::from_secs(1), 0).unwrap(),
        }
    }
    writer.finish(Duration::from_secs(2), 5, Ending::Killed { signal: 9 }).unwrap();
    std::mem::take(writer.output())
}

fn all_events(profile: &Profile) -> Vec<Event> {
    (0..profile.segments.len()).flat_map(|segment| profile.history.events(segment).unwrap()).collect()
}

fn example() -> Vec<u8> {
    let block = |site| Some(Event::Allocate { site: SiteId(site), size: 100 });
    write(&[vec![block(0); 20], vec![None, Some(Event::Tick(5)), block(1), None, block(1)]].concat(), Scale::Exact)
}

fn event() -> impl Strategy<Value = Option<Event>> {
    let size = prop_oneof![0..300_u64, 0..1_u64 << 48];
    (0..40_u8, (0..2_u32).prop_map(SiteId), size).prop_map(|(kind, site, size)| match kind {
        0 => None,
        1 => Some(Event::Map { site, size }),
        2 => Some(Event::Unmap { site, size }),
        3..19 => Some(Event::Free { site, size, age: Age(kind % 8) }),
        _ => Some(Event::Allocate { site, size }),
    })
}

proptest! {
    #[test]
    fn events_come_back_and_totals_agree_with_them(events in prop::collection::vec(event(), 0..200), period in 0..2_u64) {
        let scale = Scale::from_period(period * 4096);
        let profile = read(write(&events, scale)).unwrap();
        prop_assert_eq!(all_events(&profile), events.iter().flatten().copied().collect::<Vec<_>>());
        let heap = events.iter().flatten().filter_map(|event| event.total(scale)).filter(|total| total.flow.is_heap());
        prop_assert_eq!(Query::default().run(&[&profile], &[]).unwrap().total, heap.map(|total| total.change()).sum::<i64>());
    }

    #[test]
    fn nonsense_with_a_right_checksum_is_an_error_or_an_answer(
        kind in prop::sample::select(vec!["FACT", "FRAM", "STAK", "SITE", "NAME", "LINE", "HEAP", "SUMS", "SEGM"]),
        content in prop::collection::vec(prop_oneof![0..4_u8, any::<u8>()], 1..40),
        before in 0..12_usize,
    ) {
        let whole = example();
        let at = chunk_starts(&whole)[before];
        if let Ok(profile) = read([&whole[..at], &chunk(kind, &content), &whole[at..]].concat()) {
            for metric in [Metric::Live, Metric::Allocated, Metric::Mapped] {
                let mut query = Query { metric, ..Query::default() };
                query.selection.at = Moment::Peak;
                prop_assert!(query.run(&[&profile], &[]).map_or(true, |table| table.rows().len() < 50));
            }
        }
    }
}

fn chunk(kind: &str, content: &[u8]) -> Vec<u8> {
    let stored = zstd::bulk::compress(content, 1).unwrap();
    let fields = [stored.len() as u32, content.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes);
    let header = [kind.as_bytes(), fields.as_flattened()].concat();
    [&header[..], &crc32fast::hash(&header).to_le_bytes(), &stored].concat()
}

fn chunk_starts(file: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + 20 + u32::from_le_bytes(*file.get(at + 4..)?.first_chunk()?) as usize);
    std::iter::successors(Some(12), next).collect()
}

#[test]
fn the_tables_come_back_and_unknown_chunks_and_facts_are_skipped() {
    let (whole, fact_of_the_future) = (example(), [99, 2, 1, 2]);
    let profile = read([whole, chunk("NEW!", b"?"), chunk("FACT", &fact_of_the_future)].concat()).unwrap();
    let run = &profile.run;
    assert_eq!(
        (run.command.join("|"), run.lost, run.ending),
        ("app|two words".into(), 5, Some(Ending::Killed { signal: 9 }))
    );
    let table = Query::default().run(&[&profile], &[]).unwrap();
    let stacks: Vec<_> = table.stacks().iter().map(|row| format!("{} {}", table.name(row), row.own)).collect();
    assert_eq!(stacks, ["main;app+0x20 2000", "main 200"]);
}

#[test]
fn every_prefix_opens_to_a_prefix_of_the_events() {
    let whole = example();
    let (events, first_whole) = (all_events(&read(whole.clone()).unwrap()), chunk_starts(&whole)[1]);
    let mut lengths = std::collections::BTreeSet::new();
    for length in 1..whole.len() {
        match read(whole[..length].to_vec()) {
            Ok(profile) => {
                assert!(events.starts_with(&all_events(&profile)) && profile.run.ending.is_none(), "{length}");
                lengths.insert(all_events(&profile).len());
            }
            Err(error) => assert!(length < first_whole && matches!(error, Error::CutAtStart(_)), "{length}: {error}"),
        }
    }
    assert_eq!(Vec::from_iter(lengths), [0, 20, 22, 23]);
}

#[test]
fn a_change_to_any_byte_is_noticed() {
    let whole = example();
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x10;
        assert!(read(damaged).is_err(), "{at}");
    }
}

#[test]
fn a_chunk_that_unpacks_too_far_is_refused_and_the_writer_makes_none() {
    let bomb = [example(), chunk("FRAM", &vec![0; 1 << 20])].concat();
    assert!(read(bomb).err().unwrap().to_string().contains("more than 16 times its size"));

    let mut writer = Writer::new(Vec::new(), Vec::new(), Scale::Exact).unwrap();
    let frame = writer.add_frame(heft_model::LibraryId::NONE, 0);
    (0..100_000).fold(StackId::ROOT, |caller, _| writer.add_stack(Stack { caller, frame }));
    writer.flush(Duration::ZERO, 0).unwrap();
    assert_eq!(read(std::mem::take(writer.output())).unwrap().stacks.len(), 100_002);
}

#[test]
fn a_caveat_is_read_back_with_its_id_and_a_plain_warning_without() {
    let caveat = SourceCaveat::new("lost", "3 were lost").with_figure("count", 3).with_remedy("retry").voiding_heap();
    let mut writer = Writer::new(Vec::new(), Vec::new(), Scale::Exact).unwrap();
    writer.add_caveat(&caveat);
    writer.add_fact(&Fact::Warning("plain".into()));
    writer.finish(Duration::ZERO, 0, Ending::Stopped).unwrap();

    let profile = read(std::mem::take(writer.output())).unwrap();
    assert_eq!(profile.run.warnings, ["3 were lost; retry", "plain"]);
    assert_eq!(Vec::from_iter(profile.source_caveats()), [caveat, SourceCaveat::new("recorded-warning", "plain")]);
}
