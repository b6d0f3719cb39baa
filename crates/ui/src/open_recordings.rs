//! The recordings that are open.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use heft_import::{Error, Input, Lookup};
use heft_model::{Profile, file_name};
use heft_query::browse::IndexedProfile;

use crate::failure::Failure;
use crate::lock;

/// A growing file is read again only after this many times as long as its last reading took, so that following it
/// leaves the recorded program most of a processor.
const RELOAD_BACKOFF: u32 = 3;

/// An index into the list. None is used twice, so an old URL cannot show another recording.
pub type RecordingId = usize;

#[derive(Clone)]
pub struct OpenRecording {
    pub name: String,
    pub indexed: Arc<IndexedProfile>,
    /// The device and the inode of the file that its events are read from.
    file: Option<(u64, u64)>,
    /// Its file has no end yet, and may go on.
    pub growing: Option<Growing>,
}

#[derive(Clone)]
pub struct Growing {
    path: PathBuf,
    /// The file's length when it was read.
    length: u64,
    next_reading: Instant,
}

pub struct OpenRecordings {
    pub lookup: Lookup,
    recordings: Mutex<Vec<Option<OpenRecording>>>,
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

pub fn name_of(path: &Path) -> String {
    file_name(&path.to_string_lossy()).into()
}

impl OpenRecording {
    fn new(name: String, path: Option<&Path>, profile: Profile, growing: Option<Growing>) -> Self {
        // Another tool's file is read only once, even if it is cut short.
        let growing = growing.filter(|_| profile.run.ending.is_none() && profile.run.origin.is_none());
        Self { name, indexed: Arc::new(IndexedProfile::new(profile)), file: path.and_then(identity), growing }
    }
}

impl OpenRecordings {
    pub fn new(lookup: Lookup) -> Self {
        Self { lookup, recordings: Mutex::default() }
    }

    /// A name and a profile for each recording, and for each numbered series of dumps.
    pub fn read(&self, paths: &[PathBuf]) -> Result<Vec<(String, Profile)>, Error> {
        let (mut profiles, mut dumps) = (Vec::new(), Vec::new());
        for path in paths {
            // A pipe can be read only once.
            match path.is_file().then(|| heft_import::open_with(path, &self.lookup)).transpose()? {
                Some(Input::Recording(profile)) => profiles.push((name_of(path), *profile)),
                _ => dumps.push(path.clone()),
            }
        }
        for profile in heft_import::open_profiles(&dumps, &self.lookup, &|_| {})? {
            let origin = profile.run.origin.as_deref().unwrap_or_default();
            let name = match dumps.iter().find(|path| origin.ends_with(&format!(" {}", path.display()))) {
                Some(path) => name_of(path),
                None => file_name(profile.run.command.first().map_or("dumps", String::as_str)).into(),
            };
            profiles.push((name, profile));
        }
        Ok(profiles)
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let mut unclaimed: Vec<&PathBuf> = paths.iter().collect();
        for (name, profile) in self.read(paths)? {
            let place = unclaimed.iter().position(|path| name_of(path) == name);
            self.add(name, place.map(|place| unclaimed.remove(place).as_path()), profile);
        }
        Ok(())
    }

    pub fn add(&self, name: String, path: Option<&Path>, profile: Profile) -> RecordingId {
        let growing = path.map(|path| Growing { path: path.into(), length: 0, next_reading: Instant::now() });
        let (recording, mut recordings) = (OpenRecording::new(name, path, profile, growing), lock(&self.recordings));
        recordings.push(Some(recording));
        recordings.len() - 1
    }

    /// Reads the files that have grown again, and returns whether any has changed.
    pub fn reload_growing(&self) -> bool {
        let mut has_changed = false;
        for (id, old) in self.all() {
            let due = old.growing.clone().filter(|it| Instant::now() >= it.next_reading);
            let Some(Growing { path, length, .. }) = due else { continue };
            let (start, Ok(now)) = (Instant::now(), path.metadata().map(|file| file.len())) else { continue };
            let Some(Ok(input)) = (now != length).then(|| heft_import::open_with(&path, &self.lookup)) else {
                continue;
            };
            let new = match input {
                Input::Recording(profile) if profile.run.started == old.indexed.profile.run.started => {
                    let next_reading = start + start.elapsed() * RELOAD_BACKOFF;
                    let growing = Growing { path: path.clone(), length: now, next_reading };
                    OpenRecording::new(old.name, Some(&path), *profile, Some(growing))
                }
                // Something else has been written over it, so no more will come.
                _ => OpenRecording { growing: None, ..old },
            };
            // It may have been closed meanwhile.
            if let Some(slot) = &mut lock(&self.recordings)[id] {
                *slot = new;
            }
            has_changed = true;
        }
        has_changed
    }

    /// Closes what was read from a file that has been recorded over.
    pub fn close_file(&self, path: &Path) {
        let file = identity(path);
        for slot in lock(&self.recordings).iter_mut() {
            slot.take_if(|recording| file.is_some() && recording.file == file);
        }
    }

    pub fn get(&self, id: RecordingId) -> Result<Arc<IndexedProfile>, Failure> {
        let recording = lock(&self.recordings).get(id).cloned().flatten();
        recording.map(|it| it.indexed).ok_or_else(|| Failure::not_found(format!("recording {id} is not open")))
    }

    pub fn all(&self) -> Vec<(RecordingId, OpenRecording)> {
        lock(&self.recordings).iter().enumerate().filter_map(|(id, slot)| Some((id, slot.clone()?))).collect()
    }
}
