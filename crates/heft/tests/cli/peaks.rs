//! The moment that `heft explain rss` explains: the true peak however brief, or the one that was asked for.

use crate::ledger::{Ledger, MIB};
use crate::support::{Folder, Level};

/// The words before `heft`, with which it can trace faults and with which it cannot.
const TRACED_OR_NOT: [&str; 2] = ["", "./sandboxed"];

fn with_sandbox(folder: Folder) -> Folder {
    folder.run("gcc -o sandboxed \"$PROGRAMS/sandboxed.c\"").succeeds();
    folder
}

#[track_caller]
fn assert_within_3_percent(found: &serde_json::Value, mebibytes: f64, ledger: &Ledger) {
    let share = found.as_f64().unwrap_or(0.0) / MIB / mebibytes;
    assert!((0.97..=1.001).contains(&share), "{found} and not {mebibytes} MiB: {}", ledger.0);
    assert!(!ledger.has_caveat("peak-missed"), "{}", ledger.0);
}

#[test]
fn a_peak_that_lasts_no_time_is_explained() {
    let folder = with_sandbox(Folder::with_workload("gcc -O2", "brief_peak.c"));
    for prefix in TRACED_OR_NOT {
        folder.run(&format!("{prefix} heft record -o run.heft --max-depth 4 ./brief_peak")).succeeds();
        let ledger = Ledger::of(&folder, "");
        let found = ["merge_runs", "load_keys"].map(|function| &ledger.site("live", function)["bytes"]);
        assert_eq!(found, [300 << 20, 50 << 20], "{}", ledger.0);
        assert_within_3_percent(&ledger.0["rss"], ledger.0["peak_rss"].as_f64().unwrap() / MIB * 1.002, &ledger);
    }
}

#[test]
fn small_blocks_that_are_torn_down_at_once_are_live_at_the_peak() {
    let folder = with_sandbox(Folder::with("pages/teardown.c"));
    for prefix in TRACED_OR_NOT {
        folder.run(&format!("{prefix} heft record -o run.heft --max-depth 4 ./teardown")).succeeds();
        let ledger = Ledger::of(&folder, "");
        assert_within_3_percent(&ledger.site("live", "build")["bytes"], 160.0, &ledger);
        assert!(!ledger.0["text"].to_string().contains("malloc_trim"), "{}", ledger.0);
    }
}

#[test]
fn the_last_of_many_peaks_is_explained() {
    let folder = with_sandbox(Folder::with("pages/teardown.c"));
    folder.run("./sandboxed heft record -o run.heft ./teardown rounds").succeeds();
    let ledger = Ledger::of(&folder, "");
    assert_within_3_percent(&ledger.site("live", "build")["bytes"], 72.0, &ledger);
}

#[test]
fn the_last_of_many_peaks_of_small_blocks_is_not_called_freed() {
    let folder = with_sandbox(Folder::with_workload("gcc -O2", "pages.c"));
    for prefix in TRACED_OR_NOT {
        folder.run(&format!("{prefix} heft record -o run.heft --max-depth 4 ./pages rising 1024")).succeeds();
        let ledger = Ledger::of(&folder, "");
        assert_within_3_percent(&ledger.entry("live")["bytes"], 103.0, &ledger);
    }
}

#[test]
fn a_static_programs_brief_peak_comes_from_the_model() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$WORKLOADS/brief_peak.c") else { return };
    folder.run("gcc -O2 -g -static -o brief_peak \"$WORKLOADS/brief_peak.c\"").succeeds();
    folder.record("--max-depth 4 --buffer 128M ./brief_peak");
    let (ledger, table) = (Ledger::of(&folder, ""), folder.table("--by toucher --at peak"));
    assert_within_3_percent(&table.total("merge_runs").into(), 301.0, &ledger);
}

#[test]
fn a_moment_and_a_range_get_their_own_figures_or_none() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/pages/filling.c") else { return };
    folder.record("./filling");
    let end = folder.summary()["seconds"].as_f64().unwrap();
    for tenths in [3.0, 5.0, 7.0] {
        let (time, earlier) = (format!("{:.3}", end * tenths / 10.0), format!("{:.3}", end * (tenths - 1.0) / 10.0));
        let faults = folder.table(&format!("--metric faults --kind zero-fill --to {time}")).own("append");
        let touched = (faults as usize * rustix::param::page_size()) as f64;
        for options in [format!("--at {time}"), format!("--from {earlier} --to {time}")] {
            // A step of the program is 1 MiB, and a snapshot describes a moment if it is within 2% of it.
            let ledger = Ledger::of(&folder, &options);
            let found = ledger.site("mapped", "open_table")["bytes"].as_f64().unwrap();
            assert!((found - touched).abs() <= MIB.max(touched / 50.0), "{touched} at {options}: {}", ledger.0);
        }
    }
    folder.run("heft explain rss run.heft --from 1 --to 2 --at 0.5").fails(2, "--at is outside the range");
}
