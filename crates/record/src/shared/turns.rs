//! Which lane has the earliest record.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A lane, and the first word of its next record, whose upper bits are the stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub head: u64,
    pub lane: usize,
}

/// The head of a lane that has no record left.
pub const NO_RECORD: u64 = u64::MAX;

pub struct Turns {
    first: Turn,
    rest: BinaryHeap<Reverse<Turn>>,
}

impl Turns {
    pub fn new(turns: Vec<Turn>) -> Self {
        let mut rest: BinaryHeap<_> = turns.into_iter().map(Reverse).collect();
        Self { first: rest.pop().map_or(Turn { head: NO_RECORD, lane: 0 }, |turn| turn.0), rest }
    }

    #[inline(always)]
    pub fn first(&self) -> Turn {
        self.first
    }

    /// The first lane keeps its turn up to this head.
    #[inline(always)]
    pub fn second_head(&self) -> u64 {
        self.rest.peek().map_or(NO_RECORD, |turn| turn.0.head)
    }

    /// The first lane has moved on to this record.
    #[inline(always)]
    pub fn advance(&mut self, head: u64) {
        self.first.head = head;
        if let Some(mut second) = self.rest.peek_mut().filter(|second| second.0.head < head) {
            std::mem::swap(&mut second.0, &mut self.first);
        }
    }

    /// The greatest head of any record.
    pub fn latest(&self) -> Option<u64> {
        let heads = self.rest.iter().map(|turn| turn.0.head).chain([self.first.head]);
        heads.filter(|&head| head != NO_RECORD).max()
    }
}
