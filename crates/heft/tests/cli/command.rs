//! The command keeps what is its own, and is not harmed by whatever happens to heft.

use std::os::unix::process::CommandExt;

use libc::{SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM};

use crate::support::{AS_NOBODY, Folder, Running, has, is_root, send, wait_until};
use crate::terminal::Screen;

/// heft recording `service.c`, and the service's pid.
fn service(folder: &Folder, arguments: &str) -> (Running, i32) {
    let mut heft = folder.start(&format!("heft record -o run.heft {arguments}"));
    let pid = heft.line().parse().unwrap();
    (heft, pid)
}

#[track_caller]
fn assert_whole(folder: &Folder) {
    let table = folder.table("--metric live");
    assert_eq!((table.own("keep_state"), &table.0["complete"]), (12345, &true.into()));
}

#[test]
fn it_keeps_its_streams_and_its_status() {
    let finished = Folder::new().run("echo in | heft record -- sh -c 'cat; echo err >&2; exit 7'");
    assert_eq!((finished.status, &*finished.stdout), (7, "in\n"));
    finished.says("err\n").says("Exited with status 7").says("heft report sh.");
}

#[test]
fn it_starts_with_the_signals_descriptors_and_limits_that_it_would_have_had() {
    let folder = Folder::new();
    for before in ["", "trap '' INT PIPE HUP;", "env --ignore-signal=CHLD", "ulimit -Sn 100; exec 7</dev/null;"] {
        for probe in
            ["grep -E '^Sig(Ign|Blk|Cgt)|^Threads' /proc/self/status", "ls /proc/self/fd", "cat /proc/self/limits"]
        {
            let [plain, recorded] =
                ["", "heft record --"].map(|heft| folder.run(&format!("{before} {heft} {probe}")).succeeds());
            assert_eq!(plain.stdout, recorded.stdout, "{before}");
        }
    }
}

#[test]
fn the_default_file_is_named_after_the_command_and_its_pid() {
    let folder = Folder::new();
    let pid = folder.run("heft record sh -c 'echo $$'").succeeds().stdout;
    assert_eq!(folder.run("ls -A").stdout, format!("sh.{}.heft\n", pid.trim()));
}

#[test]
fn a_signal_that_ends_it_leaves_a_whole_file() {
    let folder = Folder::with("service.c");
    for (target, signal) in [("group", SIGINT), ("heft", SIGINT), ("heft", SIGTERM), ("command", SIGKILL)] {
        let (mut heft, command) = service(&folder, "./service");
        send(
            [("group", -heft.pid()), ("heft", heft.pid())].iter().find(|t| t.0 == target).map_or(command, |t| t.1),
            signal,
        );
        // After Ctrl-C heft dies of the signal too, which a shell also reports as 130.
        assert_eq!(heft.status(), Some(128 + signal).filter(|_| target != "group"), "{target}");
        assert_whole(&folder);
        assert_eq!(folder.summary()["signal"], signal);
    }
}

#[test]
fn each_signal_reaches_it_once() {
    let folder = Folder::with("service.c");
    let (mut heft, _) = service(&folder, "./service counting");
    send(-heft.pid(), SIGINT);
    assert_eq!(heft.line(), "interrupted");
    // Were heft to pass that one on as well, it would come before this, and the count would be three.
    let pending = format!("grep -q 'ShdPnd:.*0000$' /proc/{}/status", heft.pid());
    wait_until("heft has taken the signal", || folder.run(&pending).status == 0);
    send(heft.pid(), SIGINT);
    assert_eq!(heft.line(), "interrupted");
    heft.feed("work");
    assert_eq!(heft.status(), Some(2));
}

#[test]
fn a_stream_of_signals_does_not_keep_the_recorder_from_its_work() {
    let folder = Folder::with("service.c");
    let (mut heft, _) = service(&folder, "--buffer 64K sh -c 'trap \"\" USR1; exec ./service'");
    send(heft.pid(), libc::SIGUSR1);
    heft.feed("work");
    wait_until("heft ends", || {
        send(heft.pid(), libc::SIGUSR1);
        heft.child.try_wait().unwrap().is_some()
    });
    assert_eq!(heft.status(), Some(0));
    assert_whole(&folder);
}

#[test]
fn it_runs_on_after_the_duration() {
    let folder = Folder::with("service.c");
    let (mut heft, _) = service(&folder, "--duration 1s ./service");
    wait_until("the file is whole", || folder.run("heft report run.heft").stdout.contains("Still running"));
    assert_whole(&folder);
    heft.feed("enough work to fill the buffer over and over");
    assert_eq!((&*heft.line(), heft.status()), ("done", Some(0)));
}

#[test]
fn it_runs_on_when_the_recorder_is_killed() {
    let folder = Folder::with("service.c");
    let (mut heft, _) = service(&folder, "--buffer 64K ./service");
    wait_until("a chunk is written", || folder.run("heft report run.heft").stdout.contains("keep_state"));
    send(heft.pid(), SIGSTOP);
    heft.feed("work");
    send(heft.pid(), SIGKILL);
    assert_eq!(heft.line(), "done");
    folder.report("").says("cut short");
}

#[test]
fn time_spent_waiting_for_the_recorder_loses_nothing_and_ages_nothing() {
    let folder = Folder::with("service.c");
    let (mut heft, command) = service(&folder, "--buffer 64K ./service");
    send(heft.pid(), SIGSTOP);
    heft.feed("x");
    let is_waiting = || std::fs::read_to_string(format!("/proc/{command}/wchan")).unwrap().contains("futex");
    wait_until("the buffer is full", is_waiting);
    send(heft.pid(), SIGCONT);
    assert_eq!(heft.status(), Some(0));
    assert_eq!(folder.table("--metric allocated --blocks").own("serve"), 100_000);
    assert!(folder.table("--metric temporary --blocks").own("serve") > 99_900);
}

#[test]
fn a_daemon_is_recorded_until_it_ends_or_heft_is_interrupted() {
    let folder = Folder::with("service.c");
    let (mut heft, daemon) = service(&folder, "sh -c 'exec 3<&0; ./service <&3 & exit 3'");
    wait_until("heft stops", || {
        send(heft.pid(), SIGINT);
        heft.child.try_wait().unwrap().is_some()
    });
    assert_whole(&folder);
    assert!(std::path::Path::new(&format!("/proc/{daemon}")).exists());
    heft.feed("x");
    assert_eq!(heft.line(), "done");
}

#[test]
fn a_terminal_gets_a_status_line_and_is_left_as_it_was() {
    let folder = Folder::new();
    let mut screen = Screen::new();
    let terminal = &screen.path;
    let script =
        format!("exec heft record sh -c 'test -t 0 -a -t 1 && true </dev/tty && read line' <>{terminal} >&0 2>&0");
    let _held_open = screen.open();
    // SAFETY: setsid is safe after a fork.
    let mut heft = unsafe {
        folder.shell(&script).env("TERM", "xterm").pre_exec(|| Ok(rustix::process::setsid().map(drop)?)).spawn()
    }
    .unwrap();
    assert!(screen.read_until(" file").contains("s elapsed, "));
    screen.type_in("\n");
    let screen = screen.read_until("--metric live");
    assert!(screen.rfind("\x1b[r") > screen.rfind("\x1b[1;23r"), "the scrolling region is given back");
    assert!(heft.wait().unwrap().success());
}

#[test]
fn children_are_followed_into_other_users_and_namespaces() {
    if !is_root() || !has("setpriv unshare") {
        return;
    }
    let folder = Folder::with("more/spawners.c");
    folder.run("chmod 755 .").succeeds();
    for way in [AS_NOBODY, "unshare --net", "unshare --pid --fork", "unshare --pid --fork --mount-proc"] {
        let finished = folder.record(&format!("-q {way} ./spawners 1000"));
        assert_eq!((folder.table("--metric live").own("keep_block"), &*finished.stderr), (1000, ""), "{way}");
    }
}

#[test]
fn an_ordinary_user_needs_no_home_and_keeps_the_names_of_deleted_libraries() {
    if !is_root() || !has("setpriv") {
        return;
    }
    let folder = Folder::with("more/vanishing.c");
    folder.run("chmod 777 . && cp \"$(command -v heft)\" . && gcc -shared -fPIC -DPLUGIN=first_keep -o libfirst.so \"$PROGRAMS/more/plugin.c\"").succeeds();
    folder.run(&format!("HOME=/nonexistent {AS_NOBODY} ./heft record -o run.heft ./vanishing delete")).succeeds();
    assert_eq!(folder.table("--metric live").own("first_keep"), 5000);
}
