//! Snapshots of what is in RAM.

use super::{Books, LivingHeaps, ProcessBooks};

impl Books {
    pub fn watch_memory(&mut self, _heaps: &dyn LivingHeaps) {
        self.sample_rss();
    }

    pub(super) fn at_exit(&mut self, _process: &ProcessBooks) {}
}
