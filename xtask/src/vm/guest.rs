//! Making and booting a guest with Debian's kernel.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{Scratch, target_directory, workspace};

const SHARED_FILES: [(&str, &str); 2] =
    [("make_guest.sh", include_str!("make_guest.sh")), ("init.sh", include_str!("init.sh"))];

pub const X86_64_EMULATOR: &str = "qemu-system-x86_64 -cpu max -smp 2";

/// Several times what the slowest guest takes.
const HUNG_AFTER_SECONDS: u32 = 1200;

/// Where things are kept from one run to the next.
pub fn downloads() -> Result<PathBuf> {
    let directory = target_directory().join("vm");
    fs::create_dir_all(&directory)?;
    Ok(directory.canonicalize()?)
}

/// `files` are names and texts, among them `prepare.sh` and `scenarios.sh`.
pub fn prepare(scratch: &Scratch, files: &[(&str, &str)]) -> Result<()> {
    for (name, text) in SHARED_FILES.iter().chain(files) {
        fs::write(scratch.path(name), text)?;
    }
    symlink(downloads()?, scratch.path("downloads"))?;
    symlink(workspace().join("crates"), scratch.path("crates"))?;
    scratch.run("sh -eu prepare.sh").context("cannot make the guest; `.ci/run` installs what it needs").map(|_| ())
}

/// Returns what the guest printed. That, its recordings and its logs stay in `target/vm/results` until its next run.
pub fn boot(scratch: &Scratch, guest: &str, emulator: &str, serial_port: &str) -> Result<String> {
    let results = format!("downloads/results/{guest}");
    scratch.run(&format!("rm -rf {results} && mkdir -p {results}"))?;
    let disks =
        ["files", "swap", "results"].map(|name| format!("-drive file={guest}/{name}.disk,format=raw,if=virtio"));
    // Switching perf events on patches the running kernel, and with a thread for each CPU the guest has hung there.
    let outcome = scratch.run(&format!(
        "timeout {HUNG_AFTER_SECONDS} {emulator} -accel tcg,thread=single -m 1536 -nic none -nographic -no-reboot \
         -kernel {guest}/kernel -initrd {guest}/initramfs -append 'console={serial_port} loglevel=5 panic=-1' {} \
         >{results}/console.log && tar -xf {guest}/results.disk -C {results}",
        disks.join(" ")
    ));
    let console = scratch.run(&format!("cat {results}/console.log"))?;
    outcome.with_context(|| format!("the guest did not finish. Its console:\n{console}"))?;
    Ok(console)
}
