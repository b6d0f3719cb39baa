//! Rewriting a recording with its old detail folded into totals. Every id stays as it was, so a writer can go on.

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use heft_model::checkpoints::{Checkpoint, Checkpoints, fold_batches};
use heft_model::{ProcessId, Profile, peak};

use crate::bytes::Input;
use crate::chunk::{self, Chunk, ChunkWriter, Source};
use crate::{Error, Fact, facts, faults, memory_tables, reader, segments, tables};

/// Small chunks of one table are joined up to this size, which compresses them far better.
const JOINED_BYTES: usize = 4 << 20;
/// Old samples of RSS are thinned to the highest in each of this many stretches.
const RSS_STRETCHES: u32 = 128;
/// So that two can be compared.
const KEPT_SCANS: usize = 2;
/// What the two chunks of a checkpoint take besides their content.
const CHECKPOINT_OVERHEAD: u64 = 64;

/// Writes `file` again with at most `detail_bytes` of its newest events, faults and snapshots, and up to half as much
/// of checkpoints, which show how the heap went before those.
///
/// Returns the new size, and how much of it that detail is.
pub fn compact(file: &File, detail_bytes: u64, output: impl Write) -> Result<[u64; 2], Error> {
    let (source, profile) = (Source::File(file.try_clone()?), reader::load(Source::File(file.try_clone()?), &|_| {})?);
    let (chunks, length) = (source.chunks()?, source.length()?);
    let is_detail = |chunk: &&Chunk| chunk::DETAILS.contains(&chunk.kind);
    // Each flush ends with a chunk of facts. The cut is made at one, so that no segment is parted from its events.
    let is_boundary = |chunk: &Chunk| chunk.kind == chunk::FACTS && chunk.end() + detail_bytes >= length;
    let (old, recent) = chunks.split_at(chunks.iter().position(is_boundary).unwrap_or(chunks.len()));
    let [segment_count, batch_count, snapshot_count] = [chunk::SEGMENT, chunk::BATCH, chunk::SNAPSHOT]
        .map(|kind| old.iter().filter(|chunk| chunk.kind == kind).count());
    let mut checkpoints = Checkpoints::new(&profile, segment_count).map_err(io::Error::other)?;
    let encode = |Checkpoint { segment, totals, .. }: &Checkpoint| {
        [segments::encode_totals(totals, profile.run.scale), segments::encode_segment(segment)]
    };
    let bytes = |checkpoint: &Checkpoint| encode(checkpoint).concat().len() as u64 + CHECKPOINT_OVERHEAD;
    while !checkpoints.are_fewest() && checkpoints.all.iter().map(bytes).sum::<u64>() > detail_bytes / 2 {
        checkpoints.thin(&profile);
    }
    let batch = fold_batches(&profile, batch_count).map_err(io::Error::other)?;
    let after_segments = checkpoints.all.last().map(|last| Duration::from_millis(last.segment.last_tick + 1));
    let after_faults = batch.as_ref().map(|batch| Duration::from_nanos(batch.last_start + 1));
    let detail_from = after_segments.max(after_faults).unwrap_or_default().max(profile.run.detail_from);

    let mut writer = ChunkWriter::new(output)?;
    for kind in [chunk::FACTS].into_iter().chain(tables::KINDS).filter(|&kind| kind != chunk::RSS) {
        let mut joined = Vec::new();
        for chunk in chunks.iter().filter(|chunk| chunk.kind == kind) {
            match (kind, source.content(chunk)?) {
                (chunk::FACTS, all) => {
                    facts::keep_lasting(Input(&all), &mut joined).map_err(|cause| chunk.damaged(cause))?
                }
                (_, rows) => joined.extend(rows),
            }
            if joined.len() >= JOINED_BYTES {
                writer.add(kind, &mut joined).and_then(|()| writer.flush())?;
            }
        }
        writer.add(kind, &mut joined)?;
    }
    write_rss(&profile, detail_from, &mut writer)?;
    writer.flush()?;
    let before_checkpoints = writer.written();
    for [mut totals, mut segment] in checkpoints.all.iter().map(encode) {
        writer.add(chunk::TOTALS, &mut totals)?;
        writer.add(chunk::SEGMENT, &mut segment)?;
    }
    writer.flush()?;
    let spare_bytes = if checkpoints.are_fewest() { 0 } else { writer.written() - before_checkpoints };
    if let Some(batch) = &batch {
        writer.add(chunk::BATCH, &mut faults::encode_batch(batch))?;
    }

    let is_of_snapshot = |chunk: &&Chunk| [chunk::HOLDINGS, chunk::PAGES, chunk::SNAPSHOT].contains(&chunk.kind);
    let parts = Vec::from_iter(old.iter().filter(is_of_snapshot));
    let snapshots = Vec::from_iter(parts.split_inclusive(|chunk| chunk.kind == chunk::SNAPSHOT));
    let kept = snapshots_to_keep(&profile, snapshot_count).into_iter().map(|index| snapshots[index]);
    let scans = old.iter().filter(|chunk| chunk.kind == chunk::SCAN).zip(scans_to_keep(&profile));
    let scans = scans.filter_map(|(chunk, is_kept)| is_kept.then_some(chunk));
    for chunk in kept.flatten().copied().chain(scans).chain(recent.iter().filter(is_detail)) {
        writer.copy(&source, chunk)?;
        writer.flush()?;
    }
    let (run, mut last_facts) = (&profile.run, Vec::new());
    let passing = [Fact::DetailFrom(detail_from), Fact::Progress { time: run.duration, lost: run.lost }];
    for fact in passing.into_iter().chain(run.tracing.map(Fact::Tracing)) {
        fact.encode(&mut last_facts);
    }
    facts::encode_provisional_caveats(profile.provisional_caveats(), &mut last_facts);
    writer.add(chunk::FACTS, &mut last_facts).and_then(|()| writer.flush())?;
    let recent_bytes: u64 = recent.iter().filter(is_detail).map(|chunk| chunk.end() - chunk.offset).sum();
    Ok([writer.written(), recent_bytes + spare_bytes])
}

/// Of the first `count`: those that may show the peak, and those that are still the last of a living process.
fn snapshots_to_keep(profile: &Profile, count: usize) -> Vec<usize> {
    let mut last = profile.processes.map(|_| usize::MAX);
    for (index, snapshot) in profile.snapshots.iter().enumerate() {
        last[snapshot.process] = index;
    }
    let of_peak = peak::snapshots_of_highest_sum(profile, count);
    let is_current =
        |index: usize, process: ProcessId| last[process] == index && profile.processes[process].ended.is_none();
    (0..count)
        .filter(|index| of_peak.contains(index) || is_current(*index, profile.snapshots[*index].process))
        .collect()
}

/// Whether each scan is one of the last of a living process or of the command.
fn scans_to_keep(profile: &Profile) -> Vec<bool> {
    let mut later = profile.processes.map(|_| 0);
    let is_kept = profile.scans().iter().rev().map(|scan| {
        let (id, process) = (scan.facts.process, &profile.processes[scan.facts.process]);
        later[id] += 1;
        later[id] <= KEPT_SCANS && (process.ended.is_none() || process.pid == profile.processes[ProcessId(0)].pid)
    });
    Vec::from_iter(is_kept).into_iter().rev().collect()
}

fn write_rss(profile: &Profile, detail_from: Duration, writer: &mut ChunkWriter<impl Write>) -> io::Result<()> {
    let (mut rows, stretch) = (Vec::new(), (profile.run.duration / RSS_STRETCHES).as_nanos().max(1));
    for (id, process) in profile.processes.iter() {
        let stretches = process
            .rss
            .chunk_by(|a, b| b.time < detail_from && a.time.as_nanos() / stretch == b.time.as_nanos() / stretch);
        let highest = stretches.filter_map(|samples| samples.iter().max_by_key(|sample| sample.rss.total()));
        // The last sample stays, since it has the kernel's own figure for the highest RSS.
        let mut samples: Vec<_> = highest.chain(process.rss.last()).collect();
        samples.dedup();
        for sample in samples {
            memory_tables::encode_rss(id, sample, &mut rows);
        }
        if rows.len() >= JOINED_BYTES {
            writer.add(chunk::RSS, &mut rows)?;
        }
    }
    writer.add(chunk::RSS, &mut rows)
}
