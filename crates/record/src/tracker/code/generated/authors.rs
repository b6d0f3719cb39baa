//! The processes that run generated code, and the files in which they list it.
//!
//! The recorder may be root while the process is not, and anyone may write to `/tmp`. So a file is believed only if it
//! is a regular file that the process's user owns, and has written since the process began.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use heft_procfs::process::{Stat, as_seen_by};
use heft_procfs::{Status, maps};
use rustc_hash::FxHashMap;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, open, openat, statat};
use rustix::time::{ClockId, clock_gettime};

/// A process's start and a file's time both come from coarse clocks.
pub const CLOCK_SLACK: Duration = Duration::from_millis(50);

/// The two files of `perf`'s in which a JIT compiler can list its code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Map,
    Dump,
}

impl Listing {
    /// A file is read whole each time that it grows, and anyone may have written it. A dump holds the code too.
    pub fn max_bytes(self) -> u64 {
        match self {
            Self::Map => 256 << 20,
            Self::Dump => 4 << 30,
        }
    }
}

/// A pid, and the process's start in clock ticks since the boot, unless it had gone before heft looked.
pub type AuthorKey = (u32, Option<u64>);

/// A process that runs generated code.
pub struct Process {
    pub key: AuthorKey,
    pub started: SystemTime,
    user: u32,
    /// Its own `/tmp`, which in a container is out of reach once it has ended.
    map_directory: Option<OwnedFd>,
    /// `None` unless it has a dump.
    dump_directory: Option<OwnedFd>,
    /// The pid by which it knows itself.
    inner_pid: u32,
}

pub type Author = Arc<Process>;

fn start_ticks(pid: u32) -> Option<u64> {
    Some(Stat::of(pid)?.start_ticks)
}

fn open_directory(path: &Path) -> Option<OwnedFd> {
    open(path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok()
}

fn dump_name(inner_pid: u32) -> String {
    format!("jit-{inner_pid}.dump")
}

/// Where Node.js and Python write their dumps.
fn usual_dump_places() -> [PathBuf; 2] {
    [".".into(), "/tmp".into()]
}

fn find_dump(inner_pid: u32, places: impl Iterator<Item = PathBuf>) -> Option<OwnedFd> {
    let name = dump_name(inner_pid);
    places.filter(|place| place.join(&name).symlink_metadata().is_ok()).find_map(|place| open_directory(&place))
}

impl Process {
    /// A JIT compiler maps its dump, so that `perf` learns where it is. `searches_maps` is for finding it the same way.
    fn living(pid: u32, searches_maps: bool) -> Option<Self> {
        let status = Status::of(pid)?;
        // The last user is the one who owns new files, and the last pid is that of the innermost namespace.
        let last = |field| status.numbers(field).next_back();
        let ticks = start_ticks(pid)?;
        let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
        let age = uptime.saturating_sub(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()));
        let inner_pid = last("NSpid").unwrap_or(pid);
        let (regions, name) = (if searches_maps { maps::read(pid) } else { Vec::new() }, dump_name(inner_pid));
        let mapped = regions.iter().filter(|region| region.path.ends_with(&name));
        let places = mapped.filter_map(|region| region.path.parent().map(Path::to_owned)).chain(usual_dump_places());
        Some(Self {
            key: (pid, Some(ticks)),
            started: SystemTime::now() - age,
            user: last("Uid")?,
            map_directory: Some(open_directory(&as_seen_by(pid, Path::new("/tmp")))?),
            dump_directory: find_dump(inner_pid, places.map(|place| as_seen_by(pid, &place))),
            inner_pid,
        })
    }

    /// Nothing is known of it, so only a file of heft's own user is believed.
    fn gone(pid: u32, started: SystemTime) -> Self {
        Self {
            key: (pid, None),
            started,
            user: rustix::process::geteuid().as_raw(),
            map_directory: open_directory(Path::new("/tmp")),
            dump_directory: find_dump(pid, usual_dump_places().into_iter()),
            inner_pid: pid,
        }
    }

    pub fn is_alive(&self) -> bool {
        let (pid, start) = self.key;
        start.is_some() && start_ticks(pid) == start
    }

    pub fn has_dump(&self) -> bool {
        self.dump_directory.is_some()
    }

    pub fn file_name(&self, listing: Listing) -> String {
        match listing {
            Listing::Map => format!("perf-{}.map", self.inner_pid),
            Listing::Dump => dump_name(self.inner_pid),
        }
    }

    /// The file, or why the one that is there is not believed.
    pub fn open(&self, listing: Listing) -> Option<Result<File, &'static str>> {
        const IRREGULAR: &str = "it is a link, or not a regular file";
        let (directory, too_large) = match listing {
            Listing::Map => (self.map_directory.as_ref()?, "it is larger than 256 MiB"),
            Listing::Dump => (self.dump_directory.as_ref()?, "it is larger than 4 GiB"),
        };
        let name = self.file_name(listing);
        // Merely opening a device may do something.
        let mode = statat(directory, &name, AtFlags::SYMLINK_NOFOLLOW).ok()?.st_mode;
        if FileType::from_raw_mode(mode) != FileType::RegularFile {
            return Some(Err(IRREGULAR));
        }
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let Ok(file) = openat(directory, &name, flags, Mode::empty()).map(File::from) else {
            return Some(Err("it could not be opened"));
        };
        let (facts, modified) = file.metadata().and_then(|facts| Ok((facts.clone(), facts.modified()?))).ok()?;
        Some(match () {
            () if !facts.is_file() || facts.nlink() > 1 => Err(IRREGULAR),
            () if facts.uid() != self.user => Err("it does not belong to the process's user"),
            () if modified + CLOCK_SLACK < self.started => Err("it is older than the process"),
            () if facts.len() > listing.max_bytes() => Err(too_large),
            () => Ok(file),
        })
    }
}

/// The processes with a map or a dump that have exited, while their last records wait to be read. Clones share them.
#[derive(Clone, Default)]
pub struct ExitedAuthors(Arc<Mutex<FxHashMap<u32, Author>>>);

impl ExitedAuthors {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<u32, Author>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// To be called while the process waits at its exit.
    pub fn add(&self, pid: u32) {
        let lists_code = |process: &Process| process.has_dump() || process.open(Listing::Map).is_some();
        // Every process comes here, and reading its mappings would hold it up.
        if let Some(process) = Process::living(pid, false).filter(lists_code) {
            self.lock().insert(pid, process.into());
        }
    }

    pub fn remove(&self, pid: u32) {
        self.lock().remove(&pid);
    }
}

/// On the merge's thread, which looks a process up when it meets a frame outside every library.
pub struct Authors {
    recent: FxHashMap<u32, Author>,
    exited: ExitedAuthors,
    recording_began: SystemTime,
}

impl Authors {
    pub fn new(exited: ExitedAuthors) -> Self {
        Self { recent: FxHashMap::default(), exited, recording_began: SystemTime::now() }
    }

    pub fn of(&mut self, pid: u32) -> Author {
        let look = || {
            let known = Process::living(pid, true).map(Author::from).or_else(|| self.exited.lock().get(&pid).cloned());
            known.unwrap_or_else(|| Process::gone(pid, self.recording_began).into())
        };
        self.recent.entry(pid).or_insert_with(look).clone()
    }

    /// To be called now and then, since a process may change its user, and its pid may be reused.
    pub fn forget(&mut self) {
        self.recent.clear();
    }
}
