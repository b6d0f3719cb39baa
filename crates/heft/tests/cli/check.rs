//! `heft check`, and comparing two builds.

use serde_json::Value;

use crate::support::*;

/// The exit status, and the JSON.
fn check(folder: &Folder, arguments: &str) -> (i32, Value) {
    let finished = folder.run(&format!("heft check {arguments} --format json"));
    (finished.status, serde_json::from_str(&finished.stdout).expect(&finished.stderr))
}

fn recorded_rounds() -> Folder {
    let folder = Folder::with("evidence/rounds.c");
    folder.record("--only heap -- ./rounds");
    folder
}

#[test]
fn a_regression_between_builds_is_charged_to_its_function() {
    if !has("rustc") {
        return;
    }
    let folder = Folder::new();
    // The blank lines move every function, as a real change would.
    folder.run("cp \"$WORKLOADS/regress.rs\" . && rustc -g -C opt-level=1 -o old regress.rs").succeeds();
    folder
        .run("sed -i '1s/^/\\n\\n/' regress.rs && rustc -g -C opt-level=1 --cfg regressed -o new regress.rs")
        .succeeds();
    folder.run("heft record --only heap -o old.heft -- ./old").succeeds();
    folder.record("--only heap -- ./new");

    let (status, answer) = check(&folder, "run.heft --base old.heft --max peak=+5% --max allocations=+0");
    let (peak, allocations) = (&answer["limits"][0], &answer["limits"][1]);
    assert_eq!((status, &peak["change"], &allocations["outcome"]), (1, &48_000_000.into(), &"within".into()));
    let [site] = &peak["sites"].as_array().unwrap()[..] else { panic!("{peak}") };
    assert_eq!((&site["name"], &site["change"]), (&"regress::parse_record".into(), &48_000_000.into()));
    assert_eq!(folder.table("--base old.heft --at peak --hide-system").own("regress::parse_record"), 48_000_000);

    let text = folder.run("heft check run.heft --base old.heft --max peak=+5%").stdout;
    assert!(text.contains("+48,000,000 bytes  regress::parse_record via "), "{text}");
    assert!(text.contains("::with_capacity  regress.rs:17"), "{text}");
    folder.run("heft check run.heft --base old.heft --max peak:build_index=+0").succeeds();
    folder.run("heft check old.heft --base run.heft --max peak=-40%").succeeds();
}

#[test]
fn known_leaks_are_suppressed_by_option_or_by_file() {
    let folder = recorded_rounds();
    let live = |options: &str| {
        let (status, answer) = check(&folder, &format!("run.heft {options}"));
        (status, answer["limits"][0]["value"].as_i64().unwrap())
    };
    assert_eq!(live("--max live=5000"), (1, 805_000));
    assert_eq!(live("--max live=5000 --suppress '^lose$'"), (0, 5000));
    std::fs::write(folder.path("lsan.supp"), "# Known.\r\nleak:evidence/*.c$\r\n").unwrap();
    assert_eq!(live("--max live=0 --suppressions lsan.supp"), (0, 0));

    let budget =
        "\u{feff}suppress = ['configure', 'gone']\r\n[max]\r\nlive = '1M'\r\n[function.work]\r\nallocations = 800\r\n";
    let as_utf16 = budget.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [Vec::from(budget), as_utf16] {
        std::fs::write(folder.path("heft.toml"), bytes).unwrap();
        assert_eq!(live("--budget heft.toml"), (0, 800_000));
    }
    let text = folder.run("heft check run.heft --budget heft.toml").succeeds().stdout;
    assert!(text.contains("4.9 KiB  configure") && text.contains("unused  gone"), "{text}");
}

#[test]
fn what_cannot_be_judged_does_not_pass() {
    let folder = recorded_rounds();
    folder.run("head -c -1 run.heft > cut.heft").succeeds();
    for (arguments, cause) in [
        ("cut.heft --max peak=1G", "The recording is cut short"),
        ("run.heft --base cut.heft --max peak=+1G", "The base is cut short"),
        ("run.heft --max faults=1e9", "without --only heap"),
        ("run.heft --max peak:loose=1G", "matches `loose`"),
        ("run.heft --max peak=+5%", "Add --base"),
    ] {
        let (status, answer) = check(&folder, arguments);
        assert!(status == 2 && answer["limits"][0]["doubts"].to_string().contains(cause), "{arguments}: {answer}");
    }
    folder.run("heft check run.heft").fails(2, "no limit to check");
    folder.run("heft check run.heft --max peak=lots").fails(2, "`lots` is not a size");
    folder.run("heft check run.heft --budget none.toml").fails(2, "cannot read none.toml");
    folder.run("heft check run.heft --budget run.heft").fails(2, "it is not text");
    folder.run("echo lose > s; heft check run.heft --max live=0 --suppressions s").fails(2, "line 1: expected leak:");
}

#[test]
fn a_closed_pipe_does_not_turn_a_failure_into_a_pass() {
    let (folder, (reader, writer)) = (recorded_rounds(), std::io::pipe().unwrap());
    drop(reader);
    assert_eq!(folder.shell("heft check run.heft --max peak=1").stdout(writer).status().unwrap().code(), Some(1));
}

#[test]
fn peak_rss_is_limited() {
    let folder = Folder::new();
    // It holds its buffer until `sleep` closes the pipe.
    folder.record(
        "--only heap -- sh -c 'dd if=/dev/zero bs=32M count=1 2>/dev/null | { head -c 1; sleep 1; } >/dev/null'",
    );
    let status = |limit| check(&folder, &format!("run.heft --max rss={limit}")).0;
    assert_eq!(["32M", "64M"].map(status), [1, 0]);
}
