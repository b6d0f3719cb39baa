//! `heft explain`, on real recordings and dumps. The many shapes of growth are tested beside the query.

use serde_json::Value;

use crate::support::*;

#[track_caller]
fn explain(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("heft explain {arguments} --format json")).succeeds().stdout).unwrap()
}

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_leak_is_first(growth: &Value) {
    let leak = &growth["growing"][0];
    assert_eq!((&leak["name"], &leak["pattern"]), (&"make_blob".into(), &"strands".into()), "{growth}");
    assert_eq!(names(&leak["callers"]), ["Sessions::open", "handle_login", "main"]);
    assert_eq!(growth["teardown_left_out"], true);
}

#[test]
#[ignore = "it records 50 million events"]
fn a_long_recording_is_skimmed_unless_every_event_is_asked_for() {
    let folder = Folder::with_workload("cc -O2 -pthread", "churn.c");
    folder.record("--only heap -- ./churn 25000000");
    let is_skimmed = |options: &str| {
        let answer = explain(&folder, &format!("growth run.heft {options}"));
        assert!(answer["answered"] == true && names(&answer["growing"]).is_empty(), "{answer}");
        answer["caveats"].as_array().unwrap().iter().any(|caveat| caveat["id"] == "skimmed")
    };
    assert_eq!(["", "--every-event"].map(is_skimmed), [true, false]);
    folder.run("heft explain rss run.heft --every-event").fails(2, "applies to growth and churn");
}

/// A program that is kept off the CPU really does grow unevenly. So the strength of the evidence, which depends on
/// the pace, is checked on a recording that is kept.
#[test]
fn the_slow_leak_comes_before_the_cache() {
    let folder = Folder::with_workload("g++ -O1", "slow_leak.cpp");
    folder.record("--only heap -- ./slow_leak 3");
    assert_leak_is_first(&explain(&folder, "growth run.heft"));

    let kept = "growth $PROGRAMS/../recordings/0.1.0/slow_leak.heft";
    let growth = explain(&folder, kept);
    assert_leak_is_first(&growth);
    let evidence: Vec<_> = growth["growing"].as_array().unwrap().iter().map(|site| &site["evidence"]).collect();
    assert_eq!(evidence, ["strong", "strong", "weak", "weak", "weak"]);
    let text = folder.run(&format!("heft explain {kept}")).succeeds().stdout;
    assert!(text.contains(" 1. make_blob via std::"), "{text}");
    assert!(text.contains("  slow_leak.cpp:16\n    from Sessions::open (slow_leak.cpp:24)"), "{text}");
}

#[test]
fn a_flat_program_has_nothing_growing() {
    let folder = Folder::new();
    folder.record("--only heap -- sleep 1");
    let text = folder.run("heft explain growth run.heft --from 0.5s").succeeds().stdout;
    assert!(text.starts_with("Nothing is growing"), "{text}");
    let brief = folder.run("heft explain growth run.heft --to 50ms");
    assert!(brief.status == 2 && brief.stdout.contains("too short to show a trend"), "{}", brief.stdout);
    folder.run("heft explain growth run.heft --pid 1").fails(2, "has no pid 1");
    folder.run("heft explain churn run.heft run.heft").fails(2, "2 separate runs");
}

#[test]
fn a_series_of_dumps_shows_growth_and_admits_its_limits() {
    let folder = Folder::with("evidence/rounds.c");
    // Files of one age are taken to be evenly spaced.
    folder.run("LD_PRELOAD=$(heft lib) HEAPPROFILE=out ./rounds && touch -r rounds out.*.heap").succeeds();
    let growth = explain(&folder, "growth out.*.heap --to 8s");
    assert_eq!(names(&growth["growing"]), ["lose"]);
    assert_eq!((&growth["growing"][0]["bytes"], &growth["growing"][0]["freed_blocks"]), (&800_000.into(), &0.into()));
    assert_eq!(growth["growing"][0]["bytes_per_second"], 100_000);
    for (question, remedy) in [("growth out.0001.heap", "Give 5 or more"), ("churn out.*.heap", "heft record")] {
        let answer = folder.run(&format!("heft explain {question}"));
        assert!(answer.status == 2 && answer.stdout.contains(remedy), "{}", answer.stdout);
    }
}

#[test]
fn churn_names_the_four_sites_and_what_reserving_saves() {
    let folder = Folder::with_workload("g++ -O1", "short_lived.cpp");
    folder.record("--only heap -- ./short_lived");
    let churn = explain(&folder, "churn run.heft");
    assert_eq!(names(&churn["short_lived"])[..4], ["grow_realloc", "grow_vector", "crossed_temps", "one_temp"]);
    assert_eq!(names(&churn["chains"]), ["grow_realloc", "grow_vector"]);
    for (index, kind, saved) in [(0, "realloc", 750_000), (1, "copy", 400_000)] {
        let row = &churn["chains"][index];
        assert_eq!((&row["kind"], &row["avoidable_allocations"]), (&kind.into(), &saved.into()));
    }
    assert!(churn["refaults"].is_null() && churn["gaps"][0]["id"] == "no-faults");
    let text = folder.run("heft explain churn run.heft --focus grow_vector").succeeds().stdout;
    assert!(text.contains("would save 400,000 allocations") && text.contains("Reserve 1.0 KiB."), "{text}");
}

#[test]
fn pages_that_keep_being_given_back_are_explained_and_can_be_limited() {
    let folder = Folder::with("evidence/given_back.c");
    folder.record("-- ./given_back");
    let churn = explain(&folder, "churn run.heft");
    if churn["refaults"].is_null() {
        return skip("faults cannot be traced here");
    }
    let row = &churn["refaults"][0];
    assert_eq!((&row["name"], &row["faults"], &row["pages"]), (&"fill".into(), &(19 * 255).into(), &255.into()));
    assert_eq!((&row["owner"]["name"], &row["cause"]), (&"main".into(), &"allocator-unmaps".into()));
    assert!(!names(&churn["refaults"]).contains(&"fill_once"));
    let status = |limit: u32| folder.run(&format!("heft check run.heft --max 'faults:^fill$={limit}'")).status;
    assert_eq!([20 * 255, 20 * 255 - 1].map(status), [0, 1]);
}
