//! The status line of `heft record`.
//!
//! The command shares the terminal, so the line takes the bottom row and keeps scrolling above it. It is hidden while
//! heft is in the background, and while the command drives the terminal itself, as editors and shells do.

use std::io::{Write, stderr};

use heft_record::{Observer, Progress};
use heft_report::units;
use rustix::termios::{LocalModes, tcgetattr, tcgetwinsize};

use crate::terminal;

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
const CLEAR_TO_END: &str = "\x1b[K";
/// A scrolling region needs two rows, and the line takes a third. A terminal of unknown size reports none.
const LEAST_ROWS: u16 = 3;
/// One short of the narrowest usual terminal, so that the line never wraps.
const INLINE_WIDTH: usize = 79;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Hidden,
    /// The last row of a terminal with this many.
    Bottom(u16),
    /// The cursor's row, on a terminal of unknown size.
    Inline,
}

pub struct StatusLine {
    place: Place,
    is_wanted: bool,
}

/// Where the line can go now, and how wide it may be.
fn free_place() -> Option<(Place, usize)> {
    let takes_lines = tcgetattr(stderr()).ok()?.local_modes.contains(LocalModes::ICANON);
    let size = tcgetwinsize(stderr())
        .ok()
        .filter(|_| terminal::is_capable(&stderr()) && takes_lines && !terminal::is_in_background())?;
    Some(if size.ws_row < LEAST_ROWS {
        (Place::Inline, INLINE_WIDTH)
    } else {
        (Place::Bottom(size.ws_row), size.ws_col.saturating_sub(1).into())
    })
}

fn draw(text: &str) {
    _ = stderr().write_all(text.as_bytes());
}

impl StatusLine {
    pub fn new(is_wanted: bool) -> Self {
        Self { place: Place::Hidden, is_wanted }
    }

    fn hide(&mut self) {
        match std::mem::take(&mut self.place) {
            Place::Hidden => {}
            Place::Bottom(row) => draw(&format!("{SAVE_CURSOR}\x1b[r\x1b[{row}H{CLEAR_TO_END}{RESTORE_CURSOR}")),
            Place::Inline => draw(&format!("\r{CLEAR_TO_END}")),
        }
    }
}

impl Observer for StatusLine {
    fn progress(&mut self, progress: Progress) {
        let (place, width) = free_place().filter(|_| self.is_wanted).unwrap_or_default();
        if place != self.place {
            self.hide();
            if let Place::Bottom(row) = place {
                // Down a row and up again, so that the cursor is not on the one being taken.
                draw(&format!("\x1bD\x1b[A{SAVE_CURSOR}\x1b[1;{}r{RESTORE_CURSOR}", row - 1));
            }
            self.place = place;
        }
        let parts = [
            Some(format!("{:.1} s elapsed", progress.elapsed.as_secs_f64())),
            progress.live_bytes.map(|bytes| format!("{} live", units::bytes(bytes))),
            progress.faults.map(|count| units::counted(count as i64, "fault", "faults")),
            Some(format!("{} file", units::bytes(progress.file_bytes as i64))),
        ];
        let text = format!("heft: {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        match place {
            Place::Hidden => {}
            Place::Bottom(row) => {
                draw(&format!("{SAVE_CURSOR}\x1b[{row}H{text:.width$}{CLEAR_TO_END}{RESTORE_CURSOR}"))
            }
            Place::Inline => draw(&format!("\r{text:.width$}{CLEAR_TO_END}\r")),
        }
    }

    fn outlived_by(&mut self, processes: usize) {
        self.hide();
        let processes = units::counted(processes as i64, "process", "processes");
        terminal::say(&format!("the command has ended; still recording {processes} that it started (Ctrl-C stops)"));
    }

    fn suspending(&mut self) {
        self.hide();
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.hide();
    }
}
