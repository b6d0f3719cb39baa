//! The command line.

mod huge_pages;
mod record;
mod report;
mod status_line;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Record(arguments) => return record::run(arguments).into(),
        Command::Report(arguments) => report::run(*arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(&format!("{error:#}"));
            BAD_INPUT.into()
        }
    }
}
