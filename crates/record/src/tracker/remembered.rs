//! The stacks that a thread's records refer to by number.

use std::io::Write;

use heft_model::{FrameId, SiteId, StackId, ThreadId};
use heft_trace::Writer;

use super::stacks::{StackTable, ThreadStack};

#[derive(Default)]
pub struct RememberedStacks {
    sites: Vec<Option<SiteId>>,
    /// The roots and frames of those that have no site. Most are never recalled, and then need none.
    deferred: Vec<Option<(StackId, Vec<FrameId>)>>,
    /// Gives a deferred stack the same site each time that it is remembered and recalled anew.
    recalling: Option<Box<ThreadStack>>,
}

fn slot<T>(all: &mut Vec<Option<T>>, number: u8) -> &mut Option<T> {
    all.resize_with(all.len().max(usize::from(number) + 1), || None);
    &mut all[usize::from(number)]
}

impl RememberedStacks {
    #[inline(always)]
    pub fn remember(&mut self, number: u8, site: SiteId) -> SiteId {
        *slot(&mut self.sites, number).insert(site)
    }

    /// Remembers a stack that is not in the table.
    pub fn defer(&mut self, number: u8, stack: &ThreadStack) {
        *slot(&mut self.sites, number) = None;
        let (root, frames) = slot(&mut self.deferred, number).get_or_insert_default();
        *root = stack.root();
        frames.clear();
        frames.extend(stack.frames());
    }

    /// `None` if no stack has that number.
    #[inline(always)]
    pub fn recall(
        &mut self,
        number: u8,
        thread: ThreadId,
        table: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> Option<SiteId> {
        self.sites.get(usize::from(number))?.or_else(|| self.enter(number, thread, table, writer))
    }

    #[inline(never)]
    fn enter(
        &mut self,
        number: u8,
        thread: ThreadId,
        table: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> Option<SiteId> {
        let (root, frames) = self.deferred.get(usize::from(number))?.as_ref()?;
        let stack = self.recalling.get_or_insert_default();
        stack.restart(*root);
        stack.change(0, frames.iter().copied());
        let site = stack.site(thread, table, writer);
        Some(self.remember(number, site))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{add_process, writer};
    use super::*;

    #[test]
    fn a_deferred_stack_replaces_its_number_and_always_gets_one_site() {
        let (mut remembered, mut table, mut writer) = (RememberedStacks::default(), StackTable::default(), writer());
        let (_, [other, _]) = add_process(&mut writer);
        let (thread, mut stack) = (writer.site(other).0.thread, ThreadStack::default());
        stack.change(0, [FrameId(0), FrameId(1)].into_iter());
        let [first, again] = [(); 2].map(|()| {
            remembered.remember(3, other);
            remembered.defer(3, &stack);
            remembered.recall(3, thread, &mut table, &mut writer).unwrap()
        });
        assert_eq!(first, again);
        assert_eq!(Vec::from_iter(table.outwards(writer.site(first).0.stack)), [FrameId(1), FrameId(0)]);
        assert_eq!([2, 4].map(|number| remembered.recall(number, thread, &mut table, &mut writer)), [None; 2]);
    }
}
