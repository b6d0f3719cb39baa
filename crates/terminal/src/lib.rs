//! Messages and progress on stderr, and how to lay text out.

pub mod progress;

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use heft_query::{Caveats, ToCurrent, Weight};
use heft_report::{Style, names};

pub fn say(message: &str) {
    say_unsigned(&format!("heft: {message}"));
}

/// Without heft's name in front. Unlike `eprintln!`, this does not panic when stderr has gone.
pub fn say_unsigned(message: &str) {
    let lines: Vec<_> = message.lines().map(names::printable).collect();
    progress::suspend(|| _ = io::stderr().write_all((lines.join("\n") + "\n").as_bytes()));
}

/// Says all of an answer's caveats at once. [`with_caveats`] puts those that void it first.
pub fn say_quality(caveats: &impl ToCurrent<Caveats>) {
    say_caveats(&caveats.to_current(), &[Weight::Voids, Weight::Warning, Weight::Note], say);
}

/// Says the caveats that void an answer, has it written, and then says those that qualify it.
#[doc(hidden)]
pub fn with_caveats<T, E>(caveats: &Caveats, write: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    say_caveats(caveats, &[Weight::Voids], say);
    let written = write()?;
    say_caveats(caveats, &[Weight::Warning, Weight::Note], say);
    Ok(written)
}

/// Passes on a line for each caveat of these weights that the answer's own text does not say.
#[doc(hidden)]
pub fn say_caveats(caveats: &Caveats, weights: &[Weight], say: fn(&str)) {
    for &weight in weights {
        let (prefix, sentences) = match weight {
            Weight::Note => ("note", heft_report::caveats::brief_notes(caveats)),
            _ => ("warning", heft_report::caveats::sentences(caveats, weight)),
        };
        for text in sentences {
            say(&format!("{prefix}: {}", names::printable(&text)));
        }
    }
}

fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}

/// On a terminal, that is.
pub fn allows_colour() -> bool {
    !is_dumb() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Whether a stream is a terminal that understands escape sequences.
pub fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && !is_dumb()
}

/// Whether another job has the terminal that stderr is.
pub fn is_in_background() -> bool {
    rustix::termios::tcgetpgrp(io::stderr()).is_ok_and(|group| group != rustix::process::getpgrp())
}

pub fn style_for(stream: impl AsFd + IsTerminal) -> Style {
    let columns = rustix::termios::tcgetwinsize(&stream).map(|size| usize::from(size.ws_col));
    let colour = stream.is_terminal() && allows_colour();
    Style { width: columns.ok().filter(|&columns| columns > 0), colour }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
