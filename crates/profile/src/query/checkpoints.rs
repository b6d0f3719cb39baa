//! Folding old segments and batches into their totals, so that a recording can be kept within a size.

use heft_model::checkpoints;
pub use heft_model::checkpoints::Checkpoint;

use super::QueryError;
use crate::{FaultBatch, Profile};

/// What the first `count` segments come to. A checkpoint ends at each of their peaks, so that those are kept exactly.
pub fn fold_segments(profile: &Profile, count: usize) -> Result<Vec<Checkpoint>, QueryError> {
    Ok(checkpoints::fold_segments(profile, count)?)
}

/// What the first `count` batches come to.
pub fn fold_batches(profile: &Profile, count: usize) -> Result<Option<FaultBatch>, QueryError> {
    Ok(checkpoints::fold_batches(profile, count)?)
}
