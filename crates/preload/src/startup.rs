//! Starting, at the first hook or the library's constructor, and stopping when the recorder has gone.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU8};

use crate::{IS_ATTACHED, IS_STANDALONE, attached, dumps, hooks, loader, next, recorder};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Mode {
    Exact = 1,
    Sampled,
    Off,
    /// Calls made meanwhile are passed on unrecorded.
    Starting,
}

impl Mode {
    pub fn of(session: &recorder::Session) -> Self {
        if session.settings.sample_period == 0 { Self::Exact } else { Self::Sampled }
    }
}

const UNSTARTED: u8 = 0;

static MODE: AtomicU8 = AtomicU8::new(UNSTARTED);
/// Whether every call must take its slow path, whatever the thread's countdown and the watch filter say.
static SEES_EVERY_CALL: AtomicBool = AtomicBool::new(true);

#[inline(always)]
pub fn sees_every_call() -> bool {
    // SAFETY: a byte is read whole. Unlike an atomic load, this folds into the comparison.
    unsafe { SEES_EVERY_CALL.as_ptr().cast::<u8>().read_volatile() != 0 }
}

/// Starts heft if need be. Afterwards the next functions are known.
#[inline(always)]
pub fn mode() -> Mode {
    match MODE.load(Acquire) {
        1 => Mode::Exact,
        2 => Mode::Sampled,
        3 => Mode::Off,
        _ if IS_ATTACHED => Mode::Off,
        _ => start(),
    }
}

#[inline(always)]
pub fn is_recording() -> bool {
    matches!(mode(), Mode::Exact | Mode::Sampled)
}

#[cold]
fn start() -> Mode {
    next::resolve();
    if MODE.compare_exchange(UNSTARTED, Mode::Starting as u8, Acquire, Relaxed).is_err() {
        return Mode::Starting;
    }
    loader::note_main_thread();
    next::hide_unneeded_hooks();
    if IS_STANDALONE {
        let mode = dumps::start();
        set(mode);
        return mode;
    }
    let mode = loader::is_glibcs().then(recorder::connect).flatten().map_or(Mode::Off, Mode::of);
    set(mode);
    if mode != Mode::Off {
        recorder::announce_process();
    }
    mode
}

pub fn set(mode: Mode) {
    SEES_EVERY_CALL.store(mode == Mode::Exact, Release);
    MODE.store(mode as u8, Release);
}

/// From now on the program runs unprofiled.
pub fn stop() {
    set(Mode::Off);
    if IS_ATTACHED {
        attached::next_generation();
    }
}

/// The library's constructor.
#[cfg_attr(not(shared_object), expect(dead_code))]
pub extern "C" fn on_load() {
    // Not part of `start`, which may run inside a `malloc` that holds the lock on the fork handlers.
    if recorder::is_connected() {
        hooks::lifecycle::watch_forks();
    } else if IS_STANDALONE {
        dumps::on_load();
    }
}

/// The library's destructor.
#[cfg_attr(not(shared_object), expect(dead_code))]
pub extern "C" fn on_unload() {
    if IS_STANDALONE { dumps::on_exit() } else { hooks::lifecycle::on_exit() }
}
