//! Code objects, and the frames of their lines.

use std::io::Write;
use std::rc::Rc;

use heft_model::{FrameId, LibraryId, python};
use heft_python::{CODE_GROUPS, Frame, code_hash, line_ranges};
use heft_trace::{SourceLine, Writer};
use rustc_hash::{FxHashMap, FxHashSet};

/// Stands for a function whose code object was gone before it could be read.
const UNKNOWN: &str = "[unknown Python function]";

/// A function, its file and a line in it.
type Line = (Rc<str>, Option<Rc<str>>, u32);

/// The frames of all processes' Python lines.
#[derive(Default)]
pub struct LineFrames {
    library: Option<LibraryId>,
    frames: FxHashMap<Line, FrameId>,
    ids: FxHashSet<FrameId>,
}

impl LineFrames {
    fn frame(&mut self, line: Line, writer: &mut Writer<impl Write>) -> FrameId {
        let library = *self.library.get_or_insert_with(|| writer.add_library(python::LIBRARY.into(), Vec::new()));
        // Some formats tell frames apart by their addresses.
        let address = self.frames.len() as u64 + 1;
        *self.frames.entry(line).or_insert_with_key(|(function, file, line)| {
            let frame = writer.add_frame(library, address);
            writer.name_frame(frame, &[SourceLine { function, file: file.as_deref(), line: *line }]);
            self.ids.insert(frame);
            frame
        })
    }

    pub fn contains(&self, frame: FrameId) -> bool {
        self.ids.contains(&frame)
    }

    /// A frame that is no line of the program's.
    pub fn marker(&mut self, word: &str, writer: &mut Writer<impl Write>) -> FrameId {
        self.frame((word.into(), None, 0), writer)
    }
}

pub struct CodeObject {
    name: Rc<str>,
    file: Rc<str>,
    first_position: i32,
    /// Where each run of bytecode starts, with its line, and its frame once that has been needed.
    runs: Vec<(u32, u32, Option<FrameId>)>,
}

/// Python keeps a string as whole characters of one width.
fn decode(bytes: &[u8], width: u8) -> Rc<str> {
    let numbers = bytes.chunks_exact(width.clamp(1, 4).into());
    let numbers = numbers.map(|bytes| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)));
    String::from_iter(numbers.map(|number| char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER))).into()
}

impl CodeObject {
    /// The texts are its name, its file and its table of lines, and `widths` are those of the first two's characters.
    pub fn new(minor: u8, texts: &[Vec<u8>; 3], widths: [u8; 2], first_line: u32, first_position: i32) -> Self {
        let mut runs = vec![(0, first_line, None)];
        line_ranges(minor, &texts[2], first_line, |position, line| {
            if runs.last().is_some_and(|last| last.1 != line) {
                runs.push((position, line, None));
            }
        });
        let [name, file] = [0, 1].map(|index| decode(&texts[index], widths[index]));
        Self { name, file, first_position, runs }
    }

    pub fn is_of_standard_library(&self) -> bool {
        python::is_standard_library(&self.file)
    }

    /// `None` for a frame that is still being set up.
    fn frame(&mut self, position: i32, frames: &mut LineFrames, writer: &mut Writer<impl Write>) -> Option<FrameId> {
        let line = |line: u32| (self.name.clone(), Some(self.file.clone()), line);
        let run = match u32::try_from(position) {
            _ if position < self.first_position => return None,
            _ if position == Frame::UNKNOWN_POSITION => return Some(frames.frame(line(0), writer)),
            Ok(position) => self.runs.partition_point(|run| run.0 <= position).saturating_sub(1),
            Err(_) => 0,
        };
        let (_, number, frame) = &mut self.runs[run];
        Some(*frame.get_or_insert_with(|| frames.frame(line(*number), writer)))
    }
}

/// The code objects of one process, as far as its records have been read.
pub struct CodeObjects {
    by_address: FxHashMap<u64, CodeObject>,
    /// The library counts in the same way.
    freed_by_group: Box<[u32; CODE_GROUPS]>,
    /// Changes whenever an address may have come to mean another code object.
    pub generation: u64,
}

impl Default for CodeObjects {
    fn default() -> Self {
        Self { by_address: FxHashMap::default(), freed_by_group: Box::new([0; CODE_GROUPS]), generation: 0 }
    }
}

pub fn group_of(address: u64) -> usize {
    code_hash(address) % CODE_GROUPS
}

impl CodeObjects {
    pub fn get(&self, address: u64) -> Option<&CodeObject> {
        self.by_address.get(&address)
    }

    pub fn insert(&mut self, address: u64, code: CodeObject) {
        self.by_address.insert(address, code);
    }

    pub fn free(&mut self, address: u64) {
        self.by_address.remove(&address);
        let count = &mut self.freed_by_group[group_of(address)];
        (*count, self.generation) = (count.wrapping_add(1), self.generation + 1);
    }

    /// How many of those in this address's group have been freed.
    pub fn freed_like(&self, address: u64) -> u32 {
        self.freed_by_group[group_of(address)]
    }

    /// `None` for a frame that no traceback shows.
    #[inline]
    pub fn frame(&mut self, frame: Frame, frames: &mut LineFrames, writer: &mut Writer<impl Write>) -> Option<FrameId> {
        match self.by_address.get_mut(&frame.code) {
            Some(code) => code.frame(frame.position, frames, writer),
            None => (frame.code != 0).then(|| frames.marker(UNKNOWN, writer)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_of_every_width_are_read() {
        assert_eq!(&*decode(b"caf\xe9", 1), "café");
        assert_eq!(&*decode(&[0x3b, 0x04, 0xff, 0xdc], 2), "л\u{fffd}");
        assert_eq!(&*decode(&[0x0d, 0xf4, 0x01, 0], 4), "🐍");
    }
}
