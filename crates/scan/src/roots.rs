//! Which memory outside the blocks is a root, and whose.
//!
//! Everything is a root unless it is known to be dead or the allocator's. A mistake then hides a leak, and invents none.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use heft_model::SiteId;
use heft_procfs::maps::Region;

use crate::memory::Memory;
use crate::modules::{self, Module};
use crate::{Process, Thread};

/// The size and the alignment of each heap of a glibc arena other than the first.
const ARENA_BYTES: u64 = 64 << 20;
/// An arena's own state follows the header of its first heap, within this many bytes.
const ARENA_HEADER: u64 = 64;
/// glibc's control block of a thread takes less than this, and has this alignment.
const CONTROL_BLOCK_BYTES: u64 = 4096;
const CONTROL_BLOCK_ALIGNMENT: usize = 64;
/// For the padding between the thread-local variables of two modules.
const THREAD_LOCAL_PADDING: u64 = 128;
/// How the code starts that a signal handler returns to, and the code that a function of `makecontext` returns to.
const STACK_SWITCH_CODE: [&[u8]; 2] = [b"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", b"\x48\x89\xdc\x48\x8b\x3c\x24"];
const ENDBR64: &[u8] = b"\xf3\x0f\x1e\xfa";

/// The indexes are those of threads and of modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Variables(usize),
    /// With its registers.
    Stack(usize),
    ThreadLocal(usize),
    /// What glibc keeps of a thread that has ended.
    EndedThread,
    OwnMapping(SiteId),
    /// The heap, where it is not known to be free.
    UnknownBlocks,
    /// What the kernel holds for the process.
    Epoll,
    Other,
}

/// Ranges by their start, each with its end. They never overlap.
#[derive(Default)]
struct Areas(BTreeMap<u64, (u64, Area)>);

impl Areas {
    fn split_at(&mut self, address: u64) {
        if let Some((_, (end, area))) = self.0.range_mut(..address).next_back().filter(|(_, (end, _))| *end > address) {
            let upper = (std::mem::replace(end, address), *area);
            self.0.insert(address, upper);
        }
    }

    /// `None` makes the range no root.
    fn set(&mut self, range: Range<u64>, area: Option<Area>) {
        if !range.is_empty() {
            self.split_at(range.start);
            self.split_at(range.end);
            self.0.extract_if(range.clone(), |_, _| true).count();
            self.0.extend(area.map(|area| (range.start, (range.end, area))));
        }
    }
}

pub struct Survey<'a> {
    pub process: &'a Process,
    pub memory: &'a Memory,
    pub regions: &'a [Region],
    pub modules: &'a [Module],
}

impl Survey<'_> {
    /// In order of address. They may overlap blocks, which then come first.
    pub fn roots(&self) -> Vec<(Range<u64>, Area)> {
        let (mut areas, process) = (Areas::default(), self.process);
        for region in self.regions.iter().filter(|region| !is_hefts(region)) {
            areas.set(region.range.clone(), Some(Area::Other));
        }
        for range in self.allocators_memory() {
            areas.set(range, process.has_unknown_blocks.then_some(Area::UnknownBlocks));
        }
        for (index, region) in self.regions.iter().enumerate().filter(|&(index, _)| self.has_guard(index)) {
            if let Some(control_block) = self.ended_threads_control_block(index) {
                areas.set(region.range.start..control_block, None);
                areas.set(control_block..region.range.end, Some(Area::EndedThread));
            }
        }
        for (index, thread) in process.threads.iter().enumerate() {
            self.add_stack(&mut areas, index, thread);
        }
        for (range, site) in &process.own_mappings {
            areas.set(range.clone(), Some(Area::OwnMapping(*site)));
        }
        let thread_local_bytes = self.modules.iter().map(|module| module.thread_local_bytes);
        let thread_local_bytes = thread_local_bytes.fold(THREAD_LOCAL_PADDING, u64::saturating_add);
        for (index, &Thread { thread_pointer, .. }) in process.threads.iter().enumerate() {
            let Some(region) = self.index_of(thread_pointer).map(|index| &self.regions[index]) else { continue };
            let storage = thread_pointer.saturating_sub(thread_local_bytes)..thread_pointer + CONTROL_BLOCK_BYTES;
            let storage = region.clipped(storage).range;
            areas.set(storage, Some(Area::ThreadLocal(index)));
        }
        for (index, module) in self.modules.iter().enumerate() {
            for range in &module.variables {
                areas.set(range.clone(), (!module.is_hefts()).then_some(Area::Variables(index)));
            }
        }
        areas.0.into_iter().map(|(start, (end, area))| (start..end, area)).collect()
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let index = self.regions.partition_point(|region| region.range.end <= address);
        self.regions.get(index)?.range.contains(&address).then_some(index)
    }

    fn allocators_memory(&self) -> Vec<Range<u64>> {
        let (mut ranges, heap_start) = (Vec::new(), heft_procfs::process::heap_start(self.process.pid));
        for region in self.regions {
            match heap_start {
                Some(start) if region.path == Path::new("[heap]") => {
                    ranges.push(start.max(region.range.start)..region.range.end)
                }
                _ if region.is_file() => {}
                _ => ranges.extend(self.arenas_in(region)),
            }
        }
        // An allocator's `munmap` is not recorded, so something else may have its range by now.
        for range in &self.process.allocator_mappings {
            let first = self.regions.partition_point(|region| region.range.end <= range.start);
            let overlapping = self.regions[first..].iter().take_while(|region| region.range.start < range.end);
            let anonymous = overlapping.filter(|region| !region.is_file() && !is_hefts(region));
            ranges.extend(anonymous.map(|region| region.clipped(range.clone()).range));
        }
        ranges
    }

    /// Each starts with the address of its arena, the previous heap, its size, and how much of it is accessible.
    fn arenas_in(&self, region: &Region) -> impl Iterator<Item = Range<u64>> {
        let end = if region.protection == 0 { 0 } else { region.range.end };
        let starts = (region.range.start.next_multiple_of(ARENA_BYTES)..end).step_by(ARENA_BYTES as usize);
        starts.filter_map(move |start| {
            let [arena, previous, size, accessible] = self.memory.read_if_present::<[u64; 4]>(start)?;
            let is_linked = previous % ARENA_BYTES == 0 && (previous != 0 || arena.wrapping_sub(start) <= ARENA_HEADER);
            let is_sized = size > 0 && size <= accessible && accessible <= ARENA_BYTES.min(end - start);
            (is_linked && is_sized && (1..=ARENA_HEADER).contains(&(arena % ARENA_BYTES)))
                .then(|| start..start + accessible)
        })
    }

    /// Whether a region is writable and anonymous, with a guard right under it, as glibc makes a thread's stack.
    fn has_guard(&self, index: usize) -> bool {
        let (region, below) = (&self.regions[index], index.checked_sub(1).map(|below| &self.regions[below]));
        let is_guard = |below: &Region| below.protection == 0 && below.range.end == region.range.start;
        // Since 2.42, glibc puts the guard inside the stack's own mapping where the kernel lets it.
        !region.is_file()
            && region.protection & libc::PROT_WRITE != 0
            && (below.is_some_and(is_guard) || self.memory.is_guard(region.range.start))
    }

    /// glibc keeps the stacks of ended threads for new ones. Each ends in a control block, which points to itself.
    fn ended_threads_control_block(&self, index: usize) -> Option<u64> {
        let range = &self.regions[index].range;
        let is_in_use =
            |thread: &Thread| range.contains(&thread.thread_pointer) || range.contains(&thread.stack_pointer);
        if self.process.threads.iter().any(is_in_use) {
            return None;
        }
        let start = range.end - CONTROL_BLOCK_BYTES;
        let top: [u64; CONTROL_BLOCK_BYTES as usize / 8] = self.memory.read_if_present(start)?;
        let mut places = (start..).step_by(CONTROL_BLOCK_ALIGNMENT).zip(top.chunks(CONTROL_BLOCK_ALIGNMENT / 8));
        places.find(|&(address, words)| words[0] == address && words[2] == address).map(|(address, _)| address)
    }

    fn add_stack(&self, areas: &mut Areas, index: usize, thread: &Thread) {
        let Some(place) = self.index_of(thread.stack_pointer) else { return };
        let Region { range, path, .. } = &self.regions[place];
        let is_main = path == Path::new("[stack]");
        let top = if is_main { range.end } else { thread.thread_pointer };
        let is_own = is_main || (self.has_guard(place) && (thread.stack_pointer..range.end).contains(&top));
        // Otherwise it is on a coroutine's or a signal handler's stack, and all of its own stays a root.
        if !is_own {
            return;
        }
        // Stacks with no guard mapping between them merge into one region.
        let others = self.process.threads.iter().map(|other| other.thread_pointer);
        let below = others.filter(|pointer| (range.start..thread.stack_pointer).contains(pointer)).max();
        let bottom = below.map_or(range.start, |pointer| (pointer + CONTROL_BLOCK_BYTES).min(thread.stack_pointer));
        let live = thread.stack_pointer..top;
        let is_shared = |other: &Thread| (bottom..thread.stack_pointer).contains(&other.stack_pointer);
        let may_be_live = self.process.threads.iter().any(is_shared) || self.may_be_nested_stack(live.clone());
        areas.set(bottom..live.start, may_be_live.then_some(Area::Stack(index)));
        areas.set(live, Some(Area::Stack(index)));
    }

    /// Whether these frames may be on a stack that is a local array. The frames that it was entered from are then
    /// under the stack pointer.
    fn may_be_nested_stack(&self, frames: Range<u64>) -> bool {
        let page_bytes = self.memory.page_bytes;
        let leads_to_switch = |&word: &u64| {
            let is_glibcs = modules::holding(self.modules, word).is_some_and(|index| self.modules[index].is_glibc());
            let is_code = is_glibcs && self.index_of(word).is_some_and(|index| self.regions[index].is_code());
            is_code.then(|| self.memory.read::<[u8; 16]>(word)).flatten().is_some_and(|code| {
                let code = code.strip_prefix(ENDBR64).unwrap_or(&code);
                STACK_SWITCH_CODE.iter().any(|start| code.starts_with(start))
            })
        };
        let mut words = vec![0; page_bytes as usize / 8];
        (frames.start / page_bytes * page_bytes..frames.end).step_by(page_bytes as usize).any(|page| {
            let within =
                frames.start.saturating_sub(page) as usize / 8..(frames.end - page).min(page_bytes) as usize / 8;
            self.memory.read_if_present::<u8>(page).is_some()
                && self.memory.read_pages(page, &mut words) == 0
                && words[within].iter().any(leads_to_switch)
        })
    }
}

/// heft's library maps its private memory as `PROT_WRITE` alone.
fn is_hefts(region: &Region) -> bool {
    let path = region.path.as_os_str().as_encoded_bytes();
    (path.is_empty() && region.protection == libc::PROT_WRITE) || path.starts_with(b"/memfd:heft-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_area_replaces_the_part_that_it_covers() {
        let mut areas = Areas::default();
        areas.set(0..100, Some(Area::Other));
        areas.set(20..40, None);
        areas.set(30..60, Some(Area::Stack(0)));
        let expected = [(0, (20, Area::Other)), (30, (60, Area::Stack(0))), (60, (100, Area::Other))];
        assert_eq!(Vec::from_iter(areas.0), expected);
    }
}
