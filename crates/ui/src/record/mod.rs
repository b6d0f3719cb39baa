//! The record page's side of the server: it runs this same program as `heft record`, one recording at a time.

mod job;
mod processes;
mod scan;
mod settings;
mod words;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use heft_report::names::shell_line;
pub use processes::processes;
pub use scan::scan;
use serde::Serialize;

use self::job::{Job, JobStatus};
use self::settings::RecordSettings;
use crate::failure::Failure;
use crate::{App, lock};

/// Holds the latest job.
#[derive(Default)]
pub struct Recorder(Mutex<Option<Arc<Job>>>);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct RecordDefaults {
    why_not_system: Option<String>,
    output: String,
    folder: String,
}

/// The command that the settings stand for, or what is wrong with them.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Preview {
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

pub fn status(app: &App) -> Result<Option<JobStatus>, Failure> {
    Ok(lock(&app.recorder.0).as_ref().map(|job| job.status()))
}

pub fn stop(app: &App) -> Result<Option<JobStatus>, Failure> {
    if let Some(job) = &*lock(&app.recorder.0) {
        job.ask_to_stop();
    }
    status(app)
}

fn exists(path: impl AsRef<Path>) -> bool {
    fs::symlink_metadata(path).is_ok()
}

fn command_line(arguments: &[String]) -> String {
    format!("heft {}", shell_line(arguments))
}

pub fn defaults(_: &App) -> Result<RecordDefaults, Failure> {
    let mut names = (1..).map(|number| if number == 1 { "run.heft".into() } else { format!("run-{number}.heft") });
    Ok(RecordDefaults {
        why_not_system: heft_faults::may_trace_whole_system().err().map(|refusal| refusal.to_string()),
        output: names.find(|name: &String| !exists(name)).unwrap_or_default(),
        folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
    })
}

/// The page asks while the user is still typing, so wrong settings are an answer and not an HTTP error.
pub fn preview(_: &App, settings: RecordSettings) -> Result<Preview, Failure> {
    Ok(match settings.arguments() {
        Ok(arguments) => Preview { line: Some(command_line(&arguments)), problem: None },
        Err(problem) => Preview { line: None, problem: Some(problem) },
    })
}

/// Creates the output file, so that no file can appear there between the check and the recording. Returns whether
/// the file is new.
fn reserve(settings: &RecordSettings) -> Result<bool, Failure> {
    let path = settings.output();
    match File::create_new(path) {
        Ok(_) => Ok(true),
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
            Err(Failure::bad_input(format!("cannot write {}: {cause}", path.display())))
        }
        Err(_) if !path.is_file() => Err(Failure::bad_input(format!("{} is not a regular file", path.display()))),
        Err(_) if settings.overwrite => Ok(false),
        Err(_) => Err(Failure::new(StatusCode::PRECONDITION_FAILED, format!("{} already exists", path.display()))),
    }
}

pub fn start(app: &App, settings: RecordSettings) -> Result<JobStatus, Failure> {
    let arguments = settings.arguments().map_err(Failure::bad_input)?;
    let duration = settings.duration().map_err(Failure::bad_input)?;
    let mut latest = lock(&app.recorder.0);
    if latest.as_ref().is_some_and(|job| job.is_recording()) {
        return Err(Failure::new(StatusCode::CONFLICT, "a recording is already under way"));
    }
    let (is_output_new, output) = (reserve(&settings)?, settings.output().into());
    let plan = job::Plan { settings, is_output_new, output, arguments, duration };
    let job = Job::start(app.recordings.clone(), plan)
        .map_err(|cause| Failure::bad_input(format!("cannot start: {cause}")))?;
    Ok(latest.insert(job).status())
}
