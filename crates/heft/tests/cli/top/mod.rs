//! `heft top`, through a pseudo-terminal.

mod emulator;

use std::fs;
use std::io::Write;

use self::emulator::Emulator;
use crate::support::{Folder, Running, has, send, wait_until};

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const CTRL_Z: &str = "\x1a";
const DOWN: &str = "\x1b[B";
const LEFT: &str = "\x1b[D";
const BACK: &str = "\x7f";
const KEEP: &str = r"^ +3\.0 MiB .* keep  holder\.c:\d+";

fn holder() -> Option<(Folder, Emulator)> {
    let folder = has("dash").then(Folder::new)?;
    folder.run("gcc -g -w -o holder \"$PROGRAMS/top/holder.c\"").succeeds();
    let emulator = Emulator::new(&folder);
    Some((folder, emulator))
}

fn has_temporary_folder(folder: &Folder) -> bool {
    folder.run("ls -d heft-top.*").status == 0
}

fn state_of(pid: &str) -> Option<char> {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim())).ok()?.rsplit_once(") ")?.1.chars().next()
}

fn tell(program: &mut Running, request: &str) {
    writeln!(program.child.stdin.as_mut().unwrap(), "{request}").unwrap();
    assert_eq!(program.line(), format!("did {request}"));
}

#[test]
fn it_shows_a_command_live_and_prints_its_output_afterwards() {
    let Some((folder, mut screen)) = holder() else { return };
    screen
        .run("heft top -- ./holder fork")
        .shows("Live for")
        .shows(r"^ +5\.0 MiB .* in_worker .*\n +3\.0 MiB .* keep ");
    screen.shows(r"Heap 8\.0 MiB .* Sum of 2 RSS").shows("Output .*\nready");
    assert!(has_temporary_folder(&folder));
    screen.press("wwigrow\n").shows("did grow").press("o").shows(r"^ +7\.0 MiB +\+[0-9.]+ .iB .* grow  holder\.c");

    screen.press("/KEE\n").lacks("in_worker").shows(KEEP);
    screen.press("\n").shows(r"^ +2\.0 MiB .* ├ load_orders .*\n +2\.0 MiB .* │ ← main .*\n +1\.0 MiB .* └ load_users");
    screen.press(BACK).shows("clear /KEE").press(BACK).shows("in_worker");
    screen.press("p").shows(r"All processes *\n +10\.0 MiB .* holder .*\n +5\.0 MiB .* holder ");
    screen.press(DOWN).press(DOWN).press("\n").shows(r"Heap 5\.0 MiB").shows("in_worker").lacks("keep");

    screen
        .press(BACK)
        .shows(KEEP)
        .press("i")
        .press(CTRL_D)
        .shows("Exited with status 7")
        .press("o")
        .shows("At the peak");
    screen.shows(r"^ +15\.0 MiB .* All sites").press("q").is_restored(7).shows("^ready *\ngrow *\ndid grow");
    assert!(!has_temporary_folder(&folder));
}

#[test]
fn it_browses_a_recording_at_any_size_and_every_ending_restores_the_terminal() {
    let Some((folder, mut screen)) = holder() else { return };
    folder.run("echo churn | heft record --only heap --sample=4K -o sampled.heft ./holder");
    folder.run("heft record --only heap -o run.heft ./holder");
    screen.run("heft top sampled.heft").shows("note: these are estimates").shows(r"All sites *\n.* keep ");
    screen.press("wweSS").shows(r"▼Alloc/s.*\n.*All sites *\n.* churn ").press("q").is_restored(0);

    screen.run("heft top run.heft").shows("At the peak").shows(KEEP);
    screen.press(&LEFT.repeat(100)).shows("^At 0 ms").lacks("keep").press("e").shows("At the end").shows(KEEP);
    for (rows, columns) in [(1, 1), (2, 200), (60, 3), (5, 20)] {
        screen.resize(rows, columns);
        screen.press("?jc?\x7fp\x7f");
    }
    screen.resize(12, 50);
    screen.shows(KEEP).shows(r"q quit .*\z");
    screen.resize(24, 80);
    screen.press(CTRL_Z).is_restored(128 + libc::SIGTSTP).run("fg").shows(KEEP).press(CTRL_C).is_restored(130);
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        send(screen.run("heft top run.heft").shows(KEEP).job(), signal);
        screen.is_restored(128 + signal);
    }
}

#[test]
fn a_command_stops_and_ends_with_it() {
    let Some((folder, mut screen)) = holder() else { return };
    let top = "heft top -- sh -c 'echo $$ > pid; exec ./holder'";
    screen.run(top).shows("^ready").press(CTRL_Z).is_restored(128 + libc::SIGTSTP);
    let pid = fs::read_to_string(folder.path("pid")).unwrap();
    wait_until("the command stops", || state_of(&pid) == Some('T'));
    screen.run("fg").shows("Live for").press("igrow\n").shows("did grow").press("q").is_restored(0);
    assert_eq!(state_of(&pid), None);

    send(screen.run(top).shows("^ready").job(), libc::SIGTERM);
    screen.is_restored(128 + libc::SIGTERM).shows("^ready");
    screen
        .run(top)
        .shows("^ready")
        .press("icrash\n")
        .shows("Killed by SIGSEGV")
        .press("q")
        .is_restored(128 + libc::SIGSEGV);

    // The terminal is closed.
    screen.run(top).shows("^ready");
    let pid = fs::read_to_string(folder.path("pid")).unwrap();
    drop(screen);
    wait_until("all has gone", || state_of(&pid).is_none() && !has_temporary_folder(&folder));
}

#[test]
#[ignore = "slow"]
fn a_command_that_ignores_signals_can_be_ended() {
    let Some((_folder, mut screen)) = holder() else { return };
    screen.run("heft top -- sh -c \"trap '' INT TERM; exec ./holder\"").shows("^ready").press("q");
    screen.shows("Ctrl-C sends it SIGTERM").press(CTRL_C).shows("Ctrl-C sends it SIGKILL").press(CTRL_C);
    screen.is_restored(128 + libc::SIGKILL);
}

#[test]
#[ignore = "slow"]
#[cfg(target_arch = "x86_64")]
fn an_attached_process_runs_on_whatever_becomes_of_the_screen() {
    let Some((folder, mut screen)) = holder().filter(|_| crate::support::is_root()) else { return };
    let mut program = crate::attach::start(&folder, "./holder");
    let top = format!("heft top -p {}", program.pid());
    screen.run(&top).shows("note: heft attached").press(CTRL_Z).is_restored(128 + libc::SIGTSTP);
    tell(&mut program, "churn");
    tell(&mut program, "grow");
    screen.run("fg").shows(r"^ +7\.0 MiB .* grow ").press("q").is_restored(0);
    screen.run(&top).shows("Live for").press(CTRL_C).is_restored(0);
    for signal in [libc::SIGTERM, libc::SIGHUP] {
        send(screen.run(&top).shows("Live for").job(), signal);
        screen.is_restored(0);
        tell(&mut program, "grow");
    }
    assert!(!has_temporary_folder(&folder));

    send(screen.run(&format!("{top} -o run.heft")).shows("Live for").job(), libc::SIGKILL);
    wait_until("the recording ends", || !folder.report("").stderr.contains("cut short"));
    tell(&mut program, "churn");
    program.feed("");
    assert_eq!(program.status(), Some(7));
}

#[test]
fn it_follows_a_file_until_its_recorder_dies() {
    let Some((folder, mut screen)) = holder() else { return };
    let mut recorder = crate::attach::start(&folder, "heft record --only heap -o run.heft ./holder");
    wait_until("the file begins", || folder.run("heft report run.heft").status == 0);
    screen.run("heft top run.heft").shows("Live for");
    assert!(!screen.text().contains("cut short"));
    tell(&mut recorder, "grow");
    screen.shows(r"^ +7\.0 MiB .* grow ");
    send(recorder.pid(), libc::SIGKILL);
    screen.shows("^warning: .*cut short").lacks("Live for").press("q").is_restored(0);
}

#[test]
fn a_voiding_caveat_stands_above_the_figures() {
    let Some((folder, mut screen)) = holder() else { return };
    folder.run("gcc -w -static -o static \"$PROGRAMS/top/holder.c\" && heft record -o run.heft sh -c ./static");
    screen.run("heft top run.heft").shows(r"\A.*\nwarning: (?s:.*)static(?s:.*)All sites").press("q").is_restored(0);
    screen.run("heft top -- ./static").shows(r"\A.*\nwarning: no process has loaded heft's library");
}

#[test]
fn neither_names_nor_output_reach_the_terminal_as_escape_sequences() {
    let Some((folder, mut screen)) = holder() else { return };
    let title = "\x1b]0;pwned\x07";
    fs::write(folder.path("hostile.c"), "#line 1 \"\\33]0;pwned\\7.c\"\nint main() { return !malloc(1 << 20); }")
        .unwrap();
    fs::write(folder.path("script"), format!("printf '{title}\x1b[?25l\x1b[31mhello'; ./a*pwned*")).unwrap();
    let build = format!("gcc -g -w -c hostile.c && objcopy --add-symbol 'f{title}=.text:0,function' hostile.o");
    folder.run(&format!("{build} && gcc hostile.o -o 'a{title}'")).succeeds();
    screen.run("heft top -- sh script").shows(r"1\.0 MiB .*\\u\{1b\}").press("\n").shows(r"Site, and its callers");
    screen.press("p").shows(r"a\\u\{1b\}\]0;pwned").press("q").is_restored(0).shows("^hello");
    assert!(!String::from_utf8_lossy(&screen.bytes).contains("\x1b]"));
}

#[test]
fn what_cannot_be_shown_gets_an_error_and_no_screen() {
    let Some((folder, mut screen)) = holder() else { return };
    folder.run("heft top -- ./holder").fails(2, "needs a terminal");
    screen.run("heft top -- ./missing").is_restored(127).shows("heft: .*missing");
    screen.run("heft top ls").is_restored(2).shows("; a command goes");
    screen.run("heft top -o /dev/null -- true").is_restored(2).shows("regular file");
    screen.run("heft top holder").is_restored(2).shows("cannot read holder");
    assert!(!String::from_utf8_lossy(&screen.bytes).contains("\x1b[?1049h") && !has_temporary_folder(&folder));

    screen.run("echo grow | heft top -- ./holder > log").shows("Exited with status 7").press("q").is_restored(7);
    assert_eq!(fs::read_to_string(folder.path("log")).unwrap(), "ready\ndid grow\n");
}
