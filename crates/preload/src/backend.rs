//! What the hooks need of a library: where their events go, and how it starts.

use crate::arch::CallSite;
use crate::mode::{self, Mode};
use crate::thread::{Departure, Thread};
use crate::unwinding::Unloading;

/// A change to the program's own mappings. Each range is a start and a length, in whole pages.
#[derive(Clone, Copy)]
pub enum Mapping {
    Map([u64; 2]),
    Unmap([u64; 2]),
    RemapBegin([u64; 2]),
    RemapEnd { old: [u64; 2], new: [u64; 2], old_stays: bool },
    RemapFailed,
}

/// One of the three libraries. The hooks are compiled for each, so no call goes through a pointer.
pub trait Backend {
    /// What the library remembers of a block while it is being resized.
    type Resizing;

    /// Called by hooks until the mode has been set. It must find the next functions.
    fn start() -> Mode;

    /// Whether the recording has changed since the thread's countdown to its next sample was drawn.
    fn is_countdown_stale(thread: &Thread) -> bool;

    /// Whether a block that is about to be allocated is to be recorded. It starts the library if need be.
    fn wants_block(thread: &Thread, size: usize) -> bool;

    /// A block that [`Self::wants_block`] chose is about to be returned to the program.
    fn allocated(thread: &Thread, block: usize, size: usize, site: &CallSite);

    /// A block, which may not have been recorded, is about to be released.
    fn freeing(thread: &Thread, block: usize);

    /// A block is about to get this size. If it was recorded, [`Self::resized`] or [`Self::resize_failed`] must follow.
    fn resizing(thread: &Thread, block: usize, size: usize) -> Option<Self::Resizing>;

    /// The old block has gone. `new` is the address and size of one to record in its place.
    fn resized(thread: &Thread, old: Self::Resizing, new: Option<(usize, usize)>, site: &CallSite);

    fn resize_failed(thread: &Thread, old: Self::Resizing, block: usize);

    fn mapping(change: Mapping, site: &CallSite);

    /// An allocator has mapped anonymous memory: a start and a length.
    fn allocator_mapped(_range: [u64; 2]) {}

    /// The program has made a shared mapping of a file or of System V memory.
    fn shared_mapping(_range: [u64; 2], _site: &CallSite) {}

    /// Up to so many bytes are about to leave RAM. The range is given if no [`Mapping`] will name it.
    fn releasing(_bytes: u64, _range: Option<[u64; 2]>) {}

    /// This range is about to be unmapped, whoever mapped it.
    fn unmapping(_range: [u64; 2]) {}

    /// Describes a call of `mmap` or one of its kin, for a library that logs them.
    fn log_mapping(_call: core::fmt::Arguments<'_>) {}

    /// The program is about to `dlopen` this path.
    fn opening_library(_path: &[u8]) {}

    /// The library that is about to be opened will look for `malloc` among its own dependencies first.
    fn opening_deep_bound_library();

    fn unloading(how: Unloading);

    fn thread_named(_tid: u32, _name: &[u8]) {}

    /// The thread will never finish its use of heft's state. It must release its locks, and mend what it was changing.
    fn recover(thread: &Thread);

    /// Whether [`Self::leave_session`] may have something to do.
    #[inline(always)]
    fn may_be_in_session(_: &Thread) -> bool {
        false
    }

    /// Undoes what the frames that are being left did to keep the library's memory mapped.
    fn leave_session(_: &Thread, _: Departure) {}

    /// The thread is about to install a seccomp filter, which may forbid any system call.
    fn before_seccomp_filter();

    fn after_seccomp_filter();

    /// Whether the library reads the time through libc, which on some machines makes a system call.
    fn reads_libc_clock() -> bool;

    /// From now on, reading the clock could kill the thread.
    fn clock_forbidden();

    /// Starts the library if need be. Afterwards the next functions are known.
    #[inline(always)]
    fn mode() -> Mode {
        mode::get_or(Self::start)
    }

    #[inline(always)]
    fn is_recording() -> bool {
        matches!(Self::mode(), Mode::Exact | Mode::Sampled)
    }
}
