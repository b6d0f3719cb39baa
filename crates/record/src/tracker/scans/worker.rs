//! The two threads that scan. `scanner` stops and reads one process at a time, and `analyser` does the rest.

use std::io;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use heft_model::{Findings, Occasion, ScanFacts, SiteId};
use heft_procfs::process::Stat;
use heft_procfs::{User, maps};
use heft_scan::{Analyser, Capture, Process, Thread};
use heft_symbols::Lookup;
use heft_wire::Header;

use crate::attach::while_stopped;
use crate::error::GONE;
use crate::shared::{ExitPoint, ProcessKey, Request, Timebase, wake_recorder};
use crate::tracker::HELPER_STACK_BYTES;
use crate::tracker::heap::HeapInventory;
use crate::tracker::owners::is_hefts_memfd;

/// How often a process is stopped in search of a moment at which no thread is inside `realloc`.
const ATTEMPTS: usize = 30;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(1);

pub struct Job {
    pub key: ProcessKey,
    pub pid: u32,
    pub user: User,
    pub facts: ScanFacts,
    /// With a stack pointer of 0 if `main` has returned.
    pub exit_point: Option<ExitPoint>,
    /// The exiting thread waits until this is dropped.
    pub request: Option<Request>,
    pub waits_since: Option<Duration>,
    /// Who has asked for it.
    pub caller: Option<u64>,
}

/// What the merge knows of a stopped process.
pub struct Inventory {
    pub heap: HeapInventory,
    pub own_mappings: Vec<(Range<u64>, SiteId)>,
    pub allocator_mappings: Vec<Range<u64>>,
    pub has_unknown_blocks: bool,
    pub may_use_slack: bool,
}

pub enum Message {
    /// The process stands still. The merge answers after a round that began later, and so has read all its records.
    Stopped(ProcessKey, Sender<Inventory>),
    Found {
        pid: u32,
        facts: ScanFacts,
        findings: Findings,
        caller: Option<u64>,
    },
}

#[derive(Clone)]
pub struct Outbox {
    pub messages: Sender<Message>,
    pub header: &'static Header,
}

impl Outbox {
    fn send(&self, message: Message) {
        _ = self.messages.send(message);
        wake_recorder(self.header);
    }
}

/// The threads end when the returned sender is dropped.
pub fn start(outbox: Outbox, lookup: Lookup, timebase: Timebase) -> io::Result<Sender<Job>> {
    // A capture is large, so no more than one waits to be analysed.
    let ((jobs, inbox), (captures, to_analyse)) = (channel::<Job>(), sync_channel(0));
    let (builder, of_analyser) =
        (|name: &str, bytes| thread::Builder::new().name(name.into()).stack_size(bytes), outbox.clone());
    builder("analyser", heft_symbols::NAMING_STACK_BYTES).spawn(move || analyse(&to_analyse, &lookup, &of_analyser))?;
    builder("scanner", HELPER_STACK_BYTES).spawn(move || {
        for mut job in inbox {
            let capture = capture(&mut job, &outbox, &timebase);
            job.request = None;
            _ = captures.send((job, capture));
        }
    })?;
    Ok(jobs)
}

fn analyse(captures: &Receiver<(Job, Result<Capture, String>)>, lookup: &Lookup, outbox: &Outbox) {
    let mut analyser = Analyser::new(lookup.clone());
    for (Job { pid, facts, caller, .. }, capture) in captures {
        // A bug in a parser must cost one scan, and not the recording.
        let found = capture.and_then(|capture| {
            catch_unwind(AssertUnwindSafe(|| analyser.analyse(capture))).map_err(|_| heft_symbols::UNREADABLE.into())
        });
        let facts = ScanFacts { failure: found.as_ref().err().cloned(), ..facts };
        outbox.send(Message::Found { pid, facts, findings: found.unwrap_or_default(), caller });
    }
}

fn capture(job: &mut Job, outbox: &Outbox, timebase: &Timebase) -> Result<Capture, String> {
    let Job { key, pid, ref user, ref mut facts, ref exit_point, ref mut request, waits_since, .. } = *job;
    // A process that has gone on to a program which heft is not in has other blocks than those that were recorded.
    let is_recorded = || maps::read(pid).iter().any(is_hefts_memfd);
    for attempts_left in (0..ATTEMPTS).rev() {
        // A job may have waited for so long that its pid is another process's.
        if !maps::read(pid).is_empty() && !is_recorded() {
            return Err(GONE.into());
        }
        // After its destructors, the process is about to end its other threads wherever they are.
        let may_cut_transfers = facts.occasion == Occasion::Exited;
        let read = |threads: Vec<(u32, Thread)>| {
            let (start, (reply, inventory)) = (Instant::now(), channel());
            facts.time = timebase.elapsed_now();
            outbox.send(Message::Stopped(key, reply));
            let is_same =
                |it: &Inventory| is_recorded() && !(it.heap.is_leaving && facts.occasion == Occasion::Running);
            let Some(inventory) = inventory.recv().ok().filter(is_same) else {
                return Some(Err(GONE.into()));
            };
            let Inventory { heap, own_mappings, allocator_mappings, has_unknown_blocks, may_use_slack } = inventory;
            if heap.is_resizing && attempts_left > 0 {
                facts.stopped += start.elapsed();
                return None;
            }
            let has_unknown_blocks = has_unknown_blocks || heap.is_resizing;
            let threads =
                threads.into_iter().map(|(tid, thread)| as_it_exited(pid, tid, thread, exit_point.as_ref())).collect();
            let (user, block_count) = (user.clone(), heap.count());
            let process = Process {
                pid,
                user,
                threads,
                block_count,
                own_mappings,
                allocator_mappings,
                has_unknown_blocks,
                may_use_slack,
            };
            let capture = Capture::take(process, |blocks| heap.list(blocks))
                .inspect(|capture| facts.unread_bytes = capture.unread_bytes);
            let waited = waits_since.map(|since| timebase.elapsed_now().saturating_sub(since));
            (facts.stopped, facts.has_unknown_blocks) =
                (waited.unwrap_or(facts.stopped + start.elapsed()), has_unknown_blocks);
            Some(capture)
        };
        match while_stopped(pid, may_cut_transfers, read, || *request = None)? {
            Some(capture) => return capture,
            None => thread::sleep(BETWEEN_ATTEMPTS),
        }
    }
    unreachable!("the last attempt takes what it finds")
}

/// The exiting thread counts as it was when it called `exit`, without the frames and registers of heft and glibc.
fn as_it_exited(pid: u32, own_tid: u32, thread: Thread, point: Option<&ExitPoint>) -> Thread {
    match point.filter(|point| point.tid == own_tid) {
        None => thread,
        Some(&ExitPoint { stack_pointer: 0, registers, .. }) => {
            match Stat::of(pid).filter(|stat| stat.stack_start != 0) {
                Some(stat) => Thread { stack_pointer: stat.stack_start, registers: registers.into(), ..thread },
                None => thread,
            }
        }
        Some(point) => Thread { stack_pointer: point.stack_pointer, registers: point.registers.into(), ..thread },
    }
}
