//! The released Rust API, run on the released recordings. The figures follow from `service.c`.
#![allow(deprecated, reason = "old names must keep working")]

use std::path::Path;

use heft_profile::query::{Filters, Metric, Moment, Quality, Selection, Summary, Table, Unit};
use heft_profile::{FaultSource, Profile, Query};

use super::RELEASE;
use crate::support::Folder;

fn open(path: &Path) -> Profile {
    heft_import::open_profiles(&[path.into()], &heft_import::Lookup::default(), &|_| {}).unwrap().remove(0)
}

fn released(name: &str) -> Profile {
    open(&Path::new(RELEASE).join(name))
}

fn total(table: &Table, function: &str) -> i64 {
    table.rows().iter().find(|row| table.name(row) == function).expect(function).total
}

#[test]
fn queries_give_the_programs_figures() {
    let (plain, larger) = (released("ebpf.heft"), released("perf.heft"));
    let run = |query: Query| query.run(&[&plain], &[]).unwrap();
    let live = run(Query::default());
    assert_eq!([total(&live, "open_session"), total(&live, "in_child")], [96 * 1500, 300 << 10]);
    let selection = Selection { at: Moment::Peak, ..Selection::default() };
    assert_eq!(total(&run(Query { selection, ..Query::default() }), "spike"), 4 << 20);
    assert_eq!(total(&run(Query { metric: Metric::Allocated, unit: Unit::Count, ..Query::default() }), "append"), 192);
    let faults = run(Query { metric: Metric::Faults, unit: Unit::Count, ..Query::default() });
    assert_eq!((total(&faults, "read_untouched"), faults.quality.fault_source), (8, Some(FaultSource::Ebpf)));
    assert_eq!(Query::default().run(&[&larger], &[&plain]).unwrap().total, 96 * 1500);

    let mut folded = Vec::new();
    heft_report::folded::write(&live, usize::MAX, &mut folded).unwrap();
    assert!(String::from_utf8(folded).unwrap().contains(";main;open_session;make_blob 144000\n"));
    let (summary, mut json) = (Summary::new(&plain, &Selection::default(), &Filters::default()).unwrap(), Vec::new());
    heft_report::json::write_summary(&summary, 1, &mut json).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&json).unwrap()["complete"], true);
}

#[test]
fn warnings_and_notes_still_come_as_sentences() {
    let has = |sentences: &[String], word: &str| assert!(sentences.iter().any(|it| it.contains(word)), "{sentences:?}");
    let quality = |profile: &Profile, query: Query| query.run(&[profile], &[]).unwrap().quality;
    assert_eq!(quality(&released("ebpf.heft"), Query::default()).warnings, [""; 0]);

    let selection = Selection { at: Moment::Peak, ..Selection::default() };
    let sampled = quality(&released("sampled.heft"), Query { selection, ..Query::default() });
    assert_eq!(sampled.sample_period, Some(4096));
    has(&sampled.warnings, "samples");
    let faults = Query { metric: Metric::Faults, unit: Unit::Count, ..Query::default() };
    has(&quality(&released("perf.heft"), faults).notes, "perf events");

    let folder = Folder::new();
    folder.run(&format!("head -c 15000 {RELEASE}/ebpf.heft > cut.heft")).succeeds();
    let mut cut = Quality::of_recording(&open(&folder.path("cut.heft")));
    assert!(cut.is_cut_short);
    has(&cut.warnings, "cut short");
    cut.excuse_missing_end();
    assert_eq!(cut.warnings, [""; 0]);

    // A client may add a warning of its own to a profile that it has built or read.
    let mut profile = released("ebpf.heft");
    profile.run.warnings.push("a client's own".into());
    has(&quality(&profile, Query::default()).warnings, "a client's own");
}
