//! The few words that heft keeps in each thread's own storage.

use core::cell::Cell;
use core::num::NonZeroU8;
use core::ptr::NonNull;

use crate::arch::{self, CallSite};
use crate::recorder::Context;
use crate::sampler::Sampler;

/// No allocator runs this far down the stack from its entry.
const MAX_ALLOCATOR_STACK: usize = 256 << 10;

/// Starts as all zeroes. Signal handlers share it with the code they interrupt, hence the cells.
#[repr(C)]
pub struct Thread {
    pub sampler: Sampler,
    /// Where on the stack the allocator was entered, or 0.
    allocator_entry: Cell<usize>,
    /// The block last recorded, by which `operator new` knows whether a hook inside it did the work.
    pub last_block: Cell<usize>,
    /// The complement of the size that `operator new` was asked for, when the C++ runtime will round it up.
    pub unrounded_size: Cell<usize>,
    pub context: Cell<Option<NonNull<Context>>>,
    /// The process's epoch when `context` was last known to be current.
    pub epoch: Cell<u32>,
    /// Set while heft's own state is in use.
    pub is_recording: Cell<bool>,
    /// For dumps: it holds every lock for a fork.
    pub is_forking: Cell<bool>,
    /// For dumps: one more than `thread.prof.active`, once that has a value.
    pub is_sampling: Cell<Option<NonZeroU8>>,
    /// For dumps: one more than its number, once it has one. When attached: its id.
    pub serial: Cell<u32>,
    /// When attached: the recording that `sampler` and `context` belong to.
    pub generation: Cell<u32>,
}

impl Thread {
    #[inline(always)]
    pub fn current() -> &'static Self {
        // SAFETY: zeroes are valid, the storage lasts as long as the thread, and the cells keep it from other threads.
        unsafe { &*arch::thread_storage() }
    }

    /// Whether nothing has written here, as holds for storage that is really spare.
    pub fn is_untouched(&self) -> bool {
        // SAFETY: the storage has that many bytes, all initialised by the kernel or by glibc.
        (0..size_of::<Self>()).all(|at| unsafe { arch::thread_storage().cast::<u8>().add(at).read_volatile() } == 0)
    }

    /// Whether the allocator made this call, in the course of serving another.
    ///
    /// A place on the stack, unlike a flag, stops mattering when a signal handler jumps out of the allocator.
    #[inline(always)]
    pub fn is_inside_allocator(&self, site: &CallSite) -> bool {
        (1..MAX_ALLOCATOR_STACK).contains(&self.allocator_entry.get().wrapping_sub(site.depth()))
    }

    #[inline(always)]
    pub fn enter_allocator<R>(&self, site: &CallSite, call: impl FnOnce() -> R) -> R {
        self.allocator_entry.set(site.depth());
        let result = call();
        self.allocator_entry.set(0);
        result
    }
}
