//! The output file, which keeps its old contents until there is something to replace them with.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use heft_procfs::descriptors;

use crate::Error;
use crate::launch::Caller;

pub struct Output {
    file: File,
    path: PathBuf,
    was_created: bool,
    is_written: bool,
}

impl Output {
    /// Opens the file before the command starts, so that a bad path costs no run.
    pub fn open(path: Option<&Path>, program: &Path) -> Result<Self, Error> {
        // The default name needs the command's pid, so the recorder's stands in for it at first.
        // Others can foresee that name, and put a link there.
        let flags = if path.is_none() { libc::O_NOFOLLOW } else { 0 };
        let path = path.map_or_else(|| default_name(program, std::process::id(), ".tmp"), Path::to_path_buf);
        let was_created = fs::symlink_metadata(&path).is_err();
        let opened = OpenOptions::new().write(true).create(true).truncate(false).custom_flags(flags).open(&path);
        match opened {
            Ok(file) => {
                if let Some(caller) = Caller::of_sudo().filter(|_| file.metadata().is_ok_and(|file| file.is_file())) {
                    _ = fchown(&file, Some(caller.uid), Some(caller.gid));
                }
                Ok(Self { file, path, was_created, is_written: false })
            }
            Err(cause) => Err(Error::Output { path, cause }),
        }
    }

    pub fn take_default_name(&mut self, program: &Path, pid: u32) -> io::Result<()> {
        // Pids repeat, in containers above all, and an earlier recording must stay.
        let names = (1..).map(|n| default_name(program, pid, &if n == 1 { String::new() } else { format!(".{n}") }));
        let mut free = names.filter(|name| fs::symlink_metadata(name).is_err());
        let path = free.next().unwrap_or_default();
        fs::rename(&self.path, &path).map(|()| self.path = path)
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
        let (partial, before) = (path.with_file_name(format!(".heft.{}.partial", std::process::id())), old.metadata()?);
        let new = OpenOptions::new().write(true).create_new(true).mode(before.mode()).open(&partial)?;
        _ = fchown(&new, Some(before.uid()), Some(before.gid()));
        let result = rewrite(&old, &new).and_then(|result| fs::rename(&partial, &path).map(|()| result));
        result.inspect(|_| self.file = new).inspect_err(|_| _ = fs::remove_file(&partial))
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

fn default_name(program: &Path, pid: u32, extra: &str) -> PathBuf {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    // A name must fit in 255 bytes, and not read as an option.
    let name = name[..name.floor_char_boundary(200)].trim_start_matches('-');
    format!("{name}.{pid}{extra}.heft").into()
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.is_written, true) && self.is_regular() {
            self.file.set_len(0)?;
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
