//! Files from the browser. They wait in a private folder until their set is complete, and are deleted once open.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, UNIX_EPOCH};

use axum::body::{Body, HttpBody};
use axum::extract::{Query, State};
use axum::http::StatusCode;
use futures_util::StreamExt;
use heft_import::Lookup;
use heft_report::units;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::failure::Failure;
use crate::open_recordings::{RecordingId, read};
use crate::{App, lock};

/// The most bytes in the files that are opened together. They are limited because the temporary folder may be in RAM.
pub const LIMIT: u64 = 2 << 30;

/// The dumps of a series are matched by their names and placed in time by their dates, so both are kept.
#[derive(Deserialize)]
pub struct UploadQuery {
    /// The page's name for the files that it opens together.
    set: String,
    name: String,
    /// In milliseconds since the Unix epoch.
    modified: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OpenQuestion {
    set: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Opened {
    recordings: Vec<RecordingId>,
    /// Why some of the files could not be opened.
    problems: Vec<String>,
}

struct Set {
    folder: TempDir,
    paths: Vec<PathBuf>,
    bytes: u64,
}

#[derive(Default)]
pub struct Uploads(Mutex<HashMap<String, Set>>);

fn cannot_store(cause: io::Error) -> Failure {
    Failure::new(StatusCode::INSUFFICIENT_STORAGE, format!("cannot store the upload: {cause}"))
}

impl Set {
    fn new() -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("heft-ui-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        Ok(Self { folder, paths: Vec::new(), bytes: 0 })
    }

    fn check_room(&self, bytes: u64) -> Result<(), Failure> {
        if bytes <= LIMIT - self.bytes {
            return Ok(());
        }
        let message = format!("uploads are limited to {}; open it with `heft ui FILE`", units::bytes(LIMIT as i64));
        Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }

    async fn add(&mut self, query: &UploadQuery, content: Body) -> Result<(), Failure> {
        if query.name.contains(['/', '\0']) || ["", ".", ".."].contains(&&*query.name) {
            return Err(Failure::bad_input(format!("{:?} is not a file's name", query.name)));
        }
        self.check_room(content.size_hint().lower())?;
        // Files of one name get a folder each.
        let namesakes = self.paths.iter().filter(|path| path.ends_with(&query.name)).count();
        let folder = self.folder.path().join(namesakes.to_string());
        fs::create_dir_all(&folder).map_err(cannot_store)?;
        let path = folder.join(&query.name);
        let (mut file, mut chunks) = (File::create_new(&path).map_err(cannot_store)?, content.into_data_stream());
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|cause| Failure::bad_input(format!("the upload broke off: {cause}")))?;
            self.check_room(chunk.len() as u64)?;
            self.bytes += chunk.len() as u64;
            file.write_all(&chunk).map_err(cannot_store)?;
        }
        if let Some(time) = query.modified.and_then(|time| UNIX_EPOCH.checked_add(Duration::from_millis(time))) {
            file.set_modified(time).map_err(cannot_store)?;
        }
        self.paths.push(path);
        Ok(())
    }
}

/// A failure deletes the whole set.
pub async fn receive(
    State(app): State<Arc<App>>,
    Query(query): Query<UploadQuery>,
    content: Body,
) -> Result<(), Failure> {
    let earlier = lock(&app.uploads.0).remove(&query.set);
    let mut set = earlier.map_or_else(Set::new, Ok).map_err(cannot_store)?;
    set.add(&query, content).await?;
    lock(&app.uploads.0).insert(query.set, set);
    Ok(())
}

fn is_binary(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"\x7fELF"
}

/// Programs and libraries among the files name the frames of the others. One bad file does not stop the rest.
pub fn open(app: &App, OpenQuestion { set }: OpenQuestion) -> Result<Opened, Failure> {
    let set = lock(&app.uploads.0).remove(&set).ok_or(Failure::not_found("no files were uploaded in this set"))?;
    let folder = format!(r"{}/\d+/", regex::escape(&set.folder.path().to_string_lossy()));
    let folder = Regex::new(&folder).map_err(|cause| Failure::bad_input(cause.to_string()))?;
    let as_the_user_named_it = |text: &str| folder.replace_all(text, "").into_owned();

    let (binaries, mut paths): (Vec<_>, Vec<_>) = set.paths.iter().cloned().partition(|path| is_binary(path));
    let mut lookup = Lookup::clone(&app.recordings.lookup);
    if paths.is_empty() {
        paths = binaries;
    } else {
        let is_program = |path: &&PathBuf| !path.file_name().unwrap_or_default().to_string_lossy().contains(".so");
        lookup.program = binaries.iter().find(is_program).cloned().or(lookup.program);
        lookup.prefixes.extend(binaries.first().and_then(|path| path.parent()).map(PathBuf::from));
    }
    let mut problems = Vec::new();
    let profiles = loop {
        match read(&paths, &lookup) {
            Ok(profiles) => break profiles,
            Err(error) => {
                problems.push(as_the_user_named_it(&error.to_string()));
                let Some(place) = paths.iter().position(|path| *path == error.path) else { break Vec::new() };
                paths.remove(place);
            }
        }
    };
    if profiles.is_empty() {
        return Err(Failure::bad_input(problems.join("; ")));
    }
    let ids = profiles.into_iter().map(|(path, mut profile)| {
        let texts = profile.run.origin.iter_mut().chain(&mut profile.run.warnings).chain(&mut profile.run.command);
        for text in texts {
            *text = as_the_user_named_it(text);
        }
        app.recordings.add(as_the_user_named_it(&path.to_string_lossy()).into(), profile)
    });
    Ok(Opened { recordings: ids.collect(), problems })
}
