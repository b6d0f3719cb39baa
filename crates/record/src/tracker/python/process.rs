//! One process's Python.

use std::io::Write;
use std::time::{Duration, Instant};

use heft_python::{Frame, Interpreter, Version};
use heft_trace::Writer;

use super::codes::{CodeObjects, LineFrames};
use super::process_memory::{ProcessMemory, ThreadFrames};
use super::stacks::{PythonStackId, PythonStacks};
use super::waiting::{Look, Sighting, Waiting};

/// Looks at the threads take at most one part in this many of the recorder's time.
const LOOK_TIME_SHARE: u32 = 20;
const LEAST_LOOK_INTERVAL: Duration = Duration::from_millis(1);
const TRUNCATED: &str = "[truncated]";

/// The lines and stacks of all processes.
#[derive(Default)]
pub struct Tables {
    pub lines: LineFrames,
    pub stacks: PythonStacks,
}

pub struct PythonProcess {
    pub version: Version,
    /// The address of the evaluator, which goes when Python is unloaded.
    pub evaluator: u64,
    pub codes: CodeObjects,
    pub waiting: Waiting,
    memory: ProcessMemory,
    /// Those of `_PyRuntime` and `PyCode_Type`.
    addresses: [u64; 2],
    /// Read when it is first needed.
    interpreter: Option<Option<Interpreter>>,
    next_look: Instant,
}

impl Tables {
    pub fn root(&mut self, is_truncated: bool, writer: &mut Writer<impl Write>) -> PythonStackId {
        self.stacks.extend(PythonStackId::EMPTY, is_truncated.then(|| self.lines.marker(TRUNCATED, writer)), false)
    }

    #[inline]
    pub fn extend(
        &mut self,
        caller: PythonStackId,
        frame: Frame,
        codes: &mut CodeObjects,
        writer: &mut Writer<impl Write>,
    ) -> PythonStackId {
        self.stacks.extend(caller, codes.frame(frame, &mut self.lines, writer), frame.is_entry)
    }
}

impl PythonProcess {
    pub fn new(version: Version, evaluator: u64, addresses: [u64; 2], memory: ProcessMemory) -> Self {
        let (codes, waiting, interpreter) = Default::default();
        Self { version, evaluator, codes, waiting, memory, addresses, interpreter, next_look: Instant::now() }
    }

    fn interpreter(&mut self) -> Option<Interpreter> {
        let [runtime, code_type] = self.addresses;
        *self.interpreter.get_or_insert_with(|| Interpreter::new(self.version, runtime, code_type, &mut self.memory))
    }

    /// For frames that no hook has sent, and whose code objects may be unknown. They come innermost first.
    pub fn stack_of(
        &mut self,
        frames: impl DoubleEndedIterator<Item = Frame>,
        is_truncated: bool,
        tables: &mut Tables,
        writer: &mut Writer<impl Write>,
    ) -> PythonStackId {
        let mut stack = tables.root(is_truncated, writer);
        for frame in frames.rev() {
            if frame.code != 0
                && self.codes.get(frame.code).is_none()
                && let Some(interpreter) = self.interpreter()
            {
                self.memory.fetch(frame.code, &interpreter, &mut self.codes);
            }
            stack = tables.extend(stack, frame, &mut self.codes, writer);
        }
        stack
    }

    /// Reads every thread's frames, unless that was done a moment ago. `stamp` is the present.
    pub fn look(&mut self, stamp: u64, tells_idle: bool, tables: &mut Tables, writer: &mut Writer<impl Write>) {
        let start = Instant::now();
        let Some(interpreter) = self.interpreter().filter(|_| start >= self.next_look) else { return };
        let mut threads = Vec::new();
        for ThreadFrames { state, frames } in self.memory.threads(&interpreter) {
            let mut is_current = |frame: &Frame| frame.code == 0 || self.memory.is_unchanged(frame.code, &self.codes);
            let frames = frames.filter(|frames| frames.iter().all(&mut is_current));
            let stack = frames.as_ref().map(|frames| self.stack_of(frames.iter().copied(), false, tables, writer));
            // A wait for a lock, a queue or a socket is made by the standard library.
            let is_in_standard_library = |frames: Vec<Frame>| {
                let innermost = frames.iter().find(|frame| frame.code != 0);
                innermost.is_none_or(|frame| self.codes.get(frame.code).is_some_and(|it| it.is_of_standard_library()))
            };
            let is_idle = tells_idle
                && (frames.is_some_and(is_in_standard_library) || self.memory.waits_for_outside(state, &interpreter));
            threads.push(Sighting { state, stack, is_idle });
        }
        self.waiting.add_look(Look { stamp, threads });
        self.next_look = start + LEAST_LOOK_INTERVAL.max(start.elapsed() * LOOK_TIME_SHARE);
    }
}
