//! Chores, run as `cargo xtask`.

mod bench;
mod shell;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
    };
    result.inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
