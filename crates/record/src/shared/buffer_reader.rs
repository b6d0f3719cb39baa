//! Reading the words of one thread's buffer.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub use heft_scan::prefetch;
use heft_wire::record::{Kind, MAX_TEXT, text_words};
use heft_wire::{CHUNK_WORDS, Region, ThreadBuffer};
use rustix::thread::futex;

use super::merge_queue::NO_RECORD;

/// How far ahead to prefetch: enough to hide a fetch from another CPU's cache, or from main memory.
const PREFETCH_WORDS: usize = 96;
const CACHE_LINE_WORDS: usize = 8;

/// A program wrote something that heft's library never would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corrupt;

pub struct BufferReader {
    buffer: &'static ThreadBuffer,
    words: &'static [AtomicU64],
    position: usize,
    /// The cursor, as it was when this round began.
    end: usize,
    /// How many more links may be followed in this round. A chain that needs more is a loop.
    links_left: usize,
}

impl BufferReader {
    pub(super) fn new(region: Region<'static>, buffer: &'static ThreadBuffer) -> Self {
        let position = buffer.first_chunk.load(Relaxed) as usize * CHUNK_WORDS;
        Self { buffer, words: region.words, position, end: position, links_left: 0 }
    }

    /// Reads the unpublished records after the cursor. They end within its chunk.
    pub(super) fn of_request(region: Region<'static>, buffer: &'static ThreadBuffer) -> Self {
        let position = buffer.cursor.load(Acquire) as usize;
        let words = region.words.get(..(position + 1).next_multiple_of(CHUNK_WORDS)).unwrap_or_default();
        Self { buffer, words, position, end: usize::MAX, links_left: 0 }
    }

    pub(super) fn read_cursor(&mut self) {
        self.end = self.buffer.cursor.load(Acquire) as usize;
        self.links_left = self.words.len() / CHUNK_WORDS;
    }

    pub(super) fn chunk(&self) -> u32 {
        (self.position / CHUNK_WORDS) as u32
    }

    /// The first word of the next record, which stays unread, or [`NO_RECORD`]. Finished chunks go to `spent`.
    #[inline(always)]
    pub(super) fn peek(&mut self, spent: &mut Vec<u32>) -> Result<u64, Corrupt> {
        while self.position != self.end {
            let head = self.words.get(self.position).ok_or(Corrupt)?.load(Relaxed);
            if head as u8 != Kind::NextChunk as u8 {
                prefetch(self.words.as_ptr().wrapping_add(self.position + PREFETCH_WORDS));
                return Ok(head);
            }
            self.follow_link(spent)?;
        }
        Ok(NO_RECORD)
    }

    #[cold]
    fn follow_link(&mut self, spent: &mut Vec<u32>) -> Result<(), Corrupt> {
        spent.push(self.chunk());
        let [chunk] = self.fields()?;
        self.position = chunk as u32 as usize * CHUNK_WORDS;
        for word in (0..PREFETCH_WORDS).step_by(CACHE_LINE_WORDS) {
            prefetch(self.words.as_ptr().wrapping_add(self.position + word));
        }
        self.links_left = self.links_left.checked_sub(1).ok_or(Corrupt)?;
        Ok(())
    }

    /// The next `count` words of the current record.
    #[inline(always)]
    pub fn words(&mut self, count: usize) -> Result<&'static [AtomicU64], Corrupt> {
        let words = self.words.get(self.position..self.position + count).ok_or(Corrupt)?;
        self.position += count;
        Ok(words)
    }

    /// Steps over a record's first word, and reads those after it.
    #[inline(always)]
    pub fn fields<const N: usize>(&mut self) -> Result<[u64; N], Corrupt> {
        let words = self.words(1 + N)?;
        let mut fields = [0; N];
        for (field, word) in fields.iter_mut().zip(&words[1..]) {
            *field = word.load(Relaxed);
        }
        Ok(fields)
    }

    pub fn text(&mut self) -> Result<Vec<u8>, Corrupt> {
        let length =
            Some(self.words(1)?[0].load(Relaxed) as usize).filter(|&length| length <= MAX_TEXT).ok_or(Corrupt)?;
        let words = self.words(text_words(length) - 1)?;
        Ok(words.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).take(length).collect())
    }

    /// Answers a question, which the thread waits on.
    pub fn answer(&self) {
        self.buffer.answers.fetch_add(1, Release);
        _ = futex::wake(&self.buffer.answers, futex::Flags::empty(), 1);
    }
}
