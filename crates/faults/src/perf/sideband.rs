//! The kernel's records of mappings, forks, execs, names and exits, which both sources need.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use heft_procfs::maps::Region;
use perf_event_open_sys::bindings as perf;

use super::records::{self, Fields};
use super::ring::{PerfRing, WAKEUPS_A_RING};
use super::{Attributes, Counter, Events};
use crate::event::Place;
use crate::processes::Processes;
use crate::source::Ring;
use crate::target::Scope;

/// An exec writes more bytes of records than this, and so wakes the reader.
const PROMPT_WATERMARK: usize = 512;

pub struct Sideband {
    rings: Vec<(u32, Arc<OwnedFd>)>,
    pub events: Events,
    /// Records that found their ring full.
    pub lost: u64,
}

impl Sideband {
    /// `size` is that of each CPU's ring.
    pub fn open(cpus: &[u32], size: usize, is_prompt: bool) -> io::Result<(Self, Vec<Box<dyn Ring>>)> {
        let rings = PerfRing::for_cpus(cpus, size, if is_prompt { PROMPT_WATERMARK } else { size / WAKEUPS_A_RING })?;
        let owners = cpus.iter().zip(&rings).map(|(&cpu, ring)| (cpu, ring.owner.clone())).collect();
        let rings = rings.into_iter().map(|ring| Box::new(ring) as _).collect();
        Ok((Self { rings: owners, events: Events::default(), lost: 0 }, rings))
    }

    pub fn attach(&mut self, scope: Scope) -> io::Result<()> {
        let mut attributes = Attributes::new(Counter::Nothing);
        attributes.0.set_mmap(1);
        attributes.0.set_mmap2(1);
        attributes.0.set_mmap_data(1);
        attributes.0.set_comm(1);
        attributes.0.set_comm_exec(1);
        attributes.0.set_task(1);
        for (cpu, ring) in &self.rings {
            self.events.add_writer(attributes.open(scope, Some(*cpu))?, ring)?;
        }
        Ok(())
    }

    /// Returns the thread that has ended, if that is what the record says.
    pub fn enter(&mut self, record: &[u8], processes: &mut Processes) -> Option<Place> {
        let (kind, flags, mut fields) = Fields::of(record);
        let (time, pid, second) = (records::time(record), fields.small(), fields.small());
        if kind == perf::PERF_RECORD_LOST {
            self.lost += fields.word();
            processes.doubt_mappings();
            return None;
        }
        if !processes.is_traced(pid) {
            return None;
        }
        let at = Place { time, pid, tid: second };
        match kind {
            perf::PERF_RECORD_MMAP2 => processes.map(at, region(fields)),
            perf::PERF_RECORD_COMM => {
                let name = String::from_utf8_lossy(fields.text()).into_owned();
                if flags & perf::PERF_RECORD_MISC_COMM_EXEC == 0 {
                    processes.rename(at, name);
                } else {
                    processes.exec(at, name);
                }
            }
            perf::PERF_RECORD_FORK => processes.start(Place { tid: fields.small(), ..at }, second, fields.small()),
            perf::PERF_RECORD_EXIT => return Some(Place { tid: fields.small(), ..at }),
            _ => {}
        }
        None
    }
}

fn region(mut fields: Fields<'_>) -> Region {
    let [start, length, offset, _device, inode, _generation] = [(); 6].map(|()| fields.word());
    let (protection, flags) = (fields.small() as i32, fields.small() as i32);
    let (range, is_shared) = (start..start.saturating_add(length), flags & libc::MAP_SHARED != 0);
    Region { range, protection, is_shared, offset, inode, ..Region::default() }.named(fields.text())
}
