//! Merging the threads' buffers and the kernel's events in time order, a round at a time.
//!
//! A round reads the clock, then learns which processes have ended, then reads every cursor, and passes on the records
//! that are older than that reading. A cause is published before its effect is stamped, so it never comes later.

use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heft_wire::record::stamp_of;
use heft_wire::{BufferState, Region};
use rustc_hash::FxHashMap;

use super::buffer_reader::{BufferReader, Corrupt};
use super::decode::{Handler, ProcessKey, decode};
use super::exit_watch::ExitWatch;
use super::memory::{Wake, wake_starved};
use super::merge_queue::{Entry, MergeQueue, NO_RECORD};

/// Chunks go back to the pool this many at a time. A program that was woken for fewer would soon have to wait again.
const RETURN_BATCH: usize = 256;

/// Why the recording cannot go on.
#[derive(Debug)]
pub enum Stop {
    Corrupt,
    Output(io::Error),
}

impl From<Corrupt> for Stop {
    fn from(_: Corrupt) -> Self {
        Self::Corrupt
    }
}

/// Whoever takes the merged records. It also holds the kernel's events, which arrive sorted.
pub trait Consumer {
    /// What it keeps for each thread's buffer.
    type Thread: Default;

    /// Reads the clock, and returns the stamp up to which the round goes.
    fn begin_round(&mut self) -> u64;

    fn end_round(&mut self, horizon: u64);

    /// Whether each record needs its own time, to be ordered among the kernel's events.
    fn needs_every_stamp(&self) -> bool {
        true
    }

    /// Whether a stamp is too late for the library to have written it.
    fn is_in_the_future(&self, stamp: u64) -> bool;

    /// Returns the pid, or 0 if it is not believed. `is_merged` says whether a pid has a buffer already.
    fn start_process(&mut self, key: ProcessKey, pid: u32, is_merged: &dyn Fn(u32) -> bool) -> u32;

    /// All its records have been passed on.
    fn end_process(&mut self, key: ProcessKey);

    fn handler<'a>(&'a mut self, process: ProcessKey, thread: &'a mut Self::Thread) -> impl Handler;

    /// Follows each run of one process's records.
    fn end_run(&mut self, process: ProcessKey);

    /// `u64::MAX` if there is no event.
    fn next_kernel_stamp(&self) -> u64;

    fn handle_kernel_events(&mut self, up_to: u64) -> io::Result<()>;

    /// Called now and then in a long round, so that output does not pile up.
    fn flush_if_full(&mut self) -> io::Result<()>;
}

struct OpenBuffer<T> {
    reader: BufferReader,
    /// An index into [`Merger::processes`].
    process: usize,
    thread: T,
}

struct Process {
    key: ProcessKey,
    pid: u32,
    buffers: Vec<usize>,
    /// It has exited or exec'd, so all its records are published.
    is_over: bool,
    /// How many of its buffers have records left in this round.
    busy_buffers: usize,
}

pub struct Merger<C: Consumer> {
    region: Region<'static>,
    /// Indexed as the region's are.
    buffers: Vec<Option<OpenBuffer<C::Thread>>>,
    processes: Vec<Option<Process>>,
    vacant: Vec<usize>,
    by_key: FxHashMap<ProcessKey, usize>,
    /// The key of each pid's latest program.
    by_pid: FxHashMap<u32, ProcessKey>,
    exits: ExitWatch,
    /// Processes that are over, and whose end has not been passed on.
    over: Vec<usize>,
    /// Chunks that have been read, and are not yet back in the pool.
    spent: Vec<u32>,
    /// The only buffer that had records in the last round, if its thread may [repeat stamps](heft_wire::solo).
    solo: Option<usize>,
    renewals: u32,
}

impl<C: Consumer> Merger<C> {
    pub fn new(region: Region<'static>) -> io::Result<Self> {
        Ok(Self {
            region,
            buffers: Vec::new(),
            processes: Vec::new(),
            vacant: Vec::new(),
            by_key: FxHashMap::default(),
            by_pid: FxHashMap::default(),
            exits: ExitWatch::new()?,
            over: Vec::new(),
            spent: Vec::new(),
            solo: None,
            renewals: 0,
        })
    }

    /// The living processes whose end will be noticed.
    pub fn living(&self) -> usize {
        self.exits.len()
    }

    /// Whether a process that has ended still has records to be read.
    pub fn has_backlog(&self) -> bool {
        !self.over.is_empty()
    }

    /// For a process that has exec'd a program which heft is not in.
    pub fn end_pid(&mut self, pid: u32) {
        if let Some(&key) = self.by_pid.get(&pid) {
            self.mark_over(key);
        }
    }

    /// Returns whether there was anything to do.
    pub fn round(&mut self, consumer: &mut C) -> Result<bool, Stop> {
        self.renew_solo();
        let horizon = consumer.begin_round();
        // A process may open a buffer just before it ends, so look for buffers again after learning of any end.
        let mut known_over = usize::MAX;
        while std::mem::replace(&mut known_over, self.over.len()) != self.over.len() {
            self.find_new_buffers(consumer);
            for key in self.exits.ended() {
                self.mark_over(key);
            }
        }

        let entries = self.read_cursors()?;
        let is_busy = !entries.is_empty() || !self.over.is_empty() || consumer.next_kernel_stamp() != u64::MAX;
        self.solo = entries.first().filter(|_| entries.len() == 1 && !consumer.needs_every_stamp()).map(|it| it.buffer);
        self.end_drained(consumer);

        let (mut queue, mut is_behind) = (MergeQueue::new(entries), false);
        while let stamp = stamp_of(queue.first().head)
            && stamp < horizon
        {
            consumer.handle_kernel_events(stamp).map_err(Stop::Output)?;
            self.pass_on_records(&mut queue, horizon.min(consumer.next_kernel_stamp()), consumer)?;
            if self.spent.len() >= RETURN_BATCH {
                self.return_spent(Wake::One);
                consumer.flush_if_full().map_err(Stop::Output)?;
                is_behind = true;
            }
        }
        consumer.handle_kernel_events(horizon).map_err(Stop::Output)?;
        if queue.latest().is_some_and(|head| consumer.is_in_the_future(stamp_of(head))) {
            return Err(Stop::Corrupt);
        }
        consumer.end_round(horizon);
        self.region.header.read_up_to.store(horizon, Relaxed);
        self.return_spent(if is_behind { Wake::One } else { Wake::All });
        Ok(is_busy)
    }

    /// Returns the first record of each buffer that has any.
    fn read_cursors(&mut self) -> Result<Vec<Entry>, Corrupt> {
        for process in self.processes.iter_mut().flatten() {
            process.busy_buffers = 0;
        }
        let mut entries = Vec::new();
        for (index, buffer) in self.buffers.iter_mut().enumerate() {
            let Some(buffer) = buffer else { continue };
            buffer.reader.read_cursor();
            let head = buffer.reader.peek(&mut self.spent)?;
            if let Some(process) = self.processes[buffer.process].as_mut().filter(|_| head != NO_RECORD) {
                entries.push(Entry { head, buffer: index });
                process.busy_buffers += 1;
            }
        }
        Ok(entries)
    }

    /// Passes on the records from before `limit`, or fewer if it is time to return chunks.
    #[inline(never)]
    fn pass_on_records(&mut self, queue: &mut MergeQueue, limit: u64, consumer: &mut C) -> Result<(), Corrupt> {
        while stamp_of(queue.first().head) < limit && self.spent.len() < RETURN_BATCH {
            let slot = self.buffers[queue.first().buffer].as_ref().ok_or(Corrupt)?.process;
            let process = self.processes[slot].as_mut().ok_or(Corrupt)?;
            // A run lasts while the records are of one process, however its threads alternate.
            while let Entry { mut head, buffer } = queue.first()
                && stamp_of(head) < limit
                && self.spent.len() < RETURN_BATCH
                && let Some(buffer) = self.buffers[buffer].as_mut().filter(|buffer| buffer.process == slot)
            {
                let last_stamp = stamp_of(queue.second_head()).min(limit - 1);
                let mut handler = consumer.handler(process.key, &mut buffer.thread);
                while stamp_of(head) <= last_stamp && self.spent.len() < RETURN_BATCH {
                    decode(head, &mut buffer.reader, &mut handler)?;
                    head = buffer.reader.peek(&mut self.spent)?;
                }
                process.busy_buffers -= usize::from(head == NO_RECORD);
                queue.advance(head);
            }
            consumer.end_run(process.key);
            if process.busy_buffers == 0 {
                self.end_drained(consumer);
            }
        }
        Ok(())
    }

    fn find_new_buffers(&mut self, consumer: &mut C) {
        let used = self.region.used_buffers();
        self.buffers.resize_with(used.len().max(self.buffers.len()), || None);
        for (index, buffer) in used.iter().enumerate() {
            if self.buffers[index].is_some() || buffer.state.load(Acquire) != BufferState::Open as u32 {
                continue;
            }
            let key = ProcessKey(buffer.process.load(Relaxed));
            let slot = match self.by_key.get(&key) {
                Some(&slot) => slot,
                None => self.add_process(key, buffer.pid.load(Relaxed), consumer),
            };
            if let Some(process) = &mut self.processes[slot] {
                process.buffers.push(index);
            }
            let reader = BufferReader::new(self.region, buffer);
            self.buffers[index] = Some(OpenBuffer { reader, process: slot, thread: C::Thread::default() });
        }
    }

    fn add_process(&mut self, key: ProcessKey, pid: u32, consumer: &mut C) -> usize {
        let pid = consumer.start_process(key, pid, &|pid| self.by_pid.contains_key(&pid));
        let slot = self.vacant.pop().unwrap_or(self.processes.len());
        self.processes.resize_with(self.processes.len().max(slot + 1), || None);
        self.processes[slot] = Some(Process { key, pid, buffers: Vec::new(), is_over: false, busy_buffers: 0 });
        self.by_key.insert(key, slot);
        // A pid of 0 is that of a process in another namespace that could not learn its own.
        if pid != 0 {
            self.exits.add(key, pid);
            // Of two keys with one pid, the lower has exec'd. Buffers are found in no particular order.
            let other = self.by_pid.get(&pid).copied();
            self.by_pid.insert(pid, other.map_or(key, |other| other.max(key)));
            if let Some(other) = other.filter(|&other| other != key) {
                self.mark_over(other.min(key));
            }
        }
        slot
    }

    fn mark_over(&mut self, key: ProcessKey) {
        self.exits.remove(key);
        if let Some(&slot) = self.by_key.get(&key)
            && let Some(process) = self.processes[slot].as_mut().filter(|process| !process.is_over)
        {
            process.is_over = true;
            self.over.push(slot);
        }
    }

    /// Ends the processes that are over and have no records left.
    ///
    /// That is the earliest that they can have ended, so one never seems to overlap with a process that followed it.
    fn end_drained(&mut self, consumer: &mut C) {
        self.over.retain(|&slot| {
            let Some(process) = self.processes[slot].take_if(|process| process.busy_buffers == 0) else { return true };
            for index in process.buffers {
                self.spent.extend(self.buffers[index].take().map(|buffer| buffer.reader.chunk()));
                self.region.buffers()[index].state.store(BufferState::Free as u32, Release);
            }
            self.by_key.remove(&process.key);
            if self.by_pid.get(&process.pid) == Some(&process.key) {
                self.by_pid.remove(&process.pid);
            }
            self.vacant.push(slot);
            consumer.end_process(process.key);
            false
        });
    }

    fn renew_solo(&mut self) {
        self.renewals = self.renewals.wrapping_add(1);
        self.region.header.solo.grant(self.solo, self.renewals);
    }

    fn return_spent(&mut self, wake: Wake) {
        self.renew_solo();
        self.region.fill_reserve(|| self.spent.pop());
        // This fails for long only if a program overwrites the pool, and then the chunks are not needed.
        if self.region.return_chunks(&self.spent) || self.spent.len() > self.region.chunk_count() {
            self.spent.clear();
        }
        wake_starved(self.region, wake);
    }
}

#[cfg(test)]
mod tests {
    use heft_wire::record::{Kind, NewBlock, StackChange};

    use super::super::testing::{Thread, region};
    use super::super::{MappingCall, Record};
    use super::*;

    /// Writes down what it is given.
    #[derive(Default)]
    struct Log {
        horizon: u64,
        kernel: Vec<u64>,
        lines: Vec<String>,
    }

    impl Handler for &mut Vec<String> {
        fn allocate(&mut self, stamp: u64, address: u64, _: NewBlock) -> Result<(), Corrupt> {
            self.push(format!("{stamp} allocate {address}"));
            Ok(())
        }

        fn free(&mut self, stamp: u64, address: u64) -> Result<(), Corrupt> {
            self.push(format!("{stamp} free {address}"));
            Ok(())
        }

        fn change_stack(&mut self, _: StackChange, added: impl Iterator<Item = u64>) -> Result<(), Corrupt> {
            self.push(format!("stack {:?}", Vec::from_iter(added)));
            Ok(())
        }

        fn other(&mut self, stamp: u64, record: Record) -> Result<(), Corrupt> {
            self.push(format!("{stamp} {record:?}"));
            Ok(())
        }
    }

    impl Consumer for Log {
        type Thread = ();

        fn begin_round(&mut self) -> u64 {
            self.horizon
        }

        fn end_round(&mut self, _: u64) {}

        fn is_in_the_future(&self, stamp: u64) -> bool {
            stamp > 1000
        }

        fn start_process(&mut self, _: ProcessKey, pid: u32, _: &dyn Fn(u32) -> bool) -> u32 {
            pid
        }

        fn end_process(&mut self, key: ProcessKey) {
            self.lines.push(format!("end {}", key.0));
        }

        fn handler<'a>(&'a mut self, _: ProcessKey, (): &'a mut ()) -> impl Handler {
            &mut self.lines
        }

        fn end_run(&mut self, _: ProcessKey) {}

        fn next_kernel_stamp(&self) -> u64 {
            self.kernel.first().copied().unwrap_or(u64::MAX)
        }

        fn handle_kernel_events(&mut self, up_to: u64) -> io::Result<()> {
            self.lines.extend(self.kernel.extract_if(.., |stamp| *stamp <= up_to).map(|at| format!("{at} kernel")));
            Ok(())
        }

        fn flush_if_full(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn records_come_in_order_of_time_and_only_from_before_the_horizon() {
        let (region, mut log) = (region(), Log { horizon: 50, kernel: vec![25], ..Log::default() });
        let (mut one, mut other) = (Thread::start(region, 1, 0), Thread::start(region, 1, 0));
        one.write(Kind::Stack, 0, &[StackChange { kept: 0, added: 2, truncated: false }.pack(), 7, 8]);
        one.write(Kind::Allocate, 10, &[64, 0]);
        other.write(Kind::Free, 20, &[64]);
        one.write(Kind::Unmap, 30, &[4096, u64::MAX]);
        other.write(Kind::Free, 60, &[128]);
        let mut merger = Merger::new(region).unwrap();
        merger.round(&mut log).unwrap();
        let unmap = format!("30 {:?}", Record::Mapping(MappingCall::Unmap(4096..u64::MAX)));
        assert_eq!(log.lines, ["stack [7, 8]", "10 allocate 64", "20 free 64", "25 kernel", &unmap]);
        (log.horizon, log.lines) = (100, Vec::new());
        merger.round(&mut log).unwrap();
        assert_eq!(log.lines, ["60 free 128"]);
    }

    #[test]
    fn an_exec_ends_the_earlier_program_after_its_last_record() {
        let (region, mut log) = (region(), Log { horizon: 50, ..Log::default() });
        Thread::start(region, 2, std::process::id()).write(Kind::Free, 20, &[2]);
        Thread::start(region, 1, std::process::id()).write(Kind::Free, 10, &[1]);
        Merger::new(region).unwrap().round(&mut log).unwrap();
        assert_eq!(log.lines, ["10 free 1", "end 1", "20 free 2"]);
    }

    #[test]
    fn what_the_library_never_writes_stops_the_recording() {
        for (kind, stamp, field) in [(Kind::Free, 5000, 0), (Kind::LibraryOpening, 10, u64::MAX)] {
            let region = region();
            Thread::start(region, 1, 0).write(kind, stamp, &[field]);
            let outcome = Merger::new(region).unwrap().round(&mut Log { horizon: 50, ..Log::default() });
            assert!(matches!(outcome, Err(Stop::Corrupt)), "{kind:?}");
        }
    }
}
