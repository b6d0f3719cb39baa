//! Whether the library is recording, and how.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    Exact = 1,
    Sampled,
    Off,
    /// Calls made meanwhile are passed on unrecorded.
    Starting,
}

const UNSTARTED: u8 = 0;

static MODE: AtomicU8 = AtomicU8::new(UNSTARTED);
/// Whether every call must take its slow path, whatever the thread's countdown and the watch filter say.
static SEES_EVERY_CALL: AtomicBool = AtomicBool::new(true);
/// Changes when a recording stops. A library that records more than once tells stale thread state by it.
pub static GENERATION: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
pub fn sees_every_call() -> bool {
    // SAFETY: a byte is read whole. Unlike an atomic load, this folds into the comparison.
    unsafe { SEES_EVERY_CALL.as_ptr().cast::<u8>().read_volatile() != 0 }
}

/// The mode, or what `start` returns if the library has not finished starting.
#[inline(always)]
pub fn get_or(start: impl FnOnce() -> Mode) -> Mode {
    match MODE.load(Acquire) {
        1 => Mode::Exact,
        2 => Mode::Sampled,
        3 => Mode::Off,
        _ => start(),
    }
}

/// Returns true to the one caller that must start the library, and then call [`set`].
pub fn begin_starting() -> bool {
    MODE.compare_exchange(UNSTARTED, Mode::Starting as u8, Acquire, Relaxed).is_ok()
}

pub fn set(mode: Mode) {
    SEES_EVERY_CALL.store(mode == Mode::Exact, Release);
    MODE.store(mode as u8, Release);
}

/// From now on the program runs unprofiled.
pub fn stop() {
    set(Mode::Off);
    GENERATION.fetch_add(1, Release);
}
