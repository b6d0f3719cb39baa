//! When to scan which process, and the merge's part in a scan.
//!
//! `worker` stops the process and reads it. The merge gives it the process's blocks meanwhile, and writes what it found.

mod worker;

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use heft_model::{Findings, Occasion, ScanFacts, StackId};
use heft_symbols::Lookup;
use heft_wire::Header;
use heft_wire::record::ExitStage;
use rustc_hash::FxHashMap;

use self::worker::{Inventory, Job, Message, Outbox};
use super::Tracker;
use super::mappings::Mappings;
use crate::error::GONE;
use crate::scan_socket::{ScanReply, ScanSocket};
use crate::shared::{ExitPoint, ProcessKey, Request};

/// `_start`, two functions that call `main`, `exit`, and two that run its handlers. A deeper stack has the program's
/// own frames on it.
const DEPTH_AFTER_MAIN: usize = 6;
/// A process with this many allocations and frees is not read a second time at its exit, if its destructors made none.
const LARGE_HEAP_CHANGES: u64 = 1 << 20;
/// glibc frees the block that registers heft's own destructor.
const OWN_CHANGES: u64 = 1;
pub const SAMPLED: &str = "a scan needs every block, so record without --sample";

#[derive(Default)]
struct Scanned {
    exit_point: Option<ExitPoint>,
    stage: Option<ExitStage>,
    /// When it reached that stage.
    waits_since: Duration,
    /// Its count of allocations and frees when `exit` was called.
    changes_at_exit: Option<u64>,
    /// Those of its parent at the fork, if the allocator had any.
    inherited_mappings: Option<Mappings>,
}

pub struct ScanTracker {
    processes: FxHashMap<ProcessKey, Scanned>,
    lookup: Lookup,
    /// `None` until the first scan, so that other recordings have no threads for it.
    jobs: Option<Sender<Job>>,
    outbox: Outbox,
    messages: Receiver<Message>,
    exits: Receiver<Request>,
    /// What came before this round began.
    due_messages: Vec<Message>,
    due_exits: Vec<Request>,
    unfinished: usize,
    /// For the callers of `heft scan`, each with how far the naming must have come for its scan to be readable.
    replies: Vec<(usize, u64, ScanReply)>,
    /// When all processes are to be scanned, the latest first.
    pub times: Vec<Duration>,
    pub socket: Option<ScanSocket>,
}

impl ScanTracker {
    /// Also returns where to send the requests that wait for a scan.
    pub fn new(header: &'static Header, lookup: Lookup) -> (Self, Sender<Request>) {
        let ((outbox, messages), (awaiting, exits)) = (channel(), channel());
        let (processes, jobs, due_messages, due_exits, unfinished, replies, times, socket) = Default::default();
        let outbox = Outbox { messages: outbox, header };
        let tracker = Self {
            processes,
            lookup,
            jobs,
            outbox,
            messages,
            exits,
            due_messages,
            due_exits,
            unfinished,
            replies,
            times,
            socket,
        };
        (tracker, awaiting)
    }

    pub fn begin_round(&mut self) {
        self.due_exits.extend(self.exits.try_iter());
        self.due_messages.extend(self.messages.try_iter());
    }

    pub fn is_busy(&self) -> bool {
        self.unfinished > 0
    }

    /// To be called once the file has the names up to `named`.
    pub(super) fn send_replies(&mut self, named: usize) {
        let Some(socket) = &mut self.socket else { return };
        for (_, caller, reply) in self.replies.extract_if(.., |&mut (needed, ..)| needed <= named) {
            socket.reply(caller, &reply);
        }
    }

    pub(super) fn remove_process(&mut self, key: ProcessKey) {
        self.processes.remove(&key);
    }
}

impl Tracker {
    /// `stack` is the thread's as it exits.
    pub(super) fn note_exit_point(&mut self, key: ProcessKey, mut point: ExitPoint, stack: StackId) {
        let callers = std::iter::successors(Some(stack), |&stack| Some(self.stacks.row(stack)?.caller));
        let is_shallow = callers.take(DEPTH_AFTER_MAIN + 1).any(|stack| stack == StackId::ROOT);
        if point.stage == ExitStage::CalledByGlibc && is_shallow && stack != StackId::ROOT {
            point.stack_pointer = 0;
        }
        let process = self.scans.processes.entry(key).or_default();
        (process.stage, process.waits_since) = (Some(point.stage), self.clock.time);
        // The destructors have returned by then, so the program's own frames are those that called `exit`.
        if point.stage != ExitStage::Destroyed || process.exit_point.as_ref().is_none_or(|first| first.tid != point.tid)
        {
            process.exit_point = Some(point);
        }
    }

    /// The parent may later map other things where the child has memory of its own.
    pub(super) fn note_fork_for_scans(&mut self, child: ProcessKey, parent: ProcessKey) {
        let inherited = self.scans.processes.get(&parent).and_then(|it| it.inherited_mappings.as_ref());
        let own = self.mappings.of(parent);
        if inherited.is_some() || own.is_some_and(|own| own.allocators.iter().next().is_some()) {
            let mut all = inherited.cloned().unwrap_or_default();
            all.extend(own);
            self.scans.processes.entry(child).or_default().inherited_mappings = Some(all);
        }
    }

    /// Starts the scans that are due, and serves those under way. To be called right after a round.
    pub fn attend_to_scans(&mut self) -> std::io::Result<()> {
        for request in take(&mut self.scans.due_exits) {
            self.scan_at_exit(request);
        }
        let now = self.elapsed();
        if std::iter::from_fn(|| self.scans.times.pop_if(|time| *time <= now)).count() > 0 {
            self.scan_running(&[], None);
        }
        for message in take(&mut self.scans.due_messages) {
            self.handle_scan_message(message);
        }
        let (named, _) = self.code.naming_progress();
        if self.scans.replies.first().is_some_and(|&(needed, ..)| needed <= named) {
            self.flush()?;
            self.scans.send_replies(named);
        }
        Ok(())
    }

    /// Takes the requests of `heft scan`.
    pub(super) fn accept_scan_requests(&mut self) {
        while let Some((caller, pids)) = self.scans.socket.as_mut().and_then(ScanSocket::accept) {
            let count = if self.outcome.scale.period().is_some() { 0 } else { self.scan_running(&pids, Some(caller)) };
            let why_none = match pids[..] {
                _ if self.outcome.scale.period().is_some() => SAMPLED,
                [] => "the recording has no running process whose heap it records",
                _ => "the recording has no such running process",
            };
            if let Some(socket) = &mut self.scans.socket {
                socket.expect(caller, count, why_none);
            }
        }
    }

    /// Scans these pids, or all if there are none. Returns how many scans that is.
    pub fn scan_running(&mut self, pids: &[u32], caller: Option<u64>) -> usize {
        let selected = self.processes.iter().filter(|process| pids.is_empty() || pids.contains(&process.pid));
        let mut keys = Vec::from_iter(selected.filter_map(|process| process.key));
        keys.sort_unstable();
        keys.into_iter().filter(|&key| self.start_scan(key, Occasion::Running, None, caller)).count()
    }

    fn scan_at_exit(&mut self, request: Request) {
        let (key, changes) = (request.key, self.heap.change_count(request.key));
        let Some(process) = self.scans.processes.get_mut(&key) else { return };
        let is_as_it_was = |then: u64| then >= LARGE_HEAP_CHANGES && changes - then <= OWN_CHANGES;
        let occasion = match (process.stage.take(), process.changes_at_exit) {
            (Some(ExitStage::Called | ExitStage::CalledByGlibc), None) => Occasion::Exiting,
            (Some(ExitStage::Destroyed | ExitStage::Immediate), then) if !then.is_some_and(is_as_it_was) => {
                Occasion::Exited
            }
            _ => return,
        };
        process.changes_at_exit = Some(changes);
        self.start_scan(key, occasion, Some(request), None);
    }

    fn start_scan(
        &mut self,
        key: ProcessKey,
        occasion: Occasion,
        request: Option<Request>,
        caller: Option<u64>,
    ) -> bool {
        let (pid, scans) = (self.processes.pid_of(key), &mut self.scans);
        let Some(process) = self.processes.id_of(key) else { return false };
        let facts = ScanFacts { process, time: self.clock.time, occasion, ..ScanFacts::default() };
        let exiting = scans.processes.get(&key).filter(|_| request.is_some());
        let (exit_point, waits_since) =
            (exiting.and_then(|it| it.exit_point.clone()), exiting.map(|it| it.waits_since));
        if scans.jobs.is_none() {
            scans.jobs = worker::start(scans.outbox.clone(), scans.lookup.clone(), self.clock.timebase).ok();
        }
        let job = Job {
            key,
            pid,
            user: self.processes.user_of(key),
            facts: facts.clone(),
            exit_point,
            request,
            waits_since,
            caller,
        };
        let failure = match &scans.jobs {
            _ if pid == 0 => Some("its pid is not known outside its namespace"),
            Some(jobs) if jobs.send(job).is_ok() => None,
            _ => Some("heft could not start a thread"),
        };
        if let Some(failure) = failure {
            let facts = ScanFacts { failure: Some(failure.into()), ..facts };
            _ = scans.outbox.messages.send(Message::Found { pid, facts, findings: Findings::default(), caller });
        }
        scans.unfinished += 1;
        true
    }

    fn inventory(&mut self, key: ProcessKey) -> Option<Inventory> {
        let process = self.processes.of_key(key).filter(|process| process.key == Some(key))?;
        let inherited = self.scans.processes.get(&key).and_then(|it| it.inherited_mappings.clone());
        let mut mappings = inherited.unwrap_or_else(|| {
            // These only name memory that is a root in any case, so they need not be those of the fork's moment.
            let mut own = Mappings::default();
            for ancestor in process.ancestors.iter().rev().filter_map(|ancestor| self.mappings.of(ancestor.key)) {
                own.own.extend(&ancestor.own);
            }
            own
        });
        mappings.extend(self.mappings.of(key));
        Some(Inventory {
            heap: self.heap.inventory(key)?,
            own_mappings: mappings.own.iter().collect(),
            allocator_mappings: mappings.allocators.iter().map(|(range, _)| range).collect(),
            has_unknown_blocks: self.unseen.is_attached || self.outcome.all_lost() > 0,
            // No hook sees the program ask an allocator that is linked in.
            may_use_slack: self.outcome.header.has_told_usable_size.load(Relaxed) != 0
                || self.patches.has_patched_allocator(),
        })
    }

    fn handle_scan_message(&mut self, message: Message) {
        match message {
            Message::Stopped(key, reply) => _ = self.inventory(key).map(|inventory| reply.send(inventory).is_ok()),
            Message::Found { pid, facts, findings, caller } => {
                self.scans.unfinished -= 1;
                // A process that ends by itself just as its turn comes is no failure.
                let has_left = facts.occasion == Occasion::Running && facts.failure.as_deref() == Some(GONE);
                if !has_left {
                    self.writer.add_scan(&facts, &findings);
                }
                let reply = ScanReply { pid, outcome: facts.failure.map_or(Ok((facts.time, facts.stopped)), Err) };
                self.scans.replies.extend(caller.map(|caller| (self.code.naming_progress().1, caller, reply)));
            }
        }
    }

    /// Waits for the scans whose processes have been read. No round follows, so any other fails.
    pub(super) fn finish_scans(&mut self) {
        while self.scans.is_busy() {
            match self.scans.due_messages.pop().or_else(|| self.scans.messages.recv().ok()) {
                Some(Message::Stopped(..)) => {}
                Some(found) => self.handle_scan_message(found),
                None => break,
            }
        }
    }
}
