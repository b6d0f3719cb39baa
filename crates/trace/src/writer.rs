//! Writing a recording, so that every prefix of it opens.

use std::io::{self, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use heft_model::{
    BlockEvent, Column, Ending, Event, Fault, FaultBatch, FaultGroup, Findings, FrameId, GroupId, Holding, LibraryId,
    Mapping, MappingId, NameId, ProcessId, RssSample, Scale, ScanFacts, SegmentBuilder, Site, SiteId, Snapshot,
    SnapshotFacts, SnapshotPages, SourceCaveat, Stack, StackId, ThreadId,
};

use crate::chunk::{self, ChunkWriter};
use crate::tables::{SourceLine, Tables};
use crate::{Fact, events, facts, faults, scans, segments, snapshots, tables};

/// A query reads up to this many bytes of events at each edge of its range.
const SEGMENT_BYTES: usize = 1 << 20;
/// Totals are written only where they are this many times fewer than the events.
const TOTALS_WORTH: usize = 4;

/// Rows and events gather in memory until [`Writer::flush`].
pub struct Writer<W> {
    chunks: ChunkWriter<W>,
    scale: Scale,
    facts: Vec<u8>,
    tables: Tables,
    events: events::Columns,
    event_count: usize,
    segment: SegmentBuilder,
    faults: Vec<Fault>,
    fault_count: u64,
    /// The chunks of the snapshots and the scans, in order.
    snapshots: Vec<(chunk::Kind, Vec<u8>)>,
    sites: Column<SiteId, Site>,
    /// The process of each thread.
    threads: Column<ThreadId, ProcessId>,
    segment_bytes: usize,
    tick: u64,
    library_count: u32,
    process_count: u32,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W, command: Vec<String>, scale: Scale) -> io::Result<Self> {
        let (mut chunks, mut facts) = (ChunkWriter::new(output)?, Vec::new());
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Fact::Start { command, since_epoch, scale }.encode(&mut facts);
        chunks.add(chunk::FACTS, &mut facts)?;
        Ok(Self {
            chunks,
            scale,
            facts,
            tables: Tables::default(),
            events: events::Columns::default(),
            event_count: 0,
            segment: SegmentBuilder::new(scale),
            faults: Vec::new(),
            fault_count: 0,
            snapshots: Vec::new(),
            sites: Column::default(),
            threads: Column::default(),
            segment_bytes: SEGMENT_BYTES,
            tick: 0,
            library_count: 0,
            process_count: 0,
        })
    }

    /// For facts that define nothing; the methods below number those that do.
    pub fn add_fact(&mut self, fact: &Fact) {
        fact.encode(&mut self.facts);
    }

    #[doc(hidden)]
    pub fn add_caveat(&mut self, caveat: &SourceCaveat) {
        facts::encode_caveat(caveat, &mut self.facts);
    }

    /// For readers of a file that has no end yet. They replace the ones that were set before.
    #[doc(hidden)]
    pub fn set_provisional_caveats(&mut self, caveats: &[SourceCaveat]) {
        facts::encode_provisional_caveats(caveats, &mut self.facts);
    }

    /// The link by which a program was started, and by which readers call it. The last one counts.
    #[doc(hidden)]
    pub fn add_program_link(&mut self, program: LibraryId, link: &str) {
        facts::encode_program_link(program, link, &mut self.facts);
    }

    /// An allocator, or a pool's functions, in the file at `path`.
    #[doc(hidden)]
    pub fn add_patched(&mut self, name: &str, path: &str) {
        facts::encode_patched(name, path, &mut self.facts);
    }

    pub fn add_library(&mut self, path: String, build_id: Vec<u8>) -> LibraryId {
        self.add_fact(&Fact::Library { path, build_id });
        self.library_count += 1;
        LibraryId(self.library_count)
    }

    pub fn add_process(&mut self, pid: u32, started: Duration) -> ProcessId {
        self.add_fact(&Fact::Process { pid, started });
        self.process_count += 1;
        ProcessId(self.process_count - 1)
    }

    pub fn add_thread(&mut self, process: ProcessId, tid: u32) -> ThreadId {
        self.add_fact(&Fact::Thread { process, tid });
        self.threads.push(process)
    }

    pub fn add_frame(&mut self, library: LibraryId, offset: u64) -> FrameId {
        self.tables.add_frame(library, offset)
    }

    /// Gives a frame its function, then those inlined into it.
    pub fn name_frame(&mut self, frame: FrameId, lines: &[SourceLine<'_>]) {
        self.tables.name_frame(frame, lines);
    }

    #[inline]
    pub fn add_stack(&mut self, stack: Stack) -> StackId {
        self.tables.add_stack(stack)
    }

    #[inline]
    pub fn add_site(&mut self, site: Site) -> SiteId {
        self.sites.push(site);
        self.tables.add_site(site)
    }

    /// A site that has been added, and its process.
    #[doc(hidden)]
    pub fn site(&self, id: SiteId) -> (Site, ProcessId) {
        (self.sites[id], self.threads[self.sites[id].thread])
    }

    /// The same text always has the same id.
    pub fn add_name(&mut self, name: &str) -> NameId {
        self.tables.name(name)
    }

    pub fn add_mapping(&mut self, mapping: &Mapping) -> MappingId {
        self.tables.add_mapping(mapping)
    }

    /// For a mapping that has grown.
    pub fn extend_mapping(&mut self, mapping: MappingId, range: std::ops::Range<u64>) {
        self.tables.extend_mapping(mapping, range);
    }

    pub fn add_fault_group(&mut self, group: &FaultGroup) -> GroupId {
        self.tables.add_group(group)
    }

    /// Faults may come in any order.
    #[inline]
    pub fn add_fault(&mut self, fault: Fault) {
        self.faults.push(fault);
        self.fault_count += 1;
    }

    pub fn add_rss(&mut self, process: ProcessId, sample: &RssSample) {
        self.tables.add_rss(process, sample);
    }

    /// `holdings` is not empty.
    pub fn add_snapshot(&mut self, snapshot: Snapshot, holdings: &[Holding]) {
        let rows = Vec::from_iter(holdings.iter().map(|&holding| holding.into()));
        self.snapshots.push((chunk::HOLDINGS, snapshots::encode_holdings(&rows)));
        self.snapshots.push((chunk::SNAPSHOT, snapshots::encode_snapshot(&snapshot, None)));
    }

    /// As [`Self::add_snapshot`], with all that a snapshot can hold.
    #[doc(hidden)]
    pub fn add_pages(&mut self, snapshot: Snapshot, facts: &SnapshotFacts, pages: &SnapshotPages) {
        self.snapshots.push((chunk::HOLDINGS, snapshots::encode_holdings(&pages.rows)));
        self.snapshots.push((chunk::PAGES, snapshots::encode_pages(pages)));
        self.snapshots.push((chunk::SNAPSHOT, snapshots::encode_snapshot(&snapshot, Some(facts))));
    }

    #[doc(hidden)]
    pub fn add_scan(&mut self, facts: &ScanFacts, findings: &Findings) {
        let mut content = scans::encode(facts, findings);
        if content.len() > chunk::MAX_CHUNK {
            let failure = Some("what it found is too large to be stored".into());
            content = scans::encode(&ScanFacts { failure, ..facts.clone() }, &Findings::default());
        }
        self.snapshots.push((chunk::SCAN, content));
    }

    /// Adds an event of `process`. Time moves by [`Self::advance`].
    pub fn add_event(&mut self, process: ProcessId, event: Event) {
        self.events.lacks_lifetimes |= matches!(event, Event::Free { .. });
        self.events.push(event, self.tick);
        self.event_count += 1;
        self.segment.push(process, event);
    }

    /// An [`Event::transfer`]. `lifetime` is the ticks since the block that gains or loses was allocated.
    #[doc(hidden)]
    pub fn add_transfer(&mut self, process: ProcessId, site: SiteId, gain: i64, lifetime: u32) {
        self.events.extend_lifetimes(&[lifetime]);
        self.events.push(Event::transfer(site, gain), self.tick);
        self.event_count += 1;
        self.segment.push(process, Event::transfer(site, gain));
    }

    /// As [`Self::add_event`] for each, and several times faster. Sizes are below 2⁵⁶.
    pub fn add_block_events(&mut self, process: ProcessId, events: &[BlockEvent]) {
        self.events.lacks_lifetimes |= events.iter().any(|event| event.is_free);
        self.add_dated_block_events(process, events, &[]);
    }

    /// The same, with the events' [`heft_model::History::lifetimes`].
    #[doc(hidden)]
    pub fn add_dated_block_events(&mut self, process: ProcessId, events: &[BlockEvent], lifetimes: &[u32]) {
        if !events.is_empty() {
            self.events.extend_lifetimes(lifetimes);
            self.events.extend(events);
            self.event_count += events.len();
            self.segment.extend(process, events);
        }
    }

    /// The events that follow fall in this millisecond. Time never moves back.
    pub fn advance(&mut self, tick: u64) {
        if tick > self.tick {
            self.add_event(ProcessId::default(), Event::Tick(tick));
            self.tick = tick;
        }
    }

    /// The millisecond in which new events fall.
    #[doc(hidden)]
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Whether it is time to [`Self::flush`], however recent the last time.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.events.byte_count() >= self.segment_bytes
            || self.faults.len() >= self.segment_bytes / (SEGMENT_BYTES / faults::BATCH_LENGTH)
            || self.facts.len() + self.tables.pending_bytes() >= 4 * self.segment_bytes
    }

    /// Makes [`Self::is_full`] true soon enough that one flush is a small part of a file of this size.
    pub fn pace_for(&mut self, file_bytes: u64) {
        self.segment_bytes = SEGMENT_BYTES.min(file_bytes as usize / 16);
    }

    /// The output has been replaced by a compacted copy of this size.
    pub fn set_written_bytes(&mut self, bytes: u64) {
        self.chunks.set_written(bytes);
    }

    /// Writes everything out, as the recording up to `time`.
    pub fn flush(&mut self, time: Duration, lost: u64) -> io::Result<()> {
        self.chunks.add(chunk::FACTS, &mut self.facts)?;
        for (kind, rows) in tables::KINDS.into_iter().zip(self.tables.pending()) {
            self.chunks.add(kind, rows)?;
        }
        if self.event_count > 0 {
            self.chunks.add(chunk::EVENTS, self.events.take())?;
            if self.segment.total_count() * TOTALS_WORTH <= std::mem::take(&mut self.event_count) {
                self.chunks.add(chunk::TOTALS, &mut segments::encode_totals(&self.segment.totals(), self.scale))?;
            }
            self.chunks.add(chunk::SEGMENT, &mut segments::encode_segment(&self.segment.finish()))?;
        }
        self.faults.sort_by_key(|fault| fault.start);
        for batch in self.faults.chunks(2 * faults::BATCH_LENGTH) {
            self.chunks.add(chunk::FAULTS, &mut faults::encode(batch))?;
            self.chunks.add(chunk::BATCH, &mut faults::encode_batch(&FaultBatch::summarise(batch)))?;
        }
        self.faults.clear();
        for (kind, mut content) in self.snapshots.drain(..) {
            self.chunks.add(kind, &mut content)?;
        }
        self.add_fact(&Fact::Progress { time, lost });
        self.chunks.add(chunk::FACTS, &mut self.facts)?;
        self.chunks.flush()
    }

    /// Writes everything out, and marks the recording as whole.
    pub fn finish(&mut self, time: Duration, lost: u64, ending: Ending) -> io::Result<()> {
        self.flush(time, lost)?;
        self.add_fact(&Fact::End(ending));
        self.chunks.add(chunk::FACTS, &mut self.facts)?;
        self.chunks.flush()
    }

    pub fn live_bytes(&self) -> i64 {
        self.segment.live_bytes()
    }

    pub fn fault_count(&self) -> u64 {
        self.fault_count
    }

    pub fn written_bytes(&self) -> u64 {
        self.chunks.written()
    }

    pub fn output(&mut self) -> &mut W {
        self.chunks.output()
    }
}
