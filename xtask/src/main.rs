//! Chores, run as `cargo xtask`.

mod bench;
mod shell;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Bench(bench::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
    }
}
