//! Descriptors: heft's own, and those of other processes.

use std::fs::{self, Metadata};
use std::os::fd::{AsFd, AsRawFd};
use std::path::PathBuf;

use rustix::process::{Resource, getrlimit};

/// Descriptors that stay free for files that are opened, read and closed at once, by several threads.
const RESERVE: u64 = 32;

/// Whether a descriptor that was just opened may stay open without starving later reads.
///
/// The kernel hands out the lowest free number, so the number says how full the table is.
pub fn can_keep(descriptor: impl AsFd) -> bool {
    let number = descriptor.as_fd().as_raw_fd() as u64;
    getrlimit(Resource::Nofile).current.is_none_or(|limit| number + RESERVE < limit)
}

/// A path by which heft can open the same file again.
pub fn path(descriptor: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", descriptor.as_fd().as_raw_fd()).into()
}

/// Where the file is, or was until it was deleted, without links. It is the path that a mapping of it shows.
pub fn real_path(descriptor: impl AsFd) -> Option<PathBuf> {
    let target = fs::read_link(path(descriptor)).ok()?;
    Some(crate::maps::Region::default().named(target.as_os_str().as_encoded_bytes()).path)
}

/// A path by which another process can open the same file.
pub fn path_for_others(descriptor: impl AsFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), descriptor.as_fd().as_raw_fd())
}

/// The files that another process has open. `None` if it may not be looked at, or has gone.
pub fn files_of(pid: u32) -> Option<impl Iterator<Item = Metadata>> {
    let entries = fs::read_dir(crate::process::entry(pid, "fd")).ok()?;
    Some(entries.filter_map(|entry| fs::metadata(entry.ok()?.path()).ok()))
}

/// The numbers of those that are open.
pub fn open_now() -> Vec<i32> {
    let listed = crate::process::numbers_in("/proc/self/fd").unwrap_or_default();
    // The list includes the descriptor through which it was read.
    // SAFETY: asking for the flags is harmless, whatever the number.
    let is_open = |&number: &i32| unsafe { libc::fcntl(number, libc::F_GETFD) } != -1;
    listed.into_iter().map(|number| number as i32).filter(is_open).collect()
}
