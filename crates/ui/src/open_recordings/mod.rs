//! The recordings that are open.

mod file;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use heft_import::{Error, Input, Lookup};
use heft_model::{Profile, file_name};
use heft_query::browse::IndexedProfile;

pub use self::file::WatchedFile;
use crate::failure::Failure;
use crate::lock;

/// An index into the list. None is used twice, so the times and threads in an old URL cannot be taken for those of
/// another recording.
pub type RecordingId = usize;

#[derive(Clone)]
pub struct OpenRecording {
    /// Its path, or for an upload or a series of dumps only a name.
    pub path: PathBuf,
    pub indexed: Arc<IndexedProfile>,
    /// Only heft's own files are watched. Another tool's is read once, even if it is cut short.
    file: Option<WatchedFile>,
    /// The recordings that were in its file before it.
    pub replaces: Vec<RecordingId>,
}

pub struct OpenRecordings {
    pub lookup: Lookup,
    recordings: Mutex<Vec<Option<OpenRecording>>>,
}

impl OpenRecording {
    fn new(path: PathBuf, file: Option<WatchedFile>, profile: Profile, replaces: Vec<RecordingId>) -> Self {
        let file = file.filter(|_| profile.run.origin.is_none());
        Self { path, indexed: Arc::new(IndexedProfile::new(profile)), file, replaces }
    }

    /// Its file has no end yet, and someone is still writing it.
    pub fn is_growing(&self) -> bool {
        self.indexed.profile.run.ending.is_none() && self.file.as_ref().is_some_and(WatchedFile::may_grow)
    }
}

/// A path and a profile for each recording, and for each numbered series of dumps.
pub fn read(paths: &[PathBuf], lookup: &Lookup) -> Result<Vec<(PathBuf, Profile)>, Error> {
    let (mut profiles, mut dumps) = (Vec::new(), Vec::new());
    for path in paths {
        // A pipe can be read only once.
        match path.is_file().then(|| heft_import::open_with(path, lookup)).transpose()? {
            Some(Input::Recording(profile)) => profiles.push((path.clone(), *profile)),
            _ => dumps.push(path.clone()),
        }
    }
    for profile in heft_import::open_profiles(&dumps, lookup, &|_| {})? {
        let origin = profile.run.origin.as_deref().unwrap_or_default();
        let path = dumps.iter().find(|path| origin.ends_with(&format!(" {}", path.display())));
        let program = || file_name(profile.run.command.first().map_or("dumps", String::as_str)).into();
        profiles.push((path.cloned().unwrap_or_else(program), profile));
    }
    Ok(profiles)
}

/// As much of the end of each path as tells it from the others, and a number where nothing does.
pub fn labels(paths: &[&Path]) -> Vec<String> {
    let tail = |path: &Path, count| PathBuf::from_iter(Vec::from_iter(path.iter().rev().take(count)).iter().rev());
    let label = |(place, &path): (usize, &&Path)| {
        let is_unique = |&count: &usize| paths.iter().all(|&it| it == path || tail(it, count) != tail(path, count));
        let name = tail(path, (1..path.iter().count()).find(is_unique).unwrap_or(usize::MAX)).display().to_string();
        match paths[..place].iter().filter(|&&earlier| earlier == path).count() {
            0 => name,
            earlier => format!("{name} ({})", earlier + 1),
        }
    };
    paths.iter().enumerate().map(label).collect()
}

impl OpenRecordings {
    pub fn new(lookup: Lookup) -> Self {
        Self { lookup, recordings: Mutex::default() }
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let files = Vec::from_iter(paths.iter().map(|path| WatchedFile::new(path)));
        for (path, profile) in read(paths, &self.lookup)? {
            let file = files.iter().find(|file| file.path == path).cloned();
            lock(&self.recordings).push(Some(OpenRecording::new(path, file, profile, Vec::new())));
        }
        Ok(())
    }

    /// Opens what has no file to watch.
    pub fn add(&self, name: PathBuf, profile: Profile) -> RecordingId {
        let mut recordings = lock(&self.recordings);
        recordings.push(Some(OpenRecording::new(name, None, profile, Vec::new())));
        recordings.len() - 1
    }

    /// Opens what a file now holds, and closes what it held before.
    pub fn replace(&self, file: WatchedFile, profile: Profile) -> RecordingId {
        let (mut recordings, mut replaces) = (lock(&self.recordings), Vec::new());
        for (id, slot) in recordings.iter_mut().enumerate() {
            let Some(old) = slot.take_if(|old| old.file.as_ref().is_some_and(|it| it.is_at(&file.path))) else {
                continue;
            };
            if old.indexed.profile.run.started == profile.run.started {
                *slot = Some(OpenRecording::new(old.path, Some(file), profile, old.replaces));
                return id;
            }
            replaces.extend(old.replaces.into_iter().chain([id]));
        }
        recordings.push(Some(OpenRecording::new(file.path.clone(), Some(file), profile, replaces)));
        recordings.len() - 1
    }

    /// Reads the files that have changed again, and returns whether there were any. Without `follows`, a file that a
    /// recorder is adding to is left as it was.
    pub fn reload(&self, follows: bool) -> bool {
        let mut has_changed = false;
        for (id, old) in self.all() {
            let has_end = old.indexed.profile.run.ending.is_some();
            let Some(file) = old.file.filter(|file| follows || has_end || !file.is_locked()) else { continue };
            let read = |path: &Path| heft_import::open_with(path, &self.lookup);
            let Some((file, input)) = file.read_again(read) else { continue };
            // It may have been closed or read again meanwhile.
            let mut recordings = lock(&self.recordings);
            let Some(current) = recordings[id].as_mut().filter(|it| Arc::ptr_eq(&it.indexed, &old.indexed)) else {
                continue;
            };
            current.file = Some(file.clone());
            drop(recordings);
            if let Ok(Input::Recording(profile)) = input {
                self.replace(file, *profile);
                has_changed = true;
            }
        }
        has_changed
    }

    pub fn file_of(&self, id: RecordingId) -> Option<PathBuf> {
        Some(lock(&self.recordings).get(id)?.as_ref()?.file.as_ref()?.path.clone())
    }

    pub fn close(&self, id: RecordingId) {
        lock(&self.recordings).get_mut(id).map(Option::take);
    }

    pub fn get(&self, id: RecordingId) -> Result<Arc<IndexedProfile>, Failure> {
        let recording = lock(&self.recordings).get(id).cloned().flatten();
        recording.map(|it| it.indexed).ok_or_else(|| Failure::not_found(format!("recording {id} is not open")))
    }

    pub fn all(&self) -> Vec<(RecordingId, OpenRecording)> {
        lock(&self.recordings).iter().enumerate().filter_map(|(id, slot)| Some((id, slot.clone()?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_tell_files_of_one_name_apart() {
        let paths = ["/a/v1/run.heft", "/a/v2/run.heft", "b/other.heft", "run.heft", "run.heft"].map(Path::new);
        assert_eq!(labels(&paths), ["v1/run.heft", "v2/run.heft", "other.heft", "run.heft", "run.heft (2)"]);
    }
}
