//! Taking in the library's records about Python.

use std::io::Write;

use heft_faults::PythonOffsets;
use heft_model::ThreadId;
use heft_python::{Frame, Layout};
use heft_trace::Writer;
use heft_wire::record::StackChange;

use super::codes::CodeObject;
use super::process::PythonProcess;
use super::process_memory::ProcessMemory;
use super::{PythonThread, PythonTracker};
use crate::caveats::Warning;
use crate::shared::{Corrupt, ProcessKey, PythonRecord};
use crate::tracker::Tracker;

/// The library sends no deeper stack, and no longer text.
const MAX_DEPTH: usize = 1 << 16;
const MAX_TEXT: usize = 32 << 20;

impl PythonTracker {
    fn warn(&mut self, warning: Warning, writer: &mut Writer<impl Write>) {
        if !self.warnings.contains(&warning) {
            warning.write(writer);
            self.warnings.push(warning);
        }
    }

    #[inline(never)]
    pub fn change_stack(
        &mut self,
        key: ProcessKey,
        PythonThread { prefixes, .. }: &mut PythonThread,
        change: StackChange,
        added: impl Iterator<Item = Frame>,
        writer: &mut Writer<impl Write>,
    ) -> Result<(), Corrupt> {
        let kept = change.kept as usize;
        if kept == 0 {
            prefixes.clear();
            prefixes.push(self.tables.root(change.truncated, writer));
        }
        let mut stack = *prefixes.get(kept).filter(|_| kept < MAX_DEPTH).ok_or(Corrupt)?;
        prefixes.truncate(kept + 1);
        let mut codes = self.processes.get_mut(key).map(|process| &mut process.codes);
        for frame in added {
            stack = codes.as_mut().map_or(stack, |codes| self.tables.extend(stack, frame, codes, writer));
            prefixes.push(stack);
        }
        Ok(())
    }
}

impl Tracker {
    pub(in crate::tracker) fn handle_python_record(
        &mut self,
        (key, id): (ProcessKey, ThreadId),
        thread: &mut PythonThread,
        record: PythonRecord,
    ) -> Option<()> {
        let Self { python, code, writer, processes, .. } = self;
        match record {
            PythonRecord::Interpreter { version, runtime, code_type, freed_counts, evaluator } => {
                let first = code.frames(key, [evaluator.start.wrapping_add(1)].into_iter(), writer)?.next()?;
                python.native.add_evaluator(first, evaluator.end - evaluator.start, code);
                let memory = ProcessMemory::new(processes.pid_of(key), processes.user_of(key), freed_counts);
                python
                    .processes
                    .insert(key, PythonProcess::new(version, evaluator.start, [runtime, code_type], memory));
                python.is_in_use = true;
                if version.is_free_threaded && self.unseen.is_attached {
                    python.warn(Warning::FreeThreadedAttached, writer);
                }
            }
            PythonRecord::Unreadable { cause, minor } => python.warn(Warning::NoPythonFrames { cause, minor }, writer),
            PythonRecord::StateOffsets { main_stack, offsets } => {
                let layout = Layout::of(python.processes.get(key)?.version)?;
                self.kernel.read_python_frames(main_stack, PythonOffsets::new(&layout, offsets));
            }
            PythonRecord::Evaluator(address) => {
                python.native.add_split_off(code.frames(key, [address].into_iter(), writer)?.next()?);
            }
            PythonRecord::Text { number, offset, bytes } => {
                let text = thread.texts.get_mut(number)?;
                text.truncate(offset.min(MAX_TEXT));
                text.extend(bytes);
            }
            PythonRecord::Code { address, first_line, first_position, widths } => {
                let (process, texts) = (python.processes.get_mut(key)?, std::mem::take(&mut thread.texts));
                let minor = process.version.minor;
                process.codes.insert(address, CodeObject::new(minor, &texts, widths, first_line, first_position));
            }
            PythonRecord::CodeFreed(address) => python.processes.get_mut(key)?.codes.free(address),
            PythonRecord::State(state) => {
                let process = python.processes.get_mut(key).filter(|_| state != 0);
                thread.caller = process.map(|process| process.waiting.add_caller(id, state));
            }
        }
        Some(())
    }
}
