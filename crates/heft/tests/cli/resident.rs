//! What is in RAM, and why.

use serde_json::Value;

use crate::support::{Folder, Level, has, wait_until};

const MIB: f64 = (1 << 20) as f64;

/// The answer of `heft explain rss`, once its entries are seen to add up.
struct Ledger(Value);

impl Ledger {
    #[track_caller]
    fn of(folder: &Folder, options: &str) -> Self {
        let finished = folder.run(&format!("heft explain rss run.heft --format json {options}")).succeeds();
        let ledger = Self(serde_json::from_str(&finished.stdout).unwrap());
        let entries = ledger.0["ledger"].as_array().unwrap().iter();
        assert_eq!(ledger.0["rss"], entries.map(|entry| entry["bytes"].as_u64().unwrap()).sum::<u64>());
        ledger
    }

    fn entry(&self, name: &str) -> &Value {
        self.0["ledger"].as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
    }

    /// The part of an entry that a function allocated, itself or through one that it called.
    fn site(&self, entry: &str, function: &str) -> &Value {
        let mut sites = self.entry(entry)["sites"].as_array().into_iter().flatten();
        sites.find(|site| site["name"] == function || site["callers"][0]["name"] == function).unwrap_or(&Value::Null)
    }

    #[track_caller]
    fn assert_about(&self, figure: &Value, mebibytes: f64) {
        let found = figure.as_f64().unwrap_or(0.0) / MIB;
        assert!((found - mebibytes).abs() <= 0.05 + mebibytes / 50.0, "{found} MiB and not {mebibytes}: {}", self.0);
    }

    #[track_caller]
    fn assert_explained(&self) {
        assert!(self.entry("unexplained")["percent"].as_f64().unwrap() < 2.0, "{}", self.0);
    }
}

fn huge_pages_are(setting: &str) -> bool {
    std::fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").is_ok_and(|text| text.contains(setting))
}

#[test]
fn the_gap_between_the_heap_and_rss_is_explained_without_any_tracing() {
    let folder = Folder::with_workload("gcc -O2", "rss_gap.c");
    folder.run("gcc -o sandboxed \"$PROGRAMS/sandboxed.c\"").succeeds();
    folder.run("./sandboxed heft record -o run.heft ./rss_gap 0").succeeds().says("page faults are not recorded");
    let ledger = Ledger::of(&folder, "--at end");
    ledger.assert_explained();
    ledger.assert_about(&ledger.0["peak_rss"], ledger.0["rss"].as_f64().unwrap() / MIB);
    ledger.assert_about(&ledger.site("live", "fragment")["bytes"], 3.125);
    ledger.assert_about(&ledger.site("mapped", "map_table")["requested"], 256.0);
    if !huge_pages_are("[always]") {
        ledger.assert_about(&ledger.site("kept", "fragment")["bytes"], 200.0);
        ledger.assert_about(&ledger.site("mapped", "map_table")["bytes"], 128.0);
        ledger.assert_about(&ledger.entry("stacks")["bytes"], 48.0);
        ledger.assert_about(&ledger.site("live", "sparse")["bytes"], 4.0);
    }
    let table = folder.table("--metric resident");
    assert_eq!((table.sum().into(), table.total("scratch")), (ledger.0["rss"].clone(), 0));
    assert_eq!(ledger.site("mapped", "map_table")["bytes"], table.total("map_table"));
    assert_eq!(ledger.entry("kept")["bytes"], table.own("[freed but kept]"));
}

#[test]
#[ignore = "slow"]
fn huge_pages_are_shown_as_the_cause() {
    assert!(!huge_pages_are("[never]"), "transparent huge pages are off");
    let folder = Folder::with_workload("gcc -O2", "rss_gap.c");
    folder.run("GLIBC_TUNABLES=glibc.malloc.hugetlb=1 heft record -o run.heft ./rss_gap 0").succeeds();
    let ledger = Ledger::of(&folder, "");
    let sparse = ledger.site("live", "sparse");
    assert!(
        sparse["huge"].as_f64().unwrap() > 500.0 * MIB && sparse["bytes"].as_u64() >= sparse["huge"].as_u64(),
        "{}",
        ledger.0
    );
    ledger.assert_explained();
}

#[test]
fn a_killed_program_gets_a_labelled_estimate() {
    let Some(folder) = Folder::tracing(Level::Any, "$WORKLOADS/killed_at_peak.c") else { return };
    for (argument, touched) in [("", 300.0), ("early", 30.0)] {
        assert_eq!(folder.try_record(&format!("--max-depth 4 ./killed_at_peak {argument}")).status, 137);
        let ledger = Ledger::of(&folder, "");
        // A snapshot may fall among the last faults. It then misses those that come as it is read, and cannot name
        // the pages of a block that is newer than the books.
        let [named, unnamed] = [ledger.site("live", "decode_request"), ledger.entry("unexplained")]
            .map(|part| part["bytes"].as_f64().unwrap_or(0.0) / MIB);
        assert!(named <= touched + 0.1 && named + unnamed > touched * 0.6 && named > touched / 3.0, "{}", ledger.0);
        ledger.assert_about(&ledger.site("live", "load_index")["bytes"], 100.0);
        ledger.assert_about(&ledger.site("mapped", "map_spill")["bytes"], 64.0);
        assert!(ledger.site("live", "warm_up").is_null() && ledger.0["signal"] == 9);
        let text = folder.run("heft explain rss run.heft --at end").stdout;
        assert!(text.contains("Killed by SIGKILL"), "{text}");
        // A snapshot may happen to be taken after the last fault.
        assert_eq!(text.contains("This is an estimate"), ledger.0["estimate"] == true, "{text}");
    }
}

#[test]
fn a_fork_is_told_what_it_inherited_and_pages_of_zeroes_are_not_resident() {
    let folder = Folder::with("heirs.c");
    let child = folder.record("./heirs").stdout;
    let ledger = Ledger::of(&folder, &format!("--at end --pid {child}"));
    ledger.assert_about(&ledger.entry("inherited")["bytes"], 48.0);
    ledger.assert_about(&ledger.entry("inherited")["shared"], 40.0);
    ledger.assert_about(&ledger.site("live", "childs_own")["bytes"], 20.0);
    ledger.assert_explained();
    folder.report("--metric resident").says("count more than once");
    let both = folder.table("--metric resident");
    assert!(both.own("parents_block") == 48 << 20 && both.own("only_read") <= 4096, "{}", both.0);
}

#[test]
fn peak_rss_is_read_at_exit_and_recordings_without_snapshots_say_how_to_get_them() {
    let folder = Folder::with("heirs.c");
    folder.record("--only heap ./heirs");
    let peak = folder.summary()["peak_rss"].clone();
    assert!(peak["bytes"].as_f64().unwrap() > 68.0 * MIB && peak["at_least"] == false, "{peak}");
    folder.run("heft report run.heft --metric resident").fails(2, "unless --only is given");
    let finished = folder.run("heft explain rss run.heft");
    assert!(finished.status == 2 && finished.stdout.contains("unless --only is given"), "{}", finished.stdout);

    let child = folder.record("--sample=64K ./heirs").stdout;
    let ledger = Ledger::of(&folder, &format!("--at end --pid {child}"));
    ledger.assert_about(&ledger.site("live", "childs_own")["bytes"], 20.0);
    assert!(ledger.0["sampled"] == true && ledger.0["gaps"][0]["id"] == "pins-unseen");
}

#[test]
#[ignore = "slow"]
fn real_programs_leave_little_unexplained() {
    if !has("/usr/bin/python3 libjemalloc.so redis-server redis-benchmark redis-cli") {
        return;
    }
    let folder = Folder::new();
    for variables in ["", "PYTHONMALLOC=malloc", "PYTHONMALLOC=malloc LD_PRELOAD=libjemalloc.so.2"] {
        folder
            .run(&format!("heft record -o run.heft env {variables} /usr/bin/python3 \"$WORKLOADS/objects.py\""))
            .succeeds();
        ["", "--at end"].into_iter().for_each(|at| Ledger::of(&folder, at).assert_explained());
    }
    // Debian's redis links jemalloc, and a preloaded glibc comes before that.
    for variables in ["", "LD_PRELOAD=libc.so.6"] {
        let server = "redis-server --port 0 --unixsocket redis.sock --save '' --logfile log";
        let mut heft = folder.start(&format!("env {variables} heft record -o run.heft {server}"));
        wait_until("redis listens", || folder.run("redis-cli -s redis.sock ping").stdout == "PONG\n");
        folder.run("redis-benchmark -s redis.sock -q -P 50 -n 100000 -r 100000000 -d 500 -t set").succeeds();
        let memory = folder
            .run("grep VmRSS /proc/$(redis-cli -s redis.sock info | tr -d '\\r' | sed -n s/process_id://p)/status")
            .stdout;
        folder.run("redis-cli -s redis.sock shutdown nosave");
        assert_eq!(heft.status(), Some(0));
        let ledger = Ledger::of(&folder, "");
        ledger.assert_explained();
        ledger
            .assert_about(&ledger.0["rss"], memory.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0);
    }
}
