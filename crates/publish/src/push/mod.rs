//! Sending the heap to Pyroscope at intervals.
//!
//! `/ingest` takes each profile as it is. So each has what is live now, and what was allocated since the one before.

mod destination;
mod fit;
mod limits;
mod queue;

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use destination::{Destination, DestinationError, PushOptions};
use flate2::Compression;
use flate2::write::GzEncoder;
use heft_pprof::Message;
use heft_query::Metric;
use heft_query::export::Samples;

use self::queue::{Push, Queue};
use crate::source::{Error, to_pprof};
use crate::{Say, Source};

/// How long heft's own exit waits for the last profiles.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

const CUT_TO_FIT: &str = "note: the profile is over Pyroscope's default limits, so its lightest frames are pushed as \
    [omitted]; its totals are unchanged";

pub struct Pusher {
    /// Nothing is sent on these two. Dropping `stop` stops the worker, which drops its end of `done` when it has.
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
    making_warning: LastWarning,
    sending_warning: LastWarning,
    cutting_warning: LastWarning,
    say: Say,
}

/// The last warning about some work, so that a problem that lasts is reported once.
#[derive(Default)]
struct LastWarning(Option<String>);

impl LastWarning {
    fn report(&mut self, message: String, say: Say) {
        if self.0.as_ref() != Some(&message) {
            say(self.0.insert(message));
        }
    }

    /// Returns whether there was one.
    fn clear(&mut self) -> bool {
        self.0.take().is_some()
    }
}

fn to_message(samples: &Samples) -> heft_pprof::Profile {
    let mut message = Vec::new();
    let gzipped = to_pprof(samples, Metric::Live);
    io::copy(&mut flate2::read::GzDecoder::new(&gzipped[..]), &mut message).expect("heft has just written it");
    heft_pprof::Profile::decode(&message[..]).expect("heft has just written it")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory cannot fail")
}

impl Pusher {
    pub fn start(destination: Destination, source: Source, interval: Duration, say: Say) -> io::Result<Self> {
        let ((stop, stopped), (finishing, done)) = (channel(), channel());
        let (url, counts) = (destination.url.clone(), Arc::<Counts>::default());
        let (queue, until, making_warning, sending_warning, cutting_warning) = Default::default();
        let worker = Worker {
            source,
            destination,
            queue,
            until,
            counts: counts.clone(),
            making_warning,
            sending_warning,
            cutting_warning,
            say,
        };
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
        let is_late = done.recv_timeout(SHUTDOWN_TIMEOUT) == Err(RecvTimeoutError::Timeout);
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
            if Instant::now() >= next_attempt && !self.queue.is_empty() {
                self.send();
                next_attempt = Instant::now() + self.queue.pause();
            }
        }
        self.make();
        // A server that is down is not waited for, but one that takes profiles gets them at the pace that it allows.
        if self.queue.is_healthy() {
            sleep(next_attempt.saturating_duration_since(Instant::now()));
        }
        while self.send() && !self.queue.is_empty() {
            sleep(self.queue.pause());
        }
    }

    fn make(&mut self) {
        match self.next_push() {
            Ok(push) => {
                self.counts.made.fetch_add(1, Relaxed);
                self.queue.add(push);
            }
            Err(Error::NotYet) => {}
            Err(error) => self.making_warning.report(format!("warning: a profile is not pushed: {error}"), self.say),
        }
    }

    fn next_push(&mut self) -> Result<Push, Error> {
        let reading = self.source.read()?;
        if self.until >= reading.time {
            return Err(Error::NotYet);
        }
        let mut from = self.until;
        if !from.is_zero() && from < reading.detail_from() {
            from = reading.detail_from();
            let message = "warning: --max-size dropped allocations before they were pushed; raise it";
            self.making_warning.report(message.into(), self.say);
        }
        let mut profile = to_message(&reading.heap([Some(from), None], reading.time)?);
        if !fit::fits(&profile) {
            profile.comments.push(profile.strings.len() as i64);
            profile.strings.push(CUT_TO_FIT.into());
            profile = fit::cut_to_fit(profile);
            self.cutting_warning.report(CUT_TO_FIT.into(), self.say);
        }
        self.until = reading.time;
        let [from, until] = [from, self.until].map(|time| reading.date(time));
        let message = profile.encode_to_vec();
        Ok(Push { profile: gzip(&message), plain_bytes: message.len(), program: reading.name().into(), from, until })
    }

    /// Returns whether a profile was delivered.
    fn send(&mut self) -> bool {
        let Some(outcome) = self.queue.send_one(|push| self.destination.send(push)) else { return false };
        let url = &self.destination.url;
        if let Err(failure) = outcome {
            self.sending_warning.report(format!("warning: cannot push to {url}: {}", failure.reason), self.say);
            return false;
        }
        self.counts.delivered.fetch_add(1, Relaxed);
        if self.sending_warning.clear() {
            (self.say)(&format!("note: {url} takes profiles again"));
        }
        true
    }
}
