//! The tests that need a machine of their own: another kernel or CPU, swap, cgroups, sysctls and the whole system.
//!
//! A guest runs `scenarios.sh` and hands its recordings back on a disk. They are checked out here.

mod arm64;
mod cases;
mod guest;
mod results;
mod testing;
mod x86_64;

use anyhow::Result;

use crate::shell::Scratch;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, value_enum, default_value = "x86-64")]
    arch: Architecture,
    /// Boot the newest kernel and glibc of Debian's testing suite, on x86-64
    #[arg(long, conflicts_with = "arch")]
    testing: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Architecture {
    #[value(name = "x86-64")]
    X86_64,
    Arm64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let scratch = Scratch::of_profile("dev")?;
    match arguments.arch {
        Architecture::X86_64 if arguments.testing => testing::run(&scratch),
        Architecture::X86_64 => x86_64::run(&scratch),
        Architecture::Arm64 => arm64::run(&scratch),
    }
}
