//! The recorder: it runs a command, merges the events of all that it starts, pairs frees and writes the file.
//!
//! `launch` starts the command and `attach` enters running processes. `shared` reads the shared memory in time order,
//! and `tracker` makes events of it and of what the kernel reports.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_imports, reason = "some items serve only `attach`"))]

#[cfg_attr(not(target_arch = "x86_64"), path = "cannot_attach.rs")]
mod attach;
mod caveats;
mod descendants;
mod error;
mod launch;
mod output;
mod patching;
mod recorder;
mod recording;
#[cfg(feature = "fuzzing")]
pub mod replay;
mod scan_socket;
mod shared;
mod subject;
mod tracing;
mod tracker;
mod trial;

use std::path::PathBuf;
use std::time::Duration;

pub use error::Error;
pub use heft_faults::MAX_STACK_SAMPLE;
use heft_model::FaultSource;
use heft_symbols::Lookup;
pub use heft_wire::{MAX_BYTES as MAX_BUFFER, MIN_BYTES as MIN_BUFFER};
pub use launch::{Caller, cached_library};
#[doc(hidden)]
pub use launch::{pass_ctrl_c_on, running_command, wait_for_command};
#[doc(hidden)]
pub use patching::{Hook, Patching, Python};
pub use recording::Recording;
#[doc(hidden)]
pub use scan_socket::{ScanReply, request_scan};
pub use subject::Subject;
pub use trial::Trial;

#[derive(Clone, Debug)]
pub struct Options {
    pub subject: Subject,
    /// Only that of a command or of given processes can be.
    pub records_heap: bool,
    /// A process that cannot be attached to is an error, and not a note.
    pub needs_heap: bool,
    /// Attach to a process under a seccomp filter without checking what that allows.
    pub ignores_seccomp: bool,
    /// `None` to trace no faults.
    pub faults: Option<FaultOptions>,
    /// `COMMAND.PID.heft` by default.
    pub output: Option<PathBuf>,
    /// The mean bytes between samples, or `None` to record every block.
    pub sample_period: Option<u64>,
    /// Random by default.
    pub sample_seed: Option<u64>,
    pub duration: Option<Duration>,
    /// For each source. By default each takes what suits it.
    pub buffer_bytes: Option<usize>,
    pub max_depth: u32,
    /// The file stays within this many bytes, by losing old detail.
    pub max_file_bytes: Option<u64>,
    /// Where to look for debug files, besides the usual places. Its server is never asked.
    pub lookup: Lookup,
}

#[derive(Clone, Copy, Debug)]
pub struct FaultOptions {
    /// The best that is allowed, by default.
    pub source: Option<FaultSource>,
    /// How much of a stack is copied without eBPF.
    pub stack_bytes: u32,
}

/// When the processes' memory is scanned, besides when `heft scan` asks.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Scanning {
    /// As each exits, or as the recording ends while it runs on.
    pub at_end: bool,
    pub times: Vec<Duration>,
}

impl Scanning {
    /// Why a recording with these options cannot be scanned, if it is to be.
    pub fn check(&self, options: &Options) -> Result<(), &'static str> {
        match self.at_end || !self.times.is_empty() {
            true if cfg!(not(target_arch = "x86_64")) => Err("heft can scan on x86-64 alone"),
            true if options.sample_period.is_some() => Err(tracker::SAMPLED),
            true if !options.records_heap => {
                Err("a scan needs the heap, so give a command or -p, and not --only faults")
            }
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub elapsed: Duration,
    /// `None` for what is not recorded.
    pub live_bytes: Option<i64>,
    pub faults: Option<u64>,
    pub file_bytes: u64,
}

/// Whoever shows a recording in progress.
pub trait Observer {
    fn progress(&mut self, progress: Progress);

    /// The command has ended, and this many of the processes that it started run on.
    fn outlived_by(&mut self, processes: usize);

    /// heft is about to be suspended, as by Ctrl-Z.
    fn suspending(&mut self);
}

/// Has the C library give heft's own freed memory back to the kernel.
#[doc(hidden)]
pub fn return_freed_memory() {
    // SAFETY: it has no preconditions.
    unsafe { libc::malloc_trim(0) };
}
