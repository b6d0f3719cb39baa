//! A mutex for which zeroes mean unlocked, so that a fork's wiping releases it.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sys;

const FREE: u32 = 0;
const HELD: u32 = 1;
const CONTENDED: u32 = 2;
/// Most holders are done sooner than a thread could go to sleep.
const SPINS: usize = 40;

#[repr(C, align(64))]
pub struct Lock<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for Lock<T> {}

/// A lock of any type, as a fork must hold them all.
pub trait Holdable: Sync {
    fn hold(&self);

    /// # Safety
    /// This thread must hold it.
    unsafe fn release(&self);
}

impl<T: Send> Holdable for Lock<T> {
    #[inline(always)]
    fn hold(&self) {
        if !self.try_hold() {
            self.wait();
        }
    }

    #[inline(always)]
    unsafe fn release(&self) {
        if self.state.swap(FREE, Release) == CONTENDED {
            sys::futex_wake_one(&self.state);
        }
    }
}

impl<T: Send> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { state: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    fn try_hold(&self) -> bool {
        self.state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    #[cold]
    fn wait(&self) {
        for _ in 0..SPINS {
            core::hint::spin_loop();
            if self.state.load(Relaxed) == FREE && self.try_hold() {
                return;
            }
        }
        while self.state.swap(CONTENDED, Acquire) != FREE {
            sys::futex_wait(&self.state, CONTENDED);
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
