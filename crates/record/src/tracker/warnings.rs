//! The warnings whose figures are final only at the end of the recording.
//!
//! Until then they are written as provisional, so that a live reader has them, and so has a file that is cut short.

use std::sync::atomic::Ordering::Relaxed;

use heft_model::Scale;
use heft_trace::Fact;
use heft_wire::python::Python;

use super::Tracker;
use crate::caveats::Warning;

impl Tracker {
    fn warnings(&mut self, is_last: bool) -> Vec<Warning> {
        let (outcome, has_seen_records) = (&self.outcome, self.processes.has_seen_records());
        let [in_handlers, without_buffer] = outcome.lost();
        let counted = |count: u64, warning: fn(u64) -> Warning| (count > 0).then(|| warning(count));
        let expects_allocations = is_last && outcome.scale == Scale::Exact && has_seen_records;
        // A lost event explains one. Any more show that a patched allocator has a way out which is not patched.
        let misses_frees = self.patches.has_patched_allocator() && self.heap.unseen_frees() > outcome.all_lost();
        let wants_python = has_seen_records && Python::of(outcome.header.python.load(Relaxed)) != Python::Off;
        let others = [
            (wants_python && self.code.has_named_python_evaluator() && !self.python.has_heard_of_python())
                .then_some(Warning::PythonNotExported),
            (expects_allocations && !self.heap.has_allocations() && !self.pools.has_been_used)
                .then_some(Warning::NoAllocations),
            outcome.has_unseen_deep_binding.then_some(Warning::DeepBinding),
            counted(self.heap.unseen_frees(), if misses_frees { Warning::MissedFrees } else { Warning::UnseenFrees }),
            counted(outcome.unseen_piece_frees.saturating_sub(outcome.all_lost()), Warning::MissedPieceFrees),
            counted(in_handlers, Warning::LostInHandlers),
            counted(without_buffer, Warning::LostWithoutBuffer),
        ];
        let mut warnings = self.unseen.warnings(is_last);
        warnings.extend(others.into_iter().flatten());
        warnings.extend(outcome.header.blind_spots().map(Warning::BlindSpot));
        if is_last && outcome.records_heap && !has_seen_records {
            let reasons: Vec<String> = warnings.iter().map(Warning::to_string).collect();
            self.writer.add_fact(&Fact::NoHeap(reasons.join("; ")));
        }
        warnings.extend(counted(self.kernel.lost_records(), Warning::LostKernelRecords));
        warnings
    }

    fn set_provisional(&mut self, warnings: Vec<Warning>) {
        if warnings != self.outcome.provisional {
            self.writer.set_provisional_caveats(&Vec::from_iter(warnings.iter().map(Warning::caveat)));
            self.outcome.provisional = warnings;
        }
    }

    pub(super) fn write_warnings_so_far(&mut self) {
        let warnings = self.warnings(false);
        self.set_provisional(warnings);
    }

    pub(super) fn write_warnings(&mut self) {
        self.set_provisional(Vec::new());
        for warning in self.warnings(true) {
            warning.write(&mut self.writer);
        }
    }
}
