//! heaptrack's files: a letter and hexadecimal numbers on each line, with tables that count from 1.
//!
//! They are read as a stream and their events kept compressed, since a small file may hold a billion.

use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use heft_model::StoredMetric;
use heft_model::*;

use crate::tables::{Magnitude, Place, Tables};
use crate::text::excerpt;
use crate::{Cause, caveats};

const NEWEST_VERSION: u64 = 3;
const MAX_LINE: u64 = 1 << 20;
const MAX_BYTES: u64 = 16 << 30;
/// Of the lines that are not events, which all stay in memory.
const MAX_TABLE_BYTES: u64 = 256 << 20;
/// A query decompresses whole segments at the edges of its range, so they are kept small.
const SEGMENT_EVENTS: usize = 1 << 16;
/// A segment keeps its totals only if there are this few. More would take more memory than its compressed events.
const MAX_SEGMENT_TOTALS: usize = SEGMENT_EVENTS / 128;
/// The header is looked for in this much. heaptrack cuts the command line at a few KiB.
const HEADER_BYTES: u64 = 64 << 10;

/// An event is kept as one word. Its low two bits are one of these, and the rest is an index in `Events::blocks`, or for a
/// tick the millisecond.
const ALLOCATE: u64 = 0;
const FREE_TEMPORARY: u64 = 1;
const FREE: u64 = 2;
const TICK: u64 = 3;

pub fn is_heaptracks(start: &[u8]) -> bool {
    let line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let numbers = line.strip_prefix(b"v ").and_then(|rest| numbers(rest).collect::<Option<Vec<_>>>());
    numbers.is_some_and(|numbers| matches!(numbers[..], [0x1_0000..=0xff_ffff, _]))
}

fn hex(word: &[u8]) -> Option<u64> {
    let digit = |value: u64, &byte: &u8| Some(value << 4 | u64::from(char::from(byte).to_digit(16)?));
    word.iter().try_fold(0, digit).filter(|_| (1..=16).contains(&word.len()))
}

fn numbers(text: &[u8]) -> impl Iterator<Item = Option<u64>> {
    text.trim_ascii().split(|&byte| byte == b' ').map(hex)
}

/// The numbers of the lines that continue the command line, whose newlines heaptrack writes as they are. The next line of
/// its own has the size and the number of the machine's pages.
fn continued_command(header: &[u8]) -> Range<usize> {
    let mut lines = (1..).zip(header.split(|&byte| byte == b'\n'));
    let is_system = |line: &[u8]| {
        let figures = line.strip_prefix(b"I ").and_then(|rest| numbers(rest).collect::<Option<Vec<_>>>());
        figures.is_some_and(|figures| matches!(figures[..], [page_size, _] if page_size.is_power_of_two()))
    };
    let command = lines.find(|(_, line)| line.starts_with(b"X "));
    command.zip(lines.find(|(_, line)| is_system(line))).map_or(0..0, |((first, _), (end, _))| first + 1..end)
}

#[derive(Default)]
struct Events {
    /// The site and size of each kind of block.
    blocks: Vec<(SiteId, u64)>,
    /// Each segment's words, compressed, and its totals if those are few.
    segments: Vec<(Vec<u8>, Option<Vec<Total>>)>,
}

impl Events {
    fn decode(&self, word: u64) -> Event {
        if word & 3 == TICK {
            return Event::Tick(word >> 2);
        }
        let (site, size) = self.blocks[(word >> 2) as usize];
        match word & 3 {
            ALLOCATE => Event::Allocate { site, size },
            FREE_TEMPORARY => Event::Free { site, size, age: Age(2) },
            _ => Event::Free { site, size, age: Age(3) },
        }
    }
}

impl History for Events {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        let words = zstd::decode_all(&self.segments[segment].0[..]).map_err(|error| HistoryError(error.to_string()))?;
        Ok(words.as_chunks().0.iter().map(|&word| self.decode(u64::from_le_bytes(word))).collect())
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        Ok(self.segments[segment].1.clone())
    }
}

struct Reader {
    tables: Tables,
    run: Run,
    version: u64,
    page_size: u64,
    strings: Vec<NameId>,
    /// By a string's name, for those that are paths of modules.
    libraries: rustc_hash::FxHashMap<NameId, LibraryId>,
    stacks: Vec<StackId>,
    events: Events,
    builder: SegmentBuilder,
    words: Vec<u8>,
    /// The kind of block that the last event allocated, if it did.
    just_allocated: Option<u64>,
    magnitude: Magnitude,
}

pub fn read(mut stream: impl BufRead, path: &Path) -> Result<Profile, Cause> {
    let (run, strings, libraries, events, words, magnitude) = Default::default();
    let (tables, builder, stacks) = (Tables::of_one_thread(), SegmentBuilder::new(Scale::Exact), vec![StackId::ROOT]);
    let (version, page_size, just_allocated) = (0, 0, None);
    let mut reader = Reader {
        tables,
        run,
        version,
        page_size,
        strings,
        libraries,
        stacks,
        events,
        builder,
        words,
        just_allocated,
        magnitude,
    };
    // Reports print a profile's origin, which here says what `temporary` means, only if it has several segments.
    reader.end_segment()?;
    let mut header = Vec::new();
    match (&mut stream).take(HEADER_BYTES).read_to_end(&mut header) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error.into()),
        _ => {}
    }
    let continued = continued_command(&header);
    let mut stream = header.chain(stream);
    let (mut line, mut bytes, mut table_bytes) = (Vec::new(), 0, 0);
    for number in 1.. {
        line.clear();
        let length = match (&mut stream).take(MAX_LINE).read_until(b'\n', &mut line) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
            result => result? as u64,
        };
        bytes += length;
        table_bytes += if matches!(line.first(), Some(b'+' | b'-' | b'c')) { 0 } else { length };
        if length == MAX_LINE || bytes > MAX_BYTES || table_bytes > MAX_TABLE_BYTES {
            return Err(Cause::TooLarge(
                "16 GiB, 256 MiB of tables or 1 MiB in a line, the limit for heaptrack's files",
            ));
        }
        let Some(text) = line.strip_suffix(b"\n").map(<[u8]>::trim_ascii) else { break };
        match text.first() {
            _ if continued.contains(&number) => reader.add_to_command(text),
            Some(b'x' | b'm') => {
                return Err(Cause::Seems("heaptrack's raw data; run `heaptrack --interpret` on it first"));
            }
            Some(&letter) if reader.add(letter, text.get(2..).unwrap_or_default()).is_none() => {
                let problem = format!("heaptrack's file is damaged at {}", excerpt(&String::from_utf8_lossy(text)));
                return Err(Cause::Line { line: number, problem });
            }
            _ if !(1..=NEWEST_VERSION).contains(&reader.version) => {
                return Err(Cause::Unsupported("in a version of heaptrack's format other than 1 to 3"));
            }
            _ if reader.words.len() >= 8 * SEGMENT_EVENTS => reader.end_segment()?,
            _ => {}
        }
    }
    reader.end_segment()?;
    let Reader { tables, mut run, events, .. } = reader;
    run.origin = Some(format!(
        "heaptrack's file {}, which has no lifetimes: a temporary block is one that was freed before any other event",
        path.display()
    ));
    run.lacks = vec![(StoredMetric::Mapped, "heaptrack does not record mappings")];
    run.why_no_faults = Some("heaptrack does not trace them".into());
    Ok(tables.finish(run, events))
}

impl Reader {
    /// `None` if the line makes no sense.
    fn add(&mut self, letter: u8, rest: &[u8]) -> Option<()> {
        let mut words = numbers(rest);
        let mut number = || words.next().flatten();
        match letter {
            b'+' | b'-' => {
                let block = number()?;
                let &(_, size) = self.events.blocks.get(usize::try_from(block).ok()?)?;
                self.magnitude.add(size).then_some(())?;
                let last = std::mem::replace(&mut self.just_allocated, (letter == b'+').then_some(block));
                let free = if last == Some(block) { FREE_TEMPORARY } else { FREE };
                self.push(block << 2 | if letter == b'+' { ALLOCATE } else { free });
            }
            b'c' => {
                self.run.duration = self.run.duration.max(Duration::from_millis(number().filter(|&it| it < 1 << 40)?));
                self.push((self.run.duration.as_millis() as u64) << 2 | TICK);
            }
            b's' => {
                let text = if self.version < 3 {
                    rest
                } else {
                    rest.splitn(2, |&byte| byte == b' ').nth(1).unwrap_or_default()
                };
                self.strings.push(self.tables.name(&String::from_utf8_lossy(text)));
            }
            b'i' => self.add_frame(&numbers(rest).collect::<Option<Vec<_>>>()?)?,
            b't' => {
                let (frame, caller) = (number()?, *self.stacks.get(usize::try_from(number()?).ok()?)?);
                (frame <= self.tables.profile.frames.len() as u64).then_some(())?;
                let call = frame.checked_sub(1).map(|frame| self.tables.call(caller, FrameId(frame as u32)));
                self.stacks.push(call.unwrap_or(caller));
            }
            b'a' => {
                let (size, stack) = (number()?, *self.stacks.get(usize::try_from(number()?).ok()?)?);
                self.events.blocks.push((self.tables.site(ThreadId(0), stack), size));
            }
            b'R' => {
                // heaptrack has only the sum of all kinds.
                let anonymous = number()?.checked_mul(self.page_size).filter(|&bytes| bytes < 1 << 60)?;
                let sample = RssSample { time: self.run.duration, rss: Rss { anonymous, ..Rss::default() } };
                self.tables.profile.processes[ProcessId(0)].rss.push(sample);
            }
            b'v' => self.version = number().and(number())?,
            b'I' => self.page_size = number()?,
            b'X' => {
                self.run.command.clear();
                self.add_to_command(rest);
            }
            b'A' => self.tables.caveats = vec![caveats::heaptrack_attached()],
            b'#' if rest.starts_with(b"ips:") => self.run.ending = Some(Ending::Stopped),
            b'#' | b'S' => {}
            _ => return None,
        }
        Some(())
    }

    fn add_to_command(&mut self, text: &[u8]) {
        self.run.command.extend(String::from_utf8_lossy(text).split_whitespace().map(String::from));
    }

    /// An address and a module, then a function, a file and a line for each inlined call, the innermost first.
    fn add_frame(&mut self, numbers: &[u64]) -> Option<()> {
        let string = |index: u64| match index {
            0 => Some(None),
            _ => self.strings.get(usize::try_from(index - 1).ok()?).copied().map(Some),
        };
        let ([address, module], calls) = numbers.split_first_chunk()?;
        let mut places: Vec<Place> = Vec::new();
        for call in calls.chunks(3).rev() {
            let [function, file, line] = [0, 1, 2].map(|index| call.get(index).copied().unwrap_or(0));
            let (file, line) = (string(file)?, line.try_into().ok()?);
            places.extend(string(function)?.map(|function| (function, file, line)));
        }
        let library = string(*module)?.map_or(LibraryId::NONE, |path| {
            let add = || self.tables.library(&self.tables.profile.names[path].clone(), Vec::new());
            *self.libraries.entry(path).or_insert_with(add)
        });
        // The address is not an offset in the library, so it must not be labelled as one.
        let is_named = !places.is_empty();
        if !is_named && library != LibraryId::NONE {
            let label = format!("{:.255}@{address:#x}", self.tables.profile.libraries[library].name());
            places.push((self.tables.name(&label), None, 0));
        }
        let frame = self.tables.frame(library, *address, &places);
        for location in self.tables.profile.frames[frame].locations.clone() {
            self.tables.profile.locations[LocationId(location)].is_named = is_named;
        }
        Some(())
    }

    fn push(&mut self, word: u64) {
        self.builder.push(ProcessId(0), self.events.decode(word));
        self.words.extend(word.to_le_bytes());
    }

    fn end_segment(&mut self) -> io::Result<()> {
        let totals = (self.builder.total_count() <= MAX_SEGMENT_TOTALS).then(|| self.builder.totals());
        self.events.segments.push((zstd::encode_all(&self.words[..], 1)?, totals));
        self.tables.profile.segments.push(self.builder.finish());
        self.words.clear();
        Ok(())
    }
}
