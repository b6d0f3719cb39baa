//! What stands in for `attach` on CPUs for which it has no entry code.

use crate::shared::SharedMemory;

pub fn attach(_pid: u32, _shared: &SharedMemory, _ignores_seccomp: bool) -> Result<(), String> {
    Err("heft can enter a running process on x86-64 alone; start it under heft instead".into())
}

pub fn while_stopped<T>(
    _pid: u32,
    _may_cut_transfers: bool,
    _job: impl FnOnce(Vec<(u32, heft_scan::Thread)>) -> T,
    _give_up: impl FnOnce(),
) -> Result<T, String> {
    Err("heft can scan on x86-64 alone".into())
}
