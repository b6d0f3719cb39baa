//! `FACT` chunks: everything that is too rare to need a table of its own.

use std::time::Duration;

use heft_model::{
    Ending, FaultSource, Library, LibraryId, Patched, Process, ProcessId, Profile, Scale, SourceCaveat, Thread,
    ThreadId, Tracing,
};

use crate::bytes::{Input, Malformed, Put};

mod tag {
    pub const START: u64 = 1;
    pub const LIBRARY: u64 = 2;
    pub const LIBRARY_PROBLEM: u64 = 3;
    pub const PROCESS: u64 = 4;
    pub const COMMAND: u64 = 5;
    pub const FORK: u64 = 6;
    pub const THREAD: u64 = 7;
    pub const THREAD_NAME: u64 = 8;
    pub const WARNING: u64 = 9;
    pub const PROGRESS: u64 = 10;
    pub const END: u64 = 11;
    pub const PROCESS_END: u64 = 12;
    pub const TRACING: u64 = 13;
    pub const NO_HEAP: u64 = 14;
    pub const NO_FAULTS: u64 = 15;
    pub const EXITING: u64 = 16;
    pub const ATTACHED: u64 = 17;
    pub const DETAIL_FROM: u64 = 18;
    pub const OUT_OF_MEMORY: u64 = 19;
    pub const PROGRAM_LINK: u64 = 20;
    pub const WARNINGS_SO_FAR: u64 = 21;
    pub const PATCHED: u64 = 24;
}

/// Libraries, processes and threads are numbered in the order of their facts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    /// The first fact of a recording.
    Start {
        command: Vec<String>,
        since_epoch: Duration,
        scale: Scale,
    },
    Library {
        path: String,
        build_id: Vec<u8>,
    },
    LibraryProblem(LibraryId, String),
    Process {
        pid: u32,
        started: Duration,
    },
    /// The process runs a new program.
    Command(ProcessId, Vec<String>),
    Fork {
        child: ProcessId,
        parent: ProcessId,
    },
    Thread {
        process: ProcessId,
        tid: u32,
    },
    ThreadName(ThreadId, String),
    Warning(String),
    /// Everything up to this time is in the chunks so far.
    Progress {
        time: Duration,
        lost: u64,
    },
    ProcessEnd(ProcessId, Duration),
    /// How faults are traced, and how many have escaped so far.
    Tracing(Tracing),
    NoHeap(String),
    NoFaults(String),
    /// Its RSS has been read for the last time.
    Exiting(ProcessId),
    /// Its heap is recorded from the middle of its life.
    Attached(ProcessId),
    /// Before this time only totals are left.
    DetailFrom(Duration),
    OutOfMemory,
    /// The last fact of a whole recording.
    End(Ending),
}

impl Fact {
    pub(crate) fn encode(&self, output: &mut Vec<u8>) {
        let nanoseconds = |time: &Duration| time.as_nanos() as u64;
        let one = std::slice::from_ref;
        let mut body = Vec::new();
        let (tag, numbers, texts): (u64, &[u64], &[String]) = match self {
            Self::Start { command, since_epoch, scale } => {
                (tag::START, &[nanoseconds(since_epoch), scale.period().unwrap_or(0)], command)
            }
            Self::Library { path, build_id } => {
                body.bytes(build_id);
                (tag::LIBRARY, &[], one(path))
            }
            Self::LibraryProblem(library, problem) => (tag::LIBRARY_PROBLEM, &[library.0.into()], one(problem)),
            Self::Process { pid, started } => (tag::PROCESS, &[(*pid).into(), nanoseconds(started)], &[]),
            Self::Command(process, command) => (tag::COMMAND, &[process.0.into()], command),
            Self::Fork { child, parent } => (tag::FORK, &[child.0.into(), parent.0.into()], &[]),
            Self::Thread { process, tid } => (tag::THREAD, &[process.0.into(), (*tid).into()], &[]),
            Self::ThreadName(thread, name) => (tag::THREAD_NAME, &[thread.0.into()], one(name)),
            Self::Warning(text) => (tag::WARNING, &[], one(text)),
            Self::Progress { time, lost } => (tag::PROGRESS, &[nanoseconds(time), *lost], &[]),
            Self::End(Ending::Stopped) => (tag::END, &[0, 0], &[]),
            Self::End(Ending::Exited { status }) => (tag::END, &[1, *status as u64], &[]),
            Self::End(Ending::Killed { signal }) => (tag::END, &[2, *signal as u64], &[]),
            Self::ProcessEnd(process, time) => (tag::PROCESS_END, &[process.0.into(), nanoseconds(time)], &[]),
            &Self::Tracing(Tracing { source, sees_kernel_mode, lost, lost_callers }) => {
                (tag::TRACING, &[source as u64, sees_kernel_mode.into(), lost, lost_callers], &[])
            }
            Self::NoHeap(reason) => (tag::NO_HEAP, &[], one(reason)),
            Self::NoFaults(reason) => (tag::NO_FAULTS, &[], one(reason)),
            Self::Exiting(process) => (tag::EXITING, &[process.0.into()], &[]),
            Self::Attached(process) => (tag::ATTACHED, &[process.0.into()], &[]),
            Self::DetailFrom(time) => (tag::DETAIL_FROM, &[nanoseconds(time)], &[]),
            Self::OutOfMemory => (tag::OUT_OF_MEMORY, &[], &[]),
        };
        body.numbers(numbers);
        body.texts(texts);
        output.number(tag);
        output.bytes(&body);
    }
}

/// A warning, followed by fields that a release without typed caveats skips.
pub fn encode_caveat(caveat: &SourceCaveat, output: &mut Vec<u8>) {
    output.number(tag::WARNING);
    output.bytes(&caveat_body(caveat));
}

pub fn encode_provisional_caveats(caveats: &[SourceCaveat], output: &mut Vec<u8>) {
    let mut body = Vec::new();
    for caveat in caveats {
        body.bytes(&caveat_body(caveat));
    }
    output.number(tag::WARNINGS_SO_FAR);
    output.bytes(&body);
}

fn caveat_body(caveat: &SourceCaveat) -> Vec<u8> {
    let mut body = Vec::new();
    body.texts(std::slice::from_ref(&caveat.text));
    body.bytes(caveat.id.as_bytes());
    body.texts(caveat.remedy.as_slice());
    body.numbers(&[caveat.voids_heap.into(), caveat.figures.len() as u64]);
    for (name, value) in &caveat.figures {
        body.bytes(name.as_bytes());
        body.number(*value);
    }
    body
}

pub fn encode_program_link(program: LibraryId, link: &str, output: &mut Vec<u8>) {
    let mut body = Vec::new();
    body.number(program.0.into());
    body.texts(&[link.into()]);
    output.number(tag::PROGRAM_LINK);
    output.bytes(&body);
}

pub fn encode_patched(name: &str, path: &str, output: &mut Vec<u8>) {
    let mut body = Vec::new();
    body.bytes(name.as_bytes());
    body.texts(&[path.into()]);
    output.number(tag::PATCHED);
    output.bytes(&body);
}

fn decode_caveat(body: &mut Input<'_>) -> Result<SourceCaveat, Malformed> {
    let text = body.texts()?.concat();
    if body.is_empty() {
        return Ok(SourceCaveat::new(SourceCaveat::UNTYPED, text));
    }
    let (id, remedy, voids_heap) = (body.text()?, body.texts()?.pop(), body.number()? != 0);
    let figures = (0..body.number()?).map(|_| Ok((body.text()?, body.number()?))).collect::<Result<_, _>>()?;
    Ok(SourceCaveat { id, text, remedy, figures, voids_heap })
}

/// The recorder never has more. Each is compared with every other.
const MAX_PROVISIONAL: usize = 64;
/// A fork shows this much of its parent's arguments. Without a limit, a small file with many forks could take gigabytes.
const INHERITED_COMMAND_BYTES: usize = 4096;

/// Facts of unknown kinds, and fields after the known ones, are skipped.
pub fn decode(mut input: Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    while !input.is_empty() {
        apply(input.number()?, Input(input.bytes()?), profile)?;
    }
    Ok(())
}

/// Copies the facts that later ones do not outdate.
pub fn keep_lasting(mut input: Input<'_>, output: &mut Vec<u8>) -> Result<(), Malformed> {
    while !input.is_empty() {
        let (tag, body) = (input.number()?, input.bytes()?);
        if ![tag::PROGRESS, tag::TRACING, tag::DETAIL_FROM, tag::WARNINGS_SO_FAR].contains(&tag) {
            output.number(tag);
            output.bytes(body);
        }
    }
    Ok(())
}

fn apply(tag: u64, mut body: Input<'_>, profile: &mut Profile) -> Result<(), Malformed> {
    let Profile { run, libraries, processes, threads, .. } = profile;
    let process_count = processes.len();
    let text = |body: &mut Input<'_>| body.texts().map(|texts| texts.concat());
    match tag {
        tag::START => {
            run.started = Duration::from_nanos(body.number()?);
            run.scale = Scale::from_period(body.number()?);
            run.command = body.texts()?;
        }
        tag::LIBRARY => {
            _ = libraries.push(Library { build_id: body.bytes()?.to_vec(), path: text(&mut body)?, problem: None })
        }
        tag::LIBRARY_PROBLEM => {
            let library: LibraryId = body.id(libraries.len())?;
            libraries[library].problem = Some(text(&mut body)?);
        }
        tag::PROGRAM_LINK => {
            let program = body.id(libraries.len())?;
            profile.call_by_link(program, text(&mut body)?);
        }
        tag::PROCESS => {
            let (pid, started) = (body.small()?, Duration::from_nanos(body.number()?));
            processes.push(Process { pid, started, ..Process::default() });
        }
        tag::COMMAND => {
            let process: ProcessId = body.id(processes.len())?;
            processes[process].command = body.texts()?;
        }
        tag::FORK => {
            let (child, parent): (ProcessId, ProcessId) = (body.id(processes.len())?, body.id(processes.len())?);
            processes[child].parent = Some(parent);
            let mut room = INHERITED_COMMAND_BYTES;
            let fits = |word: &&String| room.checked_sub(word.len() + 8).map(|left| room = left).is_some();
            processes[child].command = processes[parent].command.iter().take_while(fits).cloned().collect();
        }
        tag::THREAD => {
            _ = threads.push(Thread { process: body.id(processes.len())?, tid: body.small()?, name: String::new() })
        }
        tag::THREAD_NAME => {
            let thread: ThreadId = body.id(threads.len())?;
            threads[thread].name = text(&mut body)?;
        }
        tag::WARNING => profile.add_caveat(decode_caveat(&mut body)?),
        tag::WARNINGS_SO_FAR => {
            let mut caveats = Vec::new();
            while !body.is_empty() && caveats.len() < MAX_PROVISIONAL {
                caveats.push(decode_caveat(&mut Input(body.bytes()?))?);
            }
            profile.set_provisional_caveats(caveats);
        }
        tag::PATCHED => profile.add_patched(Patched { name: body.text()?, path: text(&mut body)? }),
        tag::PROGRESS => (run.duration, run.lost) = (Duration::from_nanos(body.number()?), body.number()?),
        tag::END => {
            run.ending = Some(match (body.number()?, body.number()? as i32) {
                (1, status) => Ending::Exited { status },
                (2, signal) => Ending::Killed { signal },
                _ => Ending::Stopped,
            });
        }
        tag::PROCESS_END => {
            let process: ProcessId = body.id(processes.len())?;
            processes[process].ended = Some(Duration::from_nanos(body.number()?));
        }
        tag::TRACING => {
            let [source, sees_kernel_mode, lost, lost_callers] = body.numbers()?;
            let source = if source == FaultSource::Ebpf as u64 { FaultSource::Ebpf } else { FaultSource::Perf };
            run.tracing = Some(Tracing { source, sees_kernel_mode: sees_kernel_mode != 0, lost, lost_callers });
        }
        tag::NO_HEAP => run.why_no_heap = Some(text(&mut body)?),
        tag::NO_FAULTS => run.why_no_faults = Some(text(&mut body)?),
        tag::EXITING => processes[body.id::<ProcessId>(process_count)?].has_last_rss = true,
        tag::ATTACHED => processes[body.id::<ProcessId>(process_count)?].was_attached = true,
        tag::DETAIL_FROM => run.detail_from = Duration::from_nanos(body.number()?),
        tag::OUT_OF_MEMORY => run.was_out_of_memory = true,
        _ => {}
    }
    Ok(())
}
