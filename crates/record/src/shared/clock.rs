//! Choosing the clock, and turning its stamps into time.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use heft_faults::monotonic;
use heft_procfs::system::monotonic_offset;
use heft_wire::time_namespace::wall_clock_lead;
use heft_wire::{Clock, Header};
use rustix::time::{ClockId, clock_gettime};

/// The kernel picks the CPU's counter only if that runs steadily and agrees between CPUs, so heft follows its choice.
const CLOCK_SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
/// Set to `monotonic` to stamp events with the kernel's clock anyway.
const CLOCK_VARIABLE: &str = "HEFT_CLOCK";

/// The CPU time of this thread, which is what its work costs the machine.
pub fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// A stamp and `CLOCK_MONOTONIC` at one moment. An interrupt can part the two, so the quickest of three tries counts.
fn read_both(clock: Clock) -> (u64, u64) {
    let tries = [(); 3].map(|()| (clock.now(monotonic), monotonic(), clock.now(monotonic)));
    let (_, nanoseconds, stamp) =
        tries.into_iter().min_by_key(|&(before, _, after)| after.wrapping_sub(before)).unwrap_or_default();
    (stamp, nanoseconds)
}

/// Lets a program in a time namespace work out its offset. To be repeated, since the wall clock can be set.
pub fn publish_wall_clock_lead(header: &Header) {
    let reader = |clock| move || Duration::try_from(clock_gettime(clock)).unwrap_or_default().as_nanos() as u64;
    if let Some(lead) = wall_clock_lead(reader(ClockId::RealtimeCoarse), reader(ClockId::MonotonicCoarse)) {
        let lead = lead.wrapping_add_signed(monotonic_offset());
        // A store would take the cache line away from every program.
        if header.wall_clock_lead.load(Relaxed) != lead {
            header.wall_clock_lead.store(lead, Relaxed);
        }
    }
}

/// Relates stamps to `CLOCK_MONOTONIC`, afresh at each reading, so the counter's rate need not be known.
#[derive(Clone, Copy)]
pub struct Timebase {
    pub clock: Clock,
    /// The first reading.
    first_stamp: u64,
    origin_nanoseconds: u64,
    /// The last reading.
    stamp: u64,
    elapsed_nanoseconds: u64,
    stamps_per_nanosecond: f64,
}

impl Timebase {
    pub fn start() -> Self {
        let is_steady =
            std::fs::read(CLOCK_SOURCE).is_ok_and(|source| source.trim_ascii() == Clock::COUNTER_SOURCE.as_bytes());
        let uses_counter = is_steady && std::env::var_os(CLOCK_VARIABLE).is_none_or(|choice| choice != "monotonic");
        let clock = if uses_counter { Clock::start_counter() } else { Clock::Monotonic { origin: monotonic() } };
        let first = read_both(clock);
        Self {
            clock,
            first_stamp: first.0,
            origin_nanoseconds: first.1,
            stamp: first.0,
            elapsed_nanoseconds: 0,
            stamps_per_nanosecond: 1.0,
        }
    }

    /// Reads the clock, and returns the stamp.
    pub fn read(&mut self) -> u64 {
        let (stamp, nanoseconds) = read_both(self.clock);
        (self.stamp, self.elapsed_nanoseconds) = (stamp, nanoseconds - self.origin_nanoseconds);
        self.stamps_per_nanosecond =
            stamp.saturating_sub(self.first_stamp).max(1) as f64 / self.elapsed_nanoseconds.max(1) as f64;
        stamp
    }

    pub fn now(&self) -> u64 {
        self.clock.now(monotonic)
    }

    /// The time of the last reading.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.elapsed_nanoseconds)
    }

    pub fn elapsed_now(&self) -> Duration {
        self.time_at(monotonic())
    }

    /// The time of a reading of the kernel's clock.
    #[inline]
    pub fn time_at(&self, nanoseconds: u64) -> Duration {
        Duration::from_nanos(nanoseconds.saturating_sub(self.origin_nanoseconds))
    }

    /// The stamp of a reading of the kernel's clock, from about the time of the last reading here.
    #[inline]
    pub fn stamp_at(&self, nanoseconds: u64) -> u64 {
        let later = nanoseconds.wrapping_sub(self.origin_nanoseconds + self.elapsed_nanoseconds) as i64;
        self.stamp.saturating_add_signed((later as f64 * self.stamps_per_nanosecond) as i64)
    }

    pub fn stamps_in(&self, nanoseconds: u64) -> u64 {
        (nanoseconds as f64 * self.stamps_per_nanosecond) as u64
    }

    /// The time of a stamp from before the last reading.
    pub fn time_of(&self, stamp: u64) -> Duration {
        let age = self.stamp.saturating_sub(stamp) as f64 / self.stamps_per_nanosecond;
        Duration::from_nanos(self.elapsed_nanoseconds.saturating_sub(age as u64))
    }
}
