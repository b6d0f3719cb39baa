//! Making and booting a guest with Debian's kernel.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{Scratch, target_directory};

const SHARED_FILES: [(&str, &str); 2] =
    [("make_guest.sh", include_str!("make_guest.sh")), ("init.sh", include_str!("init.sh"))];

/// Where things are kept from one run to the next.
pub fn downloads() -> Result<PathBuf> {
    let directory = target_directory().join("vm");
    fs::create_dir_all(&directory)?;
    Ok(directory.canonicalize()?)
}

/// `files` are names and texts, among them `prepare.sh` and `scenarios.sh`.
pub fn prepare(scratch: &Scratch, files: &[(&str, &str)]) -> Result<()> {
    SHARED_FILES.iter().chain(files).try_for_each(|(name, text)| fs::write(scratch.path(name), text))?;
    std::os::unix::fs::symlink(downloads()?, scratch.path("downloads"))?;
    scratch.run("sh -eu prepare.sh").context("cannot make the guest; `.ci/run` installs what it needs").map(|_| ())
}

/// Returns what the guest printed, and leaves its results in `results` in its directory.
pub fn boot(scratch: &Scratch, guest: &str, emulator: &str, serial_port: &str) -> Result<String> {
    let disks =
        ["files", "swap", "results"].map(|name| format!("-drive file={name}.disk,format=raw,if=virtio")).join(" ");
    // Switching perf events on patches the running kernel, and with a thread for each CPU the guest has hung there.
    let console = scratch.run(&format!(
        "cd {guest} && timeout 1200 {emulator} -accel tcg,thread=single -m 1536 -nic none -nographic -no-reboot \
         -kernel kernel -initrd initramfs -append 'console={serial_port} loglevel=5 panic=-1' {disks}"
    ))?;
    scratch.run(&format!("cd {guest} && mkdir results && tar -xf results.disk -C results")).context(console.clone())?;
    Ok(console)
}
