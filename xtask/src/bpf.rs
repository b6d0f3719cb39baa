//! Building the eBPF object, which is committed so that users need no clang.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::shell::workspace;

const COMPILE: &str = "-target bpfel -mcpu=v3 -O2 -g -Wall -Wextra -Werror -fdebug-compilation-dir=. -c faults.c -o";

/// Build the eBPF object. It needs clang and llvm-strip, and is the same only from the same clang: Debian 12's
#[derive(Args)]
pub struct Arguments {
    /// Only fail if the committed object is stale
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (sources, built) = (workspace().join("crates/faults/bpf"), tempfile::NamedTempFile::new()?);
    // The type information that the loader needs comes with the debug data, and outlives it.
    for (program, words) in [("clang", COMPILE), ("llvm-strip", "-g")] {
        let status = Command::new(program).args(words.split(' ')).arg(built.path()).current_dir(&sources).status();
        ensure!(status.with_context(|| format!("cannot run {program}"))?.success(), "{program} failed");
    }
    let (object, bytes) = (sources.join("faults.o"), fs::read(built.path())?);
    if arguments.check {
        ensure!(fs::read(object)? == bytes, "faults.o is stale; run `cargo xtask bpf`");
        return Ok(());
    }
    Ok(fs::write(object, bytes)?)
}
