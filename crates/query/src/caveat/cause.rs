//! Everything that a reader may have to be told about an answer, with its figures.

use std::time::Duration;

use heft_model::{Ending, FaultSource, Library, SourceCaveat};

/// `heft-report` gives each its words and its remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The recorder or the importer has said it.
    Source(SourceCaveat),
    /// The file has no end, because the recorder died or is still writing. Released shapes do not keep the time.
    CutShort {
        read_up_to: Option<Duration>,
    },
    /// `--max-size` has reduced the start of the recording to totals.
    DetailDropped {
        before: Duration,
    },
    /// The timeline was put together from another tool's files.
    Imported {
        origin: String,
    },
    /// Blocks from before heft attached are unknown.
    Attached,
    /// So many bytes were in RAM, and in no block that the hooks saw. `source` is for the largest part of them.
    MemoryUnseen {
        bytes: u64,
        source: Unseen,
    },

    /// At their peak, pymalloc's arenas had so many bytes.
    PythonArenas {
        bytes: u64,
    },
    /// This much of the figures is charged to a Python line that another thread was running.
    PythonInferred {
        percent: u8,
    },
    /// The stacks of faults have only native frames.
    FaultsWithoutPython {
        has_heap: bool,
    },

    Sampled {
        period: u64,
    },
    FewSamples {
        figure: Figure,
        samples: i64,
    },

    FaultsLost {
        count: u64,
        source: FaultSource,
    },
    FaultCallersLost {
        count: u64,
        source: FaultSource,
    },
    /// This much of the figures has stacks whose outer frames are those of an earlier stack.
    CallersInferred {
        percent: u8,
    },
    /// Perf events tell fewer kinds apart than eBPF does.
    PerfFaults {
        sees_kernel_mode: bool,
    },
    /// The owners of faults were asked for. With the reason why there is no heap.
    OwnersWithoutHeap {
        reason: String,
    },
    OwnersSampled,

    /// Pages that the processes share count once for each.
    ProcessesSummed {
        count: usize,
        has_pss: bool,
    },
    ProcessesWithoutSnapshot {
        count: usize,
    },
    /// A snapshot of this age has been brought up to date. Without an age, the recorder's model stands in for one.
    ResidentEstimated {
        age: Duration,
    },
    SnapshotAge {
        age: Duration,
    },
    /// The nearest snapshot to a range was taken at this time.
    SnapshotOutsideRange {
        time: Duration,
    },
    /// The kernel counted this much in one process, at a moment that has no snapshot.
    PeakMissed {
        rss: u64,
    },
    /// RSS differed from the nearest snapshot by so many bytes, and nothing says whose they were.
    MomentUnseen {
        bytes: u64,
    },
    MomentOutsideRange,
    /// `--max-size` has left too few checkpoints of the time before this to show a trend.
    TrendDropped {
        before: Duration,
    },
    /// Only `read` of `all` events were read, and totals stood in for the rest.
    Skimmed {
        read: u64,
        all: u64,
    },
    /// RSS grew by so many bytes, and there are too few snapshots to say why.
    RssGrowthUnseen {
        bytes: u64,
    },

    /// With the reason for one of them, if a scan was tried.
    NotScanned {
        count: usize,
        failure: Option<String>,
    },
    /// The allocator's free memory had to count as a root.
    ScanHadUnknownBlocks,
    ScanUnread {
        bytes: u64,
    },
    NearestScan {
        wanted: Duration,
        time: Duration,
    },
    /// A process ran on after its last scan, and then ended.
    ScanBeforeEnd {
        time: Duration,
    },

    /// The library's file could not be used for names.
    UnusableLibrary {
        path: String,
        problem: String,
    },
    NoSymbols {
        library: Library,
    },
    /// The library has debug data, which does not cover its stubs.
    UnnamedStubs {
        path: String,
    },
    /// Code that is in no library, such as a JIT compiler's.
    UnnamedGeneratedCode,
    HowToName(Naming),

    /// Source lines of several recordings were added up by their numbers.
    LinesOfSeveralRuns,
    /// With the name of its option.
    PatternUnmatched {
        option: &'static str,
        pattern: String,
    },

    /// The largest process ended between two readings of its RSS.
    RssPeakUnseen {
        is_of_base: bool,
    },
    ProgramFailed {
        is_of_base: bool,
        ending: Ending,
    },
    /// A function with a limit of 0 is on no stack.
    LimitUnmatched {
        pattern: String,
    },
    SuppressionsUnused,

    Gap(Gap),
}

impl Cause {
    /// Scripts match on it, so it never changes. `docs/caveats.md` lists them all.
    pub fn id(&self) -> &str {
        match self {
            Self::Source(caveat) => &caveat.id,
            Self::CutShort { .. } => "cut-short",
            Self::DetailDropped { .. } => "detail-dropped",
            Self::Imported { .. } => "imported",
            Self::Attached => "attached",
            Self::MemoryUnseen { source: Unseen::OwnMappings, .. } => "own-mappings",
            Self::MemoryUnseen { .. } => "memory-unseen",
            Self::PythonArenas { .. } => "python-arenas",
            Self::PythonInferred { .. } => "python-inferred",
            Self::FaultsWithoutPython { .. } => "faults-without-python",
            Self::Sampled { .. } => "sampled",
            Self::FewSamples { .. } => "few-samples",
            Self::FaultsLost { .. } => "faults-lost",
            Self::FaultCallersLost { .. } => "fault-callers-lost",
            Self::CallersInferred { .. } => "callers-inferred",
            Self::PerfFaults { .. } => "perf-faults",
            Self::OwnersWithoutHeap { .. } => "owners-without-heap",
            Self::OwnersSampled => "owners-sampled",
            Self::ProcessesSummed { .. } => "processes-summed",
            Self::ProcessesWithoutSnapshot { .. } => "processes-without-snapshot",
            Self::ResidentEstimated { .. } => "resident-estimated",
            Self::SnapshotAge { .. } => "snapshot-age",
            Self::SnapshotOutsideRange { .. } => "snapshot-outside-range",
            Self::PeakMissed { .. } => "peak-missed",
            Self::MomentUnseen { .. } => "moment-unseen",
            Self::MomentOutsideRange => "moment-outside-range",
            Self::TrendDropped { .. } => "trend-dropped",
            Self::Skimmed { .. } => "skimmed",
            Self::RssGrowthUnseen { .. } => "rss-growth-unseen",
            Self::NotScanned { .. } => "not-scanned",
            Self::ScanHadUnknownBlocks => "scan-had-unknown-blocks",
            Self::ScanUnread { .. } => "scan-unread",
            Self::NearestScan { .. } => "nearest-scan",
            Self::ScanBeforeEnd { .. } => "scan-before-end",
            Self::UnusableLibrary { .. } => "unusable-library",
            Self::NoSymbols { .. } => "no-symbols",
            Self::UnnamedStubs { .. } => "unnamed-stubs",
            Self::UnnamedGeneratedCode => "unnamed-generated-code",
            Self::HowToName(_) => "how-to-name",
            Self::LinesOfSeveralRuns => "lines-of-several-runs",
            Self::PatternUnmatched { option: "focus", .. } => "focus-unmatched",
            Self::PatternUnmatched { .. } => "pattern-unmatched",
            Self::RssPeakUnseen { .. } => "rss-peak-unseen",
            Self::ProgramFailed { .. } => "program-failed",
            Self::LimitUnmatched { .. } => "limit-unmatched",
            Self::SuppressionsUnused => "suppressions-unused",
            Self::Gap(gap) => gap.id(),
        }
    }

    /// Whether saying both would be saying the same twice, as for a recording and its base.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::MemoryUnseen { source, .. }, Self::MemoryUnseen { source: other, .. }) => source == other,
            (Self::PythonArenas { .. }, Self::PythonArenas { .. })
            | (Self::CallersInferred { .. }, Self::CallersInferred { .. })
            | (Self::PythonInferred { .. }, Self::PythonInferred { .. }) => true,
            _ => self == other,
        }
    }

    pub(super) fn is_about_names(&self) -> bool {
        use Cause::{HowToName, NoSymbols, UnnamedGeneratedCode, UnnamedStubs, UnusableLibrary};
        matches!(
            self,
            UnusableLibrary { .. } | NoSymbols { .. } | UnnamedStubs { .. } | UnnamedGeneratedCode | HowToName(_)
        )
    }
}

/// What memory outside the recorded blocks is likely to be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unseen {
    /// The heap of an allocator in this library.
    Allocator(String),
    /// The heap of this interpreter or language.
    Runtime(String),
    /// It was taken with `brk` or a raw system call.
    NoHook,
    BeforeAttach,
    /// The recording has only the kernel's totals.
    Unknown,
    /// Mappings that the user's code made for a use of its own.
    OwnMappings,
}

/// Which of an answer's figures a caveat is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Total,
    Base,
    Peak,
    Live,
    TemporaryBlocks,
}

/// A way to get the names that a library lacks, in the order in which they are offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// Without a build id, nothing can be matched with it afterwards.
    RecordAgain,
    SystemPackages,
    OwnDebugFiles,
    /// Another tool's file is named as it is read, and cannot be amended.
    WhileImporting,
}

/// A part of a question that the profile cannot answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// With the reason that the recording gives.
    NoHeap(String),
    /// With the reason that the recording gives.
    NoFaults(String),
    TooShort {
        length: Duration,
    },
    TooFewDumps {
        count: usize,
        needed: usize,
    },
    /// Dumps hold levels, and neither lifetimes nor the order of events.
    OnlyDumps,
    /// A site that grows more slowly than this leaves too few samples.
    SlowGrowthUnseen {
        bytes_per_second: i64,
    },
    /// None of the selected processes has one for that moment.
    NoSnapshots {
        has_others: bool,
    },
    /// Another tool's file says nothing of pages.
    NoPageTables,
    /// Samples do not say which blocks lie on a page.
    PinsUnseen,
    /// It was killed, and no faults show what it touched after its last snapshot.
    LastMomentsUnseen,
    /// Samples skip steps of a chain.
    ChainsUnseen,
    /// Processes that lived too briefly to show a trend.
    BriefProcesses {
        count: usize,
    },
    /// What stopped growing may only have run out of work.
    WentIdle {
        at: Duration,
    },
}

impl Gap {
    #[doc(hidden)]
    pub fn id(&self) -> &'static str {
        match self {
            Self::NoHeap(_) => "no-heap",
            Self::NoFaults(_) => "no-faults",
            Self::TooShort { .. } => "too-short",
            Self::TooFewDumps { .. } => "too-few-dumps",
            Self::OnlyDumps => "only-dumps",
            Self::SlowGrowthUnseen { .. } => "slow-growth-unseen",
            Self::NoSnapshots { has_others: false } => "no-snapshots",
            Self::NoSnapshots { has_others: true } => "no-snapshots-then",
            Self::NoPageTables => "no-page-tables",
            Self::PinsUnseen => "pins-unseen",
            Self::LastMomentsUnseen => "last-moments-unseen",
            Self::ChainsUnseen => "chains-unseen",
            Self::BriefProcesses { .. } => "brief-processes",
            Self::WentIdle { .. } => "went-idle",
        }
    }
}
