//! Names for code that was generated at run time, from the map that its process keeps in `/tmp`.
//!
//! The recorder may be root while the process is not, and anyone may write to `/tmp`. So a map is believed only if it
//! is a regular file that the process's user owns, and has written since the process began.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use heft_model::FrameId;
use heft_procfs::Status;
use heft_procfs::process::{Stat, as_seen_by};
use heft_symbols::jit_name;
use heft_symbols::perf_map::{self, Listed};
use rustc_hash::FxHashMap;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, open, openat, statat};
use rustix::time::{ClockId, clock_gettime};

use super::namer::Reply;
use crate::caveats::Warning;

/// A map is read whole each time that it grows, and anyone may have written it.
const MAX_BYTES: u64 = 256 << 20;
/// A process's start and a file's time both come from coarse clocks.
const CLOCK_SLACK: Duration = Duration::from_millis(50);
/// Reading a map again takes at most one part in this many of the time.
const READING_SHARE: u32 = 20;

/// A process that runs generated code.
pub struct Process {
    pid: u32,
    /// In clock ticks since the boot. `None` if it had gone before heft looked.
    start_ticks: Option<u64>,
    started: SystemTime,
    user: u32,
    /// Its own `/tmp`, which in a container is out of reach once it has ended.
    directory: Option<OwnedFd>,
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

impl Process {
    fn living(pid: u32) -> Option<Self> {
        let status = Status::of(pid)?;
        // The last user is the one who owns new files, and the last pid is that of the innermost namespace.
        let last = |field| status.numbers(field).next_back();
        let ticks = start_ticks(pid)?;
        let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
        let age = uptime.saturating_sub(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()));
        Some(Self {
            pid,
            start_ticks: Some(ticks),
            started: SystemTime::now() - age,
            user: last("Uid")?,
            directory: Some(open_directory(&as_seen_by(pid, Path::new("/tmp")))?),
            inner_pid: last("NSpid").unwrap_or(pid),
        })
    }

    /// Nothing is known of it, so only a map of heft's own user is believed.
    fn gone(pid: u32, started: SystemTime) -> Self {
        let user = rustix::process::geteuid().as_raw();
        Self { pid, start_ticks: None, started, user, directory: open_directory(Path::new("/tmp")), inner_pid: pid }
    }

    fn is_alive(&self) -> bool {
        self.start_ticks.is_some() && start_ticks(self.pid) == self.start_ticks
    }

    fn map_name(&self) -> String {
        format!("perf-{}.map", self.inner_pid)
    }

    /// The map and its time, or why the one that is there is not believed.
    fn open_map(&self) -> Option<Result<(File, SystemTime), &'static str>> {
        const IRREGULAR: &str = "it is a link, or not a regular file";
        let (directory, name) = (self.directory.as_ref()?, self.map_name());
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
            () if facts.len() > MAX_BYTES => Err("it is larger than 256 MiB"),
            () => Ok((file, modified)),
        })
    }
}

/// The processes with a map that have exited, while their last records wait to be read. Clones share them.
#[derive(Clone, Default)]
pub struct ExitedAuthors(Arc<Mutex<FxHashMap<u32, Author>>>);

impl ExitedAuthors {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<u32, Author>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// To be called while the process waits at its exit.
    pub fn add(&self, pid: u32) {
        if let Some(process) = Process::living(pid).filter(|process| process.open_map().is_some()) {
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
            let known = Process::living(pid).map(Author::from).or_else(|| self.exited.lock().get(&pid).cloned());
            known.unwrap_or_else(|| Process::gone(pid, self.recording_began).into())
        };
        self.recent.entry(pid).or_insert_with(look).clone()
    }

    /// To be called now and then, since a process may change its user, and its pid may be reused.
    pub fn forget(&mut self) {
        self.recent.clear();
    }
}

struct Followed {
    author: Author,
    /// The heap and the faults each have a frame for an address.
    frames: FxHashMap<u64, Vec<FrameId>>,
    names: BTreeMap<u64, Listed>,
    /// The map's time and length at the last reading, unless addresses have come since.
    read_at: Option<(SystemTime, u64)>,
    next_reading: Instant,
}

/// On the namer's thread.
#[derive(Default)]
pub struct GeneratedCode(FxHashMap<(u32, Option<u64>), Followed>);

impl GeneratedCode {
    pub fn add(&mut self, author: Author, frame: FrameId, address: u64) {
        let followed = self.0.entry((author.pid, author.start_ticks)).or_insert_with(|| {
            let (frames, names, read_at) = Default::default();
            Followed { author: author.clone(), frames, names, read_at, next_reading: Instant::now() }
        });
        followed.frames.entry(address).or_default().push(frame);
        // Names are sent only when they change. Forgetting this one has it sent again, for the new frame.
        if followed.names.get(&address) != Some(&Listed::AsSeveral) {
            followed.names.insert(address, Listed::Never);
        }
        (followed.author, followed.read_at) = (author, None);
    }

    pub fn read_maps(&mut self, is_last: bool, replies: &mut Vec<Reply>) {
        self.0.retain(|_, followed| {
            let is_last = is_last || !followed.author.is_alive();
            if is_last || Instant::now() >= followed.next_reading {
                let start = Instant::now();
                followed.read(is_last, replies);
                followed.next_reading = start + start.elapsed() * READING_SHARE;
            }
            !is_last
        });
    }
}

impl Followed {
    fn read(&mut self, is_last: bool, replies: &mut Vec<Reply>) {
        let (file, modified) = match self.author.open_map() {
            Some(Ok(map)) => map,
            Some(Err(problem)) if is_last => {
                let name = self.author.map_name();
                return replies.push(Reply::Warning(Warning::JitMapRejected { name, problem }));
            }
            _ => return,
        };
        let version = file.metadata().ok().map(|facts| (modified, facts.len()));
        if std::mem::replace(&mut self.read_at, version) == version {
            return;
        }
        for address in perf_map::read(BufReader::new(file.take(MAX_BYTES)), &mut self.names) {
            let locations = match &self.names[&address] {
                Listed::As(name) => vec![jit_name::location(name)],
                Listed::Never | Listed::AsSeveral => Vec::new(),
            };
            replies.extend(self.frames[&address].iter().map(|&frame| Reply::Named(frame, locations.clone())));
        }
    }
}
