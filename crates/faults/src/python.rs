//! The Python frames of faults, which only eBPF can read.

use std::collections::VecDeque;

use heft_python::{Layout, RawFrame};
use rustc_hash::FxHashMap;

use crate::event::Place;

const FRAME_BYTES: usize = size_of::<RawFrame>();
const NO_C_FRAME: u16 = u16::MAX;

/// `struct python` of `bpf/python.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PythonOffsets {
    states: [u64; 2],
    fields: [u16; 8],
}

// SAFETY: it is plain integers, with no padding.
unsafe impl aya::Pod for PythonOffsets {}

impl PythonOffsets {
    /// A thread's state is at one of `states` from its thread pointer.
    pub fn new(Layout { state, frame, .. }: &Layout, states: [u64; 2]) -> Self {
        let in_c_frame = state.frame_in_c_frame.unwrap_or(NO_C_FRAME);
        let fields = [
            state.thread,
            state.frame,
            in_c_frame,
            frame.code,
            frame.caller,
            frame.instruction,
            frame.flags,
            frame.bytes,
        ];
        Self { states, fields }
    }
}

/// A thread's Python frames, from its fault that began at this time on.
pub struct PythonStack {
    pub since: u64,
    pub tid: u32,
    /// The innermost first.
    pub frames: Vec<RawFrame>,
    pub is_truncated: bool,
}

/// Passes on only the stacks that differ from their thread's last.
#[derive(Default)]
pub(crate) struct PythonStacks {
    pub changes: VecDeque<PythonStack>,
    last: FxHashMap<u32, Vec<u8>>,
}

impl PythonStacks {
    /// Splits so many frames off the end of a record.
    pub fn split(bytes: &[u8], frames: usize) -> Option<(&[u8], &[u8])> {
        bytes.split_at_checked(bytes.len().checked_sub(frames * FRAME_BYTES)?)
    }

    pub fn enter(&mut self, start: Place, bytes: &[u8], is_truncated: bool) {
        if self.last.get(&start.tid).map_or(&[][..], Vec::as_slice) == bytes {
            return;
        }
        bytes.clone_into(self.last.entry(start.tid).or_default());
        let words = bytes.as_chunks::<8>().0.as_chunks::<3>().0.iter().map(|words| words.map(u64::from_ne_bytes));
        let frames = words.map(|[code, instruction, flags]| RawFrame { code, instruction, flags }).collect();
        self.changes.push_back(PythonStack { since: start.time, tid: start.tid, frames, is_truncated });
    }

    pub fn end_thread(&mut self, tid: u32) {
        self.last.remove(&tid);
    }
}
