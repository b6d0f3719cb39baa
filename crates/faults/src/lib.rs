//! Page faults from the kernel, in order of time, with their stacks unwound.
//!
//! Perf events say whom to trace, and report mappings, forks and execs. The faults themselves come from one of two
//! sources: `ebpf`, which needs privilege, or `perf`, which pairs samples and sees less. `merge` reads the rings in order and
//! unwinds each stack where it lies.

mod ebpf;
mod event;
mod kind;
mod merge;
mod perf;
mod processes;
mod python;
mod refusal;
mod ring_tail;
mod source;
mod target;
mod tracer;
mod unwinding;

pub use event::{Event, Fault, FaultStack, Queue, What};
pub use heft_procfs::process::comm;
pub use heft_procfs::{Status, User, maps};
pub use kind::{Backing, Signs, Swaps};
#[doc(hidden)]
pub use python::{PythonOffsets, PythonStack};
pub use refusal::{Refusal, may_trace_whole_system};
pub use target::Target;
#[doc(hidden)]
pub use tracer::ask_for_prompt_wakeups;
pub use tracer::{Settings, Tracer};

/// The most stack that one perf sample can hold.
pub const MAX_STACK_SAMPLE: u32 = 65_528;

/// The clock of every event: the kernel's own `CLOCK_MONOTONIC`, in nanoseconds.
///
/// Perf events and eBPF know nothing of time namespaces, so the offset of heft's own is taken off.
pub fn monotonic() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    (time.tv_sec * 1_000_000_000 + time.tv_nsec).wrapping_sub(heft_procfs::system::monotonic_offset()) as u64
}
