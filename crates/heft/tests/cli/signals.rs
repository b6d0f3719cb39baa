//! A supervisor or a shell that knows only heft's pid controls the command as it would without heft.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};

use libc::{SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN, SIGUSR1};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::support::{Folder, Running, has, is_root, send, wait_until};
use crate::terminal::Screen;

/// heft, and the pid that its command prints.
fn start(folder: &Folder, arguments: &str) -> (Running, i32) {
    let mut heft = folder.start(&format!("heft record -q --only heap -o run.heft {arguments}"));
    let pid = heft.line().parse().unwrap();
    (heft, pid)
}

/// What its parent is told: the signal that it is stopped by.
fn stopping_signal(heft: &Running) -> Option<i32> {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(&heft.child)), options).unwrap()?.stopping_signal()
}

#[test]
fn every_signal_reaches_the_command_once_however_it_is_sent() {
    let folder = Folder::with("wrapper/listener.c");
    let (mut heft, _) = start(&folder, "./listener");
    // glibc keeps the two after the standard ones for itself.
    let all = || (1..32).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()).filter(|it| ![SIGKILL, SIGSTOP].contains(it));
    for target in [-heft.pid(), heft.pid()] {
        // A stop and a SIGCONT cancel each other while they are pending.
        for batch in [all().filter(|&signal| signal != SIGCONT).collect(), vec![SIGCONT]] {
            for &signal in &batch {
                send(target, signal);
            }
            let mut got: Vec<i32> = batch.iter().map(|_| heft.line().parse().unwrap()).collect();
            got.sort_unstable();
            assert_eq!(got, batch, "to {target}");
        }
        // Until heft has read its copies, the kernel would merge the next signals with them.
        let pending = format!("grep -q 'ShdPnd:.0*$' /proc/{}/status", heft.pid());
        wait_until("heft has read its signals", || folder.run(&pending).status == 0);
        // So would heft, while it holds them. This one comes back only after that time.
        send(heft.pid(), libc::SIGRTMIN());
        assert_eq!(heft.line(), libc::SIGRTMIN().to_string());
    }
    heft.feed("");
    assert_eq!((&*heft.line(), heft.status()), ("end", Some(0)));
}

#[test]
fn real_time_signals_keep_their_number_their_order_and_their_values() {
    let folder = Folder::with("wrapper/listener.c");
    let (mut heft, _) = start(&folder, "./listener");
    let (signal, count) = (libc::SIGRTMIN() + 2, 600);
    for _ in 0..count {
        send(-heft.pid(), signal);
    }
    for value in 0..count {
        let value = libc::sigval { sival_ptr: std::ptr::without_provenance_mut(value) };
        // SAFETY: the value is only a number.
        assert_eq!(unsafe { libc::sigqueue(heft.pid(), signal, value) }, 0);
    }
    let queued = (0..count).map(|value| format!("{signal} {value} from {}", std::process::id()));
    for expected in std::iter::repeat_n(signal.to_string(), count).chain(queued) {
        assert_eq!(heft.line(), expected);
    }
    heft.feed("");
    assert_eq!(heft.line(), "end");
}

#[test]
fn heft_stops_and_continues_with_the_command() {
    let folder = Folder::with("service.c");
    let (mut heft, command) = start(&folder, "./service");
    let (own, group) = (heft.pid(), -heft.pid());
    for (stopped, signal, continued) in
        [(own, SIGTSTP, own), (group, SIGTTIN, group), (command, SIGSTOP, own), (command, SIGTSTP, command)]
    {
        send(stopped, signal);
        wait_until("heft stops", || stopping_signal(&heft).is_some());
        assert_eq!(stopping_signal(&heft), Some(signal));
        send(continued, SIGCONT);
        let is_stopped = || heft_procfs::process::is_stopped(command as u32);
        wait_until("both continue", || stopping_signal(&heft).is_none() && !is_stopped());
    }
    send(command, SIGSTOP);
    wait_until("heft stops", || stopping_signal(&heft).is_some());
    send(command, SIGKILL);
    assert_eq!(heft.status(), Some(128 + SIGKILL));
    assert_eq!(folder.table("--metric live").own("keep_state"), 12345);
}

#[test]
fn workers_run_on_while_heft_is_stopped_with_their_master() {
    let folder = Folder::with("wrapper/master.c");
    let (mut heft, master) = start(&folder, "--buffer 64K ./master");
    send(master, SIGSTOP);
    wait_until("heft stops", || stopping_signal(&heft).is_some());
    heft.child.stdin.as_mut().unwrap().write_all(b"x").unwrap();
    assert_eq!(heft.line(), "served");
    wait_until("heft stops again", || stopping_signal(&heft).is_some());
    send(master, SIGCONT);
    heft.feed("");
    assert_eq!(heft.status(), Some(0));
    assert_eq!(folder.table("--metric allocated --blocks").own("serve"), 20_000);
}

#[test]
fn signals_are_passed_on_after_the_recording_is_over() {
    let folder = Folder::with("wrapper/listener.c");
    let (mut heft, _) = start(&folder, "--duration 100ms ./listener");
    wait_until("the file is whole", || folder.run("heft report run.heft").stdout.contains("Still running"));
    for signal in [SIGTERM, libc::SIGWINCH, SIGUSR1] {
        send(heft.pid(), signal);
        assert_eq!(heft.line(), signal.to_string());
    }
}

#[test]
fn ctrl_c_ends_a_shell_loop_unless_the_command_handles_it() {
    if !has("bash") {
        return;
    }
    let folder = Folder::with("service.c");
    let interrupted = |arguments: &str| {
        let steps = format!("for step in 1 2; do heft record -q --only heap -o run.heft {arguments}; done");
        let mut shell = folder.start(&format!("bash -c '{steps}'"));
        shell.line();
        send(-shell.pid(), SIGINT);
        shell
    };
    let mut shell = interrupted("./service");
    assert_eq!((&*shell.line(), shell.child.wait().unwrap().signal()), ("", Some(SIGINT)));
    assert_eq!(folder.summary()["signal"], SIGINT);

    let mut shell = interrupted("./service counting");
    assert_eq!(shell.line(), "interrupted");
    shell.feed("");
    assert_eq!(shell.line(), "done");
    assert!(shell.line().parse::<u32>().is_ok(), "the second step starts");
}

#[test]
fn as_a_containers_first_process_heft_reaps_orphans_and_ends_with_the_command() {
    if !is_root() || !has("unshare") {
        return;
    }
    let folder = Folder::new();
    let script = "orphan=$(sleep 0.1 >/dev/null & echo $!); while test -e /proc/$orphan; do sleep 0.05; done
        sleep 1000 & exit 3";
    std::fs::write(folder.path("script"), script).unwrap();
    let mut heft = folder.start("unshare --pid --fork --mount-proc heft record --only heap -o run.heft sh script");
    assert_eq!(heft.status(), Some(3));
    assert_eq!(folder.summary()["complete"], true);
}

#[test]
fn a_command_that_makes_its_own_process_group_can_read_the_terminal() {
    if !has("python3") {
        return;
    }
    let (folder, mut screen) = (Folder::new(), Screen::new());
    let program = "import os; os.setpgid(0, 0); print('read', input())";
    let script = format!("exec heft record --only heap python3 -Sc \"{program}\" <>{} >&0 2>&0", screen.path);
    let _held_open = screen.open();
    // SAFETY: setsid is safe after a fork.
    let mut heft =
        unsafe { folder.shell(&script).pre_exec(|| Ok(rustix::process::setsid().map(drop)?)).spawn() }.unwrap();
    screen.type_in("this\n");
    screen.read_until("read this");
    screen.read_until("--metric live");
    assert!(heft.wait().unwrap().success());
}
