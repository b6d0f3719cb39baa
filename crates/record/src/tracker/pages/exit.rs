//! Reading a process's RSS and page tables while it waits at its exit.

use std::time::Duration;

use heft_model::RssSample;
use heft_procfs::maps::Region;

use super::page_tables::PageTables;
use super::reading::Reading;
use super::rss;
use super::schedule::{Budget, NOTABLE_RSS};
use crate::shared::{Timebase, thread_time};

pub struct ExitReading {
    pub(super) rss: RssSample,
    /// `None` if it gets no snapshot.
    pub(super) pages: Option<Reading>,
}

impl ExitReading {
    /// Reads RSS alone. `None` if the process has gone.
    pub fn begin(pid: u32, time: Duration) -> Option<Self> {
        Some(Self { rss: RssSample { time, rss: rss::read(&mut Default::default(), pid)? }, pages: None })
    }

    /// Whether reading its page tables may take a millisecond or more.
    pub fn is_slow(&self) -> bool {
        self.rss.rss.total() >= NOTABLE_RSS
    }

    pub fn with_pages(self, page_tables: Option<PageTables>, timebase: &Timebase) -> Self {
        Self { pages: page_tables.and_then(|page_tables| Reading::take(&page_tables, timebase)), ..self }
    }

    /// The mappings that had pages.
    pub fn regions(&self) -> Vec<Region> {
        self.pages.iter().flat_map(|reading| &reading.areas).map(|area| area.region.clone()).collect()
    }
}

/// Decides which exits get a snapshot. Those of small processes share a budget of time, so that a build is not slowed.
#[derive(Default)]
pub struct ExitReader {
    budget: Budget,
}

impl ExitReader {
    pub fn wants_snapshot(&self, reading: &ExitReading, is_command: bool) -> bool {
        is_command || reading.rss.rss.total() >= NOTABLE_RSS || self.budget.allowance(reading.rss.time).is_some()
    }

    pub fn charge(&mut self, now: Duration, read: impl FnOnce()) {
        let start = thread_time();
        read();
        self.budget.spend(thread_time() - start, now);
    }
}
