//! pprof's `profile.proto`, where it is of a heap.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::Duration;

use heft_pprof::{Mapping, Message, sample_types};
use heft_profile::query::Metric;
use heft_profile::{Amount, Flow, FrameId, LibraryId, Profile, Run, Scale, StackId, ThreadId, Total};
use heft_symbols::{Artefact, Location, Names, Symbols, UNREADABLE, start_naming};
use rustc_hash::FxHashMap;

use crate::tables::{Magnitude, Place, Tables};
use crate::{Cause, Lookup};

const MAX_BYTES: usize = 256 << 20;
/// Samples, locations, functions and strings. An empty one grows 24 times when it is decoded.
const MAX_ENTRIES: usize = 5_000_000;
const METRICS: [Metric; 3] = [Metric::Live, Metric::Allocated, Metric::Temporary];

/// What the outermost fields of a protocol buffer say of it. The format has no magic number.
#[derive(Default)]
pub struct Outline {
    /// By the field's number.
    counts: [usize; 16],
    is_whole: bool,
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.split_off(..=bytes.iter().take(10).position(|&byte| byte < 0x80)?)?;
    Some(digits.iter().rev().fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
}

impl Outline {
    pub fn of(mut bytes: &[u8]) -> Self {
        let mut outline = Self::default();
        let mut next_field = || {
            let (key, value) = (varint(&mut bytes)?, varint(&mut bytes)?);
            match (key >> 3, key & 7) {
                (1..=6 | 11 | 13, 2) => _ = bytes.split_off(..usize::try_from(value).ok()?)?,
                (7..=10 | 12..=15, 0) => {}
                _ => return None,
            }
            Some((key as usize >> 3, bytes.is_empty()))
        };
        while let Some((field, is_last)) = next_field() {
            outline.counts[field] += 1;
            outline.is_whole = is_last;
        }
        outline
    }

    /// It has sample types and strings. If it is damaged, only a run of fields is left to know it by.
    pub fn is_pprof(&self) -> bool {
        let [_, types, samples, _, locations, _, strings, ..] = self.counts;
        types > 0 && if self.is_whole { strings > 0 } else { samples + locations > 8 }
    }

    /// Such a trace is packets, all in field 1.
    pub fn is_perfettos(&self) -> bool {
        self.is_whole && self.counts[1] > 2 && self.counts[1] == self.counts.iter().sum()
    }
}

fn damaged(problem: impl std::fmt::Display) -> Cause {
    Cause::Damaged { format: "pprof profile", problem: problem.to_string() }
}

/// An address as its file numbers it, and what is there.
type Named = (u64, Vec<Location>);

struct Reader<'a> {
    message: &'a heft_pprof::Profile,
    tables: Tables,
    lookup: &'a Lookup,
}

pub fn read(bytes: &[u8], outline: &Outline, path: &Path, lookup: &Lookup) -> Result<Profile, Cause> {
    if bytes.len() > MAX_BYTES || outline.counts.iter().sum::<usize>() > MAX_ENTRIES {
        return Err(Cause::TooLarge("256 MiB or 5 million entries, the limit for a pprof profile"));
    }
    let message = heft_pprof::Profile::decode(bytes).map_err(damaged)?;
    let mut reader = Reader { message: &message, tables: Tables::of_one_thread(), lookup };
    let columns = reader.columns()?;
    let in_bytes = message.period_type.is_some_and(|kind| reader.text(kind.unit).is_ok_and(|unit| unit == "bytes"));
    let scale = Scale::from_period(if in_bytes && message.period > 1 { message.period as u64 } else { 0 });
    let totals = reader.totals(&columns, scale)?;

    let mut warnings = Vec::new();
    for &comment in &message.comments {
        warnings.extend(reader.text(comment)?.strip_prefix("warning: ").map(String::from));
    }
    let mut lacks = vec![(Metric::Mapped, "only the heap is read from pprof profiles")];
    for (metric, [blocks, bytes]) in METRICS.into_iter().zip(columns) {
        let missing = match (blocks, bytes) {
            (None, None) if metric == Metric::Live => Some("live bytes and blocks"),
            (None, Some(_)) => Some("blocks"),
            (Some(_), None) => Some("bytes"),
            _ => None,
        };
        warnings
            .extend(missing.map(|what| format!("{what} show as 0: the profile lacks them for `{}`", metric.name())));
        lacks.extend((blocks.or(bytes).is_none()).then_some((metric, "this pprof profile has no such sample type")));
    }
    if message.samples.iter().any(|sample| sample.values.iter().any(|&value| value < 0)) {
        warnings.push(format!("{} has negative values: its figures are changes, and not levels", path.display()));
    }
    let program = message.mappings.first().map(|mapping| reader.text(mapping.file)).transpose()?;
    let nanoseconds = |value: i64| Duration::from_nanos(value.max(0) as u64);
    let run = Run {
        command: vec![program.filter(|name| !name.is_empty()).unwrap_or(path.to_string_lossy()).into()],
        started: nanoseconds(message.time_nanos),
        duration: nanoseconds(message.duration_nanos),
        origin: Some(format!("The pprof profile {}", path.display())),
        why_no_faults: Some("only the heap is read from pprof profiles".into()),
        scale,
        lacks,
        warnings,
        ..Run::default()
    };
    Ok(reader.tables.finish_snapshot(run, totals))
}

impl<'a> Reader<'a> {
    fn text(&self, index: i64) -> Result<Cow<'a, str>, Cause> {
        let bytes = self.message.strings.get(index as usize);
        bytes.map(|bytes| String::from_utf8_lossy(bytes)).ok_or_else(|| damaged(format!("it has no string {index}")))
    }

    /// For each of [`METRICS`], which values are its blocks and its bytes.
    fn columns(&self) -> Result<[[Option<usize>; 2]; 3], Cause> {
        let types = self.message.sample_types.iter().map(|kind| Ok((self.text(kind.name)?, self.text(kind.unit)?)));
        let types = types.collect::<Result<Vec<_>, Cause>>()?;
        let columns = METRICS.map(|metric| {
            [0, 1].map(|index| {
                let (wanted, unit) = sample_types(metric).swap_remove(index);
                // pprof drops `inuse_` when it converts a dump that has no other kind.
                let is_wanted = |name: &str| name == wanted || Some(name) == wanted.strip_prefix("inuse_");
                types.iter().position(|kind| is_wanted(&kind.0) && kind.1 == unit.name())
            })
        });
        if columns.as_flattened().iter().all(Option::is_none) {
            let names: Vec<_> = types.iter().take(8).map(|(name, unit)| format!("{name:.40} ({unit:.20})")).collect();
            return Err(Cause::NotOfHeap(names.join(", ")));
        }
        Ok(columns)
    }

    fn totals(&mut self, columns: &[[Option<usize>; 2]; 3], scale: Scale) -> Result<Vec<Total>, Cause> {
        let (frames, mut totals) = (self.frames()?, Vec::new());
        let mut magnitude = Magnitude::default();
        for sample in &self.message.samples {
            if sample.values.len() != self.message.sample_types.len() {
                return Err(damaged("a sample does not have one value for each sample type"));
            }
            let mut stack = StackId::ROOT;
            for id in sample.location_ids.iter().rev() {
                let frame = frames.get(id).ok_or_else(|| damaged(format!("it has no location {id}")))?;
                stack = self.tables.call(stack, *frame);
                if self.tables.profile.stacks.len() > 4 * MAX_ENTRIES {
                    return Err(Cause::TooLarge("20 million distinct calls, the limit for a pprof profile"));
                }
            }
            let values = columns.map(|pair| pair.map(|column| column.map_or(0, |column| sample.values[column])));
            let in_parts = |blocks: i64| blocks.saturating_mul(Amount::BLOCK).unsigned_abs();
            if !values.iter().all(|&[blocks, bytes]| magnitude.add(in_parts(blocks).max(bytes.unsigned_abs()))) {
                return Err(damaged(Magnitude::PROBLEM));
            }
            let [live, allocated, temporary] = values.map(|[blocks, bytes]| amount(blocks, bytes, scale));
            let (site, old) = (self.tables.site(ThreadId(0), stack), [allocated, -live, -temporary].into_iter().sum());
            let flows = [(Flow::Allocated, allocated), (Flow::FreedYoung, temporary), (Flow::FreedOld, old)];
            totals.extend(flows.map(|(flow, amount)| Total { site, flow, amount }));
        }
        Ok(totals)
    }

    /// By the location's id.
    fn frames(&mut self) -> Result<FxHashMap<u64, FrameId>, Cause> {
        let (message, mut functions, mut mappings) = (self.message, FxHashMap::default(), FxHashMap::default());
        // By the string's index, so that many entries that share a long string cost it once.
        let (mut known, mut libraries) = (FxHashMap::default(), FxHashMap::default());
        for function in &message.functions {
            let name = if function.name == 0 { function.system_name } else { function.name };
            for index in [name, function.file] {
                if let Entry::Vacant(entry) = known.entry(index) {
                    let text = self.text(index)?;
                    entry.insert((!text.is_empty()).then(|| self.tables.name(&text)));
                }
            }
            functions.insert(function.id, (known[&name], known[&function.file]));
        }
        for mapping in &message.mappings {
            let key = (mapping.file, mapping.build_id);
            if let Entry::Vacant(entry) = libraries.entry(key) {
                let [path, build_id] = [self.text(key.0)?, self.text(key.1)?];
                if path.len().max(build_id.len()) > 4096 {
                    return Err(damaged("a mapping's path or build id is longer than 4,096 bytes"));
                }
                entry.insert(self.tables.library(&path, from_hex(&build_id).unwrap_or_default()));
            }
            mappings.insert(mapping.id, (mapping, libraries[&key]));
        }

        let (mut frames, mut nameless) = (FxHashMap::default(), BTreeMap::<LibraryId, Vec<(u64, u64)>>::new());
        for location in &message.locations {
            let mut places: Vec<Place> = Vec::new();
            for line in location.lines.iter().rev() {
                let function = functions.get(&line.function_id);
                let &(name, file) =
                    function.ok_or_else(|| damaged(format!("it has no function {}", line.function_id)))?;
                places.extend(name.map(|name| (name, file, line.line.try_into().unwrap_or(0))));
            }
            let (library, offset) = match mappings.get(&location.mapping_id) {
                Some(&(mapping, library)) if library != LibraryId::NONE => {
                    (library, offset_in(mapping, location.address))
                }
                _ => (LibraryId::NONE, location.address),
            };
            if places.is_empty() && library != LibraryId::NONE {
                nameless.entry(library).or_default().push((location.id, offset));
            } else {
                frames.insert(location.id, self.tables.frame(library, offset, &places));
            }
        }
        for (library, locations) in nameless {
            let mut found = self.find_names(library, &locations).unwrap_or_default().into_iter();
            for (id, offset) in locations {
                let (offset, locations) = found.next().flatten().unwrap_or((offset, Vec::new()));
                let places: Vec<Place> = locations.iter().map(|location| self.tables.place(location)).collect();
                frames.insert(id, self.tables.frame(library, offset, &places));
            }
        }
        Ok(frames)
    }

    /// For a profile that came without names. Only a file with the same build id is believed.
    fn find_names(&mut self, library: LibraryId, locations: &[(u64, u64)]) -> Option<Vec<Option<Named>>> {
        let (lookup, library) = (self.lookup, &mut self.tables.profile.libraries[library]);
        let (path, build_id) = (Path::new(&library.path), &library.build_id);
        // The profile has file offsets, which a debug file alone cannot make addresses of.
        let download = || lookup.download(build_id, Artefact::Executable, path).map(|(image, _)| (image, path.into()));
        let Some((image, path)) = lookup.library(path, build_id).or_else(download) else {
            library.problem = Some(match library.build_id.is_empty() {
                true => "the profile has neither names nor a build id for it".into(),
                false => "no file with its build id was found; see --binary and --sysroot".into(),
            });
            return None;
        };
        let name = || {
            let (symbols, mut names) = (Symbols::load(&image, &path, lookup), Names::default());
            let addresses = locations.iter().map(|&(_, offset)| image.address_of(offset));
            addresses.map(|address| address.map(|at| (at, names.locations(symbols.describe(at))))).collect()
        };
        let found = std::thread::scope(|scope| start_naming(scope, name)());
        library.problem = found.is_none().then(|| UNREADABLE.into());
        found
    }
}

fn offset_in(mapping: &Mapping, address: u64) -> u64 {
    address.wrapping_sub(mapping.memory_start).wrapping_add(mapping.file_offset)
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
}

/// The values are estimates already. How many samples they rest on follows from a block's chance.
fn amount(blocks: i64, bytes: i64, scale: Scale) -> Amount {
    let size = bytes.checked_div(blocks).unwrap_or(1).unsigned_abs().max(1);
    let samples = scale.period().map_or(blocks, |_| (bytes as f64 / scale.weigh(size).bytes as f64).round() as i64);
    Amount { bytes, block_parts: blocks * Amount::BLOCK, samples, nanoseconds: 0 }
}
