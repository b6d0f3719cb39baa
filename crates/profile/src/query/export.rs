//! The figures that exported files need.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

pub use heft_query::export::{Gauge, Line, SampleFrame, Track};
pub use heft_query::{Flame, FlameBox};
use heft_query::{ToCurrent, export};

use super::browse::IndexedProfile;
use super::{Metric, Quality, Query, QueryError, SelectedFaults, Selection, Summary, Table};
use crate::{Amount, Column, FrameId, Library, LibraryId, Profile, SiteId};

/// All that a page about one recording shows.
pub struct Overview {
    pub summary: Summary,
    /// In nanoseconds.
    pub times: Range<u64>,
    pub tracks: Vec<Track>,
    pub tables: Vec<Table>,
    pub quality: Quality,
}

/// Every selected fault, and each process's memory.
pub struct Trace<'a> {
    pub profile: &'a Profile,
    pub faults: Option<SelectedFaults<'a>>,
    /// The function that the summary would charge.
    pub functions: Column<SiteId, &'a str>,
    /// By pid: the last name that it had, and its tracks.
    pub processes: BTreeMap<u32, (&'a str, Vec<Track>)>,
    pub quality: Quality,
}

/// It borrows nothing and its ids are its own, so several profiles can be added to it.
pub struct Samples {
    pub metrics: Vec<Metric>,
    pub libraries: Column<LibraryId, Library>,
    pub frames: Column<FrameId, SampleFrame>,
    /// The first word of the command.
    pub program: String,
    /// Since the Unix epoch, or zero if unknown.
    pub started: Duration,
    pub duration: Duration,
    pub quality: Quality,
    stacks: export::SampleStacks,
}

impl Query {
    /// The usual tables that have something to show, after the query's own if `is_asked_for`.
    pub fn overview(&self, indexed: &IndexedProfile, is_asked_for: bool) -> Result<Overview, QueryError> {
        let heft_analysis::Overview { summary, times, tracks, tables, caveats, .. } =
            heft_analysis::Overview::new(indexed, &self.current(), is_asked_for)?;
        let (summary, tables) = (Summary::released(summary), tables.into_iter().map(Table::released).collect());
        Ok(Overview { summary, times, tracks, tables, quality: Quality::released(&caveats) })
    }

    pub fn trace<'a>(&self, indexed: &'a IndexedProfile) -> Result<Trace<'a>, QueryError> {
        let export::Trace { profile, faults, functions, processes, caveats } = self.current().trace(indexed)?;
        let (faults, quality) = (faults.map(SelectedFaults::released), Quality::released(&caveats));
        Ok(Trace { profile, faults, functions, processes, quality })
    }

    /// The sum of `profiles` less that of `bases`, in the query's metric and every other that they all hold.
    pub fn samples(&self, profiles: &[&Profile], bases: &[&Profile]) -> Result<Samples, QueryError> {
        self.current().samples_among(&Metric::ALL.map(Into::into), profiles, bases).map(Samples::released)
    }
}

impl ToCurrent<heft_analysis::Overview> for Overview {
    fn to_current(&self) -> Cow<'_, heft_analysis::Overview> {
        Cow::Owned(heft_analysis::Overview {
            highlights: Vec::new(),
            trails: Vec::new(),
            summary: self.summary.to_current().into_owned(),
            times: self.times.clone(),
            tracks: self.tracks.clone(),
            tables: self.tables.iter().map(|table| table.to_current().into_owned()).collect(),
            caveats: self.quality.current(),
        })
    }
}

impl<'a> ToCurrent<export::Trace<'a>> for Trace<'a> {
    fn to_current(&self) -> Cow<'_, export::Trace<'a>> {
        Cow::Owned(export::Trace {
            profile: self.profile,
            faults: self.faults.as_ref().map(SelectedFaults::current),
            functions: self.functions.clone(),
            processes: self.processes.clone(),
            caveats: self.quality.current(),
        })
    }
}

impl ToCurrent<export::Samples> for Samples {
    fn to_current(&self) -> Cow<'_, export::Samples> {
        Cow::Owned(export::Samples {
            metrics: self.metrics.iter().map(|&metric| metric.into()).collect(),
            libraries: self.libraries.clone(),
            frames: self.frames.clone(),
            program: self.program.clone(),
            started: self.started,
            duration: self.duration,
            caveats: self.quality.current(),
            stacks: self.stacks.clone(),
        })
    }
}

impl Samples {
    /// Empty samples, dated by the selected stretch of a profile.
    pub fn new(metrics: Vec<Metric>, profile: &Profile, selection: &Selection) -> Self {
        Self::released(export::Samples::new(
            metrics.into_iter().map(Into::into).collect(),
            profile,
            &selection.current(),
        ))
    }

    fn released(current: export::Samples) -> Self {
        let export::Samples { metrics, libraries, frames, program, started, duration, caveats, stacks } = current;
        let (metrics, mut quality) =
            (metrics.into_iter().map(|metric| metric.stored()).collect(), Quality::released(&caveats));
        // After `add`, a sentence may be there both as earlier text and as a new caveat.
        for sentences in [&mut quality.warnings, &mut quality.notes] {
            let mut seen = std::collections::HashSet::new();
            sentences.retain(|sentence| seen.insert(sentence.clone()));
        }
        Self { metrics, libraries, frames, program, started, duration, quality, stacks }
    }

    /// Adds or subtracts the answer to a query, if its metric is one of [`Self::metrics`].
    pub fn add(&mut self, profile: &Profile, query: &Query, subtracts: bool) -> Result<(), QueryError> {
        let mut current = self.to_current().into_owned();
        current.add(profile, &query.current(), subtracts)?;
        *self = Self::released(current);
        Ok(())
    }

    /// Each stack, the innermost frame first, and its amounts in the order of [`Self::metrics`].
    pub fn rows(&self) -> impl Iterator<Item = (impl Iterator<Item = FrameId>, &[Amount])> {
        self.stacks.rows()
    }
}
