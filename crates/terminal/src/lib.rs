//! Messages on stderr, and how to lay text out.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use heft_profile::query::Quality;
use heft_report::{Style, names};

/// Unlike `eprintln!`, this does not panic when stderr has gone.
pub fn say(message: &str) {
    let lines: Vec<_> = message.lines().map(names::printable).collect();
    _ = io::stderr().write_all(format!("heft: {}\n", lines.join("\n")).as_bytes());
}

pub fn say_quality(quality: &Quality) {
    quality.warnings.iter().for_each(|warning| say(&format!("warning: {}", names::printable(warning))));
    quality.notes.iter().for_each(|note| say(&format!("note: {}", names::printable(note))));
}

/// Whether a stream is a terminal that understands escape sequences.
pub fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn style_for(stream: impl AsFd + IsTerminal) -> Style {
    let columns = rustix::termios::tcgetwinsize(&stream).map(|size| usize::from(size.ws_col));
    let colour = is_capable(&stream) && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    Style { width: columns.ok().filter(|&columns| columns > 0), colour }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
