//! What stands in for `attach` on CPUs for which it has no entry code.

use crate::shared::SharedMemory;

pub fn attach(_pid: u32, _shared: &SharedMemory, _ignores_seccomp: bool) -> Result<(), String> {
    Err("heft can enter a running process on x86-64 alone; start it under heft instead".into())
}
