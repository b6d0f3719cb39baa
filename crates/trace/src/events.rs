//! `HEAP` chunks: one segment's events, in order.

use std::hint::select_unpredictable;

use heft_model::{Age, BlockEvent, Event};

use crate::bytes::{Input, Malformed, Put, checked_id};

const ALLOCATE: u64 = 0;
const MAP: u64 = 1;
const UNMAP: u64 = 2;
const TICK: u64 = 3;
const PROCESS_END: u64 = 4;
const TRANSFER_OUT: u64 = 5;
const TRANSFER_IN: u64 = 6;
/// A free's code is this plus its age class.
const FREE: u64 = 8;
const CODE_BITS: u32 = 4;
/// A number is written as a whole word, of which only the first bytes count.
const WORD: usize = 8;
/// Events are decoded this many at a time, which fit in the CPU's first-level cache.
const DECODED_RUN: usize = 1024;

/// Sites, allocated sizes and freed sizes each repeat in their own way, so they compress better in separate columns.
#[derive(Default)]
pub struct Columns {
    heads: Numbers,
    /// The sizes that are added, and those that are released.
    sizes: [Numbers; 2],
    lifetimes: Numbers,
    /// A free has come without its lifetime, so the others could not be matched with theirs.
    pub lacks_lifetimes: bool,
    content: Vec<u8>,
}

/// Numbers in LEB128, and spare bytes after them.
#[derive(Default)]
struct Numbers {
    bytes: Vec<u8>,
    end: usize,
}

/// Appends to [`Numbers`] that have room, and keeps their end in a register meanwhile.
struct Appender<'a> {
    bytes: &'a mut [u8],
    end: usize,
}

impl Numbers {
    /// The caller stores the appender's end when it has finished.
    #[inline(always)]
    fn room_for(&mut self, count: usize) -> Appender<'_> {
        if self.bytes.len() < self.end + count * WORD {
            self.bytes.resize(self.end + count * WORD + 4096, 0);
        }
        Appender { bytes: &mut self.bytes, end: self.end }
    }

    fn push(&mut self, mut value: u64) {
        let mut room = self.room_for(3);
        if value >> 56 != 0 {
            room.put((encode(value & u64::MAX >> 8).0 | 0x8080_8080_8080_8080, WORD), true);
            value >>= 56;
        }
        room.put(encode(value), true);
        self.end = room.end;
    }

    fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.end)]
    }
}

impl Appender<'_> {
    /// The number is written either way, which spares a branch.
    #[inline(always)]
    fn put(&mut self, (word, length): (u64, usize), counts: bool) {
        self.bytes[self.end..self.end + WORD].copy_from_slice(&word.to_le_bytes());
        self.end += select_unpredictable(counts, length, 0);
    }
}

impl Columns {
    /// `tick` is that of the event before.
    pub fn push(&mut self, event: Event, tick: u64) {
        let (code, subject, size) = match event {
            Event::Allocate { site, size } => (ALLOCATE, site.0.into(), Some((0, size))),
            Event::Free { site, size, .. } if event.is_transfer() => match size as i64 {
                0.. => (TRANSFER_OUT, site.0.into(), Some((1, size))),
                _ => (TRANSFER_IN, site.0.into(), Some((0, size.wrapping_neg()))),
            },
            Event::Free { site, size, age } => (FREE + u64::from(age.0), site.0.into(), Some((1, size))),
            Event::Map { site, size } => (MAP, site.0.into(), Some((0, size))),
            Event::Unmap { site, size } => (UNMAP, site.0.into(), Some((1, size))),
            Event::Tick(now) => (TICK, now - tick, None),
            Event::ProcessEnd(process) => (PROCESS_END, process.0.into(), None),
        };
        self.heads.push(subject << CODE_BITS | code);
        if let Some((column, size)) = size {
            self.sizes[column].push(size);
        }
    }

    /// As [`Self::push`] for each, with no branch on what an event is.
    pub fn extend(&mut self, events: &[BlockEvent]) {
        let [added, released] = &mut self.sizes;
        let (mut heads, mut added, mut released) =
            (self.heads.room_for(events.len()), added.room_for(events.len()), released.room_for(events.len()));
        for event in events {
            let code = u64::from(event.is_free) * FREE + u64::from(event.age.0);
            heads.put(encode(u64::from(event.site.0) << CODE_BITS | code), true);
            let size = encode(event.size);
            added.put(size, !event.is_free);
            released.put(size, event.is_free);
        }
        (self.heads.end, self.sizes[0].end, self.sizes[1].end) = (heads.end, added.end, released.end);
    }

    pub fn extend_lifetimes(&mut self, lifetimes: &[u32]) {
        let mut room = self.lifetimes.room_for(lifetimes.len());
        for &ticks in lifetimes {
            room.put(encode(ticks.into()), true);
        }
        self.lifetimes.end = room.end;
    }

    pub fn byte_count(&self) -> usize {
        self.heads.end + self.sizes[0].end + self.sizes[1].end + self.lifetimes.end
    }

    /// A chunk's content, which leaves the columns empty.
    pub fn take(&mut self) -> &mut Vec<u8> {
        let content = &mut self.content;
        content.clear();
        for column in [&mut self.heads].into_iter().chain(&mut self.sizes) {
            content.bytes(column.take());
        }
        let lifetimes = self.lifetimes.take();
        if !std::mem::take(&mut self.lacks_lifetimes) && !lifetimes.is_empty() {
            content.bytes(lifetimes);
        }
        content
    }
}

/// The LEB128 bytes of a number below 2⁵⁶, the first lowest, and their count. Sizes vary too much for a branch on each
/// byte, but nearly all fit in two.
#[inline(always)]
fn encode(value: u64) -> (u64, usize) {
    if value >> 14 == 0 {
        let has_two = value >= 0x80;
        return (value + (value & !0x7f) + u64::from(has_two) * 0x80, 1 + usize::from(has_two));
    }
    let spread = |value: u64| {
        let halves = value + (value & !0x3fff) * 3;
        halves + (halves & 0x3f80_3f80)
    };
    let bytes = if value >> 28 == 0 { spread(value) } else { spread(value & 0xfff_ffff) | spread(value >> 28) << 32 };
    let last = (bytes | 1).ilog2() / 8;
    (bytes | 0x80_8080_8080_8080 >> (56 - 8 * last), last as usize + 1)
}

/// Passes on the first `count` events, in runs. `sites` and `processes` are the lengths of those tables.
pub fn decode(
    mut input: Input<'_>,
    mut tick: u64,
    [sites, processes]: [usize; 2],
    count: usize,
    visit: &mut dyn FnMut(&[Event]),
) -> Result<(), Malformed> {
    let [mut heads, mut added, mut released] = [input.bytes()?, input.bytes()?, input.bytes()?].map(Input);
    let mut events = Vec::with_capacity(DECODED_RUN);
    for _ in 0..count {
        if heads.is_empty() {
            break;
        } else if events.len() == DECODED_RUN {
            visit(&events);
            events.clear();
        }
        let head = heads.number()?;
        let subject = head >> CODE_BITS;
        events.push(match head % (1 << CODE_BITS) {
            ALLOCATE => Event::Allocate { site: checked_id(subject, sites)?, size: added.number()? },
            code @ FREE.. => Event::Free {
                site: checked_id(subject, sites)?,
                size: released.number()?,
                age: Age((code - FREE) as u8),
            },
            MAP => Event::Map { site: checked_id(subject, sites)?, size: added.number()? },
            UNMAP => Event::Unmap { site: checked_id(subject, sites)?, size: released.number()? },
            TRANSFER_OUT => Event::transfer(checked_id(subject, sites)?, (released.number()? as i64).wrapping_neg()),
            TRANSFER_IN => Event::transfer(checked_id(subject, sites)?, added.number()? as i64),
            TICK => {
                tick = tick.saturating_add(subject);
                Event::Tick(tick)
            }
            PROCESS_END => Event::ProcessEnd(checked_id(subject, processes)?),
            _ => return Err("an event is of no known kind"),
        });
    }
    visit(&events);
    Ok(())
}

/// The fourth column, if there is one.
pub fn decode_lifetimes(mut input: Input<'_>) -> Result<Vec<u32>, Malformed> {
    for _ in 0..3 {
        input.bytes()?;
    }
    let (mut column, mut lifetimes) = (Input(if input.is_empty() { &[] } else { input.bytes()? }), Vec::new());
    while !column.is_empty() {
        lifetimes.push(column.small()?);
    }
    Ok(lifetimes)
}

#[cfg(test)]
mod tests {
    use heft_model::SiteId;

    use super::*;

    #[test]
    fn numbers_of_any_length_are_leb128() {
        let (mut numbers, mut expected) = (Numbers::default(), Vec::new());
        for value in (0..64).flat_map(|bit| [1 << bit, u64::MAX >> bit, 0xa55a_5aa5_5a5a_a5a5 >> bit]).chain([0]) {
            numbers.push(value);
            expected.number(value);
        }
        assert_eq!(numbers.take(), expected);
    }

    #[test]
    fn events_in_bulk_are_written_as_they_are_one_by_one() {
        let sizes = (0..56).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (2 << bit) - 1, 0xaa_a55a_5aa5_5a5a >> bit]);
        let (mut single, mut bulk, mut events) = (Columns::default(), Columns::default(), Vec::new());
        for (index, size) in sizes.chain([(1 << 56) - 1; 1000]).enumerate() {
            let (site, is_free) = (SiteId(size as u32), index % 3 == 0);
            let age = Age(if is_free { index as u8 % 8 } else { 0 });
            single.push(if is_free { Event::Free { site, size, age } } else { Event::Allocate { site, size } }, 0);
            events.push(BlockEvent { site, size, is_free, age });
        }
        bulk.extend(&events);
        assert_eq!(bulk.take(), single.take());
    }
}
