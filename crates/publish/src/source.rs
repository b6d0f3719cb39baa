//! The heap as the recording's file has it now.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use heft_import::Input;
use heft_profile::query::export::Samples;
use heft_profile::query::{Metric, Moment, QueryError, Selection, Unit};
use heft_profile::{Profile, Query};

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
}

impl Source {
    /// The file is opened by its path each time, because `--max-size` replaces it.
    pub(crate) fn read(&self) -> Result<Reading, Error> {
        let profile = match heft_import::open(&self.path) {
            Ok(Input::Recording(profile)) if SystemTime::UNIX_EPOCH + profile.run.started >= self.not_before => profile,
            Err(error) if self.not_before.elapsed().is_ok_and(|age| age > Duration::from_secs(10)) => Err(error)?,
            _ => return Err(Error::NotYet),
        };
        // The last millisecond of a file that is still growing may have more events to come.
        let last_tick = Duration::from_millis(profile.run.duration.as_millis() as u64);
        let time = last_tick + Duration::from_millis(profile.run.ending.is_some().into());
        Ok(Reading { profile, time })
    }
}

impl Reading {
    /// What was allocated since one time, and how much more is live than at another. `None` is the start.
    pub fn heap(&self, since: [Option<Duration>; 2], until: Duration) -> Result<Samples, Error> {
        let metrics = [Metric::Allocated, Metric::Live];
        // A level at a time leaves out the processes that have ended by then.
        let selection = |base| Selection { at: Moment::Time(until), to: Some(until), base, ..Selection::default() };
        let queries =
            [0, 1].map(|at| Query { metric: metrics[at], selection: selection(since[at]), ..Query::default() });
        let mut samples = Samples::new(metrics.into(), &self.profile, &queries[0].selection);
        queries.iter().try_for_each(|query| samples.add(&self.profile, query, false))?;
        samples.quality.excuse_missing_end();
        Ok(samples)
    }

    /// What `--max-size` has left starts here.
    pub fn detail_from(&self) -> Duration {
        self.profile.run.detail_from
    }

    /// Since the Unix epoch.
    pub fn started(&self) -> Duration {
        self.profile.run.started
    }

    pub fn program(&self) -> &str {
        self.profile.run.command.first().map_or("", String::as_str)
    }

    /// The program's file name, or for a recording of running processes the first one's.
    pub fn name(&self) -> &str {
        let first = self.profile.processes.values().next().map(|process| process.name());
        first.filter(|name| !name.starts_with('[')).unwrap_or(heft_profile::file_name(self.program()))
    }
}

/// `shown` is the metric that readers show first.
pub(crate) fn to_pprof(samples: &Samples, shown: Metric) -> Vec<u8> {
    let mut bytes = Vec::new();
    heft_report::pprof::write(samples, shown, Unit::Bytes, &mut bytes).expect("writing to memory cannot fail");
    bytes
}
