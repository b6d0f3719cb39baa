//! Getting hold of the very files that a process has mapped, while they are still there.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heft_faults::User;
use heft_faults::maps::{self, Region, as_seen_by};
use rustc_hash::FxHashMap;

use super::Trust;

/// A process that opens more libraries than this without using them has the older ones let go.
const MAX_HELD: usize = 256;
/// A `dlopen` has surely finished after this long.
const LOADING_TIME: Duration = Duration::from_millis(100);

/// One process's files.
#[derive(Default)]
pub struct Files {
    /// A fork does not wait while it announces the libraries that it inherited.
    pub is_fork: bool,
    /// Good until the process next runs.
    maps: Option<Vec<Region>>,
    /// Libraries that have not been announced yet, by inode.
    held: FxHashMap<u64, File>,
    last_opening: Option<Duration>,
    user: Option<User>,
}

impl Files {
    /// Whose rights its files are opened with.
    pub fn user(&mut self, pid: u32, trust: &Trust) -> User {
        trust.user_of(pid, &mut self.user)
    }

    pub fn forget_maps(&mut self) {
        (self.maps, self.is_fork) = (None, false);
    }

    /// The process is about to `dlopen` this.
    pub fn expect(&mut self, pid: u32, name: &Path, now: Duration, trust: &Trust) {
        (self.last_opening, self.is_fork) = (Some(now), false);
        if name.parent() != Some(Path::new("")) && !heft_profile::is_system_path(&name.to_string_lossy()) {
            let file = self.user(pid, trust).open(&as_seen_by(pid, name));
            self.hold(file);
        }
    }

    fn hold(&mut self, file: Option<File>) {
        if self.held.len() >= MAX_HELD {
            self.held.clear();
        }
        self.held.extend(file.and_then(|file| Some((file.metadata().ok()?.ino(), file))));
    }

    /// After a `dlopen`, opens what it brought in by other names.
    pub fn hold_new(
        &mut self,
        pid: u32,
        now: Duration,
        trust: &Trust,
        is_announced: impl Fn(&std::ops::Range<u64>) -> bool,
    ) {
        self.maps = None;
        if self.last_opening.take_if(|opened| now > *opened + LOADING_TIME).is_some() {
            let user = self.user(pid, trust);
            for mapping in maps::read(pid)
                .iter()
                .filter(|mapping| mapping.is_file() && mapping.is_code() && !is_announced(&mapping.range))
            {
                if !self.held.contains_key(&mapping.inode) {
                    self.hold(mapping.open(pid, &user).next());
                }
            }
        }
    }

    /// The real path of the library at `address`, its inode, and files that may be it, the likeliest first.
    pub fn candidates(
        &mut self,
        pid: u32,
        address: u64,
        name: &Path,
        user: &User,
    ) -> (PathBuf, Option<u64>, impl Iterator<Item = File> + use<>) {
        let find =
            |maps: &[Region]| maps.iter().position(|mapping| mapping.is_file() && mapping.range.contains(&address));
        let maps = self.maps.take().filter(|maps| find(maps).is_some()).unwrap_or_else(|| maps::read(pid));
        let maps = self.maps.insert(maps);
        let mapping = find(maps).map(|index| &maps[index]);
        let held = mapping.and_then(|mapping| self.held.remove(&mapping.inode));
        // An overlay gives a mapping another inode than its file, so the same places are tried again without that check.
        let mut paths = mapping.map(|mapping| mapping.places(pid)).unwrap_or_default();
        paths.extend([as_seen_by(pid, name), name.into()]);
        let (mapped, user) = (mapping.map(|mapping| mapping.open(pid, user)), user.clone());
        let named = paths.into_iter().filter_map(move |path| user.open(&path));
        let files = held.into_iter().chain(mapped.into_iter().flatten()).chain(named);
        (mapping.map_or(name, |mapping| &mapping.path).into(), mapping.map(|mapping| mapping.inode), files)
    }
}
