//! Simulated programs, whose profiles are built in memory.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use heft_model::*;
use heft_query::{Filters, Scope, Selection};

pub(super) fn whole(profile: &Profile) -> Scope<'_> {
    Scope::new(profile, &Selection::default(), &Filters::default()).unwrap()
}

pub(super) struct Block {
    site: SiteId,
    size: u64,
    born: u64,
    is_sampled: bool,
}

pub(super) struct Program {
    pub profile: Profile,
    /// In milliseconds.
    pub now: u64,
    /// The thread that allocates.
    pub thread: ThreadId,
    events: Vec<Event>,
    faults: Vec<Fault>,
    stacks: FxHashMap<String, StackId>,
    sites: FxHashMap<(ThreadId, StackId), SiteId>,
    seed: u64,
}

struct Memory(Vec<Vec<Event>>, Arc<Vec<Fault>>);

impl History for Memory {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        self.0.events(segment)
    }

    fn totals(&self, _: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(None)
    }

    fn faults(&self, _: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        Ok(self.1.clone())
    }
}

impl Program {
    /// One process with two threads.
    pub fn new() -> Self {
        let mut profile = Profile::default();
        let process = profile.processes.push(Process { pid: 1, ..Process::default() });
        for tid in 1..=2 {
            profile.threads.push(Thread { process, tid, name: String::new() });
        }
        let (now, thread, events, faults, stacks, sites) = Default::default();
        Self { profile, now, thread, events, faults, stacks, sites, seed: 1 }
    }

    pub fn sampled(period: u64) -> Self {
        let mut program = Self::new();
        program.profile.run.scale = Scale::from_period(period);
        program
    }

    pub fn seeded(seed: u64) -> Self {
        let mixed = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self { seed: (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9), ..Self::new() }
    }

    pub fn random(&mut self, below: u64) -> u64 {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) % below
    }

    fn stack(&mut self, path: &str) -> StackId {
        if let Some(&stack) = self.stacks.get(path) {
            return stack;
        }
        let (caller, name) =
            path.rsplit_once(';').map_or((StackId::ROOT, path), |(outer, name)| (self.stack(outer), name));
        let (profile, library) = (&mut self.profile, LibraryId::NONE);
        let function = profile.names.push(name.into());
        let at = profile.locations.push(Location { function, file: None, line: 0, library, is_named: true }).0;
        let frame = profile.frames.push(Frame { library, offset: 0, locations: at..at + 1 });
        *self.stacks.entry(path.into()).or_insert(profile.stacks.push(Stack { caller, frame }))
    }

    /// `path` is `outer;inner`.
    pub fn site(&mut self, path: &str) -> SiteId {
        let (thread, stack) = (self.thread, self.stack(path));
        *self.sites.entry((thread, stack)).or_insert_with(|| self.profile.sites.push(Site { thread, stack }))
    }

    pub fn allocate(&mut self, path: &str, size: u64) -> Block {
        let (site, weight) = (self.site(path), self.profile.run.scale.weigh(size));
        let is_sampled = self.random(weight.block_parts as u64) < Amount::BLOCK as u64;
        self.events.extend(is_sampled.then_some(Event::Allocate { site, size }));
        Block { site, size, born: self.now, is_sampled }
    }

    pub fn free(&mut self, blocks: impl IntoIterator<Item = Block>) {
        for Block { site, size, born, .. } in blocks.into_iter().filter(|block| block.is_sampled) {
            let age = Age(Age::LIMITS.partition_point(|&limit| limit <= (self.now - born) * 1_000_000) as u8);
            self.events.push(Event::Free { site, size, age });
        }
    }

    pub fn map(&mut self, path: &str, size: u64) {
        let site = self.site(path);
        self.events.push(Event::Map { site, size });
    }

    pub fn zero_fill(&mut self, path: &str, page: u64, owner: Owner) {
        let tracing = Tracing { source: FaultSource::Ebpf, sees_kernel_mode: true, lost: 0, lost_callers: 0 };
        self.profile.run.tracing = Some(tracing);
        let (site, file) = (self.site(path), self.profile.names.push("[anonymous]".into()));
        let group =
            self.profile.fault_groups.push(FaultGroup { site, kind: FaultKind::ZeroFill, size: 4096, file, owner });
        let start = self.faults.len() as u64;
        self.faults.push(Fault {
            start,
            duration: 500,
            address: page * 4096 + start % 4096,
            group,
            mapping: MappingId(0),
        });
    }

    /// Takes a step in each of so many milliseconds.
    pub fn run(&mut self, milliseconds: u64, mut step: impl FnMut(&mut Self)) {
        for _ in 0..milliseconds {
            step(self);
            self.wait(1);
        }
    }

    pub fn wait(&mut self, milliseconds: u64) {
        self.now += milliseconds;
        self.events.push(Event::Tick(self.now));
    }

    pub fn exit(self) -> Profile {
        let Self { mut profile, mut events, faults, now, .. } = self;
        events.extend(profile.processes.ids().map(Event::ProcessEnd));
        let mut builder = SegmentBuilder::new(profile.run.scale);
        let segments: Vec<Vec<Event>> = events.chunks(1000).map(<[Event]>::to_vec).collect();
        for segment in &segments {
            for &event in segment {
                builder.push(ProcessId(0), event);
            }
            profile.segments.push(builder.finish());
        }
        profile.fault_batches.push(FaultBatch::summarise(&faults));
        (profile.run.duration, profile.run.ending) = (Duration::from_millis(now), Some(Ending::Exited { status: 0 }));
        Profile { history: Box::new(Memory(segments, faults.into())), ..profile }
    }
}
