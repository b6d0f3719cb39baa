//! What to know about an answer for a Python program.

use heft_model::{Column, FaultSource, Profile, python};

use super::unseen::{by_maker, heap_bound};
use super::{Cause, Caveat, Caveats, Unseen, Weight};
use crate::measure::measure;
use crate::stacks::{FilteredStacks, Place, StepId};
use crate::{Metric, Moment, Query, QueryError, Selection};

/// An interpreter starts with less than this in its arenas.
const LEAST_ARENA_BYTES: u64 = 8 << 20;
/// They matter from one part in this many of the heap.
const ARENA_PARTS: u64 = 10;

/// Says so if much memory is in pymalloc's arenas, whose objects no hook has seen.
pub(crate) fn python_arenas(profile: &Profile, selection: &Selection) -> Result<Option<Caveat>, QueryError> {
    if profile.python_library().is_none() {
        return Ok(None);
    }
    let heap = heap_bound(profile, &selection.processes(profile)?);
    let selection =
        Selection { at: Moment::Peak, to: selection.to, pids: selection.pids.clone(), ..Selection::default() };
    let mapped = measure(profile, &Query { metric: Metric::Mapped, selection, ..Query::default() })?.by_site;
    let mapped = mapped.iter().filter(|(_, amount)| amount.bytes > 0).map(|(site, amount)| (site, amount.bytes as u64));
    let is_pythons = |maker: &Unseen| matches!(maker, Unseen::Runtime(name) if python::is_interpreter(name));
    let bytes: u64 = by_maker(profile, mapped).iter().filter(|(maker, _)| is_pythons(maker)).map(|(_, it)| it).sum();
    let caveat = Caveat { cause: Cause::PythonArenas { bytes }, weight: Weight::Note, is_in_answer: false };
    Ok((bytes >= LEAST_ARENA_BYTES.max(heap / ARENA_PARTS)).then_some(caveat))
}

impl Caveats {
    /// Says so if any of the stacks has been put under the line that was waiting for its thread.
    pub(crate) fn add_inferred_lines(&mut self, profile: &Profile, stacks: &FilteredStacks) {
        let Some(library) = profile.python_library() else { return };
        let mut is_inferred: Column<StepId, bool> = Column::with_capacity(stacks.steps.len());
        for &(caller, place) in stacks.steps.values() {
            let Place::Location(at) = place else {
                is_inferred.push(false);
                continue;
            };
            let location = profile.locations[at];
            let is_marker = location.library == library && &*profile.names[location.function] == python::INFERRED;
            is_inferred.push(is_marker || is_inferred[caller]);
        }
        let (mut inferred, mut all) = (0, 0);
        for &(_, step, amount) in &stacks.ends {
            all += u128::from(amount.bytes.unsigned_abs());
            inferred += if is_inferred[step] { u128::from(amount.bytes.unsigned_abs()) } else { 0 };
        }
        if let Some(percent @ 1..) = (100 * inferred).checked_div(all) {
            self.note(Cause::PythonInferred { percent: percent as u8 });
        }
    }

    /// Only eBPF can read Python's frames at a fault, and only once heft's library has found them.
    pub(super) fn add_python_faults(&mut self, profile: &Profile, source: FaultSource) {
        let has_heap = profile.run.why_no_heap.is_none();
        let lacks_frames = match has_heap {
            true => source == FaultSource::Perf && profile.python_library().is_some(),
            false => profile.libraries.values().any(|library| python::is_interpreter(&library.path)),
        };
        if lacks_frames {
            self.note(Cause::FaultsWithoutPython { has_heap });
        }
    }
}
