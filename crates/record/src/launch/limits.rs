//! Resource limits. Those that heft was started with are meant for the command, so heft lifts its own as far as it may.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use heft_wire::MIN_BYTES;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use crate::Error;

const LIFTED: [Resource; 5] = [Resource::As, Resource::Data, Resource::Cpu, Resource::Nofile, Resource::Nproc];
/// A buffer of the default size takes at most one part in this many of the command's address space.
const ADDRESS_SPACE_PARTS: u64 = 32;
/// The CPU time that is kept for passing signals on and waiting, after the recording has had to end.
const CPU_RESERVE: Duration = Duration::from_millis(400);

static ORIGINAL: LazyLock<[(Resource, Rlimit); LIFTED.len()]> =
    LazyLock::new(|| LIFTED.map(|resource| (resource, getrlimit(resource))));

fn original(wanted: Resource) -> Option<Rlimit> {
    ORIGINAL.iter().find(|(resource, _)| *resource == wanted).map(|&(_, limit)| limit)
}

pub fn lift() {
    for &(resource, limit) in ORIGINAL.iter().filter(|(_, limit)| limit.current != limit.maximum) {
        _ = setrlimit(resource, Rlimit { current: limit.maximum, ..limit });
    }
}

/// For the command, between its fork and its exec.
pub fn restore() -> io::Result<()> {
    for &(resource, limit) in ORIGINAL.iter().filter(|(_, limit)| limit.current != limit.maximum) {
        setrlimit(resource, limit)?;
    }
    Ok(())
}

/// The size for buffers under a low `ulimit -v`, if that is less than `usual`.
pub fn reduced_buffer(usual: usize) -> Option<usize> {
    let share = (original(Resource::As)?.current? / ADDRESS_SPACE_PARTS) as usize;
    (share < usual).then(|| 1 << share.max(MIN_BYTES).ilog2())
}

/// At the hard limit on CPU time the kernel would kill heft, and the command's status would be lost.
pub fn check_cpu_time() -> Result<(), Error> {
    let Some(seconds) = original(Resource::Cpu).and_then(|limit| limit.maximum) else { return Ok(()) };
    let used = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
    if used + CPU_RESERVE < Duration::from_secs(seconds) {
        return Ok(());
    }
    let cause = format!("heft has nearly used its own {seconds} s of CPU time; set the limit with `ulimit -St`");
    Err(Error::System { action: "go on recording", cause: io::Error::other(cause) })
}
