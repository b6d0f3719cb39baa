//! Keeping the file within `--max-size`.

use std::io;

use heft_trace::Writer;

use crate::output::Output;

pub struct SizeLimit {
    bytes: u64,
    /// What a rewritten file holds besides detail, as far as is known: names, stacks and totals.
    lasting_bytes: u64,
}

impl SizeLimit {
    pub fn new(bytes: u64, writer: &mut Writer<Output>) -> io::Result<Self> {
        if !writer.output().is_regular() {
            return Err(io::Error::other("--max-size rewrites the output, which must be a regular file"));
        }
        writer.pace_for(bytes);
        Ok(Self { bytes, lasting_bytes: 0 })
    }

    /// To be called after each flush.
    pub fn enforce(&mut self, writer: &mut Writer<Output>) -> io::Result<()> {
        // The last quarter of the limit is room for the next flush.
        let threshold = self.bytes / 4 * 3;
        while writer.written_bytes() > threshold {
            // Keeping only half of what would fit puts off the next rewrite.
            let detail_bytes = threshold.saturating_sub(self.lasting_bytes) / 2;
            if detail_bytes == 0 {
                let kib = writer.written_bytes() >> 10;
                return Err(io::Error::other(format!(
                    "its names, stacks and totals alone take {kib} KiB; raise --max-size"
                )));
            }
            let rewrite = |old: &_, new: &_| heft_trace::compact(old, detail_bytes, new).map_err(io::Error::other);
            let [size, detail] = writer.output().replace(rewrite)?;
            writer.set_written_bytes(size);
            self.lasting_bytes = size - detail;
            // Each rewrite leaves its freed buffers in other holes of the heap, so RSS would creep up for hours.
            crate::return_freed_memory();
        }
        Ok(())
    }
}
