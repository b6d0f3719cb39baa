//! Building the web app's bundle. It is committed, so that users need no Node.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::shell::workspace;

/// Build the web app's bundle from web/
#[derive(Args)]
pub struct Arguments {
    /// Change nothing, and fail if the committed bundle is stale
    #[arg(long)]
    check: bool,
}

/// A command that runs one of the scripts in `web/package.json`. Its packages are installed first, if need be.
pub fn npm_script(name: &str) -> Result<Command> {
    let web = workspace().join("web");
    let npm = |arguments: &[&str]| {
        let mut npm = Command::new("npm");
        npm.args(arguments).current_dir(&web);
        npm
    };
    if !web.join("node_modules").exists() {
        let status =
            npm(&["ci", "--ignore-scripts"]).status().context("cannot run npm; install Node.js 20.19 or later")?;
        ensure!(status.success(), "npm ci failed");
    }
    Ok(npm(&["run", "--silent", name, "--"]))
}

fn build(folder: &Path) -> Result<()> {
    ensure!(npm_script("build")?.arg(folder).status().context("cannot run npm")?.success(), "the build failed");
    Ok(())
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let committed = workspace().join("crates/ui/bundle");
    if !arguments.check {
        return build(&committed);
    }
    let fresh = tempfile::tempdir()?;
    build(fresh.path())?;
    for file in fs::read_dir(&fresh)? {
        let name = file?.file_name();
        let is_same = fs::read(committed.join(&name)).ok() == Some(fs::read(fresh.path().join(&name))?);
        ensure!(is_same, "crates/ui/bundle/{} is stale; run `cargo xtask web`", name.display());
    }
    Ok(())
}
