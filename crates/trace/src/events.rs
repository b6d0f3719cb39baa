//! `HEAP` chunks: one segment's events, in order.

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
/// How many events are encoded at a time, and the bytes that they can take in a column.
const RUN: usize = 64;
const ROOM: usize = RUN * 8;
/// Events are decoded this many at a time, which fit in the CPU's first-level cache.
const DECODED_RUN: usize = 1024;

/// Sites, allocated sizes and freed sizes each repeat in their own way, so they compress better in separate columns.
#[derive(Default)]
pub struct Columns {
    heads: Vec<u8>,
    /// The sizes that are added, and those that are released.
    sizes: [Vec<u8>; 2],
    lifetimes: Vec<u8>,
    /// A free has come without its lifetime, so the others could not be matched with theirs.
    pub lacks_lifetimes: bool,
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
        self.heads.number(subject << CODE_BITS | code);
        if let Some((column, size)) = size {
            self.sizes[column].number(size);
        }
    }

    /// As [`Self::push`] for each, with no branch on what an event is.
    pub fn extend(&mut self, events: &[BlockEvent]) {
        for run in events.chunks(RUN) {
            let [mut heads, mut added, mut released] = [[0; ROOM]; 3];
            let [mut heads_end, mut added_end, mut released_end] = [0; 3];
            for event in run {
                let code = u64::from(event.is_free) * FREE + u64::from(event.age.0);
                let (bytes, length) = encode(u64::from(event.site.0) << CODE_BITS | code);
                heads[heads_end..][..bytes.len()].copy_from_slice(&bytes);
                heads_end += length;
                // The size goes to both columns, and only the right one's end moves past it.
                let (bytes, length) = encode(event.size);
                added[added_end..][..bytes.len()].copy_from_slice(&bytes);
                released[released_end..][..bytes.len()].copy_from_slice(&bytes);
                added_end += length * usize::from(!event.is_free);
                released_end += length * usize::from(event.is_free);
            }
            self.heads.extend_from_slice(&heads[..heads_end]);
            self.sizes[0].extend_from_slice(&added[..added_end]);
            self.sizes[1].extend_from_slice(&released[..released_end]);
        }
    }

    pub fn extend_lifetimes(&mut self, lifetimes: &[u32]) {
        for run in lifetimes.chunks(RUN) {
            let (mut column, mut end) = ([0; ROOM], 0);
            for &ticks in run {
                let (bytes, length) = encode(ticks.into());
                column[end..][..bytes.len()].copy_from_slice(&bytes);
                end += length;
            }
            self.lifetimes.extend_from_slice(&column[..end]);
        }
    }

    pub fn byte_count(&self) -> usize {
        self.heads.len() + self.sizes[0].len() + self.sizes[1].len() + self.lifetimes.len()
    }

    /// A chunk's content, which leaves the columns empty.
    pub fn take(&mut self) -> Vec<u8> {
        let mut content = Vec::with_capacity(self.byte_count() + 16);
        for column in [&mut self.heads].into_iter().chain(&mut self.sizes) {
            content.bytes(column);
            column.clear();
        }
        if !std::mem::take(&mut self.lacks_lifetimes) && !self.lifetimes.is_empty() {
            content.bytes(&self.lifetimes);
        }
        self.lifetimes.clear();
        content
    }
}

/// The LEB128 bytes of a number below 2⁵⁶, and their count. Sizes vary too much for a branch on each byte.
#[inline(always)]
fn encode(value: u64) -> ([u8; 8], usize) {
    let spread = |value: u64| {
        let halves = value + (value & !0x3fff) * 3;
        halves + (halves & 0x3f80_3f80)
    };
    let bytes = if value >> 28 == 0 { spread(value) } else { spread(value & 0xfff_ffff) | spread(value >> 28) << 32 };
    let last = (bytes | 1).ilog2() / 8;
    ((bytes | 0x80_8080_8080_8080 >> (56 - 8 * last)).to_le_bytes(), last as usize + 1)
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
    fn events_in_bulk_are_written_as_they_are_one_by_one() {
        let sizes = (0..56).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (2 << bit) - 1, 0xaa_a55a_5aa5_5a5a >> bit]);
        let (mut single, mut bulk, mut events) = (Columns::default(), Columns::default(), Vec::new());
        for (index, size) in sizes.chain([(1 << 56) - 1; 3 * RUN]).enumerate() {
            let (site, is_free) = (SiteId(size as u32), index % 3 == 0);
            let age = Age(if is_free { index as u8 % 8 } else { 0 });
            single.push(if is_free { Event::Free { site, size, age } } else { Event::Allocate { site, size } }, 0);
            events.push(BlockEvent { site, size, is_free, age });
        }
        bulk.extend(&events);
        assert_eq!(bulk.take(), single.take());
    }
}
