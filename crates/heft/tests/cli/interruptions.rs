//! Threads that leave a hook without returning from it, in each of the three libraries.

use crate::dumps::{PRELOAD, table};
use crate::support::Folder;

const WAYS: [&str; 8] =
    ["cancel", "pthread_exit", "siglongjmp", "from-malloc", "setcontext", "altstack", "within-handler", "realloc"];
/// At this period a block of 10,000 bytes is always a sample, and a small one mostly is.
const SCALES: [&str; 2] = ["", "--sample=64"];
/// The limit only turns a deadlock into a failure.
const LIMIT: &str = "timeout -s KILL 120";

#[track_caller]
fn assert_later_blocks_are_seen(folder: &Folder, case: &str) {
    let live = folder.table("--metric live --blocks");
    assert_eq!(live.own("afterwards"), 100, "{case}");
    if case.starts_with("cancel") || case.starts_with("pthread_exit") {
        assert_eq!(live.own("in_cleanup"), 60, "{case}");
    }
    assert!(!folder.report("").stderr.contains("were lost"), "{case}");
}

#[test]
fn a_recording_goes_on_whole() {
    let folder = Folder::with("harm/interrupted.c");
    for way in WAYS {
        for scale in SCALES {
            folder.record(&format!("--only heap {scale} -- {LIMIT} ./interrupted {way}"));
            assert_later_blocks_are_seen(&folder, &format!("{way} {scale}"));
        }
    }
}

#[test]
fn so_it_does_after_a_fortified_jump() {
    let folder = Folder::new();
    let build = "gcc -O2 -g -w -D_FORTIFY_SOURCE=2 -pthread -o interrupted \"$PROGRAMS/harm/interrupted.c\"";
    folder.run(&format!("{build} && nm interrupted | grep __longjmp_chk")).succeeds();
    folder.record(&format!("--only heap -- {LIMIT} ./interrupted siglongjmp"));
    assert_later_blocks_are_seen(&folder, "fortified");
}

#[test]
fn dumps_go_on_whole() {
    let folder = Folder::with("harm/interrupted.c");
    for way in WAYS {
        for style in ["HEAPPROFILE=dump", "MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:6"] {
            folder.run(&format!("rm -f *.heap; {LIMIT} env {PRELOAD} {style} ./interrupted {way}")).succeeds();
            assert_eq!(table(&folder, "*.heap").own("afterwards"), 100 * 10_000, "{way} {style}");
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_attached_recording_goes_on_whole() {
    let folder = Folder::with("harm/interrupted.c");
    for way in ["cancel", "pthread_exit", "siglongjmp", "altstack"] {
        for scale in SCALES {
            let mut program = crate::attach::start(&folder, &format!("./interrupted {way} wait"));
            let mut heft = crate::attach::attach(&folder, program.pid(), &format!("--only heap {scale}"));
            program.feed("");
            assert_eq!((program.status(), heft.status()), (Some(0), Some(0)), "{way} {scale}");
            assert_later_blocks_are_seen(&folder, &format!("{way} {scale}"));
        }
    }
}
