//! The eBPF ring. aya's reader cannot look at a record without taking it, which a merge by time must do.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::Ordering::{Acquire, Release};

use aya::maps::MapData;
use rustix::mm::ProtFlags;
use rustix::param::page_size;

use super::record::Record;
use crate::perf::SharedPages;
use crate::ring_tail::RingTail;
use crate::source::Ring;

const HEADER: usize = 8;
const BEING_WRITTEN: u32 = 1 << 31;

pub struct BpfRing {
    map: MapData,
    consumer: SharedPages,
    /// The producer's position, the data, and its start once more, so that no record wraps.
    producer: SharedPages,
    size: usize,
    head: u64,
    tail: RingTail,
    peeked_length: usize,
}

impl BpfRing {
    pub fn new(map: MapData, size: usize) -> io::Result<Self> {
        let (file, page) = (map.fd().as_fd(), page_size());
        let consumer = SharedPages::map(file, 0, page, ProtFlags::READ | ProtFlags::WRITE)?;
        let producer = SharedPages::map(file, page, page + size + size.min(Record::MAX_BYTES), ProtFlags::READ)?;
        Ok(Self { map, consumer, producer, size, head: 0, tail: RingTail::default(), peeked_length: 0 })
    }
}

impl Ring for BpfRing {
    fn descriptor(&self) -> BorrowedFd<'_> {
        self.map.fd().as_fd()
    }

    fn refresh(&mut self) {
        self.head = self.producer.word(0).load(Acquire);
    }

    fn peek<'a>(&'a mut self, _spare: &'a mut Vec<u8>) -> Option<(u64, &'a [u8])> {
        let at = page_size() + (self.tail.position as usize & (self.size - 1));
        let length = (self.tail.position != self.head).then(|| self.producer.word(at).load(Acquire) as u32)?;
        if length & BEING_WRITTEN != 0 {
            return None;
        }
        self.peeked_length = (HEADER + length as usize).next_multiple_of(8);
        // SAFETY: the record is complete, and the tail cannot move while the ring is borrowed.
        let bytes = unsafe { self.producer.bytes(at + HEADER, length as usize) };
        Some((Record::parse(bytes).map_or(0, |(record, _)| record.end), bytes))
    }

    fn consume(&mut self) {
        if self.tail.advance(std::mem::take(&mut self.peeked_length), self.head, self.size).is_some() {
            self.consumer.word(0).store(self.tail.position, Release);
        }
    }
}
