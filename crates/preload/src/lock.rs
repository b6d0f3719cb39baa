//! A mutex for which zeroes mean unlocked, so that a fork's wiping releases it.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sys;

const FREE: u32 = 0;
const HELD: u32 = 1;
const CONTENDED: u32 = 2;

pub struct Lock<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        if self.state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_err() {
            while self.state.swap(CONTENDED, Acquire) != FREE {
                sys::futex_wait(&self.state, CONTENDED);
            }
        }
        // SAFETY: this thread holds the lock.
        let result = work(unsafe { &mut *self.value.get() });
        if self.state.swap(FREE, Release) == CONTENDED {
            sys::futex_wake_one(&self.state);
        }
        result
    }
}
