//! What differs between the two libraries that send events to a recorder.

use core::sync::atomic::AtomicPtr;

use crate::mode::{self, Mode};
use crate::thread::{Departure, Thread};

/// Holds the function that the hook of `malloc_usable_size` jumps to. Between the samples of a sampled recording that is
/// the allocator's own, since some programs ask about every block.
pub trait UsableSizeEntry {
    fn usable_size_entry() -> &'static AtomicPtr<()>;
}

/// A library that has a recorder. It is a [`crate::backend::Backend`] too.
pub trait Client: UsableSizeEntry {
    /// Keeps the session mapped for as long as it lives.
    type SessionGuard;

    /// Whether the library is there from the start of the process. Only then may it hold the process up for the
    /// recorder, read its arguments, and follow the programs that it runs.
    const STARTS_WITH_PROCESS: bool;

    /// Called by hooks until the mode has been set.
    fn connect() -> Mode;

    /// `None` once the recorder has gone.
    fn enter_session(thread: &Thread) -> Option<Self::SessionGuard>;

    /// Whether the thread may have a guard.
    #[inline(always)]
    fn may_have_guard(_: &Thread) -> bool {
        false
    }

    /// Does the work of dropping the thread's guard, if that is among the frames which it is leaving.
    fn abandon_guard(_: &Thread, _: Departure) {}

    /// Whether the thread's countdown was drawn for an earlier recording.
    #[inline(always)]
    fn is_thread_stale(_: &Thread) -> bool {
        false
    }

    /// Drops what the thread keeps of an earlier recording.
    #[inline(always)]
    fn update_thread(_: &Thread) {}

    /// A thread is allocating, and there is no recorder.
    fn allocating_while_off(thread: &Thread);

    /// Makes the hooks see the calls of libraries loaded with `RTLD_DEEPBIND`. Returns false if that cannot be done.
    fn see_deep_bound_calls() -> bool;

    /// Starts the library if need be, and says whether it has a recorder.
    #[inline(always)]
    fn is_connected() -> bool {
        matches!(mode::get_or(Self::connect), Mode::Exact | Mode::Sampled)
    }
}
