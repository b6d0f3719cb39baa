//! Reading the listings of generated code as they grow, and naming frames from them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use heft_model::FrameId;
use heft_symbols::jitdump::{self, Problem};
use heft_symbols::{Location, jit_name, perf_map};
use rustc_hash::FxHashMap;

use super::authors::{Author, AuthorKey, CLOCK_SLACK, Listing};
use super::growth::MapGrowth;
use super::history::{Period, Tenant, location_during};
use crate::caveats::Warning;
use crate::shared::Timebase;
use crate::tracker::code::namer::Reply;

/// Reading a process's listings again takes at most one part in this many of the time.
const READING_SHARE: u32 = 20;

/// What the merge says of a frame.
pub enum FrameUse {
    Began { author: Author, growth: Option<Arc<MapGrowth>>, frame: FrameId, address: u64, used: Period },
    Lasted { author: AuthorKey, frame: FrameId, until: Duration },
}

struct Frame {
    address: u64,
    used: Period,
    /// What the recording has been given.
    location: Option<Location>,
}

/// What has lain at an address.
#[derive(Default)]
struct Tenants {
    by_map: Vec<Tenant>,
    /// Where the line of each of those ends.
    line_ends: Vec<u64>,
    by_dump: Vec<Tenant>,
}

struct Followed {
    author: Author,
    growth: Option<Arc<MapGrowth>>,
    frames: FxHashMap<FrameId, Frame>,
    addresses: BTreeMap<u64, Tenants>,
    /// By [`Listing`]: the file's time and length at the last reading, unless addresses have come since.
    read_at: [Option<(SystemTime, u64)>; 2],
    dump_problem: Option<Problem>,
    next_reading: Instant,
    has_ended: bool,
}

#[derive(Default)]
pub struct GeneratedNames(FxHashMap<AuthorKey, Followed>);

impl GeneratedNames {
    pub fn note(&mut self, frame_use: FrameUse) {
        match frame_use {
            FrameUse::Began { author, growth, frame, address, used } => {
                let followed = self.0.entry(author.key).or_insert_with(|| Followed::new(author.clone()));
                followed.frames.insert(frame, Frame { address, used, location: None });
                followed.addresses.entry(address).or_insert_with(|| {
                    followed.read_at = [None; 2];
                    Tenants::default()
                });
                followed.growth = followed.growth.take().or(growth);
                // A process stops saying where its dump is as it exits.
                if author.has_dump() || !followed.author.has_dump() {
                    followed.author = author;
                }
            }
            FrameUse::Lasted { author, frame, until } => {
                if let Some(frame) = self.0.get_mut(&author).and_then(|followed| followed.frames.get_mut(&frame)) {
                    frame.used.to = until;
                }
            }
        }
    }

    pub fn read(&mut self, timebase: &Timebase, is_last: bool, replies: &mut Vec<Reply>) {
        self.0.retain(|_, followed| {
            // A process is kept for one more round, in which the merge reaches its last events.
            let is_last = is_last || followed.has_ended;
            followed.has_ended = !followed.author.is_alive();
            if is_last || followed.has_ended || Instant::now() >= followed.next_reading {
                let start = Instant::now();
                followed.read(timebase, is_last, replies);
                followed.name_frames(timebase.elapsed_now(), replies);
                followed.next_reading = start + start.elapsed() * READING_SHARE;
            }
            !is_last
        });
    }
}

impl Followed {
    fn new(author: Author) -> Self {
        let (growth, frames, addresses, read_at, dump_problem, has_ended) = Default::default();
        Self { author, growth, frames, addresses, read_at, dump_problem, next_reading: Instant::now(), has_ended }
    }

    fn read(&mut self, timebase: &Timebase, is_last: bool, replies: &mut Vec<Reply>) {
        let mut warnings = Vec::new();
        for listing in [Listing::Map, Listing::Dump] {
            let file = match self.author.open(listing) {
                Some(Ok(file)) => file,
                Some(Err(problem)) => {
                    let directory = if listing == Listing::Map { "/tmp/" } else { "" };
                    let name = format!("{directory}{}", self.author.file_name(listing));
                    warnings.push(Warning::JitMapRejected { name, problem });
                    continue;
                }
                None => continue,
            };
            let version = file.metadata().ok().and_then(|facts| Some((facts.modified().ok()?, facts.len())));
            match listing {
                _ if std::mem::replace(&mut self.read_at[listing as usize], version) == version => {}
                Listing::Map => self.read_map(&file),
                Listing::Dump => self.read_dump(&file, timebase),
            }
        }
        let (name, has_map) = (self.author.file_name(Listing::Dump), self.growth.is_some());
        warnings.extend(match self.dump_problem {
            Some(Problem::NotADump) => Some(Warning::JitMapRejected { name, problem: "it is not a jitdump file" }),
            Some(Problem::CutShort) if !has_map => Some(Warning::JitDumpCutShort(name)),
            _ => None,
        });
        if is_last {
            replies.extend(warnings.into_iter().map(Reply::Warning));
        }
    }

    /// Earlier lines are kept, since a compiler may write its map afresh.
    fn read_map(&mut self, map: &File) {
        perf_map::for_each(BufReader::new(map.take(Listing::Map.max_bytes())), |range, name, end| {
            for (_, Tenants { by_map, line_ends, .. }) in self.addresses.range_mut(range) {
                let name = String::from_utf8_lossy(name);
                let location = jit_name::location(&name);
                if !line_ends.iter().zip(&*by_map).any(|(&known, old)| known == end && old.location == location) {
                    by_map.push(Tenant { location, came: Period::UNKNOWN, is_of_v8: jit_name::is_of_v8(&name) });
                    line_ends.push(end);
                }
            }
        });
        let Some(time_of) = self.growth.as_ref().map(|growth| growth.times(map)) else { return };
        for Tenants { by_map, line_ends, .. } in self.addresses.values_mut() {
            let is_in_order = line_ends.is_sorted_by(|earlier, later| earlier < later);
            for (tenant, &end) in by_map.iter_mut().zip(&*line_ends) {
                tenant.came = if is_in_order { time_of(end) } else { Period::UNKNOWN };
            }
        }
    }

    fn read_dump(&mut self, dump: &File, timebase: &Timebase) {
        for tenants in self.addresses.values_mut() {
            tenants.by_dump.clear();
        }
        let age = self.author.started.elapsed().unwrap_or_default() + CLOCK_SLACK;
        let birth = heft_faults::monotonic().saturating_sub(age.as_nanos() as u64);
        let result = jitdump::read(BufReader::new(dump.take(Listing::Dump.max_bytes())), |piece| {
            for (&address, tenants) in self.addresses.range_mut(piece.range.clone()) {
                // A time outside the process's life is by another clock, such as that of a time namespace.
                let time = piece.time.filter(|time| (birth..=heft_faults::monotonic()).contains(time));
                let time = time.map(|time| timebase.time_at(time));
                let came = time.map_or(Period::UNKNOWN, |time| Period { from: time, to: time });
                let is_of_v8 = jit_name::is_of_v8(piece.name);
                tenants.by_dump.push(Tenant { location: piece.location(address), came, is_of_v8 });
            }
        });
        self.dump_problem = result.err();
    }

    fn name_frames(&mut self, now: Duration, replies: &mut Vec<Reply>) {
        for (&id, frame) in &mut self.frames {
            let tenants = &self.addresses[&frame.address];
            let location = tenants.location_during(frame.used);
            if location.is_none() && tenants.location_during(Period { from: now, to: now }).is_some() {
                replies.push(Reply::Superseded(id));
            }
            if location != frame.location.as_ref() {
                frame.location = location.cloned();
                replies.push(Reply::Named(id, Vec::from_iter(frame.location.clone())));
            }
        }
    }
}

impl Tenants {
    /// A dump has lines and exact times, but its end may still be in the compiler's buffer.
    fn location_during(&self, used: Period) -> Option<&Location> {
        let [by_map, by_dump] = [&self.by_map, &self.by_dump].map(|tenants| location_during(tenants, used));
        by_dump.filter(|dumped| by_map.is_none_or(|mapped| mapped.function == dumped.function)).or(by_map)
    }
}
