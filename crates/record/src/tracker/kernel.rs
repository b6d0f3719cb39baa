//! The kernel's events, and handing each to the parts that it concerns.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use heft_faults::{Event, PythonOffsets, PythonStack, Queue, Tracer, What};
use heft_model::Tracing;
use heft_procfs::{User, maps};

use super::Tracker;
use super::faults::Context;
use super::owners::Owners;
use super::processes::Process;

/// The tracer drops faults once twice this many events are waiting.
const OVERLOAD_EVENTS: usize = 1 << 18;

/// The fault tracer, and its events that have not been handled yet.
#[derive(Default)]
pub struct Kernel {
    /// `None` if no faults are traced.
    tracer: Option<Arc<Tracer>>,
    /// The final counts, once it has stopped.
    outcome: Option<Tracing>,
    queue: Queue,
    /// `None` until a process has Python.
    python_stacks: Option<VecDeque<PythonStack>>,
}

impl Kernel {
    pub fn new(tracer: Option<Tracer>) -> Self {
        Self { tracer: tracer.map(Arc::new), ..Self::default() }
    }

    pub fn is_tracing(&self) -> bool {
        self.tracer.is_some()
    }

    pub fn begin(&self) {
        if let Some(tracer) = &self.tracer {
            tracer.begin();
        }
    }

    /// The next round handles the events that are left.
    pub fn stop(&mut self) {
        self.outcome = self.tracer.as_ref().map(|tracer| tracer.stop(&mut self.queue));
    }

    pub(super) fn tracer(&self) -> Weak<Tracer> {
        self.tracer.as_ref().map(Arc::downgrade).unwrap_or_default()
    }

    pub(super) fn is_overloaded(&self) -> bool {
        self.queue.events.len() > OVERLOAD_EVENTS
    }

    pub(super) fn collect(&mut self) {
        if let Some(tracer) = &self.tracer {
            tracer.collect(&mut self.queue);
            if let Some(stacks) = &mut self.python_stacks {
                tracer.collect_python_stacks(stacks);
            }
        }
    }

    pub(super) fn read_python_frames(&mut self, main_stack: u64, offsets: PythonOffsets) {
        if let Some(tracer) = &self.tracer {
            self.python_stacks.get_or_insert_default();
            tracer.read_python_frames(main_stack, offsets);
        }
    }

    /// The Python frames of a fault, if they differ from those of its thread's last.
    fn take_python_stack(&mut self, tid: u32, start: u64) -> Option<PythonStack> {
        self.python_stacks.as_mut()?.pop_front_if(|stack| (stack.tid, stack.since) == (tid, start))
    }

    #[inline]
    pub(super) fn next_time(&self) -> Option<u64> {
        self.queue.events.front().map(|event| event.time)
    }

    pub(super) fn tracing(&self) -> Option<Tracing> {
        self.outcome.or_else(|| self.tracer.as_deref().map(Tracer::tracing))
    }

    /// Reports of mappings, forks and exits that found their ring full.
    pub(super) fn lost_records(&self) -> u64 {
        self.tracer.as_deref().map_or(0, Tracer::lost_records)
    }
}

impl Tracker {
    /// Returns false if there is none.
    pub(super) fn handle_next_kernel_event(&mut self) -> bool {
        let Some(Event { time, pid, tid, what }) = self.kernel.queue.events.pop_front() else { return false };
        self.release_unmapped_chunks();
        let now = self.clock.timebase.time_at(time);
        if matches!(what, What::Exec(_) | What::ProcessEnded) {
            self.use_readings(self.clock.timebase.stamp_at(time));
            let (pages, processes, context) = self.for_pages(now);
            if let Some(process) = processes.get_mut(pid).filter(|process| !process.awaits_exec) {
                pages.end(process, matches!(what, What::Exec(_)), context);
            }
        }
        let Self { processes, heap, mappings, code, faults, stacks, python, writer, clock, .. } = self;
        match what {
            What::Fault(fault) => {
                if let Some(stack) = self.kernel.take_python_stack(tid, fault.start) {
                    python.change_traced_stack(stack);
                }
                let (start, owners) = (clock.timebase.time_at(fault.start), Owners { heap, mappings });
                let read_maps = &mut |process: &Process| {
                    let at_exit = process.key.map(|key| self.requests.regions_at_exit(key)).unwrap_or_default();
                    if at_exit.is_empty() { maps::read(pid) } else { at_exit }
                };
                let (process, now, timebase) = (processes.entry(pid, start), clock.time, &clock.timebase);
                let context = Context { process, owners, code, stacks, python, timebase, writer, now, read_maps };
                if let Some(seen) = faults.add_fault(tid, start, &fault, context) {
                    let (pages, processes, context) = self.for_pages(start);
                    pages.add_fault(processes.entry(pid, start), &seen, context);
                }
            }
            What::Stack { kept, added, is_truncated } => {
                let frames = self.kernel.queue.frames.drain(..added as usize).map(|number| code.traced_frame(number));
                faults.change_stack([pid, tid], kept, frames, is_truncated);
            }
            What::Started { parent_pid, parent_tid } => {
                if pid == tid {
                    processes.end(pid, now, writer);
                    let parent = processes.get(parent_pid).and_then(|parent| parent.key);
                    let ancestor = parent.map(|key| heap.fork(key, clock.timebase.stamp_at(time), writer));
                    processes.inherit(pid, parent_pid, ancestor, now, writer);
                    faults.fork(pid, parent_pid);
                    if let Some((child, parent)) = processes.get(pid).zip(processes.get(parent_pid)) {
                        self.pages.fork(child, parent, now);
                    }
                }
                processes.start_thread([pid, tid], [parent_pid, parent_tid], now);
                faults.remove_thread(pid, tid);
            }
            What::Exec(name) => {
                processes.exec(pid, name, now, writer);
                faults.remove_process(pid);
            }
            What::Named(name) => processes.entry(pid, now).name_thread(tid, name, writer),
            What::Mapped(region) => {
                processes.entry(pid, now);
                faults.add_region(pid, *region);
            }
            What::Loaded { range, file } => faults.add_image(pid, range, code.is_hefts_file(file)),
            What::ThreadEnded => {
                processes.end_thread(pid, tid);
                python.remove_traced_thread(tid);
                faults.remove_thread(pid, tid);
            }
            What::ProcessEnded => {
                python.remove_traced_thread(tid);
                processes.end(pid, now, writer);
                faults.remove_process(pid);
                self.forget_ended();
            }
            What::CodeFile { number, path, contents } => {
                let user = processes.trust.user_of(pid, &mut Some(User::own()));
                code.add_traced_file(number, path, contents.map(|contents| *contents), user);
            }
            What::CodeFileReleased(number) => code.remove_traced_file(number),
            What::Frame { file, address } => code.add_traced_frame(pid, file, address, writer),
        }
        true
    }
}
