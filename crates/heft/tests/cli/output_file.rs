//! Who may write the recording, and whose it is.

use std::os::unix::fs::MetadataExt;

use crate::support::{Folder, has, is_root, wait_until};

#[test]
fn a_second_recorder_is_refused_the_same_file() {
    let folder = Folder::with("service.c");
    let mut first = folder.start("heft record --only heap -o run.heft ./service");
    first.line();
    folder.run("ln run.heft hard && ln -s run.heft soft").succeeds();
    for name in ["run.heft", "hard", "soft"] {
        folder.run(&format!("heft record -o {name} touch ran")).fails(125, "another heft is recording into it");
    }
    first.feed("");
    assert_eq!((first.status(), folder.path("ran").exists()), (Some(0), false));
    assert_eq!(folder.table("--metric live").own("keep_state"), 12345);
    if has("flock") {
        folder.run("flock run.heft heft record --only heap -o run.heft true").succeeds();
    }
}

#[test]
fn a_file_that_has_been_rewritten_to_fit_is_still_taken() {
    let folder = Folder::with_workload("gcc -O2", "churn.c");
    folder.run("touch run.heft && ln run.heft first").succeeds();
    let inode = |name: &str| folder.path(name).metadata().unwrap().ino();
    let _heft = folder.start("heft record --only heap --max-size 64K -o run.heft sh -c './churn 100000; read line'");
    wait_until("the file is rewritten", || inode("run.heft") != inode("first"));
    folder.try_record("true").fails(125, "another heft");
}

#[test]
fn under_sudo_a_file_changes_owner_only_when_it_becomes_the_recording() {
    if !is_root() {
        return;
    }
    let folder = Folder::new();
    folder.run("chmod 755 . && echo old >run.heft").succeeds();
    let owner_after = |command: &str| {
        folder.run(&format!("SUDO_UID=65534 SUDO_GID=65534 heft record --only heap -o run.heft {command}"));
        folder.path("run.heft").metadata().unwrap().uid()
    };
    assert_eq!(["./missing", "./run.heft", "true"].map(owner_after), [0, 0, 65534]);
}
