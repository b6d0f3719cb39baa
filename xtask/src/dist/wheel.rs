//! Making the wheel.

use std::fs;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::licences;
use crate::shell::{cargo_at, target_directory};

/// Make a wheel for glibc 2.28 in target/wheels. It needs Python with venv, and fetches maturin and zig with pip
#[derive(Args)]
pub struct Arguments {
    /// The cargo profile to build with
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    fs::write(scratch.path().join("THIRD-PARTY"), licences::of_dependencies()?)?;
    fs::create_dir_all(target_directory())?;
    let mut script = cargo_at("bash".as_ref());
    script.args(["-c", include_str!("wheel.sh"), "wheel.sh", &arguments.profile]);
    let status =
        script.arg(target_directory().canonicalize()?).arg(scratch.path()).status().context("cannot run bash")?;
    ensure!(status.success(), "the wheel could not be made");
    Ok(())
}
