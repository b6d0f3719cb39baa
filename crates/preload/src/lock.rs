//! A mutex for which zeroes mean unlocked, so that a fork's wiping releases it.
//!
//! It knows its holder, so a thread that a signal handler takes out of heft can find its locks and release them.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{arch, sys};

const FREE: usize = 0;
/// Set beside the holder while another thread may be asleep.
const CONTENDED: usize = 1;
/// Most holders are done sooner than a thread could go to sleep.
const SPINS: usize = 40;

#[repr(C, align(64))]
pub struct Lock<T> {
    /// [`FREE`], or the holder's thread pointer. Its low half is the futex.
    state: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for Lock<T> {}

/// A value that can be put right after a change to it was abandoned at any instruction.
pub trait Repair {
    fn repair(&mut self);
}

/// A lock of any type, as a fork must hold them all.
pub trait Holdable: Sync {
    fn hold(&self);

    /// # Safety
    /// This thread must hold it.
    unsafe fn release(&self);

    /// Repairs the value and releases the lock, if this thread holds it.
    ///
    /// # Safety
    /// The code that took it must never run on.
    unsafe fn recover(&self);
}

impl<T: Send + Repair> Holdable for Lock<T> {
    #[inline(always)]
    fn hold(&self) {
        if !self.try_hold() {
            self.wait();
        }
    }

    #[inline(always)]
    unsafe fn release(&self) {
        if self.state.swap(FREE, Release) & CONTENDED != 0 {
            sys::futex_wake_one(self.futex());
        }
    }

    unsafe fn recover(&self) {
        if self.state.load(Relaxed) & !CONTENDED == arch::thread_pointer() {
            // SAFETY: this thread holds it, and the caller vouches that nothing else will use the value.
            sys::without_signals(|| unsafe { self.use_and_release(T::repair) });
        }
    }
}

impl<T: Send + Repair> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { state: AtomicUsize::new(FREE), value: UnsafeCell::new(value) }
    }

    fn futex(&self) -> &AtomicU32 {
        // SAFETY: both CPUs are little-endian, and only the kernel reads the word at this size.
        unsafe { AtomicU32::from_ptr(self.state.as_ptr().cast()) }
    }

    #[inline(always)]
    fn replace(&self, old: usize, new: usize) -> bool {
        self.state.compare_exchange(old, new, Acquire, Relaxed).is_ok()
    }

    #[inline(always)]
    fn try_hold(&self) -> bool {
        self.replace(FREE, arch::thread_pointer())
    }

    #[cold]
    fn wait(&self) {
        for _ in 0..SPINS {
            core::hint::spin_loop();
            if self.state.load(Relaxed) == FREE && self.try_hold() {
                return;
            }
        }
        while !self.replace(FREE, arch::thread_pointer() | CONTENDED) {
            let holder = self.state.load(Relaxed);
            if holder != FREE && self.replace(holder, holder | CONTENDED) {
                sys::futex_wait(self.futex(), (holder | CONTENDED) as u32);
            }
        }
    }

    /// # Safety
    /// This thread must have just taken the lock.
    #[inline(always)]
    unsafe fn use_and_release<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lock is held.
        unsafe {
            let result = work(&mut *self.value.get());
            self.release();
            result
        }
    }

    #[inline(always)]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.hold();
        // SAFETY: just taken.
        unsafe { self.use_and_release(work) }
    }

    #[inline(always)]
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        // SAFETY: just taken.
        self.try_hold().then(|| unsafe { self.use_and_release(work) })
    }
}
