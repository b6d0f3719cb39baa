//! Profiles that wait to be sent, and when to try again.

use std::collections::VecDeque;
use std::time::Duration;

const MAX_PARCELS: usize = 16;
const MAX_BYTES: usize = 32 << 20;
const MAX_ATTEMPTS: u32 = 6;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Parcel {
    pub profile: Vec<u8>,
    pub program: String,
    /// Since the Unix epoch.
    pub from: Duration,
    pub until: Duration,
}

pub(super) struct Failure {
    pub reason: String,
    /// Whether the same request might succeed later.
    pub may_pass: bool,
}

#[derive(Default)]
pub(super) struct Queue {
    /// The oldest first, each with its attempts so far.
    parcels: VecDeque<(Parcel, u32)>,
    failures_in_a_row: u32,
}

impl Queue {
    /// The oldest make room.
    pub fn add(&mut self, parcel: Parcel) {
        self.parcels.push_back((parcel, 0));
        let bytes = |queue: &Self| queue.parcels.iter().map(|(parcel, _)| parcel.profile.len()).sum::<usize>();
        while self.parcels.len() > MAX_PARCELS || (self.parcels.len() > 1 && bytes(self) > MAX_BYTES) {
            self.parcels.pop_front();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parcels.is_empty()
    }

    /// Tries the oldest once. `None` if there is none.
    pub fn send_one(&mut self, send: impl FnOnce(&Parcel) -> Result<(), Failure>) -> Option<Result<(), Failure>> {
        let (parcel, attempts) = self.parcels.front_mut()?;
        let outcome = send(parcel);
        let may_pass = outcome.as_ref().is_err_and(|failure| failure.may_pass);
        *attempts += 1;
        if !may_pass || *attempts == MAX_ATTEMPTS {
            self.parcels.pop_front();
        }
        self.failures_in_a_row = if may_pass { self.failures_in_a_row.saturating_add(1) } else { 0 };
        Some(outcome)
    }

    /// How long to leave the server alone before the next attempt.
    pub fn pause(&self) -> Duration {
        match self.failures_in_a_row {
            0 => Duration::ZERO,
            failures => LONGEST_PAUSE.min(Duration::from_millis(500) * 2_u32.saturating_pow(failures)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_of(sizes: impl IntoIterator<Item = usize>) -> Queue {
        let (mut queue, from) = (Queue::default(), Duration::ZERO);
        for size in sizes {
            queue.add(Parcel { profile: vec![0; size], program: String::new(), from, until: from });
        }
        queue
    }

    #[test]
    fn the_oldest_profiles_make_room() {
        let sizes = |queue: Queue| queue.parcels.iter().map(|(parcel, _)| parcel.profile.len()).collect::<Vec<_>>();
        assert_eq!(sizes(queue_of(0..100)), (84..100).collect::<Vec<_>>());
        assert_eq!(sizes(queue_of([20 << 20, 1, 30 << 20])), [1, 30 << 20]);
    }

    #[test]
    fn retries_slow_down_and_end() {
        let pauses = |may_pass| {
            let (mut queue, mut pauses) = (queue_of([1, 2]), Vec::new());
            while queue.send_one(|_| Err(Failure { reason: String::new(), may_pass })).is_some() {
                pauses.push(queue.pause().as_secs());
            }
            pauses
        };
        assert_eq!(pauses(true), [1, 2, 4, 8, 16, 32, 60, 60, 60, 60, 60, 60]);
        assert_eq!(pauses(false), [0, 0]);
    }
}
