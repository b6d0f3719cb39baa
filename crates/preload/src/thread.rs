//! The few words that heft keeps in each thread's own storage, and telling threads apart.

use core::cell::{Cell, UnsafeCell};
use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, compiler_fence};

use crate::arch::{self, CallSite};
use crate::sampler::Sampler;
use crate::{next, seccomp, sys};

/// No allocator runs this far down the stack from its entry.
const MAX_ALLOCATOR_STACK: usize = 256 << 10;

const _: () = assert!(size_of::<Thread>() <= arch::THREAD_STORAGE_BYTES);

/// The thread pointer of the process's first thread, or 0 in a process that heft has attached to.
static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Starts as all zeroes. Signal handlers share it with the code they interrupt, hence the cells.
#[repr(C)]
pub struct Thread {
    pub sampler: Sampler,
    /// Where on the stack the allocator was entered, or 0.
    allocator_entry: Cell<usize>,
    /// The same, for a function that cuts pieces from a pool.
    pool_entry: Cell<usize>,
    /// Where on the stack the thread began to use heft's own state, or 0.
    heft_entry: Cell<usize>,
    /// The complement of the size that `operator new` was asked for, when the C++ runtime will round it up.
    pub unrounded_size: Cell<usize>,
    /// What the thread sends events to a recorder with, once it has sent one.
    pub context: Cell<Option<NonNull<()>>>,
    /// The process's epoch when `context` was last known to be current.
    pub epoch: Cell<u32>,
    /// The block last recorded, by which `operator new` knows whether a hook inside it did the work. Only the low half
    /// of the address is kept, since LeakSanitizer would take the whole for a reference to the block.
    pub last_block: Cell<u32>,
    library_state: UnsafeCell<[u64; 2]>,
}

/// What one library keeps for each thread, besides what the core keeps.
///
/// # Safety
/// Zeroes must be a valid value, and a library may have only one such type.
pub unsafe trait LibraryState: Sized {
    #[inline(always)]
    fn of(thread: &Thread) -> &Self {
        const { assert!(size_of::<Self>() <= size_of::<[u64; 2]>() && align_of::<Self>() <= align_of::<u64>()) };
        // SAFETY: the type fits, and the implementer vouches for the rest.
        unsafe { &*thread.library_state.get().cast() }
    }
}

/// How a thread leaves frames without returning from them.
#[derive(Clone, Copy)]
pub enum Departure {
    /// `longjmp`, between two stack pointers.
    Jump { from: usize, to: usize },
    /// Cancellation, `pthread_exit` or an exception is taking down the frame of a hook.
    Unwinding,
}

impl Departure {
    /// Whether the frame at this place on the stack is given up. A place of 0 is no frame.
    pub fn leaves(self, place: usize) -> bool {
        place != 0
            && match self {
                // A jump within a signal handler ends before it reaches the interrupted frame. The distances wrap, so
                // this holds too for a handler on an alternate stack that lies above the thread's own.
                Self::Jump { from, to } => to.wrapping_sub(from) > place.wrapping_sub(from),
                Self::Unwinding => true,
            }
    }
}

impl Thread {
    #[inline(always)]
    pub fn current() -> &'static Self {
        // SAFETY: zeroes are valid, the storage lasts as long as the thread, and the cells keep it from other threads.
        unsafe { &*arch::thread_storage().cast() }
    }

    /// Whether nothing has written here, as holds for storage that is really spare.
    pub fn is_untouched(&self) -> bool {
        // SAFETY: the storage has that many bytes, all initialised by the kernel or by glibc.
        (0..size_of::<Self>()).all(|at| unsafe { arch::thread_storage().add(at).read_volatile() } == 0)
    }

    /// Whether the allocator made this call, in the course of serving another.
    #[inline(always)]
    pub fn is_inside_allocator(&self, site: &CallSite) -> bool {
        (1..MAX_ALLOCATOR_STACK).contains(&self.allocator_entry.get().wrapping_sub(site.depth()))
            && next::allocator_may_nest()
    }

    /// Whether a call of the allocator has begun and not returned.
    #[inline(always)]
    pub fn is_in_allocator(&self) -> bool {
        self.allocator_entry.get() != 0
    }

    #[inline(always)]
    pub fn enter_allocator<R>(&self, site: &CallSite, call: impl FnOnce() -> R) -> R {
        // A sanitizer's allocator finds its callers by frame pointers.
        arch::keep_frame_pointer();
        self.allocator_entry.set(site.depth());
        let result = call();
        self.allocator_entry.set(0);
        result
    }

    /// Whether a pool made this call, in the course of serving another.
    pub fn is_inside_pool(&self, site: &CallSite) -> bool {
        (1..MAX_ALLOCATOR_STACK).contains(&self.pool_entry.get().wrapping_sub(site.depth()))
    }

    #[inline(always)]
    pub fn enter_pool<R>(&self, site: &CallSite, call: impl FnOnce() -> R) -> R {
        self.pool_entry.set(site.depth());
        let result = call();
        self.pool_entry.set(0);
        result
    }

    /// Begins to use heft's own state. Returns false in a signal handler that has interrupted another use.
    #[inline(always)]
    pub fn enter_heft(&self) -> bool {
        if self.is_inside_heft() {
            return false;
        }
        self.heft_entry.set(arch::stack_pointer());
        compiler_fence(SeqCst);
        true
    }

    #[inline(always)]
    pub fn leave_heft(&self) {
        compiler_fence(SeqCst);
        self.heft_entry.set(0);
    }

    #[inline(always)]
    pub fn is_inside_heft(&self) -> bool {
        self.heft_entry.get() != 0
    }

    pub fn is_in_hook(&self) -> bool {
        self.is_inside_heft() || self.is_in_allocator() || self.pool_entry.get() != 0
    }

    /// Forgets the calls that will never return. If one was using heft's own state, `recover` must put that right.
    pub fn leave_hook(&self, departure: Departure, recover: impl FnOnce()) {
        for entry in [&self.allocator_entry, &self.pool_entry] {
            if departure.leaves(entry.get()) {
                entry.set(0);
            }
        }
        if departure.leaves(self.heft_entry.get()) {
            recover();
            self.leave_heft();
        }
    }
}

/// The kernel's id for a thread, as glibc remembers it. Unlike `gettid`, it is the same in a `vfork` child.
///
/// # Safety
/// The thread must not have been joined.
pub unsafe fn tid_of(thread: libc::pthread_t) -> u32 {
    // Without libpthread, heft hears of no thread but the running one.
    let Some(clock_of) = next::THREAD_CLOCK.find() else { return sys::tid() };
    let mut clock = !0;
    // SAFETY: the caller vouches for the thread.
    unsafe { clock_of(thread, &mut clock) };
    // A thread's CPU clock is named by the complement of its id, above three bits of kind.
    !(clock >> 3) as u32
}

pub fn own_tid() -> u32 {
    // SAFETY: the thread is the running one.
    unsafe { tid_of(libc::pthread_self()) }
}

/// Where glibc keeps the running thread's id, which is `tid`. `None` for a glibc that keeps it elsewhere.
pub fn address_of_tid(tid: u32) -> Option<u64> {
    // SAFETY: a `pthread_t` is the address of glibc's structure for the thread, which is larger than that.
    unsafe {
        let address = libc::pthread_self() + arch::TID_OFFSET;
        (*(address as *const u32) == tid).then_some(address)
    }
}

/// For the handler that runs in a forked child.
pub fn note_fork() {
    // The child must not repeat its parent's choices.
    Thread::current().sampler.reset();
    if seccomp::is_confined() {
        sys::remember_pid(own_tid());
    }
}

/// For a library that starts before a second thread can.
pub fn note_main_thread() {
    MAIN_THREAD.store(arch::thread_pointer(), Relaxed);
}

/// Whether this thread runs on the stack that the kernel made. The copy of another thread in a forked child does not.
pub fn is_main_thread() -> bool {
    match MAIN_THREAD.load(Relaxed) {
        // Wrong for such a copy, whose stack is then only probed more often.
        0 => own_tid() == sys::pid(),
        main_thread => main_thread == arch::thread_pointer(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_jump_past_a_frame_leaves_it() {
        let (below, hook, caller, above) = (0x1000, 0x5000, 0x5100, 0x9000);
        for handler in [below, hook - 0x400, above] {
            assert!(Departure::Jump { from: handler, to: caller }.leaves(hook));
            assert!(!Departure::Jump { from: handler, to: handler + 0x100 }.leaves(hook));
        }
    }

    #[test]
    fn glibc_remembers_the_kernels_thread_id() {
        next::resolve([].into_iter());
        assert!(next::THREAD_CLOCK.find().is_some());
        std::thread::spawn(|| assert!(own_tid() == sys::tid() && address_of_tid(sys::tid()).is_some())).join().unwrap();
    }
}
