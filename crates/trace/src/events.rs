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

/// `tick` is that of the event before.
#[inline(always)]
pub fn encode(event: Event, tick: u64, output: &mut Vec<u8>) {
    let (code, subject, size) = match event {
        Event::Allocate { site, size } => (ALLOCATE, site.0.into(), Some(size)),
        Event::Free { site, size, age } => (FREE + u64::from(age.0), site.0.into(), Some(size)),
        Event::Map { site, size } => (MAP, site.0.into(), Some(size)),
        Event::Unmap { site, size } => (UNMAP, site.0.into(), Some(size)),
        Event::Tick(now) => (TICK, now - tick, None),
        Event::ProcessEnd(process) => (PROCESS_END, process.0.into(), None),
    };
    let head = subject << CODE_BITS | code;
    match size {
        Some(size) if (head | size) >> 28 == 0 => {
            let ((head, head_length), (size, size_length)) = (short_number(head), short_number(size));
            let length = output.len() + (head_length + size_length) as usize;
            output.extend_from_slice(&(head | size << (8 * head_length)).to_le_bytes());
            output.truncate(length);
        }
        _ => [head].into_iter().chain(size).for_each(|number| output.number(number)),
    }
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
    let mut events = Vec::with_capacity(input.0.len() / 3);
    while !input.is_empty() {
        let head = input.number()?;
        let subject = head >> CODE_BITS;
        events.push(match head % (1 << CODE_BITS) {
            ALLOCATE => Event::Allocate { site: checked_id(subject, sites)?, size: input.number()? },
            code @ FREE.. => {
                Event::Free { site: checked_id(subject, sites)?, size: input.number()?, age: Age((code - FREE) as u8) }
            }
            MAP => Event::Map { site: checked_id(subject, sites)?, size: input.number()? },
            UNMAP => Event::Unmap { site: checked_id(subject, sites)?, size: input.number()? },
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
