//! Python's stacks, and putting their frames in their places among the native ones.

use std::io::Write;

use heft_model::{FrameId, StackId};
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use crate::tracker::stacks::{Prefix, StackTable};

/// A stack of Python's frames alone. Such stacks are not written to the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PythonStackId(pub u32);

impl PythonStackId {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Row {
    caller: PythonStackId,
    /// `None` if it only marks an entry.
    frame: Option<FrameId>,
    is_entry: bool,
}

enum Step {
    Frame(FrameId),
    /// The stack so far is what these two make.
    Remember((Prefix, PythonStackId)),
}

/// A stack with both kinds of frame, of which only the outer part is in the table so far.
pub struct Merged {
    base: StackId,
    /// The innermost first.
    steps: Vec<Step>,
}

#[derive(Default)]
pub struct PythonStacks {
    /// The first is that of the stack with the id 1.
    rows: Vec<Row>,
    ids: FxHashMap<Row, PythonStackId>,
    /// For native stacks that end in the evaluator. An import has hundreds of frames, of which only the last few are new.
    merged: FxHashMap<(Prefix, PythonStackId), StackId>,
    /// Empty. Each [`Merged`] borrows its capacity.
    steps: Vec<Step>,
}

impl PythonStacks {
    #[inline]
    pub fn extend(&mut self, caller: PythonStackId, frame: Option<FrameId>, is_entry: bool) -> PythonStackId {
        let row = Row { caller, frame, is_entry };
        if frame.is_none() && !is_entry {
            return caller;
        }
        *self.ids.entry(row).or_insert_with(|| {
            self.rows.push(row);
            PythonStackId(self.rows.len() as u32)
        })
    }

    fn row(&self, stack: PythonStackId) -> Option<Row> {
        self.rows.get((stack.0 as usize).checked_sub(1)?).copied()
    }

    /// Its frames, the innermost first.
    pub fn outwards(&self, stack: PythonStackId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(self.row(stack), |row| self.row(row.caller)).filter_map(|row| row.frame)
    }

    /// Puts the frames from each entry on inside a frame of the evaluator. [`Self::enter`] makes a stack of the result.
    ///
    /// They are paired from the inside, since a greenlet's frames begin afresh on top of its parent's native ones.
    pub fn merge(
        &mut self,
        native: impl Iterator<Item = Prefix>,
        mut python: PythonStackId,
        is_evaluator: impl Fn(FrameId) -> bool,
    ) -> Merged {
        let (mut base, mut steps, mut outermost_evaluator) = (StackId::ROOT, std::mem::take(&mut self.steps), 0);
        for prefix in native {
            let frame = match prefix {
                Prefix::InTable(_, frame) | Prefix::OfThread(_, frame) => frame,
                Prefix::Root(root) => {
                    // The evaluators of what is left were cut off, or else were not recognised.
                    let place = if root == StackId::TRUNCATED { steps.len() } else { outermost_evaluator };
                    steps.splice(place..place, self.outwards(python).map(Step::Frame));
                    base = root;
                    break;
                }
            };
            if python != PythonStackId::EMPTY && is_evaluator(frame) {
                if let Some(&merged) = self.merged.get(&(prefix, python)) {
                    base = merged;
                    break;
                }
                steps.push(Step::Remember((prefix, python)));
                while let Some(Row { caller, frame, is_entry }) = self.row(python) {
                    steps.extend(frame.map(Step::Frame));
                    python = caller;
                    if is_entry {
                        break;
                    }
                }
                outermost_evaluator = steps.len();
            }
            steps.push(Step::Frame(frame));
        }
        Merged { base, steps }
    }

    pub fn enter(&mut self, merged: Merged, table: &mut StackTable, writer: &mut Writer<impl Write>) -> StackId {
        let Merged { base: mut stack, mut steps } = merged;
        for step in steps.drain(..).rev() {
            match step {
                Step::Frame(frame) => stack = table.extend(stack, frame, writer),
                Step::Remember(key) => _ = self.merged.insert(key, stack),
            }
        }
        self.steps = steps;
        stack
    }
}

#[cfg(test)]
mod tests {
    use heft_model::{LibraryId, SiteId};

    use super::*;
    use crate::tracker::stacks::ThreadStack;
    use crate::tracker::testing::writer;

    /// A letter is a frame. `e` is the evaluator, digits are Python's, and `|` comes before each entry.
    fn merged(root: StackId, native: &str, python: &str) -> String {
        let (mut stacks, mut table, mut writer) = (PythonStacks::default(), StackTable::default(), writer());
        let frames = Vec::from_iter((0..128).map(|number| writer.add_frame(LibraryId::NONE, number)));
        let mut thread = ThreadStack::default();
        thread.restart(root);
        thread.change(0, native.bytes().map(|name| frames[name as usize]));
        let native = native.bytes().fold(root, |stack, name| table.extend(stack, frames[name as usize], &mut writer));
        let python = python.bytes().fold(PythonStackId::EMPTY, |stack, name| {
            stacks.extend(stack, (name != b'|').then(|| frames[name as usize]), name == b'|')
        });
        let is_evaluator = |frame| frame == frames[b'e' as usize];
        let [first, again] = [(); 2].map(|()| {
            let merged = stacks.merge(table.prefixes(native), python, is_evaluator);
            stacks.enter(merged, &mut table, &mut writer)
        });
        let of_thread = thread.site_with(python.0, |prefixes| {
            let merged = stacks.merge(prefixes, python, is_evaluator);
            SiteId(stacks.enter(merged, &mut table, &mut writer).0)
        });
        assert_eq!([again.0, of_thread.0], [first.0; 2]);
        let name = |frame| frames.iter().position(|&known| known == frame).unwrap() as u8 as char;
        Vec::from_iter(table.outwards(first).map(name)).into_iter().rev().collect()
    }

    #[test]
    fn python_frames_stand_inside_the_evaluators_that_run_them() {
        assert_eq!(merged(StackId::ROOT, "aebec", "|12|3"), "ae12be3c");
        assert_eq!(merged(StackId::ROOT, "aebec", "|12|"), "ae12bec");
        assert_eq!(merged(StackId::ROOT, "aebec", "|3"), "aebe3c", "a greenlet");
    }

    #[test]
    fn none_is_lost_when_evaluators_are_missing() {
        assert_eq!(merged(StackId::TRUNCATED, "bec", "|12|3"), "12be3c");
        assert_eq!(merged(StackId::ROOT, "axbec", "|12|3"), "axbe123c");
        assert_eq!(merged(StackId::ROOT, "axc", "|12"), "axc12");
    }
}
