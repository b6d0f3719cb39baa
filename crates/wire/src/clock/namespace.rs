//! Finding what a time namespace adds to `CLOCK_MONOTONIC`, with no system call and without `/proc`.
//!
//! Stamps are by the kernel's own clock. No namespace shifts the wall clock, so a process compares the wall clock's
//! lead over its monotonic clock with the lead that the recorder has published. The difference is its offset.

/// A tick falls between two readings rarely, and hardly twice in a row.
const TRIES: usize = 4;

/// The nanoseconds by which `CLOCK_REALTIME` is ahead of `CLOCK_MONOTONIC`.
///
/// The arguments read the `COARSE` forms of the two. Those move together at each tick, so the result is exact.
pub fn wall_clock_lead(wall: impl Fn() -> u64, monotonic: impl Fn() -> u64) -> Option<u64> {
    (0..TRIES).find_map(|_| {
        let (before, wall, after) = (monotonic(), wall(), monotonic());
        (before == after).then_some(wall.wrapping_sub(before))
    })
}

/// Chooses between the offset that a process has had so far, and the one that the two leads give.
///
/// The leads also differ if the wall clock has just been set, or the machine has just woken. So the right offset is
/// taken to be the one that puts `own_stamp` soonest after `recorders_stamp`, which must have been read before it.
pub fn choose_offset(offsets: [u64; 2], own_stamp: u64, recorders_stamp: u64) -> u64 {
    // A stamp from before the recorder's wraps round to a huge delay.
    let delay = |offset: u64| own_stamp.wrapping_sub(offset).wrapping_sub(recorders_stamp);
    if delay(offsets[1]) < delay(offsets[0]) { offsets[1] } else { offsets[0] }
}

#[cfg(test)]
mod tests {
    use core::cell::Cell;

    use super::*;

    #[test]
    fn a_tick_between_the_readings_does_not_change_the_lead() {
        let readings = Cell::new(0);
        let monotonic = || if readings.replace(readings.get() + 1) == 0 { 100 } else { 104 };
        assert_eq!(wall_clock_lead(|| 1104, monotonic), Some(1000));
    }

    #[test]
    fn a_namespace_is_told_from_a_step_of_the_wall_clock() {
        let (recorders, now) = (5000, 5020_u64);
        for shift in [1000, 1000_u64.wrapping_neg()] {
            assert_eq!(choose_offset([0, shift], now.wrapping_add(shift), recorders), shift, "it has entered one");
            assert_eq!(choose_offset([shift, 0], now, recorders), 0, "it has left one");
            assert_eq!(choose_offset([0, shift], now, recorders), 0, "the wall clock was set");
        }
    }
}
