//! One recording, from starting the command to finishing the file.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heft_faults::Target;
use heft_model::Ending;

use crate::caveats::Warning;
use crate::launch::{Injection, Supervisor, cached_library};
use crate::output::Output;
use crate::recorder::{FLUSH_INTERVAL, Recorder};
use crate::scan_socket::ScanSocket;
use crate::shared::Stop;
use crate::{Error, Observer, Options, Patching, Scanning, Subject, descendants, tracing};

pub struct Recording {
    supervisor: Supervisor,
    path: PathBuf,
    notes: Vec<String>,
    recorder: Option<Recorder>,
}

impl Recording {
    /// Starts the command, or attaches. The caller must have no other threads, and must go on to [`Self::record`].
    pub fn start(options: Options) -> Result<Self, Error> {
        Self::start_with(options, false, Patching::default(), Scanning::default())
    }

    /// As [`Self::start`]. With `children`, it also attaches to all that already runs under [`Subject::Processes`].
    #[doc(hidden)]
    pub fn start_with(options: Options, children: bool, patching: Patching, scanning: Scanning) -> Result<Self, Error> {
        scanning.check(&options).map_err(|problem| Error::NoSubject(problem.into()))?;
        if !patching.hooks.is_empty() && options.sample_period.is_some() {
            let problem = "--hook cannot be used with --sample, since pieces are taken off the blocks that they lie in";
            return Err(Error::NoSubject(problem.into()));
        }
        let (mut target, name, mut notes) = (options.subject.target()?, options.subject.name(), Vec::new());
        if children && let Target::Processes(pids) = &mut target {
            pids.extend(descendants::of(pids));
        }
        let mut supervisor = Supervisor::new(target == Target::Children)?;
        let output = Output::open(options.output.as_deref(), &name)?;
        let preloads = options.records_heap && target == Target::Children;
        let library = preloads.then(|| cached_library(heft_preload::INJECTED_LIBRARY)).transpose()?;
        let tracer = tracing::open(&options, &target, &mut notes)?;
        let mut recorder = Recorder::new(options, &target, patching, output, tracer, &mut notes)?;
        recorder.plan_scans(scanning);

        let Recorder { tracker, memory, options, .. } = &mut recorder;
        let pid = match &options.subject {
            Subject::Command(command) => {
                let injection = library.as_deref().map(|library| Injection { library, address: &memory.address });
                // A new file gets its header now, so that it opens however soon heft dies. An existing file is not
                // overwritten until the command is known to run.
                if tracker.writer.output().is_new() {
                    tracker.flush().map_err(|cause| tracker.writer.output().failure(cause))?;
                }
                let pid = supervisor.launch(command, injection).inspect_err(|_| tracker.writer.output().discard())?;
                tracker.processes.add_command(pid, options.subject.words(), &mut tracker.writer);
                if options.records_heap {
                    let user = tracker.processes.trust.user_of(std::process::id(), &mut None);
                    tracker.unseen.expect(pid, name.clone(), user, false, Duration::ZERO);
                }
                pid
            }
            subject => {
                tracker.unseen.is_attached = true;
                tracker.kernel.begin();
                for pid in target.running() {
                    tracker.processes.add_running(pid);
                }
                // A process that ends before the first round still has its RSS.
                tracker.watch_memory();
                // Whoever waits for the file to appear then knows that tracing has begun.
                tracker.flush().map_err(|cause| tracker.writer.output().failure(cause))?;
                if let Subject::Processes(pids) = subject { pids[0] } else { std::process::id() }
            }
        };
        let output = tracker.writer.output();
        if options.output.is_none() {
            // The command is running by now, and a recording under the provisional name is better than none.
            _ = output.take_default_name(&name, pid);
        }
        let path = output.path().to_owned();
        if options.records_heap && path.is_file() {
            tracker.scans.socket = ScanSocket::open(&path).ok();
        }
        Ok(Self { supervisor, path, notes, recorder: Some(recorder) })
    }

    /// How the recording differs from what was asked for.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Records until everything has ended or the time is up. After an error too, the command runs on unprofiled.
    pub fn record(&mut self, observer: &mut impl Observer) -> Result<(), Error> {
        self.record_for(observer)
    }

    /// It is not generic, so that the merge is compiled in this crate and with its optimisation, not in the caller's.
    fn record_for(&mut self, observer: &mut dyn Observer) -> Result<(), Error> {
        let Some(mut recorder) = self.recorder.take() else { return Ok(()) };
        let output_error = |cause: io::Error| Error::Output { path: self.path.clone(), cause };
        let outcome = recorder.run(&mut self.supervisor, observer)?;
        recorder.tracker.kernel.stop();
        match outcome.and_then(|()| recorder.merger.round(&mut recorder.tracker).map(|_| ())) {
            Ok(()) => {}
            Err(Stop::Output(cause)) => return Err(output_error(cause)),
            Err(Stop::Corrupt) => Warning::BufferOverwritten.write(&mut recorder.tracker.writer),
        }
        recorder.memory.close();
        let ending = self.supervisor.ending().unwrap_or(Ending::Stopped);
        // The loader exits with 127 when it cannot find a library.
        let is_untouched =
            !recorder.tracker.processes.has_seen_records() && recorder.tracker.elapsed() < FLUSH_INTERVAL;
        if ending == (Ending::Exited { status: 127 }) && is_untouched && recorder.options.records_heap {
            recorder.tracker.writer.output().discard();
            return Err(Error::DidNotStart { program: recorder.options.subject.name().display().to_string() });
        }
        recorder.tracker.finish(ending).map_err(output_error)
    }

    pub fn is_running(&self) -> bool {
        self.supervisor.is_running()
    }

    /// Waits for the command, passing signals on to it.
    pub fn wait(mut self) -> Result<Ending, Error> {
        self.supervisor.wait()
    }
}
