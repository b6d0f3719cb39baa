//! What most questions start with: a recording, and the part of it that is selected.

use std::ops::Range;
use std::time::Duration;

use heft_model::{FaultKind, Profile, Unit};
use heft_query::{Born, Query, SelectedFaults, Selection};
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::open_recordings::RecordingId;

/// Several screens of a table, and a bound on one answer.
pub const MAX_ROWS: usize = 1000;

/// A kind, under its name on the command line.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "String"))]
#[serde(try_from = "String", into = "&str")]
pub struct Kind(pub FaultKind);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(remote = "Unit", rename_all = "lowercase")]
#[cfg_attr(test, ts(rename = "Unit"))]
pub enum UnitName {
    Bytes,
    Count,
    Nanoseconds,
}

/// An empty list selects everything.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct Scope {
    pub recording: RecordingId,
    pub from: Option<u64>,
    pub to: Option<u64>,
    pub pids: Vec<u32>,
    pub tids: Vec<u32>,
    pub kinds: Vec<Kind>,
    /// Only the blocks that were allocated between these times.
    pub born: Option<(u64, u64)>,
}

/// The rows of a table that are on the screen.
#[derive(Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Rows {
    first: usize,
    count: usize,
}

/// Some of a table's rows.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Page<Row> {
    /// Of all rows.
    pub count: usize,
    pub first: usize,
    pub rows: Vec<Row>,
}

pub fn one_of<T: Copy>(values: &[T], name: fn(T) -> &'static str, text: &str) -> Result<T, String> {
    let names = || values.iter().map(|&value| name(value)).collect::<Vec<_>>().join(", ");
    values.iter().copied().find(|&value| name(value) == text).ok_or_else(|| format!("{text:?} is none of {}", names()))
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        one_of(&FaultKind::ALL, FaultKind::name, &text).map(Self)
    }
}

impl From<Kind> for &'static str {
    fn from(kind: Kind) -> Self {
        kind.0.name()
    }
}

impl Scope {
    pub fn kinds(&self) -> Vec<FaultKind> {
        self.kinds.iter().map(|kind| kind.0).collect()
    }

    pub fn selection(&self) -> Selection {
        let [from, to] = [self.from, self.to].map(|time| time.map(Duration::from_nanos));
        let (pids, tids) = (self.pids.clone(), self.tids.clone());
        let born =
            self.born.map(|(from, to)| Born { from: Duration::from_nanos(from), to: Some(Duration::from_nanos(to)) });
        Selection { from, to, born, pids, tids, kinds: self.kinds(), ..Selection::default() }
    }

    pub fn faults<'a>(&self, profile: &'a Profile) -> Result<SelectedFaults<'a>, Failure> {
        Ok(Query { selection: self.selection(), ..Query::default() }.faults(profile)?)
    }

    /// The selected time, or the whole recording.
    pub fn times(&self, profile: &Profile) -> Range<u64> {
        self.from.unwrap_or(0)..self.to.unwrap_or(profile.run.duration.as_nanos() as u64)
    }
}

impl Rows {
    pub fn range(self) -> Range<usize> {
        self.first..self.first.saturating_add(self.count.min(MAX_ROWS))
    }
}
