//! The tables of a profile.

use std::ops::Range;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::{
    Column, FaultBatch, FaultGroup, FrameId, GroupId, History, LibraryId, LocationId, Mapping, MappingId, NameId,
    Owner, ProcessId, RssSample, Scale, Segment, SiteId, Snapshot, StackId, StoredMetric, ThreadId, Tracing,
};

/// Every id in a profile is valid in it.
pub struct Profile {
    pub run: Run,
    /// The names of functions, source files and mappings.
    pub names: Column<NameId, Box<str>>,
    pub libraries: Column<LibraryId, Library>,
    pub locations: Column<LocationId, Location>,
    pub frames: Column<FrameId, Frame>,
    /// A prefix tree, parents first. The rows of [`StackId::ROOT`] and [`StackId::TRUNCATED`] mean nothing.
    pub stacks: Column<StackId, Stack>,
    pub processes: Column<ProcessId, Process>,
    pub threads: Column<ThreadId, Thread>,
    pub sites: Column<SiteId, Site>,
    pub segments: Vec<Segment>,
    pub mappings: Column<MappingId, Mapping>,
    pub fault_groups: Column<GroupId, FaultGroup>,
    pub fault_batches: Vec<FaultBatch>,
    /// Each process's are in order of time.
    pub snapshots: Vec<Snapshot>,
    pub history: Box<dyn History>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            run: Run::default(),
            names: Column::default(),
            libraries: Column::filled(1, Library { path: "[unknown]".into(), ..Library::default() }),
            locations: Column::default(),
            frames: Column::default(),
            stacks: Column::filled(2, Stack::default()),
            processes: Column::default(),
            threads: Column::default(),
            sites: Column::default(),
            segments: Vec::new(),
            mappings: Column::default(),
            fault_groups: Column::default(),
            fault_batches: Vec::new(),
            snapshots: Vec::new(),
            history: Box::new(Vec::new()),
        }
    }
}

/// Facts about the recording as a whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub command: Vec<String>,
    /// Since the Unix epoch.
    pub started: Duration,
    pub duration: Duration,
    pub scale: Scale,
    /// `None` if the recording is cut short, or still being written.
    pub ending: Option<Ending>,
    /// Heap events that were not recorded.
    pub lost: u64,
    /// What the figures lack, and why.
    pub warnings: Vec<String>,
    /// What it was read from, if not a recording.
    pub origin: Option<String>,
    /// The metrics that it does not hold, and why.
    pub lacks: Vec<(StoredMetric, &'static str)>,
    /// `None` if it holds a heap.
    pub why_no_heap: Option<String>,
    /// `None` if it holds no faults.
    pub tracing: Option<Tracing>,
    pub why_no_faults: Option<String>,
    /// Before this time only totals are left, so that the file stays within its size.
    pub detail_from: Duration,
    /// The kernel's OOM killer struck as the command was killed.
    pub was_out_of_memory: bool,
}

impl Run {
    pub fn holds(&self, metric: StoredMetric) -> bool {
        let has_source = if metric.is_of_faults() { self.tracing.is_some() } else { self.why_no_heap.is_none() };
        has_source && self.why_lacking(metric).is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited {
        status: i32,
    },
    Killed {
        signal: i32,
    },
    /// The recording stopped while the command ran on.
    Stopped,
}

/// An executable or a shared object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Library {
    pub path: String,
    pub build_id: Vec<u8>,
    /// Why its file could not be used for names.
    pub problem: Option<String>,
}

impl Library {
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// Whether it is an executable and no shared object, to judge by its name.
    #[doc(hidden)]
    pub fn is_program(&self) -> bool {
        let name = self.name();
        !name.starts_with('[') && !name.contains(".so.") && ![".so", ".node"].iter().any(|end| name.ends_with(end))
    }

    /// Its build id, in words.
    pub fn identity(&self) -> String {
        let hex: String = self.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
        if hex.is_empty() { "no build id".into() } else { format!("build id {hex}") }
    }
}

/// A machine frame: one instruction in a library.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub library: LibraryId,
    /// An address inside the call instruction, as the library's file numbers it.
    pub offset: u64,
    /// The function, then those inlined into it. Never empty.
    pub locations: Range<u32>,
}

/// A place in one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub function: NameId,
    pub file: Option<NameId>,
    /// 0 if unknown.
    pub line: u32,
    pub library: LibraryId,
    /// False if `function` is only the library and an offset.
    pub is_named: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    pub caller: StackId,
    pub frame: FrameId,
}

/// A pid and an exec generation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    /// The process that this one is a fork of.
    pub parent: Option<ProcessId>,
    pub command: Vec<String>,
    pub started: Duration,
    /// `None` if its end was not seen.
    pub ended: Option<Duration>,
    /// In order of time.
    pub rss: Vec<RssSample>,
    /// Its RSS was read as it exited, so no peak can have been missed.
    pub has_last_rss: bool,
    /// It was running before the recording began, so its older blocks are not known.
    pub was_attached: bool,
}

impl Process {
    /// Whether its RSS may have risen further after the last reading.
    #[doc(hidden)]
    pub fn may_have_hidden_peak(&self) -> bool {
        self.ended.is_some() && !self.has_last_rss
    }

    /// `None` if it ended before its RSS was read.
    pub fn peak_rss(&self) -> Option<u64> {
        crate::peak::of_rss(self, None, None)
    }

    pub fn name(&self) -> &str {
        let Some(program) = self.command.first() else { return "[unknown]" };
        // A server may put a title there, with its arguments: `nginx: master process /usr/sbin/nginx -c /etc/a.conf`.
        let is_argument = |word: &str| (word.starts_with(['/', '.', '-']) && word.len() > 1) || word.contains(":/");
        let mut spaces = program.match_indices(' ').map(|(at, _)| at);
        let end = spaces.find(|&at| program[at + 1..].split(' ').next().is_some_and(is_argument));
        file_name(&program[..end.unwrap_or(program.len())])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thread {
    pub process: ProcessId,
    pub tid: u32,
    /// Empty if unknown.
    pub name: String,
}

impl Thread {
    #[doc(hidden)]
    pub const INHERITED_TID: u32 = 0;
    #[doc(hidden)]
    pub const INHERITED_NAME: &str = "[inherited]";

    /// Whether it is no real thread, and holds the blocks that have passed to a fork from a parent that has gone.
    /// Their arrival raises the heap, and is no allocation.
    #[doc(hidden)]
    #[inline]
    pub fn is_inherited(&self) -> bool {
        self.tid == Self::INHERITED_TID && self.name == Self::INHERITED_NAME
    }
}

/// Who allocated, or touched a page: a stack on a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub thread: ThreadId,
    pub stack: StackId,
}

impl Profile {
    pub fn process_of(&self, site: SiteId) -> ProcessId {
        self.threads[self.sites[site].thread].process
    }

    /// The locations on a stack, the innermost first.
    #[doc(hidden)]
    pub fn locations_outwards(&self, stack: StackId) -> impl Iterator<Item = LocationId> + Clone {
        let stacks = std::iter::successors(Some(stack), |&stack| Some(self.stacks[stack].caller));
        let frames = stacks.take_while(|&stack| stack > StackId::TRUNCATED).map(|stack| self.stacks[stack].frame);
        frames.flat_map(|frame| self.frames[frame].locations.clone().rev().map(LocationId))
    }

    /// See [`Thread::is_inherited`].
    #[doc(hidden)]
    #[inline]
    pub fn is_inherited(&self, site: SiteId) -> bool {
        self.threads[self.sites[site].thread].is_inherited()
    }

    /// Whether it was made from heap dumps, and so has totals but no events.
    ///
    /// A recording made with `--max-size` starts with such segments too, but has events after `detail_from`.
    pub fn is_of_dumps(&self) -> bool {
        self.run.detail_from.is_zero() && self.segments.iter().any(|segment| segment.is_snapshot)
    }

    /// `name (pid)`, numbered where a pid ran the same program again.
    pub fn process_labels(&self) -> Column<ProcessId, String> {
        let mut repeats: FxHashMap<(u32, &str), u32> = FxHashMap::default();
        let labels = self.processes.values().map(|process| {
            let count = repeats.entry((process.pid, process.name())).or_default();
            *count += 1;
            match *count {
                1 => format!("{} ({})", process.name(), process.pid),
                count => format!("{} ({}) #{count}", process.name(), process.pid),
            }
        });
        labels.collect()
    }

    /// A thread without a name has its process's.
    pub fn thread_name(&self, thread: ThreadId) -> &str {
        let Thread { name, process, .. } = &self.threads[thread];
        if name.is_empty() { self.processes[*process].name() } else { name }
    }

    /// `name (tid)`.
    #[doc(hidden)]
    pub fn thread_labels(&self) -> Column<ThreadId, String> {
        self.threads.iter().map(|(id, thread)| format!("{} ({})", self.thread_name(id), thread.tid)).collect()
    }

    /// What owns the pages of faults, if no function allocated or mapped them.
    pub fn owner_name(&self, group: &FaultGroup) -> &str {
        match group.owner {
            Owner::File => &self.names[group.file],
            Owner::Stack => "[thread stacks]",
            Owner::Allocator => "[allocator]",
            Owner::Heft => "[heft]",
            Owner::Variables => "[static variables]",
            Owner::Unknown | Owner::Block(_) | Owner::Mapping(_) => "[unknown]",
        }
    }

    /// Gives each frame that has no location one that is named `library+offset`.
    pub fn label_unnamed_frames(&mut self) {
        for id in self.frames.ids() {
            let Frame { library, offset, ref mut locations } = self.frames[id];
            if Range::is_empty(locations) {
                let label = match library {
                    LibraryId::NONE => format!("{offset:#x}"),
                    _ => format!("{}+{offset:#x}", self.libraries[library].name()),
                };
                let function = self.names.push(label.into());
                let first = self.locations.push(Location { function, file: None, line: 0, library, is_named: false });
                *locations = first.0..first.0 + 1;
            }
        }
    }
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_a_title_is_not_the_programs_name() {
        for (program, name) in [
            ("/opt/my - tools/server", "server"),
            ("nginx: worker process", "nginx: worker process"),
            ("nginx: master process /usr/sbin/nginx -c /etc/a.conf", "nginx: master process"),
            ("/usr/bin/redis-server unixsocket:/run/redis.sock", "redis-server"),
        ] {
            assert_eq!(Process { command: vec![program.into()], ..Process::default() }.name(), name);
        }
    }
}
