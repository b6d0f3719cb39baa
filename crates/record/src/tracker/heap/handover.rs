//! Forks and ends, and passing blocks to their heirs.
//!
//! A block that passes is written as a free by its last holder, and an allocation on the heir's thread for inherited
//! blocks. So levels need no special case, and it counts once.

use std::io::Write;

use heft_model::{Age, BlockEvent, Event, ProcessId, Site, Thread};
use heft_trace::{Fact, Writer};

use super::blocks::Block;
use super::inheritance::{Holder, Provenance};
use super::{Heap, HeapTracker};
use crate::shared::ProcessKey;

/// A fork whose child is not heard of within this many ticks is taken to have failed.
const BIRTH_TICKS: u64 = 1000;

/// A block that passes on is not temporary, however young.
const LEAST_AGE: u8 = Age::TEMPORARY_CLASSES as u8;

impl HeapTracker {
    /// The process is about to fork. Its child will announce itself with the same number.
    pub fn expect_fork(&mut self, key: ProcessKey, number: u32, stamp: u64, writer: &Writer<impl Write>) {
        self.add_fork(key, Holder::Unborn(key, number), stamp, writer);
        self.unborn.push_back((writer.tick() + BIRTH_TICKS, Holder::Unborn(key, number)));
    }

    fn add_fork(&mut self, parent: ProcessKey, child: Holder, stamp: u64, writer: &Writer<impl Write>) {
        if let Some(heap) = self.heaps.get_mut(parent).filter(|heap| !heap.has_ended) {
            let at = heap.clock.time(writer.tick(), stamp, self.rate);
            heap.shared_until = Some(at);
            self.inheritance.fork(parent, child, at);
        }
    }

    pub fn announce_fork(
        &mut self,
        key: ProcessKey,
        (parent, number): (ProcessKey, u32),
        stamp: u64,
        writer: &mut Writer<impl Write>,
    ) {
        // A fork that runs no handlers is not expected. The parent's heap as it is now is the nearest to be had.
        if !self.inheritance.announce(Holder::Unborn(parent, number), key) {
            self.add_fork(parent, Holder::Process(key), stamp, writer);
        }
        let parent = self.heaps.get(parent).map(|parent| (parent.clock.waited(), parent.shared_until));
        if let Some((heap, (waited, shared_until))) = self.heaps.get_mut(key).zip(parent) {
            heap.clock.continue_from(waited);
            (heap.shared_until, heap.is_fork) = (shared_until, true);
        }
        self.end_waiting(writer);
    }

    /// A process that has begun to exit or to exec is no heir.
    pub fn set_leaving(&mut self, key: ProcessKey, is_leaving: bool) {
        if let Some(heap) = self.heaps.get_mut(key) {
            heap.is_leaving = is_leaving;
        }
    }

    /// Writes the end, once its heirs are known: a daemon's parent often exits before the daemon has run.
    ///
    /// The blocks stay until [`Self::remove_process`], for the faults of its forks and its own last ones.
    pub fn end_process(&mut self, key: ProcessKey, writer: &mut Writer<impl Write>) {
        self.ending.push(key);
        self.end_waiting(writer);
    }

    /// Whether its end has yet to be written.
    pub fn is_ending(&self, key: ProcessKey) -> bool {
        self.ending.contains(&key)
    }

    /// Gives up on the forks that were due by this tick.
    pub fn expire_forks(&mut self, tick: u64, writer: &mut Writer<impl Write>) {
        while let Some((_, holder)) = self.unborn.pop_front_if(|&mut (due, _)| due <= tick) {
            self.inheritance.remove(holder);
        }
        self.end_waiting(writer);
    }

    fn end_waiting(&mut self, writer: &mut Writer<impl Write>) {
        let is_ready = |tracker: &Self, key: ProcessKey| {
            let has_inherited = tracker.heaps.get(key).is_some_and(Heap::has_inherited);
            !tracker.inheritance.expects_heir(key, has_inherited)
        };
        while let Some(place) = self.ending.iter().position(|&key| is_ready(self, key)) {
            let key = self.ending.remove(place);
            self.end_now(key, writer);
        }
    }

    fn end_now(&mut self, key: ProcessKey, writer: &mut Writer<impl Write>) {
        self.inheritance.remove(Holder::Process(key));
        let Some(heap) = self.heaps.get_mut(key) else { return };
        heap.has_ended = true;
        let (id, sites) = (heap.id, std::mem::take(&mut heap.inherited_sites));
        if !sites.is_empty() || self.inheritance.has_forks(key) {
            heap.blocks.freeze().visit(|address, block| {
                self.pass_on(address, block, self.inheritance.provenance(key, block.site), Some(id), writer);
            });
            for (address, block, provenance) in self.inheritance.take_kept(key) {
                self.pass_on(address, block, provenance, None, writer);
            }
        }
        for site in sites.into_values() {
            self.inheritance.remove_site(site);
        }
        writer.add_event(id, Event::ProcessEnd(id));
    }

    /// Charges a block to its next heir, if it has one, and takes it from the process that is `charged` with it now.
    pub(super) fn pass_on(
        &mut self,
        address: u64,
        block: Block,
        from: Provenance,
        charged: Option<ProcessId>,
        writer: &mut Writer<impl Write>,
    ) {
        let is_staying = |&key: &ProcessKey| self.heaps.get(key).is_some_and(|heap| !heap.is_leaving);
        let heir = self.inheritance.heirs(address, block, from).find(is_staying);
        let Some(heir) = heir.and_then(|key| self.heaps.get_mut(key)) else { return };
        let site = *heir.inherited_sites.entry(from).or_insert_with(|| {
            let thread = *heir.inherited_thread.get_or_insert_with(|| {
                let thread = writer.add_thread(heir.id, Thread::INHERITED_TID);
                writer.add_fact(&Fact::ThreadName(thread, Thread::INHERITED_NAME.into()));
                thread
            });
            let site = writer.add_site(Site { thread, stack: writer.site(from.site).0.stack });
            self.inheritance.add_site(site, from);
            site
        });
        // The heir has a block of its own there only if its free of this one was lost.
        if let Some(own) = heir.blocks.insert(address, Block { site, ..block }) {
            heir.blocks.insert(address, own);
            return;
        }
        let (size, ticks) = (block.size, heir.clock.time(writer.tick(), 0, self.rate).ticks_since(block.birth));
        if let Some(charged) = charged {
            let age = self.ages.of(u64::from(ticks).wrapping_mul(self.rate.stamps_per_tick)).0.max(LEAST_AGE);
            let free = BlockEvent { site: block.site, size, is_free: true, age: Age(age) };
            writer.add_dated_block_events(charged, &[free], &[ticks]);
        }
        writer.add_dated_block_events(heir.id, &[BlockEvent { site, size, is_free: false, age: Age(0) }], &[ticks]);
    }
}
