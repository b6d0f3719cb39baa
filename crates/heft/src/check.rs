//! `heft check`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

/// Fail if a recording is over budget
#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    bail!("not built yet")
}
