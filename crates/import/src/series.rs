//! A numbered series of dumps as one profile, in which each dump is a snapshot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heft_model::StoredMetric;
use heft_model::*;
use heft_symbols::Names;
use rustc_hash::FxHashMap;

use crate::dump::{Dump, Pair, Record};
use crate::tables::{Magnitude, Place, Snapshots, Tables};
use crate::{Cause, Lookup, Resolver, caveats};

/// Files whose times are closer than this were probably copied together, so their times say nothing of the run.
const MIN_SPACING_MS: u64 = 100;

pub struct Series<'a> {
    pid: u32,
    /// In order.
    dumps: Vec<(&'a Path, Dump)>,
}

/// The series, pid and number in `PREFIX.PID.SEQ.i3.heap` or `PREFIX.0001.heap`.
fn place_in_series(path: &Path) -> Option<(PathBuf, u32, u64)> {
    let name = path.file_name()?.to_str()?;
    let (rest, last) = name.strip_suffix(".gz").unwrap_or(name).strip_suffix(".heap")?.rsplit_once('.')?;
    if let Ok(number) = last.parse() {
        return Some((
            path.with_file_name(rest),
            rest.rsplit_once('_').and_then(|(_, pid)| pid.parse().ok()).unwrap_or(0),
            number,
        ));
    }
    let (series, number) = rest.rsplit_once('.').filter(|_| last.starts_with(['i', 'm', 'u', 'f']))?;
    Some((path.with_file_name(series), series.rsplit_once('.')?.1.parse().ok()?, number.parse().ok()?))
}

/// A profile counts in whole numbers, which must not overflow.
pub fn check_magnitude(dump: &Dump) -> Result<(), Cause> {
    let mut magnitude = Magnitude::default();
    let mut pairs = dump.records.iter().flat_map(|record| [record.live, record.allocated]);
    let fits = pairs.all(|[blocks, bytes]| magnitude.add(bytes.max(blocks * Amount::BLOCK as f64) as u64));
    fits.then_some(()).ok_or(Cause::Damaged { format: "heap dump", problem: Magnitude::PROBLEM.into() })
}

pub fn group(dumps: Vec<(&Path, Dump)>) -> Vec<Series<'_>> {
    let (mut numbered, mut alone) = (BTreeMap::<_, BTreeMap<_, _>>::new(), Vec::new());
    for (path, dump) in dumps {
        match place_in_series(path) {
            Some((series, pid, number)) => _ = numbered.entry((series, pid)).or_default().insert(number, (path, dump)),
            None => alone.push(Series { pid: 0, dumps: vec![(path, dump)] }),
        }
    }
    numbered
        .into_iter()
        .map(|((_, pid), dumps)| Series { pid, dumps: dumps.into_values().collect() })
        .chain(alone)
        .collect()
}

impl Series<'_> {
    /// Each dump's millisecond, and how that was chosen. A dump holds no time, so that of its file is used if it is plausible.
    fn times(&self) -> (Vec<u64>, &'static str) {
        let changed: Option<Vec<_>> =
            self.dumps.iter().map(|(path, _)| path.metadata().ok()?.modified().ok()).collect();
        let since_first = |all: Vec<std::time::SystemTime>| {
            all.iter()
                .map(|time| Some(1000 + time.duration_since(all[0]).ok()?.as_millis() as u64))
                .collect::<Option<Vec<_>>>()
        };
        match changed
            .and_then(since_first)
            .filter(|times| times.windows(2).all(|pair| pair[0] + MIN_SPACING_MS <= pair[1]))
        {
            Some(times) => (times, "spaced by the times of their files"),
            None => ((1..=self.dumps.len() as u64).map(|place| place * 1000).collect(), "one second apart"),
        }
    }

    pub fn to_profile(&self, lookup: &Lookup) -> Profile {
        let (mut builder, (times, spacing)) = (Builder::new(lookup, self.pid), self.times());
        let mut history = Vec::new();
        for ((path, dump), &time) in self.dumps.iter().zip(&times) {
            history.push(builder.add_snapshot(path, dump, time));
        }
        let Builder { mut tables, resolver, .. } = builder;
        let (first_path, last) = (self.dumps[0].0, &self.dumps[self.dumps.len() - 1].1);

        let only_recordings = "dumps do not say; heft record does";
        let mut lacks = vec![(StoredMetric::Temporary, only_recordings), (StoredMetric::Mapped, only_recordings)];
        if !last.has_lifetime_counts() {
            lacks.push((StoredMetric::Allocated, "jemalloc counts it only with prof_accum:true"));
        }
        for (path, dump) in &self.dumps {
            tables.caveats.extend(dump.caveats.iter().map(|caveat| caveats::in_file(path, caveat)));
        }
        tables.caveats.extend(resolver.caveats);
        let origin = match self.dumps.len() {
            1 => format!("The dump {}", first_path.display()),
            count => format!("A series of {count} dumps, the first placed at 1 s and the rest {spacing}"),
        };
        let run = Run {
            command: vec![last.program().map_or_else(|| first_path.to_string_lossy().into(), String::from)],
            duration: Duration::from_millis(times[times.len() - 1]),
            scale: Scale::from_period(last.sample_period.unwrap_or(0)),
            ending: Some(Ending::Stopped),
            origin: Some(origin),
            lacks,
            ..Run::default()
        };
        tables.finish(run, Snapshots(history))
    }
}

#[derive(Default)]
struct Builder {
    tables: Tables,
    resolver: Resolver,
    names: Names,
    /// By the resolver's frame: whether it is an allocator's entry point. The frames that it calls are dropped.
    is_allocator_entry: Vec<bool>,
    thread_ids: FxHashMap<Option<u32>, ThreadId>,
    /// Each site's live and allocated amounts in the last dump.
    last: Vec<[Amount; 2]>,
}

fn amount([count, bytes]: Pair, samples: u64) -> Amount {
    Amount {
        nanoseconds: 0,
        bytes: bytes.round() as i64,
        block_parts: (count * Amount::BLOCK as f64).round() as i64,
        samples: samples as i64,
    }
}

impl Builder {
    fn new(lookup: &Lookup, pid: u32) -> Self {
        let mut builder = Self { resolver: Resolver::new(lookup.clone()), ..Self::default() };
        builder.tables.profile.processes.push(Process { pid, ..Process::default() });
        builder
    }

    /// The profile's libraries and frames are the resolver's, in the same order.
    fn copy_new_frames(&mut self) {
        let Self { tables, resolver, names, .. } = self;
        for library in &resolver.libraries[tables.profile.libraries.len() - 1..] {
            tables.profile.libraries.push(Library {
                path: library.path.to_string_lossy().into_owned(),
                build_id: library.build_id().into(),
                problem: library.problem.clone(),
            });
        }
        for frame in &resolver.frames[tables.profile.frames.len()..] {
            let locations = match frame.library.and_then(|index| resolver.libraries[index].symbols()) {
                Some(symbols) => symbols.locations(frame.offset, frame.code.clone(), names),
                None => names.locations(frame.code.clone()),
            };
            self.is_allocator_entry.push(locations.first().is_some_and(|outer| is_allocator_entry(&outer.function)));
            let places: Vec<Place> = locations.iter().map(|location| tables.place(location)).collect();
            tables.frame(LibraryId(frame.library.map_or(0, |index| index as u32 + 1)), frame.offset, &places);
        }
    }

    fn site(&mut self, frames: &[u32], thread: Option<u32>, dump: &Dump) -> SiteId {
        let outside = frames.iter().rev().take_while(|&&frame| !self.is_allocator_entry[frame as usize]);
        let stack = outside.fold(StackId::ROOT, |caller, &frame| self.tables.call(caller, FrameId(frame)));
        let threads = &mut self.tables.profile.threads;
        let add = || threads.push(Thread { tid: thread.unwrap_or(0), ..Thread::default() });
        let id = *self.thread_ids.entry(thread).or_insert_with(add);
        if let Some(name) = thread.and_then(|thread| dump.thread_names.get(&thread)) {
            threads[id].name.clone_from(name);
        }
        self.tables.site(id, stack)
    }

    /// Returns what changed since the last dump.
    fn add_snapshot(&mut self, path: &Path, dump: &Dump, time: u64) -> Vec<Total> {
        let frames = self.resolver.resolve(dump, path.parent().unwrap_or(Path::new("")));
        self.copy_new_frames();
        let mut now = vec![[Amount::default(); 2]; self.last.len()];
        for of_stack in dump.records.chunk_by(|_, next| next.thread.is_some()) {
            // A dump gives a stack's total, and each thread's part. The total is the better estimate, so it is
            // divided among the threads in proportion to their parts.
            let (all, parts) = (&of_stack[0], if of_stack.len() > 1 { &of_stack[1..] } else { of_stack });
            for part in parts {
                let site = self.site(&frames[part.stack.clone()], part.thread, dump);
                now.resize(now.len().max(site.index() + 1), Default::default());
                let figures: [fn(&Record) -> Pair; 2] = [|record| record.live, |record| record.allocated];
                for (index, of) in figures.into_iter().enumerate() {
                    let share = |unit: usize| {
                        let sum: f64 = parts.iter().map(|part| of(part)[unit]).sum();
                        of(all)[unit] * if sum > 0.0 { of(part)[unit] / sum } else { 1.0 / parts.len() as f64 }
                    };
                    now[site.index()][index] += amount([share(0), share(1)], part.samples[index]);
                }
            }
        }
        self.last.resize(now.len(), Default::default());
        let mut totals = Vec::new();
        for (site, (old, new)) in (0..).map(SiteId).zip(self.last.iter().zip(&now)).filter(|(_, (old, new))| old != new)
        {
            let [growth, allocated] = [0, 1].map(|index| [new[index], -old[index]].into_iter().sum::<Amount>());
            let freed = [allocated, -growth].into_iter().sum();
            totals.extend([(Flow::Allocated, allocated), (Flow::FreedOld, freed)].map(|(flow, amount)| Total {
                site,
                flow,
                amount,
            }));
        }
        let [start, end] = [&self.last, &now].map(|sites| sites.iter().map(|site| site[0]).sum::<Amount>().bytes);
        self.tables.profile.segments.push(Segment::snapshot(time, ProcessId(0), start, end));
        self.last = now;
        totals
    }
}
