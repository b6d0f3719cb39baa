//! Telling how far a query has come, by where in the recording it reads.

use std::sync::Arc;

use heft_model::{Event, Fault, History, HistoryError, Holding, Profile, SnapshotPages, Total};

use crate::terminal::progress;

struct WatchedHistory {
    stored: Box<dyn History>,
    segments: u64,
    batches: u64,
}

pub fn watch(profile: &mut Profile) {
    let (segments, batches) = (profile.segments.len() as u64, profile.fault_batches.len() as u64);
    profile.replace_history(|stored, _| Box::new(WatchedHistory { stored, segments, batches }));
}

/// Every method that reads must be passed on, or its default would hide what is stored.
impl History for WatchedHistory {
    fn events(&self, segment: usize) -> Result<Vec<Event>, HistoryError> {
        progress::reach(segment as u64, self.segments);
        self.stored.events(segment)
    }

    fn event_runs(&self, segment: usize, count: usize, visit: &mut dyn FnMut(&[Event])) -> Result<(), HistoryError> {
        progress::reach(segment as u64, self.segments);
        self.stored.event_runs(segment, count, visit)
    }

    fn lifetimes(&self, segment: usize) -> Result<Vec<u32>, HistoryError> {
        self.stored.lifetimes(segment)
    }

    fn totals(&self, segment: usize) -> Result<Option<Vec<Total>>, HistoryError> {
        progress::reach(segment as u64, self.segments);
        self.stored.totals(segment)
    }

    fn faults(&self, batch: usize) -> Result<Arc<Vec<Fault>>, HistoryError> {
        progress::reach(batch as u64, self.batches);
        self.stored.faults(batch)
    }

    fn pages(&self, snapshot: usize) -> Result<SnapshotPages, HistoryError> {
        self.stored.pages(snapshot)
    }

    fn holdings(&self, snapshot: usize) -> Result<Vec<Holding>, HistoryError> {
        self.stored.holdings(snapshot)
    }
}
