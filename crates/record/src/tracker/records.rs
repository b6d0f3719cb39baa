//! Handing each of the library's records to the parts that it concerns.

use std::ops::Range;

use heft_model::{SiteId, StackId};
use heft_python::Frame;
use heft_trace::Fact;
use heft_wire::record::{NewBlock, StackChange, StackChoice};

use super::Tracker;
use super::code::{LibraryOpener, Loader};
use super::heap::{Resizing, mapped_chunk};
use super::mappings::Remapping;
use super::pools::Piece;
use super::processes::Identity;
use super::python::{self, PythonThread};
use super::remembered::RememberedStacks;
use super::requests::Notice;
use super::stacks::ThreadStack;
use crate::shared::{Announcement, Corrupt, Handler, MappingCall, PatchRecord, ProcessKey, Record};

/// No `--max-depth` is greater.
const MAX_DEPTH: usize = 1 << 20;

/// What one of a thread's records leaves for its later ones.
#[derive(Default)]
pub struct ThreadState {
    /// From the buffer's first record.
    identity: Option<Identity>,
    stack: ThreadStack,
    python: PythonThread,
    remembered: RememberedStacks,
    resizing: Option<Resizing>,
    resizing_piece: Option<(u64, Piece)>,
    remapping: Remapping,
    /// The range that it is remapping.
    remapped: Range<u64>,
    /// It is a fork's first thread, and is listing the libraries that it inherited.
    is_inheriting: bool,
}

pub struct ThreadRecords<'a> {
    pub tracker: &'a mut Tracker,
    pub key: ProcessKey,
    pub thread: &'a mut ThreadState,
}

impl Handler for ThreadRecords<'_> {
    #[inline(always)]
    fn allocate(&mut self, stamp: u64, address: u64, block: NewBlock) -> Result<(), Corrupt> {
        self.tracker.advance(self.key, stamp);
        self.tracker.allocate(self.key, self.thread, stamp, address, block)
    }

    #[inline(always)]
    fn free(&mut self, stamp: u64, address: u64) -> Result<(), Corrupt> {
        self.tracker.advance(self.key, stamp);
        self.tracker.release_pieces(self.key, stamp, address);
        self.tracker.heap.free(self.key, stamp, address, &mut self.tracker.writer);
        Ok(())
    }

    #[inline(always)]
    fn change_stack(&mut self, change: StackChange, added: impl Iterator<Item = u64>) -> Result<(), Corrupt> {
        self.tracker.change_stack(self.key, &mut self.thread.stack, change, added)
    }

    #[inline(always)]
    fn change_python_stack(&mut self, change: StackChange, added: impl Iterator<Item = Frame>) -> Result<(), Corrupt> {
        self.tracker.python.change_stack(self.key, &mut self.thread.python, change, added, &mut self.tracker.writer)
    }

    #[inline(always)]
    fn other(&mut self, stamp: u64, record: Record) -> Result<(), Corrupt> {
        self.tracker.handle_record(self.key, self.thread, stamp, record)
    }
}

impl Tracker {
    #[inline(always)]
    fn advance(&mut self, key: ProcessKey, stamp: u64) {
        if stamp >= self.clock.next_tick {
            self.heap.commit(key, &mut self.writer);
            self.begin_tick(stamp);
        }
    }

    #[inline(always)]
    fn allocate(
        &mut self,
        key: ProcessKey,
        thread: &mut ThreadState,
        stamp: u64,
        address: u64,
        NewBlock { size, stack }: NewBlock,
    ) -> Result<(), Corrupt> {
        let id = thread.identity.ok_or(Corrupt)?.thread;
        let merged = if self.python.is_in_use() { self.python_site((key, stamp), thread, stack) } else { None };
        let walked = match (merged, stack) {
            (Some(merged), _) => merged,
            (None, StackChoice::Recalled(number)) => {
                thread.remembered.recall(number, id, &mut self.stacks, &mut self.writer).ok_or(Corrupt)?
            }
            (None, StackChoice::Last) => thread.stack.site(id, &mut self.stacks, &mut self.writer),
            (None, StackChoice::Remembered(number)) => {
                thread.remembered.remember(number, thread.stack.site(id, &mut self.stacks, &mut self.writer))
            }
        };
        let site = self.completed_site((key, stamp), merged.is_none().then_some(&thread.python), walked);
        self.faults.note_block(id, address, size, [walked, site], &mut self.writer);
        self.heap.allocate(key, stamp, address, size, site, &mut self.writer);
        Ok(())
    }

    /// The site of a stack that has just been walked, with the thread's Python frames. `None` if it has none of those.
    #[inline(never)]
    fn python_site(
        &mut self,
        moment: (ProcessKey, u64),
        thread: &mut ThreadState,
        stack: StackChoice,
    ) -> Option<SiteId> {
        if matches!(stack, StackChoice::Recalled(_)) {
            return None;
        }
        let Self { python, code, stacks, writer, clock, .. } = self;
        let context = python::Context { code, stacks, writer, timebase: &clock.timebase };
        let site = python.site_of_thread(moment, &thread.python, &mut thread.stack, context)?;
        if let StackChoice::Remembered(number) = stack {
            thread.remembered.defer(number, &thread.stack);
        }
        Some(site)
    }

    /// The site to write for an event: with the generated code of that moment, and a thread's Python frames if it is given.
    #[inline(always)]
    fn completed_site(
        &mut self,
        (key, stamp): (ProcessKey, u64),
        thread: Option<&PythonThread>,
        mut site: SiteId,
    ) -> SiteId {
        let Self { python, code, stacks, writer, clock, .. } = self;
        if let Some(thread) = thread.filter(|_| python.is_in_use()) {
            let context = python::Context { code, stacks, writer, timebase: &clock.timebase };
            site = python.site((key, stamp), thread, site, context);
        }
        code.site_at(site, || clock.timebase.time_of(stamp), stacks, writer)
    }

    /// That of an event on the thread's last stack.
    fn last_site(&mut self, moment: (ProcessKey, u64), thread: &mut ThreadState) -> Result<SiteId, Corrupt> {
        let site = thread.stack.site(thread.identity.ok_or(Corrupt)?.thread, &mut self.stacks, &mut self.writer);
        Ok(self.completed_site(moment, Some(&thread.python), site))
    }

    #[inline(never)]
    fn change_stack(
        &mut self,
        key: ProcessKey,
        stack: &mut ThreadStack,
        change: StackChange,
        added: impl Iterator<Item = u64>,
    ) -> Result<(), Corrupt> {
        let kept = change.kept as usize;
        if kept == 0 {
            stack.restart(if change.truncated { StackId::TRUNCATED } else { StackId::ROOT });
        }
        if kept > stack.depth().min(MAX_DEPTH) {
            return Err(Corrupt);
        }
        stack.change(kept, self.code.frames(key, added, &mut self.writer).ok_or(Corrupt)?);
        Ok(())
    }

    /// The records that a program can write millions of are handled here, and the rest in [`Self::handle_rare`].
    #[inline(never)]
    fn handle_record(
        &mut self,
        key: ProcessKey,
        thread: &mut ThreadState,
        stamp: u64,
        record: Record,
    ) -> Result<(), Corrupt> {
        self.heap.commit(key, &mut self.writer);
        self.advance(key, stamp);
        match &record {
            Record::ResizeBegin { address } => self.release_pieces(key, stamp, *address),
            Record::Mapping(MappingCall::Unmap(range)) => self.unmap_pieces(key, stamp, range.clone()),
            _ => {}
        }
        let Self { heap, writer, .. } = self;
        match record {
            Record::ResizeBegin { address } => {
                thread.resizing = heap.begin_resize(key, address);
                if let Some(chunk) = thread.resizing.as_ref().and_then(Resizing::mapped_chunk) {
                    self.begin_moving_pages(key, chunk);
                }
            }
            Record::ResizeEnd(new) => {
                if let Some(old) = thread.resizing.take() {
                    let chunk = old.mapped_chunk();
                    heap.end_resize(key, stamp, old, writer);
                    if let Some(chunk) = chunk {
                        self.release_pages(
                            key,
                            chunk,
                            new.and_then(|(address, block)| mapped_chunk(address, block.size)),
                        );
                    }
                }
                if let Some((address, block)) = new {
                    self.allocate(key, thread, stamp, address, block)?;
                }
            }
            Record::Mapping(call) => {
                thread.identity.ok_or(Corrupt)?;
                let site = thread.remapping.gets_mapping(&call).then(|| self.last_site((key, stamp), thread));
                self.mappings.apply(key, call.clone(), &mut thread.remapping, site.transpose()?, &mut self.writer);
                self.follow_pages(key, thread, call);
            }
            Record::Patch(record) => {
                thread.identity.ok_or(Corrupt)?;
                let has_stack = matches!(record, PatchRecord::Piece(_) | PatchRecord::PieceResized(_));
                let site = has_stack.then(|| self.last_site((key, stamp), thread)).transpose()?;
                self.handle_patch_record((key, stamp), record, &mut thread.resizing_piece, site);
            }
            rare => self.handle_rare(key, thread, stamp, rare)?,
        }
        Ok(())
    }

    /// A new mapping has no pages, whatever was there before.
    fn follow_pages(&mut self, key: ProcessKey, thread: &mut ThreadState, call: MappingCall) {
        use MappingCall::{AllocatorMap, Discard, Map, RemapBegin, RemapEnd, RemapFailed, SharedMap, Unmap};
        match call {
            Map(range) | Unmap(range) | AllocatorMap(range) | SharedMap(range) | Discard(range) => {
                self.release_pages(key, range, None);
            }
            RemapBegin(range) => {
                self.begin_moving_pages(key, range.clone());
                thread.remapped = range;
            }
            RemapEnd { new, .. } => self.release_pages(key, std::mem::take(&mut thread.remapped), Some(new)),
            RemapFailed => self.release_pages(key, thread.remapped.clone(), Some(thread.remapped.clone())),
        }
    }

    #[cold]
    fn handle_rare(
        &mut self,
        key: ProcessKey,
        thread: &mut ThreadState,
        stamp: u64,
        record: Record,
    ) -> Result<(), Corrupt> {
        let (pid, now) = (self.processes.pid_of(key), self.clock.time);
        thread.is_inheriting &= matches!(record, Record::LibraryLoaded(_));
        match record {
            Record::ThreadStart { tid } => self.start_thread(key, tid, thread),
            _ if thread.identity.is_none() => return Err(Corrupt),
            Record::ResizeBegin { .. } | Record::ResizeEnd(_) | Record::Mapping(_) | Record::Patch(_) => {}
            Record::Python(record) => {
                let id = thread.identity.ok_or(Corrupt)?.thread;
                self.handle_python_record((key, id), &mut thread.python, record);
            }
            Record::ResizeFailed => {
                if let Some(old) = thread.resizing.take() {
                    if let Some(chunk) = old.mapped_chunk() {
                        self.release_pages(key, chunk.clone(), Some(chunk));
                    }
                    self.heap.cancel_resize(key, old);
                }
            }
            Record::Forking { number } => self.heap.expect_fork(key, number, stamp, &self.writer),
            Record::ProcessStart { parent, fork_number, arguments } => {
                if let Some(parent) = parent.filter(|&parent| parent != key) {
                    self.heap.announce_fork(key, (parent, fork_number), stamp, &mut self.writer);
                    self.note_fork_for_scans(key, parent);
                }
                thread.is_inheriting = parent.is_some();
                self.announce_process(key, parent, &arguments, stamp);
            }
            // The kernel reports names too, and knows the tids of other namespaces.
            Record::ThreadName { .. } if self.kernel.is_tracing() => {}
            Record::ThreadName { tid, name } => self.processes.entry(pid, now).name_thread(tid, name, &mut self.writer),
            Record::LibraryLoaded(announcement) => self.load_library(key, &announcement, thread.is_inheriting),
            Record::LibraryUnloaded { start } => {
                self.code.unload(key, start);
                self.python.forget_unloaded(key, &self.code);
                self.requests.notify(Notice::Unloaded(key, start));
            }
            Record::LibraryOpening(_) => {
                let loader = self.loader(key);
                self.requests.notify(Notice::Opening(loader));
            }
            Record::Exec { child, program } => {
                if child.is_none() {
                    self.heap.set_leaving(key, true);
                }
                let (runner, user) = (child.unwrap_or(pid), self.processes.user_of(key));
                if self.processes.trust.believes(runner, |pid| self.processes.get(pid).is_some()) {
                    self.unseen.expect(runner, program, user, child.is_some(), now);
                }
            }
            Record::ExecFailed { child } => {
                self.heap.set_leaving(key, false);
                self.unseen.cancel(child.unwrap_or(pid));
            }
            Record::Exiting => {
                self.heap.set_leaving(key, true);
                self.release_unmapped_chunks();
                let reading = self.requests.take_exit(key);
                let (pages, processes, context) = self.for_pages(now);
                pages.exit(processes.entry(pid, now), reading, context);
            }
            Record::Releasing { token, .. } => {
                if let Some(reading) = self.requests.take_release(key, token) {
                    self.release_unmapped_chunks();
                    let (pages, processes, context) = self.for_pages(now);
                    pages.before_release(processes.entry(pid, now), reading, context);
                }
            }
            Record::UsableSize(size) => self.pages.add_usable_size(self.processes.entry(pid, now), size),
            Record::Waited { since } => self.heap.add_wait(key, since, stamp, &self.writer),
            Record::DeepBindUnseen => self.outcome.has_unseen_deep_binding = true,
            Record::ExitPoint(point) => {
                let site =
                    thread.stack.site(thread.identity.ok_or(Corrupt)?.thread, &mut self.stacks, &mut self.writer);
                self.note_exit_point(key, *point, self.writer.site(site).0.stack);
            }
            Record::Question | Record::AwaitScan => {}
        }
        Ok(())
    }

    fn start_thread(&mut self, key: ProcessKey, own_tid: u32, thread: &mut ThreadState) {
        let is_first = self.processes.id_of(key).is_none();
        let tids = (own_tid, self.requests.take_outer_tid(key, own_tid));
        let identity = self.processes.identify(key, tids, thread.identity, self.clock.time, &mut self.writer);
        if is_first {
            self.heap.add_process(key, identity.process);
            self.mappings.add_process(key, identity.process);
        }
        *thread = ThreadState { identity: Some(identity), ..ThreadState::default() };
    }

    fn announce_process(&mut self, key: ProcessKey, parent: Option<ProcessKey>, arguments: &[u8], stamp: u64) {
        let Self { processes, writer, .. } = self;
        let (pid, now) = (processes.pid_of(key), self.clock.time);
        let Some(id) = processes.id_of(key) else { return };
        let start = self.requests.take_start(key);
        // The user is learnt now, in case the process has gone by the time that it matters.
        let user = start.as_ref().map_or_else(|| processes.user_of(key), |start| start.user.clone());
        processes.note_user(key, user);
        let parent_pid = parent.filter(|&parent| processes.is_current(parent)).map(|parent| processes.pid_of(parent));
        if let Some((child, parent)) = processes.get(pid).zip(parent_pid.and_then(|pid| processes.get(pid)))
            && !self.kernel.is_tracing()
        {
            self.pages.fork(child, parent, now);
        }
        self.pages.add_heap(processes.entry(pid, now), start.and_then(|start| start.page_tables));
        let Some(parent) = parent else {
            // A process that heft attached to sends no arguments, and is known from `/proc`.
            if !arguments.is_empty() {
                processes.entry(pid, now).set_command(id, arguments, writer);
            }
            return self.unseen.connected(pid, now);
        };
        // A parent is older than its child. Believing otherwise could put a cycle into the file.
        if let Some(parent_id) = processes.id_of(parent).filter(|parent_id| parent_id.0 < id.0) {
            writer.add_fact(&Fact::Fork { child: id, parent: parent_id });
            if !self.kernel.is_tracing() && processes.is_current(parent) {
                processes.inherit(
                    pid,
                    processes.pid_of(parent),
                    Some(self.heap.ancestor(parent, stamp, writer)),
                    now,
                    writer,
                );
            }
        }
    }

    fn loader(&mut self, key: ProcessKey) -> Loader {
        Loader { key, pid: self.processes.pid_of(key), user: self.processes.user_of(key) }
    }

    fn load_library(&mut self, key: ProcessKey, announcement: &Announcement, is_inherited: bool) {
        self.requests.notify(Notice::Loaded(key, announcement.code.clone()));
        let file = match self.requests.take_library(key, announcement) {
            Some(file) => file,
            None if self.code.load_known(key, announcement, is_inherited) => return,
            // The process did not wait, as while it is being attached to, so the file is looked for now.
            None => LibraryOpener::default().open(&self.loader(key), announcement),
        };
        self.code.load(key, announcement, file);
    }
}
