//! Which Python line is waiting for a thread that has no Python frames, such as one of polars' or DuckDB's.
//!
//! A call into an extension allocates before it hands its work over. So when every block is recorded, the line is that of
//! the one thread whose last block came from the same package, unless a look at its frames has shown that it moved on.
//! With sampling there are only the looks: the line is that of the one thread that is not idle, and has not moved.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use heft_model::{SiteId, ThreadId};

use super::stacks::PythonStackId;

/// What a thread with a Python state last allocated.
#[derive(Clone, Copy)]
pub struct LastBlock {
    pub stamp: u64,
    pub stack: PythonStackId,
    /// Only its native frames matter.
    pub site: SiteId,
}

pub struct PythonCaller {
    pub thread: ThreadId,
    pub state: u64,
    /// `None` once the thread has left that line.
    pub last: Cell<Option<LastBlock>>,
}

/// Every thread's frames, as they were read from outside.
pub struct Look {
    pub stamp: u64,
    pub threads: Vec<Sighting>,
}

pub struct Sighting {
    pub state: u64,
    /// `None` if it could not be read.
    pub stack: Option<PythonStackId>,
    pub is_idle: bool,
}

impl Look {
    fn busy_stacks(&self) -> impl Iterator<Item = Option<PythonStackId>> {
        self.threads.iter().filter(|thread| !thread.is_idle).map(|thread| thread.stack)
    }

    /// The stack of all the threads that are not idle.
    fn only_busy_stack(&self) -> Option<PythonStackId> {
        only(self.busy_stacks())?
    }

    fn has_among_several(&self, stack: PythonStackId) -> bool {
        self.only_busy_stack().is_none() && self.busy_stacks().any(|busy| busy == Some(stack))
    }
}

fn only<T: PartialEq>(mut all: impl Iterator<Item = T>) -> Option<T> {
    let first = all.next()?;
    all.all(|other| other == first).then_some(first)
}

/// Of one process.
#[derive(Default)]
pub struct Waiting {
    callers: Vec<Weak<PythonCaller>>,
    /// The looks that the records have yet to reach.
    ahead: VecDeque<Look>,
    passed: Option<Look>,
}

impl Waiting {
    /// It counts for as long as its thread holds on to it.
    pub fn add_caller(&mut self, thread: ThreadId, state: u64) -> Rc<PythonCaller> {
        let caller = Rc::new(PythonCaller { thread, state, last: Cell::new(None) });
        self.callers.retain(|caller| caller.strong_count() > 0);
        self.callers.push(Rc::downgrade(&caller));
        caller
    }

    fn callers(&self) -> impl Iterator<Item = Rc<PythonCaller>> {
        self.callers.iter().filter_map(Weak::upgrade)
    }

    pub fn is_caller(&self, thread: ThreadId) -> bool {
        self.callers().any(|caller| caller.thread == thread)
    }

    pub fn add_look(&mut self, look: Look) {
        self.ahead.push_back(look);
    }

    /// Takes in the looks up to a stamp, and returns whether there is a later one.
    pub fn advance(&mut self, stamp: u64) -> bool {
        while let Some(look) = self.ahead.pop_front_if(|look| look.stamp <= stamp) {
            for caller in self.callers() {
                let seen = look.threads.iter().find(|thread| thread.state == caller.state).map(|thread| thread.stack);
                let has_left = |last: &LastBlock| seen.is_none_or(|stack| stack.is_some_and(|now| now != last.stack));
                // A process that cannot be read shows no threads at all.
                if !look.threads.is_empty() {
                    caller.last.update(|last| last.filter(|last| last.stamp >= look.stamp || !has_left(last)));
                }
            }
            self.passed = Some(look);
        }
        !self.ahead.is_empty()
    }

    /// `is_related` says whether a site has frames of the worker's packages.
    pub fn by_last_blocks(&self, mut is_related: impl FnMut(SiteId) -> bool) -> Option<PythonStackId> {
        let blocks = self.callers().filter_map(|caller| caller.last.get());
        only(blocks.filter(|last| is_related(last.site)).map(|last| last.stack))
    }

    /// A look that comes within `soon` stamps of the event needs no earlier one to confirm it. But if its line was one
    /// of several before, another may have ended only since the event.
    pub fn by_looks(&self, stamp: u64, soon: u64) -> Option<PythonStackId> {
        let is_near = |look: &&Look| look.stamp.abs_diff(stamp) <= soon;
        match (self.passed.as_ref(), self.ahead.front()) {
            (before, Some(after)) if is_near(&after) => {
                after.only_busy_stack().filter(|&stack| before.is_none_or(|before| !before.has_among_several(stack)))
            }
            (Some(before), Some(after)) => only([before, after].map(Look::only_busy_stack).into_iter())?,
            (before, None) => before.filter(is_near)?.only_busy_stack(),
            (None, Some(_)) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use heft_model::FrameId;

    use super::super::stacks::PythonStacks;
    use super::*;

    fn lines() -> [PythonStackId; 2] {
        let mut stacks = PythonStacks::default();
        [0, 1].map(|frame| stacks.extend(PythonStackId::EMPTY, Some(FrameId(frame)), true))
    }

    fn look(stamp: u64, threads: &[(PythonStackId, bool)]) -> Look {
        let sighting = |(state, &(stack, is_idle))| Sighting { state, stack: Some(stack), is_idle };
        Look { stamp, threads: (0..).zip(threads).map(sighting).collect() }
    }

    #[test]
    fn two_lines_in_one_package_leave_it_open_until_one_is_seen_to_have_moved_on() {
        let (mut waiting, [one, other]) = (Waiting::default(), lines());
        let callers = [0, 1].map(|number| waiting.add_caller(ThreadId(number), number.into()));
        for (caller, stack) in callers.iter().zip([one, other]) {
            caller.last.set(Some(LastBlock { stamp: 10, stack, site: SiteId(caller.thread.0) }));
        }
        assert_eq!(waiting.by_last_blocks(|site| site == SiteId(1)), Some(other));
        waiting.add_look(look(20, &[(one, false), (one, false)]));
        assert!(waiting.advance(19));
        assert_eq!(waiting.by_last_blocks(|_| true), None);
        assert!(!waiting.advance(20));
        assert_eq!(waiting.by_last_blocks(|_| true), Some(one));
    }

    #[test]
    fn the_line_that_outlasts_another_does_not_get_its_last_blocks() {
        let (mut waiting, [one, other]) = (Waiting::default(), lines());
        waiting.add_look(look(100, &[(one, false), (other, false)]));
        waiting.add_look(look(200, &[(one, false)]));
        waiting.advance(195);
        assert_eq!(waiting.by_looks(195, 10), None);
    }

    #[test]
    fn a_late_look_counts_only_if_the_one_before_agrees() {
        let (mut waiting, [one, other]) = (Waiting::default(), lines());
        for (stamp, busy) in [(100, one), (200, one), (300, other)] {
            waiting.add_look(look(stamp, &[(busy, false), (other, true)]));
        }
        let found = [50, 95, 150, 250, 305, 400].map(|stamp| (waiting.advance(stamp), waiting.by_looks(stamp, 10)).1);
        assert_eq!(found, [None, Some(one), Some(one), None, Some(other), None]);
    }
}
