//! The recorder's parts, and the loop that runs them until there is nothing left to record.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use heft_faults::{Target, Tracer};
use heft_model::Scale;
use heft_procfs::maps;
use heft_trace::{Fact, Writer};
use heft_wire::{MIN_BYTES, Settings};

use crate::caveats::{Unpatched, Warning, not_attached};
use crate::error::failed_to;
use crate::launch::{Supervisor, is_init, reduced_buffer};
use crate::output::Output;
use crate::shared::{Consumer, Merger, SharedMemory, Stop, Timebase, is_gone, publish_wall_clock_lead};
use crate::tracker::{Kernel, Planner, Tracker, Trust};
use crate::{Error, Observer, Options, Patching, Progress, Python, Scanning, Subject, attach, descendants};

/// About half a second of the busiest program's records. Only the part that is used takes memory.
const DEFAULT_BUFFER: usize = 64 << 20;
/// The pause after a round with work. Records wait in the buffer meanwhile, and are read in bulk.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
/// Each round without work makes the pause a quarter longer, up to this.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// How often files and memory that are no longer needed are let go, and progress is shown.
const TIDY_INTERVAL: Duration = Duration::from_millis(200);
/// A recorder that is killed loses no more than this.
pub const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
/// How long, after the command's end, to wait for a fork to show itself or for a signal to end the rest.
const GRACE: Duration = Duration::from_secs(1);

pub struct Recorder {
    pub memory: SharedMemory,
    pub merger: Merger<Tracker>,
    pub tracker: Tracker,
    pub options: Options,
    /// The processes that outlast the recording have yet to be scanned.
    scans_at_end: bool,
}

/// When the command ended, and how many signals had asked for the end by then.
#[derive(Clone, Copy)]
struct Aftermath {
    since: Duration,
    stop_requests: usize,
    /// What the command has left gets only [`GRACE`]: a signal has asked for the end, or heft is a container's first
    /// process, and without it the container would have ended with the command.
    is_last_wait: bool,
    is_announced: bool,
}

/// Returns the processes that refused, each with the cause, if the recording can go on without their heaps.
fn attach_all(
    pids: &BTreeSet<u32>,
    given: &[u32],
    memory: &SharedMemory,
    options: &Options,
    why_no_faults: Option<&String>,
) -> Result<Vec<(u32, String)>, Error> {
    let refusal = |&pid: &u32| Some((pid, attach::attach(pid, memory, options.ignores_seccomp).err()?.to_string()));
    // Children come and go, and one that refuses is no reason to give up on the rest.
    let matters = |(pid, _): &(u32, String)| given.contains(pid) || !is_gone(*pid);
    let refusals: Vec<(u32, String)> = pids.iter().filter_map(refusal).filter(matters).collect();
    let text = Warning::NotAttached(refusals.clone()).to_string();
    match why_no_faults {
        _ if refusals.is_empty() => Ok(refusals),
        _ if options.needs_heap && refusals.iter().any(|(pid, _)| given.contains(pid)) => {
            Err(Error::CannotAttach(text))
        }
        Some(cause) if refusals.len() == pids.len() => {
            Err(Error::CannotAttach(format!("{text}\nNor can page faults be traced: {cause}")))
        }
        _ => Ok(refusals),
    }
}

/// The processes under `pids`, apart from those that have been forked since the attach, and so have the buffer.
fn left_out(pids: &[u32], memory: &SharedMemory) -> Vec<u32> {
    if pids.is_empty() {
        return Vec::new();
    }
    let has_buffer = |pid| maps::read(pid).iter().any(|region| region.path.to_string_lossy().contains(&memory.name));
    descendants::of(pids).into_iter().filter(|&pid| !has_buffer(pid) && !is_gone(pid)).collect()
}

impl Recorder {
    pub fn new(
        mut options: Options,
        target: &Target,
        patching: Patching,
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
        let bytes = options.buffer_bytes.or_else(|| reduced_buffer(DEFAULT_BUFFER)).unwrap_or(DEFAULT_BUFFER);
        let bytes = if options.records_heap { bytes } else { MIN_BYTES };
        let memory = SharedMemory::create(bytes, settings).map_err(failed_to("make the shared buffer"))?;
        let is_of_programs = matches!(options.subject, Subject::Command(_) | Subject::Processes(_));
        memory.region.header.set_takes_snapshots(is_of_programs && options.records_heap && options.faults.is_some());
        let python = if options.max_depth == 0 { Python::Off } else { patching.python };
        memory.region.header.python.store(python as u32, Relaxed);
        let merger = Merger::new(memory.region).map_err(failed_to("watch processes"))?;
        let mut writer = Writer::new(output, options.subject.words(), Scale::from_period(settings.sample_period))
            .map_err(failed_to("start the recorder"))?;
        let running = if let Target::Processes(pids) = target { pids.clone() } else { Vec::new() };
        let why_no_heap = match &options.subject {
            Subject::Cgroup(_) | Subject::All => Some("--all and --cgroup record only faults".into()),
            _ if !options.records_heap => Some("it was recorded with --only faults".into()),
            Subject::Command(_) => None,
            Subject::Processes(given) => {
                let pids = BTreeSet::from_iter(running.iter().copied());
                let refusals = attach_all(&pids, given, &memory, &options, tracer.as_ref().err())?;
                notes.extend(refusals.iter().map(|(pid, cause)| not_attached(*pid, cause)));
                let (count, warning) = (refusals.len(), Warning::NotAttached(refusals));
                if (1..pids.len()).contains(&count) {
                    warning.write(&mut writer);
                }
                (count == pids.len()).then(|| warning.to_string())
            }
        };
        let left_out = left_out(&running, &memory);
        if !left_out.is_empty() {
            let warning = Warning::ChildrenLeftOut(left_out);
            notes.push(warning.to_string());
            warning.write(&mut writer);
        }
        if let Some(reason) = why_no_heap {
            options.records_heap = false;
            writer.add_fact(&Fact::NoHeap(reason));
        }
        if let Err(reason) = &tracer {
            writer.add_fact(&Fact::NoFaults(reason.clone()));
        }
        let trust = Trust::new(memory.name.clone(), matches!(options.subject, Subject::Command(_)));
        let planner = match options.subject {
            Subject::Command(_) if patching.is_on => {
                Ok(Planner::new(memory.region.header, memory.plans.clone(), patching.hooks, options.lookup.clone()))
            }
            Subject::Command(_) => Err(Unpatched::TurnedOff),
            _ => Err(Unpatched::Attached),
        };
        let tracker = Tracker::new(writer, memory.region, timebase, Kernel::new(tracer.ok()), trust, &options, planner)
            .map_err(failed_to("start the recorder"))?;
        Ok(Self { memory, merger, tracker, options, scans_at_end: false })
    }

    /// To be called before the command starts.
    pub fn plan_scans(&mut self, Scanning { at_end, mut times }: Scanning) {
        times.sort_unstable_by(|one, other| other.cmp(one));
        (self.scans_at_end, self.tracker.scans.times) = (at_end, times);
        self.memory.region.header.scans_at_exit.store(at_end.into(), Relaxed);
    }

    /// Whether the recording can end now. A scan needs the merge, so it goes on while one is under way.
    fn has_finished_scans(&mut self) -> bool {
        if std::mem::take(&mut self.scans_at_end) {
            self.memory.region.header.scans_at_exit.store(0, Relaxed);
            self.tracker.scan_running(&[], None);
        }
        !self.tracker.scans.is_busy()
    }

    pub fn run(&mut self, command: &mut Supervisor, observer: &mut dyn Observer) -> Result<Result<(), Stop>, Error> {
        let (mut pause, mut tidied, mut flushed) = (SHORTEST_PAUSE, Duration::ZERO, Duration::ZERO);
        let mut aftermath = None;
        loop {
            let doorbell = self.memory.doorbell();
            publish_wall_clock_lead(self.memory.region.header);
            command.attend(|| observer.suspending())?;
            // This is decided before the round, so that the round reads every record of a process that was seen to end.
            let is_settled = command.ending().is_some() && self.is_settled(command, &mut aftermath, observer);
            let is_detached = match &self.options.subject {
                Subject::Command(_) => false,
                Subject::Processes(pids) if pids.iter().all(|&pid| is_gone(pid)) => true,
                _ => command.stop_requests() > 0,
            };
            let is_busy = match self.merger.round(&mut self.tracker) {
                Ok(is_busy) => is_busy,
                Err(stop) => return Ok(Err(stop)),
            };
            let now = self.tracker.elapsed();
            let is_interrupted = aftermath.is_some_and(|aftermath: Aftermath| {
                command.stop_requests() > aftermath.stop_requests
                    || (aftermath.is_last_wait && now > aftermath.since + GRACE)
            });
            self.tracker.watch_memory();
            if let Err(cause) = self.tracker.attend_to_scans() {
                return Ok(Err(Stop::Output(cause)));
            }
            let is_over = is_interrupted || self.options.duration.is_some_and(|duration| now >= duration);
            if (is_settled && !is_busy) || (is_detached && self.has_finished_scans()) {
                return Ok(Ok(()));
            } else if is_over && self.has_finished_scans() {
                self.tracker.unseen.excuse_recent(now);
                return Ok(Ok(()));
            }

            if now >= tidied + TIDY_INTERVAL {
                tidied = now;
                self.tidy(observer);
            }
            let replaces_old_file =
                !self.tracker.writer.output().is_written() && self.tracker.processes.has_seen_records();
            let is_due = replaces_old_file || now >= flushed + FLUSH_INTERVAL;
            flushed = if is_due { now } else { flushed };
            if let Err(cause) =
                self.tracker.flush_if_full().and_then(|()| if is_due { self.tracker.flush() } else { Ok(()) })
            {
                return Ok(Err(Stop::Output(cause)));
            }
            pause = if is_busy { SHORTEST_PAUSE } else { LONGEST_PAUSE.min(pause * 5 / 4) };
            if !is_settled && !self.merger.has_backlog() {
                let deadlines = self.options.duration.iter().chain(self.tracker.scans.times.last());
                self.memory
                    .sleep(doorbell, deadlines.filter_map(|time| time.checked_sub(now)).fold(pause, Duration::min));
            }
        }
    }

    /// Whether, with the command gone, nothing that it started is left or about to show itself.
    fn is_settled(&self, command: &Supervisor, aftermath: &mut Option<Aftermath>, observer: &mut dyn Observer) -> bool {
        let now = self.tracker.elapsed();
        let aftermath = aftermath.get_or_insert(Aftermath {
            since: now,
            stop_requests: command.stop_requests(),
            is_last_wait: command.stop_requests() > 0 || is_init(),
            is_announced: false,
        });
        let traced = if self.tracker.kernel.is_tracing() { self.tracker.processes.iter().len() } else { 0 };
        let living = self.merger.living().max(traced);
        let is_outlived = living > 0 && now > aftermath.since + GRACE && !is_init();
        if is_outlived && !std::mem::replace(&mut aftermath.is_announced, true) {
            observer.outlived_by(living);
        }
        if living > 0 && !aftermath.is_last_wait && aftermath.is_announced {
            aftermath.since = now;
        }
        // A fork that failed leaves the count too high for good.
        let expects_fork = self.memory.region.header.forks_pending.load(Acquire) > 0 && now < aftermath.since + GRACE;
        living == 0 && !expects_fork && !self.tracker.unseen.is_expecting(now)
    }

    fn tidy(&mut self, observer: &mut dyn Observer) {
        let elapsed = self.tracker.elapsed();
        self.tracker.tidy();
        for pid in self.tracker.unseen.review(&self.tracker.processes.trust, elapsed) {
            self.merger.end_pid(pid);
        }
        let writer = &self.tracker.writer;
        let live_bytes = self.options.records_heap.then(|| writer.live_bytes());
        let faults = self.tracker.kernel.is_tracing().then(|| writer.fault_count());
        observer.progress(Progress { elapsed, live_bytes, faults, file_bytes: writer.written_bytes() });
    }
}
