//! Processes whose files in `/proc` are unusual, or hard to get at, still have their RSS read.

use serde_json::Value;

use crate::attach::attach;
use crate::support::{Folder, is_root, wait_until};

/// What `resident.c` touches at a time.
const TOUCHED: u64 = 32 << 20;

/// Waits until the growing file has a sample and a snapshot with the block, so neither can come from the exit.
fn wait_for_block(folder: &Folder, pid: &str) {
    let answer = |command: &str| -> Value {
        let text = folder.run(&format!("heft {command} --pid {pid} --format json")).stdout;
        serde_json::from_str(&text).unwrap_or_default()
    };
    wait_until("its RSS is sampled", || answer("report run.heft")["peak_rss"]["bytes"].as_u64() > Some(TOUCHED));
    wait_until("a snapshot has its block", || {
        answer("report run.heft --metric resident --at end --focus '^touch$'")["total"].as_u64() >= Some(TOUCHED)
    });
}

fn assert_rss_is_read(before: &str, situation: &str) {
    let folder = Folder::with("wrapper/resident.c");
    let record = format!("heft record -o run.heft --max-depth 4 ./resident {situation}");
    let mut heft = folder.start(&format!("sh -c '{before} exec {record}'"));
    wait_for_block(&folder, &heft.line());
    heft.feed("");
    assert_eq!(heft.status(), Some(0));
    assert_eq!(folder.run("heft check run.heft --max rss=32M").status, 1);
}

#[test]
fn rss_is_read_after_the_main_thread_has_exited() {
    assert_rss_is_read("", "after-main-thread");
}

#[test]
fn rss_is_read_of_more_processes_than_heft_has_descriptors() {
    // Tracing takes a few descriptors for each CPU, and does without if there are too few.
    assert_rss_is_read("ulimit -n 80;", "last-of-many");
}

#[test]
fn rss_is_read_from_a_long_status_file() {
    if is_root() {
        assert_rss_is_read("", "in-many-groups");
    }
}

#[test]
fn such_processes_can_be_attached_to() {
    if !is_root() {
        return;
    }
    let folder = Folder::with("wrapper/resident.c");
    for situation in ["in-many-groups", "after-main-thread"] {
        let mut program = folder.start(&format!("./resident {situation}"));
        program.line();
        let trial = folder.try_record(&format!("--only heap --duration 1ms -p {}", program.pid()));
        // A kernel that is too old for the second is named as the cause.
        if situation == "after-main-thread" && trial.stderr.contains("needs Linux 6.9") {
            continue;
        }
        let mut heft = attach(&folder, program.pid(), "--only heap");
        program.feed("x");
        assert_eq!((program.status(), heft.status()), (Some(0), Some(0)), "{situation}");
        assert_eq!(folder.table("--metric live").own("touch"), TOUCHED as i64, "{situation}");
    }
}
