//! `heft explain`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

/// Answer a question in words and figures
#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    bail!("not built yet")
}
