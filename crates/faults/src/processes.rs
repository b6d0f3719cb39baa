//! The traced processes, as far as unwinding needs to know them: their code, and each thread's last stack.

use std::collections::VecDeque;
use std::ops::Range;

use heft_procfs::maps::{self, Region};
use heft_procfs::process::{comm, threads};
use rustc_hash::FxHashMap;
use rustix::time::{ClockId, clock_gettime};

use crate::event::{Fault, FaultStack, Place, Queue, What};
use crate::monotonic;
use crate::python::PythonStacks;
use crate::unwinding::{CodeFiles, CodeMap, Registers, StackCopy, Unwinder};

/// An event of a whole CPU still sees the faults that a thread takes as it exits, after the record of its exit.
const EXITING_TIME: u64 = 50_000_000;
/// How often, in nanoseconds, to look for files that no process maps any more and that block an unmount.
const REVIEW_INTERVAL: u64 = 200_000_000;
/// That looking takes at most one part in this many of the time, however many processes there are.
const REVIEW_TIME_SHARE: u64 = 100;

#[derive(Default)]
struct Process {
    code: CodeMap,
    threads: FxHashMap<u32, Unwinder>,
    /// True from its exec until its first fault in user mode, while its registers are still the old program's.
    is_loading: bool,
    /// Its mappings are to be read afresh.
    is_in_doubt: bool,
    /// Code that was missing from its maps at the last review. The kernel sends no record of an unmapping.
    unmapped: Vec<Range<u64>>,
}

pub struct Processes {
    pub queue: Queue,
    pub python_stacks: PythonStacks,
    by_pid: FxHashMap<u32, Process>,
    files: CodeFiles,
    /// Threads whose exit is not passed on yet, or `None` if none need wait.
    exiting: Option<VecDeque<Place>>,
    recorder: u32,
    max_depth: usize,
    max_queued: usize,
    next_review: u64,
}

/// In nanoseconds. Unlike the time on the wall, it does not grow while the thread waits for a CPU.
fn thread_time() -> u64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    (time.tv_sec * 1_000_000_000 + time.tv_nsec) as u64
}

fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Processes {
    pub fn new(max_depth: usize, max_queued: usize, follows_cpus: bool) -> Self {
        Self {
            queue: Queue::default(),
            python_stacks: PythonStacks::default(),
            by_pid: FxHashMap::default(),
            files: CodeFiles::default(),
            exiting: follows_cpus.then(VecDeque::new),
            recorder: std::process::id(),
            max_depth,
            max_queued,
            next_review: 0,
        }
    }

    /// A pid of 0 is that of a process outside the recorder's namespace, and -1 that of one which has been reaped.
    pub fn is_traced(&self, pid: u32) -> bool {
        pid != self.recorder && pid != 0 && pid != u32::MAX
    }

    pub fn wants_stacks(&self) -> bool {
        self.max_depth > 0
    }

    pub fn has_room(&self) -> bool {
        self.queue.events.len() < self.max_queued
    }

    /// Reads `/proc` for a process that was running before the trace began.
    pub fn discover(&mut self, at: Place) {
        if self.by_pid.get(&at.pid).is_some_and(|process| !process.is_in_doubt) {
            return;
        }
        let process = self.by_pid.entry(at.pid).or_default();
        process.is_in_doubt = false;
        for tid in threads(at.pid) {
            if let Some(name) = comm(at.pid, tid) {
                process.threads.entry(tid).or_default();
                self.queue.push(Place { tid, ..at }, What::Named(name));
            }
        }
        for region in maps::read(at.pid) {
            self.map(at, region);
        }
    }

    pub fn doubt_mappings(&mut self) {
        for process in self.by_pid.values_mut() {
            process.is_in_doubt = true;
        }
    }

    pub fn map(&mut self, at: Place, region: Region) {
        self.discover(at);
        let Process { code, unmapped, .. } = self.by_pid.entry(at.pid).or_default();
        unmapped.retain(|range| !overlap(range, &region.range));
        let is_anonymous = !region.is_file() || region.path.starts_with("/anon_hugepage");
        if is_anonymous && code.is_copy_of_code(&region.range) {
            return self.queue.push(at, What::Mapped(region.into()));
        }
        code.remove(region.range.clone());
        if region.is_code() {
            let file = self.files.find(at, &region, &mut self.queue);
            if let Some(loaded) = code.add(&region, file, &self.files) {
                self.queue.push(at, loaded);
            }
        }
        self.queue.push(at, What::Mapped(region.into()));
    }

    pub fn start(&mut self, at: Place, parent_pid: u32, parent_tid: u32) {
        self.end_exiting(|exiting| exiting.tid == at.tid);
        if at.pid == at.tid {
            let code = self.is_traced(parent_pid).then(|| {
                self.discover(Place { pid: parent_pid, tid: parent_tid, ..at });
                self.by_pid[&parent_pid].code.clone()
            });
            let is_in_doubt = code.is_none();
            self.by_pid.insert(at.pid, Process { code: code.unwrap_or_default(), is_in_doubt, ..Process::default() });
        } else {
            self.discover(at);
        }
        self.by_pid.entry(at.pid).or_default().threads.insert(at.tid, Unwinder::default());
        self.queue.push(at, What::Started { parent_pid, parent_tid });
    }

    pub fn exec(&mut self, at: Place, name: String) {
        self.end_exiting(|exiting| exiting.pid == at.pid);
        let threads = [(at.tid, Unwinder::default())].into_iter().collect();
        self.by_pid.insert(at.pid, Process { threads, is_loading: true, ..Process::default() });
        self.queue.push(at, What::Exec(name));
    }

    pub fn rename(&mut self, at: Place, name: String) {
        self.discover(at);
        self.queue.push(at, What::Named(name));
    }

    pub fn exit(&mut self, at: Place) {
        match &mut self.exiting {
            Some(exiting) => exiting.push_back(at),
            None => self.end_thread(at),
        }
    }

    fn end_exiting(&mut self, is_over: impl Fn(&Place) -> bool) {
        while let Some(at) = self.exiting.as_mut().and_then(|all| all.remove(all.iter().position(&is_over)?)) {
            self.end_thread(at);
        }
    }

    fn end_thread(&mut self, at: Place) {
        self.python_stacks.end_thread(at.tid);
        let is_last = self.by_pid.get_mut(&at.pid).map_or(at.pid == at.tid, |process| {
            process.threads.remove(&at.tid);
            process.threads.is_empty()
        });
        self.queue.push(at, if is_last { What::ProcessEnded } else { What::ThreadEnded });
        if is_last {
            self.by_pid.remove(&at.pid);
        }
    }

    pub fn pass_time(&mut self, now: u64) {
        self.end_exiting(|exiting| exiting.time.saturating_add(EXITING_TIME) < now);
        self.files.release_idle(self.by_pid.values().flat_map(|process| process.code.files()), &mut self.queue);
        if now >= self.next_review {
            self.release_unmapped_files();
        }
    }

    /// Closes the files that would keep a program from unmounting a file system that it no longer uses.
    fn release_unmapped_files(&mut self) {
        let (start, blocking) = (thread_time(), self.files.blocking_unmount());
        let mut idle = blocking.clone();
        for (&pid, process) in self.by_pid.iter_mut().filter(|_| !blocking.is_empty()) {
            // The faults from before the last review have been unwound by now.
            for range in process.unmapped.drain(..) {
                process.code.remove(range);
            }
            for file in process.code.files() {
                idle.remove(&file);
            }
            let ranges = process.code.ranges_of(|file| blocking.contains(&file));
            let regions = if ranges.is_empty() { Vec::new() } else { maps::read(pid) };
            let is_mapped = |range: &Range<u64>| {
                let first = regions.partition_point(|region| region.range.end <= range.start);
                // A program may replace its code with a copy in huge pages, which still needs the file's tables.
                let mut inside = regions[first..].iter().take_while(|region| overlap(&region.range, range));
                inside.any(|region| region.is_code() || region.is_file())
            };
            process.unmapped.extend(ranges.into_iter().filter(|range| !regions.is_empty() && !is_mapped(range)));
        }
        if !idle.is_empty() {
            self.files.release(|file| idle.contains(&file), &mut self.queue);
        }
        self.next_review = monotonic() + REVIEW_INTERVAL.max((thread_time() - start) * REVIEW_TIME_SHARE);
    }

    /// Makes the copied stack the thread's current one. Also returns the bytes of it that were needed, if it was whole.
    pub fn unwind(
        &mut self,
        at: Place,
        is_in_kernel_mode: bool,
        registers: &Registers,
        copy: &StackCopy<'_>,
    ) -> (FaultStack, Option<u64>) {
        self.discover(at);
        let process = self.by_pid.entry(at.pid).or_default();
        process.is_loading &= is_in_kernel_mode;
        match self.max_depth {
            0 => (FaultStack::Unknown, None),
            _ if process.is_loading => (FaultStack::Exec, None),
            max_depth => {
                let mut code = process.code.with(&mut self.files, &mut self.queue, at);
                let thread = process.threads.entry(at.tid).or_default();
                (FaultStack::Current, thread.unwind(registers, copy, max_depth, &mut code))
            }
        }
    }

    /// For a fault whose stack was lost.
    pub fn innermost_frame(&mut self, at: Place, ip: Option<u64>) -> FaultStack {
        self.discover(at);
        let process = self.by_pid.entry(at.pid).or_default();
        match ip {
            _ if self.max_depth == 0 => FaultStack::Unknown,
            Some(ip) if !process.is_loading || process.code.holds(ip) => {
                let mut code = process.code.with(&mut self.files, &mut self.queue, at);
                process.threads.entry(at.tid).or_default().replace(&[ip.wrapping_add(1)], true, &mut code);
                FaultStack::Current
            }
            _ if process.is_loading => FaultStack::Exec,
            _ => FaultStack::Unknown,
        }
    }

    pub fn fault(&mut self, at: Place, fault: Fault) {
        self.queue.push(at.of_fault(fault.duration), What::Fault(fault));
    }
}
