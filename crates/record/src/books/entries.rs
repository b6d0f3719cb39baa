//! What each kind of record does to the books.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use heft_profile::{ProcessId, SiteId, StackId};
use heft_trace::Fact;
use heft_wire::record::{Kind, NewBlock, StackChange, StackChoice, stamp_of};

use super::batch::Change;
use super::blocks::Blocks;
use super::libraries::Announcement;
use super::mappings::Piece;
use super::{Books, ProcessBooks, ThreadBooks};
use crate::shared::{Corrupt, LaneReader};

/// No `--max-depth` is greater.
const MAX_DEPTH: usize = 1 << 20;

fn path_of(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

impl Books {
    /// Reads the record that starts with `head`. [`Self::post_batch`] must follow a run of one process's records.
    #[inline(always)]
    pub fn enter(
        &mut self,
        head: u64,
        reader: &mut LaneReader,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) -> Result<(), Corrupt> {
        if stamp_of(head) >= self.next_tick {
            self.post_batch(process);
            self.advance(stamp_of(head));
        }
        // The process's own clock stands still while it waits for heft.
        let now = stamp_of(head).wrapping_sub(process.waited);
        let is = |kind: Kind| head as u8 == kind as u8;
        if is(Kind::Free) && thread.identity.is_some() {
            let [address] = reader.fields()?;
            self.add_change(Change { address, now, site: None, size: 0 }, process);
        } else if is(Kind::Allocate) && thread.identity.is_some() {
            let [address, new] = reader.fields()?;
            self.allocate(process, thread, address, NewBlock::unpack(new), now)?;
        } else if is(Kind::Stack) {
            self.change_stack(reader, process, thread)?;
        } else {
            self.enter_rare(Kind::of(head).ok_or(Corrupt)?, stamp_of(head), reader, process, thread)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn enter_rare(
        &mut self,
        kind: Kind,
        stamp: u64,
        reader: &mut LaneReader,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) -> Result<(), Corrupt> {
        self.post_batch(process);
        if kind == Kind::ThreadStart {
            return reader.fields().map(|[tid]| self.start_thread(tid as u32, process, thread));
        }
        let ((id, ..), now) = (thread.identity.ok_or(Corrupt)?, stamp.wrapping_sub(process.waited));
        match kind {
            Kind::ResizeBegin => {
                let [address] = reader.fields()?;
                thread.resizing = process.blocks.remove(address).map(|block| (address, block));
            }
            Kind::ResizeEnd => {
                let [address, new] = reader.fields()?;
                if let Some((old, block)) = thread.resizing.take() {
                    self.estates.note_free(process.key, old, block);
                    self.writer.add_block_events(id, &[block.release(now, &self.ages)]);
                }
                if address != 0 {
                    self.allocate(process, thread, address, NewBlock::unpack(new), now)?;
                }
            }
            Kind::ResizeFailed => {
                let [] = reader.fields()?;
                thread.resizing.take().map(|(address, block)| process.blocks.insert(address, block));
            }
            Kind::Map | Kind::Unmap => {
                let [start, length] = reader.fields()?;
                let site = (kind == Kind::Map).then(|| self.site(thread));
                process.mappings.replace(start, length, site, |event| self.writer.add_event(id, event));
            }
            Kind::RemapBegin => {
                let [start, length] = reader.fields()?;
                thread.remapping = process.mappings.take(start, length, |event| self.writer.add_event(id, event));
            }
            Kind::RemapEnd => self.end_remap(reader.fields()?, id, process, thread),
            Kind::RemapFailed => {
                let [] = reader.fields()?;
                process.mappings.put_back(thread.remapping.drain(..));
            }
            Kind::ProcessStart => {
                self.start_process(reader.fields::<1>()?[0] as u32, &reader.text()?, stamp, id, process)
            }
            Kind::ThreadName => {
                let (tid, name) =
                    (reader.fields::<1>()?[0] as u32, String::from_utf8_lossy(&reader.text()?).into_owned());
                // The kernel reports names too, and knows the tids of other namespaces.
                if !self.kernel.is_tracing() {
                    self.tasks.of(process.pid, self.time).name_thread(tid, name, &mut self.writer);
                }
            }
            Kind::LibraryLoaded => {
                let [start, end, bias] = reader.fields()?;
                let announcement = Announcement { start, build_id: reader.text()?, name: path_of(reader.text()?) };
                let library = self.libraries.find(announcement, process.pid, &mut process.code.files, &self.trust);
                process.code.load(start..end, bias, library);
            }
            Kind::LibraryUnloaded => process.code.unload(reader.fields::<1>()?[0]),
            Kind::LibraryOpening => {
                let [] = reader.fields()?;
                process.code.files.expect(process.pid, &path_of(reader.text()?), self.time, &self.trust);
            }
            Kind::Exec => {
                let pid = reader.fields::<1>()?[0] as u32;
                let program = (path_of(reader.text()?), process.code.files.user(process.pid, &self.trust));
                let runner = if pid == 0 { process.pid } else { pid };
                if self.trust.believes(runner, |pid| self.tasks.by_pid.contains_key(&pid)) {
                    self.unseen.expect_program(runner, program, pid != 0, self.time);
                }
            }
            Kind::ExecFailed => {
                let pid = reader.fields::<1>()?[0] as u32;
                self.unseen.cancel_program(if pid == 0 { process.pid } else { pid });
            }
            Kind::Waited => {
                // Threads wait side by side, so only what this wait adds is counted.
                process.waited += stamp.saturating_sub(reader.fields::<1>()?[0].max(process.waited_until));
                process.waited_until = process.waited_until.max(stamp);
                self.tasks.by_pid.get_mut(&process.pid).into_iter().for_each(|task| task.waited = process.waited);
            }
            Kind::Question => {
                let [] = reader.fields()?;
                process.code.files.forget_maps();
                reader.answer();
            }
            Kind::DeepBindUnseen => self.unseen.has_deep_binding = reader.fields::<0>().map(|_| true)?,
            Kind::Exiting => reader.fields::<0>().map(|_| self.at_exit(process))?,
            Kind::AllocatorMap => {
                let [start, length] = reader.fields()?;
                process.allocator_mappings.replace(start, length, Some(SiteId(0)), |_| ());
            }
            Kind::NextChunk | Kind::Stack | Kind::Allocate | Kind::Free | Kind::ThreadStart => return Err(Corrupt),
        }
        Ok(())
    }

    #[inline(always)]
    fn allocate(
        &mut self,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
        address: u64,
        new: NewBlock,
        now: u64,
    ) -> Result<(), Corrupt> {
        let site = match new.stack {
            StackChoice::Recalled(number) => {
                thread.remembered.get(usize::from(number)).copied().flatten().ok_or(Corrupt)?
            }
            StackChoice::Last => self.site(thread),
            StackChoice::Remembered(number) => {
                thread.remembered.resize(thread.remembered.len().max(usize::from(number) + 1), None);
                let site = self.site(thread);
                *thread.remembered[usize::from(number)].insert(site)
            }
        };
        if self.kernel.faults.has_waiting() {
            let (thread, range) = (thread.identity.unwrap_or_default().1, address..address.saturating_add(new.size));
            self.kernel.faults.settle(thread, Some((range, site)), &mut self.writer);
        }
        self.add_change(Change { address, now, site: Some(site), size: new.size }, process);
        Ok(())
    }

    #[inline(always)]
    fn site(&mut self, thread: &mut ThreadBooks) -> SiteId {
        thread.stack.site(thread.identity.unwrap_or_default().1, &mut self.stacks, &mut self.writer)
    }

    #[inline(never)]
    fn change_stack(
        &mut self,
        reader: &mut LaneReader,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) -> Result<(), Corrupt> {
        let change = StackChange::unpack(reader.fields::<1>()?[0]);
        let kept = change.kept as usize;
        if kept == 0 {
            thread.stack.restart(if change.truncated { StackId::TRUNCATED } else { StackId::ROOT });
        }
        if kept > thread.stack.depth().min(MAX_DEPTH) {
            return Err(Corrupt);
        }
        let frame = |word: &AtomicU64| {
            process.code.frame(word.load(Relaxed), process.pid, &mut self.libraries, &mut self.writer)
        };
        thread.stack.change(kept, reader.words(change.added.into())?.iter().map(frame));
        Ok(())
    }

    /// The new range belongs to the caller of `mremap`, as a resized block belongs to that of `realloc`.
    fn end_remap(
        &mut self,
        [start, length, stays]: [u64; 3],
        id: ProcessId,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) {
        // A range that was not in the books is a file's.
        let site = (!thread.remapping.is_empty()).then(|| self.site(thread));
        if stays != 0 {
            process.mappings.put_back(thread.remapping.drain(..));
        }
        thread.remapping.drain(..).map(Piece::unmapping).for_each(|event| self.writer.add_event(id, event));
        process.mappings.replace(start, length, site, |event| self.writer.add_event(id, event));
    }

    fn start_thread(&mut self, own_tid: u32, process: &mut ProcessBooks, thread: &mut ThreadBooks) {
        let task = self.tasks.claim(process.pid, process.key, self.time, &mut self.writer);
        let id = match process.id {
            Some(id) => id,
            None => {
                process.blocks = if self.kernel.is_tracing() { Blocks::searchable() } else { Blocks::default() };
                *process.id.insert(task.id(&mut self.writer))
            }
        };
        self.process_ids.insert(process.key, (id, process.pid));
        if let Some((.., ended)) = thread.identity.filter(|_| !self.kernel.is_tracing()) {
            task.threads.remove(&ended);
        }
        let tid = task.outer_tid(own_tid, self.kernel.is_tracing());
        let identity = Some((id, task.claim_thread(tid, &mut self.writer), tid));
        *thread = ThreadBooks { identity, ..ThreadBooks::default() };
    }

    fn start_process(
        &mut self,
        parent_key: u32,
        arguments: &[u8],
        stamp: u64,
        id: ProcessId,
        process: &mut ProcessBooks,
    ) {
        process.code.files.is_fork = parent_key != 0;
        // Learnt now, in case it has gone by the time that it matters.
        process.code.files.user(process.pid, &self.trust);
        if parent_key == 0 {
            // A process that heft attached to sends none, and is known from `/proc`.
            if !arguments.is_empty() {
                self.tasks.of(process.pid, self.time).set_command(id, arguments, &mut self.writer);
            }
            self.unseen.program_started(process.pid, self.time);
        } else if let Some(&(parent, parent_pid)) = self.process_ids.get(&parent_key) {
            self.writer.add_fact(&Fact::Fork { child: id, parent });
            if !self.kernel.is_tracing()
                && self.tasks.by_pid.get(&parent_pid).is_some_and(|task| task.heap == Some(parent_key))
            {
                self.tasks.inherit(process.pid, parent_pid, self.time, stamp, &mut self.writer);
            }
        }
    }
}
