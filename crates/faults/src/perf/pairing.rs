//! Making one fault of a thread's samples: one as it begins, perhaps one with the stack, and one as it ends.

use rustc_hash::FxHashMap;

use super::sample_size::Fit;
use crate::event::{Fault, FaultStack, Place};
use crate::kind::{Outcome, Page, Signs};
use crate::processes::Processes;
use crate::unwinding::{Registers, StackCopy};

/// What all samples hold.
#[derive(Clone, Copy)]
pub struct Sample {
    pub at: Place,
    pub address: u64,
    /// Of the event that wrote it.
    pub id: u64,
    pub is_in_kernel_mode: bool,
}

struct Begun {
    sample: Sample,
    ring: usize,
    ip: u64,
    page_size: u64,
    /// How many losses had been reported before it.
    losses: u64,
    /// The stack, the stack pointer, and when they were taken.
    stack: Option<(FaultStack, u64, u64)>,
}

#[derive(Default)]
pub struct Pairing {
    /// By tid.
    begun: FxHashMap<u32, Begun>,
    /// The last fault to end. A thread that starts while heft attaches may be traced twice.
    last_end: Option<(u32, u64)>,
    losses: u64,
    /// End samples that are accounted for: as faults, as repeats, or as the recorder's own.
    pub accounted: u64,
    pub lost_callers: u64,
}

impl Pairing {
    pub fn note_loss(&mut self) {
        self.losses += 1;
    }

    pub fn begin(&mut self, sample: Sample, ring: usize, [ip, page_size]: [u64; 2], processes: &mut Processes) {
        let begun = Begun { sample, ring, ip, page_size, losses: self.losses, stack: None };
        match self.begun.insert(sample.at.tid, begun) {
            // The same fault, seen by a second event of a thread that is traced twice.
            Some(last) if last.ring == ring && last.sample.id != sample.id => {}
            Some(last) => self.fail(last, processes),
            None => {}
        }
    }

    /// `None` if the stack was not unwound.
    pub fn stack(
        &mut self,
        sample: Sample,
        registers: &Registers,
        bytes: &[u8],
        processes: &mut Processes,
    ) -> Option<Fit> {
        let begun = self.begun.get_mut(&sample.at.tid).filter(|begun| begun.sample.address == sample.address);
        let begun = begun.filter(|begun| begun.stack.is_none() && processes.has_room())?;
        let copy = StackCopy::whole(registers, bytes);
        let (stack, needed) = processes.unwind(begun.sample.at, sample.is_in_kernel_mode, registers, &copy);
        begun.stack = Some((stack, registers.sp(), sample.at.time));
        (stack == FaultStack::Current).then_some(needed.map_or(Fit::Cut, Fit::Whole))
    }

    pub fn end(&mut self, sample: Sample, outcome: Outcome, page_size: u64, processes: &mut Processes) {
        let key = (sample.at.tid, sample.address);
        let is_repeat = self.last_end.replace(key) == Some(key);
        match self.begun.remove(&sample.at.tid).filter(|begun| begun.sample.address == sample.address) {
            Some(begun) if processes.has_room() => {
                // Copying the stack is no part of the fault.
                let time = begun.stack.map_or(sample.at.time, |(.., time)| time);
                self.lost_callers += u64::from(self.emit(begun, time, outcome, page_size, processes));
                self.accounted += 1;
            }
            Some(_) => {}
            None => self.accounted += u64::from(is_repeat),
        }
    }

    pub fn end_thread(&mut self, tid: u32, processes: &mut Processes) {
        if let Some(last) = self.begun.remove(&tid) {
            self.fail(last, processes);
        }
    }

    /// A fault without an end led to a signal, unless its end was lost. The kernel's own failures are not faults.
    fn fail(&mut self, begun: Begun, processes: &mut Processes) {
        if begun.losses == self.losses && begun.stack.is_none() && !begun.sample.is_in_kernel_mode {
            let time = begun.sample.at.time;
            self.emit(begun, time, Outcome::Failed, 0, processes);
        }
    }

    /// Returns whether its callers are missing.
    fn emit(&self, begun: Begun, end: u64, outcome: Outcome, page_size: u64, processes: &mut Processes) -> bool {
        let Sample { at, address, is_in_kernel_mode, .. } = begun.sample;
        let (stack, sp) = match begun.stack {
            Some((stack, sp, _)) => (stack, sp),
            None => (processes.innermost_frame(at, Some(begun.ip).filter(|_| !is_in_kernel_mode)), 0),
        };
        let page = |size: u64| if size == 0 { Page::Absent } else { Page::Present };
        let is_new_huge_page = begun.page_size == 0 && page_size > rustix::param::page_size() as u64;
        let (before, after) = (page(begun.page_size), page(page_size));
        let signs = Signs { outcome, before, after, is_new_huge_page, size: page_size };
        let fault = Fault { start: at.time, duration: end.saturating_sub(at.time), address, signs, stack, sp };
        processes.fault(Place { time: end, ..at }, fault);
        begun.stack.is_none() && processes.wants_stacks() && stack != FaultStack::Exec
    }
}
