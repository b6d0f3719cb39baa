//! The descriptors and the directory that `heft record` inherited, which are the command's.
//!
//! If heft held them after the command had let go, a reader would wait for the end of a pipe, a lock would stay taken,
//! and a disk could not be unmounted. So heft closes most of them once the command has started. Those that it needs, it
//! keeps for as long as the command does.

use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal, Seek};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::{env, iter};

use heft_procfs::{descriptors, process};
use heft_record::Options;
use libc::{STDERR_FILENO, STDOUT_FILENO};
use rustix::fs::{AtFlags, CWD, MemfdFlags, OFlags, StatxFlags, fcntl_setfl, memfd_create, statx};

/// Many programs close stderr just before they exit, and their summary must not be lost. So the command has let go of a
/// stream only if it lacks it at this many looks in a row.
const LOOKS: u32 = 3;

#[derive(Default)]
pub struct Inherited {
    descriptors: Vec<RawFd>,
    streams: Vec<Stream>,
    /// `None` unless leaving it would free a file system.
    directory: Option<Directory>,
}

/// A standard stream that heft will write to.
struct Stream {
    number: RawFd,
    file: Metadata,
    looks_without: u32,
    released: Option<Released>,
}

struct Released {
    /// Takes what heft writes meanwhile.
    buffer: File,
    way_back: WayBack,
}

enum WayBack {
    /// An `O_PATH` handle, which does not count as a writer.
    Pipe(File),
    File(PathBuf),
    /// A socket cannot be opened again.
    None,
}

struct Directory {
    path: PathBuf,
    mount: u64,
    is_left: bool,
}

fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// `None` if the process may not be looked at.
fn has_open(pid: u32, file: &Metadata) -> Option<bool> {
    Some(descriptors::files_of(pid)?.any(|open| is_same_file(&open, file)))
}

fn mount_of(path: &Path) -> Option<u64> {
    Some(statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).ok()?.stx_mnt_id)
}

fn borrow(number: RawFd) -> BorrowedFd<'static> {
    // SAFETY: it is inherited, so only this module closes it, and does not use it after that.
    unsafe { BorrowedFd::borrow_raw(number) }
}

/// Points a standard stream at another file. It is never closed, or the next file to be opened would take its place.
fn redirect(stream: RawFd, to: &File) {
    // SAFETY: both descriptors are open, and stay so.
    unsafe { libc::dup2(to.as_raw_fd(), stream) };
}

impl Inherited {
    /// Before the recording starts. It may make the paths in `options` absolute.
    pub fn list(options: &mut Options) -> Self {
        // Whatever heft has opened itself is closed at an exec.
        let is_inherited =
            |&number: &RawFd| rustix::io::fcntl_getfd(borrow(number)).is_ok_and(|flags| flags.is_empty());
        let descriptors = descriptors::open_now().into_iter().filter(is_inherited).collect();
        Self { descriptors, streams: Vec::new(), directory: Directory::of(options) }
    }

    /// The command has started, and has its own copies.
    pub fn hand_over(&mut self, output: &Path, needs_stdout: bool) {
        // The recording is read back by its path, which may be `/dev/stdout`.
        let output = output.metadata().ok().filter(Metadata::is_file);
        for number in self.descriptors.drain(..) {
            let Ok(file) = descriptors::path(borrow(number)).metadata() else { continue };
            let is_standard = number <= STDERR_FILENO;
            // Closing a terminal for the last time could hang it up, and so end heft.
            let is_terminal = is_standard && borrow(number).is_terminal();
            if is_terminal || output.as_ref().is_some_and(|output| is_same_file(output, &file)) {
                continue;
            }
            if number == STDERR_FILENO || (number == STDOUT_FILENO && needs_stdout) {
                self.streams.extend(Stream::of(number, file));
            } else if !is_standard {
                // SAFETY: it was inherited, so nothing in heft owns it.
                unsafe { libc::close(number) };
            } else if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
                redirect(number, &null);
            }
        }
    }

    /// Lets go of what the command has let go. To be called a few times a second.
    pub fn follow_command(&mut self) {
        let Some(pid) = heft_record::running_command() else { return };
        for stream in self.streams.iter_mut().filter(|stream| stream.released.is_none()) {
            // A process that is exiting has no files either.
            let is_without =
                has_open(pid, &stream.file) == Some(false) && !process::has_exited(process::living_thread(pid));
            stream.looks_without = if is_without { stream.looks_without + 1 } else { 0 };
            if stream.looks_without >= LOOKS {
                stream.release();
            }
        }
        if let Some(directory) = self.directory.as_mut().filter(|directory| !directory.is_left)
            && mount_of(&process::as_seen_by(pid, Path::new("."))).is_some_and(|mount| mount != directory.mount)
        {
            directory.leave();
        }
    }

    /// The command has ended, and heft goes on recording the processes that it left.
    pub fn let_go(&mut self) {
        for stream in self.streams.iter_mut().filter(|stream| stream.released.is_none()) {
            stream.release();
        }
        if let Some(directory) = &mut self.directory {
            directory.leave();
        }
    }

    /// heft has something to say.
    pub fn take_back(&mut self) {
        for stream in &mut self.streams {
            _ = stream.reopen();
        }
        if let Some(directory) = self.directory.as_mut().filter(|directory| directory.is_left) {
            directory.is_left = env::set_current_dir(&directory.path).is_err();
        }
    }
}

impl Stream {
    /// `None` if nobody can be waiting for heft to close it.
    fn of(number: RawFd, file: Metadata) -> Option<Self> {
        let is_journal = env::var("JOURNAL_STREAM").is_ok_and(|it| it == format!("{}:{}", file.dev(), file.ino()));
        let matters = !file.file_type().is_char_device() && !is_journal;
        matters.then_some(Self { number, file, looks_without: 0, released: None })
    }

    fn release(&mut self) {
        self.looks_without = 0;
        // If the parent has the file open too, nothing is gained, and it would write over what heft appends later.
        if self.file.is_file() && has_open(parent_id(), &self.file) != Some(false) {
            return;
        }
        let Ok(buffer) = memfd_create("messages", MemfdFlags::CLOEXEC).map(File::from) else { return };
        let link = descriptors::path(borrow(self.number));
        let way_back = match self.file.file_type() {
            kind if kind.is_fifo() => {
                File::options().read(true).custom_flags(libc::O_PATH).open(link).map(WayBack::Pipe)
            }
            kind if kind.is_file() => fs::read_link(link).map(WayBack::File),
            _ => Ok(WayBack::None),
        };
        redirect(self.number, &buffer);
        self.released = Some(Released { buffer, way_back: way_back.unwrap_or(WayBack::None) });
    }

    /// Fails if a pipe has lost its reader, or a file its name.
    fn reopen(&mut self) -> io::Result<()> {
        let Some(Released { buffer, way_back }) = &mut self.released else { return Ok(()) };
        let path = match way_back {
            WayBack::Pipe(handle) => descriptors::path(&*handle),
            WayBack::File(path) => path.clone(),
            WayBack::None => return Ok(()),
        };
        let mut file = File::options().append(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        if is_same_file(&file.metadata()?, &self.file) {
            fcntl_setfl(&file, OFlags::APPEND)?;
            redirect(self.number, &file);
            _ = buffer.rewind().and_then(|()| io::copy(buffer, &mut file));
            self.released = None;
        }
        Ok(())
    }
}

impl Directory {
    fn of(options: &mut Options) -> Option<Self> {
        // The output keeps its own file system busy in any case.
        let output = options.output.as_mut()?;
        let mount = mount_of(Path::new(".")).filter(|&mount| Some(mount) != mount_of(Path::new("/")))?;
        let folder = Path::new(".").join(output.parent()?).canonicalize().ok()?;
        if mount_of(&folder)? == mount {
            return None;
        }
        let absolute_output = if output.is_absolute() { output.clone() } else { folder.join(output.file_name()?) };
        *output = absolute_output;
        for path in iter::chain(&mut options.lookup.prefixes, &mut options.lookup.debug_directories) {
            *path = path.canonicalize().ok()?;
        }
        Some(Self { path: env::current_dir().ok()?, mount, is_left: false })
    }

    fn leave(&mut self) {
        self.is_left = env::set_current_dir("/").is_ok();
    }
}
