//! What scans find: leaks, holders and their paths.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Folder, Level, has};

pub fn explain(folder: &Folder, question: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("heft explain {question} run.heft --format json")).succeeds().stdout)
        .unwrap()
}

/// The bytes at the end of each path.
fn paths(folder: &Folder) -> BTreeMap<String, i64> {
    let table = folder.table("--metric retained --by stack");
    table.rows().map(|row| (row["name"].as_str().unwrap().replace(';', " → "), row["self"].as_i64().unwrap())).collect()
}

#[track_caller]
fn assert_paths(folder: &Folder, expected: &[(&str, i64)]) {
    let paths = paths(folder);
    for (path, bytes) in expected {
        assert_eq!(paths.get(*path), Some(bytes), "{path} in {paths:#?}");
    }
    assert_eq!(explain(folder, "holders")["leaked"]["bytes"], explain(folder, "leaks")["total"]);
}

#[test]
fn leaks_and_holders_are_told_apart_though_one_function_allocates_all() {
    let folder = Folder::with_workload("g++ -O2", "holders.cpp");
    folder.record("--scan -- ./holders").says("heft explain leaks run.heft");
    let leaked = folder.table("--metric leaked");
    assert_eq!(
        [leaked.total("replace_route"), leaked.total("open_session"), leaked.sum()],
        [5_000_000, 1_064_000, 6_064_000]
    );
    let leaks = explain(&folder, "leaks");
    let [lost, cycle] = &leaks["leaks"].as_array().unwrap()[..] else { panic!("{leaks}") };
    assert_eq!(
        [&lost["kind"], &lost["callers"][0]["name"], &lost["blocks"]],
        [&json!("lost"), &json!("replace_route"), &json!(5000)]
    );
    assert_eq!(
        [&cycle["name"], &cycle["cycles"], &cycle["types"]],
        [&json!("open_session"), &json!(500), &json!(["Session"])]
    );
    assert_eq!([&cycle["own"]["bytes"], &cycle["indirect"][0]["bytes"]], [64_000, 1_000_000]);

    let holders = folder.table("--by holder");
    assert_eq!([holders.own("g_history"), holders.own("g_routes")], [40_480_000, 10_480_048]);
    assert_paths(
        &folder,
        &[("g_history → list<Request> → Request.body", 40_000_000), ("g_history → list<Request>", 480_000)],
    );
    assert_eq!(folder.table("--by type").own("char[]"), 50_000_000);
    assert_eq!(folder.table("--metric retained --by site --focus ^make_blob").sum(), 50_000_000);
    let first = &explain(&folder, "holders")["holders"][0];
    assert_eq!([&first["name"], &first["paths"][0]["sites"][0]["name"]], ["g_history", "make_blob"]);
    assert_eq!(first["alone"]["bytes"], 40_480_000);
    assert_eq!(explain(&folder, "holders --prune Request")["holders"][0]["paths"][0]["steps"], json!(["g_history"]));
    assert!(
        folder.report("--by holder --format folded").stdout.contains("g_history;list<Request>;Request.body 40000000")
    );
    let exported = folder
        .run("heft report run.heft --metric retained --format pprof -o held.pb.gz && gzip -dc held.pb.gz")
        .succeeds();
    assert!(exported.stdout.contains("retained_space") && exported.stdout.contains("Request.body"));

    // Only the leaders of the cycles are under make_shared. Their buffers go with them.
    folder.run("heft check run.heft --max leaked=6M").succeeds();
    folder
        .run("echo leak:replace_route > known; heft check run.heft --max leaked=1M --suppressions known")
        .fails(1, "");
    folder.run("heft check run.heft --max leaked=0 --suppressions known --suppress make_shared").succeeds();
    assert_eq!(explain(&folder, "leaks --suppressions known")["total"], 1_064_000);
}

#[test]
fn a_block_is_kept_by_a_pointer_in_any_place() {
    let folder = Folder::with("scan/hiding_places.c");
    let mut recording = folder.start("heft record --scan -o run.heft -- ./hiding_places");
    assert_eq!(recording.line(), "ready");
    folder.run("heft scan run.heft").succeeds();
    let check = || {
        let leaked = folder.table("--metric leaked");
        let lost = ["lost_in_main", "lost_in_ended_thread", "lost_in_second_arena"].map(|name| leaked.total(name));
        assert_eq!((lost, leaked.sum()), ([1001; 3], 3003), "{}", leaked.0);
        let paths = paths(&folder);
        for path in
            ["t_cache → [from thread_local]", "[stack of hiding_places] → [from on_stack]", "[epoll] → [from in_epoll]"]
        {
            assert_eq!(paths.get(path), Some(&1000), "{path} in {paths:#?}");
        }
    };
    check();
    assert_eq!(folder.table("--by holder").sum() + 3003, folder.table("--metric live").sum());
    recording.feed("");
    assert_eq!(recording.status(), Some(0));
    assert_eq!(explain(&folder, "leaks")["scans"][0]["occasion"], "exited");
    check();
}

#[test]
fn each_process_of_a_family_is_scanned_with_the_blocks_that_it_inherited() {
    // It runs as an ordinary user.
    let Some(folder) = Folder::tracing(Level::Perf, "$PROGRAMS/scan/family.c") else { return };
    folder.record("--scan -- ./family");
    let leaked = folder.table("--metric leaked");
    let lost = ["lost_by_child", "lost_by_parent", "lost_by_destructor"].map(|name| leaked.own(name));
    assert_eq!((lost, leaked.sum()), ([6000, 5000, 7000], 18_000), "{}", leaked.0);
    assert_eq!(folder.table("--by holder --focus table.entry").own("g_table"), 4000);
    folder.run("heft check run.heft --max leaked=18000").succeeds();
}

#[test]
#[ignore = "it takes some seconds to compile"]
fn paths_through_cpp_containers_read_as_in_source() {
    let folder = Folder::new();
    for compiler in ["g++ -O2", "clang++ -O0"].into_iter().filter(|it| has(it.split(' ').next().unwrap())) {
        folder.run(&format!("{compiler} -g -o containers $PROGRAMS/scan/containers.cpp")).succeeds();
        folder.record("--scan --only heap -- ./containers");
        assert_paths(
            &folder,
            &[
                ("g_vector → vector<Row> → Row.data", 10_000),
                ("g_deque → deque<Row> → Row.data", 20_000),
                ("g_forward → forward_list<Row> → Row.data", 30_000),
                ("g_index → unordered_map<int, Row> → Row.data", 40_000),
                ("g_groups → map<string, vector<Row>> → vector<Row> → Row.data", 50_000),
                ("app::g_server → Server.table.rows → vector<Row> → Row.data", 60_000),
                ("g_shapes → vector<unique_ptr<Shape>> → Circle → Circle.pixels", 70_000),
                ("g_tree → Node → Node.value", 127 * 900),
                ("g_users → vector<shared_ptr<User>> → User → User.name → string", 110_100),
                ("g_opaque → [from make_opaque]", 1200),
                ("g_polymorphic → Circle → Circle.pixels", 700),
                ("t_row → Row → Row.data", 1300),
            ],
        );
    }
}

#[test]
#[ignore = "it takes some seconds to compile"]
fn paths_through_rust_containers_read_as_in_source() {
    let folder = Folder::new();
    folder.run("rustc -g -O $PROGRAMS/scan/statics.rs").succeeds();
    folder.record("--scan --only heap -- ./statics");
    assert_eq!(folder.table("--metric leaked").total("statics::forget_row"), 7000);
    assert_paths(
        &folder,
        &[
            ("statics::ROWS → Vec<Row> → Row.data → Vec<u8>", 10_000),
            ("statics::INDEX → HashMap<u32, Row> → Row.data → Vec<u8>", 20_000),
            ("statics::SORTED → BTreeMap<u32, Row> → Row.data → Vec<u8>", 30_000),
            ("statics::CHAIN → Node → Node._value", 40_000),
            ("statics::CONFIG → Config → Config._name → String", 500),
        ],
    );
}

#[test]
fn the_last_block_is_seen_to_be_lost_however_the_program_ends() {
    let folder = Folder::new();
    folder.run("gcc -O0 -g -pthread -o endings $PROGRAMS/scan/endings.c").succeeds();
    for (ending, leaked) in
        [("return", 300), ("exit", 100), ("_exit", 100), ("errx", 100), ("thread", 100), ("main-ends-first", 100)]
    {
        folder.record(&format!("--scan --only heap -q -- ./endings {ending}"));
        assert_eq!(folder.table("--metric leaked").sum(), leaked, "{ending}");
    }
}

/// Returns the leaked bytes, which heft and the program's books agree on for each site.
fn leaked_by_seed(folder: &Folder, seed: u32, environment: &str) -> i64 {
    let books = folder.record(&format!("--scan --only heap -q -- env {environment} ./random_heap {seed}")).stdout;
    let (books, leaked) =
        (Vec::from_iter(books.lines().map(|line| line.parse::<i64>().unwrap())), folder.table("--metric leaked"));
    assert_eq!(
        Vec::from_iter((0..4).map(|site| leaked.total_or_zero(&format!("site_{site}")))),
        books,
        "seed {seed} {environment}"
    );
    // tcmalloc loses a block of its own as the loader starts it.
    let total = folder.table("--metric leaked --ignore ^_dl_init").sum();
    assert!(total == books.iter().sum::<i64>() && total > 0, "{}", leaked.0);
    total
}

#[test]
fn a_random_heap_leaks_what_its_own_books_say() {
    let folder = Folder::with("scan/random_heap.c");
    for seed in 1..=3 {
        leaked_by_seed(&folder, seed, "");
    }
}

/// The sum of the figures that a pattern captures.
fn sum_in(text: &str, pattern: &str) -> i64 {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].replace(',', "").parse::<i64>().unwrap())
        .sum()
}

fn lost_under_valgrind(folder: &Folder, command: &str) -> i64 {
    // By default its heap lies so low that ordinary numbers, which differ from run to run, pass for pointers.
    let options = "--aspace-minaddr=0x200000000 --run-libc-freeres=no --run-cxx-freeres=no";
    let report = folder.run(&format!("valgrind {options} {command}")).stderr;
    assert!(report.contains("HEAP SUMMARY"), "{report}");
    sum_in(&report, r"(?:definitely|indirectly) lost: ([\d,]+) bytes")
}

#[test]
#[ignore = "valgrind is slow"]
fn random_heaps_leak_what_leak_sanitizer_and_valgrind_say_with_any_allocator() {
    if !has("valgrind liblsan.so libjemalloc.so.2 libtcmalloc.so.4 libmimalloc.so.2") {
        return;
    }
    let folder = Folder::with("scan/random_heap.c");
    folder.run("gcc -O2 -g -fsanitize=leak -o sanitized $PROGRAMS/scan/random_heap.c").succeeds();
    folder.run("gcc -O2 -g -o linked $PROGRAMS/scan/random_heap.c -pthread -l:libjemalloc_pic.a -lm").succeeds();
    for seed in 4..16 {
        let leaked = leaked_by_seed(&folder, seed, "");
        assert_eq!(
            sum_in(&folder.run(&format!("./sanitized {seed}")).stderr, r"LeakSanitizer: (\d+) byte"),
            leaked,
            "seed {seed}"
        );
        if seed < 8 {
            assert_eq!(
                lost_under_valgrind(&folder, &format!("--leak-check=summary ./random_heap {seed}")),
                leaked,
                "seed {seed}"
            );
            folder.run("mv random_heap shared && cp linked random_heap").succeeds();
            leaked_by_seed(&folder, seed, "");
            folder.run("mv shared random_heap").succeeds();
            for allocator in ["libjemalloc.so.2", "libtcmalloc.so.4", "libmimalloc.so.2"] {
                leaked_by_seed(&folder, seed, &format!("LD_PRELOAD={allocator}"));
            }
        }
    }
}

#[test]
#[ignore = "valgrind is slow"]
fn real_programs_leak_no_more_than_under_valgrind() {
    if !has("valgrind sqlite3 git /usr/bin/python3") {
        return;
    }
    let folder = Folder::new();
    folder.run("git init -q . && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first").succeeds();
    for command in [
        "sqlite3 :memory: 'create table t(a); insert into t values (1)'",
        "git log --stat",
        "/usr/bin/python3 -S -c pass",
    ] {
        folder.record(&format!("--scan --only heap -- {command}"));
        let (leaked, lost) =
            (folder.table("--metric leaked"), lost_under_valgrind(&folder, &format!("--leak-check=summary {command}")));
        assert!(leaked.sum() <= lost, "{command} loses {lost} bytes under valgrind: {}", leaked.0);
    }
}
