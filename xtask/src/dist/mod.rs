//! Making the .deb, the .rpm and the wheel.

mod licences;
pub mod wheel;

use std::fs;

use anyhow::Result;
use clap::Args;

use crate::shell::{Scratch, target_directory, workspace};

/// Make a .deb and an .rpm in target/dist. It needs dpkg-dev and rpm
#[derive(Args)]
pub struct Arguments {
    /// The cargo profile to build with
    #[arg(long, default_value = "release")]
    profile: String,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (scratch, output) = (Scratch::of_profile(&arguments.profile)?, target_directory().join("dist"));
    std::os::unix::fs::symlink(workspace(), scratch.path("source"))?;
    fs::write(scratch.path("THIRD-PARTY"), licences::of_dependencies()?)?;
    fs::write(scratch.path("package.sh"), include_str!("package.sh"))?;
    scratch.run("bash package.sh")?;

    // Packages of an earlier version would be mistaken for these.
    _ = fs::remove_dir_all(&output);
    fs::create_dir_all(&output)?;
    for package in fs::read_dir(scratch.path("packages"))? {
        let package = package?;
        let kept = output.canonicalize()?.join(package.file_name());
        fs::copy(package.path(), &kept)?;
        println!("{}", kept.display());
    }
    Ok(())
}
