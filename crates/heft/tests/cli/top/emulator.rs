//! An interactive shell on a pseudo-terminal, and the screen that its user would see.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZero;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::{Duration, Instant};

use regex::Regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{ioctl_tiocsctty, setsid};
use rustix::termios::{Winsize, tcgetattr, tcgetpgrp, tcsetwinsize};

use crate::support::{Folder, send};
use crate::terminal::Screen;

pub struct Emulator {
    master: File,
    shell: Child,
    parser: vt100::Parser,
    /// All that has been sent to the terminal.
    pub bytes: Vec<u8>,
    first_modes: String,
}

fn side(length: u16) -> NonZero<u16> {
    length.try_into().unwrap()
}

impl Emulator {
    /// Unlike bash, dash leaves the terminal's modes as a job has left them.
    pub fn new(folder: &Folder) -> Self {
        let (screen, mut command) = (Screen::new(), folder.shell("exec dash -i"));
        command.stdin(screen.open()).stdout(screen.open()).stderr(screen.open());
        command.envs([("TERM", "xterm"), ("PS1", "[$?] ")]).env("TMPDIR", folder.path("")).env_remove("NO_COLOR");
        let slave = screen.open();
        let log_in = move || {
            for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP, libc::SIGTSTP] {
                // SAFETY: no handler is installed.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(setsid().and_then(|_| ioctl_tiocsctty(&slave))?)
        };
        // SAFETY: those calls are safe after a fork.
        let shell = unsafe { command.pre_exec(log_in) }.spawn().unwrap();
        let (master, parser) = (screen.master, vt100::Parser::new(side(24), side(80), 0));
        let mut emulator = Self { master, shell, parser, bytes: Vec::new(), first_modes: String::new() };
        emulator.first_modes = emulator.modes();
        emulator.shows(r"\[0\]");
        emulator
    }

    fn modes(&self) -> String {
        format!("{:?}", tcgetattr(&self.master).unwrap())
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Clears the screen, and runs a command.
    pub fn run(&mut self, command: &str) -> &mut Self {
        self.parser.process(b"\x1b[2J\x1b[H");
        self.press(&format!("{command}\n"))
    }

    pub fn resize(&mut self, rows: u16, columns: u16) {
        self.parser.screen_mut().set_size(side(rows), side(columns));
        tcsetwinsize(&self.master, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    }

    /// The leader of the job that has the terminal.
    pub fn job(&self) -> i32 {
        tcgetpgrp(&self.master).unwrap().as_raw_pid()
    }

    pub fn text(&self) -> String {
        let screen = self.parser.screen();
        Vec::from_iter(screen.rows(0, screen.size().1.get())).join("\n")
    }

    /// The limit only turns a hang into a failure.
    #[track_caller]
    fn read_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let (start, mut bytes) = (Instant::now(), [0; 16 << 10]);
        while !holds(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "no {what} in:\n{}", self.text());
            if poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&Timespec { tv_sec: 1, tv_nsec: 0 })) == Ok(1)
            {
                let length = self.master.read(&mut bytes).unwrap();
                self.parser.process(&bytes[..length]);
                self.bytes.extend(&bytes[..length]);
            }
        }
        self
    }

    /// Waits until the screen matches. `^` and `$` are the ends of a line.
    #[track_caller]
    pub fn shows(&mut self, pattern: &str) -> &mut Self {
        let regex = Regex::new(&format!("(?m){pattern}")).unwrap();
        self.read_until(pattern, |it| regex.is_match(&it.text()))
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        self.read_until(&format!("end of {text}"), |it| !it.text().contains(text))
    }

    /// Waits for the shell's prompt with this status, and checks that the terminal is as it was.
    #[track_caller]
    pub fn is_restored(&mut self, status: i32) -> &mut Self {
        self.shows(&format!(r"\[{status}\] *\n*\z"));
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor(), "{}", self.text());
        assert_eq!(screen.attributes_formatted(), "\x1b[m");
        assert_eq!(self.modes(), self.first_modes);
        self
    }
}

/// Closing the master then hangs up whatever is left.
impl Drop for Emulator {
    fn drop(&mut self) {
        send(self.shell.id() as i32, libc::SIGKILL);
        self.shell.wait().unwrap();
    }
}
