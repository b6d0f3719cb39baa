//! The command line.

mod check;
mod explain;
mod huge_pages;
mod library;
mod options;
mod publish;
mod record;
mod report;
mod status_line;
mod ui;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use heft_classic::Tool;
use heft_terminal as terminal;

#[global_allocator]
static ALLOCATOR: huge_pages::HugePages = huge_pages::HugePages;

/// A usage or input error.
const BAD_INPUT: u8 = 2;

/// A memory profiler for native Linux programs
#[derive(Parser)]
#[command(version, after_help = "Start with:\n  heft record -- ./program arguments")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Record(record::Arguments),
    Report(Box<report::Arguments>),
    Explain(explain::Arguments),
    Check(check::Arguments),
    Ui(ui::Arguments),
    /// Read heap dumps with jeprof's command line
    Jeprof,
    /// Read heap dumps with the command line of gperftools' pprof
    Pprof,
    Lib(library::Arguments),
}

fn main() -> ExitCode {
    // The classic tools have their own rules for flags, and may be reached through links of their names.
    let words: Vec<OsString> = std::env::args_os().collect();
    for (index, word) in words.iter().enumerate().take(2) {
        let name = if index == 0 { Path::new(word).file_name().unwrap_or_default() } else { word };
        if let Some(tool) = name.to_str().and_then(Tool::named) {
            return heft_classic::run(tool, words[index + 1..].to_vec()).into();
        }
    }
    let result = match Arguments::parse().command {
        Command::Jeprof => return heft_classic::run(Tool::Jeprof, Vec::new()).into(),
        Command::Pprof => return heft_classic::run(Tool::Pprof, Vec::new()).into(),
        Command::Lib(arguments) => library::run(arguments).map(|()| ExitCode::SUCCESS),
        Command::Record(arguments) => return record::run(arguments).into(),
        Command::Report(arguments) => report::run(*arguments).map(|()| ExitCode::SUCCESS),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Ui(arguments) => ui::run(arguments),
    };
    match result {
        Ok(status) => status,
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(&format!("{error:#}"));
            BAD_INPUT.into()
        }
    }
}
