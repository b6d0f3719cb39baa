//! Watching the file that a recording was read from.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// A file that grows without a lock, as one that is being copied does, counts as growing for this long.
const QUIET_TIME: Duration = Duration::from_secs(3);
/// A growing file is read again only after this many times as long as its last reading took, so that following it
/// leaves the recorded program most of a processor.
const RELOAD_BACKOFF: u32 = 3;

#[derive(Clone)]
pub struct WatchedFile {
    pub path: PathBuf,
    /// As it was just before it was read.
    stamp: Option<Stamp>,
    last_growth: Option<Instant>,
    next_reading: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    /// The device and the inode.
    identity: (u64, u64),
    length: u64,
    modified: SystemTime,
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
    Some(Stamp { identity: (facts.dev(), facts.ino()), length: facts.len(), modified: facts.modified().ok()? })
}

impl WatchedFile {
    /// To be made before the file is read, so that no change is missed.
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), stamp: stamp_of(path), last_growth: None, next_reading: Instant::now() }
    }

    /// `None` if it has not changed, has gone, or was read too recently.
    pub fn read_again<T>(&self, read: impl FnOnce(&Path) -> T) -> Option<(Self, T)> {
        let (start, stamp) = (Instant::now(), stamp_of(&self.path));
        if stamp.is_none() || stamp == self.stamp || start < self.next_reading {
            return None;
        }
        let last_growth = (!self.is_locked()).then_some(start);
        let content = read(&self.path);
        let next_reading = start + start.elapsed() * RELOAD_BACKOFF;
        Some((Self { path: self.path.clone(), stamp, last_growth, next_reading }, content))
    }

    pub fn is_at(&self, path: &Path) -> bool {
        stamp_of(path).zip(stamp_of(&self.path)).is_some_and(|(one, other)| one.identity == other.identity)
    }

    /// Whether more may come, or has come and is still to be read.
    pub fn may_grow(&self) -> bool {
        self.is_locked()
            || self.last_growth.is_some_and(|time| time.elapsed() < QUIET_TIME)
            || stamp_of(&self.path).is_some_and(|stamp| Some(stamp) != self.stamp)
    }

    /// A recorder holds a lock on its file for as long as it lives.
    pub fn is_locked(&self) -> bool {
        let Some(file) = stamp_of(&self.path).and_then(|_| File::open(&self.path).ok()) else { return false };
        let mut lock = libc::flock { l_type: libc::F_RDLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
        // SAFETY: the call writes only to the structure, and takes no lock.
        let is_known = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_GETLK, &mut lock) } == 0;
        is_known && i32::from(lock.l_type) != libc::F_UNLCK
    }
}
