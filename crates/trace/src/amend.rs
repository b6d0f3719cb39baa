//! Adding names to a finished recording. Its bytes stay as they are, and a frame's last `LINE` row counts.

use std::fs::File;
use std::io::Write;

use heft_model::{FrameId, LocationId, Profile};

use crate::bytes::Input;
use crate::chunk::{self, ChunkWriter, Source};
use crate::tables::{self, Tables};
use crate::{Error, SourceLine};

const CHUNK_BYTES: usize = 4 << 20;

fn count_names(source: &Source, chunk: &chunk::Chunk) -> Result<usize, Error> {
    let content = source.content(chunk)?;
    let (mut input, mut count) = (Input(&content), 0);
    while !input.is_empty() {
        input.bytes().map_err(|cause| chunk.damaged(cause))?;
        count += 1;
    }
    Ok(count)
}

/// Copies `file`, and adds the names that `profile`, which was read from it, has since got for `frames`.
pub fn amend(file: &File, profile: &Profile, frames: &[FrameId], output: impl Write) -> Result<(), Error> {
    let source = Source::File(file.try_clone()?);
    let (mut writer, mut names) = (ChunkWriter::new(output)?, 0);
    for chunk in source.chunks()? {
        names += if chunk.kind == chunk::NAMES { count_names(&source, &chunk)? } else { 0 };
        writer.copy(&source, &chunk).and_then(|()| writer.flush())?;
    }
    let mut tables = Tables::after_names(names);
    for (index, &frame) in frames.iter().enumerate() {
        let lines = profile.frames[frame].locations.clone().map(|id| {
            let at = &profile.locations[LocationId(id)];
            let file = at.file.map(|file| &*profile.names[file]);
            SourceLine { function: &profile.names[at.function], file, line: at.line }
        });
        tables.name_frame(frame, &lines.collect::<Vec<_>>());
        if tables.pending_bytes() >= CHUNK_BYTES || index + 1 == frames.len() {
            for (kind, rows) in tables::KINDS.into_iter().zip(tables.pending()) {
                writer.add(kind, rows)?;
            }
        }
    }
    Ok(writer.flush()?)
}
