//! Everything that the recorder warns of in a recording. The ids, the figures and the wording are all here.

use std::fmt::{self, Display, Formatter};
use std::io::Write;
use std::path::PathBuf;

use heft_model::SourceCaveat;
use heft_trace::Writer;
use heft_wire::BlindSpot;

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
    },
    DirectAllocatorCalls {
        path: PathBuf,
        calls: Vec<String>,
    },
    /// It is worded in `heft-symbols`, since readers of a recording can find the same.
    DebugDataMissing(SourceCaveat),
    UnreadUnwindRules(PathBuf),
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

impl Warning {
    pub fn write(&self, writer: &mut Writer<impl Write>) {
        writer.add_caveat(&self.caveat());
    }

    fn caveat(&self) -> SourceCaveat {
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
            Self::LinkedAllocator { ref path, ref allocator } => {
                let text = format!(
                    "{} has {allocator} linked in: blocks that it serves without calling a shared malloc were not \
                     seen (--metric mapped shows what it took with mmap)",
                    path.display()
                );
                SourceCaveat::new("linked-allocator", text).voiding_heap()
            }
            Self::DirectAllocatorCalls { ref path, ref calls } => {
                let (path, calls) = (path.display(), calls.join(", "));
                let text = format!("{path} calls {calls} directly: blocks allocated or freed that way were not seen");
                SourceCaveat::new("direct-allocator-calls", text)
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
            Self::DeepBinding => {
                let text =
                    "a library was loaded with RTLD_DEEPBIND, and its own calls to malloc and free were not seen";
                SourceCaveat::new("deep-binding", text)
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

impl Display for Warning {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.caveat().text)
    }
}

pub fn not_attached(pid: u32, cause: &str) -> String {
    format!("the heap of process {pid} cannot be recorded: {cause}")
}
