//! Putting `libheft.so` where programs can load it.
//!
//! The file outlives the recording, because a daemon may go on starting programs with it in `LD_PRELOAD`.

use std::fmt::Write as _;
use std::fs::{self, DirBuilder, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write as _;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::geteuid;
use tempfile::NamedTempFile;

use crate::Error;

/// The path of a `libheft.so` with these bytes, which is written out if need be.
pub fn cached_library(bytes: &[u8]) -> Result<PathBuf, Error> {
    let mut failures = String::new();
    for directory in directories() {
        match install(&directory, bytes) {
            Ok(path) => return Ok(path),
            Err(cause) => _ = write!(failures, "\n  {}: {cause}", directory.display()),
        }
    }
    Err(Error::NoCache(failures))
}

fn directories() -> Vec<PathBuf> {
    let under = |variable: &str, rest: &str| Some(Path::new(&env::var_os(variable)?).join(rest));
    let home = [under("XDG_CACHE_HOME", "heft"), under("HOME", ".cache/heft"), under("XDG_RUNTIME_DIR", "heft")];
    let home = home.into_iter().flatten().filter(|path| path.is_absolute());
    let shared = ["/var/tmp", "/tmp", "/dev/shm"].map(|base| format!("{base}/heft-{}", geteuid().as_raw()).into());
    if geteuid().is_root() {
        // Root's children may change user, and could not load from its home.
        [PathBuf::from("/var/cache/heft")].into_iter().chain(shared).chain(home).collect()
    } else {
        home.chain(shared).collect()
    }
}

fn install(directory: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    if directory.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte)) {
        return Err(io::Error::other("LD_PRELOAD cannot hold a space, a colon or a dollar sign"));
    }
    let version = directory.join(format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes)));
    make_own_directory(directory)?;
    if statvfs(directory)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
        return Err(io::Error::other("it is mounted noexec"));
    }
    make_own_directory(&version)?;
    let path = version.join("libheft.so");
    if !fs::read(&path).is_ok_and(|found| found == bytes) {
        let mut partial = NamedTempFile::with_prefix_in("partial.", &version)?;
        partial.write_all(bytes)?;
        partial.as_file().set_permissions(Permissions::from_mode(0o555))?;
        partial.persist(&path)?;
    }
    Ok(path)
}

/// No other user can list or change it. Root's can be passed through.
fn make_own_directory(path: &Path) -> io::Result<()> {
    let mode = if geteuid().is_root() { 0o711 } else { 0o700 };
    DirBuilder::new().recursive(true).mode(mode).create(path)?;
    let found = fs::symlink_metadata(path)?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user, or is a link"));
    }
    if found.mode() & 0o777 != mode {
        fs::set_permissions(path, Permissions::from_mode(mode))?;
    }
    Ok(())
}
