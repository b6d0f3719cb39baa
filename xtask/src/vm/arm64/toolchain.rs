//! Cross-building heft.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo_at, target_directory};
use crate::vm::guest::downloads;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// The directory of a `cargo` and a `rustc` that have the target: the usual ones, or else conda-forge's.
fn find_rust() -> Result<PathBuf> {
    let has_target = |root: &Path| root.join("lib/rustlib").join(TARGET).exists();
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().context("cannot run rustc")?.stdout;
    let usual = PathBuf::from(String::from_utf8(sysroot)?.trim_end());
    let root = if has_target(&usual) { usual } else { downloads()?.join(format!("rust-{RUST_VERSION}")) };
    if !has_target(&root) {
        let packages = ["rust".into(), format!("rust-std-{TARGET}")].map(|name| format!("{name}={RUST_VERSION}"));
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(&root);
        let status = micromamba.args(packages).status();
        let status = status.with_context(|| format!("run `rustup target add {TARGET}`, or install micromamba"))?;
        ensure!(status.success(), "micromamba could not install Rust {RUST_VERSION}");
    }
    Ok(root.join("bin"))
}

/// Returns the executable's path.
pub fn build_heft() -> Result<PathBuf> {
    // Another version of Rust would replace the build scripts of the usual build.
    let (rust, directory) = (find_rust()?, target_directory().join("arm64"));
    let mut cargo = cargo_at(&rust.join("cargo"));
    cargo.args(["build", "--locked", "--package", "heft", "--target", TARGET, "--target-dir"]).arg(&directory);
    cargo.env("RUSTC", rust.join("rustc")).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    ensure!(cargo.status()?.success(), "the build for arm64 failed");
    Ok(directory.join(TARGET).join("debug/heft").canonicalize()?)
}
