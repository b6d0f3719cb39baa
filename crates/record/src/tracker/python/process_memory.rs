//! Reading a running process's Python from outside.

use std::fs::File;
use std::os::unix::fs::FileExt;

use heft_procfs::User;
use heft_procfs::process::{open_memory, system_call};
use heft_python::{Frame, Interpreter, Memory};

use super::codes::{CodeObject, CodeObjects, group_of};

/// A chain that is being changed may have a loop.
const MAX_DEPTH: usize = 2048;

pub struct ProcessMemory {
    pid: u32,
    user: User,
    /// Opened when it is first needed.
    file: Option<Option<File>>,
    buffer: Vec<u8>,
    /// The address of the library's counts of freed code objects.
    freed_counts: u64,
}

/// A thread at one moment.
pub struct ThreadFrames {
    pub state: u64,
    /// The innermost first. `None` if they could not all be read.
    pub frames: Option<Vec<Frame>>,
}

impl Memory for ProcessMemory {
    fn bytes(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let file = self.file.get_or_insert_with(|| self.user.run(|| open_memory(self.pid).ok()).flatten());
        self.buffer.resize(length, 0);
        file.as_ref()?.read_exact_at(&mut self.buffer, address).ok().map(|()| &self.buffer[..])
    }
}

impl ProcessMemory {
    pub fn new(pid: u32, user: User, freed_counts: u64) -> Self {
        Self { pid, user, file: None, buffer: Vec::new(), freed_counts }
    }

    /// Whether the code object that is at an address now has been there since the last record that was read.
    pub fn is_unchanged(&mut self, address: u64, codes: &CodeObjects) -> bool {
        self.half_word(self.freed_counts, (group_of(address) * size_of::<u32>()) as u16)
            == Some(codes.freed_like(address))
    }

    /// Reads a code object that no allocation has announced, unless it may have been replaced meanwhile.
    pub fn fetch(&mut self, address: u64, interpreter: &Interpreter, codes: &mut CodeObjects) -> Option<()> {
        if address == 0 || codes.get(address).is_some() {
            return Some(());
        }
        let code = interpreter.read_code(address, self)?;
        let [name, file, lines] = code.texts.map(|text| self.bytes(text.address, text.bytes).map(<[u8]>::to_vec));
        let (minor, widths) = (interpreter.layout.version.minor, [code.texts[0].width, code.texts[1].width]);
        let code = CodeObject::new(minor, &[name?, file?, lines?], widths, code.first_line, code.first_position);
        self.is_unchanged(address, codes).then(|| codes.insert(address, code))
    }

    pub fn threads(&mut self, interpreter: &Interpreter) -> Vec<ThreadFrames> {
        let (layout, mut threads) = (&interpreter.layout, Vec::new());
        interpreter.for_each_state(self, |state, memory| {
            let mut read = || {
                let (mut address, mut frames) = (layout.innermost_frame(state, memory)?, Vec::new());
                while address != 0 {
                    let raw;
                    (raw, address) = layout.read_frame(address, memory).filter(|_| frames.len() < MAX_DEPTH)?;
                    frames.push(layout.decode(&raw, memory));
                }
                Some(frames)
            };
            threads.push(ThreadFrames { state, frames: read() });
        });
        threads
    }

    /// Whether a thread sleeps or waits for input, and so for no other thread.
    pub fn waits_for_outside(&mut self, state: u64, interpreter: &Interpreter) -> bool {
        let call = interpreter.tid_of(state, self).map(|tid| system_call(self.pid, tid)).unwrap_or_default();
        let number = call.split(' ').next().and_then(|number| number.parse::<i64>().ok());
        // A negative number is that of a thread in a page fault.
        number.is_some_and(|number| number >= 0 && ![libc::SYS_futex, libc::SYS_sched_yield].contains(&number))
    }
}
