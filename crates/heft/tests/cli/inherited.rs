//! heft opens nothing for the command, and holds nothing that the command has let go.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::support::{Folder, has, is_root, wait_until};

const RECORD: &str = "heft record --only heap -o run.heft";

#[test]
fn closed_streams_stay_closed() {
    let folder = Folder::new();
    let probe = "sh -c 'for n in 0 1 2; do test -e /proc/self/fd/$n && open=$open$n; done; echo $open >&3'";
    for (closing, open) in [("<&-", "12\n"), (">&-", "02\n"), ("2>&-", "01\n"), ("<&- >&- 2>&-", "\n")] {
        assert_eq!(folder.run(&format!("{RECORD} {probe} 3>&1 {closing}")).succeeds().stdout, open);
        assert_eq!(folder.summary()["exit_status"], 0);
    }
}

#[test]
fn a_reader_sees_the_end_when_the_command_closes_its_output() {
    let folder = Folder::new();
    let ways = [(1, "", ""), (1, "--open", ""), (2, "-q", "2>&1"), (7, "", "7>&1"), (2, "--duration 1ms", "2>&1")];
    let started = ways.iter().enumerate().map(|(index, (number, options, redirection))| {
        let command = format!("sh -c 'exec {number}>&- >&-; read line'");
        folder.start(&format!("heft record --only heap -o {index}.heft {options} {command} {redirection}"))
    });
    for mut heft in started.collect::<Vec<_>>() {
        let mut lines = std::iter::repeat_with(|| heft.line());
        // The summary has blank lines, but never three in a row.
        while lines.by_ref().take(3).any(|line| !line.is_empty()) {}
        assert!(heft.child.try_wait().unwrap().is_none());
    }
}

#[test]
fn a_socket_is_closed_with_the_commands_copies() {
    let (folder, (mut ours, theirs)) = (Folder::new(), UnixStream::pair().unwrap());
    let mut shell = folder.shell(&format!("exec {RECORD} sh -c 'echo bye; exec >&- 2>&-; read line' 2>&1"));
    let mut heft = shell.stdin(Stdio::piped()).stdout(OwnedFd::from(theirs)).spawn().unwrap();
    drop(shell);
    let mut text = String::new();
    ours.read_to_string(&mut text).unwrap();
    assert_eq!((&*text, heft.try_wait().unwrap()), ("bye\n", None));
    heft.wait().unwrap();
}

#[test]
fn a_writer_and_a_lock_are_released_with_the_commands_copies() {
    if !has("flock") {
        return;
    }
    let folder = Folder::new();
    folder.run("mkfifo go").succeeds();
    let command = "sh -c 'echo ready; exec <&- 9>&-; read line <go'";
    std::fs::write(folder.path("script"), format!("exec 9>lock; flock 9; exec {RECORD} {command}")).unwrap();
    let mut heft = folder.start("sh script");
    assert_eq!(heft.line(), "ready");
    wait_until("the lock is free", || File::open(folder.path("lock")).unwrap().try_lock().is_ok());
    wait_until("the pipe breaks", || heft.child.stdin.as_mut().unwrap().write(b"x").is_err());
    folder.run("echo >go").succeeds();
    assert_eq!(heft.status(), Some(0));
}

#[test]
fn the_summary_still_reaches_a_stderr_that_the_command_has_closed() {
    let folder = Folder::new();
    let wait = "exec 2>&-; until readlink /proc/$PPID/fd/2 | grep -q memfd; do sleep 0.05; done";
    // The outer shell keeps the pipe open.
    folder.run(&format!("{RECORD} sh -c '{wait}'; true")).says("wrote run.heft");
    folder.run(&format!("(exec {RECORD} sh -c 'echo first >&2; {wait}' 2>log)")).succeeds();
    let log = folder.run("cat log").stdout;
    assert!(log.starts_with("first\n") && log.contains("wrote run.heft"), "{log}");
}

#[test]
fn a_recording_can_go_to_an_inherited_descriptor() {
    let folder = Folder::new();
    for output in ["-o /dev/stdout true >run.heft", "-o /dev/fd/5 true 5>run.heft"] {
        folder.run(&format!("heft record --only heap {output}")).succeeds().says("Peak heap");
        assert_eq!(folder.summary()["complete"], true);
    }
}

#[test]
fn the_command_can_unmount_the_disk_of_a_library_that_it_has_unloaded() {
    if !is_root() || !has("unshare mount objcopy") {
        return;
    }
    let folder = Folder::with("wrapper/unloader.c");
    let script = "mkdir disk && mount -t tmpfs disk disk &&
        gcc -O2 -g -shared -fPIC -o disk/plugin.so \"$PROGRAMS/attach/plugin.c\" &&
        objcopy --only-keep-debug disk/plugin.so disk/plugin.so.debug && objcopy --strip-debug disk/plugin.so &&
        exec heft record -o run.heft ./unloader";
    std::fs::write(folder.path("script"), script).unwrap();
    assert_eq!(folder.start("unshare --mount sh script").status(), Some(0));
    assert_eq!(folder.table("--metric live").own("in_plugin"), 900);
}

#[test]
fn the_command_can_unmount_the_disk_that_it_started_on_or_ran_programs_from() {
    if !is_root() || !has("unshare mount") {
        return;
    }
    let folder = Folder::new();
    // heft copies a small program, and keeps a large one open.
    let script = "mkdir disk && mount -t tmpfs disk disk && cd disk && cp /bin/true large && truncate -s 9M large &&
        exec heft record -o ../run.heft sh -c './large && cd .. && until umount disk; do sleep 0.05; done'";
    std::fs::write(folder.path("script"), script).unwrap();
    assert_eq!(folder.start("unshare --mount sh script").status(), Some(0));
    assert_eq!(folder.summary()["complete"], true);
}
