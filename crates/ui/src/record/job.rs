//! One run of `heft record`, watched until its file is whole.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use heft_import::Input;
use heft_model::Profile;
use rustix::fs::{FallocateFlags, fallocate};
use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};
use serde::Serialize;

use crate::open_recordings::{OpenRecordings, RecordingId, name_of};

/// How often the child is looked at: soon enough that Stop feels immediate.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How much of the output the page shows, from its end.
const SHOWN_OUTPUT: u64 = 16 << 10;

pub struct Plan {
    pub arguments: Vec<String>,
    pub output: PathBuf,
    pub is_output_new: bool,
    pub duration: Option<Duration>,
}

pub struct Job {
    plan: Plan,
    started: Instant,
    since_epoch: Duration,
    /// What heft and the command print. With a pipe, the command would die of `SIGPIPE` once the server had gone.
    log: File,
    stop_requests: AtomicU32,
    /// When it ended, and the recording or why there is none.
    outcome: OnceLock<(Duration, Result<RecordingId, String>)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Job"))]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    /// The command line.
    line: String,
    elapsed: u64,
    duration: Option<u64>,
    /// The size of the file so far.
    bytes: u64,
    is_recording: bool,
    is_stopping: bool,
    recording: Option<RecordingId>,
    failure: Option<String>,
    /// The end of what heft and the command have printed.
    output: String,
}

impl Job {
    pub fn start(recordings: Arc<OpenRecordings>, plan: Plan) -> io::Result<Arc<Self>> {
        let job = Arc::new(Self {
            plan,
            started: Instant::now(),
            since_epoch: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default(),
            log: tempfile::tempfile()?,
            stop_requests: AtomicU32::new(0),
            outcome: OnceLock::new(),
        });
        let watched = job.clone();
        std::thread::Builder::new().spawn(move || {
            if let Err(cause) = watched.spawn().and_then(|child| watched.watch(&recordings, child)) {
                watched.conclude(Err(format!("cannot run heft record: {cause}")));
            }
        })?;
        Ok(job)
    }

    /// The calling thread must outlive the child, which is told to stop when that thread ends.
    fn spawn(&self) -> io::Result<Child> {
        // This path still works after the binary has been replaced.
        let mut command = Command::new(heft_procfs::process::OWN_EXECUTABLE);
        command.arg0("heft").args(&self.plan.arguments).process_group(0);
        command.stdin(Stdio::null()).stdout(self.log.try_clone()?).stderr(self.log.try_clone()?);
        let stop_with_the_server = || {
            // A server that was started in the background ignores SIGINT, and the child would inherit that.
            // SAFETY: this installs no handler.
            unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
            Ok(set_parent_process_death_signal(Some(Signal::INT))?)
        };
        // SAFETY: both calls are async-signal-safe, as code between fork and exec must be.
        unsafe { command.pre_exec(stop_with_the_server) }.spawn()
    }

    /// Signals are sent from here, where the child cannot have been waited for and its pid reused.
    fn watch(&self, recordings: &OpenRecordings, mut child: Child) -> io::Result<()> {
        let mut signals_sent = 0;
        loop {
            let ending = child.try_wait()?;
            // When the time is up the file is whole, though heft goes on waiting for the command.
            let is_time_up = self.plan.duration.is_some_and(|duration| self.started.elapsed() >= duration);
            if self.is_recording() && (ending.is_some() || is_time_up) {
                match (self.whole_recording(), ending) {
                    (Some(profile), _) => {
                        recordings.close_file(&self.plan.output);
                        self.conclude(Ok(recordings.add(name_of(&self.plan.output), Some(&self.plan.output), profile)));
                    }
                    (None, Some(status)) => self.conclude(Err(format!("heft record failed ({status})"))),
                    (None, None) => {}
                }
            }
            if ending.is_some() {
                return Ok(());
            }
            if signals_sent < self.stop_requests.load(Relaxed) {
                _ = kill_process(Pid::from_child(&child), if signals_sent == 0 { Signal::INT } else { Signal::TERM });
                signals_sent += 1;
            }
            self.discard_old_output();
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// A file that is being overwritten holds the earlier recording until the first write, so the start is checked too.
    fn whole_recording(&self) -> Option<Profile> {
        let Input::Recording(profile) = heft_import::open(&self.plan.output).ok()? else { return None };
        (profile.run.ending.is_some() && profile.run.started >= self.since_epoch).then_some(*profile)
    }

    fn conclude(&self, outcome: Result<RecordingId, String>) {
        if self.plan.is_output_new && self.plan.output.metadata().is_ok_and(|file| file.len() == 0) {
            _ = fs::remove_file(&self.plan.output);
        }
        _ = self.outcome.set((self.started.elapsed(), outcome));
    }

    fn start_of_shown_output(&self) -> u64 {
        self.log.metadata().map_or(0, |log| log.len().saturating_sub(SHOWN_OUTPUT))
    }

    /// Keeps a command that prints a lot from filling the disk.
    fn discard_old_output(&self) {
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        _ = fallocate(&self.log, flags, 0, self.start_of_shown_output().saturating_sub(SHOWN_OUTPUT));
    }

    pub fn is_recording(&self) -> bool {
        self.outcome.get().is_none()
    }

    /// The first request is a Ctrl-C, and any later one a `SIGTERM`.
    pub fn ask_to_stop(&self) {
        self.stop_requests.fetch_add(u32::from(self.is_recording()), Relaxed);
    }

    pub fn status(&self) -> JobStatus {
        let (outcome, mut output) = (self.outcome.get(), vec![0; SHOWN_OUTPUT as usize]);
        let length = self.log.read_at(&mut output, self.start_of_shown_output()).unwrap_or(0);
        JobStatus {
            line: super::command_line(&self.plan.arguments),
            elapsed: outcome.map_or_else(|| self.started.elapsed(), |(elapsed, _)| *elapsed).as_nanos() as u64,
            duration: self.plan.duration.map(|duration| duration.as_nanos() as u64),
            bytes: self.plan.output.metadata().map_or(0, |file| file.len()),
            is_recording: outcome.is_none(),
            is_stopping: self.stop_requests.load(Relaxed) > 0,
            recording: outcome.and_then(|(_, outcome)| outcome.clone().ok()),
            failure: outcome.and_then(|(_, outcome)| outcome.clone().err()),
            output: String::from_utf8_lossy(&output[..length]).into(),
        }
    }
}
