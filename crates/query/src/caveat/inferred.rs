//! How much of an answer rests on stacks that the recorder has put together.

use heft_model::{Column, FaultSource, INFERRED_CALLERS, Profile, python};

use super::{Cause, Caveats};
use crate::stacks::{FilteredStacks, Place, StepId};

/// The part of the figures whose stacks have a frame of this name, if that is at least 1%.
fn percent_under(marker: &str, profile: &Profile, stacks: &FilteredStacks) -> Option<u8> {
    let is_marker = profile.locations.map(|location| &*profile.names[location.function] == marker);
    is_marker.values().find(|&&is_marker| is_marker)?;
    let mut is_under: Column<StepId, bool> = Column::with_capacity(stacks.steps.len());
    for &(caller, place) in stacks.steps.values() {
        is_under.push(match place {
            Place::Location(at) => is_under[caller] || is_marker[at],
            Place::Marker(_) => false,
        });
    }
    let (mut under, mut all) = (0, 0);
    for &(_, step, amount) in &stacks.ends {
        let bytes = u128::from(amount.bytes.unsigned_abs());
        (under, all) = (under + if is_under[step] { bytes } else { 0 }, all + bytes);
    }
    (100 * under).checked_div(all).filter(|&percent| percent > 0).map(|percent| percent as u8)
}

impl Caveats {
    pub(crate) fn add_inferred_stacks(&mut self, profile: &Profile, stacks: &FilteredStacks, has_fault_stacks: bool) {
        if profile.python_library().is_some()
            && let Some(percent) = percent_under(python::INFERRED, profile, stacks)
        {
            self.note(Cause::PythonInferred { percent });
        }
        if has_fault_stacks
            && profile.run.tracing.is_some_and(|tracing| tracing.source == FaultSource::Perf)
            && let Some(percent) = percent_under(INFERRED_CALLERS, profile, stacks)
        {
            self.note(Cause::CallersInferred { percent });
        }
    }
}
