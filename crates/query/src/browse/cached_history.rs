//! A history that keeps what it has decoded.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use heft_model::{Event, Fault, History, HistoryError, Holding, Profile, SnapshotPages, Total};

/// Enough for 60 million faults. What does not fit is decoded again for each question.
const CACHED_BYTES: usize = 2 << 30;

/// Heap events are not cached: they are many, and a query reads them only at its edges.
pub(super) struct CachedHistory {
    stored: Box<dyn History>,
    faults: Vec<OnceLock<Arc<Vec<Fault>>>>,
    totals: Vec<OnceLock<Option<Vec<Total>>>>,
    room: AtomicUsize,
}

impl CachedHistory {
    pub fn new(stored: Box<dyn History>, profile: &Profile) -> Self {
        Self {
            stored,
            faults: profile.fault_batches.iter().map(|_| OnceLock::new()).collect(),
            totals: profile.segments.iter().map(|_| OnceLock::new()).collect(),
            room: AtomicUsize::new(CACHED_BYTES),
        }
    }

    fn keep<T: Clone>(
        &self,
        slot: &OnceLock<T>,
        read: impl FnOnce() -> Result<T, HistoryError>,
        bytes: impl FnOnce(&T) -> usize,
    ) -> Result<T, HistoryError> {
        if let Some(kept) = slot.get() {
            return Ok(kept.clone());
        }
        let value = read()?;
        let bytes = bytes(&value);
        if self.room.load(Relaxed) >= bytes && slot.set(value.clone()).is_ok() {
            _ = self.room.fetch_update(Relaxed, Relaxed, |room| Some(room.saturating_sub(bytes)));
        }
        Ok(value)
    }
}

impl History for CachedHistory {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        self.stored.events(segment)
    }

    fn event_runs(&self, segment: usize, count: usize, visit: &mut dyn FnMut(&[Event])) -> Result<(), HistoryError> {
        self.stored.event_runs(segment, count, visit)
    }

    fn lifetimes(&self, segment: usize) -> Result<Vec<u32>, HistoryError> {
        self.stored.lifetimes(segment)
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        let bytes = |totals: &Option<Vec<Total>>| totals.as_deref().map_or(0, size_of_val);
        self.keep(&self.totals[segment], || self.stored.totals(segment), bytes)
    }

    fn pages(&self, snapshot: usize) -> Result<SnapshotPages, HistoryError> {
        self.stored.pages(snapshot)
    }

    fn holdings(&self, snapshot: usize) -> Result<Vec<Holding>, HistoryError> {
        self.stored.holdings(snapshot)
    }

    fn faults(&self, batch: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        self.keep(&self.faults[batch], || self.stored.faults(batch), |faults| size_of_val(&faults[..]))
    }
}
