//! When a block was allocated, in 48 bits.
//!
//! Two clocks are needed. `--born` selects by the file's ticks. Ages are by the process's own clock, which counts
//! microseconds and stands still while the process waits for the recorder. So a [`Time`] holds the tick, and the lowest
//! 16 bits of the own clock. The ticks give an age to within a few milliseconds, and those bits give the rest.

/// Waits are remembered for this many ticks. Earlier ones count towards the age of a block, which is old by then.
const REMEMBERED_TICKS: u32 = 4096;

/// The tick in the upper 32 bits, then 16 bits of the own clock, and then 16 zeroes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Time(pub(super) u64);

impl Time {
    #[inline(always)]
    fn tick(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    fn fine(self) -> u16 {
        (self.0 >> 16) as u16
    }

    #[inline(always)]
    pub fn ticks_since(self, earlier: Self) -> u32 {
        self.tick().wrapping_sub(earlier.tick())
    }

    #[inline(always)]
    pub fn is_no_later_than(self, other: Self) -> bool {
        match other.ticks_since(self) as i32 {
            0 => other.fine().wrapping_sub(self.fine()) as i16 >= 0,
            ticks => ticks > 0,
        }
    }
}

/// How the own clocks count.
#[derive(Clone, Copy)]
pub struct Rate {
    /// Their unit is 2 to this power in stamps. That is 1 to 2 µs, so that 16 bits last for 65 ms or more.
    shift: u32,
    pub stamps_per_tick: u64,
}

impl Rate {
    pub fn new(stamps_per_tick: u64) -> Self {
        Self { shift: stamps_per_tick.div_ceil(1000).next_power_of_two().ilog2(), stamps_per_tick }
    }
}

/// One process's own clock.
#[derive(Default)]
pub struct OwnClock {
    /// The stamps that the process has spent waiting, and the stamp and the tick at which it last did.
    waited: u64,
    waited_until: u64,
    last_wait_tick: u32,
    /// What `waited` was at the end of each of the ticks before that one, as a ring. Empty before the first wait.
    waited_by_tick: Vec<u64>,
}

impl OwnClock {
    /// A fork's clock goes on from its parent's, so that the times of both can be compared.
    pub fn continue_from(&mut self, parent_waited: u64) {
        self.waited = parent_waited;
        self.waited_by_tick.clear();
    }

    pub fn waited(&self) -> u64 {
        self.waited
    }

    #[inline(always)]
    pub fn time(&self, tick: u64, stamp: u64, rate: Rate) -> Time {
        Time(tick << 32 | u64::from((stamp.wrapping_sub(self.waited) >> rate.shift) as u16) << 16)
    }

    /// A thread waited for the recorder between these stamps, the second of which is in this tick.
    pub fn add_wait(&mut self, since: u64, until: u64, tick: u64) {
        let tick = tick as u32;
        self.waited_by_tick.resize(REMEMBERED_TICKS as usize, self.waited);
        for back in 1..=tick.wrapping_sub(self.last_wait_tick).min(REMEMBERED_TICKS) {
            self.waited_by_tick[(tick.wrapping_sub(back) % REMEMBERED_TICKS) as usize] = self.waited;
        }
        // Threads wait side by side, so only the part that no earlier wait covered is counted.
        self.waited += until.saturating_sub(since.max(self.waited_until));
        (self.waited_until, self.last_wait_tick) = (self.waited_until.max(until), tick);
    }

    #[inline(always)]
    fn waited_since(&self, tick: u32) -> u64 {
        let back = self.last_wait_tick.wrapping_sub(tick);
        let place = self.last_wait_tick.wrapping_sub(back.min(REMEMBERED_TICKS)) % REMEMBERED_TICKS;
        self.waited_by_tick.get(place as usize).filter(|_| back as i32 > 0).map_or(0, |then| self.waited - then)
    }

    /// In stamps. A wait that is counted late can put `now` before the birth, which gives 0.
    #[inline(always)]
    pub fn age(&self, birth: Time, now: Time, rate: Rate) -> u64 {
        let elapsed = u64::from(now.ticks_since(birth)).wrapping_mul(rate.stamps_per_tick);
        let rough = elapsed.wrapping_sub(self.waited_since(birth.tick())) as i64 >> rate.shift;
        let error = now.fine().wrapping_sub(birth.fine()).wrapping_sub(rough as u16) as i16;
        (rough.wrapping_add(error.into()).max(0) as u64) << rate.shift
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        /// Each step works for some nanoseconds, and may then wait for some milliseconds.
        #[test]
        fn an_age_is_the_time_between_less_the_waits(
            steps in prop::collection::vec((0..20_u32, prop::option::of(0..300_u64)), 1..12),
            start in prop_oneof![0..1_u64 << 40, Just(u64::from(u32::MAX - 20) * 1_000_000)],
            stamps_per_microsecond in prop_oneof![Just(25_u64), Just(1000), Just(2900)],
        ) {
            let (rate, mut clock) = (Rate::new(1000 * stamps_per_microsecond), OwnClock::default());
            let stamp = |nanoseconds: u64| (u128::from(nanoseconds) * u128::from(stamps_per_microsecond) / 1000) as u64;
            let (mut now, mut worked, mut births) = (start, 0, Vec::<(Time, u64)>::new());
            for (power, wait) in steps {
                (now, worked) = (now + (50 << power), worked + (50 << power));
                let time = clock.time(now / 1_000_000, stamp(now), rate);
                for &(birth, worked_then) in &births {
                    let error = clock.age(birth, time, rate).abs_diff(stamp(worked - worked_then));
                    prop_assert!(error <= 2 * stamps_per_microsecond + 12, "{error}");
                    prop_assert!(birth.is_no_later_than(time));
                    prop_assert!(worked - worked_then < 3000 || !time.is_no_later_than(birth));
                }
                births.push((time, worked));
                if let Some(wait) = wait {
                    let since = stamp(now);
                    now += wait * 1_000_000;
                    clock.add_wait(since, stamp(now), now / 1_000_000);
                }
            }
        }
    }
}
