//! One run of `heft record`, watched until its file is whole.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use heft_import::Input;
use heft_model::Profile;
use heft_procfs::process;
use rustix::fs::{FallocateFlags, fallocate};
use rustix::process::{Pid, Signal, kill_process, kill_process_group, set_parent_process_death_signal};
use serde::Serialize;

use super::settings::RecordSettings;
use crate::open_recordings::{OpenRecordings, RecordingId, WatchedFile};

/// How often the child is looked at: soon enough that Stop feels immediate.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How much of the output the page shows, from its end.
const SHOWN_OUTPUT: u64 = 16 << 10;
/// After this many requests to stop, the recorder itself has been killed.
const STOPS: u32 = 4;

pub struct Plan {
    pub settings: RecordSettings,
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
    settings: RecordSettings,
    elapsed: u64,
    duration: Option<u64>,
    /// The size of the file so far.
    bytes: u64,
    is_recording: bool,
    is_stopping: bool,
    /// How often it has been asked to stop.
    stop_requests: u32,
    recording: Option<RecordingId>,
    failure: Option<String>,
    /// The end of what heft and the command have printed.
    output: String,
}

/// Signals the recorder's process group, as a terminal does: Ctrl-C, then `SIGTERM`, then `SIGKILL`. That spares heft at
/// first, so that it can finish the file.
fn stop(recorder: Pid, earlier_requests: u32) {
    match earlier_requests {
        0 => _ = kill_process_group(recorder, Signal::INT),
        1 => _ = kill_process_group(recorder, Signal::TERM),
        2 => {
            let heft = process::executable(recorder.as_raw_pid() as u32);
            let others = process::all().unwrap_or_default().into_iter().filter(|&pid| process::executable(pid) != heft);
            for pid in others.filter_map(|pid| Pid::from_raw(pid as i32)) {
                // rustix's own refuses the group 0 of a kernel thread.
                // SAFETY: the call takes no pointer.
                if unsafe { libc::getpgid(pid.as_raw_pid()) } == recorder.as_raw_pid() {
                    _ = kill_process(pid, Signal::KILL);
                }
            }
        }
        _ => _ = kill_process_group(recorder, Signal::KILL),
    }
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
        let mut command = Command::new(process::OWN_EXECUTABLE);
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
                let file = WatchedFile::new(&self.plan.output);
                let was_killed = signals_sent >= STOPS;
                match (self.recording().filter(|profile| profile.run.ending.is_some() || was_killed), ending) {
                    (Some(profile), _) => self.conclude(Ok(recordings.replace(file, profile))),
                    (None, Some(status)) => self.conclude(Err(format!("heft record failed ({status})"))),
                    (None, None) => {}
                }
            }
            if ending.is_some() {
                return Ok(());
            }
            if signals_sent < self.stop_requests.load(Relaxed) {
                stop(Pid::from_child(&child), signals_sent);
                signals_sent += 1;
            }
            self.discard_old_output();
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// A file that is being overwritten holds the earlier recording until the first write, so the start is checked too.
    fn recording(&self) -> Option<Profile> {
        let Input::Recording(profile) = heft_import::open(&self.plan.output).ok()? else { return None };
        (profile.run.started >= self.since_epoch).then_some(*profile)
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

    pub fn output(&self) -> &Path {
        &self.plan.output
    }

    pub fn is_recording(&self) -> bool {
        self.outcome.get().is_none()
    }

    /// Each request is firmer than the last: see [`stop`].
    pub fn ask_to_stop(&self) {
        self.stop_requests.fetch_add(u32::from(self.is_recording()), Relaxed);
    }

    pub fn status(&self) -> JobStatus {
        let (outcome, mut output) = (self.outcome.get(), vec![0; SHOWN_OUTPUT as usize]);
        let length = self.log.read_at(&mut output, self.start_of_shown_output()).unwrap_or(0);
        JobStatus {
            line: super::command_line(&self.plan.arguments),
            settings: self.plan.settings.clone(),
            elapsed: outcome.map_or_else(|| self.started.elapsed(), |(elapsed, _)| *elapsed).as_nanos() as u64,
            duration: self.plan.duration.map(|duration| duration.as_nanos() as u64),
            bytes: self.plan.output.metadata().map_or(0, |file| file.len()),
            is_recording: outcome.is_none(),
            is_stopping: self.stop_requests.load(Relaxed) > 0,
            stop_requests: self.stop_requests.load(Relaxed),
            recording: outcome.and_then(|(_, outcome)| outcome.clone().ok()),
            failure: outcome.and_then(|(_, outcome)| outcome.clone().err()),
            output: String::from_utf8_lossy(&output[..length]).into(),
        }
    }
}
