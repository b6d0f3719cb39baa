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
    output.number(subject << CODE_BITS | code);
    if let Some(size) = size {
        output.number(size);
    }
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
