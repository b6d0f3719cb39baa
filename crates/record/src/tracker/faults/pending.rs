//! Writing faults, and holding back those whose owner may be a block that is not recorded yet.
//!
//! A fault inside `malloc` comes before the block's record. So it waits for its thread's next allocation.

use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use heft_model::{Fault, FaultGroup, GroupId, Owner, SiteId, ThreadId};
use heft_trace::Writer;
use rustc_hash::FxHashMap;

/// How far from a block an allocator writes its headers, as it cuts the block out.
const HEADER_REACH: u64 = 4096;
/// A thread that has not allocated this long after a fault was not allocating.
const ALLOCATING_TIME: Duration = Duration::from_millis(100);
/// One allocation causes only a few faults. So unless their stacks show that they were inside the allocator, only a
/// thread's latest few wait.
const MAX_DOUBTFUL: usize = 4;

#[derive(Default)]
pub struct PendingFaults {
    /// The groups that have been written. They are kept by thread, so that they can be dropped when it ends.
    groups: FxHashMap<ThreadId, FxHashMap<FaultGroup, GroupId>>,
    waiting: FxHashMap<ThreadId, Vec<Waiting>>,
}

struct Waiting {
    /// Its group is not set yet.
    fault: Fault,
    group: FaultGroup,
    is_inside_hook: bool,
}

impl PendingFaults {
    pub fn write(&mut self, thread: ThreadId, fault: Fault, group: FaultGroup, writer: &mut Writer<impl Write>) {
        let group =
            *self.groups.entry(thread).or_default().entry(group).or_insert_with(|| writer.add_fault_group(&group));
        writer.add_fault(Fault { group, ..fault });
    }

    pub fn defer(
        &mut self,
        thread: ThreadId,
        fault: Fault,
        group: FaultGroup,
        is_inside_hook: bool,
        writer: &mut Writer<impl Write>,
    ) {
        let all = self.waiting.entry(thread).or_default();
        all.push(Waiting { fault, group, is_inside_hook });
        if all.len() > MAX_DOUBTFUL && !all[0].is_inside_hook {
            let Waiting { fault, group, .. } = all.remove(0);
            self.write(thread, fault, group, writer);
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Writes a thread's waiting faults, and gives its new block those that making the block caused.
    #[inline(never)]
    pub fn settle(&mut self, thread: ThreadId, block: Option<(Range<u64>, SiteId)>, writer: &mut Writer<impl Write>) {
        for Waiting { fault, group, is_inside_hook } in self.waiting.remove(&thread).unwrap_or_default() {
            let is_near = |range: &Range<u64>| {
                let reach = range.start.saturating_sub(HEADER_REACH)..range.end.saturating_add(HEADER_REACH);
                reach.contains(&fault.address)
            };
            let block = block.as_ref().filter(|(range, _)| is_inside_hook || is_near(range));
            let owner = block.map_or(group.owner, |&(_, site)| Owner::Block(site));
            self.write(thread, fault, FaultGroup { owner, ..group }, writer);
        }
    }

    pub fn settle_old(&mut self, now: Option<Duration>, writer: &mut Writer<impl Write>) {
        let is_old =
            |last: &Waiting| now.is_none_or(|now| now > Duration::from_nanos(last.fault.end()) + ALLOCATING_TIME);
        let old = self.waiting.iter().filter(|(_, all)| all.last().is_none_or(is_old));
        for thread in old.map(|(&thread, _)| thread).collect::<Vec<_>>() {
            self.settle(thread, None, writer);
        }
    }

    pub fn forget_threads(&mut self, has_ended: impl Fn(ThreadId) -> bool) {
        self.groups.retain(|&thread, _| !has_ended(thread));
    }
}

#[cfg(test)]
mod tests {
    use heft_model::{FaultKind, Mapping};

    use super::*;
    use crate::tracker::testing::{add_process, read_back, writer};

    #[test]
    fn a_new_block_takes_the_faults_near_it_and_those_inside_the_allocator() {
        let (mut pending, mut writer, thread) = (PendingFaults::default(), writer(), ThreadId(0));
        let ((process, [site, block]), name) = (add_process(&mut writer), writer.add_name("[heap]"));
        let mapping = writer.add_mapping(&Mapping { process, range: 0..1 << 30, name, file_offset: None });
        let group = FaultGroup { site, kind: FaultKind::ALL[0], size: 4096, file: name, owner: Owner::Allocator };
        for (start, address, is_inside_hook) in [(1, 0x8ff0, false), (2, 0x10_0000, false), (3, 0x10_0000, true)] {
            let fault = Fault { start, duration: 1, address, group: GroupId(0), mapping };
            pending.defer(thread, fault, group, is_inside_hook, &mut writer);
        }
        pending.settle(thread, Some((0x9000..0x9010, block)), &mut writer);
        let profile = read_back(writer);
        let faults = profile.history.faults(0).unwrap();
        let owners = Vec::from_iter(faults.iter().map(|fault| profile.fault_groups[fault.group].owner));
        assert_eq!(owners, [Owner::Block(block), Owner::Allocator, Owner::Block(block)]);
    }
}
