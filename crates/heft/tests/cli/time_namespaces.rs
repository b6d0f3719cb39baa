//! A time namespace shifts `CLOCK_MONOTONIC` for heft, for the program or for both. No time in a recording may move.

use crate::attach::{attach, start};
use crate::support::{Folder, Level, has, is_root, skip};

/// The clock that heft chooses wherever the kernel's is not the TSC.
const MONOTONIC: &str = "env HEFT_CLOCK=monotonic";

fn shifted(seconds: i32) -> String {
    format!("unshare --time --monotonic {seconds} --fork")
}

fn has_time_namespaces(folder: &Folder) -> bool {
    if !is_root() || !has("unshare") {
        return false;
    }
    let works = folder.run(&format!("{} true", shifted(-5))).status == 0;
    if !works {
        skip("the kernel has no time namespaces");
    }
    works
}

/// A block owns a fault only if the fault's time lies between the block's `malloc` and its `free`.
#[test]
fn faults_and_blocks_stay_in_order() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/wrapper/shifted.c") else { return };
    if !has_time_namespaces(&folder) {
        return;
    }
    let (ahead, behind) = (shifted(1000), shifted(-5));
    for (outside, inside, way) in [
        (ahead.clone(), "", ""),
        (format!("{MONOTONIC} {behind}"), "", ""),
        (format!("{MONOTONIC} {ahead}"), &behind, ""),
        (MONOTONIC.into(), &ahead, ""),
        (MONOTONIC.into(), "", "fork"),
        (MONOTONIC.into(), "", "setns"),
    ] {
        folder.run(&format!("{outside} heft record -o run.heft {inside} ./shifted {way}")).succeeds();
        let owners = folder.table("--metric faults --by owner --focus '^touch$'");
        assert_eq!([owners.own("first"), owners.own("second")], [20, 30], "{outside} heft {inside} {way}");
    }
}

#[test]
fn a_process_in_another_can_be_attached_to() {
    let mut folder = Folder::with("attach/obedient.c");
    if !has_time_namespaces(&folder) {
        return;
    }
    let mut outer = start(&folder, &format!("{} ./obedient", shifted(1000)));
    let child = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", outer.pid())).unwrap();
    folder.run("ln -s \"$(command -v heft)\" .").succeeds();
    folder.as_user = MONOTONIC;
    let mut heft = attach(&folder, child.trim().parse().unwrap(), "--only heap");
    outer.feed("allocate\nfork\n");
    assert_eq!(heft.status(), Some(0));
    let live = folder.table("--metric live");
    assert_eq!((live.own("during"), live.own("in_child")), (1000, 700));
}
