//! `HEAP` chunks: one segment's events, in order.

use heft_profile::{Age, Event};

use crate::bytes::{Input, Malformed, Put, checked_id};

const ALLOCATE: u64 = 0;
const MAP: u64 = 1;
const UNMAP: u64 = 2;
const TICK: u64 = 3;
const PROCESS_END: u64 = 4;
/// Plus the age class.
const FREE: u64 = 8;
const CODE_BITS: u32 = 4;

/// Sites repeat where sizes may not, and frees repeat the sizes of earlier allocations. Apart, each compresses better.
#[derive(Default)]
pub struct Columns {
    heads: Vec<u8>,
    /// The sizes that are added, and those that are released.
    sizes: [Vec<u8>; 2],
}

impl Columns {
    /// `tick` is that of the event before.
    #[inline(always)]
    pub fn push(&mut self, event: Event, tick: u64) {
        let (code, subject, size) = match event {
            Event::Allocate { site, size } => (ALLOCATE, site.0.into(), Some((0, size))),
            Event::Free { site, size, age } => (FREE + u64::from(age.0), site.0.into(), Some((1, size))),
            Event::Map { site, size } => (MAP, site.0.into(), Some((0, size))),
            Event::Unmap { site, size } => (UNMAP, site.0.into(), Some((1, size))),
            Event::Tick(now) => (TICK, now - tick, None),
            Event::ProcessEnd(process) => (PROCESS_END, process.0.into(), None),
        };
        put(&mut self.heads, subject << CODE_BITS | code);
        if let Some((column, size)) = size {
            put(&mut self.sizes[column], size);
        }
    }

    pub fn byte_count(&self) -> usize {
        self.heads.len() + self.sizes[0].len() + self.sizes[1].len()
    }

    /// A chunk's content, which leaves the columns empty.
    pub fn take(&mut self) -> Vec<u8> {
        let mut content = Vec::with_capacity(self.byte_count() + 16);
        for column in [&mut self.heads].into_iter().chain(&mut self.sizes) {
            content.bytes(column);
            column.clear();
        }
        content
    }
}

#[inline(always)]
fn put(output: &mut Vec<u8>, value: u64) {
    if value >> 28 != 0 {
        return output.number(value);
    }
    let (bytes, length) = short_number(value);
    let length = output.len() + length as usize;
    output.extend_from_slice(&(bytes as u32).to_le_bytes());
    output.truncate(length);
}

/// The LEB128 bytes of a number below 2²⁸, and their count. Sizes vary too much for a branch on each byte.
#[inline(always)]
fn short_number(value: u64) -> (u64, u32) {
    let halves = value + (value & !0x3fff) * 3;
    let bytes = halves + (halves & 0x3f80_3f80);
    let last = (bytes | 1).ilog2() / 8;
    (bytes | 0x80_8080 >> (24 - 8 * last), last + 1)
}

/// `sites` and `processes` are the lengths of those tables.
pub fn decode(mut input: Input<'_>, mut tick: u64, sites: usize, processes: usize) -> Result<Vec<Event>, Malformed> {
    let [mut heads, mut added, mut released] = [input.bytes()?, input.bytes()?, input.bytes()?].map(Input);
    let mut events = Vec::with_capacity(heads.0.len() / 2);
    while !heads.is_empty() {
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
            TICK => {
                tick = tick.saturating_add(subject);
                Event::Tick(tick)
            }
            PROCESS_END => Event::ProcessEnd(checked_id(subject, processes)?),
            _ => return Err("an event is of no known kind"),
        });
    }
    Ok(events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_path_writes_plain_leb128() {
        for value in (0..28).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (2 << bit) - 1, (0x0aa5_5a5a >> bit)]) {
            let (mut plain, (bytes, length)) = (Vec::new(), short_number(value));
            plain.number(value);
            assert_eq!(bytes.to_le_bytes()[..length as usize], plain, "{value:#x}");
        }
    }
}
