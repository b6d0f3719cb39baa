//! Real programs, counted by heft and by heaptrack.

use crate::support::{Folder, has, wait_until};

/// heaptrack can take all the memory there is.
const HEAPTRACK: &str = "ulimit -v 8000000; heaptrack -o peer";

/// The number of allocations, once nearly all stacks are seen to reach their thread's first frame.
#[track_caller]
fn allocations(folder: &Folder) -> i64 {
    let table = folder.table("--metric allocated --blocks");
    assert!(table.truncated() * 100 <= table.sum(), "{} of {} cut", table.truncated(), table.sum());
    assert_eq!((&table.0["lost"], &table.0["warnings"]), (&0.into(), &serde_json::json!([])));
    table.sum()
}

/// The two tools put different things in the environment, which some programs copy; `leeway` is for that.
#[track_caller]
fn assert_counts_agree(variables: &str, command: &str, leeway: i64) {
    let folder = Folder::new();
    folder.run(&format!("{variables} heft record --only heap -o run.heft {command}")).succeeds();
    let peer = folder.run(&format!("export A=1 {variables}; {HEAPTRACK} {command}")).stderr;
    let counts = peer.lines().filter_map(|line| line.trim().strip_prefix("allocations:")?.trim().parse::<i64>().ok());
    let (ours, theirs) = (allocations(&folder), counts.sum::<i64>());
    assert!(ours > 100_000 && (ours - theirs).abs() <= leeway, "heft counts {ours} and heaptrack {theirs}");
}

#[test]
#[ignore = "slow"]
fn python() {
    if has("/usr/bin/python3 heaptrack") {
        assert_counts_agree("PYTHONMALLOC=malloc PYTHONHASHSEED=0", "/usr/bin/python3 \"$WORKLOADS/objects.py\"", 100);
    }
}

#[test]
fn sqlite() {
    if has("sqlite3 heaptrack") {
        assert_counts_agree("", "sqlite3 :memory: \".read '$WORKLOADS/orders.sql'\"", 2);
    }
}

#[test]
#[ignore = "slow"]
fn clang() {
    if has("clang++ heaptrack") {
        // Its tables are keyed by address, so its own count varies from run to run.
        assert_counts_agree("", "clang++ -std=c++17 -fsyntax-only \"$WORKLOADS/templates.cpp\"", 5000);
    }
}

#[test]
fn redis_under_load() {
    if !has("redis-server redis-benchmark redis-cli") {
        return;
    }
    let folder = Folder::new();
    let mut heft =
        folder.start("heft record -o run.heft redis-server --port 0 --unixsocket redis.sock --save '' --logfile log");
    wait_until("redis listens", || folder.run("redis-cli -s redis.sock ping").stdout == "PONG\n");
    folder.run("redis-benchmark -s redis.sock -q -n 20000 -r 100000000 -d 1000 -t set,get").succeeds();
    let memory = folder.run("redis-cli -s redis.sock info memory; redis-cli -s redis.sock shutdown nosave").stdout;
    assert_eq!(heft.status(), Some(0));
    assert!(allocations(&folder) > 100_000);
    // redis counts its allocator's size classes, which are a little larger than its requests.
    let used: f64 = memory.lines().find_map(|line| line.strip_prefix("used_memory:")).unwrap().parse().unwrap();
    let share = folder.table("--metric live").sum() as f64 / used;
    assert!((0.9..1.02).contains(&share), "{share} of {used}");
}
