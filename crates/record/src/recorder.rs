//! The recorder's parts, and the loop that runs them until there is nothing left to record.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use heft_faults::Tracer;
use heft_profile::Scale;
use heft_trace::{Fact, Writer};
use heft_wire::{MIN_BYTES, Settings};

use crate::books::{Books, Kernel, Trust};
use crate::error::failed_to;
use crate::launch::Supervisor;
use crate::output::Output;
use crate::shared::{Merger, SharedMemory, Stop, Timebase, is_gone};
use crate::{Error, Observer, Options, Progress, Subject, attach};

const DEFAULT_BUFFER: usize = 64 << 20;
/// The pause after a round with work. Records wait in the buffer meanwhile, and are read in bulk.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
const TIDY_INTERVAL: Duration = Duration::from_millis(200);
/// A recorder that is killed loses no more than this.
pub const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
/// How long, after the command's end, to wait for a fork to show itself or for a signal to end the rest.
const GRACE: Duration = Duration::from_secs(1);

pub struct Recorder {
    pub memory: SharedMemory,
    pub merger: Merger,
    pub books: Books,
    pub options: Options,
}

/// When the command ended, and how many signals had asked for the end by then.
#[derive(Clone, Copy)]
struct Aftermath {
    since: Duration,
    stop_requests: usize,
    is_announced: bool,
}

/// Returns what the recording is to say of the heaps that it lacks.
fn attach_all(
    pids: &[u32],
    memory: &SharedMemory,
    options: &Options,
    why_no_faults: Option<&String>,
    notes: &mut Vec<String>,
) -> Result<Option<Fact>, Error> {
    let pids = BTreeSet::from_iter(pids);
    let refusal = |&&pid: &&u32| {
        let cause = attach::attach(pid, memory, options.ignores_seccomp).err()?;
        Some(format!("the heap of process {pid} cannot be recorded: {cause}"))
    };
    let refusals: Vec<String> = pids.iter().filter_map(refusal).collect();
    let (text, is_total) = (refusals.join("\n"), refusals.len() == pids.len());
    match why_no_faults {
        _ if refusals.is_empty() => Ok(None),
        _ if options.needs_heap => Err(Error::CannotAttach(text)),
        Some(cause) if is_total => Err(Error::CannotAttach(format!("{text}\nNor can page faults be traced: {cause}"))),
        _ => {
            notes.extend(refusals);
            Ok(Some(if is_total { Fact::NoHeap(text) } else { Fact::Warning(text) }))
        }
    }
}

impl Recorder {
    pub fn new(
        mut options: Options,
        output: Output,
        tracer: Result<Tracer, String>,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let timebase = Timebase::start();
        let settings = Settings {
            clock: timebase.clock,
            sample_period: options.sample_period.unwrap_or(0),
            sample_seed: options.sample_seed.unwrap_or_else(|| RandomState::new().hash_one(0)),
            max_depth: options.max_depth,
        };
        let bytes = if options.records_heap { options.buffer_bytes.unwrap_or(DEFAULT_BUFFER) } else { MIN_BYTES };
        let memory = SharedMemory::create(bytes, settings).map_err(failed_to("make the shared buffer"))?;
        let merger = Merger::new(memory.region).map_err(failed_to("watch processes"))?;
        let mut writer = Writer::new(output, options.subject.words(), Scale::from_period(settings.sample_period))
            .map_err(failed_to("start the recorder"))?;
        let no_heap = match &options.subject {
            Subject::Cgroup(_) | Subject::All => Some(Fact::NoHeap("--all and --cgroup record only faults".into())),
            _ if !options.records_heap => Some(Fact::NoHeap("it was recorded with --only faults".into())),
            Subject::Command(_) => None,
            Subject::Processes(pids) => attach_all(pids, &memory, &options, tracer.as_ref().err(), notes)?,
        };
        options.records_heap &= !matches!(no_heap, Some(Fact::NoHeap(_)));
        no_heap
            .into_iter()
            .chain(tracer.as_ref().err().cloned().map(Fact::NoFaults))
            .for_each(|fact| writer.add_fact(&fact));
        let trust = Trust::new(memory.name.clone(), matches!(options.subject, Subject::Command(_)));
        let books = Books::new(writer, memory.region.header, timebase, Kernel::new(tracer.ok()), trust, &options)
            .map_err(failed_to("start the recorder"))?;
        Ok(Self { memory, merger, books, options })
    }

    pub fn run(&mut self, command: &mut Supervisor, observer: &mut impl Observer) -> Result<Result<(), Stop>, Error> {
        let (mut pause, mut tidied, mut flushed) = (SHORTEST_PAUSE, Duration::ZERO, Duration::ZERO);
        let mut aftermath = None;
        loop {
            let doorbell = self.memory.doorbell();
            command.attend(|| observer.suspending())?;
            // Decided before the round, which then reads all that was published by now.
            let is_settled = command.ending().is_some() && self.is_settled(command, &mut aftermath, observer);
            let is_detached = match &self.options.subject {
                Subject::Command(_) => false,
                Subject::Processes(pids) if pids.iter().all(|&pid| is_gone(pid)) => true,
                _ => command.stop_requests() > 0,
            };
            let is_busy = match self.merger.round(&mut self.books) {
                Ok(is_busy) => is_busy,
                Err(stop) => return Ok(Err(stop)),
            };
            let now = self.books.elapsed();
            let is_interrupted = aftermath.is_some_and(|aftermath: Aftermath| {
                command.stop_requests() > aftermath.stop_requests
                    || (aftermath.stop_requests > 0 && now > aftermath.since + GRACE)
            });
            self.books.watch_memory(&self.merger);
            if is_detached || (is_settled && !is_busy) {
                return Ok(Ok(()));
            } else if is_interrupted || self.options.duration.is_some_and(|duration| now >= duration) {
                self.books.unseen.excuse_recent(now);
                return Ok(Ok(()));
            }

            if now >= tidied + TIDY_INTERVAL {
                tidied = now;
                self.tidy(observer);
            }
            let replaces_old_file = !self.books.writer.output().is_written() && self.books.has_seen_a_process();
            let is_due = replaces_old_file || now >= flushed + FLUSH_INTERVAL;
            flushed = if is_due { now } else { flushed };
            if let Err(cause) =
                self.books.flush_if_full().and_then(|()| if is_due { self.books.flush() } else { Ok(()) })
            {
                return Ok(Err(Stop::Output(cause)));
            }
            pause = if is_busy { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 5 / 4) };
            if !is_settled && !self.merger.has_backlog() {
                self.memory.sleep(doorbell, self.options.duration.map_or(pause, |duration| pause.min(duration - now)));
            }
        }
    }

    /// Whether, with the command gone, nothing that it started is left or about to show itself.
    fn is_settled(
        &self,
        command: &Supervisor,
        aftermath: &mut Option<Aftermath>,
        observer: &mut impl Observer,
    ) -> bool {
        let now = self.books.elapsed();
        let aftermath = aftermath.get_or_insert(Aftermath {
            since: now,
            stop_requests: command.stop_requests(),
            is_announced: false,
        });
        let traced = if self.books.kernel.is_tracing() { self.books.tasks.by_pid.len() } else { 0 };
        let living = self.merger.living().max(traced);
        if living > 0 && now > aftermath.since + GRACE && !std::mem::replace(&mut aftermath.is_announced, true) {
            observer.outlived_by(living);
        }
        if living > 0 && aftermath.stop_requests == 0 && aftermath.is_announced {
            aftermath.since = now;
        }
        // A fork that failed leaves the count too high for good.
        let expects_fork = self.memory.region.header.forks_pending.load(Acquire) > 0 && now < aftermath.since + GRACE;
        living == 0 && !expects_fork && !self.books.unseen.is_expecting(now)
    }

    fn tidy(&mut self, observer: &mut impl Observer) {
        let elapsed = self.books.elapsed();
        self.books.tidy(self.merger.processes());
        self.books.unseen.review(&self.books.trust, elapsed).into_iter().for_each(|pid| self.merger.end_pid(pid));
        let writer = &self.books.writer;
        let live_bytes = self.options.records_heap.then(|| writer.live_bytes());
        let faults = self.books.kernel.is_tracing().then(|| writer.fault_count());
        observer.progress(Progress { elapsed, live_bytes, faults, file_bytes: writer.written_bytes() });
    }
}
