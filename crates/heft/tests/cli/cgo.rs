//! Go's callers of C, which are on another stack.
#![cfg(target_arch = "x86_64")]

use crate::support::{Folder, has};

#[test]
#[ignore = "it needs Go"]
fn each_block_has_the_go_functions_that_asked_for_it() {
    if !has("go") {
        return;
    }
    let folder = Folder::new();
    folder.run("cp \"$PROGRAMS\"/cgo/* . && echo 'module callers' > go.mod").succeeds();
    for flags in ["", "-buildmode=pie"] {
        folder
            .run(&format!("CC=gcc CGO_ENABLED=1 GOPROXY=off GOTOOLCHAIN=local go build {flags} -o callers"))
            .succeeds();
        for strip in ["true", "strip callers"] {
            folder.run(strip).succeeds();
            folder.record("--only heap ./callers");
            let table = folder.table("--metric live");
            let totals =
                ["first", "second", "third", "calledBack", "outer"].map(|it| table.total(&format!("main.{it}")));
            // Go's runtime allocates a little as it starts a thread.
            assert_eq!(totals.map(|bytes| bytes / 4_000_000), [1, 2, 3, 4, 9], "{flags} {strip}: {totals:?}");
            assert_eq!(totals[..3], [4_000_000, 8_000_000, 12_000_000], "{flags} {strip}");
            assert!(table.names().iter().all(|name| !name.starts_with("0x")), "{:?}", table.names());
            assert!(table.total("runtime.goexit") >= 60_000_000 && table.truncated() < 1_000_000, "{}", table.0);
        }
    }
}
