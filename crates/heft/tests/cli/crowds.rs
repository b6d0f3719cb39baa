//! Recordings of many short processes, where those that run known files do not wait for the recorder.

use crate::support::{Folder, has, send};

const RUNS: &str = "i=0; while [ $i -lt 200 ]; do ./brief 1000; i=$((i + 1)); done";

#[test]
fn every_process_of_a_crowd_is_exact_and_named_though_its_file_goes_at_once() {
    let folder = Folder::with("brief.c");
    folder.run("gcc -O2 -Dkeep=keep_anew -o rebuilt $PROGRAMS/brief.c").succeeds();
    folder.record(&format!("sh -c '{RUNS}; mv rebuilt brief; ./brief 77; rm brief'"));
    let live = folder.table("--metric live");
    assert_eq!((live.own("keep"), live.own("keep_anew"), &live.0["lost"]), (200_000, 77, &0.into()));
}

#[test]
fn only_the_later_processes_of_a_crowd_run_without_waiting() {
    if !has("strace") {
        return;
    }
    let folder = Folder::with("brief.c");
    folder
        .run(&format!("strace -f -o calls -e trace=futex,execve heft record -q --only heap -o run.heft sh -c '{RUNS}'"))
        .succeeds();
    let calls = std::fs::read_to_string(folder.path("calls")).unwrap();
    let pids_with = |call: &str| -> Vec<&str> {
        calls.lines().filter(|line| line.contains(call)).filter_map(|line| line.split(' ').next()).collect()
    };
    // A process wakes the recorder before each wait.
    let (runs, waking) = (pids_with("execve(\"./brief\""), pids_with("FUTEX_WAKE,"));
    let waits: Vec<bool> = runs.iter().map(|pid| waking.contains(pid)).collect();
    assert!(waits.len() == 200 && waits[..40].iter().all(|&waits| waits) && waits[100..].contains(&false), "{waits:?}");
    assert_eq!(folder.table("--metric live").own("keep"), 200_000);
}

#[test]
fn a_crowd_waits_for_a_recorder_that_is_stopped() {
    let folder = Folder::with("brief.c");
    // There are too few threads' buffers for the processes that would otherwise start meanwhile.
    let script = format!("{RUNS}; kill -STOP $PPID; echo stopped; {RUNS}; {RUNS}");
    let mut heft = folder.start(&format!("heft record -q -o run.heft --only heap --buffer 1M sh -c '{script}'"));
    assert_eq!(heft.line(), "stopped");
    std::thread::sleep(std::time::Duration::from_secs(1));
    send(heft.pid(), libc::SIGCONT);
    assert_eq!(heft.status(), Some(0));
    let live = folder.table("--metric live");
    assert_eq!((live.own("keep"), &live.0["lost"]), (600_000, &0.into()));
}
