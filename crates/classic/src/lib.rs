//! `heft jeprof` and `heft pprof`: the command lines and reports of the two Perl tools.
//!
//! They keep those tools' rules for names and for dropped frames, and leave out their bugs. `docs/moving-over.md` lists
//! the differences. The sums come from the same call tree and graph as heft's own reports.

mod frames;
mod interactive;
mod load;
mod names;
mod options;
mod output;
mod view;

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::Result;
use heft_terminal::{is_closed_pipe, progress, say_unsigned as say};

use crate::load::Loaded;
pub use crate::options::help;
use crate::options::{Mode, Options, Threads};
use crate::view::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Jeprof,
    Pprof,
}

impl Tool {
    /// The tool that a link of this name stands for.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "jeprof" => Some(Self::Jeprof),
            "pprof" | "google-pprof" => Some(Self::Pprof),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        if self == Self::Jeprof { "jeprof" } else { "pprof" }
    }
}

/// Returns the exit status.
pub fn run(tool: Tool, arguments: Vec<OsString>) -> u8 {
    let answered = Options::parse(tool, arguments).and_then(|options| answer(&options));
    progress::end();
    match answered {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            say(&format!("{}: {error:#}", tool.name()));
            if error.is::<fancy_regex::Error>() { 2 } else { 1 }
        }
    }
}

fn answer(options: &Options) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    let default = if io::stdout().is_terminal() { Mode::Interactive } else { Mode::Text };
    match options.mode.as_ref().unwrap_or(&default) {
        Mode::Help => write!(output, "{}", help(options.tool))?,
        Mode::Version => writeln!(output, "{} (part of heft {})", options.tool.name(), env!("CARGO_PKG_VERSION"))?,
        Mode::Interactive => {
            let loaded = Loaded::new(options)?;
            progress::end();
            interactive::run(&loaded, options, &mut output)?;
        }
        Mode::Raw => {
            let loaded = Loaded::new(options)?;
            progress::write_to_stdout();
            output::raw::write(&loaded, &mut output)?;
        }
        mode => {
            let loaded = Loaded::new(options)?;
            let threads: Vec<Option<u32>> = match options.threads {
                Threads::Together => vec![None],
                Threads::One(one) => loaded.threads().into_iter().filter(|&thread| thread == one).map(Some).collect(),
                Threads::Each => loaded.threads().into_iter().map(Some).collect(),
            };
            for thread in threads {
                let view = View::new(&loaded, options, thread);
                progress::write_to_stdout();
                output::write(mode, &view, &mut output)?;
            }
        }
    }
    Ok(output.flush()?)
}
