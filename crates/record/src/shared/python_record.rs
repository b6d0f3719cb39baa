//! The records about Python, as values.

use std::ops::Range;

use heft_python::Version;
use heft_wire::python::NoFrames;
use heft_wire::record::PythonKind;

use super::buffer_reader::{BufferReader, Corrupt};

/// [`PythonKind`] describes each.
#[derive(Debug, PartialEq, Eq)]
pub enum PythonRecord {
    Interpreter { version: Version, runtime: u64, code_type: u64, freed_counts: u64, evaluator: Range<u64> },
    Unreadable { cause: NoFrames, minor: u8 },
    StateOffsets { main_stack: u64, offsets: [u64; 2] },
    Evaluator(u64),
    Text { number: usize, offset: usize, bytes: Vec<u8> },
    Code { address: u64, first_line: u32, first_position: i32, widths: [u8; 2] },
    CodeFreed(u64),
    State(u64),
}

impl PythonRecord {
    pub(super) fn read(kind: PythonKind, reader: &mut BufferReader) -> Result<Self, Corrupt> {
        Ok(match kind {
            PythonKind::Interpreter => {
                let [version, runtime, code_type, freed_counts, start, length] = reader.fields()?;
                let (version, evaluator) = (Version::unpack(version), start..start.saturating_add(length));
                Self::Interpreter { version, runtime, code_type, freed_counts, evaluator }
            }
            PythonKind::Unreadable => {
                let [cause, minor] = reader.fields()?;
                Self::Unreadable { cause: NoFrames::of(cause).ok_or(Corrupt)?, minor: minor as u8 }
            }
            PythonKind::StateOffsets => {
                let [main_stack, offsets @ ..] = reader.fields::<3>()?;
                Self::StateOffsets { main_stack, offsets }
            }
            PythonKind::Evaluator => Self::Evaluator(reader.fields::<1>()?[0]),
            PythonKind::Text => {
                let [number, offset] = reader.fields()?.map(|word| word as usize);
                Self::Text { number, offset, bytes: reader.text()? }
            }
            PythonKind::Code => {
                let [address, line, position, widths @ ..] = reader.fields::<5>()?;
                let widths = widths.map(|width| width as u8);
                Self::Code { address, first_line: line as u32, first_position: position as i32, widths }
            }
            PythonKind::CodeFreed => Self::CodeFreed(reader.fields::<1>()?[0]),
            PythonKind::State => Self::State(reader.fields::<1>()?[0]),
            PythonKind::Stack => return Err(Corrupt),
        })
    }
}
