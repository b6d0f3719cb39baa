//! The sentence, the remedy and the named figures of each cause.

use std::time::Duration;

use heft_model::{Ending, FaultSource};
use heft_query::{Cause, Figure, Naming, Unseen};
use serde_json::{Map, Value};

use super::gap_words;
use crate::units;

pub const CUT_SHORT: &str = "the recording is cut short or still being written";

pub(super) struct Words {
    pub text: String,
    pub remedy: Option<String>,
    pub figures: Map<String, Value>,
}

impl Words {
    fn new(problem: impl Into<String>) -> Self {
        Self { text: problem.into(), remedy: None, figures: Map::new() }
    }

    fn remedy(self, remedy: &str) -> Self {
        Self { text: format!("{}; {remedy}", self.text), remedy: Some(remedy.into()), ..self }
    }

    fn figure(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.figures.insert(name.into(), value.into());
        self
    }

    fn seconds(self, time: Duration) -> Self {
        self.figure("seconds", time.as_secs_f64())
    }
}

pub(super) fn words(cause: &Cause) -> Words {
    let whose = |is_of_base: bool| if is_of_base { "the base's" } else { "the" };
    match *cause {
        Cause::Source(ref caveat) => Words {
            text: caveat.text.clone(),
            remedy: caveat.remedy.clone(),
            figures: caveat.figures.iter().map(|(name, value)| (name.clone(), (*value).into())).collect(),
        },
        Cause::CutShort { read_up_to: None } => Words::new(CUT_SHORT),
        Cause::CutShort { read_up_to: Some(time) } => {
            Words::new(format!("{CUT_SHORT}; it is read up to {:.3} s", time.as_secs_f64())).seconds(time)
        }
        Cause::DetailDropped { before } => Words::new(format!(
            "to stay within --max-size, only totals and the overall peaks are left of the time before {:.3} s; events \
             and percentiles start there",
            before.as_secs_f64()
        ))
        .seconds(before),
        Cause::Imported { ref origin } => Words::new(origin),
        Cause::NotScanned { count, ref failure } => {
            let processes = units::counted(count as i64, "process was", "processes were");
            let cause = failure.as_deref().unwrap_or("one that is killed, or that ends between two scans, has no scan");
            let which = if count > 1 && failure.is_some() { ". For one of them" } else { "" };
            Words::new(format!("{processes} not scanned{which}: {cause}")).figure("processes", count)
        }
        Cause::ScanHadUnknownBlocks => Words::new(
            "heft did not know every block, as after an attach or lost events, so all of the heap counted as a root: what \
             is called leaked is, but other leaks may be hidden",
        )
        .remedy("start the program under `heft record --scan`"),
        Cause::ScanUnread { bytes } => Words::new(format!(
            "{} of memory could not be read, so blocks that only it points to seem leaked",
            units::bytes(bytes as i64)
        ))
        .figure("bytes", bytes),
        Cause::NearestScan { wanted, time } => {
            Words::new(format!("the nearest scan to {} was taken at {}", units::time(wanted), units::time(time))).seconds(time)
        }
        Cause::ScanBeforeEnd { time } => {
            Words::new(format!("a process ran on after its last scan, at {}, and was not scanned as it ended", units::time(time)))
                .remedy("--scan does that, unless the process is killed")
                .seconds(time)
        }
        Cause::Attached => {
            Words::new("heft attached to a running process, so blocks from before the attach are not counted")
        }

        Cause::MemoryUnseen { bytes, ref source } => memory_unseen(bytes, source),

        Cause::PythonArenas { bytes } => Words::new(format!(
            "up to {} were in Python's arenas for small objects, which are not in the heap's figures; in others, a whole \
             arena goes to the line that needed it first",
            units::bytes(bytes as i64)
        ))
        .remedy(SEE_OBJECTS)
        .figure("bytes", bytes),
        Cause::PythonInferred { percent } => Words::new(format!(
            "{percent}% of this is from threads without Python frames, and is charged to the Python line that was waiting \
             for them; their stacks have the frame [inferred]"
        ))
        .figure("percent", u64::from(percent)),
        Cause::FaultsWithoutPython { has_heap } => Words::new(format!(
            "the stacks of faults lack Python's frames, which can be read safely only {}",
            if has_heap { "with eBPF" } else { "with eBPF, and while the heap is recorded too" }
        ))
        .remedy(if has_heap { "record under sudo, or see who allocated the pages with --by owner" } else { "record both" }),

        Cause::Sampled { period } => {
            Words::new(format!("these are estimates, sampled every {}", units::bytes(period as i64)))
                .figure("period", period)
        }
        Cause::FewSamples { figure, samples } => few_samples(figure, samples),

        Cause::FaultsLost { count, source } => {
            let other_cause = if source == FaultSource::Ebpf { " or the kernel skipped them" } else { "" };
            buffer_was_full(count, "were lost", other_cause, source)
        }
        Cause::FaultCallersLost { count, source } => buffer_was_full(count, "lost their callers", "", source),
        Cause::CallersInferred { percent } => Words::new(format!(
            "for {percent}% of this the kernel copied too little of the stack, so the outer callers are those of the \
             thread's last whole stack; these start with [inferred callers]"
        ))
        .remedy("record under sudo, or raise --stack-sample")
        .figure("percent", u64::from(percent)),
        Cause::PerfFaults { sees_kernel_mode } => Words::new(format!(
            "faults were traced with perf events, not eBPF: zero-page reads as zero-fill, a write to the zero page as \
             copy-on-write, a first write to a private file page as a cache hit; sizes leave out fault-around{}",
            if sees_kernel_mode { "" } else { ", and faults inside system calls are not seen" }
        )),
        Cause::OwnersWithoutHeap { ref reason } => {
            Words::new(format!("faults on the heap have no owners, because the recording holds no heap: {reason}"))
        }
        Cause::OwnersSampled => Words::new("only sampled blocks own their faults, and the rest are [unknown]")
            .remedy("record without --sample"),

        Cause::ProcessesSummed { count, has_pss } => {
            Words::new(format!("this is the sum over {count} processes, so pages that they share count more than once"))
                .remedy(match has_pss {
                    true => "use --metric pss, or choose one with --pid",
                    false => "choose one with --pid, or record again for `pss`, which heft 0.1.0 did not record",
                })
                .figure("processes", count)
        }
        Cause::ProcessesWithoutSnapshot { count } => {
            let processes = units::counted(count as i64, "process is", "processes are");
            Words::new(format!("{processes} left out for want of a snapshot, being brief or closed to heft"))
                .figure("processes", count)
        }
        Cause::ResidentEstimated { age } if age.is_zero() => Words::new(
            "this is an estimate, from the last reading of the page tables and the faults and releases since",
        )
        .seconds(age),
        Cause::ResidentEstimated { age } => Words::new(format!(
            "this is an estimate, from a snapshot {} ms away and what is known of the time between",
            age.as_millis()
        ))
        .seconds(age),
        Cause::SnapshotOutsideRange { time } => {
            Words::new(format!("the snapshot that this rests on is from {}, outside the range", units::time(time)))
                .seconds(time)
        }
        Cause::PeakMissed { rss } => Words::new(format!(
            "this is not the true peak: between snapshots, a process's RSS reached {}",
            units::bytes(rss as i64)
        ))
        .figure("bytes", rss),
        Cause::MomentUnseen { bytes } => Words::new(format!(
            "no snapshot describes that moment: the total is the kernel's, but who held {} is not known",
            units::bytes(bytes as i64)
        ))
        .remedy("ask for the peak, or for a moment at which RSS was level")
        .figure("bytes", bytes),
        Cause::MomentOutsideRange => Words::new("--at is outside the range that --from and --to give"),
        Cause::TrendDropped { before } => Words::new(format!(
            "--max-size has left too little of the time before {:.3} s to show what grew then",
            before.as_secs_f64()
        ))
        .remedy("record with a larger --max-size")
        .seconds(before),
        Cause::Skimmed { read, all } => Words::new(format!(
            "to answer quickly, {} of {} events were read: totals are exact, while sizes, lifetimes, growing buffers and \
             brief peaks are estimates",
            units::count(read as i64),
            units::count(all as i64)
        ))
        .remedy("to have all events read, select a shorter time, or in the terminal give --every-event")
        .figure("read", read)
        .figure("events", all),
        Cause::RssGrowthUnseen { bytes } => Words::new(format!(
            "RSS grew by {} in that time, and there are too few snapshots to say where",
            units::bytes(bytes as i64)
        ))
        .remedy("record for longer, and without --only")
        .figure("bytes", bytes),
        Cause::SnapshotAge { age } => {
            Words::new(format!("the snapshot shown was taken {} ms from that moment", age.as_millis())).seconds(age)
        }

        Cause::UnusableLibrary { ref path, ref problem } => {
            Words::new(format!("{path} is shown as offsets: {problem}"))
        }
        Cause::NoSymbols { ref library } => {
            Words::new(format!("{} lacks symbols ({}), so some frames are offsets", library.path, library.identity()))
        }
        Cause::UnnamedStubs { ref path } => {
            Words::new(format!("{path} has stubs that no symbol covers, shown as offsets"))
        }
        Cause::UnnamedGeneratedCode => Words::new("bare addresses are in code that was generated at run time").remedy(
            "a JIT compiler names it in /tmp/perf-PID.map or jit-PID.dump if asked, as by node --perf-basic-prof",
        ),
        Cause::HowToName(way) => Words { remedy: Some(naming_advice(way).into()), ..Words::new(naming_advice(way)) },

        Cause::LinesOfSeveralRuns => {
            Words::new("lines are matched by number, so these runs must be of the same source")
        }
        Cause::PatternUnmatched { option, ref pattern } => {
            let what = match option {
                "prune-library" => "library",
                "own" | "not-own" => "function, file or library",
                _ => "function",
            };
            Words::new(format!("no {what} on a recorded stack matches --{option} {pattern}"))
        }

        Cause::RssPeakUnseen { is_of_base } => Words::new(format!(
            "{} largest process ended without a last reading of its RSS, so a peak in its last 20 ms may be missed",
            whose(is_of_base)
        )),
        Cause::ProgramFailed { is_of_base, ending } => {
            let failure = match ending {
                Ending::Killed { signal } => format!("was killed by signal {signal}"),
                Ending::Exited { status } => format!("exited with status {status}"),
                Ending::Stopped => "was still running".into(),
            };
            Words::new(format!("{} program {failure}, and may not have done all of its work", whose(is_of_base)))
        }
        Cause::LimitUnmatched { ref pattern } => {
            Words::new(format!("`{pattern}` is on no recorded stack: it allocates nothing, or is misspelt"))
        }
        Cause::SuppressionsUnused => Words::new("suppressions apply to limits on `live`, and there is none"),

        Cause::Gap(ref gap) => {
            let (problem, remedy) = gap_words(gap);
            Words { text: format!("{problem} {remedy}"), remedy: Some(remedy), figures: Map::new() }
        }
    }
}

const SEE_OBJECTS: &str = "record with --python-objects, and without PYTHONMALLOC or -X dev";

fn memory_unseen(bytes: u64, source: &Unseen) -> Words {
    const SEE_TOUCHERS: &str = "`heft report --by toucher` names who uses it, and `heft check --max pss=` limits it";
    let (cause, remedy) = match source {
        Unseen::Allocator(library) => (format!("{library} seems to have an allocator of its own"), SEE_TOUCHERS),
        Unseen::Runtime(name) if heft_model::python::is_interpreter(name) => {
            ("Python keeps its small objects in arenas of its own".into(), SEE_OBJECTS)
        }
        Unseen::Runtime(name) => (format!("{name} keeps its objects in a heap of its own"), SEE_TOUCHERS),
        Unseen::NoHook => ("the program seems to have an allocator of its own, which no hook saw".into(), SEE_TOUCHERS),
        Unseen::OwnMappings => ("the program mapped it for itself".into(), "`heft report --metric mapped` shows where"),
        Unseen::BeforeAttach => {
            ("it is from before heft attached".into(), "to see all of it, start the program under `heft record`")
        }
        Unseen::Unknown => (
            "it may be another allocator's heap, or stacks or variables".into(),
            "record without --only, and ask `heft explain rss`",
        ),
    };
    let size = units::bytes(bytes as i64);
    Words::new(format!("the heap's figures leave out {size} that were in RAM: {cause}"))
        .remedy(remedy)
        .figure("bytes", bytes)
}

fn few_samples(figure: Figure, samples: i64) -> Words {
    let what = match figure {
        Figure::Total => "this estimate",
        Figure::Base => "the base",
        Figure::Peak => "the peak",
        Figure::Live => "the live heap",
        Figure::TemporaryBlocks => "the count of short-lived blocks",
    };
    let problem = if samples == 0 {
        format!("{what} rests on no samples, so small amounts may be missing")
    } else {
        let (blocks, error) = (units::counted(samples, "block", "blocks"), 100.0 / (samples as f64).sqrt());
        format!("{what} rests on few samples ({blocks}) and may be off by {error:.0}%")
    };
    Words::new(problem).remedy("sample more often, or record exactly").figure("samples", samples)
}

fn buffer_was_full(count: u64, what: &str, other_cause: &str, source: FaultSource) -> Words {
    let remedy = match source {
        FaultSource::Ebpf => "raise --buffer",
        FaultSource::Perf => "record under sudo, or raise `ulimit -l`",
    };
    Words::new(format!("{count} faults {what}, because the buffer was full{other_cause}"))
        .remedy(remedy)
        .figure("faults", count)
}

pub fn naming_advice(way: Naming) -> &'static str {
    match way {
        Naming::RecordAgain => {
            "a file without a build id cannot be named later: record it unstripped, or link it with -Wl,--build-id"
        }
        Naming::SystemPackages => {
            "to name the system's code, set DEBUGINFOD_URLS or install its debug packages (-dbgsym, -debuginfo)"
        }
        Naming::OwnDebugFiles => {
            "to name your own code: heft symbolize FILE --debug-dir DIR, where DIR has the unstripped or debug files"
        }
        Naming::WhileImporting => "for names, install debug packages, set DEBUGINFOD_URLS or give --debug-dir",
    }
}
