//! The `.heft` format, written and read. `docs/file-format.md` describes it.
//!
//! Each kind of chunk has a module that both encodes and decodes it.

mod amend;
mod bytes;
mod chunk;
mod compact;
mod events;
mod facts;
mod faults;
mod memory_tables;
mod reader;
mod scans;
mod segments;
mod snapshots;
mod tables;
mod writer;

pub use amend::amend;
pub use chunk::looks_like_recording;
pub use compact::compact;
pub use facts::Fact;
pub use reader::{open, open_watched, read};
pub use tables::SourceLine;
pub use writer::Writer;

/// The version of the format that this build writes, and the newest that it reads.
pub const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("it is not a heft recording")]
    NotARecording,
    #[error("it is a heft recording that was damaged by being copied as text; copy it again as binary")]
    CopiedAsText,
    #[error("it is cut short after {0} bytes, before its first whole chunk")]
    CutAtStart(u64),
    #[error("it has format version {0}, and this heft reads up to version {VERSION}; use a newer heft")]
    NewerVersion(u32),
    #[error(
        "it is damaged at byte {offset}: {cause}. What comes before is whole: `head -c {offset}` makes a file that opens"
    )]
    Damaged { offset: u64, cause: &'static str },
}
