//! Requests: how a thread has the recorder look at something now, ahead of all the records that are still unread.
//!
//! Some records name what is about to vanish, such as a library's file or an exiting process's pages. The thread writes
//! such records after its cursor without publishing them, ends them with a [`Question`](crate::record::Kind::Question),
//! and posts a request. A thread of the recorder reads them there, gets hold of what they name, and answers. Only then
//! are they published, without the question, and merged in order like any others.

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::ThreadBuffer;

/// Set in [`ThreadBuffer::answers`] while a request is open. The other bits count, so that a late answer to an
/// abandoned request cannot pass for that of the next.
const OPEN: u32 = 1 << 31;

/// No process waits for a reading of a smaller peak than this, in bytes.
pub const LEAST_PEAK: u64 = 8 << 20;
/// A fall of one part in this many of RSS is large. It costs the process more than the reading that precedes it.
pub const LARGE_FALL_PARTS: u64 = 8;

/// The value of [`ThreadBuffer::answers`] until the request is answered.
pub type Ticket = u32;

impl ThreadBuffer {
    /// For the thread, once it has written the records.
    #[doc(hidden)]
    pub fn post_request(&self) -> Ticket {
        let ticket = self.answers.load(Relaxed).wrapping_add(1) | OPEN;
        self.answers.store(ticket, Release);
        ticket
    }

    /// For when the thread that posted it has died, been cancelled, or jumped out of its wait.
    #[doc(hidden)]
    pub fn withdraw_request(&self) {
        self.answers.fetch_and(!OPEN, Relaxed);
    }

    #[doc(hidden)]
    pub fn open_request(&self) -> Option<Ticket> {
        Some(self.answers.load(Acquire)).filter(|ticket| ticket & OPEN != 0)
    }

    /// Returns whether the request was still open, so that its thread is to be woken.
    #[doc(hidden)]
    pub fn answer_request(&self, ticket: Ticket) -> bool {
        self.answers.compare_exchange(ticket, ticket & !OPEN, AcqRel, Relaxed).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_answer_does_not_end_the_next_request() {
        // SAFETY: it is made of atomic numbers.
        let buffer: ThreadBuffer = unsafe { core::mem::zeroed() };
        let abandoned = buffer.post_request();
        buffer.withdraw_request();
        let next = buffer.post_request();
        assert!(!buffer.answer_request(abandoned) && buffer.open_request() == Some(next));
        assert!(buffer.answer_request(next) && buffer.open_request().is_none());
    }
}
