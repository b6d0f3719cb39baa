//! Which native frames are those of the evaluator, which runs Python's frames.
//!
//! Most return into its exported symbol. The compiler also splits its rarely run parts off, and a stripped Python has no
//! name for those. But their frames have the evaluator's size, and the Python stack says how many there must be.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heft_unwind::Frame;

use super::library::Library;

const PLACES: usize = 61;

static FRAME_BYTES: AtomicU64 = AtomicU64::new(0);
/// Return addresses in those parts that have been reported.
static REPORTED: [AtomicU64; PLACES] = [const { AtomicU64::new(0) }; PLACES];

pub fn forget_all() {
    for place in &REPORTED {
        place.store(0, Relaxed);
    }
}

/// Shows `report` each new return address in such a part. `entries` is how many times C has called the evaluator.
pub fn find_split_parts(library: &Library, frames: &[Frame], entries: usize, mut report: impl FnMut(u64)) {
    let is_in_symbol = |address: u64| library.evaluator.contains(&address);
    let in_symbol = frames.iter().filter(|frame| is_in_symbol(frame.return_address())).count();
    if in_symbol >= entries && FRAME_BYTES.load(Relaxed) != 0 {
        return;
    }
    let bytes = |pair: &[Frame]| pair[0].stack_pointer().wrapping_sub(pair[1].stack_pointer());
    let sized = || frames.windows(2).map(|pair| (pair[1].return_address(), bytes(pair)));
    if let Some((_, bytes)) = sized().find(|&(address, _)| is_in_symbol(address)) {
        FRAME_BYTES.store(bytes, Relaxed);
    }
    let alike = || sized().filter(|&(_, bytes)| bytes == FRAME_BYTES.load(Relaxed)).map(|(address, _)| address);
    let candidates = || alike().filter(|&address| library.code.contains(&address) && !is_in_symbol(address));
    if in_symbol + candidates().count() == entries {
        for address in candidates() {
            let place = &REPORTED[address as usize % PLACES];
            if place.load(Relaxed) != address {
                report(address);
                place.store(address, Relaxed);
            }
        }
    }
}
