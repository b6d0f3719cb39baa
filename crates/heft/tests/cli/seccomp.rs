//! Programs that install a seccomp filter of their own, which kills for any call that they do not make themselves.

use crate::dumps::{PRELOAD, table};
use crate::support::{Folder, has};

/// What each thread or process of the program leaks.
const LEAK: i64 = 5 * 10_000;

fn routes() -> impl Iterator<Item = &'static str> {
    ["prctl", "seccomp", "syscall-prctl", "tsync"].into_iter().chain(has("libseccomp.so.2").then_some("libseccomp"))
}

/// The bytes that `leak` allocated and kept, in all processes.
fn leaked(folder: &Folder) -> i64 {
    folder.table("--metric live").own("leak")
}

#[test]
fn every_way_to_install_a_filter_is_survived_and_recorded_exactly() {
    let folder = Folder::with("harm/confined.c");
    // heft cannot see the last coming, and needs no more than threads do.
    for route in routes().chain(["instruction"]) {
        for scale in ["", "--sample=64"] {
            let finished = folder.record(&format!("--only heap {scale} -- ./confined {route} threads"));
            assert_eq!(finished.stdout, "done\n");
            assert!(!finished.stderr.contains("seccomp filter"), "{}", finished.stderr);
            assert_eq!(leaked(&folder), 5 * LEAK, "{route} {scale}");
        }
    }
}

#[test]
fn a_thread_records_without_any_system_call_or_says_what_it_lost() {
    let folder = Folder::with("harm/confined.c");
    assert_eq!(folder.record("--only heap -- ./confined prctl bare").stdout, "done\n");
    assert_eq!(leaked(&folder), LEAK);
    // The table of samples cannot grow.
    let finished = folder.record("--only heap --sample=64 -- ./confined many bare");
    assert_eq!(finished.says("events were lost: a seccomp filter").stdout, "done\n");
}

#[test]
fn strict_mode_ends_the_recording_and_fails_a_check() {
    let folder = Folder::with("harm/confined.c");
    assert_eq!(
        folder.record("--only heap -- ./confined strict bare").says("forbade reading the clock").stdout,
        "done\n"
    );
    folder.run("heft check run.heft --max live=1G").fails(2, "forbade reading the clock");
}

#[test]
fn forks_and_programs_that_inherit_a_filter_are_recorded_or_named() {
    let folder = Folder::with("harm/confined.c");
    assert_eq!(folder.record("--only heap -- ./confined prctl forks").stdout, "done\n");
    assert_eq!(leaked(&folder), 6 * LEAK);
    assert_eq!(folder.record("--only heap -- ./confined prctl files").stdout, "child\ndone\n");
    assert_eq!(folder.table("--metric allocated --blocks").own("leak"), 7 * 5);
    let finished = folder.record("--only heap -- ./confined prctl programs");
    assert_eq!(finished.says("keeps the programs that it runs").stdout, "child\ndone\n");
}

#[test]
fn the_stand_alone_library_dumps_or_says_that_it_cannot() {
    let folder = Folder::with("harm/confined.c");
    for style in ["HEAPPROFILE=dump", "MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:6"] {
        let run = |arguments: &str| folder.run(&format!("rm -f *.heap; {PRELOAD} {style} ./confined {arguments}"));
        for arguments in
            routes().map(|route| format!("{route} threads")).chain(["prctl bare".into(), "strict bare".into()])
        {
            assert_eq!(run(&arguments).succeeds().says("there will be no more dumps").stdout, "done\n");
        }
        assert_eq!(run("prctl programs").succeeds().stdout, "child\ndone\n");
        let dumps = folder.run("ls *.heap").stdout;
        let mut leaks = Vec::from_iter(dumps.lines().map(|dump| table(&folder, dump).own("leak")));
        leaks.sort_unstable();
        assert_eq!(leaks, [LEAK, 5 * LEAK], "{dumps}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_filter_may_come_after_heft_has_attached() {
    let folder = Folder::with("harm/confined.c");
    for route in routes().chain(["strict"]) {
        let mut program = crate::attach::start(&folder, &format!("./confined {route} threads wait"));
        let mut heft = crate::attach::attach(&folder, program.pid(), "--only heap");
        program.feed("");
        assert_eq!((&*program.line(), program.status(), heft.status()), ("done", Some(0), Some(0)), "{route}");
        if route != "strict" {
            assert_eq!(leaked(&folder), 5 * LEAK, "{route}");
        }
    }
}
