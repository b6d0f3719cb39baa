//! A process's mappings of every sort, as the kernel has reported them.
//!
//! It reports no `munmap` and no `mremap`. So a region stays until another takes its place, and may be stale.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use heft_faults::Backing;
use heft_model::{Mapping, MappingId, NameId, ProcessId};
use heft_procfs::maps::Region;
use heft_trace::Writer;

/// The widest guard under a thread's stack that is known as one.
const MAX_GUARD: u64 = 1 << 20;
/// glibc's arenas start at multiples of this. The unused end of one is `PROT_NONE`, and can look like a guard under the
/// next.
const ARENA: u64 = 64 << 20;
/// Reading all of a process's maps is dear, so it is done at most this often.
const READING_INTERVAL: Duration = Duration::from_millis(10);
/// The size of the made-up region that stands in for a mapping that was gone before it could be looked up.
const UNKNOWN_SPAN: u64 = 2 << 20;

#[derive(Clone)]
pub struct Known {
    pub region: Region,
    pub backing: Backing,
    /// A thread has been created on it.
    pub is_thread_stack: bool,
    /// Its row in the file, its name, and the range that the row has so far.
    row: Option<(MappingId, NameId, Range<u64>)>,
}

#[derive(Default)]
pub struct Regions {
    /// The process, whose mounts may not be heft's.
    pub pid: u32,
    /// By start. They never overlap.
    known: BTreeMap<u64, Known>,
    /// The loaded programs and libraries with their variables, by start: the end, and whether it is heft's.
    images: BTreeMap<u64, (u64, bool)>,
    last_reading: Option<Duration>,
}

fn may_be_arena(region: &Region) -> bool {
    region.range.start.is_multiple_of(ARENA)
}

/// The kernel aligns large mappings to 2 MiB, so one in 32 starts where an arena would. glibc also reserves the rest.
pub fn is_arena(region: &Region, next: Option<&Region>) -> bool {
    let is_rest = |next: &Region| {
        next.protection == 0
            && next.range.start == region.range.end
            && next.range.end >= region.range.end.next_multiple_of(ARENA)
    };
    may_be_arena(region) && next.is_some_and(is_rest)
}

/// Whether an anonymous region is a stack, by its name or by the guard that thread libraries put under one.
pub fn is_stack(region: &Region, below: Option<&Region>) -> bool {
    let is_guard =
        |below: &Region| below.protection == 0 && !below.is_file() && below.range.end - below.range.start <= MAX_GUARD;
    region.path.as_os_str() == "[stack]" || (!may_be_arena(region) && below.is_some_and(is_guard))
}

impl Known {
    pub fn row(&mut self, process: ProcessId, address: u64, writer: &mut Writer<impl Write>) -> (MappingId, NameId) {
        let region = &self.region;
        let (id, name, range) = self.row.get_or_insert_with(|| {
            let path = region.path.to_string_lossy();
            let name = writer.add_name(if path.is_empty() { "[anonymous]" } else { &path });
            let file_offset = region.is_file().then_some(region.offset);
            let mapping = Mapping { process, range: region.range.clone(), name, file_offset };
            (writer.add_mapping(&mapping), name, mapping.range)
        });
        if !range.contains(&address) {
            *range = range.start.min(region.range.start)..range.end.max(region.range.end);
            writer.extend_mapping(*id, range.clone());
        }
        (*id, *name)
    }

    /// Whether `new` is this mapping grown, or a part of it with other rights.
    fn goes_on_as(&self, new: &Region) -> bool {
        let old = &self.region;
        let origin = |region: &Region| region.is_file().then(|| region.range.start.wrapping_sub(region.offset));
        let is_related = old.range.start == new.range.start
            || old.range.end == new.range.end
            || (old.range.start < new.range.start && new.range.end < old.range.end);
        is_related && (&old.path, old.inode, origin(old)) == (&new.path, new.inode, origin(new))
    }
}

impl Regions {
    /// A copy that has no rows in the file yet.
    pub fn forked(&self) -> Self {
        let known = self.known.iter().map(|(&start, known)| (start, Known { row: None, ..known.clone() })).collect();
        Self { pid: self.pid, known, images: self.images.clone(), last_reading: None }
    }

    pub fn insert(&mut self, region: Region) {
        let (range, mut row) = (region.range.clone(), None);
        while let Some((&start, _)) =
            self.known.range(..range.end).next_back().filter(|(_, old)| old.region.range.end > range.start)
        {
            let Some(old) = self.known.remove(&start) else { break };
            row = row.or_else(|| old.row.clone().filter(|_| old.goes_on_as(&region)));
            for rest in
                [start..range.start, range.end..old.region.range.end].into_iter().filter(|rest| !rest.is_empty())
            {
                self.known.insert(rest.start, Known { region: old.region.clipped(rest), row: old.row.clone(), ..old });
            }
        }
        if !range.is_empty() {
            let backing = Backing::in_process(&region, self.pid);
            self.known.insert(range.start, Known { backing, region, row, is_thread_stack: false });
        }
    }

    pub fn mark_thread_stack(&mut self, address: u64) {
        if let Some(known) = self.get_mut(address) {
            known.is_thread_stack = true;
        }
    }

    pub fn add_image(&mut self, range: Range<u64>, is_hefts: bool) {
        while let Some((&start, _)) = self.images.range(..range.end).next_back().filter(|(_, old)| old.0 > range.start)
        {
            self.images.remove(&start);
        }
        self.images.insert(range.start, (range.end, is_hefts));
    }

    /// Whether the image that holds an address is heft's library, if any does.
    pub fn image_at(&self, address: u64) -> Option<bool> {
        self.images
            .range(..=address)
            .next_back()
            .filter(|(_, (end, _))| address < *end)
            .map(|(_, &(_, is_hefts))| is_hefts)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Known> {
        self.known.values()
    }

    pub fn get(&self, address: u64) -> Option<&Known> {
        self.known
            .range(..=address)
            .next_back()
            .map(|(_, known)| known)
            .filter(|known| address < known.region.range.end)
    }

    pub fn get_mut(&mut self, address: u64) -> Option<&mut Known> {
        self.known
            .range_mut(..=address)
            .next_back()
            .map(|(_, known)| known)
            .filter(|known| address < known.region.range.end)
    }

    /// Finds out what `mremap` has put at an address. The process has run on since, so a file is believed only if it is
    /// one that was mapped already.
    pub fn recover(&mut self, address: u64, now: Duration, read_maps: impl FnOnce() -> Vec<Region>) {
        let is_due = self.last_reading.is_none_or(|last| now > last + READING_INTERVAL);
        self.last_reading = if is_due { Some(now) } else { self.last_reading };
        let is_credible =
            |region: &Region| !region.is_file() || self.known.values().any(|known| known.region.inode == region.inode);
        let current = if is_due { read_maps() } else { Vec::new() };
        let found = current.into_iter().find(|region| region.range.contains(&address)).filter(is_credible);
        let stale = self.get(address).map(|known| known.region.clone());
        let found = found
            .filter(|region| stale.as_ref().is_none_or(|stale| stale.inode != region.inode))
            .unwrap_or_else(|| {
                let start = address / UNKNOWN_SPAN * UNKNOWN_SPAN;
                Region {
                    range: start..start.saturating_add(UNKNOWN_SPAN),
                    protection: libc::PROT_READ | libc::PROT_WRITE,
                    ..Region::default()
                }
            });
        // It must not replace its neighbours, which the kernel did report.
        let room = stale.map(|stale| stale.range).unwrap_or_else(|| {
            let below = self.known.range(..=address).next_back().map_or(0, |(_, known)| known.region.range.end);
            below..self.known.range(address..).next().map_or(u64::MAX, |(&start, _)| start)
        });
        self.insert(found.clipped(room));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_cuts_a_hole_in_a_file_and_leaves_its_offsets_right() {
        let mut regions = Regions::default();
        regions.insert(Region { range: 0x1000..0x9000, offset: 0x20_000, path: "/data".into(), ..Region::default() });
        regions.insert(Region { range: 0x3000..0x4000, ..Region::default() });
        let found = [0x2fff, 0x3000, 0x4000].map(|address| regions.get(address).unwrap());
        assert_eq!(found.map(|known| known.backing), [Backing::PrivateFile, Backing::Anonymous, Backing::PrivateFile]);
        assert_eq!((found[2].region.offset, &found[2].region.range), (0x23_000, &(0x4000..0x9000)));
        assert!(regions.get(0x9000).is_none());
    }
}
