//! Each page counts once, however many processes have it.

use crate::ledger::{Ledger, MIB};
use crate::support::{Folder, wait_until};

/// Records until a ledger of the running processes is what `is_right` waits for. Returns the kernel's own sum.
fn record(folder: &Folder, way: &str, is_right: impl Fn(&Ledger, f64) -> bool) -> f64 {
    folder.run("rm -f run.heft").succeeds();
    let mut heft = folder.start(&format!("heft record -o run.heft --max-depth 8 ./workers {way}"));
    let kernels: f64 = heft.line().parse().unwrap();
    wait_until("every process has a snapshot of its plateau", || {
        let now = folder.run("heft explain rss run.heft --at end --format json").stdout;
        serde_json::from_str(&now).is_ok_and(|answer| is_right(&Ledger(answer), kernels))
    });
    heft.feed("");
    assert_eq!(heft.status(), Some(0));
    kernels
}

/// The kernel's sum leaves the pages of files out, and has a part of heft's buffer.
fn agrees(ledger: &Ledger, kernels: f64) -> bool {
    let files = ledger.entry("files")["pss"].as_f64().unwrap_or(0.0);
    ledger.0["estimate"] == false && (ledger.own("pss", "pss") - files - kernels).abs() < 2.0 * MIB
}

#[test]
fn shared_memory_of_every_kind_counts_once_under_who_made_it() {
    let folder = Folder::with("pages/workers.c");
    for way in ["anonymous", "system-v", "memfd", "shm"] {
        let kernels = record(&folder, way, agrees);
        let (ledger, table) = (Ledger::of(&folder, ""), folder.table("--metric pss --at peak"));
        assert!(agrees(&ledger, kernels), "{way}: {kernels}: {}", ledger.0);
        let pool = ledger.site("shared-memory", "make_pool");
        assert_eq!([&pool["pss"], &pool["bytes"]], [48 << 20, (3 * 48) << 20], "{way}: {}", ledger.0);
        let found = ["make_pool", "load_catalog", "open_session"].map(|function| table.own(function));
        assert_eq!((found, &table.0["total"]), ([48 << 20, 24 << 20, 60 << 20], &ledger.0["pss"]), "{way}");
        assert!(!ledger.0.to_string().contains("/dev/zero"));
        assert_eq!(folder.summary()["peak_pss"]["bytes"], ledger.0["pss"]);
    }

    let worker = Ledger::of(&folder, "").0["processes"][1].as_str().unwrap().replace(|c: char| !c.is_ascii_digit(), "");
    let alone = Ledger::of(&folder, &format!("--pid {worker}"));
    alone.assert_about(&alone.entry("inherited")["pss"], 24.0);
    assert_eq!(alone.site("shared-memory", "make_pool")["pss"], 48 << 20);

    assert!(folder.report("").stdout.lines().nth(2).unwrap().starts_with("Peak in RAM: 13"));
    // A function also has the pages of code that it was the first to run.
    folder.run("heft check run.heft --max pss=150M --max pss:make_pool=49M").succeeds();
    for limit in ["pss=120M", "pss:make_pool=47M"] {
        assert_eq!(folder.run(&format!("heft check run.heft --max {limit}")).status, 1);
    }
}

#[test]
fn workers_that_take_turns_do_not_add_up() {
    let folder = Folder::with("pages/workers.c");
    record(&folder, "turns", agrees);
    let table = folder.table("--metric pss --at peak");
    assert_eq!(["load_catalog", "open_session"].map(|function| table.own(function)), [24 << 20, 40 << 20]);
}

#[test]
fn forks_from_different_times_have_different_pages_at_one_address() {
    let folder = Folder::with("pages/workers.c");
    let kernels = record(&folder, "generations", agrees);
    assert!(kernels > 72.0 * MIB && agrees(&Ledger::of(&folder, ""), kernels), "{}", Ledger::of(&folder, "").0);
}

#[test]
fn a_recording_of_the_first_release_says_what_it_cannot_answer() {
    let (folder, file) = (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/0.1.0/ebpf.heft"));
    folder.run(&format!("heft report {file} --metric pss")).fails(2, "did not record which pages are shared");
    folder.run(&format!("heft report {file} --by toucher")).fails(2, "did not record who touched each page");
    let answer =
        folder.run(&format!("heft explain rss {file} --format json")).succeeds().says("record again for `pss`");
    assert!(answer.stdout.contains(r#""pss":null"#), "{}", answer.stdout);
}
