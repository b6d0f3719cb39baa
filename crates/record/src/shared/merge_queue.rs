//! A priority queue of the threads' buffers, by the stamp of each one's next record.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A buffer, and the first word of its next record, whose upper bits are the stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub head: u64,
    pub buffer: usize,
}

/// The head of a buffer that has no record left.
pub const NO_RECORD: u64 = u64::MAX;

/// The first entry is kept out of the heap, since one thread usually has many records in a row.
pub struct MergeQueue {
    first: Entry,
    rest: BinaryHeap<Reverse<Entry>>,
}

impl MergeQueue {
    pub fn new(entries: Vec<Entry>) -> Self {
        let mut rest: BinaryHeap<_> = entries.into_iter().map(Reverse).collect();
        Self { first: rest.pop().map_or(Entry { head: NO_RECORD, buffer: 0 }, |entry| entry.0), rest }
    }

    #[inline(always)]
    pub fn first(&self) -> Entry {
        self.first
    }

    /// The first buffer stays first while its records are no later than this.
    #[inline(always)]
    pub fn second_head(&self) -> u64 {
        self.rest.peek().map_or(NO_RECORD, |entry| entry.0.head)
    }

    /// The first buffer has moved on to this record.
    #[inline(always)]
    pub fn advance(&mut self, head: u64) {
        self.first.head = head;
        if let Some(mut second) = self.rest.peek_mut().filter(|second| second.0.head < head) {
            std::mem::swap(&mut second.0, &mut self.first);
        }
    }

    /// The greatest head of any record.
    pub fn latest(&self) -> Option<u64> {
        let heads = self.rest.iter().map(|entry| entry.0.head).chain([self.first.head]);
        heads.filter(|&head| head != NO_RECORD).max()
    }
}
