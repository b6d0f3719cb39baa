//! Appending records to a thread's buffer.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

use heft_unwind::Walked;
use heft_wire::record::{AnyKind, Kind, LINK_WORDS, MAX_FRAMES, MAX_TEXT, StackChange, head, text_words};
use heft_wire::solo::LastStamp;
use heft_wire::{BufferState, CHUNK_WORDS, ThreadBuffer};

use super::process::process;
use super::session::session;
use crate::loader::Object;
use crate::{arch, mode, sys};

const MAX_BUILD_ID: usize = 64;
/// A claim to be the sole writer costs every other busy thread a cache miss.
const CHUNKS_BETWEEN_CLAIMS: u32 = 32;
/// In stamps: 4 to 12 milliseconds. A thread that runs out of chunks twice in this time is one of those that fill
/// the buffer.
const SOON_AFTER: u64 = 1 << 22;
/// A thread that has filled no more chunks than this may use the reserve. It is enough for a small program's whole run.
const FEW_CHUNKS: u32 = 16;

/// Once the recorder has gone, writing does nothing.
pub struct Writer {
    buffer: &'static ThreadBuffer,
    /// The buffer's index among the region's.
    index: u32,
    last_stamp: LastStamp,
    /// The room left in the current chunk.
    room: &'static [AtomicU64],
    /// Where `room` starts among the region's words.
    cursor: u32,
    chunks_filled: u32,
    /// When it last got a chunk that it had to wait for.
    last_waited_at: Option<u64>,
}

impl Writer {
    pub(super) fn open() -> Option<Self> {
        let region = session().region;
        let buffer = region.claim_buffer()?;
        let chunk = region.take_chunk().or_else(|| region.take_reserved_chunk());
        let chunk = chunk.or_else(|| wait_for_chunk(&region.header.starved))?;
        let offset = core::ptr::from_ref(buffer).addr() - region.buffers().as_ptr().addr();
        let (index, last_stamp) = ((offset / size_of::<ThreadBuffer>()) as u32, LastStamp::default());
        let mut writer =
            Self { buffer, index, last_stamp, room: &[], cursor: 0, chunks_filled: 0, last_waited_at: None };
        writer.enter(chunk);
        buffer.process.store(process().key(), Relaxed);
        buffer.pid.store(process().pid(), Relaxed);
        buffer.first_chunk.store(chunk, Relaxed);
        buffer.cursor.store(writer.cursor, Relaxed);
        buffer.withdraw_request();
        buffer.state.store(BufferState::Open as u32, Release);
        Some(writer)
    }

    fn enter(&mut self, chunk: u32) {
        let start = chunk as usize * CHUNK_WORDS;
        self.room = session().region.words.get(start..start + CHUNK_WORDS).unwrap_or_default();
        self.cursor = start as u32;
    }

    /// Goes back to the end of the last whole record, for a thread that was stopped in the middle of one.
    pub(super) fn drop_unpublished(&mut self) {
        self.buffer.withdraw_request();
        self.last_stamp = LastStamp::default();
        self.cursor = self.buffer.cursor.load(Relaxed);
        let start = self.cursor as usize;
        self.room = session().region.words.get(start..(start + 1).next_multiple_of(CHUNK_WORDS)).unwrap_or_default();
    }

    /// Names this writer among those of its process. Never 0.
    #[inline(always)]
    fn identity(&self) -> usize {
        core::ptr::from_ref(self.buffer).addr()
    }

    #[inline(always)]
    fn stamp(&mut self) -> u64 {
        let identity = self.identity();
        let read = || process().sole_writer.stamp(identity, session().settings.clock);
        self.last_stamp.renew(&session().region.header.solo, self.index, read, || session().now())
    }

    /// Room for one record, which counts once it is published.
    #[inline(always)]
    fn reserve(&mut self, words: usize) -> Option<&'static [AtomicU64]> {
        if self.room.len() < words + LINK_WORDS {
            self.change_chunk();
        }
        // The chunk was last in the recorder's cache.
        arch::prefetch_for_writing(self.room.as_ptr().wrapping_add(32));
        let record;
        (record, self.room) = self.room.split_at_checked(words)?;
        self.cursor += words as u32;
        Some(record)
    }

    #[inline(always)]
    pub(super) fn publish(&self) {
        self.buffer.cursor.store(self.cursor, Release);
    }

    #[cold]
    fn change_chunk(&mut self) {
        // A deep stack takes many chunks, which the recorder must be able to read and return meanwhile.
        self.publish();
        let region = session().region;
        let mut waiting_since = None;
        let chunk = region.take_chunk().or_else(|| {
            let now = *waiting_since.insert(session().now());
            let is_again = self.last_waited_at.is_some_and(|then| now.wrapping_sub(then) < SOON_AFTER);
            let chunk = if is_again && self.chunks_filled > FEW_CHUNKS {
                wait_for_chunk(&region.header.starved_again)
            } else {
                region.take_reserved_chunk().or_else(|| wait_for_chunk(&region.header.starved))
            };
            self.last_waited_at = Some(session().now());
            chunk
        });
        let (Some(chunk), [link, target, ..], false) = (chunk, self.room, region.header.is_closed()) else {
            self.room = &[];
            return mode::stop();
        };
        link.store(head(Kind::NextChunk, 0), Relaxed);
        target.store(chunk.into(), Relaxed);
        self.enter(chunk);
        // Until the link is published, a thread that is cancelled would lose the chunk for good.
        self.publish();
        if self.chunks_filled.is_multiple_of(CHUNKS_BETWEEN_CLAIMS) {
            process().sole_writer.claim(self.identity(), session().settings.clock);
        }
        self.chunks_filled = self.chunks_filled.wrapping_add(1);
        if let Some(start) = waiting_since {
            self.write(Kind::Waited, [start]);
        }
    }

    #[inline(always)]
    pub fn write<const N: usize>(&mut self, kind: impl AnyKind, fields: [u64; N]) {
        self.write_stamped(kind, fields, false);
    }

    /// The same for an allocation or a free, which may get the stamp of the record before it.
    #[inline(always)]
    pub fn write_frequent<const N: usize>(&mut self, kind: Kind, fields: [u64; N]) {
        self.write_stamped(kind, fields, true);
    }

    #[inline(always)]
    fn write_stamped<const N: usize>(&mut self, kind: impl AnyKind, fields: [u64; N], may_repeat: bool) {
        if let Some([first, rest @ ..]) = self.reserve(1 + N) {
            let repeated = if may_repeat { self.last_stamp.repeat(&session().region.header.solo) } else { None };
            let stamp = match repeated {
                Some(stamp) => stamp,
                None => self.stamp(),
            };
            first.store(kind.head(stamp), Relaxed);
            for (word, field) in rest.iter().zip(fields) {
                word.store(field, Relaxed);
            }
            self.publish();
        }
    }

    /// Only the last text may be long, and it is cut to fit.
    pub fn write_with_text(&mut self, kind: impl AnyKind, fields: &[u64], texts: &[&[u8]]) {
        self.stage(kind, fields, texts);
        self.publish();
    }

    fn has_staged(&self) -> bool {
        self.buffer.cursor.load(Relaxed) != self.cursor
    }

    /// Writes a record without publishing it, for a [`Self::request`].
    pub fn stage(&mut self, kind: impl AnyKind, fields: &[u64], texts: &[&[u8]]) {
        let texts = texts.iter().map(|text| &text[..text.len().min(MAX_TEXT)]);
        let length = 1 + fields.len() + texts.clone().map(|text| text_words(text.len())).sum::<usize>();
        // A request lies in one chunk, so those staged so far make one of their own.
        if self.room.len() < length + LINK_WORDS {
            self.request();
        }
        let Some(record) = self.reserve(length) else { return };
        let stamp = self.stamp();
        let mut words = record.iter();
        let mut push = |value: u64| words.next().map(|word| word.store(value, Relaxed));
        push(kind.head(stamp));
        for &field in fields {
            push(field);
        }
        for text in texts {
            push(text.len() as u64);
            for bytes in text.chunks(8) {
                push(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
            }
        }
    }

    /// Stages the library's announcement.
    pub(super) fn describe(&mut self, object: &Object) {
        self.describe_as(Kind::LibraryLoaded, object);
    }

    pub(super) fn describe_as(&mut self, kind: impl AnyKind, object: &Object) {
        let (code, build_id) = (object.code(), object.build_id().filter(|id| id.len() <= MAX_BUILD_ID));
        let texts = [build_id.unwrap_or_default(), object.path().to_bytes()];
        self.stage(kind, &[code.start, code.end, object.bias], &texts);
    }

    /// Published with the event that follows it.
    #[inline(always)]
    pub(super) fn write_stack(&mut self, walk: &Walked<'_>) {
        let added = walk.frames[walk.kept..].iter().map(|frame| [frame.return_address()]);
        self.write_frames(Kind::Stack, walk.kept, walk.truncated, added);
    }

    /// The same, for any frames of `N` words.
    #[inline(always)]
    pub(super) fn write_frames<const N: usize>(
        &mut self,
        kind: impl AnyKind,
        mut kept: usize,
        truncated: bool,
        mut added: impl ExactSizeIterator<Item = [u64; N]>,
    ) {
        loop {
            let count = added.len().min(MAX_FRAMES / N);
            let Some([first, change, rest @ ..]) = self.reserve(2 + N * count) else { return };
            first.store(kind.head(process().libraries_changed_at()), Relaxed);
            change.store(StackChange { kept: kept as u32, added: count as u16, truncated }.pack(), Relaxed);
            for (words, frame) in rest.as_chunks::<N>().0.iter().zip(&mut added) {
                for (word, value) in words.iter().zip(frame) {
                    word.store(value, Relaxed);
                }
            }
            kept += count;
            if added.len() == 0 {
                return;
            }
        }
    }

    /// Has the recorder act on the staged records at once, and then publishes them.
    pub fn request(&mut self) {
        // A chunk always has room for a link, and so for the question. Later records overwrite it.
        let (Some(end), true) = (self.room.first(), self.has_staged()) else { return };
        end.store(head(Kind::Question, 0), Relaxed);
        let (header, start) = (session().region.header, session().now());
        let ticket = self.buffer.post_request();
        // A recorder that is suspended with its command is continued when the doorbell changes.
        header.doorbell.fetch_add(1, Release);
        header.requests_posted().fetch_add(1, Release);
        sys::futex_wake_one(header.requests_posted());
        self.wait_for_answer(ticket, start);
    }

    /// Returns when the recorder has read everything written so far. That takes as long as its backlog.
    pub fn wait_for_recorder(&mut self) {
        let (start, unanswered) = (session().now(), self.buffer.answers.load(Relaxed));
        self.write(Kind::Question, []);
        session().wake_recorder();
        self.wait_for_answer(unanswered, start);
    }

    /// Also returns if the recorder has gone.
    fn wait_for_answer(&mut self, unanswered: u32, start: u64) {
        while self.buffer.answers.load(Acquire) == unanswered {
            if session().region.header.is_closed() {
                return mode::stop();
            }
            sys::futex_wait(&self.buffer.answers, unanswered);
        }
        self.publish();
        self.write(Kind::Waited, [start]);
    }

    /// Whether half of all the buffers were in use when this one was claimed.
    pub(super) fn is_short_of_buffers(&self) -> bool {
        self.index as usize >= session().region.buffers().len() / 2
    }
}

/// `None` once the recorder has gone.
#[cold]
fn wait_for_chunk(starved: &AtomicU32) -> Option<u32> {
    let region = session().region;
    while !region.header.is_closed() {
        if starved.swap(1, SeqCst) == 0 {
            session().wake_recorder();
        }
        if let Some(chunk) = region.take_chunk() {
            return Some(chunk);
        }
        sys::futex_wait(starved, 1);
    }
    mode::stop();
    None
}
