//! The lock that `dlopen` and `dlclose` hold throughout. heft only ever tries it, and so cannot deadlock on it.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

use super::link_map::{LinkMap, rendezvous};
use crate::sys;

const MUTEX_WORDS: usize = size_of::<libc::pthread_mutex_t>() / size_of::<usize>();
const MAX_NAMESPACES: usize = 16;
const CONTENDED: u32 = 2;

/// The futex of `_dl_load_lock`.
#[derive(Clone, Copy)]
pub struct LoaderFutex(&'static AtomicU32);

/// While it is held, no object is being loaded, relocated or unloaded. glibc frees it in a forked child.
pub struct LoaderLock {
    futex: LoaderFutex,
    /// A handler that entered the loader meanwhile would wait for ever.
    signal_mask: u64,
}

impl LoaderLock {
    /// glibc does not export the lock, but has long kept it in `_rtld_global` after the number of namespaces, as the
    /// first of two recursive mutexes in a row.
    pub fn find() -> Option<LoaderFutex> {
        static FOUND: AtomicUsize = AtomicUsize::new(0);
        if FOUND.load(Relaxed) == 0 {
            // SAFETY: the search ends at the loader, which is one of start-up's objects.
            let state = unsafe { LinkMap::all() }.find_map(|map| map.symbol(c"_rtld_global"))?;
            // SAFETY: the symbol covers that many aligned bytes of the loader's data.
            let words: &[AtomicUsize] =
                unsafe { core::slice::from_raw_parts(state.address() as _, state.size() / size_of::<usize>()) };
            // After the futex, the count, the owner and the users come the kind and two unused links.
            let is_recursive = |mutex: &[AtomicUsize]| {
                mutex[2..].iter().map(|word| word.load(Relaxed)).eq([libc::PTHREAD_MUTEX_RECURSIVE as usize, 0, 0])
            };
            let found = words.windows(1 + 2 * MUTEX_WORDS).find(|words| {
                (1..=MAX_NAMESPACES).contains(&words[0].load(Relaxed))
                    && words[1..].chunks(MUTEX_WORDS).all(is_recursive)
            })?;
            FOUND.store(found[1].as_ptr() as usize, Relaxed);
        }
        // SAFETY: a mutex starts with its futex, and the loader's data is never unmapped.
        Some(LoaderFutex(unsafe { AtomicU32::from_ptr(FOUND.load(Relaxed) as *mut u32) }))
    }

    /// False in a child that was forked while another thread was in the loader. Its list may name an object that has
    /// been unmapped, and something else may lie there by now.
    pub fn is_list_consistent(&self) -> bool {
        rendezvous().state.load(Relaxed) == 0
    }

    /// Those that are mapped.
    pub fn objects(&self) -> impl Iterator<Item = &'static LinkMap> {
        // SAFETY: none is unloaded while the lock is held.
        unsafe { LinkMap::all() }.filter(|map| sys::is_readable(map.dynamic as u64))
    }
}

impl LoaderFutex {
    /// Fails also if this very thread is inside the loader.
    pub fn try_hold(self) -> Option<LoaderLock> {
        if self.0.load(Relaxed) != 0 {
            return None;
        }
        let signal_mask = sys::replace_signal_mask(u64::MAX);
        if self.0.compare_exchange(0, 1, Acquire, Relaxed).is_err() {
            sys::replace_signal_mask(signal_mask);
            return None;
        }
        Some(LoaderLock { futex: self, signal_mask })
    }
}

impl Drop for LoaderLock {
    fn drop(&mut self) {
        if self.futex.0.swap(0, Release) == CONTENDED {
            sys::futex_wake_private(self.futex.0);
        }
        sys::replace_signal_mask(self.signal_mask);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holding_it_makes_dlopen_wait() {
        let futex = LoaderLock::find().unwrap();
        let lock = core::iter::repeat_with(|| futex.try_hold()).flatten().next().unwrap();
        assert!(futex.try_hold().is_none());
        // SAFETY: the library is loaded already.
        let opener = std::thread::spawn(|| !unsafe { libc::dlopen(c"libc.so.6".as_ptr(), libc::RTLD_NOW) }.is_null());
        while futex.0.load(Relaxed) != CONTENDED {
            assert!(!opener.is_finished());
            std::thread::yield_now();
        }
        drop(lock);
        assert!(opener.join().unwrap());
    }
}
