//! The output file, which keeps its old contents until there is something to replace them with.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use heft_procfs::descriptors;
use tempfile::TempPath;

use crate::Error;
use crate::launch::Caller;

/// A default name keeps this much of the program's, so that with its suffixes it fits in 255 bytes.
const MAX_STEM_BYTES: usize = 200;

pub struct Output {
    file: File,
    path: PathBuf,
    was_created: bool,
    is_written: bool,
}

/// Keeps other recorders from the file for as long as it is open. A file system without locks is taken on trust.
///
/// It is not `flock`, which a script may hold on the same file while it runs heft.
fn lock(file: &File) -> io::Result<()> {
    // Any number of recorders may write to /dev/null.
    if file.metadata()?.file_type().is_char_device() {
        return Ok(());
    }
    let whole_file = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    // SAFETY: the call only reads the structure.
    let is_refused = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &whole_file) } == -1;
    if is_refused && io::Error::last_os_error().kind() == ErrorKind::WouldBlock {
        return Err(io::Error::other("another heft is recording into it; give each its own -o"));
    }
    Ok(())
}

/// Opens and locks the file, and says whether it is new.
fn open_named(path: &Path) -> io::Result<(File, bool)> {
    loop {
        let (file, was_created) = match OpenOptions::new().write(true).create_new(true).open(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                (OpenOptions::new().write(true).create(true).truncate(false).open(path)?, false)
            }
            created => (created?, true),
        };
        lock(&file)?;
        // Another recorder may have replaced or removed the file just before it gave up its lock.
        let opened = file.metadata()?;
        if !opened.is_file() || path.metadata().is_ok_and(|named| named.ino() == opened.ino()) {
            return Ok((file, was_created));
        }
    }
}

/// The default name needs the command's pid, so a random one stands in for it at first.
fn open_provisional(program: &Path) -> io::Result<(File, PathBuf)> {
    let prefix = format!("{}.", stem(program));
    let mut builder = tempfile::Builder::new();
    // The umask still applies.
    builder.prefix(&prefix).suffix(".tmp.heft").permissions(Permissions::from_mode(0o666));
    let (file, path) = builder.tempfile_in(".")?.keep()?;
    lock(&file)?;
    Ok((file, path.file_name().unwrap_or_default().into()))
}

/// Fails if `to` exists.
fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    let mut from = TempPath::try_from_path(from)?;
    from.disable_cleanup(true);
    match from.persist_noclobber(to) {
        // Some file systems have neither that kind of rename nor hard links.
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => fs::rename(&failure.path, to),
        renamed => Ok(renamed?),
    }
}

impl Output {
    /// Opens the file before the command starts, so that a bad path costs no run.
    pub fn open(path: Option<&Path>, program: &Path) -> Result<Self, Error> {
        let opened = match path {
            Some(path) => open_named(path).map(|(file, was_created)| (file, path.into(), was_created)),
            None => open_provisional(program).map(|(file, path)| (file, path, true)),
        };
        let name = || path.map_or_else(|| format!("{}.PID.heft", stem(program)).into(), Path::to_path_buf);
        let (file, path, was_created) = opened.map_err(|cause| Error::Output { path: name(), cause })?;
        Ok(Self { file, path, was_created, is_written: false })
    }

    pub fn take_default_name(&mut self, program: &Path, pid: u32) -> io::Result<()> {
        // Pids repeat, in containers above all, and an earlier recording must stay.
        for number in 1.. {
            let repeat = if number == 1 { String::new() } else { format!(".{number}") };
            let path = PathBuf::from(format!("{}.{pid}{repeat}.heft", stem(program)));
            match rename_new(&self.path, &path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                renamed => return renamed.map(|()| self.path = path),
            }
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_regular(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.is_file())
    }

    /// Puts a new file in this one's place at one stroke, so that a reader always finds a whole one.
    pub fn replace<T>(&mut self, rewrite: impl FnOnce(&File, &File) -> io::Result<T>) -> io::Result<T> {
        let (path, old) = (self.path.canonicalize()?, File::open(descriptors::path(&self.file))?);
        let before = old.metadata()?;
        let mut builder = tempfile::Builder::new();
        let new = builder.prefix(".heft.").suffix(".partial").tempfile_in(path.parent().unwrap_or(&path))?;
        lock(new.as_file())?;
        _ = fchown(&new, Some(before.uid()), Some(before.gid()));
        _ = new.as_file().set_permissions(before.permissions());
        let result = rewrite(&old, new.as_file())?;
        self.file = new.persist(path)?;
        Ok(result)
    }

    pub fn is_written(&self) -> bool {
        self.is_written
    }

    pub fn is_new(&self) -> bool {
        self.was_created
    }

    /// Nothing was recorded, so a file that heft made is to go.
    pub fn discard(&mut self) {
        self.is_written = false;
    }

    pub fn failure(&self, cause: io::Error) -> Error {
        Error::Output { path: self.path.clone(), cause }
    }
}

/// What a default name starts with. It must not read as an option.
fn stem(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name[..name.floor_char_boundary(MAX_STEM_BYTES)].trim_start_matches('-').into()
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.is_written, true) && self.is_regular() {
            self.file.set_len(0)?;
            // Only now is it the recording, which belongs to whoever ran sudo.
            if let Some(caller) = Caller::of_sudo() {
                _ = fchown(&self.file, Some(caller.uid), Some(caller.gid));
            }
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.was_created && !self.is_written {
            _ = fs::remove_file(&self.path);
        }
    }
}
