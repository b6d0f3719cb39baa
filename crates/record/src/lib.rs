//! The recorder: it runs a command, merges the events of all that it starts, pairs frees and writes the file.
//!
//! `launch` starts the command, `shared` reads the shared memory in time order, and `books` makes events of it.

mod books;
mod error;
mod launch;
mod maps;
mod output;
mod recording;
mod shared;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use error::Error;
pub use heft_wire::{MAX_BYTES as MAX_BUFFER, MIN_BYTES as MIN_BUFFER};
pub use launch::cached_library;
pub use recording::Recording;

#[derive(Clone, Debug)]
pub struct Options {
    /// The program and its arguments. Not empty.
    pub command: Vec<OsString>,
    /// `COMMAND.PID.heft` by default.
    pub output: Option<PathBuf>,
    /// The mean bytes between samples, or `None` to record every block.
    pub sample_period: Option<u64>,
    /// Random by default.
    pub sample_seed: Option<u64>,
    pub duration: Option<Duration>,
    pub buffer_bytes: usize,
    pub max_depth: u32,
    /// Where to look for debug files, besides the usual places.
    pub debug_directories: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub elapsed: Duration,
    pub live_bytes: i64,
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
