//! Getting hold of the files that a process has loaded, before they can be deleted or replaced.
//!
//! A library is announced only when it first appears on a stack, which may be long after its file has gone. So a file is
//! opened when it is given to `dlopen`, and held until it is announced or is no longer mapped.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use heft_model::{is_installed_path, is_system_path};
use heft_procfs::maps::{self, Region};
use heft_procfs::process::{as_seen_by, executable, link_to_executable};
use heft_procfs::{User, descriptors};
use heft_symbols::{Contents, Image, weak_allocator_calls};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::shared::{Announcement, ProcessKey, is_gone, thread_time};

/// One process may not use up the recorder's descriptors. Beyond this many, the file held longest is let go.
const MAX_HELD: usize = 256;
/// A `dlopen` has mapped its files after this long, even if it had to wait for other threads' loads.
const LOADING_TIME: Duration = Duration::from_millis(500);
/// How often held files are compared with the mappings, unless that would take more than one part in
/// `REVIEW_TIME_SHARE` of the time.
const REVIEW_INTERVAL: Duration = Duration::from_millis(200);
const REVIEW_TIME_SHARE: u32 = 100;
/// A file that is loaded again within this time is not read again.
const CACHE_TIME: Duration = Duration::from_millis(300);

const GONE: &str = "its file was gone, or could not be read";
const REPLACED: &str = "its file was replaced by another build";

/// The process that loads a library.
#[derive(Clone)]
pub struct Loader {
    pub key: ProcessKey,
    pub pid: u32,
    /// Whose rights its files are opened with.
    pub user: User,
}

/// What was found for an announcement.
pub struct LibraryFile {
    /// Without links.
    pub path: PathBuf,
    /// Or why there are none.
    pub contents: Result<Contents, &'static str>,
    pub user: User,
    pub is_executable: bool,
    /// The path that the process was started by, if that leads to this file. It may be a link.
    pub started_as: Option<PathBuf>,
    /// The allocator's own functions that it refers to weakly, and that the process has.
    pub weak_calls: Vec<&'static str>,
}

struct Held {
    file: File,
    /// What `dlopen` was given, if it was named there.
    name: Option<PathBuf>,
    since: Instant,
}

#[derive(Default)]
struct Process {
    /// The start and end of the code of each announced library.
    announced: BTreeMap<u64, u64>,
    /// By inode.
    held: FxHashMap<u64, Held>,
    last_opening: Option<(Loader, Instant)>,
    /// Its mappings at the last reading, until [`LibraryOpener::forget_maps`].
    maps: Vec<Region>,
}

#[derive(Default)]
pub struct LibraryOpener {
    processes: FxHashMap<ProcessKey, Process>,
    /// By device and inode, with the time of the last use.
    cache: FxHashMap<(u64, u64), (Contents, Instant)>,
    next_review: Option<Instant>,
}

impl LibraryOpener {
    /// The process is about to `dlopen` this.
    pub fn expect(&mut self, loader: &Loader, name: &Path) {
        self.note_opening(loader);
        if name.parent() != Some(Path::new("")) && !is_system_path(&name.to_string_lossy()) {
            let file = loader.user.open(&as_seen_by(loader.pid, name));
            self.processes.entry(loader.key).or_default().hold(file, Some(name));
        }
    }

    /// The process has called `dlopen`, so the next reviews look for what that brought in.
    pub fn note_opening(&mut self, loader: &Loader) {
        self.processes.entry(loader.key).or_default().last_opening = Some((loader.clone(), Instant::now()));
    }

    /// The file of an announced library need not be held here.
    pub fn note_loaded(&mut self, key: ProcessKey, code: &Range<u64>) {
        self.processes.entry(key).or_default().announced.insert(code.start, code.end);
    }

    pub fn note_unloaded(&mut self, key: ProcessKey, start: u64) {
        if let Some(process) = self.processes.get_mut(&key) {
            process.announced.remove(&start);
        }
    }

    /// The process may have loaded or unloaded something since the last call of [`Self::open`].
    pub fn forget_maps(&mut self, key: ProcessKey) {
        if let Some(process) = self.processes.get_mut(&key) {
            process.maps = Vec::new();
        }
    }

    pub fn remove_process(&mut self, key: ProcessKey) {
        self.processes.remove(&key);
    }

    pub fn open(&mut self, loader: &Loader, announcement: &Announcement) -> LibraryFile {
        let (path, contents) = match self.open_by_name(loader, announcement) {
            Some((path, contents)) => (path, Ok(contents)),
            None => self.open_by_mapping(loader, announcement),
        };
        let is_executable = executable(loader.pid).is_some_and(|executable| executable == path);
        let started_as = is_executable.then(|| link_to_executable(loader.pid, &announcement.name)).flatten();
        let weak_calls = contents.as_ref().map(|it| weak_allocator_calls(&it.image, || self.mapped_files(loader)));
        let weak_calls = weak_calls.unwrap_or_default();
        LibraryFile { path, contents, user: loader.user.clone(), is_executable, started_as, weak_calls }
    }

    /// Most of a process's libraries are never announced.
    fn mapped_files(&mut self, Loader { pid, user, .. }: &Loader) -> Vec<Image> {
        let code = maps::read(*pid).into_iter().filter(|mapping| mapping.is_file() && mapping.is_code());
        let read = |mapping: Region| {
            let file = mapping.places(*pid).iter().find_map(|place| user.open(place))?;
            Some(self.read(file, &mapping.path)?.image)
        };
        code.filter_map(read).collect()
    }

    /// A build id proves that a file is the right one, so the process's mappings need not be read.
    fn open_by_name(&mut self, loader: &Loader, announcement: &Announcement) -> Option<(PathBuf, Contents)> {
        let Announcement { name, build_id, .. } = announcement;
        if build_id.is_empty() || name.parent() == Some(Path::new("")) {
            return None;
        }
        let held = &mut self.processes.entry(loader.key).or_default().held;
        let named = held.iter().filter(|(_, held)| held.name.as_ref() == Some(name));
        let latest = named.max_by_key(|(_, held)| held.since).map(|(&inode, _)| inode);
        let file = match latest {
            Some(inode) => held[&inode].file.try_clone().ok()?,
            None => loader.user.open(&as_seen_by(loader.pid, name))?,
        };
        let path = descriptors::real_path(&file)?;
        let contents = self.read(file, &path).filter(|contents| contents.image.build_id() == Some(build_id))?;
        if let Some(inode) = latest {
            self.processes.get_mut(&loader.key)?.held.remove(&inode);
        }
        Some((path, contents))
    }

    fn open_by_mapping(
        &mut self,
        Loader { key, pid, user }: &Loader,
        Announcement { code, name, build_id, .. }: &Announcement,
    ) -> (PathBuf, Result<Contents, &'static str>) {
        let process = self.processes.entry(*key).or_default();
        // The kernel's vDSO has a name but no file.
        let mapping =
            if name == Path::new(super::libraries::VDSO) { None } else { process.mapping_at(*pid, code.start) };
        let path = mapping.as_ref().map_or(name, |mapping| &mapping.path).clone();
        let held = mapping.as_ref().and_then(|mapping| process.held.remove(&mapping.inode)).map(|held| held.file);
        let mapped = mapping.iter().flat_map(|mapping| mapping.open(*pid, user));
        // On overlayfs a mapping has another inode than its file, so the same places are tried again without that check.
        let places = mapping.iter().flat_map(|mapping| mapping.places(*pid));
        let named = places.chain([as_seen_by(*pid, name), name.clone()]).filter_map(|place| user.open(&place));

        let (inode, mut problem) = (mapping.as_ref().map(|mapping| mapping.inode), GONE);
        for file in held.into_iter().chain(mapped).chain(named) {
            if build_id.is_empty() && (inode.is_none() || file.metadata().ok().map(|file| file.ino()) != inode) {
                continue;
            }
            match self.read(file, &path) {
                Some(contents) if contents.image.build_id().unwrap_or_default() == build_id => {
                    return (path, Ok(contents));
                }
                Some(_) => problem = REPLACED,
                None => {}
            }
        }
        (path, Err(problem))
    }

    fn read(&mut self, file: File, path: &Path) -> Option<Contents> {
        let identity = file.metadata().ok().map(|file| (file.dev(), file.ino()))?;
        // A copy does not hold its inode, so only `Contents::of` can tell whether it is still right.
        let is_same = |contents: &Contents| contents.is_of(&file) && contents.is_held_unchanged();
        let cached =
            self.cache.get(&identity).map(|(contents, _)| contents).filter(|contents| is_same(contents)).cloned();
        let contents = cached.or_else(|| Contents::of(file, is_installed_path(&path.to_string_lossy())).ok())?;
        self.cache.insert(identity, (contents.clone(), Instant::now()));
        Some(contents)
    }

    /// Holds the files that recent calls of `dlopen` brought in, and lets go of those that are no longer mapped.
    ///
    /// It does nothing if the last time was too recent.
    pub fn review(&mut self, now: Instant) {
        if self.next_review.is_some_and(|next| now < next) {
            return;
        }
        self.cache.retain(|_, (_, used)| now < *used + CACHE_TIME);
        let start = thread_time();
        for process in self.processes.values_mut() {
            process.review(now);
        }
        self.next_review = Some(now + REVIEW_INTERVAL.max((thread_time() - start) * REVIEW_TIME_SHARE));
    }
}

impl Process {
    fn hold(&mut self, file: Option<File>, name: Option<&Path>) {
        let Some((inode, file)) = file.and_then(|file| Some((file.metadata().ok()?.ino(), file))) else { return };
        if self.held.len() >= MAX_HELD || !descriptors::can_keep(&file) {
            let Some(oldest) = self.held.iter().min_by_key(|(_, held)| held.since).map(|(&inode, _)| inode) else {
                return;
            };
            self.held.remove(&oldest);
        }
        self.held.insert(inode, Held { file, name: name.map(Path::to_path_buf), since: Instant::now() });
    }

    fn mapping_at(&mut self, pid: u32, address: u64) -> Option<Region> {
        let find = |maps: &[Region]| maps.iter().find(|at| at.is_file() && at.range.contains(&address)).cloned();
        find(&self.maps).or_else(|| maps::query(pid, address).filter(Region::is_file)).or_else(|| {
            self.maps = maps::read(pid);
            find(&self.maps)
        })
    }

    fn is_announced(&self, range: &Range<u64>) -> bool {
        self.announced.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }

    fn review(&mut self, now: Instant) {
        self.maps = Vec::new();
        let Some((loader, opened)) = self.last_opening.clone() else { return };
        let mut mappings = maps::read(loader.pid);
        // The mappings of a process that has turned non-dumpable cannot be read, and it may still use its libraries.
        if mappings.is_empty() && !is_gone(loader.pid) {
            return;
        }
        mappings.retain(|mapping| mapping.is_file() && mapping.is_code() && !self.is_announced(&mapping.range));
        let inodes: FxHashSet<u64> = mappings.iter().map(|mapping| mapping.inode).collect();
        // By path too, since on overlayfs the inodes differ.
        let paths: FxHashSet<&PathBuf> = mappings.iter().map(|mapping| &mapping.path).collect();
        let is_mapped = |held: &Held| descriptors::real_path(&held.file).is_some_and(|path| paths.contains(&path));
        self.held.retain(|inode, held| inodes.contains(inode) || now < held.since + LOADING_TIME || is_mapped(held));
        for mapping in &mappings {
            let has_room = self.held.len() < MAX_HELD;
            if has_room && !self.held.contains_key(&mapping.inode) {
                self.hold(mapping.open(loader.pid, &loader.user).next(), None);
            }
        }
        if self.held.is_empty() && now > opened + LOADING_TIME {
            self.last_opening = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This process, with every mapping taken as announced.
    fn start() -> (LibraryOpener, Loader) {
        let (mut opener, key) = (LibraryOpener::default(), ProcessKey(1));
        opener.note_loaded(key, &(0..u64::MAX));
        (opener, Loader { key, pid: std::process::id(), user: User::own() })
    }

    fn libc() -> (Region, Announcement) {
        let is_libc = |region: &Region| region.is_code() && region.path.ends_with("libc.so.6");
        let region = maps::read(std::process::id()).into_iter().find(is_libc).unwrap();
        let build_id = Image::open(&region.path).unwrap().build_id().unwrap().to_vec();
        let announcement = Announcement { code: region.range.clone(), bias: 0, build_id, name: region.path.clone() };
        (region, announcement)
    }

    #[test]
    fn a_library_that_was_deleted_after_dlopen_is_found_without_reading_any_mapping() {
        let ((mut opener, loader), (region, announcement)) = (start(), libc());
        let directory = tempfile::tempdir().unwrap();
        let name = directory.path().canonicalize().unwrap().join("plugin.so");
        std::fs::copy(region.path, &name).unwrap();
        opener.expect(&loader, &name);
        std::fs::remove_file(&name).unwrap();
        // Nothing is mapped at this address.
        let file = opener.open(&loader, &Announcement { code: 1..2, name: name.clone(), ..announcement });
        assert_eq!((file.path, file.contents.err()), (name, None));
        assert!(opener.processes[&loader.key].held.is_empty());
    }

    #[test]
    fn a_name_that_leads_to_another_build_gives_way_to_the_mapping() {
        let ((mut opener, loader), (region, announcement)) = (start(), libc());
        let announcement = Announcement { name: std::env::current_exe().unwrap(), ..announcement };
        let file = opener.open(&loader, &announcement);
        assert_eq!((file.path, file.contents.err()), (region.path, None));
        let other_build = Announcement { build_id: vec![1], ..announcement };
        assert_eq!(opener.open(&loader, &other_build).contents.err(), Some(REPLACED));
    }

    #[test]
    fn a_file_that_is_not_mapped_is_let_go_once_its_dlopen_must_be_over() {
        let ((mut opener, loader), file) = (start(), tempfile::NamedTempFile::new().unwrap());
        let before = Instant::now();
        opener.expect(&loader, file.path());
        let held = [before, before + 1000 * LOADING_TIME].map(|now| {
            opener.review(now);
            opener.processes[&loader.key].held.len()
        });
        assert_eq!(held, [1, 0]);
    }
}
