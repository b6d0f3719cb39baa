//! Sharing work among the processors.

use std::sync::LazyLock;

use heft_model::HistoryError;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Passes over events are bound by memory, so more threads than this do not speed them up.
const MOST_THREADS: usize = 8;

/// `None` if a resource limit allows no more threads. The caller's thread then does all the work.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(processors.min(MOST_THREADS)).build().ok()
});

/// What `convert` makes of each of `items`, in their order.
pub(crate) fn map<I: Sync, T: Send>(items: &[I], convert: impl Fn(&I) -> T + Sync) -> Vec<T> {
    map_owned(items.iter().collect(), convert)
}

pub(crate) fn map_owned<I: Send, T: Send>(items: Vec<I>, convert: impl Fn(I) -> T + Sync) -> Vec<T> {
    match &*POOL {
        Some(pool) => pool.install(|| items.into_par_iter().map(&convert).collect()),
        None => items.into_iter().map(convert).collect(),
    }
}

/// As [`map`], for reading batches or segments by their index.
pub(crate) fn try_map<T: Send>(
    indices: &[usize],
    read: impl Fn(usize) -> Result<T, HistoryError> + Sync,
) -> Result<Vec<T>, HistoryError> {
    map(indices, |&index| read(index)).into_iter().collect()
}

/// Folds each of `indices` into one of a few states, in no particular order, and returns those states.
pub(crate) fn try_fold<S: Send>(
    indices: &[usize],
    start: impl Fn() -> S + Sync,
    step: impl Fn(&mut S, usize) -> Result<(), HistoryError> + Sync,
) -> Result<Vec<S>, HistoryError> {
    // A state may be large, so there is one for each thread. They take turns, since neighbours cost about the same.
    let threads = POOL.as_ref().map_or(1, ThreadPool::current_num_threads);
    try_map(&Vec::from_iter(0..threads.min(indices.len()).max(1)), |first| {
        let mut state = start();
        for &index in indices.iter().skip(first).step_by(threads) {
            step(&mut state, index)?;
        }
        Ok(state)
    })
}

/// Runs `elsewhere` on the pool while this thread runs `here`.
pub(crate) fn join<A: Send, B>(elsewhere: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    let Some(pool) = &*POOL else { return (elsewhere(), here()) };
    let mut first = None;
    let second = pool.in_place_scope(|scope| {
        scope.spawn(|_| first = Some(elsewhere()));
        here()
    });
    (first.expect("a scope waits for what it has spawned"), second)
}
