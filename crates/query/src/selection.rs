//! Which processes, threads and times a question is about.

use std::time::Duration;

use heft_model::{Column, FaultKind, ProcessId, Profile, ThreadId};

use crate::QueryError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Moment {
    /// Each process's own end, or that of the selected time.
    #[default]
    End,
    /// When the sum over the selected, living processes is greatest.
    Peak,
    Time(Duration),
}

/// When a block must have been allocated: from the first time on, and before the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Born {
    pub from: Duration,
    /// `None` is the end of the recording.
    pub to: Option<Duration>,
}

/// Which events count. An empty list selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub at: Moment,
    /// For a level, this bounds the search for the peak; at any other moment it gives the change since.
    pub from: Option<Duration>,
    pub to: Option<Duration>,
    /// Subtracts the figures as they stood at this time.
    pub base: Option<Duration>,
    /// For heap blocks. It never moves a peak.
    pub born: Option<Born>,
    pub pids: Vec<u32>,
    pub tids: Vec<u32>,
    /// For faults.
    pub kinds: Vec<FaultKind>,
}

impl Selection {
    /// From when events count towards a sum.
    pub fn start(&self) -> Duration {
        self.from.max(self.base).unwrap_or_default()
    }

    /// The same times in another run, whose process and thread ids are different.
    pub fn for_base(&self) -> Self {
        Self { pids: Vec::new(), tids: Vec::new(), ..self.clone() }
    }

    /// The time whose level is subtracted, if any.
    pub fn level_base(&self) -> Option<Duration> {
        self.base.or(self.from.filter(|_| self.at != Moment::Peak))
    }

    /// The end of the selected time, unless that is the end of the recording.
    pub(crate) fn early_end(&self, profile: &Profile) -> Option<Duration> {
        self.to.filter(|&to| to < profile.run.duration)
    }

    /// Also checks the rest of the selection.
    pub(crate) fn threads(&self, profile: &Profile) -> Result<Column<ThreadId, bool>, QueryError> {
        if self.from.zip(self.to).is_some_and(|(from, to)| from > to) {
            return Err(QueryError::BackwardRange);
        }
        let (processes, tids) = (self.processes(profile)?, &self.tids);
        Ok(profile.threads.map(|thread| processes[thread.process] && (tids.is_empty() || tids.contains(&thread.tid))))
    }

    pub(crate) fn processes(&self, profile: &Profile) -> Result<Column<ProcessId, bool>, QueryError> {
        check_ids("pid", &self.pids, profile.processes.values().map(|process| process.pid).collect())?;
        check_ids("tid", &self.tids, profile.threads.values().map(|thread| thread.tid).collect())?;
        Ok(profile.processes.map(|process| self.pids.is_empty() || self.pids.contains(&process.pid)))
    }
}

fn check_ids(what: &'static str, wanted: &[u32], mut known: Vec<u32>) -> Result<(), QueryError> {
    known.sort_unstable();
    known.dedup();
    match wanted.iter().find(|id| known.binary_search(id).is_err()) {
        Some(&id) => Err(QueryError::NoSuchId { what, id, known }),
        None => Ok(()),
    }
}

pub(crate) fn nanoseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

/// The first millisecond that does not begin before `time`.
pub(crate) fn tick_after(time: Duration) -> u64 {
    u64::try_from(time.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX)
}

pub(crate) fn check_in_recording(profile: &Profile, time: Duration) -> Result<(), QueryError> {
    let duration = profile.run.duration;
    if tick_after(time) > duration.as_millis() as u64 + 1 {
        Err(QueryError::PastTheEnd { time, duration })
    } else if !time.is_zero() && time < profile.run.detail_from {
        Err(QueryError::Dropped(profile.run.detail_from))
    } else {
        Ok(())
    }
}
