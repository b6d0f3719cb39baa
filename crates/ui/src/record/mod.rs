//! The record page's side of the server: it runs this same program as `heft record`, one recording at a time.

mod job;
mod processes;
mod settings;
mod words;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use heft_report::names::shell_line;
pub use processes::processes;
use serde_json::{Value, json};

use self::job::Job;
use self::settings::Settings;
use crate::failure::Failure;
use crate::{App, lock};

/// Holds the latest job.
#[derive(Default)]
pub struct Recorder(Mutex<Option<Arc<Job>>>);

impl Recorder {
    pub fn status(&self) -> Value {
        lock(&self.0).as_ref().map_or(Value::Null, |job| job.status())
    }

    pub fn stop(&self) -> Value {
        lock(&self.0).iter().for_each(|job| job.ask_to_stop());
        self.status()
    }
}

fn exists(path: impl AsRef<Path>) -> bool {
    fs::symlink_metadata(path).is_ok()
}

fn command_line(arguments: &[String]) -> String {
    format!("heft {}", shell_line(arguments))
}

pub fn defaults() -> Value {
    let mut names = (1..).map(|number| if number == 1 { "run.heft".into() } else { format!("run-{number}.heft") });
    json!({
        "whyNotSystem": heft_faults::may_trace_whole_system().err().map(|refusal| refusal.to_string()),
        "output": names.find(|name: &String| !exists(name)),
        "folder": std::env::current_dir().unwrap_or_default().to_string_lossy(),
    })
}

/// Settings that are not complete yet are no failure.
pub fn preview(settings: &Settings) -> Value {
    match settings.arguments() {
        Ok(arguments) => json!({ "line": command_line(&arguments) }),
        Err(problem) => json!({ "problem": problem }),
    }
}

/// Takes the output's name, so that no file can appear there between the check and the recording. Returns whether
/// the file is new.
fn reserve(settings: &Settings) -> Result<bool, Failure> {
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

pub fn start(app: &Arc<App>, settings: &Settings) -> Result<Value, Failure> {
    let arguments = settings.arguments().map_err(Failure::bad_input)?;
    let duration = settings.duration().map_err(Failure::bad_input)?;
    let mut latest = lock(&app.recorder.0);
    if latest.as_ref().is_some_and(|job| job.is_recording()) {
        return Err(Failure::new(StatusCode::CONFLICT, "a recording is already under way"));
    }
    let plan = job::Plan { is_output_new: reserve(settings)?, output: settings.output().into(), arguments, duration };
    let job = Job::start(app.clone(), plan).map_err(|cause| Failure::bad_input(format!("cannot start: {cause}")))?;
    Ok(latest.insert(job).status())
}
