//! One living process: its ids in the file, its command line and its threads.

use std::io::Write;
use std::time::Duration;

use heft_model::{ProcessId, ThreadId};
use heft_procfs::Status;
use heft_procfs::process::{comm, command_line};
use heft_trace::{Fact, Writer};
use rustc_hash::FxHashMap;

use crate::shared::ProcessKey;
use crate::tracker::heap::Ancestor;

/// Names a [`Process`] for good, which its pid does not. Every process has one, also before it has an id or a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Serial(pub(super) u64);

/// One pid, from a fork or exec to the next exec or its exit.
#[derive(Default)]
pub struct Process {
    pub pid: u32,
    pub serial: Serial,
    /// `None` until the library in it has written a record.
    pub key: Option<ProcessKey>,
    /// It has the pid of the command that heft started.
    pub is_command: bool,
    /// It was there before the recording began.
    pub was_running: bool,
    /// The heaps that it has a copy of, the nearest first.
    pub ancestors: Vec<Ancestor>,
    /// Given when something is first written about it.
    pub(super) id: Option<ProcessId>,
    pub(super) parent: Option<ProcessId>,
    /// The kernel's name for its program, until its arguments are known.
    pub(super) provisional_name: Option<String>,
    /// It is the command, and the kernel has yet to report its exec.
    pub awaits_exec: bool,
    started: Duration,
    threads: FxHashMap<u32, Thread>,
}

#[derive(Default)]
struct Thread {
    id: Option<ThreadId>,
    /// `None` while it has its process's.
    name: Option<String>,
    has_buffer: bool,
}

impl Process {
    pub fn new(pid: u32, serial: Serial, started: Duration, is_command: bool) -> Self {
        Self { pid, serial, started, is_command, ..Self::default() }
    }

    pub fn id(&mut self, writer: &mut Writer<impl Write>) -> ProcessId {
        if let Some(id) = self.id {
            return id;
        }
        let id = *self.id.insert(writer.add_process(self.pid, self.started));
        if let Some(parent) = self.parent {
            writer.add_fact(&Fact::Fork { child: id, parent });
        }
        if let Some(name) = &self.provisional_name {
            writer.add_fact(&Fact::Command(id, vec![name.clone()]));
        }
        self.learn_command(writer);
        id
    }

    /// Reads its arguments, if they are not known and it still runs the same program.
    pub fn learn_command(&mut self, writer: &mut Writer<impl Write>) {
        let (Some(id), Some(name)) = (self.id, &self.provisional_name) else { return };
        let arguments = command_line(self.pid);
        if !arguments.is_empty() && comm(self.pid, self.pid).is_some_and(|comm| comm == *name) {
            self.set_command(id, &arguments, writer);
        }
    }

    /// Each argument is ended by a zero.
    pub fn set_command(&mut self, id: ProcessId, arguments: &[u8], writer: &mut Writer<impl Write>) {
        writer.add_fact(&Fact::Command(id, words(arguments)));
        self.provisional_name = None;
    }

    /// Those that have been given one.
    pub fn thread_ids(&self) -> impl Iterator<Item = ThreadId> {
        self.threads.values().filter_map(|thread| thread.id)
    }

    pub fn thread_id(&mut self, tid: u32, writer: &mut Writer<impl Write>) -> ThreadId {
        let process = self.id(writer);
        let thread = self.threads.entry(tid).or_default();
        *thread.id.get_or_insert_with(|| {
            let id = writer.add_thread(process, tid);
            if let Some(name) = &thread.name {
                writer.add_fact(&Fact::ThreadName(id, name.clone()));
            }
            id
        })
    }

    pub fn name_thread(&mut self, tid: u32, name: String, writer: &mut Writer<impl Write>) {
        if tid == self.pid && self.id.is_none() && self.parent.is_none() {
            self.provisional_name.get_or_insert_with(|| name.clone());
        }
        let thread = self.threads.entry(tid).or_default();
        if thread.name.as_ref() != Some(&name) {
            if let Some(id) = thread.id {
                writer.add_fact(&Fact::ThreadName(id, name.clone()));
            }
            thread.name = Some(name);
        }
    }

    pub(super) fn thread_name(&self, tid: u32) -> Option<String> {
        self.threads.get(&tid)?.name.clone()
    }

    /// Replaces any earlier thread with that tid.
    pub(super) fn add_thread(&mut self, tid: u32, name: Option<String>) {
        self.threads.insert(tid, Thread { name, ..Thread::default() });
    }

    pub(super) fn note_thread(&mut self, tid: u32) {
        self.threads.entry(tid).or_default();
    }

    pub(super) fn remove_thread(&mut self, tid: u32) {
        self.threads.remove(&tid);
    }

    /// The recorder's number for a thread that calls itself `own_tid`, which differs in another pid namespace.
    ///
    /// The kernel must have reported every thread, so that it is one of those without a buffer.
    pub(super) fn outer_tid(&self, own_tid: u32) -> u32 {
        if self.threads.contains_key(&own_tid) {
            return own_tid;
        }
        let calls_itself_so = |&tid: &u32| {
            Status::of_thread(self.pid, tid).and_then(|status| status.numbers("NSpid").next_back()) == Some(own_tid)
        };
        let candidates = self.threads.iter().filter(|(_, thread)| !thread.has_buffer).map(|(&tid, _)| tid);
        match candidates.collect::<Vec<_>>()[..] {
            [only] => only,
            ref several => several.iter().copied().find(calls_itself_so).unwrap_or(own_tid),
        }
    }

    /// For a thread that has begun to write records. If its tid has done so before, the tid has been reused.
    pub(super) fn claim_thread(&mut self, tid: u32, writer: &mut Writer<impl Write>) -> ThreadId {
        if self.threads.get(&tid).is_some_and(|thread| thread.has_buffer) {
            self.threads.remove(&tid);
        }
        let pid = self.pid;
        // The main thread needs no name, since reports show the process's name for a thread without one.
        let unheard_of = || Thread { name: (tid != pid).then(|| comm(pid, tid)).flatten(), ..Thread::default() };
        self.threads.entry(tid).or_insert_with(unheard_of).has_buffer = true;
        self.thread_id(tid, writer)
    }
}

/// Splits arguments that are each ended by a zero.
pub fn words(arguments: &[u8]) -> Vec<String> {
    let end = arguments.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    // Two zeroes at the end are an empty last argument. More are the padding of a program that has set its title.
    let is_padded = arguments.len() - end > 2;
    let arguments = &arguments[..if is_padded { end } else { arguments.len().saturating_sub(1).max(end) }];
    arguments.split(|&byte| byte == 0).map(|word| String::from_utf8_lossy(word).into_owned()).collect()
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
