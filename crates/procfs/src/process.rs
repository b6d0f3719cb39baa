//! The small files and links of a process or a thread.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::Status;

/// Runs heft again, even if its file has been replaced.
pub const OWN_EXECUTABLE: &str = "/proc/self/exe";

pub(crate) fn numbers_in(directory: &str) -> io::Result<Vec<u32>> {
    Ok(fs::read_dir(directory)?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
}

/// The pid of every process.
pub fn all() -> io::Result<Vec<u32>> {
    numbers_in("/proc")
}

/// Empty if the process has gone.
pub fn threads(pid: u32) -> Vec<u32> {
    numbers_in(&format!("/proc/{pid}/task")).unwrap_or_default()
}

/// Whether a thread has let go of its memory, as it does early in its exit. A kernel thread has none either.
pub fn has_exited(tid: u32) -> bool {
    fs::read_link(format!("/proc/{tid}/exe")).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// The variables that its program was started with, each followed by a zero. It is empty in the middle of an exec.
pub fn environment(pid: u32) -> io::Result<Vec<u8>> {
    fs::read(format!("/proc/{pid}/environ"))
}

/// A thread through which the process's memory and files can be seen: the main thread, unless that has exited.
///
/// `/proc/PID` describes the main thread. After its `pthread_exit`, that shows no memory, executable or root, though
/// the process runs on. `/proc/TID` is not listed, but has the same files.
pub fn living_thread(pid: u32) -> u32 {
    if !has_exited(pid) {
        return pid;
    }
    threads(pid).into_iter().find(|&tid| !has_exited(tid)).unwrap_or(pid)
}

/// Whether a signal or a debugger holds the process still.
pub fn is_stopped(pid: u32) -> bool {
    Status::of(living_thread(pid)).is_some_and(|status| status.field("State").starts_with(['T', 't']))
}

/// The path of one of the process's files, through a living thread.
pub(crate) fn entry(pid: u32, name: &str) -> PathBuf {
    format!("/proc/{}/{name}", living_thread(pid)).into()
}

/// A file that describes the process's memory, and so is empty or missing once the main thread has exited.
pub(crate) fn read_entry(pid: u32, name: &str) -> Vec<u8> {
    let contents = fs::read(format!("/proc/{pid}/{name}")).ok().filter(|contents| !contents.is_empty());
    contents.or_else(|| fs::read(entry(pid, name)).ok()).unwrap_or_default()
}

/// A thread's name, while it lives.
pub fn comm(pid: u32, tid: u32) -> Option<String> {
    let name = fs::read(format!("/proc/{pid}/task/{tid}/comm")).ok()?;
    Some(String::from_utf8_lossy(name.strip_suffix(b"\n").unwrap_or(&name)).into_owned())
}

/// The arguments, each ended by a zero. Empty for a kernel thread, and for a process that has gone.
pub fn command_line(pid: u32) -> Vec<u8> {
    read_entry(pid, "cmdline")
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    fs::read_link(entry(pid, "exe")).ok()
}

/// `name` as an absolute path, if for the process it leads to its executable. A script's name does not, and a name that
/// means something else to each process does not count.
pub fn link_to_executable(pid: u32, name: &Path) -> Option<PathBuf> {
    let identity = |path: PathBuf| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let is_lasting = !name.starts_with("/proc") && !name.starts_with("/dev");
    (is_lasting && identity(as_seen_by(pid, name))? == identity(entry(pid, "exe"))?).then_some(())?;
    Some(working_directory(pid)?.join(name).components().collect())
}

pub fn working_directory(pid: u32) -> Option<PathBuf> {
    fs::read_link(entry(pid, "cwd")).ok()
}

/// A path as the process would resolve it.
pub fn as_seen_by(pid: u32, path: &Path) -> PathBuf {
    match (path.strip_prefix("/proc/self"), path.strip_prefix("/")) {
        (Ok(rest), _) => entry(pid, "").join(rest),
        (_, Ok(rest)) => entry(pid, "root").join(rest),
        _ => entry(pid, "cwd").join(path),
    }
}

/// The effective user.
pub fn owner(pid: u32) -> Option<u32> {
    Some(fs::metadata(format!("/proc/{pid}")).ok()?.uid())
}

/// The system call that a thread is in and its arguments, or `running`. Empty if it may not be read.
pub fn system_call(pid: u32, tid: u32) -> String {
    fs::read_to_string(format!("/proc/{pid}/task/{tid}/syscall")).unwrap_or_default()
}

/// What the kernel told the program at its start, as pairs of words.
pub fn auxiliary_vector(pid: u32) -> io::Result<Vec<u8>> {
    fs::read(entry(pid, "auxv"))
}

/// The memory of the present program, to read. After an exec, every access fails.
pub fn open_memory(pid: u32) -> io::Result<File> {
    File::open(entry(pid, "mem"))
}

/// The same, in the name of one thread, for writing.
pub fn open_memory_of_thread(tid: u32) -> io::Result<File> {
    File::options().write(true).open(format!("/proc/{tid}/mem"))
}

/// The fields of `/proc/PID/stat` that tell one process, and one program, from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    /// Clock ticks from boot to the fork, by the reader's `CLOCK_BOOTTIME`.
    pub start_ticks: u64,
    /// Chosen afresh at each exec. 0 if it may not be read.
    pub stack_start: u64,
}

impl Stat {
    pub fn of(pid: u32) -> Option<Self> {
        let read = |tid: u32| Self::parse(&fs::read(format!("/proc/{tid}/stat")).ok()?);
        let main = read(pid)?;
        if main.stack_start != 0 {
            return Some(main);
        }
        Some(Self { stack_start: read(living_thread(pid)).map_or(0, |other| other.stack_start), ..main })
    }

    fn parse(line: &[u8]) -> Option<Self> {
        Some(Self { start_ticks: stat_field(line, 22)?, stack_start: stat_field(line, 28)? })
    }
}

/// proc_pid_stat(5) numbers the fields.
fn stat_field(line: &[u8], number: usize) -> Option<u64> {
    // The name, which is the second field, may hold spaces and parentheses.
    String::from_utf8_lossy(line).rsplit_once(')')?.1.split_whitespace().nth(number - 3)?.parse().ok()
}

/// Whether one of the process's descriptors is that of a regular file.
pub fn is_regular_file(pid: u32, descriptor: u32) -> bool {
    entry(pid, &format!("fd/{descriptor}")).is_file()
}

/// Where the memory that `brk` gives begins.
pub fn heap_start(pid: u32) -> Option<u64> {
    stat_field(&fs::read(entry(pid, "stat")).ok()?, 47)
}

/// The words that the process has given to the kernel with `epoll_ctl`, and will get back with its events.
pub fn epoll_data(pid: u32) -> Vec<u64> {
    let directory = format!("/proc/{}", living_thread(pid));
    let is_epoll = |descriptor: &u32| {
        fs::read_link(format!("{directory}/fd/{descriptor}"))
            .is_ok_and(|link| link == Path::new("anon_inode:[eventpoll]"))
    };
    let mut words = Vec::new();
    for descriptor in numbers_in(&format!("{directory}/fd")).unwrap_or_default().into_iter().filter(is_epoll) {
        let text = fs::read_to_string(format!("{directory}/fdinfo/{descriptor}")).unwrap_or_default();
        let word = |line: &str| u64::from_str_radix(line.split_once(" data:")?.1.split_whitespace().next()?, 16).ok();
        words.extend(text.lines().filter_map(word));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_other_fields() {
        let fields: Vec<String> = (3..=52).map(|number| number.to_string()).collect();
        let line = format!("7 (a) R 1 (b) {}\n", fields.join(" "));
        assert_eq!(Stat::parse(line.as_bytes()), Some(Stat { start_ticks: 22, stack_start: 28 }));
    }
}
