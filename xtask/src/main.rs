//! Chores, run as `cargo xtask`.

mod bench;
mod bpf;
mod client;
mod dist;
mod shell;
mod vm;
mod web;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Bench(bench::Arguments),
    Bpf(bpf::Arguments),
    Client(client::Arguments),
    Dist(dist::Arguments),
    /// Test in a QEMU guest with Debian's kernel: swap, cgroups and the whole system; arm64; or the newest system
    VmTest(vm::Arguments),
    Web(web::Arguments),
    Wheel(dist::wheel::Arguments),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Bpf(arguments) => bpf::run(&arguments),
        Task::Client(arguments) => client::run(&arguments),
        Task::Dist(arguments) => dist::run(&arguments),
        Task::VmTest(arguments) => vm::run(&arguments),
        Task::Web(arguments) => web::run(&arguments),
        Task::Wheel(arguments) => dist::wheel::run(&arguments),
    };
    result.inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
