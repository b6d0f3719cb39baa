//! Whom to trace, in the terms of `perf_event_open`.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};

use heft_procfs::process;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The programs that the calling thread goes on to run, from their exec, and all that they start.
    Children,
    /// With all the threads and processes that they go on to start.
    Processes(Vec<u32>),
    /// A directory of the cgroup file system, and those under it.
    Cgroup(PathBuf),
    All,
}

/// What one perf event covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Children,
    Thread(u32),
    Cgroup(RawFd),
    All,
}

impl Scope {
    /// Whether it follows tasks, and not CPUs.
    pub fn is_inherited(self) -> bool {
        matches!(self, Self::Children | Self::Thread(_))
    }
}

/// How often a process's threads are listed, to find those that started meanwhile. After that, any new thread is the
/// child of a traced one, and inherits its events.
const THREAD_LISTINGS: usize = 4;

impl Target {
    /// Calls `attach` for each part of the target.
    pub(crate) fn for_each_scope(&self, mut attach: impl FnMut(Scope) -> io::Result<()>) -> io::Result<()> {
        let pids = match self {
            Self::Children => return attach(Scope::Children),
            Self::All => return attach(Scope::All),
            Self::Cgroup(path) => return attach(Scope::Cgroup(File::open(path)?.as_raw_fd())),
            Self::Processes(pids) => pids,
        };
        let mut attached = rustc_hash::FxHashSet::default();
        for _ in 0..THREAD_LISTINGS {
            let threads: Vec<u32> =
                pids.iter().flat_map(|&pid| process::threads(pid)).filter(|&tid| attached.insert(tid)).collect();
            for &tid in &threads {
                match attach(Scope::Thread(tid)) {
                    Err(error) if error.raw_os_error() != Some(libc::ESRCH) => return Err(error),
                    _ => {}
                }
            }
            if threads.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// The processes that it holds now, apart from the caller.
    pub fn running(&self) -> Vec<u32> {
        let mut pids = match self {
            Self::Children => Vec::new(),
            Self::Processes(pids) => pids.clone(),
            Self::Cgroup(path) => members(path),
            Self::All => process::all().unwrap_or_default(),
        };
        pids.retain(|&pid| pid != std::process::id() && pid != 0);
        pids
    }
}

fn members(cgroup: &Path) -> Vec<u32> {
    let own = fs::read_to_string(cgroup.join("cgroup.procs")).unwrap_or_default();
    let entries = fs::read_dir(cgroup).into_iter().flatten().flatten();
    let below = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    own.lines().filter_map(|line| line.parse().ok()).chain(below.flat_map(|entry| members(&entry.path()))).collect()
}
