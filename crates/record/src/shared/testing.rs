//! A region that tests write records to, in place of the library.

use std::sync::atomic::Ordering::{Relaxed, Release};

use heft_wire::record::{AnyKind, Kind};
use heft_wire::{BufferState, CHUNK_WORDS, Clock, MIN_BYTES, Region, Settings, ThreadBuffer};

pub fn region() -> Region<'static> {
    #[repr(align(4096))]
    struct Memory([u8; MIN_BYTES]);

    let memory = Box::leak(Box::new(Memory([0; MIN_BYTES])));
    // SAFETY: the memory is aligned and never freed.
    let region = unsafe { Region::new(memory.0.as_mut_ptr(), MIN_BYTES) }.unwrap();
    let clock = Clock::Monotonic { origin: 0 };
    region.header.initialise(Settings { clock, sample_period: 0, sample_seed: 0, max_depth: 1 });
    region
}

/// Writes to a single chunk.
pub struct Thread {
    region: Region<'static>,
    pub buffer: &'static ThreadBuffer,
    end: usize,
}

impl Thread {
    pub fn start(region: Region<'static>, key: u32, pid: u32) -> Self {
        let (buffer, chunk) = (region.claim_buffer().unwrap(), region.take_chunk().unwrap());
        let end = chunk as usize * CHUNK_WORDS;
        buffer.process.store(key, Relaxed);
        buffer.pid.store(pid, Relaxed);
        buffer.first_chunk.store(chunk, Relaxed);
        buffer.cursor.store(end as u32, Relaxed);
        buffer.state.store(BufferState::Open as u32, Release);
        Self { region, buffer, end }
    }

    /// Writes a record without publishing it.
    pub fn stage(&mut self, kind: impl AnyKind, stamp: u64, fields: &[u64]) {
        for &word in [kind.head(stamp)].iter().chain(fields) {
            self.region.words[self.end].store(word, Relaxed);
            self.end += 1;
        }
    }

    pub fn write(&mut self, kind: Kind, stamp: u64, fields: &[u64]) {
        self.stage(kind, stamp, fields);
        self.buffer.cursor.store(self.end as u32, Release);
    }
}
