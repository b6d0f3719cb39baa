//! Everything that the recorder warns of in a recording. The ids, the figures and the wording are all here.

use std::fmt::{self, Display, Formatter};
use std::io::Write;
use std::path::PathBuf;

use heft_trace::{Fact, Writer};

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
    NoAllocations,
    LinkedAllocator {
        path: PathBuf,
        allocator: String,
    },
    DirectAllocatorCalls {
        path: PathBuf,
        calls: Vec<String>,
    },
    DeepBinding,
    UnseenFrees(u64),
    LostInHandlers(u64),
    LostWithoutBuffer(u64),
    LostKernelRecords(u64),
    BufferOverwritten,
    JitMapRejected {
        name: String,
        problem: &'static str,
    },
}

impl Warning {
    pub fn write(&self, writer: &mut Writer<impl Write>) {
        writer.add_fact(&Fact::Warning(self.to_string()));
    }
}

pub fn not_attached(pid: u32, cause: &str) -> String {
    format!("the heap of process {pid} cannot be recorded: {cause}")
}

impl Display for Warning {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::ProgramNotSeen { program, why, runs } => {
                write!(out, "{} {why}; its heap was not seen", program.display())?;
                if *runs > 1 { write!(out, " ({runs} runs)") } else { Ok(()) }
            }
            Self::MoreProgramsNotSeen(count) => write!(out, "the heaps of {count} more programs were not seen"),
            Self::NotAttached(refusals) => {
                out.write_str(&Vec::from_iter(refusals.iter().map(|(pid, cause)| not_attached(*pid, cause))).join("\n"))
            }
            Self::NoAllocations => out
                .write_str("no call to malloc was seen: the program allocates nothing, or has an allocator of its own"),
            Self::LinkedAllocator { path, allocator } => write!(
                out,
                "{} has {allocator} linked in: blocks that it serves without calling a shared malloc were not seen \
                 (--metric mapped shows what it took with mmap)",
                path.display()
            ),
            Self::DirectAllocatorCalls { path, calls } => write!(
                out,
                "{} calls {} directly: blocks allocated or freed that way were not seen",
                path.display(),
                calls.join(", ")
            ),
            Self::DeepBinding => out.write_str(
                "a library was loaded with RTLD_DEEPBIND, and its own calls to malloc and free were not seen",
            ),
            Self::UnseenFrees(blocks) => {
                write!(
                    out,
                    "{blocks} blocks were freed in a way that heft does not see, so live figures may be too high"
                )
            }
            Self::LostInHandlers(events) => {
                write!(out, "{events} events were lost: signal handlers allocated while their threads were recording")
            }
            Self::LostWithoutBuffer(events) => {
                write!(out, "{events} events were lost: there were too many threads for the buffer; raise --buffer")
            }
            Self::LostKernelRecords(records) => write!(
                out,
                "{records} records of mappings and processes were lost, so some faults may have the wrong file or kind"
            ),
            Self::BufferOverwritten => {
                out.write_str("the recording stops early, because the program overwrote heft's buffer")
            }
            Self::JitMapRejected { name, problem } => {
                write!(out, "/tmp/{name} was not used to name generated code: {problem}")
            }
        }
    }
}
