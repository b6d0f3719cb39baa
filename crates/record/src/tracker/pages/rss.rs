//! Reading each process's RSS as time goes by.

use std::io::Write;
use std::time::Duration;

use heft_model::{Rss, RssSample};
use heft_procfs::rss::{Counters, Reader};
use heft_trace::Writer;

use crate::shared::{Timebase, is_gone};
use crate::tracker::processes::Process;

/// Short enough to draw a run of a second, and long enough to cost little.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
/// A long recording has about this many samples for each doubling of its length.
const SAMPLES: u32 = 2000;
/// Reading takes at most one part in this many of the time, however many processes there are.
const TIME_SHARE: u32 = 100;
/// The kernel's report of an exit comes within this time, unless it was lost.
const EXIT_REPORT_TIME: Duration = Duration::from_secs(1);
/// A reading that seems to take longer was interrupted, and is tried again, so many times in all.
const LONGEST_READING: Duration = Duration::from_millis(1);
const TRIES: u32 = 3;

/// How long to wait before reading every process again, if that has just taken `cost`.
pub fn interval(now: Duration, cost: Duration) -> Duration {
    (now / SAMPLES).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL).max(cost * TIME_SHARE)
}

/// `None` for a process that has ended, and for a kernel thread.
pub fn read(reader: &mut Reader, pid: u32) -> Option<Rss> {
    reader.read(pid).map(of)
}

pub fn of(Counters { anonymous, file, shared, swap, highest, .. }: Counters) -> Rss {
    Rss { anonymous, file, shared, swap, highest }
}

/// A sample, and the time by which it had been read. If the recorder loses its CPU between the clock and the counts, the
/// sample would show what the process had much later.
fn timed(mut now: impl FnMut() -> Duration, mut read: impl FnMut() -> Option<Rss>) -> Option<(RssSample, Duration)> {
    let mut tries = 0;
    loop {
        let (time, rss, read_by) = (now(), read()?, now());
        tries += 1;
        if read_by.saturating_sub(time) <= LONGEST_READING || tries == TRIES {
            return Some((RssSample { time, rss }, read_by));
        }
    }
}

/// One process's samples.
#[derive(Default)]
pub struct RssSeries {
    reader: Reader,
    last: Option<RssSample>,
    gone_since: Option<Duration>,
}

impl RssSeries {
    /// Returns the sample, and the time by which it had been read.
    pub fn sample(
        &mut self,
        process: &mut Process,
        timebase: &Timebase,
        writer: &mut Writer<impl Write>,
    ) -> Option<(RssSample, Duration)> {
        let (sample, read_by) = timed(|| timebase.elapsed_now(), || read(&mut self.reader, process.pid))?;
        self.add(process, sample, writer);
        Some((sample, read_by))
    }

    /// Writes a sample if anything has changed.
    pub fn add(&mut self, process: &mut Process, mut sample: RssSample, writer: &mut Writer<impl Write>) {
        if self.last.is_some_and(|last| last.rss == sample.rss) {
            return;
        }
        // A reading from another thread can arrive after a later one, and the file has them in order.
        sample.time = self.last.map_or(sample.time, |last| last.time.max(sample.time));
        self.last = Some(sample);
        let id = process.id(writer);
        writer.add_rss(id, &sample);
        process.learn_command(writer);
    }

    /// For a process that gave no sample. Returns when it ended, if the kernel's report of that must have been lost.
    pub fn unreported_end(&mut self, pid: u32, now: Duration) -> Option<Duration> {
        let since = *is_gone(pid).then(|| self.gone_since.get_or_insert(now))?;
        (now > since + EXIT_REPORT_TIME).then_some(since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_that_was_interrupted_is_taken_again() {
        let mut times = [10, 40, 41, 41].map(Duration::from_millis).into_iter();
        let mut counts = [1, 2].map(|anonymous| Rss { anonymous, ..Rss::default() }).into_iter();
        let (sample, _) = timed(|| times.next().unwrap(), || counts.next()).unwrap();
        assert_eq!((sample.time.as_millis(), sample.rss.anonymous), (41, 2));
    }
}
