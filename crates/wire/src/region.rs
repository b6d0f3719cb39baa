//! The region: its header, its threads' buffers and its pool of chunks.

use core::ops::Deref;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::solo::Solo;
use crate::{BlindSpot, Clock, HeldLibraries};

/// Chunks are small because every thread, however idle, holds one.
pub const CHUNK_WORDS: usize = 512;
const CHUNK_BYTES: usize = CHUNK_WORDS * 8;

/// The smallest region.
pub const MIN_BYTES: usize = 64 << 10;
/// The largest region.
pub const MAX_BYTES: usize = 4 << 30;

/// The kernel sets this bit of a robust futex when its owner dies.
const FUTEX_OWNER_DIED: u32 = 1 << 30;
const NO_CHUNK: u32 = u32::MAX;
/// The recorder must not spin for ever on a word that programs can keep changing.
const RETURN_TRIES: usize = 64;

/// Enough for the threads and processes that start while the recorder is writing one segment.
const RESERVE_CHUNKS: usize = 32;
/// Buffers can hold on to three quarters of the chunks. A region has a reserve only if that leaves half of the rest.
const LEAST_CHUNKS_FOR_RESERVE: usize = 8 * RESERVE_CHUNKS;

/// Room for 32,768 unwind rules, in a region that has this many times as much.
const RULE_CHUNKS: usize = 64;
const RULE_PARTS: usize = 32;

/// Keeps a busy value off its neighbours' cache lines.
#[repr(C, align(64))]
pub struct Alone<T>(T);

impl<T> Deref for Alone<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// What the recorder asks of the programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub clock: Clock,
    /// The mean bytes between samples, or 0 to record every block.
    pub sample_period: u64,
    pub sample_seed: u64,
    pub max_depth: u32,
}

#[repr(C)]
pub struct Header {
    clock_is_counter: AtomicU32,
    max_depth: AtomicU32,
    clock_origin: AtomicU64,
    /// Over the kernel's own clock, or 0 if it is not known. See [`crate::time_namespace`].
    #[doc(hidden)]
    pub wall_clock_lead: AtomicU64,
    sample_period: AtomicU64,
    sample_seed: AtomicU64,
    /// A robust futex that the recorder holds, so that the kernel marks it however the recorder ends.
    pub recorder: AtomicU32,
    /// One more than the highest buffer ever claimed.
    pub lanes_used: AtomicU32,
    /// The last process key handed out. A key names one pid and exec generation, and is never 0.
    pub last_process: AtomicU32,
    /// Forks whose child has not claimed a buffer yet. The recording stays open for them.
    pub forks_pending: AtomicU32,
    /// Events dropped because a signal handler allocated while its thread was recording.
    pub lost_in_handlers: AtomicU64,
    /// Events dropped because their thread found no free buffer, or no memory.
    pub lost_without_lane: AtomicU64,
    /// A futex: programs add one to wake the recorder.
    pub doorbell: Alone<AtomicU32>,
    /// A futex: set by programs that wait for a chunk, cleared by the recorder when it has returned some.
    pub starved: Alone<AtomicU32>,
    /// The same, for threads that keep running out. They are woken one at a time, so that each gets enough chunks to
    /// run for a while with a warm cache.
    pub starved_again: AtomicU32,
    /// The stamp up to which the recorder has read everything.
    pub read_up_to: Alone<AtomicU64>,
    pub held_libraries: HeldLibraries,
    /// Those that are known to have no [plans](crate::patch).
    #[doc(hidden)]
    pub plain_libraries: HeldLibraries,
    requests_posted: Alone<AtomicU32>,
    is_overloaded: AtomicU32,
    /// Free chunks for threads that write little, so that a busy thread cannot make them wait. Each is the chunk's
    /// number plus one, or 0 for none.
    reserve: [AtomicU32; RESERVE_CHUNKS],
    /// The first free chunk in the low half. The high half counts changes, so that a compare-and-swap fails if the
    /// same chunk was taken and returned meanwhile.
    free_chunks: Alone<AtomicU64>,
    /// How many chunks have ever been used. The rest are untouched, and cost no memory.
    touched_chunks: AtomicU32,
    /// A bit for each [`BlindSpot`] that a program has reported.
    blind_spots: AtomicU32,
    takes_snapshots: AtomicU32,
    /// A [`crate::python::Python`].
    #[doc(hidden)]
    pub python: AtomicU32,
    /// Not 0 if each process is to wait for a scan as it exits.
    #[doc(hidden)]
    pub scans_at_exit: AtomicU32,
    /// Not 0 once a program has called `malloc_usable_size`.
    #[doc(hidden)]
    pub has_told_usable_size: AtomicU32,
    /// The recorder's descriptor for the file of [plans](crate::patch), or 0 if nothing is to be patched.
    #[doc(hidden)]
    pub plans_descriptor: AtomicU32,
    #[doc(hidden)]
    pub plan_count: AtomicU32,
    /// How many of the first chunks hold [`Region::shared_rules`].
    rule_chunks: AtomicU32,
    #[doc(hidden)]
    pub solo: Solo,
}

impl Header {
    /// Prepares a zeroed region.
    pub fn initialise(&self, settings: Settings) {
        let (Clock::Counter { origin } | Clock::Monotonic { origin }) = settings.clock;
        self.clock_is_counter.store(matches!(settings.clock, Clock::Counter { .. }).into(), Relaxed);
        self.clock_origin.store(origin, Relaxed);
        self.sample_period.store(settings.sample_period, Relaxed);
        self.sample_seed.store(settings.sample_seed, Relaxed);
        self.max_depth.store(settings.max_depth, Relaxed);
        self.free_chunks.store(NO_CHUNK.into(), Release);
    }

    pub fn settings(&self) -> Settings {
        let origin = self.clock_origin.load(Relaxed);
        let is_counter = self.clock_is_counter.load(Relaxed) != 0;
        Settings {
            clock: if is_counter { Clock::Counter { origin } } else { Clock::Monotonic { origin } },
            sample_period: self.sample_period.load(Relaxed),
            sample_seed: self.sample_seed.load(Relaxed),
            max_depth: self.max_depth.load(Relaxed),
        }
    }

    /// A futex: programs add one when they have posted a request.
    #[doc(hidden)]
    pub fn requests_posted(&self) -> &AtomicU32 {
        &self.requests_posted
    }

    /// Whether the kernel's events are about to outgrow their queue, so that new processes should wait.
    #[doc(hidden)]
    pub fn is_overloaded(&self) -> bool {
        self.is_overloaded.load(Relaxed) != 0
    }

    #[doc(hidden)]
    pub fn set_overloaded(&self, is_overloaded: bool) {
        self.is_overloaded.store(is_overloaded.into(), Relaxed);
    }

    /// Whether the recorder wants to hear of what changes RSS.
    #[doc(hidden)]
    pub fn takes_snapshots(&self) -> bool {
        self.takes_snapshots.load(Relaxed) != 0
    }

    /// To be called before any program connects.
    #[doc(hidden)]
    pub fn set_takes_snapshots(&self, takes_snapshots: bool) {
        self.takes_snapshots.store(takes_snapshots.into(), Relaxed);
    }

    /// Whether the recorder has finished or died.
    pub fn is_closed(&self) -> bool {
        self.recorder.load(Acquire) & FUTEX_OWNER_DIED != 0
    }

    #[doc(hidden)]
    pub fn report(&self, blind_spot: BlindSpot) {
        self.blind_spots.fetch_or(blind_spot as u32, Relaxed);
    }

    #[doc(hidden)]
    pub fn blind_spots(&self) -> impl Iterator<Item = BlindSpot> {
        BlindSpot::ALL.into_iter().filter(|&blind_spot| self.blind_spots.load(Relaxed) & blind_spot as u32 != 0)
    }

    pub fn close(&self) {
        self.recorder.store(FUTEX_OWNER_DIED, Release);
    }
}

/// The values of [`ThreadBuffer::state`].
#[repr(u32)]
pub enum BufferState {
    Free,
    Claimed,
    /// The buffer's other fields are filled in.
    Open,
}

/// One stream of records. It passes from a thread that has ended to a new one, and the recorder frees it when the
/// process ends.
#[repr(C, align(64))]
pub struct ThreadBuffer {
    pub state: AtomicU32,
    pub process: AtomicU32,
    /// The pid in the recorder's namespace.
    pub pid: AtomicU32,
    pub first_chunk: AtomicU32,
    /// The index in [`Region::words`] after the last whole record.
    pub cursor: AtomicU32,
    /// A futex, which changes when the recorder has answered the thread's question or request.
    pub answers: AtomicU32,
}

/// A view of the shared memory. Its layout follows from its size alone, so neither side reads it from the other.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub header: &'a Header,
    /// See [`Self::buffers`]. The field keeps its released name.
    pub lanes: &'a [ThreadBuffer],
    /// The words of all chunks.
    pub words: &'a [AtomicU64],
}

impl<'a> Region<'a> {
    /// Views a mapping, or returns `None` if its size is out of range.
    ///
    /// # Safety
    /// `base` must be page-aligned, and stay readable and writable for `bytes` bytes throughout `'a`.
    pub unsafe fn new(base: *mut u8, bytes: usize) -> Option<Self> {
        if !(MIN_BYTES..=MAX_BYTES).contains(&bytes) {
            return None;
        }
        // Every buffer holds a chunk. With fewer buffers than chunks, some are always free or on their way back.
        let buffer_count = bytes / CHUNK_BYTES * 3 / 4;
        let chunks_at = (size_of::<Header>() + buffer_count * size_of::<ThreadBuffer>()).next_multiple_of(CHUNK_BYTES);
        let word_count = (bytes - chunks_at) / CHUNK_BYTES * CHUNK_WORDS;
        // SAFETY: the three parts are aligned and lie inside the mapping, and any bits make valid atomics.
        unsafe {
            Some(Self {
                header: &*base.cast(),
                lanes: core::slice::from_raw_parts(base.add(size_of::<Header>()).cast(), buffer_count),
                words: core::slice::from_raw_parts(base.add(chunks_at).cast(), word_count),
            })
        }
    }

    pub fn buffers(&self) -> &'a [ThreadBuffer] {
        self.lanes
    }

    /// The buffers up to the highest that was ever claimed.
    pub fn used_buffers(&self) -> &'a [ThreadBuffer] {
        &self.lanes[..self.lanes.len().min(self.header.lanes_used.load(Acquire) as usize)]
    }

    pub fn chunk_count(&self) -> usize {
        self.words.len() / CHUNK_WORDS
    }

    /// Sets chunks aside for [`Self::shared_rules`], if the region is large. To be called before any is taken.
    #[doc(hidden)]
    pub fn make_room_for_rules(&self) {
        if self.chunk_count() >= RULE_PARTS * RULE_CHUNKS {
            self.header.touched_chunks.store(RULE_CHUNKS as u32, Relaxed);
            self.header.rule_chunks.store(RULE_CHUNKS as u32, Relaxed);
        }
    }

    /// Where processes keep the unwind rules that they have worked out, for later ones that run the same files.
    #[doc(hidden)]
    pub fn shared_rules(&self) -> &'a [AtomicU64] {
        self.words.get(..self.header.rule_chunks.load(Relaxed) as usize * CHUNK_WORDS).unwrap_or_default()
    }

    /// How much of the chunks is in RAM, and so in the RSS of the processes that have written there.
    #[doc(hidden)]
    pub fn touched_bytes(&self) -> u64 {
        (self.chunk_count().min(self.header.touched_chunks.load(Relaxed) as usize) * CHUNK_BYTES) as u64
    }

    /// The first word of a chunk, which links it while it is free.
    fn link(&self, chunk: u32) -> Option<&AtomicU64> {
        self.words.get(chunk as usize * CHUNK_WORDS)
    }

    /// Takes a chunk from the pool, preferring a used one, whose page is resident.
    pub fn take_chunk(&self) -> Option<u32> {
        let free = &self.header.free_chunks;
        let mut top = free.load(Acquire);
        while let Some(link) = self.link(top as u32) {
            match free.compare_exchange_weak(top, retag(top, link.load(Relaxed) as u32), AcqRel, Acquire) {
                Ok(_) => return Some(top as u32),
                Err(changed) => top = changed,
            }
        }
        let next_untouched = |touched: u32| ((touched as usize) < self.chunk_count()).then_some(touched + 1);
        self.header.touched_chunks.fetch_update(Relaxed, Relaxed, next_untouched).ok()
    }

    /// For a thread that writes little, when the pool is empty.
    #[doc(hidden)]
    pub fn take_reserved_chunk(&self) -> Option<u32> {
        let mut filled = self.header.reserve.iter().filter(|slot| slot.load(Relaxed) != 0);
        filled.find_map(|slot| slot.swap(0, Acquire).checked_sub(1))
    }

    /// Puts chunks that have been read into the reserve's empty places. For the recorder alone.
    #[doc(hidden)]
    pub fn fill_reserve(&self, mut spent_chunk: impl FnMut() -> Option<u32>) {
        if self.chunk_count() < LEAST_CHUNKS_FOR_RESERVE {
            return;
        }
        for slot in self.header.reserve.iter().filter(|slot| slot.load(Relaxed) == 0) {
            let Some(chunk) = spent_chunk() else { return };
            slot.store(chunk.wrapping_add(1), Release);
        }
    }

    /// Returns chunks to the pool. Gives up if programs keep changing the pool, and the caller tries again later.
    #[must_use]
    pub fn return_chunks(&self, chunks: &[u32]) -> bool {
        let (Some(&first), Some(last_link)) = (chunks.first(), chunks.last().and_then(|&last| self.link(last))) else {
            return true;
        };
        for pair in chunks.windows(2) {
            if let Some(link) = self.link(pair[0]) {
                link.store(pair[1].into(), Relaxed);
            }
        }
        let free = &self.header.free_chunks;
        (0..RETURN_TRIES).any(|_| {
            let top = free.load(Relaxed);
            last_link.store(top & u64::from(u32::MAX), Relaxed);
            free.compare_exchange(top, retag(top, first), AcqRel, Relaxed).is_ok()
        })
    }

    #[deprecated = "renamed to `claim_buffer`"]
    pub fn claim_lane(&self) -> Option<&'a ThreadBuffer> {
        self.claim_buffer()
    }

    /// Claims the lowest free buffer.
    pub fn claim_buffer(&self) -> Option<&'a ThreadBuffer> {
        let (free, claimed) = (BufferState::Free as u32, BufferState::Claimed as u32);
        let (index, buffer) = self.lanes.iter().enumerate().find(|(_, buffer)| {
            buffer.state.load(Relaxed) == free && buffer.state.compare_exchange(free, claimed, Acquire, Relaxed).is_ok()
        })?;
        self.header.lanes_used.fetch_max(index as u32 + 1, AcqRel);
        Some(buffer)
    }
}

fn retag(top: u64, chunk: u32) -> u64 {
    (top >> 32).wrapping_add(1) << 32 | u64::from(chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(align(4096))]
    struct Memory([u8; MIN_BYTES]);

    fn region() -> Region<'static> {
        let memory = Box::leak(Box::new(Memory([0; MIN_BYTES])));
        // SAFETY: the memory is aligned and never freed.
        let region = unsafe { Region::new(memory.0.as_mut_ptr(), MIN_BYTES) }.unwrap();
        let clock = Clock::Monotonic { origin: 0 };
        region.header.initialise(Settings { clock, sample_period: 0, sample_seed: 0, max_depth: 1 });
        region
    }

    #[test]
    fn returned_chunks_are_reused_before_untouched_ones() {
        let region = region();
        let taken: Vec<u32> = (0..3).map(|_| region.take_chunk().unwrap()).collect();
        assert!(region.return_chunks(&taken[1..]));
        assert_eq!([(); 3].map(|()| region.take_chunk()), [Some(1), Some(2), Some(3)]);
    }

    #[test]
    fn chunks_outnumber_buffers() {
        let region = region();
        let buffers = std::iter::from_fn(|| region.claim_buffer()).count();
        let chunks = std::iter::from_fn(|| region.take_chunk()).count();
        assert_eq!((buffers, chunks), (12, 14));
    }

    #[test]
    fn a_busy_thread_cannot_take_the_reserve() {
        #[repr(align(4096))]
        struct Large([u8; 2 << 20]);

        // SAFETY: zeroes are valid bytes, and the memory is aligned and never freed.
        let region = unsafe {
            let memory = Box::leak(Box::<Large>::new_zeroed().assume_init());
            Region::new(memory.0.as_mut_ptr(), memory.0.len()).unwrap()
        };
        region.header.free_chunks.store(NO_CHUNK.into(), Relaxed);
        let mut spent: Vec<u32> = std::iter::from_fn(|| region.take_chunk()).collect();
        region.fill_reserve(|| spent.pop());
        assert!(region.return_chunks(&spent));
        let busy = std::iter::from_fn(|| region.take_chunk()).count();
        let light = std::iter::from_fn(|| region.take_reserved_chunk()).count();
        assert_eq!((busy + light, light), (region.chunk_count(), RESERVE_CHUNKS));
    }

    #[test]
    fn no_chunk_is_held_twice() {
        let region = region();
        let held: Vec<AtomicU32> = (0..region.chunk_count()).map(|_| AtomicU32::new(0)).collect();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..50_000 {
                        let chunk = region.take_chunk().unwrap();
                        assert_eq!(held[chunk as usize].swap(1, AcqRel), 0);
                        held[chunk as usize].store(0, Release);
                        while !region.return_chunks(&[chunk]) {}
                    }
                });
            }
        });
    }
}
