//! Python's stacks, and putting their frames in their places among the native ones.

use std::io::Write;

use heft_model::{FrameId, StackId};
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use crate::tracker::stacks::StackTable;

/// A stack of Python's frames alone. Such stacks are not written to the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PythonStackId(u32);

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
    Remember((StackId, PythonStackId)),
}

#[derive(Default)]
pub struct PythonStacks {
    /// The first is that of the stack with the id 1.
    rows: Vec<Row>,
    ids: FxHashMap<Row, PythonStackId>,
    /// For native stacks that end in the evaluator. An import has hundreds of frames, of which only the last few are new.
    merged: FxHashMap<(StackId, PythonStackId), StackId>,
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

    /// Puts the frames from each entry on inside a frame of the evaluator.
    ///
    /// They are paired from the inside, since a greenlet's frames begin afresh on top of its parent's native ones.
    pub fn merge(
        &mut self,
        (mut native, mut python): (StackId, PythonStackId),
        is_evaluator: impl Fn(FrameId) -> bool,
        table: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> StackId {
        // The innermost first.
        let (mut steps, mut outermost_evaluator) = (Vec::new(), 0);
        while python != PythonStackId::EMPTY {
            let Some(row) = table.row(native) else {
                // The evaluators of what is left were cut off, or else were not recognised.
                let place = if native == StackId::TRUNCATED { steps.len() } else { outermost_evaluator };
                steps.splice(place..place, self.outwards(python).map(Step::Frame));
                break;
            };
            if is_evaluator(row.frame) {
                if let Some(&merged) = self.merged.get(&(native, python)) {
                    native = merged;
                    break;
                }
                steps.push(Step::Remember((native, python)));
                while let Some(Row { caller, frame, is_entry }) = self.row(python) {
                    steps.extend(frame.map(Step::Frame));
                    python = caller;
                    if is_entry {
                        break;
                    }
                }
                outermost_evaluator = steps.len();
            }
            steps.push(Step::Frame(row.frame));
            native = row.caller;
        }
        for step in steps.into_iter().rev() {
            match step {
                Step::Frame(frame) => native = table.extend(native, frame, writer),
                Step::Remember(key) => _ = self.merged.insert(key, native),
            }
        }
        native
    }
}

#[cfg(test)]
mod tests {
    use heft_model::LibraryId;

    use super::*;
    use crate::tracker::testing::writer;

    /// A letter is a frame. `e` is the evaluator, digits are Python's, and `|` comes before each entry.
    fn merged(root: StackId, native: &str, python: &str) -> String {
        let (mut stacks, mut table, mut writer) = (PythonStacks::default(), StackTable::default(), writer());
        let frames = Vec::from_iter((0..128).map(|number| writer.add_frame(LibraryId::NONE, number)));
        let native = native.bytes().fold(root, |stack, name| table.extend(stack, frames[name as usize], &mut writer));
        let python = python.bytes().fold(PythonStackId::EMPTY, |stack, name| {
            stacks.extend(stack, (name != b'|').then(|| frames[name as usize]), name == b'|')
        });
        let is_evaluator = |frame| frame == frames[b'e' as usize];
        let [first, again] = [(); 2].map(|()| stacks.merge((native, python), is_evaluator, &mut table, &mut writer));
        assert_eq!(first, again);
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
