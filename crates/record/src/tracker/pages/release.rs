//! Reading a process's page tables while it waits to give memory back. The library's `peaks` makes the requests.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use heft_model::Rss;
use heft_wire::{LARGE_FALL_PARTS, LEAST_PEAK};

use super::page_tables::PageTables;
use super::reading::{FutureReading, Reading};
use super::rss;
use super::schedule::{Budget, NOTABLE_RSS};
use crate::shared::{Request, Timebase};
use crate::tracker::HELPER_STACK_BYTES;

/// A peak must be read if it is one part in this many above the last that was.
const RISE_PARTS: u64 = 66;
/// The same where faults are traced, from which a peak that was not read can be estimated.
const TRACED_RISE_PARTS: u64 = 6;
/// A rise of one part in this many is read too, if time allows.
const SLIGHT_RISE_PARTS: u64 = 500;
/// Programs wait for at most one part in this many of the time: before large falls from a new peak, and before others.
const LARGE_TIME_SHARE: u32 = 16;
const TIME_SHARE: u32 = 40;
/// A thread waits this long at most, and a nanosecond more for every few bytes that it is giving back, which is less
/// than the kernel takes to free them. The reading goes on without it.
const LONGEST_WAIT: Duration = Duration::from_millis(25);
const BYTES_PER_NANOSECOND: u64 = 16;

/// What the merge gets for a request that led to a reading.
pub struct ReleaseReading {
    pub(super) rss: Rss,
    pub(super) reading: FutureReading,
    /// The thread goes on at this time, whether or not the reading is finished.
    pub(super) waits_until: Duration,
}

/// A reading, until the merge takes it at the first record of any request that was answered since it began. The thread
/// that it was begun for may be the last to run again, and by then the others may have freed the whole heap.
#[derive(Clone, Default)]
pub struct PendingRelease(Arc<Mutex<Option<ReleaseReading>>>);

/// One process's readings.
#[derive(Default)]
pub struct Releases {
    highest_rss: u64,
    last: Weak<Underway>,
    pending: PendingRelease,
}

struct Underway {
    reading: FutureReading,
    is_large: bool,
    /// Each with the time at which it goes on regardless. Dropping a request answers it.
    waiting: Mutex<Vec<(Instant, Request)>>,
}

/// Decides which requests get a reading.
pub struct ReleaseReader {
    /// For other falls, and for large ones from a new peak.
    budgets: [Budget; 2],
    underway: Vec<Arc<Underway>>,
}

/// A request to read before RSS falls by so many bytes.
pub struct Fall {
    pub request: Request,
    pub bytes: u64,
    /// With several processes, their sum may peak when this one does not.
    pub has_relatives: bool,
    /// The most that heft's buffer can add to its RSS. That grows while a program frees, and makes no new peak.
    pub buffer: u64,
    pub is_traced: bool,
}

impl Default for ReleaseReader {
    fn default() -> Self {
        Self { budgets: [TIME_SHARE, LARGE_TIME_SHARE].map(Budget::with_head_start), underway: Vec::new() }
    }
}

fn longest_wait(bytes: u64) -> Duration {
    LONGEST_WAIT + Duration::from_nanos(bytes / BYTES_PER_NANOSECOND)
}

impl PendingRelease {
    fn lock(&self) -> MutexGuard<'_, Option<ReleaseReading>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> Option<ReleaseReading> {
        self.lock().take()
    }
}

impl Underway {
    fn keep_waiting(&self, until: impl Fn(Instant) -> bool) -> Option<Instant> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.retain(|&(deadline, _)| self.reading.get().is_none() && until(deadline));
        waiting.iter().map(|&(deadline, _)| deadline).min()
    }

    fn hold(&self, request: Request, bytes: u64) {
        let deadline = Instant::now() + longest_wait(bytes);
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push((deadline, request));
        // The reading may have been finished meanwhile.
        self.keep_waiting(|_| true);
    }
}

impl ReleaseReader {
    /// `announce` is called before the thread goes on, if there is a reading that the merge has not yet taken.
    pub fn serve(
        &mut self,
        fall: Fall,
        (process, page_tables): (&mut Releases, PageTables),
        timebase: Timebase,
        announce: impl FnOnce(PendingRelease),
    ) {
        let unfinished = process.last.upgrade().filter(|last| last.reading.get().is_none());
        let underway = unfinished.or_else(|| self.begin(&fall, process, page_tables, timebase));
        if process.pending.lock().is_some() {
            announce(process.pending.clone());
        }
        if let Some(underway) = underway {
            underway.hold(fall.request, fall.bytes.min(process.highest_rss));
        }
    }

    /// `None` if the fall is not worth a reading.
    fn begin(
        &mut self,
        &Fall { bytes, has_relatives, buffer, is_traced, .. }: &Fall,
        process: &mut Releases,
        page_tables: PageTables,
        timebase: Timebase,
    ) -> Option<Arc<Underway>> {
        let parts = rss::read(&mut Default::default(), page_tables.pid())?;
        let (rss, now) = (parts.total() - parts.shared.min(buffer), timebase.elapsed_now());
        self.review(now);
        let is_above = |parts: u64| rss > process.highest_rss + process.highest_rss / parts;
        let is_large_fall = bytes >= rss / LARGE_FALL_PARTS;
        let is_large = is_large_fall && is_above(if is_traced { TRACED_RISE_PARTS } else { RISE_PARTS });
        let is_wanted = is_above(SLIGHT_RISE_PARTS) || (is_large_fall && has_relatives && rss >= NOTABLE_RSS);
        if rss < LEAST_PEAK || !is_wanted || self.budgets[usize::from(is_large)].allowance(now).is_none() {
            return None;
        }
        let underway = Arc::new(Underway { reading: FutureReading::default(), is_large, waiting: Mutex::default() });
        let shared = underway.clone();
        let read = move || {
            shared.reading.get_or_init(|| Reading::take(&page_tables, &timebase));
            shared.keep_waiting(|_| false);
        };
        // Other requests must not wait for it.
        thread::Builder::new().name("peak".into()).stack_size(HELPER_STACK_BYTES).spawn(read).ok()?;
        let (reading, waits_until) = (underway.reading.clone(), now + longest_wait(bytes.min(rss)));
        process.pending =
            PendingRelease(Arc::new(Mutex::new(Some(ReleaseReading { rss: parts, reading, waits_until }))));
        process.highest_rss = process.highest_rss.max(rss);
        process.last = Arc::downgrade(&underway);
        self.underway.push(underway.clone());
        Some(underway)
    }

    /// Pays for the readings that are finished, and lets threads go on that have waited long enough. Returns when the
    /// next one will have.
    pub fn review(&mut self, now: Duration) -> Option<Instant> {
        for done in self.underway.extract_if(.., |underway| underway.reading.get().is_some()) {
            let cost = done.reading.get().into_iter().flatten().map(|reading| reading.cost).sum();
            self.budgets[usize::from(done.is_large)].spend(cost, now);
        }
        let is_ahead = |deadline: Instant| deadline > Instant::now();
        self.underway.iter().filter_map(|underway| underway.keep_waiting(is_ahead)).min()
    }
}
