//! Reading a recording into a profile. Events stay in the file until a query asks for them.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use heft_model::{
    Event, Fault, Findings, History, HistoryError, Holding, PageRow, Profile, Scale, ScanFacts, SnapshotPages, Total,
};

use crate::bytes::{Input, Malformed};
use crate::chunk::{self, Chunk, FILE_HEADER, Source};
use crate::{Error, events, facts, faults, scans, segments, snapshots, tables};

/// Opens a recording in a regular file, up to its last whole chunk. Every checksum is verified.
pub fn open(path: &Path) -> Result<Profile, Error> {
    open_watched(path, &|_| {})
}

/// As [`open`], passing on the length of each piece that has been read.
pub fn open_watched(path: &Path, on_read: &dyn Fn(u64)) -> Result<Profile, Error> {
    load(Source::File(File::open(path)?), on_read)
}

/// As [`open`], from memory.
pub fn read(bytes: Vec<u8>) -> Result<Profile, Error> {
    load(Source::Memory(bytes), &|_| {})
}

struct StoredSegment {
    first_tick: u64,
    /// `None` for a checkpoint.
    events: Option<Chunk>,
    totals: Option<Chunk>,
}

struct StoredSnapshot {
    holdings: Chunk,
    /// Recordings of heft 0.1.0 have none.
    pages: Option<Chunk>,
}

#[derive(Default)]
struct Loader {
    profile: Profile,
    segments: Vec<StoredSegment>,
    /// The chunks that the next `SEGM` chunk makes a segment of.
    events: Option<Chunk>,
    totals: Option<Chunk>,
    /// `None` where only the tallies are left.
    batches: Vec<Option<Chunk>>,
    snapshots: Vec<StoredSnapshot>,
    /// The chunks that the next `SNAP` chunk makes a snapshot of.
    holdings: Option<Chunk>,
    pages: Option<Chunk>,
    /// The chunk that the next `BTCH` chunk makes a batch of.
    faults: Option<Chunk>,
    scans: Vec<(ScanFacts, Findings)>,
}

pub(crate) fn load(source: Source, on_read: &dyn Fn(u64)) -> Result<Profile, Error> {
    let length = source.length()?;
    source.check_header(length)?;
    let (mut loader, mut offset) = (Loader::default(), FILE_HEADER);
    while let Some(chunk) = source.chunk_at(offset, length)? {
        loader.add(&source, chunk)?;
        on_read(chunk.end() - offset);
        offset = chunk.end();
    }
    if offset == FILE_HEADER {
        return Err(Error::CutAtStart(length));
    }
    let Loader { mut profile, segments, batches, snapshots, scans, .. } = loader;
    let last_tick = profile.segments.last().map_or(0, |segment| segment.last_tick);
    let last_end = profile.fault_batches.iter().map(|batch| batch.last_end).max().unwrap_or(0);
    profile.run.duration =
        profile.run.duration.max(Duration::from_millis(last_tick)).max(Duration::from_nanos(last_end));
    profile.call_mappings_by_links();
    profile.label_unnamed_frames();
    let (scale, sites, processes) = (profile.run.scale, profile.sites.len(), profile.processes.len());
    let (groups, mappings, names) = (profile.fault_groups.len(), profile.mappings.len(), profile.names.len());
    let history =
        StoredHistory { source, segments, batches, snapshots, names, scale, sites, processes, groups, mappings };
    profile.replace_history(|_, _| Box::new(history));
    profile.add_scans(scans);
    Ok(profile)
}

fn decode<T>(source: &Source, chunk: &Chunk, how: impl FnOnce(Input<'_>) -> Result<T, Malformed>) -> Result<T, Error> {
    how(Input(&source.content(chunk)?)).map_err(|cause| chunk.damaged(cause))
}

impl Loader {
    fn add(&mut self, source: &Source, chunk: Chunk) -> Result<(), Error> {
        let profile = &mut self.profile;
        if let Some(decode_row) = tables::row_decoder(chunk.kind) {
            return decode(source, &chunk, |mut input| {
                while !input.is_empty() {
                    decode_row(&mut input, profile)?;
                }
                Ok(())
            });
        }
        match chunk.kind {
            chunk::FACTS => decode(source, &chunk, |input| facts::decode(input, profile))?,
            chunk::SEGMENT => {
                let segment = decode(source, &chunk, |input| segments::decode_segment(input, profile.processes.len()))?;
                let events = self.events.take();
                if events.is_none() && !segment.is_snapshot {
                    return Err(chunk.damaged("a segment has no events"));
                }
                self.segments.push(StoredSegment {
                    first_tick: segment.first_tick,
                    events,
                    totals: self.totals.take(),
                });
                profile.segments.push(segment);
            }
            chunk::BATCH => {
                let batch = decode(source, &chunk, |input| faults::decode_batch(input, profile))?;
                if self.faults.is_none() && batch.tallies.is_none() {
                    return Err(chunk.damaged("a batch has no faults"));
                }
                self.batches.push(self.faults.take());
                profile.fault_batches.push(batch);
            }
            chunk::SNAPSHOT => {
                let (snapshot, facts) =
                    decode(source, &chunk, |input| snapshots::decode_snapshot(input, profile.processes.len()))?;
                let holdings = self.holdings.take().ok_or(chunk.damaged("a snapshot has no holdings"))?;
                self.snapshots.push(StoredSnapshot { holdings, pages: self.pages.take() });
                if let Some(facts) = facts {
                    profile.set_snapshot_facts(profile.snapshots.len(), facts);
                }
                profile.snapshots.push(snapshot);
            }
            chunk::SCAN => {
                let (processes, sites) = (profile.processes.len(), profile.sites.len());
                self.scans.push(decode(source, &chunk, |input| scans::decode(input, processes, sites))?);
            }
            kind => {
                source.stored(&chunk)?;
                match kind {
                    chunk::EVENTS => self.events = Some(chunk),
                    chunk::TOTALS => self.totals = Some(chunk),
                    chunk::FAULTS => self.faults = Some(chunk),
                    chunk::HOLDINGS => self.holdings = Some(chunk),
                    chunk::PAGES => self.pages = Some(chunk),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

struct StoredHistory {
    source: Source,
    segments: Vec<StoredSegment>,
    batches: Vec<Option<Chunk>>,
    snapshots: Vec<StoredSnapshot>,
    names: usize,
    scale: Scale,
    sites: usize,
    processes: usize,
    groups: usize,
    mappings: usize,
}

fn history_error(error: Error) -> HistoryError {
    HistoryError(format!("cannot read the recording's events: {error}"))
}

impl History for StoredHistory {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        let mut events = Vec::new();
        self.event_runs(segment, usize::MAX, &mut |run| events.extend_from_slice(run)).map(|()| events)
    }

    fn event_runs(&self, segment: usize, count: usize, visit: &mut dyn FnMut(&[Event])) -> Result<(), HistoryError> {
        let StoredSegment { first_tick, events: Some(ref events), .. } = self.segments[segment] else { return Ok(()) };
        let read = |input: Input<'_>| events::decode(input, first_tick, [self.sites, self.processes], count, visit);
        decode(&self.source, events, read).map_err(history_error)
    }

    fn lifetimes(&self, segment: usize) -> Result<Vec<u32>, HistoryError> {
        let Some(events) = &self.segments[segment].events else { return Ok(Vec::new()) };
        decode(&self.source, events, events::decode_lifetimes).map_err(history_error)
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        let read = |chunk| decode(&self.source, chunk, |input| segments::decode_totals(input, self.scale, self.sites));
        self.segments[segment].totals.as_ref().map(read).transpose().map_err(history_error)
    }

    fn faults(&self, batch: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        let read = |input: Input<'_>| faults::decode(input, self.groups, self.mappings);
        let Some(chunk) = &self.batches[batch] else { return Ok(Arc::default()) };
        decode(&self.source, chunk, read).map(Arc::new).map_err(history_error)
    }

    fn holdings(&self, snapshot: usize) -> Result<Vec<Holding>, HistoryError> {
        Ok(self.pages(snapshot)?.rows.iter().map(PageRow::released).collect())
    }

    fn pages(&self, snapshot: usize) -> Result<SnapshotPages, HistoryError> {
        let StoredSnapshot { holdings, pages } = &self.snapshots[snapshot];
        let read = |input: Input<'_>| snapshots::decode_holdings(input, self.sites, self.names);
        let rows = decode(&self.source, holdings, read).map_err(history_error)?;
        let Some(pages) = pages else { return Ok(SnapshotPages { rows, ..SnapshotPages::default() }) };
        decode(&self.source, pages, |input| snapshots::decode_pages(input, rows, self.sites)).map_err(history_error)
    }
}
