//! Asking a running recording for a scan, by way of `heft scan`.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::open_recordings::RecordingId;
use crate::{App, lock};

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ScanQuestion {
    /// Left out for the record page's job.
    recording: Option<RecordingId>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Scanned {
    has_failed: bool,
    /// What became of each process.
    messages: Vec<String>,
}

/// Returns once the scan is in the file.
pub fn scan(app: &App, ScanQuestion { recording }: ScanQuestion) -> Result<Scanned, Failure> {
    let path = match recording {
        Some(id) => app.recordings.file_of(id),
        None => lock(&app.recorder.0).as_ref().filter(|job| job.is_recording()).map(|job| job.output().into()),
    };
    let path = path.ok_or(Failure::not_found("no such recording is being written"))?;
    let mut command = Command::new(heft_procfs::process::OWN_EXECUTABLE);
    let output = command.arg0("heft").args(["scan", "--"]).arg(path).stdin(Stdio::null()).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    // What follows those lines is the commands to try next.
    let messages = said.lines().filter_map(|line| line.strip_prefix("heft: ")).take_while(|&line| line != "next:");
    Ok(Scanned { has_failed: !output.status.success(), messages: messages.map(Into::into).collect() })
}
