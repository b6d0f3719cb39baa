//! Blocks that a fork inherited stay live after its parent has gone, and count once.

use crate::support::Folder;

const MIB: i64 = 1 << 20;

/// In MiB: what `load_config` holds at the end, and all that is live at the peak.
const WAYS: [(&str, i64, i64); 7] = [
    ("once", 100, 110),
    ("twice", 100, 110),
    // The parent ends with the 20 that the child has freed by then, and the child with 70.
    ("frees", 90, 100),
    ("tidy-parent", 100, 110),
    ("workers", 90, 100),
    // The second program loads its own.
    ("execs", 200, 110),
    ("waits", 0, 110),
];

#[test]
fn inherited_blocks_count_once_however_they_are_left() {
    let folder = Folder::with("daemons.c");
    // A block of many periods is sure to be sampled, so the figures are still exact.
    for options in ["", "--only heap", "--only heap --sample=4K"] {
        for (way, at_end, peak) in WAYS {
            folder.record(&format!("{options} ./daemons {way}"));
            let (live, allocated) = (folder.table("--metric live"), folder.table("--metric allocated"));
            let found =
                [live.own_or_zero("load_config"), folder.table("--at peak").sum(), allocated.own("load_config")];
            let loaded = if way == "execs" { 200 } else { 100 };
            assert_eq!(found.map(|bytes| bytes / MIB), [at_end, peak, loaded], "{way} {options}");
            if way == "frees" {
                assert_eq!(folder.table("--metric live --by thread").own("[inherited] (0)") / MIB, 70);
            }
            assert_eq!(live.own_or_zero("after_fork"), if way == "tidy-parent" { MIB } else { 0 });
        }
    }
}

#[test]
fn every_answer_has_them() {
    let folder = Folder::with("daemons.c");
    folder.record("./daemons once");
    let by_thread = folder.table("--metric live --by thread");
    assert_eq!(by_thread.own("[inherited] (0)") / MIB, 100);
    assert_eq!(folder.summary()["threads"], 2);
    assert_eq!(folder.table("--born 0s..").own("load_config"), 100 * MIB);
    assert_eq!(folder.table("--born 0s.. --metric allocated").own("load_config"), 100 * MIB);
    assert_eq!(folder.run("heft check run.heft --max peak=105M").status, 1);
    folder.run("heft check run.heft --max peak=111M --max live=111M --max allocated=111M").succeeds();
}
