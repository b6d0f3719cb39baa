//! `jit-PID.dump`, in which a JIT compiler lists its code with the time of each piece, and perhaps with its lines.
//!
//! Linux's `tools/perf/Documentation/jitdump-specification.txt` has the format.

use std::io::Read;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Location, jit_name};

const MAGIC: u32 = 0x4a69_5444;
const HEADER_BYTES: u32 = 40;
/// Times come from the CPU's counter.
const ARCH_TIMESTAMP: u64 = 1;
/// A record starts with its kind, its size and its time.
const PREFIX_BYTES: u32 = 16;
const CODE_LOAD: u32 = 0;
const CODE_MOVE: u32 = 1;
const DEBUG_INFO: u32 = 2;
/// The rest of a longer record is skipped. It is machine code, or lines.
const MAX_KEPT: u64 = 1 << 20;
/// In place of a file's name, this repeats that of the line before.
const SAME_FILE: &[u8] = b"\xff";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    NotADump,
    /// What came before the damage has been read.
    CutShort,
}

/// A piece of code, as it is put in its place.
pub struct Piece<'a> {
    pub range: Range<u64>,
    pub name: &'a str,
    /// `CLOCK_MONOTONIC` in nanoseconds, unless the dump has another clock.
    pub time: Option<u64>,
    lines: Fields<'a>,
}

impl Piece<'_> {
    pub fn location(&self, address: u64) -> Location {
        let named = jit_name::location(self.name);
        // V8's lines cannot be used. Those of baseline code are by offset in the bytecode, those of inlined code are
        // put in the caller's file, and the file's name may come from memory that has been freed.
        match self.line_at(address).filter(|_| !jit_name::is_of_v8(self.name)) {
            Some((file, line)) => Location { file: Some(String::from_utf8_lossy(file).into()), line, ..named },
            None => named,
        }
    }

    fn line_at(&self, address: u64) -> Option<(&[u8], u32)> {
        let (mut fields, mut found) = (self.lines, None);
        for _ in 0..fields.u64()? {
            let (start, line, _column, file) = (fields.u64()?, fields.u32()?, fields.u32()?, fields.text()?);
            if start > address {
                break;
            }
            found = Some((if file == SAME_FILE { found.map(|(file, _)| file)? } else { file }, line));
        }
        found
    }
}

#[derive(Clone, Copy, Default)]
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn u32(&mut self) -> Option<u32> {
        self.0.split_off(..4)?.try_into().ok().map(u32::from_ne_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.0.split_off(..8)?.try_into().ok().map(u64::from_ne_bytes)
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = memchr::memchr(0, self.0)?;
        self.0.split_off(..=length).map(|text| &text[..length])
    }
}

/// Takes `count` bytes from the dump. If there are fewer, `kept` has those.
fn take<'a>(dump: &mut impl Read, count: u32, kept: &'a mut Vec<u8>) -> Option<Fields<'a>> {
    let mut rest = dump.take(count.into());
    kept.clear();
    (&mut rest).take(MAX_KEPT).read_to_end(kept).ok()?;
    std::io::copy(&mut rest, &mut std::io::sink()).ok()?;
    (rest.limit() == 0).then_some(Fields(kept))
}

/// Shows `visit` each piece of code, in the order of the file.
pub fn read(mut dump: impl Read, visit: impl FnMut(&Piece<'_>)) -> Result<(), Problem> {
    let mut buffer = Vec::new();
    let mut header = take(&mut dump, HEADER_BYTES, &mut buffer).ok_or(Problem::CutShort)?;
    let [magic, _version, size, _machine, _padding, _pid] = [(); 6].map(|()| header.u32().unwrap_or(0));
    let [_time, flags] = [(); 2].map(|()| header.u64().unwrap_or(0));
    let extra = size.checked_sub(HEADER_BYTES).filter(|_| magic == MAGIC).ok_or(Problem::NotADump)?;
    take(&mut dump, extra, &mut buffer).ok_or(Problem::CutShort)?;
    read_records(dump, flags & ARCH_TIMESTAMP == 0, visit).ok_or(Problem::CutShort)
}

fn read_records(mut dump: impl Read, has_times: bool, mut visit: impl FnMut(&Piece<'_>)) -> Option<()> {
    // Lines come before the code that they describe.
    let (mut buffer, mut lines) = (Vec::new(), Vec::new());
    // A move gives only the code's index.
    let mut names = FxHashMap::<u64, Box<str>>::default();
    loop {
        let Some(mut prefix) = take(&mut dump, PREFIX_BYTES, &mut buffer) else {
            return buffer.is_empty().then_some(());
        };
        let (kind, size, time) = (prefix.u32()?, prefix.u32()?, Some(prefix.u64()?).filter(|_| has_times));
        let mut fields = take(&mut dump, size.checked_sub(PREFIX_BYTES)?, &mut buffer)?;
        match kind {
            CODE_LOAD => {
                let [_pid_and_tid, _vma, start, size, index] = [(); 5].map(|()| fields.u64());
                let (range, name) = (start?..start?.checked_add(size?)?, String::from_utf8_lossy(fields.text()?));
                let mut table = Fields(&lines);
                let table = if table.u64() == start { table } else { Fields::default() };
                visit(&Piece { range, name: &name, time, lines: table });
                names.insert(index?, name.into());
                lines.clear();
            }
            CODE_MOVE => {
                let [_pid_and_tid, _vma, _old_start, start, size, index] = [(); 6].map(|()| fields.u64());
                let (range, name) = (start?..start?.checked_add(size?)?, names.get(&index?)?);
                visit(&Piece { range, name, time, lines: Fields::default() });
            }
            DEBUG_INFO => std::mem::swap(&mut buffer, &mut lines),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(kind: u32, time: u64, words: &[u64], rest: &[u8]) -> Vec<u8> {
        let size = PREFIX_BYTES + (8 * words.len() + rest.len()) as u32;
        let words = [time].into_iter().chain(words.iter().copied()).flat_map(u64::to_ne_bytes);
        [kind, size].into_iter().flat_map(u32::to_ne_bytes).chain(words).chain(rest.iter().copied()).collect()
    }

    fn line(address: u64, line: u32, file: &[u8]) -> Vec<u8> {
        [&address.to_ne_bytes()[..], &line.to_ne_bytes(), &[0; 4], file, b"\0"].concat()
    }

    fn parts() -> [Vec<u8>; 5] {
        [
            [MAGIC, 1, HEADER_BYTES, 0, 0, 0, 0, 0, 0, 0].map(u32::to_ne_bytes).concat(),
            record(DEBUG_INFO, 1, &[0x100, 2], &[line(0x100, 7, b"a.jl"), line(0x108, 9, SAME_FILE)].concat()),
            record(CODE_LOAD, 2, &[0, 0, 0x100, 0x10, 5], b"grow\0 code"),
            record(99, 3, &[1], b""),
            record(CODE_MOVE, 4, &[0, 0, 0x100, 0x200, 0x10, 5], b""),
        ]
    }

    #[test]
    fn pieces_have_their_times_and_lines() {
        let mut found = Vec::new();
        let result = read(&parts().concat()[..], |piece| {
            for Location { function, file, line } in [0x107, 0x108].map(|address| piece.location(address)) {
                found.push(format!("{:x?} {:?} {function} {file:?} {line}", piece.range, piece.time));
            }
        });
        assert_eq!(result, Ok(()));
        let moved = "200..210 Some(4) grow None 0";
        let loaded = [7, 9].map(|line| format!("100..110 Some(2) grow Some(\"a.jl\") {line}"));
        assert_eq!(found, [&loaded[0], &loaded[1], moved, moved]);
    }

    #[test]
    fn damage_is_reported() {
        let dump = parts().concat();
        let ends = Vec::from_iter((1..=5).map(|count| parts()[..count].concat().len()));
        for length in 0..dump.len() {
            assert_eq!(read(&dump[..length], |_| ()).is_ok(), ends.contains(&length), "{length}");
        }
        assert_eq!(read(&dump[1..], |_| ()), Err(Problem::NotADump));
    }
}
