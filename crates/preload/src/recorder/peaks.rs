//! Having the recorder read the page tables just before RSS falls from a peak.
//!
//! A peak ends with a call such as `munmap`, or with frees that let the allocator make one. The hooks see the first
//! kind, and weigh a sample of the blocks to notice the second. Once enough has gone, and only if the process has taken
//! new pages since it last asked, the thread makes a request. The recorder decides whether that is worth a reading.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use heft_wire::{LARGE_FALL_PARTS, LEAST_PEAK};

use super::session::session;
use crate::sampler::scramble;
use crate::sys;

/// Stands for a fall whose size is not known.
pub const ANY_FALL: u64 = 1 << 48;
/// A fall matters from one part in this many of the highest RSS, and from [`LEAST_FALL`] bytes.
const FALL_PARTS: u64 = 100;
const LEAST_FALL: u64 = 256 << 10;
/// RSS must have risen by one part in this many since the last request.
const RISE_PARTS: u64 = 400;
/// A request costs about as much as a tenth of this many faults.
const LEAST_FAULTS: u64 = 128;
/// `getrusage` visits every thread, so it gets at most one part in this many of the time.
const TIME_SHARE: u64 = 32;
/// In stamps: at most a quarter of a millisecond. A call that seems longer was interrupted.
const LONGEST_PAUSE: u64 = 1 << 18;

/// The gap between two samples is at most one part in this many of the heap, which keeps them to a few thousand.
const GAP_PARTS: u64 = 256;
const LEAST_GAP: u64 = 128 << 10;
/// A thread's first sample comes this late, so that a small process has none.
const FIRST_GAP: u64 = 512 << 10;

/// One thread's choice of blocks to weigh, when all blocks are recorded.
pub struct Countdown(u64);

/// What the kernel had counted at the last request.
struct Mark {
    faults: AtomicU64,
    highest_rss: AtomicU64,
}

/// One process's. Valid as all zeroes.
#[repr(align(64))]
pub struct PeakWatch {
    /// The weight of the live samples, which is about the size of the heap.
    heap: AtomicU64,
    /// What has been given up since the heap was last higher.
    fallen: AtomicU64,
    highest_rss: AtomicU64,
    /// The stamp before which the kernel is not asked again.
    next_look: AtomicU64,
    /// For small falls and for large ones.
    marks: [Mark; 2],
}

impl Countdown {
    pub fn new() -> Self {
        Self(if session().region.header.takes_snapshots() { FIRST_GAP } else { u64::MAX })
    }

    /// Counts a block off, and says whether it is a sample.
    #[inline(always)]
    pub fn takes(&mut self, size: usize) -> bool {
        let takes;
        (self.0, takes) = self.0.overflowing_sub(size as u64);
        takes
    }

    /// To follow a sample. Returns the bytes that it stands for.
    pub fn restart(&mut self, size: usize, watch: &PeakWatch) -> u64 {
        let longest = LEAST_GAP.max(watch.heap.load(Relaxed) / GAP_PARTS);
        self.0 = scramble(session().now()) % longest;
        (longest / 2).max(size as u64)
    }
}

impl PeakWatch {
    pub fn add_sample(&self, weight: u64) {
        self.heap.fetch_add(weight, Relaxed);
        _ = self.fallen.fetch_update(Relaxed, Relaxed, |fallen| (fallen > 0).then(|| fallen.saturating_sub(weight)));
    }

    /// The sample is about to be freed, or resized to `kept` bytes.
    pub fn remove_sample(&self, weight: u64, kept: u64, request: impl FnOnce([u64; 2])) {
        self.heap.fetch_sub(weight, Relaxed);
        if weight > kept {
            self.before_fall(weight - kept, request);
        }
    }

    /// RSS may be about to fall by so many bytes. `request` is given the whole fall and the time, if it matters.
    pub fn before_fall(&self, bytes: u64, request: impl FnOnce([u64; 2])) {
        let fallen = self.fallen.fetch_add(bytes, Relaxed).saturating_add(bytes);
        if fallen < LEAST_FALL.max(self.highest_rss.load(Relaxed) / FALL_PARTS) {
            return;
        }
        let start = session().now();
        if start < self.next_look.load(Relaxed) || !session().region.header.takes_snapshots() {
            return;
        }
        let Some(usage) = sys::usage() else { return };
        let (faults, highest_rss) = ((usage.ru_minflt + usage.ru_majflt) as u64, usage.ru_maxrss as u64 * 1024);
        let end = session().now();
        self.highest_rss.store(highest_rss, Relaxed);
        // The fall only seemed to matter, since RSS has grown. No pause may follow: a few threads free megabytes in one.
        if fallen < highest_rss / FALL_PARTS {
            return;
        }

        let size = usize::from(fallen >= highest_rss / LARGE_FALL_PARTS);
        let (mark, page) = (&self.marks[size], sys::page_size() as u64);
        // The kernel's highest RSS may be that of the program before an exec, and one fault may bring a huge page.
        let faulted = faults.saturating_sub(mark.faults.load(Relaxed)) * page;
        let risen = faulted.max(highest_rss.saturating_sub(mark.highest_rss.load(Relaxed)));
        let needs_request = highest_rss >= LEAST_PEAK && risen >= (LEAST_FAULTS * page).max(highest_rss / RISE_PARTS);
        if needs_request {
            request([fallen, end]);
            // Only now, so that other threads which give memory back meanwhile wait too.
            for mark in &self.marks[..=size] {
                mark.faults.store(faults, Relaxed);
                mark.highest_rss.store(highest_rss, Relaxed);
            }
        } else {
            self.next_look.store(end + (end.saturating_sub(start) * TIME_SHARE).min(LONGEST_PAUSE), Relaxed);
        }
        if needs_request || size == 1 {
            self.fallen.store(0, Relaxed);
        }
    }
}
