//! What is in RAM, and why.

use crate::ledger::{Ledger, MIB};
use crate::support::{Folder, Level, has, has_huge_pages, send, skip, wait_until};

#[test]
fn the_gap_between_the_heap_and_rss_is_explained_without_any_tracing() {
    let folder = Folder::with_workload("gcc -O2", "rss_gap.c");
    folder.run("for name in sandboxed small_pages; do gcc -o $name \"$PROGRAMS/$name.c\" || exit; done").succeeds();
    folder
        .run("./small_pages ./sandboxed heft record -o run.heft ./rss_gap 0")
        .succeeds()
        .says("page faults are not recorded");
    let ledger = Ledger::of(&folder, "--at end");
    ledger.assert_explained();
    ledger.assert_about(&ledger.0["peak_rss"], ledger.0["rss"].as_f64().unwrap() / MIB);
    ledger.assert_about(&ledger.site("live", "fragment")["bytes"], 3.125);
    ledger.assert_about(&ledger.site("mapped", "map_table")["requested"], 256.0);
    ledger.assert_about(&ledger.site("kept", "fragment")["bytes"], 200.0);
    ledger.assert_about(&ledger.site("mapped", "map_table")["bytes"], 128.0);
    ledger.assert_about(&ledger.entry("stacks")["bytes"], 48.0);
    ledger.assert_about(&ledger.site("live", "sparse")["bytes"], 4.0);
    let table = folder.table("--metric resident");
    assert_eq!((table.sum().into(), table.total_or_zero("scratch")), (ledger.0["rss"].clone(), 0));
    assert_eq!(ledger.site("mapped", "map_table")["bytes"], table.total("map_table"));
    assert_eq!(ledger.entry("kept")["bytes"], table.own("[freed but kept]"));
}

#[test]
fn huge_pages_are_shown_as_the_cause() {
    if !has_huge_pages() {
        return;
    }
    let folder = Folder::with("sparse_huge.c");
    // Memory may be too fragmented for all 16, so the kernel's own count is the truth.
    let huge: u64 = folder.record("./sparse_huge").stdout.trim().parse().unwrap();
    if huge == 0 {
        return skip("the kernel had no huge page to give");
    }
    let ledger = Ledger::of(&folder, "--at end");
    let (site, small_pages) = (ledger.site("live", "sparse"), 16 - huge / (2 << 20));
    assert_eq!([&site["huge"], &site["bytes"]], [huge, huge + small_pages * 4096], "{}", ledger.0);
    ledger.assert_explained();
    let text = folder.run("heft explain rss run.heft --at end").succeeds().stdout;
    assert!(text.lines().any(|line| line.contains("sparse") && line.contains("huge pages")), "{text}");
}

/// The stacks of 40 threads make a mapping so sparse that it is searched in another way.
#[test]
fn stacks_without_a_guard_mapping_are_stacks() {
    let folder = Folder::with("marked_stacks.c");
    if folder.run("./marked_stacks 1").status == 77 {
        return skip("guard marks need Linux 6.13");
    }
    for threads in [4, 40] {
        folder.record(&format!("./marked_stacks {threads}"));
        let ledger = Ledger::of(&folder, "--at end");
        ledger.assert_about(&ledger.entry("stacks")["bytes"], f64::from(threads));
    }
}

#[test]
fn an_entry_says_when_sites_are_left_out() {
    let folder = Folder::with_workload("gcc -O2", "rss_gap.c");
    folder.run("gcc -o small_pages \"$PROGRAMS/small_pages.c\"").succeeds();
    folder.record("./small_pages ./rss_gap 0");
    let after_last_site = |top: u32| {
        let text = folder.run(&format!("heft explain rss run.heft --at end --top {top}")).succeeds().stdout;
        let entry = text.lines().skip_while(|line| !line.contains("Live heap blocks")).skip(1);
        entry.take_while(|line| !line.contains('%')).last().unwrap().to_owned()
    };
    assert!(after_last_site(1).ends_with("more; --top 0 shows all"));
    assert!(!after_last_site(2).contains("shows all"));
}

/// The state of a process, as a letter.
fn state(pid: i32) -> Option<char> {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

/// The recorder is stopped while the last block is touched, so all of that block has to come from the faults.
fn record_a_kill(folder: &Folder, buffer: &str, touched: u32) {
    folder.run("rm -f run.heft").succeeds();
    let mut heft = folder.start(&format!("heft record -o run.heft --max-depth 4 --buffer {buffer} ./killed_on_cue"));
    let program: i32 = heft.line().parse().unwrap();
    wait_until("a snapshot has all that the program holds", || {
        let now = folder.run("heft explain rss run.heft --at end --format json").stdout;
        let ledger = Ledger(serde_json::from_str(&now).unwrap_or_default());
        ledger.0["estimate"] == false && ledger.site("mapped", "map_spill")["bytes"] == 64 << 20
    });
    send(heft.pid(), libc::SIGSTOP);
    wait_until("the recorder stops", || state(heft.pid()) == Some('T'));
    heft.feed(&format!("{touched}\n"));
    wait_until("the program is dead", || state(program).is_none_or(|state| state == 'Z'));
    send(heft.pid(), libc::SIGCONT);
    assert_eq!(heft.status(), Some(137));
}

#[test]
fn an_estimate_says_that_faults_were_lost() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/killed_on_cue.c") else { return };
    record_a_kill(&folder, "4M", 300);
    let ledger = Ledger::of(&folder, "--at end");
    assert!(ledger.has_caveat("faults-lost") && ledger.0["lost"].as_u64() > Some(0), "{}", ledger.0);
    folder.run("heft report run.heft --metric resident").says("faults were lost");
}

#[test]
fn a_killed_program_gets_a_labelled_estimate() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/killed_on_cue.c") else { return };
    // The block starts just inside a page, so its first 30 MiB reach into one page more.
    for (touched, resident) in [(300, 300 << 20), (30, (30 << 20) + 4096 - 16)] {
        record_a_kill(&folder, "128M", touched);
        let ledger = Ledger::of(&folder, "");
        assert!(ledger.0["estimate"] == true && ledger.0["signal"] == 9 && ledger.0["lost"] == 0, "{}", ledger.0);
        let sites = [("live", "decode_request"), ("live", "load_index"), ("mapped", "map_spill")];
        let found = sites.map(|(entry, function)| ledger.site(entry, function)["bytes"].as_u64().unwrap_or(0));
        assert_eq!(found, [resident, 100 << 20, 64 << 20], "{}", ledger.0);
        assert!(ledger.site("live", "warm_up").is_null());
        assert_eq!(folder.table("--metric allocated").own("warm_up"), 50 << 20);
        let text = folder.run("heft explain rss run.heft --at end").stdout;
        assert!(text.contains("Killed by SIGKILL") && text.contains("This is an estimate"), "{text}");
    }
}

/// Here snapshots do fall among the faults.
#[test]
fn the_last_moment_is_as_exact_as_any() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$WORKLOADS/killed_at_peak.c") else { return };
    folder.run("gcc -o small_pages \"$PROGRAMS/small_pages.c\"").succeeds();
    assert_eq!(folder.try_record("--max-depth 4 --buffer 128M ./small_pages ./killed_at_peak early").status, 137);
    for at in ["", "--at end"] {
        let ledger = Ledger::of(&folder, at);
        let sites = [("live", "decode_request"), ("live", "load_index"), ("mapped", "map_spill")];
        let found = sites.map(|(entry, function)| ledger.site(entry, function)["bytes"].as_u64().unwrap_or(0));
        assert_eq!(found, [(30 << 20) + 4096 - 16, 100 << 20, 64 << 20], "{}", ledger.0);
    }
}

#[test]
fn memory_from_every_source_goes_to_its_entry() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/pages/sources.c") else { return };
    let ways = [
        ("by_sbrk", "mapped"),
        ("by_dev_zero", "mapped"),
        ("by_system_call", "touched"),
        ("by_aligned_system_call", "touched"),
        ("by_usable_size", "live"),
        ("from_copied_code", "touched"),
        ("lazily_freed", "mapped"),
        ("by_threads_without_guards", "stacks"),
    ];
    for (way, entry) in ways {
        folder.record(&format!("./sources {way}"));
        let ledger = Ledger::of(&folder, "--at end");
        ledger.assert_about(&ledger.site(entry, way)["bytes"], 24.0);
        ledger.assert_about(&ledger.0["lazily_freed"], if way == "lazily_freed" { 24.0 } else { 0.0 });
    }
    let ledger = Ledger::of(&folder, "--at end");
    assert!(ledger.entry("stacks")["threads"] == 7 && ledger.site("stacks", ways[7].0)["threads"] == 6, "{}", ledger.0);
}

#[test]
fn growth_names_the_entry_that_grows_while_the_heap_is_level() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/pages/filling.c") else { return };
    let growth = |arguments: &str| -> serde_json::Value {
        folder.record(arguments);
        serde_json::from_str(&folder.run("heft explain growth run.heft --format json").succeeds().stdout).unwrap()
    };
    let answer = growth("./filling");
    let [entry] = &answer["resident"].as_array().unwrap()[..] else { panic!("{answer}") };
    let names = [&entry["name"], &entry["sites"][0]["name"], &entry["toucher"]["name"]];
    assert!(names == ["mapped", "open_table", "append"] && answer["growing"] == serde_json::json!([]), "{answer}");
    assert!(folder.run("heft explain growth run.heft").stdout.starts_with("RSS is growing by"));

    assert_eq!(growth("--only heap ./filling")["caveats"][0]["id"], "rss-growth-unseen");
    let answer = growth("./filling full");
    assert!(answer["resident"] == serde_json::json!([]) && answer["caveats"].to_string().matches("rss-").count() == 0);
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
    assert!(both.own("parents_block") == 48 << 20 && both.own_or_zero("only_read") <= 4096, "{}", both.0);
    assert_eq!(folder.table("--metric live").own("only_read"), 32 << 20);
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
        for at in ["", "--at end"] {
            Ledger::of(&folder, at).assert_explained();
        }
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
