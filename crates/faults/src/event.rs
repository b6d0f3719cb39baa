//! What the tracer passes on.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;

use heft_symbols::Contents;

use crate::Signs;
use crate::maps::Region;

pub struct Event {
    /// By [`crate::monotonic`]. It orders the event among the thread's allocations.
    pub time: u64,
    pub pid: u32,
    pub tid: u32,
    pub what: What,
}

pub enum What {
    Fault(Fault),
    /// The thread's stack, as a change to its last. The added frames are next in [`Queue::frames`], root first.
    Stack {
        kept: u32,
        added: u32,
        is_truncated: bool,
    },
    /// A new process if the pids differ, or else a new thread.
    Started {
        parent_pid: u32,
        parent_tid: u32,
    },
    /// The process runs a program of this name, and has no other threads or mappings.
    Exec(String),
    /// The thread has this name now. For one that was running before the trace began, this is its first event.
    Named(String),
    Mapped(Box<Region>),
    /// A program or a library lies here, with its variables.
    Loaded {
        range: Range<u64>,
        file: u32,
    },
    ThreadEnded,
    ProcessEnded,
    /// Introduces a file that frames will refer to.
    CodeFile {
        number: u32,
        path: PathBuf,
        contents: Result<Box<Contents>, &'static str>,
    },
    /// No new frame will refer to this file.
    CodeFileReleased(u32),
    /// Introduces the next frame. They are numbered from 0.
    Frame {
        file: Option<u32>,
        /// As the file numbers it.
        address: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub start: u64,
    pub duration: u64,
    pub address: u64,
    pub signs: Signs,
    pub stack: FaultStack,
    /// The user stack pointer, or 0 if it is not known.
    pub sp: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultStack {
    /// That of the thread's last [`What::Stack`].
    Current,
    /// None was asked for, or not even its innermost frame is known.
    Unknown,
    /// The kernel was loading the program, which had not begun to run.
    Exec,
}

/// Events, the earliest first.
#[derive(Default)]
pub struct Queue {
    pub events: VecDeque<Event>,
    pub frames: VecDeque<u32>,
}

impl Queue {
    pub(crate) fn push(&mut self, at: Place, what: What) {
        self.events.push_back(Event { time: at.time, pid: at.pid, tid: at.tid, what });
    }

    pub(crate) fn take_from(&mut self, other: &mut Self) {
        if self.events.is_empty() {
            std::mem::swap(self, other);
        } else {
            self.events.append(&mut other.events);
            self.frames.append(&mut other.frames);
        }
    }
}

/// When something happened, and to which thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub time: u64,
    pub pid: u32,
    pub tid: u32,
}

impl Place {
    /// Allocations are stamped by another clock than faults. A fault is therefore placed a little before its end, so
    /// that a small error between the two cannot put it after the `free` that follows it.
    pub fn of_fault(self, duration: u64) -> Self {
        /// In nanoseconds. It is more than that error, and less than the shortest fault.
        const CLOCK_MARGIN: u64 = 250;
        Self { time: self.time - (duration / 2).min(CLOCK_MARGIN), ..self }
    }
}
