//! Scanning a program while it runs: asking for it, comparing two scans, refusals, and doing no harm.

use std::io::Write;

use crate::scan::explain;
use crate::support::{Folder, Running, send, wait_until};

fn tell(running: &mut Running, line: &str) {
    writeln!(running.child.stdin.as_mut().unwrap(), "{line}").unwrap();
}

fn serve(running: &mut Running, line: &str) {
    tell(running, line);
    assert_eq!(running.line(), "done");
}

/// With the program's pid.
fn start(folder: &Folder, options: &str) -> (Running, i32) {
    let mut recording = folder.start(&format!("heft record --only heap -o run.heft {options}"));
    let pid = recording.line().parse().unwrap();
    (recording, pid)
}

fn status_has(pid: i32, text: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|status| status.contains(text))
}

#[test]
fn two_scans_show_which_holder_grew_and_keep_none_of_its_bytes() {
    let folder = Folder::with("scan/service.c");
    let (mut recording, pid) = start(&folder, "--max-size 64K -- ./service");
    serve(&mut recording, "hunter2-is-secret");
    folder.run("heft explain leaks run.heft").fails(2, "record with --scan");
    folder.run("heft scan run.heft --pid 1").fails(2, "no such running process");
    folder.run(&format!("heft scan run.heft --pid {pid}")).succeeds().says(&format!("scanned process {pid}"));
    let base = format!("--base {}s", explain(&folder, "holders")["scans"][0]["seconds"]);
    folder.run(&format!("heft explain holders run.heft {base}")).fails(2, "take two");
    serve(&mut recording, "hunter2-is-secret");
    serve(&mut recording, "hunter2-is-secret");
    folder.run("heft scan run.heft").succeeds();
    recording.feed("");
    assert_eq!(recording.status(), Some(0));

    let grown = folder.table(&format!("--by holder {base}"));
    assert_eq!((grown.names(), grown.sum()), (vec!["g_cache"], 200_000));
    assert_eq!(
        explain(&folder, &format!("holders {base}"))["holders"][0]["paths"][0]["steps"],
        serde_json::json!(["g_cache", "entry"])
    );
    assert_eq!(explain(&folder, &format!("leaks {base}"))["total"], 1002);
    assert_eq!(folder.table(&format!("--metric leaked {}", base.replace("base", "at"))).sum(), 501);
    folder.report("--metric leaked").says("ran on after its last scan");
    let profile = heft_trace::open(&folder.path("run.heft")).unwrap();
    assert!(profile.names.values().all(|name| !name.contains("hunter2")));
    folder.run("heft scan run.heft").fails(2, "no `heft record` is writing it");
}

#[test]
fn a_scan_is_taken_at_its_time_and_when_the_recording_ends() {
    let folder = Folder::with("scan/service.c");
    let (mut recording, _) = start(&folder, "--scan-at 300ms -- ./service");
    wait_until("it has been scanned", || folder.run("heft report run.heft --by holder").status == 0);
    assert_eq!(folder.table("--by holder --at 300ms").own("g_settings"), 1 << 20);
    recording.feed("");
    assert_eq!(recording.status(), Some(0));

    let mut service = folder.start("./service");
    let pid = service.line();
    serve(&mut service, "before");
    let mut recording = folder.start(&format!("heft record --only heap --scan -o attached.heft -p {pid}"));
    wait_until("heft has attached", || folder.run("heft report attached.heft").status == 0);
    serve(&mut service, "after");
    send(recording.pid(), libc::SIGINT);
    assert_eq!(recording.status(), Some(0));
    folder.run("mv attached.heft run.heft").succeeds();
    assert_eq!([folder.table("--by holder").own("g_cache"), folder.table("--metric leaked").sum()], [100_000, 501]);
    folder.run("heft check run.heft --max leaked=1M").fails(2, "other leaks may be hidden");
}

#[test]
fn what_cannot_be_scanned_is_refused_with_the_cause() {
    let folder = Folder::with("scan/service.c");
    folder.try_record("--scan --sample -- ./service").fails(2, "without --sample");
    folder.try_record("--scan-at 1s --only faults -- ./service").fails(2, "needs the heap");
    let (recording, _) = start(&folder, "--sample -- ./service");
    folder.run("heft scan run.heft").fails(2, "without --sample");
    drop(recording);
    folder.try_record("--scan -- sh -c 'kill -9 $$'").fails(137, "nothing was scanned");
    folder.run("heft check run.heft --max leaked=0").fails(2, "");
    folder.record("--scan -- sh -c 'sh -c \"kill -9 \\$\\$\"; true'");
    folder.run("heft check run.heft --max leaked=1M").fails(2, "1 process was not scanned");
    folder.run("heft report run.heft --metric live --by holder").fails(2, "applies to retained");
}

#[test]
#[ignore = "heft waits two seconds for the write to end"]
fn a_write_is_never_cut_short() {
    let folder = Folder::with("scan/service.c");
    let (mut recording, pid) = start(&folder, "-- ./service");
    tell(&mut recording, "write");
    wait_until("it waits in the write", || heft_procfs::process::system_call(pid as u32, pid as u32).starts_with("1 "));
    folder.run("heft scan run.heft").fails(2, "middle of a write");
    for _ in 0..1 << 20 {
        recording.line();
    }
    assert_eq!(recording.status(), Some(0));
}

fn scan_restless_program(scans: usize) {
    let folder = Folder::with("scan/restless.c");
    let (mut recording, _) = start(&folder, "--scan -- ./restless 1000");
    for _ in 0..scans {
        folder.run("heft scan run.heft").succeeds();
    }
    recording.feed("");
    assert_eq!((recording.line(), recording.status()), ("unharmed".into(), Some(0)));
    let most_leaked = folder.table("--metric leaked --at peak");
    assert_eq!(most_leaked.sum(), 0, "{}", most_leaked.0);
}

#[test]
fn a_restless_program_is_unharmed_and_leaks_nothing() {
    scan_restless_program(4);
}

#[test]
#[ignore = "it takes 15 s"]
fn a_restless_program_bears_many_scans() {
    scan_restless_program(60);
}

#[test]
#[ignore = "it needs a large heap"]
fn the_program_runs_on_if_heft_dies_while_it_is_stopped() {
    let folder = Folder::with("scan/restless.c");
    let (mut recording, pid) = start(&folder, "-- ./restless 2000000");
    let _asking = folder.start("sh -c 'while heft scan run.heft; do :; done'");
    let reads_memory = || {
        let links = std::fs::read_dir(format!("/proc/{}/fd", recording.pid())).unwrap().flatten();
        links.filter_map(|entry| entry.path().read_link().ok()).any(|link| link.ends_with(format!("{pid}/mem")))
    };
    wait_until("heft is reading the stopped program", || reads_memory() && status_has(pid, "tracing stop"));
    send(recording.pid(), libc::SIGKILL);
    recording.feed("");
    assert_eq!(recording.line(), "unharmed");
}
