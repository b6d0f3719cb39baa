//! Running commands in a scratch directory.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// In KiB. heaptrack can otherwise take all the memory there is.
const MEMORY_LIMIT: u64 = 8 << 20;

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn target_directory() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace().join("target"), PathBuf::from)
}

/// Runs in the workspace.
pub fn cargo_at(path: &Path) -> Command {
    let mut cargo = Command::new(path);
    // What cargo tells this program of its own package would make some build scripts run again.
    for (name, _) in
        env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    cargo.current_dir(workspace());
    cargo
}

/// A directory with a copy of the workloads, in which `heft` is this checkout's build.
pub struct Scratch {
    directory: TempDir,
    search_path: String,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::of_profile("release")
    }

    /// `profile` is one of cargo's.
    pub fn of_profile(profile: &str) -> Result<Self> {
        // The tests' dependencies switch further features on, so a plain build would not reuse theirs.
        let words = if profile == "dev" { "test --no-run --test cli" } else { "build" };
        let status = cargo_at(env!("CARGO").as_ref()).args(words.split(' ')).args(["--profile", profile]).status()?;
        ensure!(status.success(), "the build failed");
        let built = target_directory().join(if profile == "dev" { "debug" } else { profile });
        let search_path = format!("{}:{}", built.canonicalize()?.display(), env::var("PATH")?);
        let scratch = Self { directory: tempfile::tempdir()?, search_path };
        for workload in fs::read_dir(workspace().join("workloads"))? {
            let workload = workload?;
            fs::copy(workload.path(), scratch.directory.path().join(workload.file_name()))?;
        }
        Ok(scratch)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Returns what the script wrote, to either stream.
    pub fn run(&self, script: &str) -> Result<String> {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; ulimit -S -v {MEMORY_LIMIT}; {script}")]).stdin(Stdio::null());
        // Under sudo, heft would run commands as a user who cannot enter the directory.
        shell.env_remove("SUDO_UID");
        let output =
            shell.current_dir(&self.directory).env("PATH", &self.search_path).output().context("cannot run sh")?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        ensure!(output.status.success(), "`{script}` failed ({}):\n{text}", output.status);
        Ok(text)
    }
}
