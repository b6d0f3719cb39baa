//! Deciding when data that was slow to read has lain unused for long enough to be dropped.

use std::time::{Duration, Instant};

/// The time that has gone into reading and using some data, and when it was last used.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    spent: Duration,
    last: Option<Instant>,
}

impl Usage {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.add(start, Instant::now());
        result
    }

    fn add(&mut self, start: Instant, end: Instant) {
        (self.spent, self.last) = (self.spent + (end - start), Some(end));
    }

    /// Whether it has been unused for `factor` times as long as it has cost so far. Data that is needed again after all
    /// is thus kept longer each time, and reading it again never takes more than that share of the time.
    pub fn is_idle(&self, now: Instant, factor: u32) -> bool {
        self.last.is_none_or(|last| now.saturating_duration_since(last) >= self.spent.saturating_mul(factor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_that_is_needed_at_a_steady_pace_is_read_only_a_few_times() {
        let (start, cost, period) = (Instant::now(), Duration::from_millis(10), Duration::from_secs(1));
        let (mut usage, mut readings) = (Usage::default(), 0);
        for now in (0..1000).map(|count| start + period * count) {
            let is_dropped = usage.is_idle(now, 32);
            usage.add(now, if is_dropped { now + cost } else { now });
            readings += u32::from(is_dropped);
        }
        assert_eq!(readings, 4);
        assert!(usage.is_idle(start + period * 1001, 32));
    }
}
