//! Feeding the recorder a region that no library wrote.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use heft_model::{Ending, Scale};
use heft_trace::Writer;
use heft_wire::{BufferState, CHUNK_WORDS, MIN_BYTES, Region, Settings};

use crate::caveats::Unpatched;
use crate::output::Output;
use crate::shared::{Merger, Timebase};
use crate::tracker::{Kernel, Tracker, Trust};
use crate::{Options, Subject};

/// How many threads' buffers there are.
pub const LANES: usize = 3;
/// Where the first buffer starts, for [`Step::Overwrite`].
pub const FIRST_LANE_INDEX: usize = size_of::<heft_wire::Header>() / 4;
/// Pids that no process has.
const PIDS: [u32; LANES] = [0, 0, 0x7fff_fff0];

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Append {
        lane: usize,
        word: u64,
    },
    /// Anywhere in the region.
    Overwrite {
        index: usize,
        value: u32,
    },
    Round,
}

#[repr(align(65536))]
struct Memory([AtomicU32; MIN_BYTES / 4]);

static MEMORY: Memory = Memory([const { AtomicU32::new(0) }; MIN_BYTES / 4]);

/// Writes the recording that the steps come to. One call may run at a time.
pub fn replay(steps: impl Iterator<Item = Step>, path: &Path) -> io::Result<()> {
    for word in &MEMORY.0 {
        word.store(0, Relaxed);
    }
    // SAFETY: the memory is aligned, static, and all atomics.
    let region = unsafe { Region::new(MEMORY.0.as_ptr().cast_mut().cast(), MIN_BYTES) }.expect("the size is allowed");
    let timebase = Timebase::start();
    region.header.initialise(Settings { clock: timebase.clock, sample_period: 0, sample_seed: 0, max_depth: 8 });
    for (key, pid) in [1, 1, 2].into_iter().zip(PIDS) {
        let (buffer, chunk) = region.claim_buffer().zip(region.take_chunk()).expect("the region is empty");
        let fields = [&buffer.process, &buffer.pid, &buffer.first_chunk, &buffer.cursor, &buffer.state];
        let values = [key, pid, chunk, chunk * CHUNK_WORDS as u32, BufferState::Open as u32];
        for (field, value) in fields.into_iter().zip(values) {
            field.store(value, Relaxed);
        }
    }

    let writer = Writer::new(Output::open(Some(path), path).map_err(io::Error::other)?, Vec::new(), Scale::Exact)?;
    let (trust, options) = (Trust::new(String::new(), false), options());
    let mut tracker =
        Tracker::new(writer, region, timebase, Kernel::new(None), trust, &options, Err(Unpatched::Attached))?;
    let mut merger = Merger::new(region)?;
    for step in steps.chain([Step::Round]) {
        match step {
            Step::Append { lane, word } => {
                let place: Option<&AtomicU64> =
                    region.words.get(region.buffers()[lane].cursor.fetch_add(1, Relaxed) as usize);
                if let Some(place) = place {
                    place.store(word, Relaxed);
                }
            }
            Step::Overwrite { index, value } => MEMORY.0[index % MEMORY.0.len()].store(value, Relaxed),
            Step::Round if merger.round(&mut tracker).is_err() => break,
            Step::Round => tracker.tidy(),
        }
    }
    tracker.finish(Ending::Stopped)
}

fn options() -> Options {
    Options {
        subject: Subject::All,
        records_heap: true,
        needs_heap: true,
        ignores_seccomp: false,
        faults: None,
        output: None,
        sample_period: None,
        sample_seed: None,
        duration: None,
        buffer_bytes: None,
        max_depth: 8,
        max_file_bytes: None,
        lookup: Default::default(),
    }
}
