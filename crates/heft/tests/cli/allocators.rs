//! Allocators that heft sees only because the program reports their blocks.

use crate::attach::{attach, start};
use crate::support::{Folder, has};

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Records the program once from its start and once by attaching, and checks each recording.
fn record_both_ways(folder: &Folder, program: &str, check: impl Fn()) {
    assert_eq!(folder.run(program).succeeds().stdout, "ready\n");
    let finished = folder.record(&format!("-q --only heap {program}"));
    assert!(!finished.stderr.contains("warning"), "{}", finished.stderr);
    check();
    let mut running = start(folder, program);
    let mut heft = attach(folder, running.pid(), "--only heap");
    running.feed("\n");
    assert_eq!((running.status(), heft.status()), (Some(0), Some(0)));
    check();
}

#[test]
fn a_pools_blocks_are_recorded_without_linking_to_heft() {
    let folder = Folder::new();
    for compiler in ["gcc -std=c99", "g++ -fno-pie -no-pie -x c++"] {
        let source = "\"$PROGRAMS/allocators/pool.c\"";
        folder
            .run(&format!("{compiler} -O2 -g -Wall -Werror -I '{CRATES}/preload/include' -o pool {source}"))
            .succeeds();
        record_both_ways(&folder, "./pool", || {
            let live = folder.table("--metric live");
            assert_eq!((live.own("take_slot"), live.own("main")), (60 * 48, 0), "{compiler}: {}", live.0);
        });
    }
}

#[test]
fn a_wrapped_rust_allocator_is_seen_once() {
    if !has("rustc libjemalloc_pic.a") {
        return;
    }
    let folder = Folder::new();
    let rustc = "rustc --edition 2024 -g -Copt-level=1 -Awarnings";
    folder.run(&format!("{rustc} --crate-type lib --crate-name heft_alloc '{CRATES}/alloc/src/lib.rs'")).succeeds();
    for inner in ["", "--cfg jemalloc -Clink-arg=-l:libjemalloc_pic.a -Clink-arg=-lm -Clink-arg=-lc"] {
        let source = "\"$PROGRAMS/allocators/wrapped.rs\"";
        folder.run(&format!("{rustc} {inner} --extern heft_alloc=libheft_alloc.rlib {source}")).succeeds();
        record_both_ways(&folder, "./wrapped", || {
            let (allocated, live) = (folder.table("--metric allocated"), folder.table("--metric live"));
            let figures =
                [&allocated, &live].map(|table| ["wrapped::keep", "wrapped::churn"].map(|it| table.total_or_zero(it)));
            assert_eq!(figures, [[6000, 100_000_000], [5000, 0]], "{inner}");
            assert!(allocated.names().iter().all(|name| !name.contains("heft")), "{:?}", allocated.names());
        });
        folder.record("--only heap --sample=16K --seed 1 ./wrapped");
        let estimate = folder.table("--metric allocated").total("wrapped::churn");
        assert!((92_000_000..108_000_000).contains(&estimate), "{estimate}");
        assert_eq!(folder.table("--metric live").total_or_zero("wrapped::churn"), 0);
    }
}

#[test]
fn a_weak_reference_to_mallocx_is_warned_of_only_if_it_is_bound() {
    if has("libjemalloc.so.2") {
        let folder = Folder::with("allocators/weak.c");
        assert!(!folder.record("./weak").stderr.contains("mallocx"));
        folder.record("--no-patch env LD_PRELOAD=libjemalloc.so.2 ./weak").says("weak calls mallocx directly");
        let patched = folder.record("env LD_PRELOAD=libjemalloc.so.2 ./weak").says("jemalloc in libjemalloc.so.2");
        assert!(!patched.stderr.contains("directly"), "{}", patched.stderr);
    }
}
