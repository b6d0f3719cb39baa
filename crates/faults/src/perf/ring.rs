//! One CPU's ring of perf records.

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use perf_event_open_sys::bindings::perf_event_mmap_page;
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, munmap};
use rustix::param::page_size;

use super::{Attributes, Counter, records};
use crate::ring_tail::RingTail;
use crate::source::Ring;

/// With less room than this, a ring may have no room for a fault's end and the notice of a loss before it.
const LEAST_ROOM: u64 = 256;
/// The reader is woken this often while a ring fills, which leaves most of the ring for the time that it takes to come.
pub const WAKEUPS_A_RING: usize = 8;

/// Memory that the kernel shares.
pub struct SharedPages {
    start: NonNull<u8>,
    length: usize,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for SharedPages {}

impl SharedPages {
    pub fn map(file: BorrowedFd<'_>, offset: usize, length: usize, protection: ProtFlags) -> io::Result<Self> {
        // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe { mmap(std::ptr::null_mut(), length, protection, MapFlags::SHARED, file, offset as u64)? };
        // SAFETY: the advice only spares a fork from copying the mapping.
        _ = unsafe { madvise(start, length, Advice::LinuxDontFork) };
        Ok(Self { start: NonNull::new(start.cast()).ok_or(io::ErrorKind::OutOfMemory)?, length })
    }

    pub fn word(&self, offset: usize) -> &AtomicU64 {
        assert!(offset + 8 <= self.length && offset.is_multiple_of(8));
        // SAFETY: the word is inside the mapping, and aligned.
        unsafe { self.start.add(offset).cast().as_ref() }
    }

    /// # Safety
    /// The kernel must have finished writing these bytes, and must not reuse them while they are borrowed.
    pub unsafe fn bytes(&self, offset: usize, length: usize) -> &[u8] {
        assert!(offset + length <= self.length);
        // SAFETY: they are inside the mapping, and the caller vouches that they stand still.
        unsafe { std::slice::from_raw_parts(self.start.add(offset).as_ptr(), length) }
    }
}

impl Drop for SharedPages {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        _ = unsafe { munmap(self.start.as_ptr().cast(), self.length) };
    }
}

pub struct PerfRing {
    /// An event of heft's own thread, so that the ring outlives every traced one. Those write to it.
    pub owner: Arc<OwnedFd>,
    /// Its records are merged as if they were this many nanoseconds older.
    pub head_start: u64,
    pages: SharedPages,
    size: usize,
    head: u64,
    tail: RingTail,
    peeked_length: usize,
    /// Where the head was when the ring was last seen to be full.
    full_at: u64,
}

impl PerfRing {
    /// One for each CPU. `size` is a power of two, and a reader is woken each time that `watermark` bytes are written.
    pub fn for_cpus(cpus: &[u32], size: usize, watermark: usize) -> io::Result<Vec<Self>> {
        let mut attributes = Attributes::new(Counter::Nothing);
        attributes.0.set_watermark(1);
        attributes.0.wakeup_watermark = watermark as u32;
        let open = |&cpu: &u32| {
            let owner = Arc::new(attributes.open_own(cpu)?);
            let pages = SharedPages::map(owner.as_fd(), 0, page_size() + size, ProtFlags::READ | ProtFlags::WRITE);
            // Over the limit on locked memory, the kernel says that it is not permitted.
            let pages = pages.map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
            Ok(Self {
                owner,
                head_start: 0,
                pages,
                size,
                head: 0,
                tail: RingTail::default(),
                peeked_length: 0,
                full_at: 0,
            })
        };
        cpus.iter().map(open).collect()
    }
}

impl Ring for PerfRing {
    fn descriptor(&self) -> BorrowedFd<'_> {
        self.owner.as_fd()
    }

    fn refresh(&mut self) {
        self.head = self.pages.word(offset_of!(perf_event_mmap_page, data_head)).load(Acquire);
    }

    fn peek<'a>(&'a mut self, spare: &'a mut Vec<u8>) -> Option<(u64, &'a [u8])> {
        if self.tail.position == self.head {
            return None;
        }
        let at = self.tail.position as usize & (self.size - 1);
        // SAFETY: the kernel leaves what lies between the tail and the head alone, and the tail cannot move while the
        // ring is borrowed.
        let bytes = |at: usize, length: usize| unsafe { self.pages.bytes(page_size() + at, length) };
        self.peeked_length = records::length(bytes(at, 8));
        let record = match self.peeked_length.checked_sub(self.size - at) {
            None | Some(0) => bytes(at, self.peeked_length),
            Some(wrapped) => {
                spare.clear();
                spare.extend_from_slice(bytes(at, self.size - at));
                spare.extend_from_slice(bytes(0, wrapped));
                spare
            }
        };
        Some((records::time(record).saturating_sub(self.head_start), record))
    }

    fn consume(&mut self) {
        let length = std::mem::take(&mut self.peeked_length);
        let Some(old_tail) = self.tail.advance(length, self.head, self.size) else { return };
        self.pages.word(offset_of!(perf_event_mmap_page, data_tail)).store(self.tail.position, Release);
        let head = self.pages.word(offset_of!(perf_event_mmap_page, data_head)).load(Acquire);
        if head - old_tail + LEAST_ROOM > self.size as u64 {
            self.full_at = head;
        }
    }

    /// The kernel reports a loss only with the next record that fits, and by then the thread may be on another CPU.
    fn may_have_overflowed(&self) -> bool {
        self.tail.position <= self.full_at
    }
}
