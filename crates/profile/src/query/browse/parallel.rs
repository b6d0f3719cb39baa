//! Sharing a pass over batches or segments among the processors.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::HistoryError;

/// Passes over faults are bound by memory, which more threads than this do not speed up.
const MOST_THREADS: usize = 8;

/// Folds each of `items` into one of a few states, in no particular order, and returns those states.
pub(super) fn fold<S: Send>(
    items: &[usize],
    start: impl Fn() -> S + Sync,
    step: impl Fn(&mut S, usize) -> Result<(), HistoryError> + Sync,
) -> Result<Vec<S>, HistoryError> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut state = start();
        while let Some(&item) = items.get(next.fetch_add(1, Relaxed)) {
            step(&mut state, item)?;
        }
        Ok(state)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(items.len());
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let own = work();
        let others = others.into_iter().map(|other| other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        others.chain([own]).collect()
    })
}

/// What `convert` makes of each of `items`, which are in ascending order.
pub(super) fn map<T: Send>(
    items: &[usize],
    convert: impl Fn(usize) -> Result<T, HistoryError> + Sync,
) -> Result<Vec<T>, HistoryError> {
    let shares = fold(items, Vec::new, |share, item| convert(item).map(|result| share.push((item, result))))?;
    let mut results: Vec<(usize, T)> = shares.into_iter().flatten().collect();
    results.sort_by_key(|&(item, _)| item);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
