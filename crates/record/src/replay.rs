//! Feeding the recorder a region that no library wrote.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use heft_profile::{Ending, Scale};
use heft_trace::Writer;
use heft_wire::{CHUNK_WORDS, LaneState, MIN_BYTES, Region, Settings};

use crate::books::{Books, Kernel, Trust};
use crate::output::Output;
use crate::shared::{Merger, Timebase};
use crate::{Options, Subject};

pub const LANES: usize = 3;
/// For [`Step::Overwrite`].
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
    MEMORY.0.iter().for_each(|word| word.store(0, Relaxed));
    // SAFETY: the memory is aligned, static, and all atomics.
    let region = unsafe { Region::new(MEMORY.0.as_ptr().cast_mut().cast(), MIN_BYTES) }.expect("the size is allowed");
    let timebase = Timebase::start();
    region.header.initialise(Settings { clock: timebase.clock, sample_period: 0, sample_seed: 0, max_depth: 8 });
    for (key, pid) in [1, 1, 2].into_iter().zip(PIDS) {
        let (lane, chunk) = region.claim_lane().zip(region.take_chunk()).expect("the region is empty");
        let fields = [&lane.process, &lane.pid, &lane.first_chunk, &lane.cursor, &lane.state];
        let values = [key, pid, chunk, chunk * CHUNK_WORDS as u32, LaneState::Open as u32];
        fields.into_iter().zip(values).for_each(|(field, value)| field.store(value, Relaxed));
    }

    let writer = Writer::new(Output::open(Some(path), path).map_err(io::Error::other)?, Vec::new(), Scale::Exact)?;
    let (trust, options) = (Trust::new(String::new(), false), options());
    let mut books = Books::new(writer, region.header, timebase, Kernel::new(None), trust, &options)?;
    let mut merger = Merger::new(region)?;
    for step in steps.chain([Step::Round]) {
        match step {
            Step::Append { lane, word } => {
                let place: Option<&AtomicU64> =
                    region.words.get(region.lanes[lane].cursor.fetch_add(1, Relaxed) as usize);
                place.into_iter().for_each(|place| place.store(word, Relaxed));
            }
            Step::Overwrite { index, value } => MEMORY.0[index % MEMORY.0.len()].store(value, Relaxed),
            Step::Round if merger.round(&mut books).is_err() => break,
            Step::Round => books.tidy(merger.processes()),
        }
    }
    books.finish(Ending::Stopped)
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
