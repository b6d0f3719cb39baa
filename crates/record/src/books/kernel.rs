//! What each of the kernel's events does to the books.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use heft_faults::{Event, Queue, Swaps, Tracer, User, What};
use heft_profile::{FrameId, StackId, Tracing};
use heft_trace::Fact;
use rustc_hash::FxHashMap;

use super::Books;
use super::faults::FaultBooks;
use super::libraries::Library;
use super::owners::{LivingHeaps, is_hefts_library};

/// The kernel's side of a recording.
#[derive(Default)]
pub struct Kernel {
    /// `None` if no faults are traced.
    tracer: Option<Tracer>,
    /// The final counts, once it has stopped.
    outcome: Option<Tracing>,
    queue: Queue,
    /// By the tracer's numbers, each with whether it is heft's library.
    files: FxHashMap<u32, (Rc<Library>, bool)>,
    frames: Vec<(FrameId, bool)>,
    pub faults: FaultBooks,
    pub swaps: Option<(Duration, Swaps)>,
}

impl Kernel {
    pub fn new(tracer: Option<Tracer>) -> Self {
        Self { tracer, ..Self::default() }
    }

    pub fn is_tracing(&self) -> bool {
        self.tracer.is_some()
    }

    pub fn has_events(&self) -> bool {
        !self.queue.events.is_empty()
    }

    pub fn begin(&self) {
        self.tracer.iter().for_each(Tracer::begin);
    }

    pub(super) fn collect(&mut self) {
        self.tracer.iter().for_each(|tracer| tracer.collect(&mut self.queue));
    }

    /// What is left is entered by the next round.
    pub fn stop(&mut self) {
        self.outcome = self.tracer.as_ref().map(|tracer| tracer.stop(&mut self.queue));
    }

    pub(super) fn tracing(&self) -> Option<Fact> {
        self.outcome.or_else(|| self.tracer.as_ref().map(Tracer::tracing)).map(Fact::Tracing)
    }

    pub(super) fn warning(&self) -> Option<String> {
        let lost = Some(self.tracer.as_ref()?.lost_records()).filter(|&lost| lost > 0)?;
        Some(format!(
            "{lost} records of mappings and processes were lost, so some faults may have the wrong file or kind"
        ))
    }
}

impl Books {
    /// The stamp of the kernel's next event.
    #[inline]
    pub fn next_kernel_stamp(&self) -> u64 {
        self.kernel.queue.events.front().map_or(u64::MAX, |event| self.timebase.stamp_at(event.time))
    }

    /// Enters the kernel's events up to a stamp.
    pub fn enter_kernel(&mut self, limit: u64, heaps: &dyn LivingHeaps) -> io::Result<()> {
        while self.next_kernel_stamp() <= limit
            && let Some(event) = self.kernel.queue.events.pop_front()
        {
            self.enter_event(event, heaps);
            if self.writer.is_full() {
                self.flush_if_full()?;
            }
        }
        Ok(())
    }

    fn enter_event(&mut self, Event { time, pid, tid, what }: Event, heaps: &dyn LivingHeaps) {
        let Self { tasks, writer, kernel, libraries, estates, timebase, trust, .. } = self;
        let now = timebase.time_at(time);
        match what {
            What::Fault(fault) => self.enter_fault(pid, tid, &fault, heaps),
            What::Stack { kept, added, is_truncated } => {
                let thread = tasks.of(pid, now).threads.entry(tid).or_default();
                let mut depth = kept;
                if kept == 0 {
                    thread.stack.restart(if is_truncated { StackId::TRUNCATED } else { StackId::ROOT });
                } else if thread.stack.depth() < kept as usize {
                    // A thread that the books forgot too early has lost the frames that the tracer counts on.
                    thread.stack.restart(StackId::TRUNCATED);
                    depth = 0;
                }
                thread.hefts_frames.retain(|&at| at < depth);
                thread.stack.change(
                    depth as usize,
                    kernel.queue.frames.drain(..added as usize).zip(depth..).map(|(number, at)| {
                        let (frame, is_hefts) = kernel.frames[number as usize];
                        thread.hefts_frames.extend(is_hefts.then_some(at));
                        frame
                    }),
                );
            }
            What::Started { parent_pid, parent_tid } => {
                tasks.start([pid, tid], [parent_pid, parent_tid], now, timebase.stamp_at(time), writer);
                if pid == tid {
                    estates.note_fork(tasks.of(pid, now));
                }
            }
            What::Exec(name) => tasks.exec(pid, name, now, writer),
            What::Named(name) => tasks.of(pid, now).name_thread(tid, name, writer),
            What::Mapped(region) => tasks.of(pid, now).regions.insert(*region),
            What::Loaded { range, file } => {
                tasks.of(pid, now).regions.add_image(range, kernel.files.get(&file).is_some_and(|file| file.1));
            }
            What::ThreadEnded => _ = tasks.by_pid.get_mut(&pid).map(|task| task.threads.remove(&tid)),
            What::ProcessEnded => tasks.end(pid, now, writer),
            What::CodeFile { number, path, contents } => {
                let is_hefts = is_hefts_library(&path.to_string_lossy());
                let user = trust.user_of(pid, &mut Some(User::own()));
                let library = libraries.adopt(path, contents.map(|contents| *contents), user);
                kernel.files.insert(number, (library, is_hefts));
            }
            What::CodeFileReleased(number) => _ = kernel.files.remove(&number),
            What::Frame { file, address } => {
                let file = file.and_then(|number| kernel.files.get(&number));
                let frame = match file {
                    Some((library, _)) => libraries.frame(library, address, writer),
                    None => libraries.generated_frame(pid, address, writer),
                };
                kernel.frames.push((frame, file.is_some_and(|file| file.1)));
            }
        }
    }
}
