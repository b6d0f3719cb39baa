//! Sending the heap to Pyroscope at intervals.
//!
//! `/ingest` takes each profile as it is. So each has what is live now, and what was allocated since the one before.

mod destination;
mod queue;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

pub use destination::{Destination, DestinationError, PushOptions};
use heft_profile::query::Metric;

use self::queue::{Parcel, Queue};
use crate::source::{Error, to_pprof};
use crate::{Say, Source};

/// How long heft's own exit waits for the last profiles.
const FAREWELL: Duration = Duration::from_secs(5);

pub struct Pusher {
    /// Nothing is sent on these: one end is dropped.
    stop: Sender<()>,
    done: Receiver<()>,
    counts: Arc<Counts>,
    url: String,
    say: Say,
}

#[derive(Default)]
struct Counts {
    made: AtomicUsize,
    delivered: AtomicUsize,
}

struct Worker {
    source: Source,
    destination: Destination,
    queue: Queue,
    /// Where the last profile ended.
    until: Duration,
    counts: Arc<Counts>,
    of_making: Complaint,
    of_sending: Complaint,
    say: Say,
}

/// The last thing said of some work, so that a lasting fault is said once.
#[derive(Default)]
struct Complaint(Option<String>);

impl Complaint {
    fn raise(&mut self, message: String, say: Say) {
        if self.0.as_ref() != Some(&message) {
            say(self.0.insert(message));
        }
    }

    /// Returns whether there was one.
    fn withdraw(&mut self) -> bool {
        self.0.take().is_some()
    }
}

impl Pusher {
    pub fn start(destination: Destination, source: Source, interval: Duration, say: Say) -> io::Result<Self> {
        let ((stop, stopped), (finishing, done)) = (channel(), channel());
        let (url, counts) = (destination.url.clone(), Arc::<Counts>::default());
        let (queue, until, of_making, of_sending) = Default::default();
        let worker = Worker { source, destination, queue, until, counts: counts.clone(), of_making, of_sending, say };
        crate::spawn("heft-push", move || {
            worker.run(interval, &stopped);
            drop(finishing);
        })?;
        Ok(Self { stop, done, counts, url, say })
    }

    /// Sends the end of a finished file, and says what did not arrive.
    pub fn finish(self) {
        let Self { stop, done, counts, url, say } = self;
        drop(stop);
        let is_late = done.recv_timeout(FAREWELL) == Err(RecvTimeoutError::Timeout);
        let (delivered, made) = (counts.delivered.load(Relaxed), counts.made.load(Relaxed));
        if is_late {
            say(&format!(
                "warning: gave up waiting for {url}, which has taken {delivered} profiles and lacks the last"
            ));
        } else if delivered < made {
            say(&format!("warning: {} of {made} profiles did not reach {url}", made - delivered));
        }
    }
}

impl Worker {
    fn run(mut self, interval: Duration, stopped: &Receiver<()>) {
        let (mut next_profile, mut next_attempt) = (Instant::now() + interval, Instant::now());
        loop {
            let wake = if self.queue.is_empty() { next_profile } else { next_profile.min(next_attempt) };
            if stopped.recv_timeout(wake.saturating_duration_since(Instant::now())) != Err(RecvTimeoutError::Timeout) {
                break;
            }
            if Instant::now() >= next_profile {
                self.make();
                next_profile = Instant::now() + interval;
            }
            if Instant::now() >= next_attempt {
                self.send();
                next_attempt = Instant::now() + self.queue.pause();
            }
        }
        self.make();
        while self.send() {}
    }

    fn make(&mut self) {
        match self.next_parcel() {
            Ok(parcel) => {
                self.counts.made.fetch_add(1, Relaxed);
                self.queue.add(parcel);
            }
            Err(Error::NotYet) => {}
            Err(error) => self.of_making.raise(format!("warning: a profile is not pushed: {error}"), self.say),
        }
    }

    fn next_parcel(&mut self) -> Result<Parcel, Error> {
        let reading = self.source.read()?;
        if self.until >= reading.time {
            return Err(Error::NotYet);
        }
        let mut from = self.until;
        if !from.is_zero() && from < reading.detail_from() {
            from = reading.detail_from();
            let message = "warning: --max-size dropped allocations before they were pushed; raise it";
            self.of_making.raise(message.into(), self.say);
        }
        let profile = to_pprof(&reading.heap([Some(from), None], reading.time)?, Metric::Live);
        self.until = reading.time;
        let [from, until] = [from, self.until].map(|time| reading.started() + time);
        Ok(Parcel { profile, program: reading.name().into(), from, until })
    }

    /// Returns whether a profile was delivered.
    fn send(&mut self) -> bool {
        let Some(outcome) = self.queue.send_one(|parcel| self.destination.send(parcel)) else { return false };
        let url = &self.destination.url;
        if let Err(failure) = outcome {
            self.of_sending.raise(format!("warning: cannot push to {url}: {}", failure.reason), self.say);
            return false;
        }
        self.counts.delivered.fetch_add(1, Relaxed);
        if self.of_sending.withdraw() {
            (self.say)(&format!("note: {url} takes profiles again"));
        }
        true
    }
}
