//! Merging the lanes and the kernel's events in time order, a round at a time.
//!
//! A round reads the clock, then learns which processes have ended, then reads every cursor, and passes on the records
//! that are older than that reading. A cause is published before its effect is stamped, so it never comes later.

use std::io;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heft_wire::record::stamp_of;
use heft_wire::{LaneState, Region};
use rustc_hash::FxHashMap;

use super::memory::{Portion, feed_starved};
use super::turns::{NO_RECORD, Turn, Turns};
use super::watch::Watch;
use super::{Corrupt, LaneReader};
use crate::books::{Books, LivingHeaps, ProcessBooks, ThreadBooks};

/// Chunks go back to the pool this many at a time. Waking a starved program for fewer would only starve it again.
const RETURN_BATCH: usize = 256;

/// Why the recording cannot go on.
pub enum Stop {
    Corrupt,
    Output(io::Error),
}

impl From<Corrupt> for Stop {
    fn from(_: Corrupt) -> Self {
        Self::Corrupt
    }
}

struct OpenLane {
    reader: LaneReader,
    process: usize,
    thread: ThreadBooks,
}

struct Process {
    key: u32,
    books: ProcessBooks,
    lanes: Vec<usize>,
    /// It has exited or exec'd, so all its records are published.
    is_over: bool,
    /// How many of its lanes have records left in this round.
    busy_lanes: usize,
}

pub struct Merger {
    region: Region<'static>,
    lanes: Vec<Option<OpenLane>>,
    processes: Vec<Option<Process>>,
    vacant: Vec<usize>,
    by_key: FxHashMap<u32, usize>,
    /// The key of each pid's latest program.
    by_pid: FxHashMap<u32, u32>,
    watch: Watch,
    /// Processes that are over, and whose end has not been passed on.
    over: Vec<usize>,
    spent: Vec<u32>,
}

impl Merger {
    pub fn new(region: Region<'static>) -> io::Result<Self> {
        Ok(Self {
            region,
            lanes: Vec::new(),
            processes: Vec::new(),
            vacant: Vec::new(),
            by_key: FxHashMap::default(),
            by_pid: FxHashMap::default(),
            watch: Watch::new()?,
            over: Vec::new(),
            spent: Vec::new(),
        })
    }

    /// The living processes whose end will be noticed.
    pub fn living(&self) -> usize {
        self.watch.len()
    }

    pub fn has_backlog(&self) -> bool {
        !self.over.is_empty()
    }

    pub fn processes(&mut self) -> impl Iterator<Item = &mut ProcessBooks> {
        self.processes.iter_mut().flatten().map(|process| &mut process.books)
    }

    /// For a process that has become a program which heft is not in.
    pub fn end_pid(&mut self, pid: u32) {
        if let Some(&key) = self.by_pid.get(&pid) {
            self.mark_over(key);
        }
    }

    /// Returns whether there was anything to do.
    pub fn round(&mut self, books: &mut Books) -> Result<bool, Stop> {
        let horizon = books.begin_round();
        // A process may open a lane just before it ends, so looking goes on until no end is news.
        let mut known_over = usize::MAX;
        while std::mem::replace(&mut known_over, self.over.len()) != self.over.len() {
            self.find_new_lanes(books);
            self.watch.ended().into_iter().for_each(|key| self.mark_over(key));
        }

        self.processes.iter_mut().flatten().for_each(|process| process.busy_lanes = 0);
        let mut turns = Vec::new();
        for (index, lane) in self.lanes.iter_mut().enumerate() {
            let Some(lane) = lane else { continue };
            lane.reader.read_cursor();
            let head = lane.reader.peek(&mut self.spent)?;
            if let Some(process) = self.processes[lane.process].as_mut().filter(|_| head != NO_RECORD) {
                turns.push(Turn { head, lane: index });
                process.busy_lanes += 1;
            }
        }
        let is_busy = !turns.is_empty() || !self.over.is_empty() || books.kernel.has_events();
        self.end_drained(books);

        let (mut turns, mut is_behind) = (Turns::new(turns), false);
        while let stamp = stamp_of(turns.first().head)
            && stamp < horizon
        {
            books.enter_kernel(stamp, self).map_err(Stop::Output)?;
            self.enter_records(&mut turns, horizon.min(books.next_kernel_stamp()), books)?;
            if self.spent.len() >= RETURN_BATCH {
                return_spent(self.region, &mut self.spent, Portion::One);
                books.flush_if_full().map_err(Stop::Output)?;
                is_behind = true;
            }
        }
        books.enter_kernel(horizon, self).map_err(Stop::Output)?;
        if turns.latest().is_some_and(|head| books.is_in_the_future(stamp_of(head))) {
            return Err(Stop::Corrupt);
        }
        books.advance(horizon);
        self.region.header.read_up_to.store(horizon, Relaxed);
        return_spent(self.region, &mut self.spent, if is_behind { Portion::One } else { Portion::All });
        Ok(is_busy)
    }

    /// Passes on the records from before `limit`, or fewer if it is time to return chunks.
    #[inline(never)]
    fn enter_records(&mut self, turns: &mut Turns, limit: u64, books: &mut Books) -> Result<(), Corrupt> {
        while stamp_of(turns.first().head) < limit && self.spent.len() < RETURN_BATCH {
            let slot = self.lanes[turns.first().lane].as_ref().ok_or(Corrupt)?.process;
            let process = self.processes[slot].as_mut().ok_or(Corrupt)?;
            // A process's threads fill one batch, however they take turns.
            while let Turn { mut head, lane } = turns.first()
                && stamp_of(head) < limit
                && self.spent.len() < RETURN_BATCH
                && let Some(lane) = self.lanes[lane].as_mut().filter(|lane| lane.process == slot)
            {
                let last_stamp = stamp_of(turns.second_head()).min(limit - 1);
                while stamp_of(head) <= last_stamp && self.spent.len() < RETURN_BATCH {
                    books.enter(head, &mut lane.reader, &mut process.books, &mut lane.thread)?;
                    head = lane.reader.peek(&mut self.spent)?;
                }
                process.busy_lanes -= usize::from(head == NO_RECORD);
                turns.advance(head);
            }
            books.post_batch(&mut process.books);
            if process.busy_lanes == 0 {
                self.end_drained(books);
            }
        }
        Ok(())
    }

    fn find_new_lanes(&mut self, books: &Books) {
        let used = (self.region.header.lanes_used.load(Acquire) as usize).min(self.region.lanes.len());
        self.lanes.resize_with(used.max(self.lanes.len()), || None);
        for (index, lane) in self.region.lanes[..used].iter().enumerate() {
            if self.lanes[index].is_none() && lane.state.load(Acquire) == LaneState::Open as u32 {
                let key = lane.process.load(Relaxed);
                let process = self
                    .by_key
                    .get(&key)
                    .copied()
                    .unwrap_or_else(|| self.add_process(key, lane.pid.load(Relaxed), books));
                self.processes[process].iter_mut().for_each(|process| process.lanes.push(index));
                let reader = LaneReader::new(self.region, lane);
                self.lanes[index] = Some(OpenLane { reader, process, thread: ThreadBooks::default() });
            }
        }
    }

    fn add_process(&mut self, key: u32, pid: u32, books: &Books) -> usize {
        let is_recorded = |pid: u32| self.by_pid.contains_key(&pid) || books.tasks.by_pid.contains_key(&pid);
        let pid = if books.trust.believes(pid, is_recorded) { pid } else { 0 };
        let slot = self.vacant.pop().unwrap_or(self.processes.len());
        self.processes.resize_with(self.processes.len().max(slot + 1), || None);
        let books = ProcessBooks::new(key, pid);
        self.processes[slot] = Some(Process { key, books, lanes: Vec::new(), is_over: false, busy_lanes: 0 });
        self.by_key.insert(key, slot);
        // A pid of 0 is that of a process in another namespace that could not learn its own.
        if pid != 0 {
            self.watch.add(key, pid);
            // Keys grow with time, and lanes are found in no particular order.
            let latest = self.by_pid.entry(pid).or_insert(key);
            let older = (*latest != key).then(|| key.min(*latest));
            *latest = key.max(*latest);
            older.into_iter().for_each(|older| self.mark_over(older));
        }
        slot
    }

    fn mark_over(&mut self, key: u32) {
        self.watch.remove(key);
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
    fn end_drained(&mut self, books: &mut Books) {
        self.over.retain(|&slot| {
            let Some(process) = self.processes[slot].take_if(|process| process.busy_lanes == 0) else { return true };
            for index in process.lanes {
                self.spent.extend(self.lanes[index].take().map(|lane| lane.reader.chunk()));
                self.region.lanes[index].state.store(LaneState::Free as u32, Release);
            }
            self.by_key.remove(&process.key);
            if self.by_pid.get(&process.books.pid) == Some(&process.key) {
                self.by_pid.remove(&process.books.pid);
            }
            self.vacant.push(slot);
            books.end_process(process.books);
            false
        });
    }
}

impl LivingHeaps for Merger {
    fn heap(&self, key: u32) -> Option<&ProcessBooks> {
        Some(&self.processes[*self.by_key.get(&key)?].as_ref()?.books)
    }
}

fn return_spent(region: Region<'_>, spent: &mut Vec<u32>, portion: Portion) {
    // Only a program that scribbles on the pool makes this fail for long, and then the chunks are not needed.
    if region.return_chunks(spent) || spent.len() > region.chunk_count() {
        spent.clear();
    }
    feed_starved(region, portion);
}
