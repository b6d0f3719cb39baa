//! Profiles that wait to be sent, and when to try again.

use std::collections::VecDeque;
use std::time::Duration;

use super::limits::BYTES_PER_SECOND;

/// Four minutes of profiles at the default interval, which outlasts a restart of the server.
const MAX_PUSHES: usize = 16;
/// The queue's memory counts towards a container's limit.
const MAX_BYTES: usize = 32 << 20;
/// So that a profile that the server always fails on does not hold up the later ones.
const MAX_ATTEMPTS: u32 = 6;
/// The pause before a retry doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Push {
    /// Gzipped.
    pub profile: Vec<u8>,
    /// Its size before that, which is what the server counts.
    pub plain_bytes: usize,
    pub program: String,
    /// Since the Unix epoch.
    pub from: Duration,
    pub until: Duration,
}

pub(super) struct Failure {
    pub reason: String,
    /// Whether the same request might succeed later.
    pub is_retryable: bool,
}

#[derive(Default)]
pub(super) struct Queue {
    /// The oldest first, each with its attempts so far.
    pushes: VecDeque<(Push, u32)>,
    failures_in_a_row: u32,
    /// The size of the last that was sent.
    last_bytes: usize,
}

impl Queue {
    /// If the queue is full, the oldest are dropped.
    pub fn add(&mut self, push: Push) {
        self.pushes.push_back((push, 0));
        let bytes = |queue: &Self| queue.pushes.iter().map(|(push, _)| push.profile.len()).sum::<usize>();
        while self.pushes.len() > MAX_PUSHES || (self.pushes.len() > 1 && bytes(self) > MAX_BYTES) {
            self.pushes.pop_front();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pushes.is_empty()
    }

    /// Whether the server answered the last attempt without asking for a retry.
    pub fn is_healthy(&self) -> bool {
        self.failures_in_a_row == 0
    }

    /// Tries the oldest once. `None` if there is none.
    pub fn send_one(&mut self, send: impl FnOnce(&Push) -> Result<(), Failure>) -> Option<Result<(), Failure>> {
        let (push, attempts) = self.pushes.front_mut()?;
        let outcome = send(push);
        let is_retryable = outcome.as_ref().is_err_and(|failure| failure.is_retryable);
        *attempts += 1;
        self.last_bytes = push.plain_bytes;
        if !is_retryable || *attempts == MAX_ATTEMPTS {
            self.pushes.pop_front();
        }
        self.failures_in_a_row = if is_retryable { self.failures_in_a_row.saturating_add(1) } else { 0 };
        Some(outcome)
    }

    /// How long to leave the server alone before the next attempt.
    pub fn pause(&self) -> Duration {
        match self.failures_in_a_row {
            // Profiles that have queued up would otherwise exceed the server's rate limit.
            0 => Duration::from_secs_f64(self.last_bytes as f64 / BYTES_PER_SECOND),
            failures => LONGEST_PAUSE.min(FIRST_PAUSE * 2_u32.saturating_pow(failures - 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_of(sizes: impl IntoIterator<Item = usize>) -> Queue {
        let (mut queue, from) = (Queue::default(), Duration::ZERO);
        for size in sizes {
            queue.add(Push { profile: vec![0; size], plain_bytes: size, program: String::new(), from, until: from });
        }
        queue
    }

    #[test]
    fn the_oldest_profiles_make_room() {
        let sizes = |queue: Queue| queue.pushes.iter().map(|(push, _)| push.profile.len()).collect::<Vec<_>>();
        assert_eq!(sizes(queue_of(0..100)), (84..100).collect::<Vec<_>>());
        assert_eq!(sizes(queue_of([20 << 20, 1, 30 << 20])), [1, 30 << 20]);
    }

    #[test]
    fn a_backlog_is_sent_within_the_rate_limit() {
        let mut queue = queue_of([1 << 20, 1]);
        assert!(queue.send_one(|_| Ok(())).is_some());
        assert_eq!(queue.pause(), Duration::from_millis(500));
    }

    #[test]
    fn retries_slow_down_and_end() {
        let pauses = |is_retryable| {
            let (mut queue, mut pauses) = (queue_of([1, 2]), Vec::new());
            while queue.send_one(|_| Err(Failure { reason: String::new(), is_retryable })).is_some() {
                pauses.push(queue.pause().as_secs());
            }
            pauses
        };
        assert_eq!(pauses(true), [1, 2, 4, 8, 16, 32, 60, 60, 60, 60, 60, 60]);
        assert_eq!(pauses(false), [0, 0]);
    }
}
