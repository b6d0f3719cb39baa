//! Serving and pushing the profile of a recording in progress.

use std::path::Path;

use anyhow::Result;
use clap::Args;

#[derive(Args)]
#[group(id = "publishing")]
pub struct Arguments {}

pub struct Publisher;

impl Arguments {
    /// Checks the options before the command starts. It must start no thread.
    pub fn prepare(&self) -> Result<Publisher> {
        Ok(Publisher)
    }
}

impl Publisher {
    /// The recording has begun.
    pub fn start(&mut self, _recording: &Path) {}

    /// The file is finished.
    pub fn finish(self) {}
}
