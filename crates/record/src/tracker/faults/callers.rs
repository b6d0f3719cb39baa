//! Completing the stacks that perf events cut short.
//!
//! The kernel copies only the top of a stack. Its outer frames are mostly those of the thread's last allocation, whose
//! stack is whole, or of its last fault that was not cut. That is not certain, so such a stack starts with a marker.

use std::io::Write;

use heft_model::{FrameId, INFERRED_CALLERS, Id, SiteId, StackId, ThreadId};
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use crate::tracker::python::PythonTracker;
use crate::tracker::stacks::StackTable;

/// One return address may be that of a small function with many callers.
const LEAST_OVERLAP: usize = 2;

#[derive(Clone, Copy, Default)]
struct Thread {
    last_block: Option<SiteId>,
    last_whole_fault: Option<StackId>,
    /// The last stack that was looked at, the block that was the last then, and what came of the two.
    last: Option<(StackId, Option<SiteId>, Option<StackId>)>,
}

pub struct Callers {
    max_depth: usize,
    threads: Vec<Thread>,
    /// For whole stacks, their copies under the marker.
    marked: FxHashMap<StackId, StackId>,
}

/// Where `cut` starts in `whole`. Both have their outermost frames first. Of equal overlaps, the outermost counts.
fn start_of(cut: &[FrameId], whole: &[FrameId]) -> Option<usize> {
    let overlap = |start: usize| whole[start..].iter().zip(cut).take_while(|(one, other)| one == other).count();
    let (length, start) =
        (0..whole.len()).rev().map(|start| (overlap(start), start)).max_by_key(|&(length, _)| length)?;
    (length >= LEAST_OVERLAP).then_some(start)
}

/// Each longer prefix of a stack that ends in a native frame, with that frame, and whether the stack is whole.
fn prefixes(mut stack: StackId, table: &StackTable, python: &PythonTracker) -> (Vec<StackId>, Vec<FrameId>, bool) {
    let (mut ids, mut frames) = (Vec::new(), Vec::new());
    while let Some(row) = table.row(stack) {
        if !python.is_python_frame(row.frame) {
            ids.push(stack);
            frames.push(row.frame);
        }
        stack = row.caller;
    }
    ids.reverse();
    frames.reverse();
    (ids, frames, stack == StackId::ROOT)
}

impl Callers {
    pub fn new(max_depth: usize) -> Self {
        Self { max_depth, threads: Vec::new(), marked: FxHashMap::default() }
    }

    #[inline(always)]
    fn of(&mut self, thread: ThreadId) -> &mut Thread {
        if self.threads.len() <= thread.index() {
            self.threads.resize(thread.index() + 1, Thread::default());
        }
        &mut self.threads[thread.index()]
    }

    /// `site` has the block's native frames, and may have Python's among them.
    #[inline(always)]
    pub fn note_block(&mut self, thread: ThreadId, site: SiteId) {
        self.of(thread).last_block = Some(site);
    }

    pub fn note_whole_fault(&mut self, thread: ThreadId, stack: StackId) {
        self.of(thread).last_whole_fault = Some(stack);
    }

    /// For a fault's stack that is cut short.
    pub fn complete(
        &mut self,
        thread: ThreadId,
        stack: StackId,
        python: &PythonTracker,
        table: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> Option<StackId> {
        let Thread { last_block, last_whole_fault, last } = *self.of(thread);
        if let Some((.., completed)) = last.filter(|&(cut, block, _)| (cut, block) == (stack, last_block)) {
            return completed;
        }
        let (_, cut, _) = prefixes(stack, table, python);
        let known = [last_block.map(|site| writer.site(site).0.stack), last_whole_fault];
        let callers = known.into_iter().flatten().find_map(|known| {
            let (mut ids, frames, is_whole) = prefixes(known, table, python);
            ids.truncate(start_of(&cut, &frames).filter(|start| is_whole && start + cut.len() <= self.max_depth)?);
            Some((ids, frames))
        });
        let completed = callers.map(|(ids, frames)| {
            let done = ids.iter().rposition(|id| self.marked.contains_key(id)).map_or(0, |last| last + 1);
            let mut stack =
                ids[..done].last().map_or_else(|| table.marker(INFERRED_CALLERS, writer), |id| self.marked[id]);
            for (&id, &frame) in ids.iter().zip(&frames).skip(done) {
                stack = table.extend(stack, frame, writer);
                self.marked.insert(id, stack);
            }
            cut.iter().fold(stack, |stack, &frame| table.extend(stack, frame, writer))
        });
        self.of(thread).last = Some((stack, last_block, completed));
        completed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_stack_starts_where_it_overlaps_the_most() {
        let frames = |text: &str| Vec::from_iter(text.bytes().map(|byte| FrameId(byte.into())));
        let start = |cut: &str, whole: &str| start_of(&frames(cut), &frames(whole));
        assert_eq!([start("cdx", "abcde"), start("cx", "abcde"), start("bcdx", "abcbcde")], [Some(2), None, Some(3)]);
        assert_eq!(start("bbx", "abbbb"), Some(1));
    }
}
