//! `heft ui`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;

/// Open the web app
#[derive(Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    bail!("not built yet")
}
