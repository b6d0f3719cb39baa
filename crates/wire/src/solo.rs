//! Letting the only busy thread of a recording read the clock for one event in eight.
//!
//! The clock is half of a hook's time, and stamps serve first of all to order one thread's records among others. So
//! while there are no others, and no faults are traced, the recorder names the thread as solo. Any other thread ends
//! that before its own event can have an effect, so the order stays exact.
//!
//! The time does not: a repeated stamp is early by however long the thread has paused. The recorder therefore renews
//! the grant about every millisecond, which makes the thread read the clock, and a thread repeats stamps only after
//! a long run without a pause.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// How many events may take the stamp of the one before them.
const REPEATS: u32 = 7;
/// In stamps: one to three microseconds. More time between two readings is a pause.
const PAUSE: u64 = 1 << 10;
/// This many readings in a row must have had no pause. So fewer than one event in a hundred can be stamped across one.
const LEAST_RUN: u32 = 768;
const NOBODY: u64 = 0;

/// A count of renewals, above the solo thread's number. All zeroes is none.
#[repr(C, align(64))]
pub struct Solo(AtomicU64);

/// One thread's last reading of the clock.
#[derive(Default)]
pub struct LastStamp {
    stamp: u64,
    /// What [`Solo`] held then.
    grant: u64,
    run: u32,
    repeats_left: u32,
}

impl Solo {
    /// For the recorder. `buffer` is an index among the region's, and `renewal` differs from call to call.
    pub fn grant(&self, buffer: Option<usize>, renewal: u32) {
        let grant = buffer.map_or(NOBODY, |buffer| u64::from(renewal) << 32 | (buffer as u64 + 1));
        // A store would take the cache line away from every program.
        if self.0.load(Relaxed) != grant {
            self.0.store(grant, Relaxed);
        }
    }
}

impl LastStamp {
    /// The last stamp, if the next event may have it too.
    #[inline(always)]
    pub fn repeat(&mut self, solo: &Solo) -> Option<u64> {
        self.repeats_left = self.repeats_left.checked_sub(1).filter(|_| solo.0.load(Relaxed) == self.grant)?;
        Some(self.stamp)
    }

    /// A new stamp for the thread that has this buffer. `fenced` must wait for earlier loads, and `read` need not.
    #[inline(always)]
    pub fn renew(&mut self, solo: &Solo, buffer: u32, read: impl FnOnce() -> u64, fenced: impl FnOnce() -> u64) -> u64 {
        let mut stamp = read();
        let grant = solo.0.load(Relaxed);
        if grant == NOBODY {
            self.repeats_left = 0;
        } else if grant as u32 != buffer + 1 {
            solo.0.store(NOBODY, Relaxed);
        } else {
            if grant != self.grant {
                // This one is later than the stamps of all threads that missed the grant.
                stamp = fenced();
            }
            self.run = if stamp.wrapping_sub(self.stamp) < PAUSE { LEAST_RUN.min(self.run + 1) } else { 0 };
            (self.stamp, self.grant) = (stamp, grant);
            self.repeats_left = if self.run == LEAST_RUN { REPEATS } else { 0 };
        }
        stamp
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stamp(last: &mut LastStamp, solo: &Solo, buffer: usize, now: u64) -> u64 {
        last.repeat(solo).unwrap_or_else(|| last.renew(solo, buffer as u32, || now, || now))
    }

    #[test]
    fn a_solo_thread_without_pauses_reads_the_clock_for_one_event_in_eight() {
        let (solo, mut last) = (Solo(AtomicU64::new(0)), LastStamp::default());
        let mut readings = |times: core::ops::Range<u64>, step: u64| {
            times.filter(|&time| stamp(&mut last, &solo, 3, time * step) == time * step).count()
        };
        assert_eq!(readings(1..2001, 10), 2000);
        solo.grant(Some(3), 1);
        readings(2001..4001, 10);
        assert_eq!(readings(4001..12_001, 10), 1000);
        assert!(readings(12_001..14_001, PAUSE) >= 2000 - REPEATS as usize);
    }

    proptest! {
        /// Each step is a burst of one thread's events, or for no events a grant to it. A pause may come first.
        #[test]
        fn stamps_keep_the_order_between_threads_and_are_never_from_before_the_last_grant(
            steps in prop::collection::vec((0..2_usize, prop_oneof![0..2_u32, 700..900_u32], any::<bool>()), 1..40),
        ) {
            let (solo, mut threads) = (Solo(AtomicU64::new(0)), <[LastStamp; 2]>::default());
            let (mut now, mut granted, mut latest, mut early, mut all) = (0, 0, [0; 2], 0, 0);
            for (renewal, (thread, count, pauses)) in (0..).zip(steps) {
                now += if pauses { 100 * PAUSE } else { 1 };
                if count == 0 {
                    solo.grant(Some(thread), renewal);
                    granted = now;
                }
                for _ in 0..count {
                    now += 10;
                    let stamp = stamp(&mut threads[thread], &solo, thread, now);
                    prop_assert!(stamp > latest[1 - thread] && stamp >= latest[thread] && stamp > granted);
                    (latest[thread], early, all) = (stamp, early + u32::from(now - stamp > PAUSE), all + 1);
                }
            }
            prop_assert!(early * 100 <= all);
        }
    }
}
