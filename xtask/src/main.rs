//! Chores, run as `cargo xtask`.

mod bench;
mod shell;
mod web;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Bench(bench::Arguments),
    Web(web::Arguments),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Web(arguments) => web::run(&arguments),
    };
    result.inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
