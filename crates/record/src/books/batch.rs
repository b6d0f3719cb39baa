//! Allocations and frees, which are entered a batch at a time.
//!
//! Reading records, changing the table of blocks and encoding events are then three short loops, in each of which the
//! CPU overlaps one event's cache misses with the next one's.

use heft_profile::{Age, BlockEvent, SiteId};

use super::blocks::Block;
use super::{Books, ProcessBooks};

/// A batch stays in the CPU's first cache.
const LENGTH: usize = 128;

#[derive(Clone, Copy)]
pub struct Change {
    pub address: u64,
    /// By the process's own clock.
    pub now: u64,
    /// The new block's site, or `None` for a free.
    pub site: Option<SiteId>,
    pub size: u64,
}

/// All of one process.
#[derive(Default)]
pub struct Batch {
    changes: Vec<Change>,
    events: Vec<BlockEvent>,
}

impl Books {
    #[inline(always)]
    pub(super) fn add_change(&mut self, change: Change, process: &mut ProcessBooks) {
        self.batch.changes.push(change);
        if self.batch.changes.len() == LENGTH {
            self.post_batch(process);
        }
    }

    /// Must come before anything else looks at the process's blocks, or writes an event.
    #[inline(never)]
    pub fn post_batch(&mut self, process: &mut ProcessBooks) {
        let Self { batch: Batch { changes, events }, ages, estates, unseen, writer, .. } = self;
        let Some(id) = process.id else { return };
        changes.iter().filter(|change| change.site.is_none()).for_each(|free| process.blocks.prefetch(free.address));
        for &Change { address, now, site, size } in &*changes {
            if let Some(site) = site {
                if let Some(stale) = process.blocks.insert(address, Block::new(size, site, now)) {
                    unseen.frees += 1;
                    events.push(stale.release(now, ages));
                }
                unseen.has_allocations = true;
                events.push(BlockEvent { site, size, is_free: false, age: Age(0) });
            // A block that is not in the books was inherited, or is the allocator's own.
            } else if let Some(block) = process.blocks.remove(address) {
                estates.note_free(process.key, address, block);
                events.push(block.release(now, ages));
            }
        }
        writer.add_block_events(id, events);
        changes.clear();
        events.clear();
    }
}
