//! Giving a fault its mapping, its kind, its site and its owner.

use std::ops::Range;
use std::time::Duration;

use heft_faults::{Backing, FaultStack, Swaps};
use heft_profile::{Fault, FaultGroup, GroupId, Owner, Scale, SiteId, StackId, ThreadId};
use heft_trace::Writer;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Books;
use super::blocks::Search;
use super::owners::{LivingHeaps, is_hefts_region};
use super::regions::{Known, is_stack};
use super::tasks::{TaskThread, Tasks};
use crate::output::Output;

/// How far from a block an allocator writes its headers, as it cuts the block out.
const HEADER_REACH: u64 = 4096;
/// A thread that has not allocated this long after a fault was not allocating.
const ALLOCATING_TIME: Duration = Duration::from_millis(100);
/// Without a stack to say that a fault was inside the allocator, only this many wait for a block to turn up.
const MAX_DOUBTFUL: usize = 4;
const SWAPS_READING_INTERVAL: Duration = Duration::from_millis(100);
const HEFT: &str = "[heft]";
const EXEC: &str = "[execve]";

#[derive(Default)]
pub struct FaultBooks {
    /// By thread, so that they can go with it.
    groups: FxHashMap<ThreadId, FxHashMap<FaultGroup, GroupId>>,
    /// A fault inside `malloc` comes before the block's record, so it waits for its thread's next.
    waiting: FxHashMap<ThreadId, Vec<Waiting>>,
}

struct Waiting {
    /// Its group is not set yet.
    fault: Fault,
    group: FaultGroup,
    is_inside_hook: bool,
}

impl FaultBooks {
    fn write(&mut self, thread: ThreadId, fault: Fault, group: FaultGroup, writer: &mut Writer<Output>) {
        let group =
            *self.groups.entry(thread).or_default().entry(group).or_insert_with(|| writer.add_fault_group(&group));
        writer.add_fault(Fault { group, ..fault });
    }

    #[inline(always)]
    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The thread has made a record, which may be that of a new block.
    #[inline(never)]
    pub fn settle(&mut self, thread: ThreadId, block: Option<(Range<u64>, SiteId)>, writer: &mut Writer<Output>) {
        for Waiting { fault, group, is_inside_hook } in self.waiting.remove(&thread).unwrap_or_default() {
            let is_near = |range: &Range<u64>| {
                (range.start.saturating_sub(HEADER_REACH)..range.end.saturating_add(HEADER_REACH))
                    .contains(&fault.address)
            };
            let block = block.as_ref().filter(|(range, _)| is_inside_hook || is_near(range));
            self.write(
                thread,
                fault,
                FaultGroup { owner: block.map_or(group.owner, |&(_, site)| Owner::Block(site)), ..group },
                writer,
            );
        }
    }

    /// Writes the faults that have waited in vain, which with no time given is all of them.
    pub fn settle_old(&mut self, now: Option<Duration>, writer: &mut Writer<Output>) {
        let is_old =
            |last: &Waiting| now.is_none_or(|now| now > Duration::from_nanos(last.fault.end()) + ALLOCATING_TIME);
        let old: Vec<_> =
            self.waiting.iter().filter(|(_, all)| all.last().is_none_or(is_old)).map(|(&thread, _)| thread).collect();
        old.into_iter().for_each(|thread| self.settle(thread, None, writer));
    }

    pub fn forget_ended(&mut self, tasks: &Tasks) {
        let living: FxHashSet<ThreadId> = tasks.thread_ids().collect();
        self.groups.retain(|thread, _| living.contains(thread));
    }

    fn wait(&mut self, thread: ThreadId, waiting: Waiting, writer: &mut Writer<Output>) {
        let all = self.waiting.entry(thread).or_default();
        all.push(waiting);
        if all.len() > MAX_DOUBTFUL && !all[0].is_inside_hook {
            let Waiting { fault, group, .. } = all.remove(0);
            self.write(thread, fault, group, writer);
        }
    }
}

/// Who took a fault.
struct Toucher {
    pid: u32,
    /// Its innermost frame is heft's.
    is_in_heft: bool,
    /// Any of its frames is.
    is_inside_hook: bool,
}

impl Books {
    pub(super) fn enter_fault(&mut self, pid: u32, tid: u32, seen: &heft_faults::Fault, heaps: &dyn LivingHeaps) {
        let (start, address) = (self.timebase.time_at(seen.start), seen.address);
        let task = self.tasks.of(pid, start);
        let (thread, process) = (task.thread_id(tid, &mut self.writer), task.id(&mut self.writer));
        let unwound = task.threads.get(&tid).filter(|_| seen.stack == FaultStack::Current);
        let is_inside_hook = unwound.is_some_and(|thread| !thread.hefts_frames.is_empty());
        let toucher = Toucher { pid, is_in_heft: unwound.is_some_and(TaskThread::is_in_heft), is_inside_hook };
        let (owner, may_be_allocating) = self.owner_of(&toucher, seen, heaps);

        let marker = match (owner, seen.stack) {
            (Owner::Heft, _) => Some(self.marker(HEFT)),
            (_, FaultStack::Exec) => Some(self.marker(EXEC)),
            (_, FaultStack::Unknown) => Some(StackId::TRUNCATED),
            (_, FaultStack::Current) => None,
        };
        let Self { tasks, writer, kernel, stacks, time, .. } = self;
        let task = tasks.of(pid, start);
        let site = match marker {
            Some(stack) => task.marker_site(tid, stack, writer),
            None => task.threads.entry(tid).or_default().stack.site(thread, stacks, writer),
        };
        let Some(known) = task.regions.get_mut(address) else { return };
        let (mapping, file) = known.row(process, address, writer);
        let kind = seen.signs.kind(known.backing, |device| {
            kernel.swaps.take_if(|(read, _)| *time > *read + SWAPS_READING_INTERVAL);
            kernel.swaps.get_or_insert_with(|| (*time, Swaps::read())).1.kind(device)
        });

        let group = FaultGroup { site, kind, size: seen.signs.size, file, owner };
        let fault =
            Fault { start: start.as_nanos() as u64, duration: seen.duration, address, group: GroupId(0), mapping };
        if may_be_allocating {
            kernel.faults.wait(thread, Waiting { fault, group, is_inside_hook }, writer);
        } else {
            kernel.faults.write(thread, fault, group, writer);
        }
    }

    /// Also says whether a block that is about to be recorded may be the owner instead, and sees to it that a region
    /// holds the address.
    fn owner_of(&mut self, toucher: &Toucher, seen: &heft_faults::Fault, heaps: &dyn LivingHeaps) -> (Owner, bool) {
        let (address, task) = (seen.address, self.tasks.of(toucher.pid, self.time));
        let held = self.estates.owner(task, address, Search::Large, heaps);
        let is_stale = |known: &Known| {
            let is_unwritable = seen.signs.is_write() && known.region.protection & libc::PROT_WRITE == 0;
            known.backing == Backing::PrivateFile && (is_unwritable || matches!(held, Some(Owner::Block(_))))
        };
        if task.regions.get(address).is_none_or(is_stale) {
            task.regions.recover(toucher.pid, address, self.time);
        }
        let Some(known) = task.regions.get(address) else { return (Owner::Unknown, false) };
        let (region, image) = (&known.region, task.regions.image_at(address));
        let owner = match held {
            _ if toucher.is_in_heft => Owner::Heft,
            Some(owner @ Owner::Block(_)) => owner,
            Some(owner) if !region.is_file() || known.backing != Backing::PrivateFile => owner,
            _ if self.records_heap && (is_hefts_region(region) || image == Some(true)) => Owner::Heft,
            _ if known.backing != Backing::Anonymous => Owner::File,
            _ if image.is_some() => Owner::Variables,
            _ if is_stack(region, task.regions.get(region.range.start.wrapping_sub(1)).map(|below| &below.region))
                || (region.range.contains(&seen.sp) && address + HEADER_REACH >= seen.sp) =>
            {
                Owner::Stack
            }
            _ if task.heap.is_none() && task.ancestors.is_empty() => Owner::Unknown,
            _ => match (!toucher.is_inside_hook)
                .then(|| self.estates.owner(task, address, Search::Small, heaps))
                .flatten()
            {
                Some(owner) => owner,
                None if self.scale != Scale::Exact || task.was_running => return (Owner::Unknown, true),
                None => return (Owner::Allocator, true),
            },
        };
        (owner, false)
    }
}
