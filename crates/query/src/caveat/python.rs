//! What to know about an answer for a Python program.

use heft_model::{FaultSource, Profile, python};

use super::unseen::{by_maker, heap_bound};
use super::{Cause, Caveat, Caveats, Unseen, Weight};
use crate::measure::measure;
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
