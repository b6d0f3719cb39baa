//! The source that needs no privilege: plain perf samples.
//!
//! An ordinary user may lock little memory, so the large stack samples have rings of their own. When those overflow,
//! the faults are still recorded.

use std::cell::Cell;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use heft_model::{FaultSource, Tracing};
use perf_event_open_sys::bindings as perf;
use rustc_hash::FxHashMap;

use super::pairing::{Pairing, Sample};
use super::records::Fields;
use super::ring::{PerfRing, WAKEUPS_A_RING};
use super::sample_size::{Fit, SMALL, SampleSize, Size};
use super::sharing::shares_samples;
use super::{Attributes, Counter, Events};
use crate::kind::Outcome;
use crate::processes::Processes;
use crate::source::{Opened, Source};
use crate::target::Scope;
use crate::unwinding::Registers;

/// Nanoseconds enough for the kernel to copy the largest stack, which nothing preempts.
const COPYING_TIME: u64 = 50_000;

#[derive(Clone, Copy)]
enum Role {
    Begin,
    Stack(Size),
    End(Outcome),
}

struct Cpu {
    number: u32,
    faults: Arc<OwnedFd>,
    stacks: Option<Arc<OwnedFd>>,
}

pub struct Samples {
    cpus: Vec<Cpu>,
    stack_bytes: u32,
    sees_kernel_mode: bool,
    /// See [`shares_samples`]. A fault's stack is then written after the sample of its end, with that one's id and time.
    shares_samples: bool,
    begins: Events,
    /// The stacks of minor faults come from one of the first two.
    large_stacks: Events,
    small_stacks: Events,
    major_stacks: Events,
    sample_size: SampleSize,
    has_stopped: Cell<bool>,
    ends: Events,
    roles: FxHashMap<u64, Role>,
    pairing: Pairing,
    /// Samples that found a ring of faults full. A fault has two.
    lost_samples: u64,
}

impl Samples {
    /// `sizes` are those of each CPU's rings of faults and of stacks. With no `stack_bytes` there are none of the latter.
    pub fn open(cpus: &[u32], sizes: [usize; 2], stack_bytes: u32) -> io::Result<Opened> {
        let shares_samples = stack_bytes != 0 && shares_samples()?;
        let faults = PerfRing::for_cpus(cpus, sizes[0], sizes[0] / WAKEUPS_A_RING)?;
        let mut stacks =
            PerfRing::for_cpus(if stack_bytes == 0 { &[] } else { cpus }, sizes[1], sizes[1] / WAKEUPS_A_RING)?;
        for ring in &mut stacks {
            // A stack that has the same time as its fault's end must still be merged before it.
            ring.head_start = shares_samples.into();
        }
        let cpu = |(index, &number): (usize, &u32)| Cpu {
            number,
            faults: faults[index].owner.clone(),
            stacks: stacks.get(index).map(|ring| ring.owner.clone()),
        };
        let source = Self {
            cpus: cpus.iter().enumerate().map(cpu).collect(),
            stack_bytes,
            sees_kernel_mode: Attributes::new(Counter::Nothing).with_kernel_mode(true).open_own(cpus[0]).is_ok(),
            shares_samples,
            begins: Events::default(),
            large_stacks: Events::default(),
            small_stacks: Events::default(),
            major_stacks: Events::default(),
            sample_size: SampleSize::default(),
            has_stopped: Cell::new(false),
            ends: Events::default(),
            roles: FxHashMap::default(),
            pairing: Pairing::default(),
            lost_samples: 0,
        };
        Ok((Box::new(source), faults.into_iter().chain(stacks).map(|ring| Box::new(ring) as _).collect()))
    }

    fn attributes(&self, counter: Counter, role: Role) -> Attributes {
        let mut attributes = Attributes::new(counter).with_kernel_mode(self.sees_kernel_mode);
        attributes.0.sample_type |= u64::from(perf::PERF_SAMPLE_ADDR | perf::PERF_SAMPLE_ID);
        attributes.0.sample_type |= u64::from(match role {
            Role::Begin => perf::PERF_SAMPLE_REGS_USER | perf::PERF_SAMPLE_DATA_PAGE_SIZE,
            Role::Stack(_) => perf::PERF_SAMPLE_REGS_USER | perf::PERF_SAMPLE_STACK_USER,
            Role::End(_) => perf::PERF_SAMPLE_DATA_PAGE_SIZE,
        });
        (attributes.0.sample_regs_user, attributes.0.sample_stack_user) = match role {
            Role::Begin => (Registers::PERF_IP, 0),
            Role::Stack(size @ Size::Large) => (self.register_mask(size), self.stack_bytes),
            Role::Stack(size @ Size::Small) => (self.register_mask(size), SMALL),
            Role::End(_) => (0, 0),
        };
        attributes
    }

    /// Each register costs the program about 40 ns. A kernel that shares a sample makes room for only the first event's
    /// registers, so there both sizes have the same.
    fn register_mask(&self, size: Size) -> u64 {
        if size == Size::Small && !self.shares_samples { Registers::PERF_USUAL } else { Registers::PERF_ALL }
    }

    /// The new events are switched on before the old ones are switched off, so that no fault has neither.
    fn adapt_sample_size(&mut self, fit: Fit) {
        let size = self.sample_size.note_stack(fit).filter(|_| self.stack_bytes > SMALL && !self.has_stopped.get());
        let [new, old] = match size {
            Some(Size::Small) => [&self.small_stacks, &self.large_stacks],
            Some(Size::Large) => [&self.large_stacks, &self.small_stacks],
            None => return,
        };
        new.set_enabled(true);
        old.set_enabled(false);
    }
}

impl Source for Samples {
    fn attach(&mut self, scope: Scope) -> io::Result<()> {
        // Of two events on one counter the later fires first, so a stack comes before the end that it belongs to.
        let mut events = [
            (Counter::FaultBegins, Role::Begin),
            (Counter::MinorFaultEnds, Role::End(Outcome::Minor)),
            (Counter::MajorFaultEnds, Role::End(Outcome::Major)),
            (Counter::MinorFaultEnds, Role::Stack(Size::Small)),
            (Counter::MinorFaultEnds, Role::Stack(Size::Large)),
            (Counter::MajorFaultEnds, Role::Stack(Size::Large)),
        ];
        if self.shares_samples {
            // Otherwise each end would be as large as its stack.
            events[1..].reverse();
        }
        for (counter, role) in events {
            let attributes = self.attributes(counter, role);
            for cpu in &self.cpus {
                let (events, ring) = match (role, &cpu.stacks) {
                    (Role::Begin, _) => (&mut self.begins, &cpu.faults),
                    (Role::End(_), _) => (&mut self.ends, &cpu.faults),
                    (Role::Stack(_), None) => continue,
                    (Role::Stack(Size::Small), Some(ring)) => (&mut self.small_stacks, ring),
                    (_, Some(ring)) if counter == Counter::MajorFaultEnds => (&mut self.major_stacks, ring),
                    (_, Some(ring)) => (&mut self.large_stacks, ring),
                };
                let open =
                    if matches!(role, Role::Stack(Size::Small)) { Attributes::open_off } else { Attributes::open };
                self.roles.insert(events.add_writer(open(attributes, scope, Some(cpu.number))?, ring)?, role);
            }
        }
        Ok(())
    }

    /// Beginnings are switched on last and off first. One whose end was not being sampled would pass for a failed fault.
    fn set_enabled(&self, is_enabled: bool) {
        let order: &[&Events] = if is_enabled {
            &[&self.large_stacks, &self.major_stacks, &self.ends, &self.begins]
        } else {
            &[&self.begins, &self.ends, &self.large_stacks, &self.small_stacks, &self.major_stacks]
        };
        self.has_stopped.set(!is_enabled);
        for events in order {
            events.set_enabled(is_enabled);
        }
    }

    fn enter(&mut self, ring: usize, record: &[u8], processes: &mut Processes) {
        let (kind, flags, mut fields) = Fields::of(record);
        if kind == perf::PERF_RECORD_LOST && ring < self.cpus.len() {
            let [_id, count] = [fields.word(), fields.word()];
            self.lost_samples += count;
            self.pairing.note_loss();
        }
        if kind != perf::PERF_RECORD_SAMPLE {
            return;
        }
        let is_in_kernel_mode = flags & perf::PERF_RECORD_MISC_CPUMODE_MASK == perf::PERF_RECORD_MISC_KERNEL;
        let sample = Sample { at: fields.place(), address: fields.word(), id: fields.word(), is_in_kernel_mode };
        let has_registers = |fields: &mut Fields<'_>| fields.word() != u64::from(perf::PERF_SAMPLE_REGS_ABI_NONE);
        let has_foreign_id = self.shares_samples && ring >= self.cpus.len();
        match if has_foreign_id { Some(&Role::Stack(Size::Large)) } else { self.roles.get(&sample.id) } {
            Some(role) if !processes.is_traced(sample.at.pid) => {
                self.pairing.accounted += u64::from(matches!(role, Role::End(_)));
            }
            Some(Role::Begin) => {
                let ip = if has_registers(&mut fields) { fields.word() } else { 0 };
                self.pairing.begin(sample, ring, [ip, fields.word()], processes);
            }
            Some(&Role::Stack(size)) if has_registers(&mut fields) => {
                let registers = Registers::from_perf(self.register_mask(size), || fields.word());
                let room = fields.word();
                let (bytes, used) = (fields.bytes(room), fields.word());
                let bytes = bytes.get(..used as usize).unwrap_or_default();
                if let Some(fit) = self.pairing.stack(sample, &registers, bytes, processes) {
                    self.adapt_sample_size(fit);
                }
            }
            Some(&Role::End(outcome)) => self.pairing.end(sample, outcome, fields.word(), processes),
            Some(Role::Stack(_)) | None => {}
        }
    }

    fn note_overflow(&mut self, ring: usize) {
        if ring < self.cpus.len() {
            self.pairing.note_loss();
        }
    }

    fn lag(&self) -> u64 {
        if self.shares_samples { COPYING_TIME } else { 0 }
    }

    fn end_thread(&mut self, tid: u32, processes: &mut Processes) {
        self.pairing.end_thread(tid, processes);
    }

    fn tracing(&self, is_over: bool) -> Tracing {
        let lost = match is_over {
            true => self.ends.count().saturating_sub(self.pairing.accounted),
            false => self.lost_samples.div_ceil(2),
        };
        let (sees_kernel_mode, lost_callers) = (self.sees_kernel_mode, self.pairing.lost_callers);
        Tracing { source: FaultSource::Perf, sees_kernel_mode, lost, lost_callers }
    }
}
