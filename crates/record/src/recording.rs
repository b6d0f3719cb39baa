//! One recording, from starting the command to finishing the file.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heft_faults::Target;
use heft_profile::Ending;
use heft_trace::Fact;

use crate::launch::{Injection, Supervisor, cached_library};
use crate::output::Output;
use crate::recorder::{FLUSH_INTERVAL, Recorder};
use crate::shared::Stop;
use crate::{Error, Observer, Options, Subject, tracing};

pub struct Recording {
    supervisor: Supervisor,
    path: PathBuf,
    notes: Vec<String>,
    recorder: Option<Recorder>,
}

impl Recording {
    /// Starts the command, or attaches. The caller must have no other threads, and must go on to [`Self::record`].
    pub fn start(options: Options) -> Result<Self, Error> {
        let (target, name, mut notes) = (options.subject.target()?, options.subject.name(), Vec::new());
        let mut supervisor = Supervisor::new(target == Target::Children)?;
        let output = Output::open(options.output.as_deref(), &name)?;
        let preloads = options.records_heap && target == Target::Children;
        let library = preloads.then(|| cached_library(heft_preload::INJECTED_LIBRARY)).transpose()?;
        let tracer = tracing::open(&options, &target, &mut notes)?;
        let mut recorder = Recorder::new(options, output, tracer, &mut notes)?;

        let Recorder { books, memory, options, .. } = &mut recorder;
        let pid = match &options.subject {
            Subject::Command(command) => {
                let injection = library.as_deref().map(|library| Injection { library, address: &memory.address });
                // However soon heft dies, the file opens. An older one stays until the command shows that it runs.
                if books.writer.output().is_new() {
                    books.flush().map_err(|cause| books.writer.output().failure(cause))?;
                }
                let pid = supervisor.launch(command, injection).inspect_err(|_| books.writer.output().discard())?;
                books.tasks.add_command(pid, options.subject.words(), &mut books.writer);
                if options.records_heap {
                    let user = books.trust.user_of(std::process::id(), &mut None);
                    books.unseen.expect_program(pid, (name.clone(), user), false, Duration::ZERO);
                }
                pid
            }
            subject => {
                books.unseen.is_attached = true;
                books.kernel.begin();
                target.running().into_iter().for_each(|pid| books.tasks.add_running(pid));
                // Whoever waits for the file to appear then knows that tracing has begun.
                books.flush().map_err(|cause| books.writer.output().failure(cause))?;
                if let Subject::Processes(pids) = subject { pids[0] } else { std::process::id() }
            }
        };
        let output = books.writer.output();
        if options.output.is_none() {
            // The command is running by now, and a recording under the provisional name is better than none.
            _ = output.take_default_name(&name, pid);
        }
        Ok(Self { supervisor, path: output.path().into(), notes, recorder: Some(recorder) })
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
        let Some(mut recorder) = self.recorder.take() else { return Ok(()) };
        let output_error = |cause: io::Error| Error::Output { path: self.path.clone(), cause };
        let outcome = recorder.run(&mut self.supervisor, observer)?;
        recorder.books.kernel.stop();
        match outcome.and_then(|()| recorder.merger.round(&mut recorder.books).map(|_| ())) {
            Ok(()) => {}
            Err(Stop::Output(cause)) => return Err(output_error(cause)),
            Err(Stop::Corrupt) => {
                let warning = "the recording stops early, because the program overwrote heft's buffer";
                recorder.books.writer.add_fact(&Fact::Warning(warning.into()));
            }
        }
        recorder.memory.close();
        let ending = self.supervisor.ending().unwrap_or(Ending::Stopped);
        // The loader exits so when it cannot find a library.
        let is_untouched = !recorder.books.has_seen_a_process() && recorder.books.elapsed() < FLUSH_INTERVAL;
        if ending == (Ending::Exited { status: 127 }) && is_untouched && recorder.options.records_heap {
            recorder.books.writer.output().discard();
            return Err(Error::DidNotStart { program: recorder.options.subject.name().display().to_string() });
        }
        recorder.books.finish(ending).map_err(output_error)
    }

    pub fn is_running(&self) -> bool {
        self.supervisor.is_running()
    }

    /// Waits for the command, passing signals on to it.
    pub fn wait(mut self) -> Result<Ending, Error> {
        self.supervisor.wait()
    }
}
