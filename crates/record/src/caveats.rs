//! Everything that the recorder warns of in a recording. The ids, the figures and the wording are all here.

use std::fmt::{self, Display, Formatter};
use std::io::Write;
use std::path::PathBuf;

use heft_model::SourceCaveat;
use heft_patch::Refusal;
use heft_python::{NEWEST, OLDEST};
use heft_trace::Writer;
use heft_wire::BlindSpot;
use heft_wire::patch::Outcome;
use heft_wire::python::NoFrames;

const MAX_LISTED_PIDS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    /// A program was run and never connected. `why` follows its name in a sentence.
    ProgramNotSeen {
        program: PathBuf,
        why: String,
        runs: u64,
    },
    /// Beyond those that are named.
    MoreProgramsNotSeen(u64),
    /// Some of the processes could not be attached to, for these reasons.
    NotAttached(Vec<(u32, String)>),
    /// They were already running under the processes that heft attached to.
    ChildrenLeftOut(Vec<u32>),
    NoAllocations,
    LinkedAllocator {
        path: PathBuf,
        allocator: String,
        why: Unpatched,
    },
    HooksNotApplied {
        path: PathBuf,
        functions: String,
        why: Unpatched,
    },
    HooksUnused(String),
    HeapDestroyed,
    /// Of an allocator that is patched.
    MissedFrees(u64),
    MissedPieceFrees(u64),
    DirectAllocatorCalls {
        path: PathBuf,
        calls: Vec<String>,
    },
    /// It is worded in `heft-symbols`, since readers of a recording can find the same.
    DebugDataMissing(SourceCaveat),
    UnreadUnwindRules(PathBuf),
    /// With the minor version, or 0 for one before 3.9.
    NoPythonFrames {
        cause: NoFrames,
        minor: u8,
    },
    PythonNotExported,
    FreeThreadedAttached,
    DeepBinding,
    UnseenFrees(u64),
    LostInHandlers(u64),
    LostWithoutBuffer(u64),
    BlindSpot(BlindSpot),
    LostKernelRecords(u64),
    BufferOverwritten,
    JitMapRejected {
        name: String,
        problem: &'static str,
    },
    /// The name of the file.
    JitDumpCutShort(String),
}

/// Why an allocator was not patched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unpatched {
    TurnedOff,
    Attached,
    NoSymbols,
    /// heft does not know its entries.
    Unknown,
    /// It is a sanitizer's or Go's.
    Unsupported,
    /// Its library ran without calling heft first.
    NotAsked,
    Refused(Refusal),
    Failed(Outcome),
}

const BY_TOUCHER: &str = "--metric resident --by toucher still shows who holds the memory";

impl Unpatched {
    /// Adds the reason and the remedy.
    fn explain(&self, caveat: SourceCaveat) -> SourceCaveat {
        let failed = |reason: &str, remedy| (format!("heft could not patch it, because {reason}"), remedy);
        let (reason, remedy) = match self {
            Self::Unsupported => return caveat.with_remedy(BY_TOUCHER),
            Self::TurnedOff => ("patching was turned off".into(), "leave out --no-patch"),
            Self::Attached => {
                ("a running process cannot be patched safely".into(), "start it with heft record -- COMMAND")
            }
            Self::NoSymbols => {
                failed("its entries have no symbols", "do not strip it, or give its debug file with --debug-dir")
            }
            Self::Unknown => {
                ("heft does not know its entries".into(), "name them, as in --hook 'malloc(size)' --hook 'free(block)'")
            }
            Self::NotAsked => {
                failed("its file could not be read, or its code ran before heft learnt of it", BY_TOUCHER)
            }
            Self::Refused(refusal @ Refusal::Inlined { .. }) => {
                failed(&refusal.to_string(), "build the allocator by itself, without link-time optimisation")
            }
            Self::Refused(refusal) => failed(&refusal.to_string(), BY_TOUCHER),
            Self::Failed(Outcome::NotWritable) => failed(
                "the process may not change its code",
                "run it without MemoryDenyWriteExecute, or the like in SELinux or seccomp",
            ),
            Self::Failed(Outcome::CodeDiffers) => failed("a debugger or another tool had changed its code", BY_TOUCHER),
            Self::Failed(Outcome::NoRoom) => failed("no memory could be mapped near it", BY_TOUCHER),
            Self::Failed(Outcome::ThreadsRunning) => failed("threads had started before heft", BY_TOUCHER),
            Self::Failed(Outcome::ShadowStack) => failed("the process has a shadow stack", "run it without one"),
            Self::Failed(Outcome::PlansUnreadable | Outcome::Applied | Outcome::Refused) => {
                failed("the process could no longer reach the recorder's files", BY_TOUCHER)
            }
        };
        SourceCaveat { text: format!("{}: {reason}", caveat.text), ..caveat }.with_remedy(remedy)
    }
}

impl Warning {
    pub fn write(&self, writer: &mut Writer<impl Write>) {
        writer.add_caveat(&self.caveat());
    }

    pub fn caveat(&self) -> SourceCaveat {
        match *self {
            Self::ProgramNotSeen { ref program, ref why, runs } => {
                let times = if runs > 1 { format!(" ({runs} runs)") } else { String::new() };
                let text = format!("{} {why}; its heap was not seen{times}", program.display());
                SourceCaveat::new("program-not-seen", text).with_figure("runs", runs).voiding_heap()
            }
            Self::MoreProgramsNotSeen(programs) => {
                let text = format!("the heaps of {programs} more programs were not seen");
                SourceCaveat::new("program-not-seen", text).with_figure("programs", programs).voiding_heap()
            }
            Self::NotAttached(ref refusals) => {
                let text = Vec::from_iter(refusals.iter().map(|(pid, cause)| not_attached(*pid, cause))).join("\n");
                SourceCaveat::new("not-attached", text).with_figure("processes", refusals.len() as u64).voiding_heap()
            }
            Self::ChildrenLeftOut(ref pids) => {
                let mut listed = Vec::from_iter(pids.iter().take(MAX_LISTED_PIDS).map(u32::to_string)).join(", ");
                listed += if pids.len() > MAX_LISTED_PIDS { " and more" } else { "" };
                let text = match pids.len() {
                    1 => format!("a child process that was already running was not followed (pid {listed})"),
                    count => {
                        format!("{count} child processes that were already running were not followed (pids {listed})")
                    }
                };
                let caveat = SourceCaveat::new("children-left-out", text).with_remedy("record with --children");
                caveat.with_figure("processes", pids.len() as u64).voiding_heap()
            }
            Self::NoAllocations => {
                let text = "no call to malloc was seen: the program allocates nothing, or has an allocator of its own";
                SourceCaveat::new("no-allocations", text)
            }
            Self::LinkedAllocator { ref path, ref allocator, ref why } => {
                let text = format!("{} has {allocator} linked in, and its blocks were not seen", path.display());
                why.explain(SourceCaveat::new("linked-allocator", text)).voiding_heap()
            }
            Self::HooksNotApplied { ref path, ref functions, ref why } => {
                let text = format!("calls of {functions} in {} were not seen", path.display());
                why.explain(SourceCaveat::new("hooks-not-applied", text)).voiding_heap()
            }
            Self::HooksUnused(ref functions) => {
                let text = format!("--hook had no effect on {functions}, which no recorded process loaded");
                SourceCaveat::new("hooks-unused", text)
            }
            Self::HeapDestroyed => {
                let text = "mi_heap_destroy freed blocks without naming them, so they still count as live";
                SourceCaveat::new("missed-frees", text).with_remedy(BY_TOUCHER).voiding_heap()
            }
            Self::MissedFrees(blocks) => {
                let text = format!(
                    "at least {blocks} blocks were freed past heft's patches, as by an inlined free or an arena's reset, \
                     so live figures are too high"
                );
                SourceCaveat::new("missed-frees", text)
                    .with_figure("blocks", blocks)
                    .with_remedy(BY_TOUCHER)
                    .voiding_heap()
            }
            Self::MissedPieceFrees(pieces) => {
                let text = format!("a pool reused {pieces} pieces that no hooked function had freed");
                let caveat = SourceCaveat::new("missed-frees", text).with_figure("blocks", pieces);
                caveat
                    .with_remedy("give --hook for every function that frees a piece or empties an arena")
                    .voiding_heap()
            }
            Self::DirectAllocatorCalls { ref path, ref calls } => {
                let (path, calls) = (path.display(), calls.join(", "));
                let text = format!("{path} calls {calls} directly: blocks allocated or freed that way were not seen");
                SourceCaveat::new("direct-allocator-calls", text).voiding_heap()
            }
            Self::DebugDataMissing(ref caveat) => caveat.clone(),
            Self::UnreadUnwindRules(ref path) => {
                let text = format!(
                    "stacks through {} lack callers: its unwind rules are only in .debug_frame, which heft does not read \
                     if it is compressed or in a separate debug file, or after attaching",
                    path.display()
                );
                SourceCaveat::new("unread-unwind-rules", text)
                    .with_remedy("build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer")
            }
            Self::NoPythonFrames { cause, minor } => {
                let python = if minor == 0 { "an older Python".into() } else { format!("Python 3.{minor}") };
                no_python_frames(&match cause {
                    NoFrames::UnknownVersion => {
                        format!("heft reads those of CPython 3.{OLDEST} to 3.{NEWEST}, and this is {python}")
                    }
                    NoFrames::UnknownBuild => {
                        format!("this {python} is a pre-release, or was built with other layouts")
                    }
                    NoFrames::NoState => format!("heft could not find where this {python} keeps a thread's state"),
                    NoFrames::SecondInterpreter => format!("a process loaded {python} beside another Python"),
                })
            }
            Self::PythonNotExported => {
                no_python_frames("the program has Python linked in, and does not export its symbols")
                    .with_remedy("link it with -rdynamic")
            }
            Self::FreeThreadedAttached => {
                let text = "a free-threaded Python keeps its objects in a heap of its own, and those were not seen";
                Unpatched::Attached.explain(SourceCaveat::new("linked-allocator", text)).voiding_heap()
            }
            Self::DeepBinding => {
                let text =
                    "a library was loaded with RTLD_DEEPBIND, and its own calls to malloc and free were not seen";
                SourceCaveat::new("deep-binding", text).voiding_heap()
            }
            Self::UnseenFrees(blocks) => {
                let text = format!(
                    "{blocks} blocks were freed in a way that heft does not see, so live figures may be too high"
                );
                SourceCaveat::new("unseen-frees", text).with_figure("blocks", blocks)
            }
            Self::LostInHandlers(events) => {
                let text =
                    format!("{events} events were lost: signal handlers allocated while their threads were recording");
                SourceCaveat::new("lost-in-handlers", text).with_figure("events", events)
            }
            Self::LostWithoutBuffer(events) => {
                let text = format!("{events} events were lost: there were too many threads for the buffer");
                SourceCaveat::new("too-many-threads", text).with_figure("events", events).with_remedy("raise --buffer")
            }
            Self::BlindSpot(BlindSpot::ClockForbidden) => {
                let text = "the heap of a process was not seen after it forbade reading the clock, as seccomp's strict \
                            mode does";
                SourceCaveat::new("clock-forbidden", text).voiding_heap()
            }
            Self::BlindSpot(BlindSpot::SeccompLostEvents) => {
                let text = "events were lost: a seccomp filter forbids heft to map memory or to identify a child";
                SourceCaveat::new("seccomp-lost-events", text).with_remedy("allow mmap and getpid").voiding_heap()
            }
            Self::BlindSpot(BlindSpot::SeccompCutStacks) => {
                let text = "stacks are cut short: a seccomp filter forbids heft to check that stack memory is readable";
                SourceCaveat::new("seccomp-cut-stacks", text).with_remedy("allow rt_sigprocmask or futex")
            }
            Self::BlindSpot(BlindSpot::SeccompHidesChildren) => {
                let text = "a process's seccomp filter keeps the programs that it runs, if any, from reaching heft";
                SourceCaveat::new("seccomp-hides-children", text)
                    .with_remedy("allow readlinkat, lseek, madvise, mmap and openat for writing")
            }
            Self::LostKernelRecords(records) => {
                let text = format!(
                    "{records} records of mappings and processes were lost, so some faults may have the wrong file or \
                     kind"
                );
                SourceCaveat::new("lost-kernel-records", text).with_figure("records", records)
            }
            Self::BufferOverwritten => {
                let text = "the recording stops early, because the program overwrote heft's buffer";
                SourceCaveat::new("buffer-overwritten", text).voiding_heap()
            }
            Self::JitMapRejected { ref name, problem } => {
                let text = format!("{name} was not used to name generated code: {problem}");
                SourceCaveat::new("jit-map-rejected", text)
            }
            Self::JitDumpCutShort(ref name) => {
                let text = format!(
                    "{name} is cut short or damaged, so later code has no name, or that of the code that it replaced"
                );
                SourceCaveat::new("jit-dump-cut-short", text)
                    .with_remedy("let the program exit, or have it write a map too, as by node --perf-basic-prof")
            }
        }
    }
}

fn no_python_frames(reason: &str) -> SourceCaveat {
    SourceCaveat::new("no-python-frames", format!("stacks lack Python's frames: {reason}"))
}

impl Display for Warning {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.caveat().text)
    }
}

pub fn not_attached(pid: u32, cause: &str) -> String {
    format!("the heap of process {pid} cannot be recorded: {cause}")
}
