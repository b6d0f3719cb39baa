//! Telling a death by the OOM killer from any other SIGKILL.
//!
//! The kernel's log needs privilege. Its count of kills does not, but says nothing of the victim, so only the timing
//! links the two.

use std::time::Duration;

const READING_INTERVAL: Duration = Duration::from_secs(1);

pub struct OomKills {
    /// The reading before the last, and the last. A victim takes a while to die, so the last may include it.
    counts: [Option<u64>; 2],
    last_reading: Duration,
}

fn count() -> Option<u64> {
    std::fs::read_to_string("/proc/vmstat").ok()?.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

impl OomKills {
    pub fn new() -> Self {
        Self { counts: [count(); 2], last_reading: Duration::ZERO }
    }

    /// To be called while the command lives.
    pub fn read(&mut self, now: Duration) {
        if now > self.last_reading + READING_INTERVAL {
            (self.counts, self.last_reading) = ([self.counts[1], count()], now);
        }
    }

    pub fn has_just_risen(&self) -> bool {
        self.counts[0].zip(count()).is_some_and(|(before, now)| now > before)
    }
}
