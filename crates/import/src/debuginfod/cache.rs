//! The cache that gdb, perf and elfutils share: `BUILD_ID/debuginfo`, and an empty file for what no server had.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io};

use tempfile::NamedTempFile;

use super::transfer::Failure;

/// For how long a miss is remembered, unless the cache's `cache_miss_s` says otherwise. It is elfutils' default.
const DEFAULT_MISS_SECONDS: u64 = 600;

pub struct Cache(PathBuf);

impl Cache {
    pub fn from_environment() -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let older = || Some(variable("HOME")?.join(".debuginfod_client_cache")).filter(|path| path.is_dir());
        let caches = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        variable("DEBUGINFOD_CACHE_PATH").or_else(older).or_else(|| Some(caches()?.join("debuginfod_client"))).map(Self)
    }

    pub fn path(&self, route: &str) -> PathBuf {
        self.0.join(route)
    }

    fn failure(&self, cause: io::Error) -> Failure {
        Failure::Cache(self.0.clone(), cause)
    }

    /// A file that is deleted unless it is kept.
    pub fn start(&self, route: &str) -> Result<NamedTempFile, Failure> {
        let path = self.path(route);
        let folder = path.parent().unwrap_or(&self.0);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        made.and_then(|()| NamedTempFile::new_in(folder)).map_err(|cause| self.failure(cause))
    }

    pub fn keep(&self, file: NamedTempFile, route: &str) -> Result<(), Failure> {
        file.as_file().sync_data().map_err(|cause| self.failure(cause))?;
        file.persist(self.path(route)).map(drop).map_err(|refusal| self.failure(refusal.error))
    }

    pub fn note_miss(&self, route: &str) {
        _ = self.start(route).map(|empty| empty.persist(self.path(route)));
    }

    pub fn has_recent_miss(&self, route: &str) -> bool {
        let setting = fs::read_to_string(self.path("cache_miss_s")).ok().and_then(|text| text.trim().parse().ok());
        let empty = self.path(route).metadata().ok().filter(|file| file.len() == 0);
        let age = empty.and_then(|file| file.modified().ok()?.elapsed().ok());
        age.is_some_and(|age| age < Duration::from_secs(setting.unwrap_or(DEFAULT_MISS_SECONDS)))
    }
}
