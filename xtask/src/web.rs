//! Building the web app's bundle.

use anyhow::{Result, bail};
use clap::Args;

/// Build the web app's bundle
#[derive(Args)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<()> {
    bail!("not built yet")
}
