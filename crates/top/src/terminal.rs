//! Taking the terminal over, and giving it back as it was.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::panic;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use ratatui::backend::{Backend, TermionBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use rustix::fs::{OFlags, fcntl_getfl};
use rustix::process::getpgrp;
use rustix::termios::{
    InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios, Winsize, tcgetattr, tcgetpgrp, tcgetwinsize,
    tcsetattr,
};

/// To the alternate screen, with no cursor and no wrapping of long lines.
const ENTER: &[u8] = b"\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE: &[u8] = b"\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l";
const CLEAR: &[u8] = b"\x1b[m\x1b[2J";
/// For a terminal that reports no size, as a serial line does.
const USUAL_SIZE: Winsize = Winsize { ws_col: 80, ws_row: 24, ws_xpixel: 0, ws_ypixel: 0 };
/// Some terminals report the largest size that there is, whose cells would take gigabytes.
const LONGEST_SIDE: u16 = 1000;

/// The terminal and its earlier modes, while it is taken. Nothing allocates or panics under this lock, so that a
/// thread which has run out of memory, or panicked, can take it.
static TAKEN: Mutex<Option<(File, Termios)>> = Mutex::new(None);

fn taken() -> MutexGuard<'static, Option<(File, Termios)>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the terminal back, if it is taken. Any thread may call this, and it allocates nothing.
pub fn restore() {
    if let Some((mut file, modes)) = taken().take() {
        _ = file.write_all(LEAVE);
        _ = tcsetattr(&file, OptionalActions::Now, &modes);
    }
}

pub struct Terminal {
    file: File,
    /// What is on the screen. It is empty if that is not known.
    shown: Buffer,
    has_colour: bool,
}

impl Terminal {
    /// Any of the standard streams will do, so that a command's output can be redirected.
    pub fn find() -> Result<Self> {
        let (stdout, stderr, stdin) = (io::stdout(), io::stderr(), io::stdin());
        let is_usable = |stream: &BorrowedFd<'_>| {
            heft_terminal::is_capable(stream) && fcntl_getfl(stream).is_ok_and(|flags| flags.contains(OFlags::RDWR))
        };
        let stream = [stdout.as_fd(), stderr.as_fd(), stdin.as_fd()].into_iter().find(is_usable).context(
            "heft top needs a terminal, and a TERM other than dumb; `heft report FILE --by site` prints its sites as text",
        )?;
        Ok(Self::new(stream.try_clone_to_owned()?.into()))
    }

    fn new(file: File) -> Self {
        // The message would be lost with the alternate screen.
        let usual_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            restore();
            usual_hook(panic);
        }));
        Self { file, shown: Buffer::default(), has_colour: heft_terminal::allows_colour() }
    }

    pub(crate) fn size(&self) -> Winsize {
        let size =
            tcgetwinsize(&self.file).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0).unwrap_or(USUAL_SIZE);
        Winsize { ws_col: size.ws_col.min(LONGEST_SIDE), ws_row: size.ws_row.min(LONGEST_SIDE), ..size }
    }

    pub(crate) fn area(&self) -> Rect {
        let size = self.size();
        Rect::new(0, 0, size.ws_col, size.ws_row)
    }

    pub(crate) fn is_taken(&self) -> bool {
        taken().is_some()
    }

    /// After SIGSTOP and `bg`, the terminal is the shell's though it has not been given back.
    pub(crate) fn is_usable(&self) -> bool {
        self.is_taken() && !self.is_in_background()
    }

    pub(crate) fn is_in_background(&self) -> bool {
        tcgetpgrp(&self.file).is_ok_and(|group| group != getpgrp())
    }

    /// Ctrl-C and Ctrl-Z stay signals, so that they also reach a script that has started heft.
    pub(crate) fn take(&mut self) -> io::Result<()> {
        let (file, mut taken) = (self.file.try_clone()?, taken());
        let original = taken.as_ref().map_or_else(|| tcgetattr(&file), |(_, original)| Ok(original.clone()))?;
        let mut modes = original.clone();
        modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::IEXTEN;
        // Ctrl-C would otherwise drop queued output, perhaps in the middle of an escape sequence.
        modes.local_modes |= LocalModes::NOFLSH;
        // Ctrl-S would block the thread that also reads the command's output.
        modes.input_modes -= InputModes::IXON;
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        tcsetattr(&file, OptionalActions::Now, &modes)?;
        if taken.replace((file, original)).is_none() {
            self.file.write_all(ENTER)?;
        }
        self.forget_screen();
        Ok(())
    }

    /// Has the next frame drawn whole.
    pub(crate) fn forget_screen(&mut self) {
        self.shown = Buffer::default();
    }

    /// Sends the cells that differ from the last frame.
    pub(crate) fn show(&mut self, mut frame: Buffer) -> io::Result<()> {
        for cell in frame.content.iter_mut().filter(|_| !self.has_colour) {
            cell.set_fg(Color::Reset);
        }
        let mut bytes = Vec::new();
        if self.shown.area != frame.area {
            self.shown = Buffer::empty(frame.area);
            bytes.extend(CLEAR);
        }
        TermionBackend::new(&mut bytes).draw(self.shown.diff(&frame).into_iter())?;
        self.shown = frame;
        taken().as_mut().map_or(Ok(()), |(file, _)| file.write_all(&bytes))
    }

    /// What has been typed, once `poll` says that there is something. `None` if the terminal has hung up.
    pub(crate) fn read(&mut self) -> Option<Vec<u8>> {
        let mut bytes = [0; 1024];
        match self.file.read(&mut bytes) {
            Ok(length) => (length > 0).then(|| bytes[..length].into()),
            Err(error) => matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock).then(Vec::new),
        }
    }

    /// For the ordinary screen.
    pub(crate) fn print(&mut self, text: &str) {
        _ = self.file.write_all(text.as_bytes());
    }
}

impl AsFd for Terminal {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_gives_the_terminal_back() {
        let (mut master, slave) = crate::recorder::open_pseudo_terminal().unwrap();
        let modes = || format!("{:?}", tcgetattr(&slave).unwrap());
        let (before, mut terminal) = (modes(), Terminal::new(slave.try_clone().unwrap()));
        terminal.take().unwrap();
        assert_ne!(modes(), before);
        std::thread::spawn(|| panic!("on purpose")).join().unwrap_err();
        assert_eq!(modes(), before);

        terminal.show(Buffer::with_lines(["too late"])).unwrap();
        drop((terminal, slave));
        let mut written = Vec::new();
        // A master ends with an error, and not with 0.
        _ = master.read_to_end(&mut written);
        assert_eq!(written, [ENTER, LEAVE].concat());
    }
}
