//! The kernel's counts of a process's memory, over time.

use std::time::Duration;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rss {
    pub anonymous: u64,
    pub file: u64,
    pub shared: u64,
    /// Not in RAM, and so no part of the total.
    pub swap: u64,
    /// The highest total so far, also between readings.
    pub highest: u64,
}

impl Rss {
    pub fn total(&self) -> u64 {
        self.anonymous.saturating_add(self.file).saturating_add(self.shared)
    }
}

/// It holds until the process's next sample, or its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RssSample {
    pub time: Duration,
    pub rss: Rss,
}
