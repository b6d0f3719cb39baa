//! Making and booting a guest with Debian's kernel.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{Scratch, target_directory};

const FILES: [(&str, &str); 3] = [
    ("prepare.sh", include_str!("prepare.sh")),
    ("scenarios.sh", include_str!("scenarios.sh")),
    ("swapper.c", include_str!("swapper.c")),
];

pub fn prepare(scratch: &Scratch) -> Result<()> {
    FILES.iter().try_for_each(|(name, text)| fs::write(scratch.path(name), text))?;
    let kernels = target_directory().join("vm");
    fs::create_dir_all(&kernels)?;
    std::os::unix::fs::symlink(kernels.canonicalize()?, scratch.path("kernels"))?;
    scratch.run("sh -eu prepare.sh").context("cannot make the guest; `.ci/run` installs what it needs").map(|_| ())
}

/// Returns what the guest printed, and leaves its results in `results`.
pub fn boot(scratch: &Scratch) -> Result<String> {
    let disks =
        ["files", "swap", "results"].map(|name| format!("-drive file={name}.disk,format=raw,if=virtio")).join(" ");
    // Switching perf events on patches the running kernel, and with a thread for each CPU the guest has hung there.
    let console = scratch.run(&format!(
        "timeout 1200 qemu-system-x86_64 -accel tcg,thread=single -cpu max -smp 2 -m 1536 -nic none -nographic -no-reboot \
         -kernel kernel -initrd initramfs -append 'console=ttyS0 loglevel=5 panic=-1' {disks}"
    ))?;
    scratch.run("mkdir results && tar -xf results.disk -C results").with_context(|| console.clone())?;
    Ok(console)
}
