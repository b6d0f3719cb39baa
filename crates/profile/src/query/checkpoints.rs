//! Folding old segments and batches into their totals, so that a recording can be kept within a size.

use heft_model::checkpoints;

use super::QueryError;
use crate::{FaultBatch, Profile, Segment, Total};

/// A segment without events, and what the events that it replaces came to.
pub type Checkpoint = (Segment, Vec<Total>);

/// What the first `count` segments come to. A checkpoint ends at each of their peaks, so that those are kept exactly.
pub fn fold_segments(profile: &Profile, count: usize) -> Result<Vec<Checkpoint>, QueryError> {
    let mut checkpoints = checkpoints::Checkpoints::new(profile, count)?;
    while !checkpoints.are_fewest() {
        checkpoints.thin(profile);
    }
    Ok(checkpoints.all.into_iter().map(|checkpoint| (checkpoint.segment, checkpoint.totals)).collect())
}

/// What the first `count` batches come to.
pub fn fold_batches(profile: &Profile, count: usize) -> Result<Option<FaultBatch>, QueryError> {
    Ok(checkpoints::fold_batches(profile, count)?)
}
