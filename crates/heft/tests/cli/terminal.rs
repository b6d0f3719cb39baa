//! Colour, progress bars and closed pipes.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::{Finished, Folder};

/// A terminal of 80 columns, and all that has been written to it.
pub struct Screen {
    pub master: File,
    pub path: String,
    seen: String,
}

impl Screen {
    pub fn new() -> Self {
        let master: OwnedFd = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        tcsetwinsize(&master, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let path = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        Self { master: master.into(), path, seen: String::new() }
    }

    pub fn open(&self) -> File {
        File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(&self.path).unwrap()
    }

    fn start(&self, mut command: Command) -> Child {
        command.env("TERM", "xterm").env_remove("NO_COLOR").stdout(self.open()).stderr(self.open()).spawn().unwrap()
    }

    pub fn type_in(&mut self, text: &str) {
        self.master.write_all(text.as_bytes()).unwrap();
    }

    /// Returns whether anyone still has it open. The limit only turns a hang into a failure.
    fn read_more(&mut self) -> bool {
        let ready = poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&Timespec { tv_sec: 120, tv_nsec: 0 }));
        assert_ne!(ready, Ok(0), "nothing follows {:?}", self.seen);
        let mut bytes = [0; 4096];
        let length = self.master.read(&mut bytes).unwrap_or(0);
        self.seen += &String::from_utf8_lossy(&bytes[..length]);
        length > 0
    }

    pub fn read_until(&mut self, text: &str) -> &str {
        while !self.seen.contains(text) {
            assert!(self.read_more(), "no {text:?} in {:?}", self.seen);
        }
        &self.seen
    }

    fn read_to_end(mut self) -> String {
        while self.read_more() {}
        self.seen
    }
}

fn recorded() -> Folder {
    let folder = Folder::with("awkward/entry_points.c");
    folder.record("--only heap ./entry_points");
    folder
}

#[test]
fn colour_is_for_a_terminal_and_never_with_no_color() {
    let (folder, colour) = (recorded(), regex::Regex::new("\x1b\\[[0-9;]*m").unwrap());
    let is_coloured = |script: &str| {
        let screen = Screen::new();
        let mut heft = screen.start(folder.shell(script));
        let text = screen.read_to_end();
        assert!(heft.wait().unwrap().success(), "{script}: {text}");
        colour.is_match(&text)
    };
    for command in ["report run.heft", "explain churn run.heft", "check run.heft --max peak=1G", "--help"] {
        assert!(is_coloured(&format!("heft {command}")), "{command}");
        for plain in ["NO_COLOR=1 heft {}", "TERM=dumb heft {}", "heft {} | cat"] {
            assert!(!is_coloured(&plain.replace("{}", command)), "{plain}: {command}");
        }
    }
}

#[test]
fn every_command_is_quiet_when_its_reader_has_left() {
    let folder = recorded();
    let commands = [
        ("record -q --only heap -o other.heft sh -c true", 0),
        ("report run.heft", 0),
        ("report run.heft --format pprof", 0),
        ("report run.heft --format html", 0),
        ("explain churn run.heft", 0),
        ("check run.heft --max peak=1", 1),
        ("ui --no-open", 0),
        ("top --help", 0),
        ("scan --help", 0),
        ("symbolize run.heft", 0),
        ("doctor", 0),
        ("jeprof run.heft", 0),
        ("pprof --help", 0),
        ("lib", 0),
        ("lib --install prefix", 0),
        ("completions bash", 0),
        ("man pages", 0),
        ("help", 0),
        ("--version", 0),
    ];
    let help = folder.run("heft --help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()) {
        assert!(commands.iter().any(|(command, _)| command.starts_with(name)), "heft {name} is not tried");
    }
    for (command, status) in commands {
        // Unlike a pipe that is merely closed, this stays so while another test's fork holds a copy of the far end.
        let (closed, _) = std::os::unix::net::UnixStream::pair().unwrap();
        closed.shutdown(std::net::Shutdown::Write).unwrap();
        let mut shell = folder.shell(&format!("heft {command}"));
        let finished = Finished::from(shell.stdout(OwnedFd::from(closed)).output().unwrap());
        let is_quiet = finished.stderr.lines().all(|line| line.starts_with("Using ") || line.contains(" note: "));
        assert!(finished.status == status && is_quiet, "{command} exits {}: {}", finished.status, finished.stderr);
    }
    assert!(folder.path("prefix/bin/pprof").exists(), "the installation is finished");
}

#[test]
fn slow_work_gets_a_bar_on_a_terminal_and_nowhere_else() {
    let (folder, stacks) = (Folder::new(), "main;parse 4096\n".repeat(1000));
    folder.run("mkfifo first second third fourth").succeeds();
    std::fs::write(folder.path("whole"), stacks.repeat(2)).unwrap();
    // Opening waits for heft, which then reads for as long as the file stays open.
    let feed = |name: &str| {
        let mut input = File::options().write(true).open(folder.path(name)).unwrap();
        input.write_all(stacks.as_bytes()).map(|()| input).unwrap()
    };
    let piped = folder.shell("heft report first").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let piped_input = feed("first");
    // A pipe has no length, so it gets a spinner. Beside a file of twice its length, it fills half of the bar.
    let watched = [
        ("second", "report second", "reading second"),
        ("third", "report third whole", "[======"),
        ("fourth", "jeprof --text fourth", "reading fourth"),
    ];
    let watched = watched.map(|(name, command, bar)| {
        let screen = Screen::new();
        (screen.start(folder.shell(&format!("heft {command}"))), screen, feed(name), bar)
    });
    for (mut heft, mut screen, input, bar) in watched {
        screen.read_until(bar);
        drop(input);
        let text = screen.read_to_end();
        let (cleared, answered) = (text.rfind("\x1b[2K").unwrap(), text.find("parse").unwrap());
        assert!(heft.wait().unwrap().success() && (text.rfind(bar).unwrap()..answered).contains(&cleared), "{text:?}");
    }
    drop(piped_input);
    let finished = Finished::from(piped.wait_with_output().unwrap()).succeeds();
    assert!(!finished.stderr.contains('\x1b') && !finished.stderr.contains("reading"), "{}", finished.stderr);
}
