//! Recordings that are read while they grow, and ones that must stay within a size.

use crate::support::{Folder, Level, wait_until};

#[test]
fn a_bounded_file_keeps_totals_peaks_and_live_stacks() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/long_run.c") else { return };
    let size = || folder.path("run.heft").metadata().unwrap().len();
    let answers = || {
        let heap = ["live", "live --at peak", "allocated", "allocated --blocks", "mapped", "mapped --at peak"];
        let faults = folder.table("--metric faults --focus '^touch$' --kind zero-fill");
        (
            heap.map(|metric| folder.report(&format!("--format folded --metric {metric}")).stdout),
            faults.sum() + faults.0["lost"].as_i64().unwrap(),
        )
    };
    folder.record("./long_run");
    let (whole, whole_size) = (answers(), size());
    folder.record("--max-size 256K ./long_run").says("only totals and the overall peaks are left");
    assert!(size() <= 256 << 10 && whole_size > 768 << 10, "{} of {whole_size}", size());
    assert_eq!(answers(), whole);
    assert!(whole.0[0].contains("from_the_start 12345") && whole.0[1].contains("early_peak") && whole.1 == 20_000);
    folder.run("heft report run.heft --metric live --at 1ms").fails(2, "dropped to stay within --max-size");
    assert!(folder.table("--metric resident").sum() > 0 && folder.summary()["complete"] == true);
    assert!(folder.run("heft explain churn run.heft").succeeds().stdout.contains("long_run.c"));
    assert_eq!(folder.run("ls -A").stdout, "long_run\nrun.heft\n");
    folder.run("heft record --max-size 1M -o /dev/null touch ran").fails(125, "must be a regular file");
}

#[test]
fn a_file_opens_while_it_is_being_recorded_and_rewritten() {
    let folder = Folder::with("long_run.c");
    let mut heft = folder.start("heft record --only heap --max-size 64K -o run.heft ./long_run wait");
    wait_until("the file appears", || folder.path("run.heft").metadata().is_ok_and(|file| file.len() > 0));
    wait_until("all the churn is in the file", || {
        folder.table("--metric allocated --blocks").own_or_zero("churn") == 500_000
    });
    let table = folder.table("--metric live");
    assert_eq!((table.own("from_the_start"), &table.0["complete"]), (12345, &false.into()));
    heft.feed("\n");
    assert_eq!(heft.status(), Some(0));
    assert!(folder.path("run.heft").metadata().unwrap().len() <= 64 << 10);
}

#[test]
#[ignore = "slow"]
fn a_leak_is_judged_over_the_whole_of_a_bounded_file() {
    let folder = Folder::with_workload("g++ -O2", "slow_leak.cpp");
    folder.record("--max-size 192K ./slow_leak 12").says("only totals");
    let finished = folder.run("heft explain growth run.heft --format json").succeeds();
    let answer: serde_json::Value = serde_json::from_str(&finished.stdout).unwrap();
    let first = &answer["growing"][0];
    assert!(first.to_string().contains("Sessions::open") && answer["from_seconds"].as_f64() < Some(1.0), "{answer}");
    assert!(first["bytes"].as_i64() > first["gained_bytes"].as_i64(), "what it held before is counted: {first}");
}
