//! Handing the records about patched functions to `patching` and `pools`.

use std::ops::Range;

use heft_model::SiteId;

use super::Tracker;
use super::pools::{Piece, PoolsAt};
use crate::caveats::Warning;
use crate::output::Output;
use crate::shared::{PatchRecord, ProcessKey};

impl Tracker {
    fn pools_at(&mut self, key: ProcessKey, stamp: u64) -> Option<PoolsAt<'_, Output>> {
        self.heap.commit(key, &mut self.writer);
        self.pools.at(key, stamp, &self.heap, &mut self.writer)
    }

    /// `resizing` is the piece that the thread is resizing, and `site` that of a new piece.
    pub(super) fn handle_patch_record(
        &mut self,
        (key, stamp): (ProcessKey, u64),
        record: PatchRecord,
        resizing: &mut Option<(u64, Piece)>,
        site: Option<SiteId>,
    ) -> Option<()> {
        match record {
            PatchRecord::Inspect(_) => {}
            PatchRecord::Patched { library, plan, outcome } => {
                self.patches.note_outcome(library, plan, outcome, &mut self.writer);
            }
            PatchRecord::HeapDestroyed => self.patches.write(Warning::HeapDestroyed, &mut self.writer),
            PatchRecord::Piece([address, size, arena]) => {
                self.outcome.unseen_piece_frees += self.pools_at(key, stamp)?.cut(address, size, arena, site?);
            }
            PatchRecord::PieceFreed(address) => _ = self.pools_at(key, stamp)?.free(address),
            PatchRecord::ArenaEmptied(arena) => self.pools_at(key, stamp)?.empty_arena(arena),
            PatchRecord::PieceResizing(address) => {
                *resizing = self.pools_at(key, stamp)?.free(address).map(|piece| (address, piece));
            }
            PatchRecord::PieceResized(new) => {
                self.outcome.unseen_piece_frees += self.pools_at(key, stamp)?.end_resize(resizing.take(), new, site?);
            }
        }
        Some(())
    }

    /// A block is about to be freed or resized.
    #[inline(always)]
    pub(super) fn release_pieces(&mut self, key: ProcessKey, stamp: u64, block: u64) {
        #[inline(never)]
        fn release(tracker: &mut Tracker, key: ProcessKey, stamp: u64, block: u64) {
            if tracker.pools.is_parent(key, block)
                && let Some(mut pools) = tracker.pools_at(key, stamp)
            {
                pools.release_parent(block);
            }
        }
        if !self.pools.is_empty() {
            release(self, key, stamp, block);
        }
    }

    pub(super) fn unmap_pieces(&mut self, key: ProcessKey, stamp: u64, range: Range<u64>) {
        if !self.pools.is_empty()
            && let Some(mut pools) = self.pools_at(key, stamp)
        {
            pools.release_mapping(range);
        }
    }

    /// A block passes to an heir without its pieces, so those are put back first.
    pub(super) fn end_pools(&mut self, key: ProcessKey) {
        if !self.pools.is_empty()
            && self.heap.may_have_heirs(key)
            && let Some(mut pools) = self.pools_at(key, self.clock.timebase.now())
        {
            pools.release_parents();
        }
        self.pools.remove_process(key);
    }

    /// Writes the caveats of allocators that have turned out not to be patched.
    pub(super) fn review_patches(&mut self, is_last: bool) {
        self.patches.review(self.code.take_allocator_warnings(), self.clock.time, is_last, &mut self.writer);
    }
}
