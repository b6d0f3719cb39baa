//! The recorder's books: what is live in each process, and the events that records come to.

mod ages;
mod batch;
mod blocks;
mod code;
mod entries;
mod faults;
mod files;
mod generated;
mod kernel;
mod libraries;
mod mappings;
mod namer;
mod oom;
mod owners;
mod regions;
mod resident;
mod rss;
mod size_limit;
mod stacks;
mod tasks;
mod trust;
mod unseen;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use heft_profile::{Ending, Event, LibraryId, ProcessId, Scale, SiteId, StackId, ThreadId};
use heft_trace::{Fact, SourceLine, Writer};
use heft_wire::Header;
use rustc_hash::FxHashMap;

use self::ages::AgeClasses;
use self::batch::Batch;
use self::blocks::{Block, Blocks};
use self::code::Code;
pub use self::kernel::Kernel;
use self::libraries::Libraries;
use self::mappings::Mappings;
use self::oom::OomKills;
use self::owners::Estates;
pub use self::owners::LivingHeaps;
use self::size_limit::SizeLimit;
use self::stacks::{StackTable, ThreadStack};
pub use self::tasks::{Tasks, words};
pub use self::trust::Trust;
pub use self::unseen::Unseen;
use crate::Options;
use crate::output::Output;
use crate::shared::Timebase;

/// What is kept for one process while it lives.
pub struct ProcessBooks {
    pub pid: u32,
    key: u32,
    /// Given at its first record.
    id: Option<ProcessId>,
    blocks: Blocks,
    mappings: Mappings,
    /// Their sites mean nothing, and they stay until something else is mapped there.
    allocator_mappings: Mappings,
    code: Code,
    /// The stamps that it has spent waiting for the recorder, and the end of the last such wait.
    waited: u64,
    waited_until: u64,
}

impl ProcessBooks {
    pub fn new(key: u32, pid: u32) -> Self {
        let (blocks, mappings, allocator_mappings, code) = Default::default();
        Self { pid, key, id: None, blocks, mappings, allocator_mappings, code, waited: 0, waited_until: 0 }
    }
}

/// What is kept for the thread that is writing to a lane.
#[derive(Default)]
pub struct ThreadBooks {
    /// Its process, its id and its tid, from the lane's first record.
    identity: Option<(ProcessId, ThreadId, u32)>,
    stack: ThreadStack,
    /// The sites of the stacks that it calls by number.
    remembered: Vec<Option<SiteId>>,
    /// The block that it is resizing, and its address. Others may reuse that address meanwhile.
    resizing: Option<(u64, Block)>,
    /// Likewise, the pieces that it is remapping.
    remapping: Vec<mappings::Piece>,
}

pub struct Books {
    pub writer: Writer<Output>,
    pub unseen: Unseen,
    pub tasks: Tasks,
    pub kernel: Kernel,
    pub trust: Trust,
    estates: Estates,
    records_heap: bool,
    scale: Scale,
    next_rss: Duration,
    /// The time by which the snapshots so far are within their share of it.
    snapshots_paid_until: Duration,
    /// The stacks that consist of a word alone.
    markers: FxHashMap<&'static str, StackId>,
    oom_kills: OomKills,
    size_limit: Option<SizeLimit>,
    header: &'static Header,
    timebase: Timebase,
    /// The first stamp of the next millisecond.
    next_tick: u64,
    /// The time up to which records have been entered.
    time: Duration,
    ages: AgeClasses,
    batch: Batch,
    stacks: StackTable,
    libraries: Libraries,
    /// Each heap's process and pid, by key, for forks to name their parents, which may have ended.
    process_ids: FxHashMap<u32, (ProcessId, u32)>,
}

impl Books {
    pub fn new(
        mut writer: Writer<Output>,
        header: &'static Header,
        timebase: Timebase,
        kernel: Kernel,
        trust: Trust,
        options: &Options,
    ) -> io::Result<Self> {
        let size_limit = options.max_file_bytes.map(|bytes| SizeLimit::new(bytes, &mut writer)).transpose()?;
        Ok(Self {
            writer,
            unseen: Unseen::default(),
            tasks: Tasks::new(options.records_heap && options.faults.is_some()),
            kernel,
            trust,
            estates: Estates::default(),
            records_heap: options.records_heap,
            scale: Scale::from_period(options.sample_period.unwrap_or(0)),
            snapshots_paid_until: Duration::ZERO,
            markers: FxHashMap::default(),
            oom_kills: OomKills::new(),
            size_limit,
            next_rss: Duration::ZERO,
            header,
            timebase,
            next_tick: 0,
            time: Duration::ZERO,
            ages: AgeClasses::new(|nanoseconds| nanoseconds),
            batch: Batch::default(),
            stacks: StackTable::default(),
            libraries: Libraries::new(options.lookup.clone(), &header.held_libraries)?,
            process_ids: FxHashMap::default(),
        })
    }

    /// Reads the clock, and returns the stamp.
    pub fn begin_round(&mut self) -> u64 {
        let stamp = self.timebase.read();
        self.ages = AgeClasses::new(|nanoseconds| self.timebase.stamps_in(nanoseconds));
        self.kernel.collect();
        self.kernel.faults.settle_old(Some(self.time), &mut self.writer);
        self.estates.settle(&self.tasks);
        stamp
    }

    /// The time at which the last round began.
    pub fn elapsed(&self) -> Duration {
        self.timebase.elapsed()
    }

    pub fn is_in_the_future(&self, stamp: u64) -> bool {
        stamp > self.timebase.now() + self.timebase.stamps_in(1_000_000_000)
    }

    pub fn has_seen_a_process(&self) -> bool {
        !self.process_ids.is_empty()
    }

    pub fn advance(&mut self, stamp: u64) {
        if stamp >= self.next_tick {
            self.begin_tick(stamp);
        }
    }

    #[cold]
    fn begin_tick(&mut self, stamp: u64) {
        self.time = self.time.max(self.timebase.time_of(stamp));
        self.writer.advance(self.time.as_millis() as u64);
        self.next_tick = stamp + self.timebase.stamps_in(1_000_000 - u64::from(self.time.subsec_nanos() % 1_000_000));
    }

    pub fn end_process(&mut self, process: ProcessBooks) {
        if let Some(id) = process.id {
            self.writer.add_event(id, Event::ProcessEnd(id));
        }
        if !self.kernel.is_tracing()
            && self.tasks.by_pid.get(&process.pid).is_some_and(|task| task.heap == Some(process.key))
        {
            self.tasks.end(process.pid, self.time, &mut self.writer);
        }
        self.estates.keep(process);
    }

    /// Work that needs no hurry, between rounds.
    pub fn tidy<'a>(&mut self, processes: impl Iterator<Item = &'a mut ProcessBooks>) {
        for process in processes {
            process.code.hold_new_files(process.pid, self.time, &self.trust);
            process.blocks.shrink();
        }
        self.libraries.release_idle();
        self.kernel.faults.forget_ended(&self.tasks);
        if self.tasks.by_pid.values().any(|task| task.is_command) {
            self.oom_kills.read(self.time);
        }
    }

    /// The stack that stands for something other than a function.
    fn marker(&mut self, word: &'static str) -> StackId {
        *self.markers.entry(word).or_insert_with(|| {
            let frame = self.writer.add_frame(LibraryId::NONE, 0);
            self.writer.name_frame(frame, &[SourceLine { function: word, file: None, line: 0 }]);
            self.stacks.extend(StackId::ROOT, frame, &mut self.writer)
        })
    }

    fn lost(&self) -> [u64; 2] {
        [&self.header.lost_in_handlers, &self.header.lost_without_lane].map(|count| count.load(Relaxed))
    }

    /// Also keeps the naming of frames going.
    pub fn flush_if_full(&mut self) -> io::Result<()> {
        self.libraries.exchange_names(&mut self.writer);
        if self.writer.is_full() { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let [in_handlers, without_lane] = self.lost();
        self.kernel.tracing().into_iter().for_each(|tracing| self.writer.add_fact(&tracing));
        self.writer.flush(self.time, in_handlers.saturating_add(without_lane))?;
        self.size_limit.iter_mut().try_for_each(|limit| limit.enforce(&mut self.writer))
    }

    pub fn finish(&mut self, ending: Ending) -> io::Result<()> {
        self.kernel.faults.settle_old(None, &mut self.writer);
        while self.libraries.wait_for_names(&mut self.writer) {
            if self.writer.is_full() {
                self.flush()?;
            }
        }
        if ending == (Ending::Killed { signal: libc::SIGKILL }) && self.oom_kills.has_just_risen() {
            self.writer.add_fact(&Fact::OutOfMemory);
        }
        if self.size_limit.is_some() {
            self.flush()?;
        }
        let [in_handlers, without_lane] = self.lost();
        let warnings =
            self.unseen.warnings(in_handlers, without_lane, self.scale == Scale::Exact && self.has_seen_a_process());
        if self.records_heap && !self.has_seen_a_process() {
            self.writer.add_fact(&Fact::NoHeap(warnings.join("; ")));
        }
        let warnings = warnings.into_iter().chain(self.kernel.warning()).map(Fact::Warning);
        warnings.chain(self.kernel.tracing()).for_each(|fact| self.writer.add_fact(&fact));
        self.writer.finish(self.elapsed(), in_handlers.saturating_add(without_lane), ending)
    }
}
