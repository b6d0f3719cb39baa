//! The tables of a profile.

use std::ops::Range;
use std::time::Duration;

use crate::query::Metric;
use crate::{
    Column, FrameId, History, LibraryId, LocationId, NameId, ProcessId, Scale, Segment, SiteId, StackId, ThreadId,
};

/// Every id in a profile is valid in it.
pub struct Profile {
    pub run: Run,
    /// The names of functions and source files.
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
    /// Events that were not recorded.
    pub lost: u64,
    /// What the figures lack, and why.
    pub warnings: Vec<String>,
    /// What it was read from, if not a recording.
    pub origin: Option<String>,
    /// The metrics that it does not hold, and why.
    pub lacks: Vec<(Metric, &'static str)>,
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
}

impl Process {
    pub fn name(&self) -> &str {
        self.command.first().map_or("[unknown]", |program| file_name(program))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thread {
    pub process: ProcessId,
    pub tid: u32,
    /// Empty if unknown.
    pub name: String,
}

/// Who allocated: a stack on a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub thread: ThreadId,
    pub stack: StackId,
}

impl Profile {
    pub fn process_of(&self, site: SiteId) -> ProcessId {
        self.threads[self.sites[site].thread].process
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

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
