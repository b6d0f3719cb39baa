//! Who touched the pages that are in RAM, which needs no `malloc`.

use crate::ledger::Ledger;
use crate::support::{Folder, Level, has};

#[test]
fn an_arena_is_explained_by_who_touched_it_also_in_a_static_program() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$WORKLOADS/own_arena.c") else { return };
    folder.run("gcc -O2 -g -static -o static \"$WORKLOADS/own_arena.c\"").succeeds();
    for program in ["own_arena", "static"] {
        let summary = folder.record(&format!("--max-depth 4 --buffer 128M ./{program}")).stderr;
        for metric in ["resident", "pss"] {
            let table = folder.table(&format!("--metric {metric} --by toucher"));
            let found = ["load_rows", "build_index", "receive", "reuse", "scratch"].map(|name| table.own_or_zero(name));
            // A function also has the pages of code that it was the first to run.
            assert_eq!(found.map(|bytes| bytes >> 20), [120, 60, 40, 20, 0], "{program}: {}", table.0);
        }
        let ledger = Ledger::of(&folder, "");
        ledger.assert_explained();
        assert_eq!(ledger.site("touched", "receive")["bytes"], 40 << 20);
        assert_eq!(folder.table("--metric resident").own("receive"), 40 << 20);
        assert!(summary.contains("by who touched it"), "{summary}");
        assert_eq!(ledger.has_caveat("program-not-seen"), program == "static");
        assert_eq!(ledger.0["text"].to_string().contains("--by toucher"), program != "static");
    }
    folder.run("heft report run.heft --metric live --by toucher").fails(2, "applies to resident and pss");
}

#[test]
fn memset_and_malloc_touch_pages_for_their_callers() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/pages/teardown.c") else { return };
    folder.run("gcc -O2 -g -static -pthread -o static \"$PROGRAMS/pages/teardown.c\"").succeeds();
    for program in ["teardown", "static"] {
        folder.record(&format!("--max-depth 16 --buffer 128M ./{program}"));
        let table = folder.table("--by toucher --at peak");
        assert!(table.own("build") >= 155 << 20, "{program}: {}", table.0);
    }
}

#[test]
fn pages_keep_their_toucher_through_a_realloc_that_fails() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/pages/failed_realloc.c") else { return };
    folder.record("--max-depth 16 --buffer 128M ./failed_realloc");
    let table = folder.table("--by toucher --at end");
    assert_eq!(table.own("fill") >> 20, 32, "{}", table.0);
}

#[test]
fn without_faults_there_are_no_touchers() {
    let folder = Folder::with("heirs.c");
    folder.run("gcc -o sandboxed \"$PROGRAMS/sandboxed.c\" && ./sandboxed heft record -o run.heft ./heirs").succeeds();
    folder.run("heft report run.heft --by toucher").fails(2, "they were not traced");
}

#[test]
fn the_model_of_pages_agrees_with_the_kernel() {
    let Some(folder) = Folder::tracing(Level::Ebpf, "$PROGRAMS/pages/random_pages.c") else { return };
    for seed in 1..=if std::env::var_os("CI").is_some() { 8 } else { 3 } {
        let finished = folder.try_record(&format!("--max-depth 4 --buffer 128M ./random_pages {seed}"));
        assert_eq!((finished.status, finished.stdout.lines().count()), (137, 4), "{}", finished.stderr);
        for line in finished.stdout.lines() {
            let numbers = Vec::from_iter(line.split(' ').map(|number| number.parse::<i64>().unwrap()));
            let table = folder.table(&format!("--metric resident --by toucher --pid {}", numbers[0]));
            let found = ["touch_a", "touch_b", "touch_c", "touch_d"].map(|name| table.own(name));
            assert_eq!(found, numbers[1..], "seed {seed}, of {}: {}", finished.stdout, table.0);
        }
    }
}

#[test]
#[ignore = "needs Go"]
fn a_go_program_has_its_names_and_callers() {
    let Some(folder) = has("go").then(|| Folder::tracing(Level::Ebpf, "$PROGRAMS/small_pages.c")).flatten() else {
        return;
    };
    let unseen = "its heap was not seen";
    for (flags, warning) in [("", unseen), ("-ldflags '-s -w'", unseen), ("-buildmode=pie", "no call to malloc")] {
        let build = format!("go build {flags} -o tables \"$PROGRAMS/pages/tables.go\"");
        folder.run(&format!("GOCACHE=\"$PWD/cache\" CGO_ENABLED=0 {build}")).succeeds();
        folder.record("--buffer 128M ./small_pages ./tables").says(warning).says("by who touched it");
        let ledger = Ledger::of(&folder, "");
        assert!(ledger.entry("touched")["percent"].as_f64() > Some(90.0), "{}", ledger.0);
        let table = folder.table("--by toucher --at peak");
        // Before Go 1.20, an allocation also touches a bitmap that is 1/32 of its size.
        let found = ["main.loadTable", "main.buildIndex"].map(|name| table.total(name) >> 20);
        assert!([[64, 32], [66, 33]].contains(&found), "{}", table.0);
        assert!(table.truncated() < 1 << 20, "{}", table.0);
        assert!(table.own("main.fill") >= 63 << 20 && table.total("main.main") >= 96 << 20, "{}", table.0);
        assert!(table.own("main.buildIndex") >= 32 << 20, "{}", table.0);
    }
}
