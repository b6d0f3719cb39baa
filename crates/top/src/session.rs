//! The main thread: it waits for keys, signals, output and answers, and at the end for the recorder.

use std::ffi::c_int;
use std::os::fd::{AsFd, BorrowedFd};
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use heft_terminal::say;
use ratatui::buffer::Buffer;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::draw;
use crate::follow::{Ended, Follower, Source};
use crate::keys::Keyboard;
use crate::recorder::{Recorder, Recording};
use crate::signals::{self, ENDING, Signals};
use crate::state::{Action, State};
use crate::terminal::{self, Terminal};

/// `fg` tells a running job nothing, so heft looks this often whether it has the terminal.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// A command's output is drawn no more often than this.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(100);
/// If the command has not ended this long after it was asked to, heft says how to insist.
const PATIENCE: Duration = Duration::from_secs(2);

/// Why the screen was left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Key,
    Signal(c_int),
    /// The recorder has ended without a recording, and has said why.
    NoRecording,
}

struct Session {
    terminal: Terminal,
    signals: Signals,
    recorder: Option<Recorder>,
}

/// Returns whether the first of them is ready.
fn wait_for(sources: [Option<BorrowedFd<'_>>; 3], longest: Duration) -> bool {
    let mut polled = Vec::from_iter(sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)));
    _ = poll(&mut polled, Timespec::try_from(longest).ok().as_ref());
    sources[0].is_some() && !polled[0].revents().is_empty()
}

/// Shows a file until the user quits. With a `recording`, that writes the file. Returns the exit status.
pub fn run(terminal: Terminal, source: Source, recording: Option<Recording>) -> Result<u8> {
    let signals = Signals::catch().context("cannot catch signals")?;
    let mut state = State::new(source.profile.as_ref().map(|profile| &profile.run), terminal.area());
    let follower = Follower::start(source, state.question.clone()).context("cannot start a thread")?;
    let recorder = recording.map(|recording| Recorder::start(recording, terminal.size()));
    let mut session = Session { recorder: recorder.transpose().context("cannot run heft record")?, terminal, signals };
    // Even after a panic, the command is asked to end and its output is printed.
    let shown = panic::catch_unwind(AssertUnwindSafe(|| session.show(&mut state, &follower)));
    terminal::restore();
    drop(follower);
    let status = session.finish(if let Ok(Ok(exit)) = shown { exit } else { Exit::Key });
    shown.unwrap_or_else(|panic| panic::resume_unwind(panic)).and(status)
}

impl Session {
    fn show(&mut self, state: &mut State, follower: &Follower) -> Result<Exit> {
        let (mut keyboard, mut drawn, mut has_output) = (Keyboard::default(), Instant::now(), false);
        loop {
            let keys = self.terminal.is_usable().then(|| self.terminal.as_fd());
            let sources = [keys, Some(self.signals.as_fd()), self.recorder.as_ref().map(AsFd::as_fd)];
            let has_keys = wait_for(sources, if has_output { OUTPUT_INTERVAL } else { LOOK_INTERVAL });
            let (asked, signals) = (state.question.clone(), self.signals.read());
            if let Some(exit) = self.obey(&signals)? {
                return Ok(exit);
            }
            // After a stop, what was typed has gone to the shell.
            if has_keys && !signals.contains(&libc::SIGTSTP) && !signals.contains(&libc::SIGCONT) {
                let Some(bytes) = self.terminal.read() else { return Ok(Exit::Signal(libc::SIGHUP)) };
                for key in keyboard.keys(&bytes) {
                    match (state.press(key, self.recorder.as_ref()), &mut self.recorder) {
                        (Some(Action::Quit), _) => return Ok(Exit::Key),
                        (Some(Action::Redraw), _) => self.terminal.forget_screen(),
                        (Some(Action::Type(text)), Some(recorder)) => recorder.type_in(&text),
                        _ => {}
                    }
                }
            }
            if let Some(recorder) = &mut self.recorder {
                let was_running = recorder.status.is_none();
                has_output |= recorder.attend()?;
                if was_running && recorder.status.is_some() {
                    follower.expect_no_more();
                }
            }
            let mut is_stale = has_keys || !signals.is_empty() || (has_output && drawn.elapsed() >= OUTPUT_INTERVAL);
            match follower.answer() {
                Ok(None) => {}
                Ok(Some(answer)) => {
                    state.receive(answer);
                    is_stale = true;
                }
                Err(Ended) if !state.has_answer() && self.recorder.as_ref().is_some_and(|it| it.status.is_some()) => {
                    return Ok(Exit::NoRecording);
                }
                Err(Ended) => bail!("the thread that reads the recording has failed"),
            }
            state.resize(self.terminal.area());
            if state.question != asked {
                follower.ask(state.question.clone());
            }
            // A recorder that cannot start only prints why, with no flash of an empty screen.
            if !self.terminal.is_taken() && state.has_answer() && !self.terminal.is_in_background() {
                self.terminal.take().context("cannot take the terminal")?;
                is_stale = true;
            }
            if is_stale {
                (drawn, has_output) = (Instant::now(), false);
                if self.terminal.is_usable() && self.draw(state).is_err() {
                    return Ok(Exit::Signal(libc::SIGHUP));
                }
            }
        }
    }

    fn draw(&mut self, state: &mut State) -> std::io::Result<()> {
        let mut frame = Buffer::empty(self.terminal.area());
        draw::frame(state, self.recorder.as_ref(), &mut frame);
        self.terminal.show(frame)
    }

    fn obey(&mut self, signals: &[c_int]) -> Result<Option<Exit>> {
        for &signal in signals {
            match signal {
                _ if ENDING.contains(&signal) => return Ok(Some(Exit::Signal(signal))),
                libc::SIGTSTP => self.suspend(),
                // After a SIGSTOP, which cannot be caught, the shell has put its own modes back.
                libc::SIGCONT if self.terminal.is_usable() => {
                    self.terminal.take().context("cannot take the terminal")?;
                }
                _ => {}
            }
            if let (libc::SIGWINCH | libc::SIGCONT, Some(recorder)) = (signal, &self.recorder) {
                recorder.resize(self.terminal.size());
            }
        }
        Ok(None)
    }

    /// A command stops with heft, as the rest of a job does. The recorder of an attached process must run on.
    fn suspend(&self) {
        terminal::restore();
        let recorder = self.recorder.as_ref().filter(|recorder| recorder.has_command);
        // The kernel would discard SIGTSTP, since no shell controls the recorder's session.
        recorder.inspect(|recorder| recorder.send(libc::SIGSTOP));
        signals::suspend();
        recorder.inspect(|recorder| recorder.send(libc::SIGCONT));
    }

    /// Ends the recording, and prints what the command has printed. Returns the exit status.
    fn finish(&mut self, exit: Exit) -> Result<u8> {
        let Some(recorder) = &self.recorder else {
            return Ok(if let Exit::Signal(signal) = exit { 128 + signal as u8 } else { 0 });
        };
        let (was_running, has_command) = (recorder.status.is_none(), recorder.has_command);
        recorder.send(match exit {
            Exit::Signal(signal @ (libc::SIGINT | libc::SIGHUP | libc::SIGQUIT)) => signal,
            Exit::Signal(_) => libc::SIGTERM,
            Exit::Key | Exit::NoRecording => libc::SIGINT,
        });
        // The recorder of an attached process always ends, and killing it would only cut its file short.
        let sterner = [(libc::SIGTERM, "SIGTERM"), (libc::SIGKILL, "SIGKILL")];
        let mut sterner = sterner.into_iter().filter(|_| has_command).peekable();
        let mut advice_due = Some(Instant::now() + PATIENCE);
        while let Some(recorder) = &mut self.recorder {
            recorder.attend()?;
            self.terminal.print(&recorder.output.take(recorder.status.is_some()));
            match recorder.status {
                // Quitting is no failure of the command.
                Some(status) if was_running && exit == Exit::Key && c_int::from(status) == 128 + libc::SIGINT => break,
                Some(status) => return Ok(status),
                None => {}
            }
            if let (Some(_), Some((_, name))) = (advice_due.take_if(|due| Instant::now() >= *due), sterner.peek()) {
                say(&format!("waiting for the command to end; Ctrl-C sends it {name}"));
            }
            wait_for([None, Some(self.signals.as_fd()), Some(recorder.as_fd())], LOOK_INTERVAL);
            for signal in self.signals.read() {
                match (signal, &self.recorder) {
                    (libc::SIGTSTP, _) => self.suspend(),
                    // Only once it has been announced, so that an impatient key does not cut a clean exit short.
                    (libc::SIGINT, Some(recorder)) if advice_due.is_none() => {
                        recorder.send(sterner.next().map_or(libc::SIGINT, |(signal, _)| signal));
                        advice_due = Some(Instant::now() + PATIENCE);
                    }
                    (libc::SIGINT | libc::SIGTERM | libc::SIGHUP | libc::SIGQUIT, Some(recorder)) => {
                        recorder.send(signal)
                    }
                    _ => {}
                }
            }
        }
        Ok(0)
    }
}
