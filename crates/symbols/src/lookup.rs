//! Where the user says that binaries, debug files and sources are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Image;

#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// The executable, wherever it is now.
    pub program: Option<PathBuf>,
    /// Sysroots. A recorded path is tried under each, whole and then without its leading directories.
    pub prefixes: Vec<PathBuf>,
    pub debug_directories: Vec<PathBuf>,
    /// As `prefixes`, for source files.
    pub source_directories: Vec<PathBuf>,
    /// Asked last. The recorder has none, so that no server can hold it up.
    pub server: Option<Arc<dyn Server>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Artefact {
    Executable,
    DebugFile,
}

pub trait Server: std::fmt::Debug + Send + Sync {
    /// The path of a local copy. `library` is for messages.
    fn fetch(&self, build_id: &[u8], artefact: Artefact, library: &Path) -> Option<PathBuf>;
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `path` under each root, whole and then without its leading directories, one by one: `a/b/c`, `b/c`, `c`.
pub(crate) fn under(roots: &[PathBuf], path: &Path) -> Vec<PathBuf> {
    let parts: Vec<_> = path.strip_prefix("/").unwrap_or(path).iter().collect();
    let tails = || (0..parts.len()).map(|first| PathBuf::from_iter(&parts[first..]));
    roots.iter().flat_map(|root| tails().map(|tail| root.join(tail))).collect()
}

impl Lookup {
    /// Where a file that was at `path` may be now.
    pub fn moved(&self, path: &Path) -> Vec<PathBuf> {
        under(&self.prefixes, path)
    }

    /// The same for a source file, with the recorded path last.
    pub fn sources(&self, path: &Path) -> Vec<PathBuf> {
        let rooted = self.prefixes.iter().map(|root| root.join(path.strip_prefix("/").unwrap_or(path)));
        under(&self.source_directories, path).into_iter().chain(rooted).chain([path.into()]).collect()
    }

    /// The library that was at `path`, if this build of it is on this machine.
    pub fn library(&self, path: &Path, build_id: &[u8]) -> Option<(Image, PathBuf)> {
        let mut places = self.program.iter().cloned().chain(self.moved(path)).chain([path.into()]);
        places.find_map(|place| Some((Image::open_build(&place, build_id)?, place)))
    }

    pub fn download(&self, build_id: &[u8], artefact: Artefact, library: &Path) -> Option<(Image, PathBuf)> {
        let place = self.server.as_ref()?.fetch(build_id, artefact, library)?;
        Some((Image::open_build(&place, build_id)?, place))
    }
}
