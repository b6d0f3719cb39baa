//! Telling a death by the OOM killer from any other SIGKILL.
//!
//! The kernel's log needs privilege. Its count of kills does not, but says nothing of the victim, so only the timing
//! links the two.

use std::time::Duration;

use heft_procfs::system::oom_kills;

/// A kill counts as the command's if it came within one to two of these before its end.
const READING_INTERVAL: Duration = Duration::from_secs(1);

pub struct OomKills {
    /// The reading before the last, and the last. A victim takes a while to die, so the last may include it.
    counts: [Option<u64>; 2],
    last_reading: Duration,
}

impl OomKills {
    pub fn new() -> Self {
        Self { counts: [oom_kills(); 2], last_reading: Duration::ZERO }
    }

    /// To be called while the command lives.
    pub fn read(&mut self, now: Duration) {
        if now > self.last_reading + READING_INTERVAL {
            (self.counts, self.last_reading) = ([self.counts[1], oom_kills()], now);
        }
    }

    pub fn has_just_risen(&self) -> bool {
        self.counts[0].zip(oom_kills()).is_some_and(|(before, now)| now > before)
    }
}
