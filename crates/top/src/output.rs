//! What the command prints, as plain lines. No escape sequence of its own reaches the terminal.

use std::collections::VecDeque;

use anstyle_parse::{Params, Parser, Perform};
use heft_report::{names, units};

/// The oldest lines go once all of them take this much, so that heft can watch a server for days.
const MOST_BYTES: usize = 16 << 20;
/// A longer line is broken.
const LONGEST_LINE: usize = 4096;
const TAB_STOP: usize = 8;
const BACKSPACE: u8 = 0x08;

#[derive(Default)]
pub struct Output {
    parser: Parser,
    text: Text,
}

#[derive(Default)]
struct Text {
    lines: VecDeque<String>,
    bytes: usize,
    dropped: usize,
    /// The line that has not ended yet, and the cursor's place in it.
    last: Vec<char>,
    column: usize,
}

fn cost(line: &str) -> usize {
    size_of::<String>() + line.len()
}

impl Text {
    fn last_line(&self) -> String {
        names::printable(&String::from_iter(&self.last)).into_owned()
    }

    fn end_line(&mut self) {
        let line = self.last_line();
        self.bytes += cost(&line);
        self.lines.push_back(line);
        self.last.clear();
        self.column = 0;
        while self.bytes > MOST_BYTES {
            self.bytes -= self.lines.pop_front().map_or(self.bytes, |line| cost(&line));
            self.dropped += 1;
        }
    }
}

/// Only what redraws the last line, as a progress bar does, is followed.
impl Perform for Text {
    fn print(&mut self, character: char) {
        if self.column >= LONGEST_LINE {
            self.end_line();
        }
        self.last.resize(self.last.len().max(self.column + 1), ' ');
        self.last[self.column] = character;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.end_line(),
            b'\r' => self.column = 0,
            b'\t' => self.column = (self.column + 1).next_multiple_of(TAB_STOP),
            BACKSPACE => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, last: u8) {
        match (last, parameters.iter().flatten().next().copied().unwrap_or(0)) {
            (b'K', 0) => self.last.truncate(self.column),
            (b'K', 2) => self.last.clear(),
            (b'G', column) => self.column = usize::from(column).saturating_sub(1).min(LONGEST_LINE),
            _ => {}
        }
    }
}

impl Output {
    pub fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let count = self.text.dropped + self.text.lines.len();
            self.parser.advance(&mut self.text, byte);
            // Binary output may start a sequence that never ends, which would hide all that follows.
            if byte == b'\n' && self.text.dropped + self.text.lines.len() == count {
                self.parser = Parser::default();
                self.text.end_line();
            }
        }
    }

    /// How many lines there have been, with those that have gone.
    pub fn count(&self) -> usize {
        self.text.dropped + self.text.lines.len() + usize::from(!self.text.last.is_empty())
    }

    /// The number of the oldest line that is left.
    pub fn first(&self) -> usize {
        self.text.dropped
    }

    /// The lines before number `end`, the latest first.
    pub fn lines_before(&self, end: usize) -> impl Iterator<Item = String> {
        let line = |place: usize| self.text.lines.get(place).cloned().unwrap_or_else(|| self.text.last_line());
        (0..end.min(self.count()).saturating_sub(self.first())).rev().map(line)
    }

    /// Removes the lines that have ended, for printing. With `is_over` the last one counts as ended.
    pub fn take(&mut self, is_over: bool) -> String {
        if is_over && !self.text.last.is_empty() {
            self.text.end_line();
        }
        let dropped = std::mem::take(&mut self.text.dropped);
        let mut text = match dropped {
            0 => String::new(),
            _ => format!(
                "heft: {} of output came before these; redirect the output to keep it all\n",
                units::counted(dropped as i64, "line", "lines")
            ),
        };
        text.extend(self.text.lines.drain(..).map(|line| line + "\n"));
        self.text.bytes = 0;
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_left_out_and_a_progress_bar_is_one_line() {
        let mut output = Output::default();
        output
            .add(b"\x1b[?1049h\x1b[31mred\x1b[m\x1b]0;title\x07\r\n10% done\r\x1b[K99%\r\na\tb\x1bPendless\r\nname? ");
        assert_eq!(Vec::from_iter(output.lines_before(usize::MAX).take(2)), ["name? ", "a       b"]);
        assert_eq!(output.take(false), "red\n99%\na       b\n");
        assert_eq!(output.take(true), "name? \n");
    }

    #[test]
    fn the_oldest_lines_go_and_are_counted() {
        let mut output = Output::default();
        output.add(b"first\nsecond\n");
        output.text.lines.push_back("x".repeat(MOST_BYTES - 2 * cost("last")));
        output.text.bytes += cost(&output.text.lines[2]);
        output.add(b"last\n");
        assert_eq!((output.first(), output.count()), (2, 4));
        let text = output.take(true);
        assert!(text.starts_with("heft: 2 lines of output came before these") && text.ends_with("x\nlast\n"));
    }
}
