//! The living processes and their threads, by pid. The kernel's events and the library's records both lead here, so
//! that faults and blocks belong to the same processes.

use std::time::Duration;

use heft_faults::{Status, comm};
use heft_profile::{ProcessId, Site, SiteId, StackId, ThreadId};
use heft_trace::{Fact, Writer};
use rustc_hash::FxHashMap;

use super::regions::Regions;
use super::resident::{PageTables, Watched};
use super::rss::RssReader;
use super::stacks::ThreadStack;
use crate::output::Output;

/// A fork of a fork sees what its grandparent allocated, and so on this far.
const MAX_ANCESTORS: usize = 4;

/// A pid and an exec generation.
#[derive(Default)]
pub struct Task {
    pub pid: u32,
    /// Given when something is first written about it.
    id: Option<ProcessId>,
    started: Duration,
    parent: Option<ProcessId>,
    /// The kernel's name for its program, until its arguments are known.
    provisional_name: Option<String>,
    /// It is the command, and the kernel has yet to report its exec.
    awaits_exec: bool,
    /// It has the pid of the command that heft started.
    pub is_command: bool,
    /// It was there before the recording began.
    pub was_running: bool,
    /// The key of its heap, once the library in it has spoken.
    pub heap: Option<u32>,
    /// The stamps that it has spent waiting for the recorder.
    pub waited: u64,
    /// The heaps that it has a copy of, the nearest first.
    pub ancestors: Vec<Ancestor>,
    pub regions: Regions,
    pub threads: FxHashMap<u32, TaskThread>,
    pub rss: RssReader,
    pub watched: Watched,
}

#[derive(Clone, Copy)]
pub struct Ancestor {
    pub heap: u32,
    /// By that heap's own clock.
    pub forked_at: u64,
}

#[derive(Default)]
pub struct TaskThread {
    id: Option<ThreadId>,
    /// `None` while it has its process's.
    name: Option<String>,
    has_lane: bool,
    /// That of its last fault.
    pub stack: ThreadStack,
    /// Where in that stack heft's library has frames, counted from the root.
    pub hefts_frames: Vec<u32>,
    /// The sites of stacks that stand for something else.
    markers: FxHashMap<StackId, SiteId>,
}

impl TaskThread {
    pub fn is_in_heft(&self) -> bool {
        self.hefts_frames.last().is_some_and(|&at| at as usize + 1 == self.stack.depth())
    }
}

impl Task {
    pub fn id(&mut self, writer: &mut Writer<Output>) -> ProcessId {
        if let Some(id) = self.id {
            return id;
        }
        let id = *self.id.insert(writer.add_process(self.pid, self.started));
        self.parent.into_iter().for_each(|parent| writer.add_fact(&Fact::Fork { child: id, parent }));
        self.provisional_name.iter().for_each(|name| writer.add_fact(&Fact::Command(id, vec![name.clone()])));
        self.learn_command(writer);
        id
    }

    /// Reads its arguments, if they are not known and it still runs the same program.
    pub fn learn_command(&mut self, writer: &mut Writer<Output>) {
        let (Some(id), Some(name)) = (self.id, &self.provisional_name) else { return };
        let arguments = std::fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
        if !arguments.is_empty() && comm(self.pid, self.pid).is_some_and(|comm| comm == *name) {
            self.set_command(id, &arguments, writer);
        }
    }

    /// Each argument is ended by a zero.
    pub fn set_command(&mut self, id: ProcessId, arguments: &[u8], writer: &mut Writer<Output>) {
        writer.add_fact(&Fact::Command(id, words(arguments)));
        self.provisional_name = None;
    }

    pub fn thread_id(&mut self, tid: u32, writer: &mut Writer<Output>) -> ThreadId {
        let process = self.id(writer);
        let thread = self.threads.entry(tid).or_default();
        *thread.id.get_or_insert_with(|| {
            let id = writer.add_thread(process, tid);
            thread.name.iter().for_each(|name| writer.add_fact(&Fact::ThreadName(id, name.clone())));
            id
        })
    }

    /// The site of a stack that stands for something other than the thread's own.
    pub fn marker_site(&mut self, tid: u32, stack: StackId, writer: &mut Writer<Output>) -> SiteId {
        let thread = self.thread_id(tid, writer);
        let markers = &mut self.threads.entry(tid).or_default().markers;
        *markers.entry(stack).or_insert_with(|| writer.add_site(Site { thread, stack }))
    }

    /// The recorder's number for a thread that calls itself `own_tid`, which differs in another pid namespace.
    /// `are_all_known` says that the kernel has reported every thread.
    pub fn outer_tid(&self, own_tid: u32, are_all_known: bool) -> u32 {
        let calls_itself_so = |tid: &u32| {
            let status = Status::of(format_args!("{}/task/{tid}", self.pid));
            status.and_then(|status| status.numbers("NSpid").next_back()) == Some(own_tid)
        };
        if !are_all_known || self.threads.contains_key(&own_tid) {
            return own_tid;
        }
        match self.threads.iter().filter(|(_, thread)| !thread.has_lane).map(|(&tid, _)| tid).collect::<Vec<_>>()[..] {
            [only] => only,
            ref several => several.iter().copied().find(calls_itself_so).unwrap_or(own_tid),
        }
    }

    /// For a thread that has begun to write a lane. A tid that had one before has been used again.
    pub fn claim_thread(&mut self, tid: u32, writer: &mut Writer<Output>) -> ThreadId {
        if self.threads.get(&tid).is_some_and(|thread| thread.has_lane) {
            self.threads.remove(&tid);
        }
        let pid = self.pid;
        // Reports show a process's own name for a thread without one, which its first thread is so far.
        let unheard_of =
            || TaskThread { name: (tid != pid).then(|| comm(pid, tid)).flatten(), ..TaskThread::default() };
        self.threads.entry(tid).or_insert_with(unheard_of).has_lane = true;
        self.thread_id(tid, writer)
    }

    pub fn name_thread(&mut self, tid: u32, name: String, writer: &mut Writer<Output>) {
        if tid == self.pid && self.id.is_none() && self.parent.is_none() {
            self.provisional_name.get_or_insert_with(|| name.clone());
        }
        let thread = self.threads.entry(tid).or_default();
        if thread.name.as_ref() != Some(&name) {
            thread.id.into_iter().for_each(|id| writer.add_fact(&Fact::ThreadName(id, name.clone())));
            thread.name = Some(name);
        }
    }
}

/// Arguments that are each ended by a zero.
pub fn words(arguments: &[u8]) -> Vec<String> {
    let end = arguments.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    // A program that sets its title pads it with zeroes; an empty last argument has only its own.
    let arguments =
        &arguments[..if arguments.len() - end > 2 { end } else { arguments.len().saturating_sub(1).max(end) }];
    arguments.split(|&byte| byte == 0).map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

pub struct Tasks {
    pub by_pid: FxHashMap<u32, Task>,
    command: Option<u32>,
    takes_snapshots: bool,
}

impl Tasks {
    pub fn new(takes_snapshots: bool) -> Self {
        Self { by_pid: FxHashMap::default(), command: None, takes_snapshots }
    }

    /// The threads that have ids.
    pub fn thread_ids(&self) -> impl Iterator<Item = ThreadId> {
        self.by_pid.values().flat_map(|task| task.threads.values()).filter_map(|thread| thread.id)
    }

    /// The task of this pid, which is new if there is none.
    pub fn of(&mut self, pid: u32, now: Duration) -> &mut Task {
        self.by_pid.entry(pid).or_insert_with(|| Task {
            pid,
            started: now,
            is_command: self.command == Some(pid),
            ..Task::default()
        })
    }

    /// For a process that was running before the recording began.
    pub fn add_running(&mut self, pid: u32) {
        let task = self.of(pid, Duration::ZERO);
        (task.provisional_name, task.was_running) = (comm(pid, pid), true);
    }

    pub fn add_command(&mut self, pid: u32, command: Vec<String>, writer: &mut Writer<Output>) {
        self.command = Some(pid);
        let task = self.of(pid, Duration::ZERO);
        let id = task.id(writer);
        writer.add_fact(&Fact::Command(id, command));
        task.awaits_exec = true;
    }

    pub fn end(&mut self, pid: u32, now: Duration, writer: &mut Writer<Output>) {
        if let Some(id) = self.by_pid.remove(&pid).and_then(|task| task.id) {
            writer.add_fact(&Fact::ProcessEnd(id, now));
        }
    }

    pub fn exec(&mut self, pid: u32, name: String, now: Duration, writer: &mut Writer<Output>) {
        if !std::mem::take(&mut self.of(pid, now).awaits_exec) {
            self.end(pid, now, writer);
            self.of(pid, now).provisional_name = Some(name);
        }
        self.of(pid, now).threads.entry(pid).or_default();
    }

    /// The kernel reports a new thread, or a new process if the pids differ. `stamp` is the same moment as `now`.
    pub fn start(
        &mut self,
        [pid, tid]: [u32; 2],
        [parent_pid, parent_tid]: [u32; 2],
        now: Duration,
        stamp: u64,
        writer: &mut Writer<Output>,
    ) {
        let name = self.by_pid.get(&parent_pid).and_then(|parent| parent.threads.get(&parent_tid)?.name.clone());
        if pid == tid {
            self.end(pid, now, writer);
            self.inherit(pid, parent_pid, now, stamp, writer);
        }
        self.of(pid, now).threads.insert(tid, TaskThread { name, ..TaskThread::default() });
    }

    /// Makes a task a fork of another.
    pub fn inherit(&mut self, pid: u32, parent_pid: u32, now: Duration, stamp: u64, writer: &mut Writer<Output>) {
        let Some(parent) = self.by_pid.get_mut(&parent_pid) else { return };
        let nearest = parent.heap.map(|heap| Ancestor { heap, forked_at: stamp.wrapping_sub(parent.waited) });
        let ancestors = nearest.into_iter().chain(parent.ancestors.iter().copied()).take(MAX_ANCESTORS).collect();
        let (id, regions) = (parent.id(writer), parent.regions.forked());
        let child = self.of(pid, now);
        (child.parent, child.ancestors, child.regions) = (Some(id), ancestors, regions);
    }

    /// For a process whose library has begun to speak. A pid that had one before has run another program.
    pub fn claim(&mut self, pid: u32, heap: u32, now: Duration, writer: &mut Writer<Output>) -> &mut Task {
        if self.by_pid.get(&pid).is_some_and(|task| task.heap.is_some_and(|known| known != heap)) {
            self.end(pid, now, writer);
        }
        let takes_snapshots = self.takes_snapshots;
        let task = self.of(pid, now);
        if task.heap.replace(heap).is_none() {
            task.watched.page_tables = takes_snapshots.then(|| PageTables::open(pid)).flatten();
            if task.was_running {
                let id = task.id(writer);
                writer.add_fact(&Fact::Attached(id));
            }
        }
        task
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn padding_is_not_an_argument() {
        assert_eq!(super::words(b"echo\0a b\0\0"), ["echo", "a b", ""]);
        assert_eq!(super::words(b"redis-server *:6379\0\0\0\0"), ["redis-server *:6379"]);
        assert_eq!(super::words(b"cut short"), ["cut short"]);
    }
}
