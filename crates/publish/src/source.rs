//! The heap as the recording's file has it now.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use heft_import::Input;
use heft_model::{Profile, Unit};
use heft_query::export::Samples;
use heft_query::{Metric, Moment, Query, QueryError, Selection};

/// The recorder writes its first flush well within this, so a file that is still unreadable then is broken.
const FIRST_FLUSH_TIMEOUT: Duration = Duration::from_secs(10);
/// The recorder flushes every second. If a file's date is further than this from the time of its last event, the
/// machine has been suspended or its clock has been set.
const MAX_CLOCK_DRIFT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// The file keeps an earlier recording until this one's first flush.
    pub not_before: SystemTime,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the recording has not been written yet")]
    NotYet,
    #[error(transparent)]
    Read(#[from] heft_import::Error),
    #[error(transparent)]
    Query(#[from] QueryError),
}

pub(crate) struct Reading {
    profile: Box<Profile>,
    /// All that happened before this is in the file.
    pub time: Duration,
    /// Where the recording's times count from, since the Unix epoch.
    origin: Duration,
}

impl Source {
    /// The file is opened by its path each time, because `--max-size` replaces it.
    pub(crate) fn read(&self) -> Result<Reading, Error> {
        let profile = match heft_import::open(&self.path) {
            Ok(Input::Recording(profile)) if SystemTime::UNIX_EPOCH + profile.run.started >= self.not_before => profile,
            Err(error) if self.not_before.elapsed().is_ok_and(|age| age > FIRST_FLUSH_TIMEOUT) => Err(error)?,
            _ => return Err(Error::NotYet),
        };
        // The last millisecond of a file that is still growing may have more events to come.
        let last_tick = Duration::from_millis(profile.run.duration.as_millis() as u64);
        let time = last_tick + Duration::from_millis(profile.run.ending.is_some().into());
        let written = self.path.metadata().and_then(|file| file.modified()).ok();
        let written = written.and_then(|date| date.duration_since(SystemTime::UNIX_EPOCH).ok());
        Ok(Reading { origin: origin(profile.run.started, time, written), profile, time })
    }
}

/// A recording's clock stops during a suspend and ignores changes of the date, while servers refuse a profile whose
/// date is far from their own.
fn origin(started: Duration, last_event: Duration, written: Option<Duration>) -> Duration {
    let by_the_file = written.and_then(|written| written.checked_sub(last_event));
    by_the_file.filter(|origin| origin.abs_diff(started) > MAX_CLOCK_DRIFT).unwrap_or(started)
}

impl Reading {
    /// What was allocated from `since[0]` to `until`, and how much more is live at `until` than at `since[1]`. `None`
    /// is the start of the recording.
    pub fn heap(&self, since: [Option<Duration>; 2], until: Duration) -> Result<Samples, Error> {
        let metrics = [Metric::Allocated, Metric::Live];
        // A level at a time leaves out the processes that have ended by then.
        let selection = |base| Selection { at: Moment::Time(until), to: Some(until), base, ..Selection::default() };
        let queries =
            [0, 1].map(|at| Query { metric: metrics[at], selection: selection(since[at]), ..Query::default() });
        let mut samples = Samples::new(metrics.into(), &self.profile, &queries[0].selection);
        for query in &queries {
            samples.add(&self.profile, query, false)?;
        }
        samples.caveats.excuse_missing_end();
        // As in Go, a profile is dated by when it was taken, and only a change has a duration.
        samples.started = self.date(until);
        samples.duration = since[0].map_or(Duration::ZERO, |from| until.saturating_sub(from));
        Ok(samples)
    }

    /// What `--max-size` has left starts here.
    pub fn detail_from(&self) -> Duration {
        self.profile.run.detail_from
    }

    /// A time of the recording, since the Unix epoch.
    pub fn date(&self, time: Duration) -> Duration {
        self.origin + time
    }

    pub fn program(&self) -> &str {
        self.profile.run.command.first().map_or("", String::as_str)
    }

    /// The program's file name, or for a recording of running processes the first one's.
    pub fn name(&self) -> &str {
        let first = self.profile.processes.values().next().map(|process| process.name());
        first.filter(|name| !name.starts_with('[')).unwrap_or(heft_model::file_name(self.program()))
    }
}

/// `shown` is the metric that readers show first.
pub(crate) fn to_pprof(samples: &Samples, shown: Metric) -> Vec<u8> {
    let mut bytes = Vec::new();
    heft_report::pprof::write(samples, shown, Unit::Bytes, &mut bytes).expect("writing to memory cannot fail");
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_follow_the_clock_after_a_suspend() {
        let seconds = Duration::from_secs;
        let origin = |written: u64| origin(seconds(10_000), seconds(500), Some(seconds(written))).as_secs();
        assert_eq!([10_501, 17_700, 3300].map(origin), [10_000, 17_200, 2800]);
    }
}
