//! Finding the requests that threads have posted, and answering them. `heft_wire` describes the exchange.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use heft_wire::{BufferState, Region, ThreadBuffer};
use rustix::thread::futex;

use super::buffer_reader::BufferReader;
use super::decode::{ProcessKey, Record};

/// The thread waits until this is dropped.
pub struct Request {
    pub key: ProcessKey,
    /// As the process gives it.
    pub pid: u32,
    pub records: Vec<Record>,
    buffer: &'static ThreadBuffer,
    ticket: u32,
}

impl Drop for Request {
    fn drop(&mut self) {
        if self.buffer.answer_request(self.ticket) {
            _ = futex::wake(&self.buffer.answers, futex::Flags::empty(), 1);
        }
    }
}

pub struct Requests {
    region: Region<'static>,
    /// The ticket of each buffer's last request, which may be answered later by another thread.
    taken: Vec<u32>,
    /// The value of the futex before the last look.
    posted: u32,
}

impl Requests {
    pub fn new(region: Region<'static>) -> Self {
        Self { region, taken: Vec::new(), posted: 0 }
    }

    /// The requests that are new since the last call.
    pub fn take(&mut self) -> Vec<Request> {
        self.posted = self.region.header.requests_posted().load(Acquire);
        let (buffers, mut found) = (self.region.used_buffers(), Vec::new());
        self.taken.resize(buffers.len(), 0);
        for (buffer, taken) in buffers.iter().zip(&mut self.taken) {
            let Some(ticket) = buffer.open_request().filter(|ticket| ticket != taken) else { continue };
            *taken = ticket;
            let is_open = buffer.state.load(Acquire) == BufferState::Open as u32;
            // Records that make no sense are left to the merge, which stops the recording if they are published.
            let records = is_open.then(|| Record::read_request(BufferReader::of_request(self.region, buffer)));
            let (key, pid) = (ProcessKey(buffer.process.load(Relaxed)), buffer.pid.load(Relaxed));
            found.push(Request { key, pid, records: records.flatten().unwrap_or_default(), buffer, ticket });
        }
        found
    }

    /// Returns at once if a request has been posted since [`Self::take`].
    pub fn sleep(&self, limit: Duration) {
        let posted = self.region.header.requests_posted();
        _ = futex::wait(posted, futex::Flags::empty(), self.posted, limit.try_into().ok().as_ref());
    }

    /// Ends another thread's [`Self::sleep`].
    pub fn interrupt(region: Region<'_>) {
        region.header.requests_posted().fetch_add(1, Release);
        _ = futex::wake(region.header.requests_posted(), futex::Flags::empty(), 1);
    }
}

#[cfg(test)]
mod tests {
    use heft_wire::record::Kind;

    use super::super::testing::{Thread, region};
    use super::*;

    #[test]
    fn a_request_has_only_the_unpublished_records_and_is_answered_when_dropped() {
        let region = region();
        let mut requests = Requests::new(region);
        let mut thread = Thread::start(region, 7, 9);
        thread.write(Kind::Free, 1, &[64]);
        thread.stage(Kind::Exiting, 2, &[]);
        thread.stage(Kind::Question, 0, &[]);
        assert!(requests.take().is_empty());
        thread.buffer.post_request();
        let taken = requests.take();
        assert_eq!((taken[0].key, taken[0].pid, &taken[0].records[..]), (ProcessKey(7), 9, &[Record::Exiting][..]));
        assert!(requests.take().is_empty() && thread.buffer.open_request().is_some());
        drop(taken);
        assert!(thread.buffer.open_request().is_none());
    }

    #[test]
    fn a_request_without_an_end_is_answered_with_nothing_done() {
        let region = region();
        let mut thread = Thread::start(region, 7, 9);
        thread.stage(Kind::Exiting, 2, &[]);
        thread.buffer.post_request();
        assert!(Requests::new(region).take()[0].records.is_empty());
        assert!(thread.buffer.open_request().is_none());
    }
}
