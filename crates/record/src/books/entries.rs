//! What each kind of record does to the books.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use heft_profile::{Event, ProcessId, Site, SiteId, StackId};
use heft_trace::Fact;
use heft_wire::record::{Kind, NewBlock, StackChange, StackChoice, stamp_of};

use super::blocks::Block;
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
    /// Reads the record that starts with `head`.
    #[inline(always)]
    pub fn enter(
        &mut self,
        head: u64,
        reader: &mut LaneReader,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) -> Result<(), Corrupt> {
        self.advance(stamp_of(head));
        // The process's own clock stands still while it waits for heft.
        let now = stamp_of(head).wrapping_sub(process.waited);
        match (Kind::of(head).ok_or(Corrupt)?, thread.identity) {
            (Kind::Allocate, Some((id, ..))) => {
                let [address, new] = reader.fields()?;
                self.allocate(id, process, thread, address, NewBlock::unpack(new), now)?;
            }
            (Kind::Free, Some((id, ..))) => {
                let [address] = reader.fields()?;
                // A block that is not in the books was inherited, or is the allocator's own.
                if let Some(block) = process.blocks.remove(address) {
                    self.free(id, block, now);
                }
            }
            (Kind::Stack, _) => self.change_stack(reader, process, thread)?,
            (Kind::ThreadStart, _) => self.start_thread(reader.fields::<1>()?[0] as u32, process, thread),
            (kind, Some((id, ..))) => self.enter_rare(kind, stamp_of(head), id, reader, process, thread)?,
            (_, None) => return Err(Corrupt),
        }
        Ok(())
    }

    #[inline(never)]
    fn enter_rare(
        &mut self,
        kind: Kind,
        stamp: u64,
        id: ProcessId,
        reader: &mut LaneReader,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) -> Result<(), Corrupt> {
        let now = stamp.wrapping_sub(process.waited);
        match kind {
            Kind::ResizeBegin => {
                let [address] = reader.fields()?;
                thread.resizing = process.blocks.remove(address).map(|block| (address, block));
            }
            Kind::ResizeEnd => {
                let [address, new] = reader.fields()?;
                thread.resizing.take().into_iter().for_each(|(_, block)| self.free(id, block, now));
                if address != 0 {
                    self.allocate(id, process, thread, address, NewBlock::unpack(new), now)?;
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
            Kind::ProcessStart => self.start_process(reader.fields::<1>()?[0] as u32, &reader.text()?, id, process),
            Kind::ThreadName => {
                let (tid, name) =
                    (reader.fields::<1>()?[0] as u32, String::from_utf8_lossy(&reader.text()?).into_owned());
                match process.threads.get(&tid) {
                    Some(&Ok(thread)) => self.writer.add_fact(&Fact::ThreadName(thread, name)),
                    _ => _ = process.threads.insert(tid, Err(name)),
                }
            }
            Kind::LibraryLoaded => {
                let [start, end, bias] = reader.fields()?;
                let announcement = Announcement { start, build_id: reader.text()?, name: path_of(reader.text()?) };
                let library = self.libraries.find(announcement, process.pid, &mut process.code.files);
                process.code.load(start..end, bias, library);
            }
            Kind::LibraryUnloaded => process.code.unload(reader.fields::<1>()?[0]),
            Kind::LibraryOpening => {
                let [] = reader.fields()?;
                process.code.files.expect(process.pid, &path_of(reader.text()?), self.time);
            }
            Kind::Exec => {
                let pid = reader.fields::<1>()?[0] as u32;
                self.unseen.expect_program(
                    if pid == 0 { process.pid } else { pid },
                    path_of(reader.text()?),
                    pid != 0,
                    self.time,
                );
            }
            Kind::ExecFailed => {
                let pid = reader.fields::<1>()?[0] as u32;
                self.unseen.cancel_program(if pid == 0 { process.pid } else { pid });
            }
            Kind::Waited => {
                // Threads wait side by side, so only what this wait adds is counted.
                process.waited += stamp.saturating_sub(reader.fields::<1>()?[0].max(process.waited_until));
                process.waited_until = process.waited_until.max(stamp);
            }
            Kind::Question => {
                let [] = reader.fields()?;
                process.code.files.forget_maps();
                reader.answer();
            }
            Kind::DeepBindUnseen => self.unseen.has_deep_binding = reader.fields::<0>().map(|_| true)?,
            Kind::Exiting => _ = reader.fields::<0>()?,
            Kind::NextChunk | Kind::Stack | Kind::Allocate | Kind::Free | Kind::ThreadStart => return Err(Corrupt),
        }
        Ok(())
    }

    #[inline(always)]
    fn allocate(
        &mut self,
        id: ProcessId,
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
        let block = Block::new(new.size, site, now);
        if let Some(stale) = process.blocks.insert(address, block) {
            self.unseen.frees += 1;
            self.free(id, stale, now);
        }
        self.unseen.has_allocations = true;
        self.writer.add_event(id, Event::Allocate { site, size: new.size });
        Ok(())
    }

    #[inline(always)]
    fn free(&mut self, id: ProcessId, block: Block, now: u64) {
        let age = self.ages.of(block.age(now));
        self.writer.add_event(id, Event::Free { site: block.site, size: block.size(), age });
    }

    #[inline(always)]
    fn site(&mut self, thread: &mut ThreadBooks) -> SiteId {
        *thread.site.get_or_insert_with(|| {
            let stack = thread.stack.last().copied().unwrap_or(StackId::TRUNCATED);
            let site = Site { thread: thread.identity.unwrap_or_default().1, stack };
            *thread.sites.entry(stack).or_insert_with(|| self.writer.add_site(site))
        })
    }

    #[inline(always)]
    fn change_stack(
        &mut self,
        reader: &mut LaneReader,
        process: &mut ProcessBooks,
        thread: &mut ThreadBooks,
    ) -> Result<(), Corrupt> {
        let change = StackChange::unpack(reader.fields::<1>()?[0]);
        let kept = change.kept as usize;
        if kept == 0 {
            thread.stack.clear();
            thread.stack.push(if change.truncated { StackId::TRUNCATED } else { StackId::ROOT });
        }
        let mut stack = *thread.stack.get(kept).filter(|_| kept <= MAX_DEPTH).ok_or(Corrupt)?;
        thread.stack.truncate(kept + 1);
        for word in reader.words(change.added.into())? {
            let frame = process.code.frame(word.load(Relaxed), &mut self.libraries, &mut self.writer);
            stack = self.stacks.extend(stack, frame, &mut self.writer);
            thread.stack.push(stack);
        }
        thread.site = None;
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

    fn start_thread(&mut self, tid: u32, process: &mut ProcessBooks, thread: &mut ThreadBooks) {
        let id = *process.id.get_or_insert_with(|| self.writer.add_process(process.pid, self.time));
        self.process_ids.insert(process.key, id);
        if let Some((.., ended)) = thread.identity {
            process.threads.remove(&ended);
        }
        let new = self.writer.add_thread(id, tid);
        let name = match process.threads.insert(tid, Ok(new)) {
            Some(Err(given)) => Some(given),
            // Reports show a process's own name for a thread without one, which its first thread is so far.
            _ if tid == process.pid => None,
            _ => std::fs::read(format!("/proc/{}/task/{tid}/comm", process.pid))
                .ok()
                .map(|name| String::from_utf8_lossy(name.trim_ascii_end()).into_owned()),
        };
        name.into_iter().for_each(|name| self.writer.add_fact(&Fact::ThreadName(new, name)));
        *thread = ThreadBooks { identity: Some((id, new, tid)), ..ThreadBooks::default() };
    }

    fn start_process(&mut self, parent_key: u32, arguments: &[u8], id: ProcessId, process: &mut ProcessBooks) {
        process.code.files.is_fork = parent_key != 0;
        if parent_key == 0 {
            let arguments = arguments.strip_suffix(&[0]).unwrap_or(arguments).split(|&byte| byte == 0);
            let command = arguments.map(|argument| String::from_utf8_lossy(argument).into_owned()).collect();
            self.writer.add_fact(&Fact::Command(id, command));
            self.unseen.program_started(process.pid, self.time);
        } else if let Some(&parent) = self.process_ids.get(&parent_key) {
            self.writer.add_fact(&Fact::Fork { child: id, parent });
        }
    }
}
