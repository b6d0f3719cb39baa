//! One process's CPython, and its threads' states.

use crate::{Layout, Memory, Version};

/// From 3.13, `_PyRuntime` starts with this, and then a table of offsets for debuggers.
const COOKIE: u64 = u64::from_le_bytes(*b"xdebugpy");
/// Where `PyThreadState` has the next state, and its interpreter.
const NEXT_STATE: u16 = 8;
const STATES_INTERPRETER: u16 = 16;
/// Bounds the walk of a list that is being changed.
const MAX_LISTED: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Interpreter {
    pub layout: Layout,
    /// The addresses of `_PyRuntime` and `PyCode_Type`.
    pub runtime: u64,
    pub code_type: u64,
    /// Offsets in `_PyRuntime`.
    finalizing: u16,
    first_interpreter: u16,
    /// Offsets in `PyInterpreterState`.
    next_interpreter: u16,
    first_state: u16,
}

impl Interpreter {
    /// `None` if its version is not known, or it was built with other layouts.
    pub fn new(version: Version, runtime: u64, code_type: u64, memory: &mut impl Memory) -> Option<Self> {
        let layout = Layout::of(version)?;
        if memory.word(code_type, 32 + layout.longer_header)? != layout.code.size.into() {
            return None;
        }
        let [finalizing, first_interpreter, next_interpreter, first_state] = match version.minor {
            9 | 10 => [16, 32, 0, 8],
            11 => [24, 40, 0, 16],
            12 => [24, 40, 0, 72],
            _ => {
                memory.word(runtime, 0).filter(|&cookie| cookie == COOKIE)?;
                let mut entry = |at: u16| u16::try_from(memory.word(runtime, at)?).ok();
                [entry(32)?, entry(40)?, entry(64)?, entry(72)?]
            }
        };
        Some(Self { layout, runtime, code_type, finalizing, first_interpreter, next_interpreter, first_state })
    }

    /// The address of a word that is not 0 once Python has begun to shut down. It then frees the frames of threads that
    /// are still running.
    #[inline(always)]
    pub fn finalizing_flag(&self) -> u64 {
        self.runtime.wrapping_add(self.finalizing.into())
    }

    pub fn is_running(&self, memory: &mut impl Memory) -> bool {
        memory.word(self.finalizing_flag(), 0) == Some(0)
            && memory.word(self.runtime, self.first_interpreter).is_some_and(|first| first != 0)
    }

    /// Whether this is the address of a state of the thread with this `pthread_t`.
    pub fn is_state_of(&self, state: u64, thread: u64, memory: &mut impl Memory) -> bool {
        memory.word(state, self.layout.state.thread) == Some(thread)
            && memory.word(state, STATES_INTERPRETER).is_some_and(|own| {
                let mut is_listed = false;
                self.for_each_interpreter(memory, |interpreter, _| is_listed |= interpreter == own);
                is_listed
            })
    }

    fn for_each_interpreter<M: Memory>(&self, memory: &mut M, visit: impl FnMut(u64, &mut M)) {
        for_each_listed(memory.word(self.runtime, self.first_interpreter), self.next_interpreter, memory, visit);
    }

    /// Shows `visit` the address of each thread's state.
    pub fn for_each_state<M: Memory>(&self, memory: &mut M, mut visit: impl FnMut(u64, &mut M)) {
        let mut left = MAX_LISTED;
        self.for_each_interpreter(memory, |interpreter, memory| {
            let first = memory.word(interpreter, self.first_state).filter(|_| left > 0);
            for_each_listed(first, NEXT_STATE, memory, |state, memory| {
                left = left.saturating_sub(1);
                visit(state, memory);
            });
        });
    }

    /// The kernel's id for a state's thread, in the process's own namespace. It is known from 3.11.
    pub fn tid_of(&self, state: u64, memory: &mut impl Memory) -> Option<u32> {
        memory.half_word(state, self.layout.state.thread + 8).filter(|_| self.layout.version.minor >= 11)
    }
}

fn for_each_listed<M: Memory>(mut item: Option<u64>, next: u16, memory: &mut M, mut visit: impl FnMut(u64, &mut M)) {
    for _ in 0..MAX_LISTED {
        let Some(address @ 1..) = item else { return };
        visit(address, memory);
        item = memory.word(address, next);
    }
}
