//! The program's own mappings, for `HEAP_PROFILE_MMAP`.

use super::stacks::Tally;
use super::walkers;
use crate::arch::CallSite;
use crate::backend::Mapping;
use crate::buffer::Buffer;
use crate::lock::{Lock, Repair};
use crate::thread::Thread;

/// The owner of the tallies that count mappings.
const OWNER: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Range {
    start: u64,
    end: u64,
    tally: &'static Tally,
}

/// Sorted, and never overlapping.
pub static RANGES: Lock<Buffer<Range>> = Lock::new(Buffer::new());

impl Repair for Buffer<Range> {
    /// It is changed with signals blocked.
    fn repair(&mut self) {}
}

pub fn change(change: Mapping, site: &CallSite) {
    RANGES.with(|ranges| {
        let (new, is_counted) = match change {
            Mapping::Map(new) => (new, true),
            Mapping::Unmap(old) => (old, false),
            Mapping::RemapEnd { old, new, old_stays } => {
                // A range that is not listed is a file's, or older than the profile.
                let is_counted = first_within(ranges, old).is_some();
                if !old_stays {
                    unmap(ranges, old);
                }
                (new, is_counted)
            }
            Mapping::RemapBegin(_) | Mapping::RemapFailed => return,
        };
        unmap(ranges, new);
        let tally = is_counted.then(|| walkers::stack_at(Thread::current(), site)?.lasting_tally(OWNER)).flatten();
        if let (Some(tally), [start, length]) = (tally, new) {
            tally.count_allocated([1, length]);
            ranges.insert(
                ranges.partition_point(|range| range.start < start),
                Range { start, end: start + length, tally },
            );
        }
    });
}

/// The first range that has a part in these bytes, and its index.
fn first_within(ranges: &[Range], [start, length]: [u64; 2]) -> Option<(usize, Range)> {
    let index = ranges.partition_point(|range| range.end <= start);
    Some((index, *ranges.get(index).filter(|range| range.start < start + length && length > 0)?))
}

/// The count follows the number of pieces.
fn unmap(ranges: &mut Buffer<Range>, [start, length]: [u64; 2]) {
    let end = start + length;
    while let Some((mut index, range)) = first_within(ranges, [start, length]) {
        ranges.remove(index);
        let rest = [Range { end: start, ..range }, Range { start: end, ..range }]
            .into_iter()
            .filter(|part| part.start < part.end);
        let pieces = rest.clone().count() as u64;
        for part in rest {
            ranges.insert(index, part);
            index += 1;
        }
        range.tally.count_allocated([pieces.saturating_sub(1), 0]);
        range.tally.count_freed([u64::from(pieces == 0), range.end.min(end) - range.start.max(start)]);
    }
}
