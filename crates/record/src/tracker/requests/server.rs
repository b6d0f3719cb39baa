//! The thread that answers requests.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Weak;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use heft_faults::Tracer;
use heft_procfs::process::threads;
use heft_procfs::{Status, User};
use heft_wire::Region;
use rustc_hash::FxHashMap;

use super::{Message, Notice, Prepared, Start};
use crate::shared::{Announcement, PatchRecord, ProcessKey, Record, Request, Requests, Timebase, wake_recorder};
use crate::tracker::HELPER_STACK_BYTES;
use crate::tracker::code::{ExitedAuthors, LibraryOpener, Loader};
use crate::tracker::pages::{ExitReader, ExitReading, Fall, PageTables, ReleaseReader, Releases};
use crate::tracker::patching::Planner;
use crate::tracker::processes::Trust;

/// A program's seccomp filter may forbid it to wake this thread, so requests are also looked for this often.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Setup {
    pub region: Region<'static>,
    pub trust: Trust,
    pub timebase: Timebase,
    pub tracer: Weak<Tracer>,
    pub takes_snapshots: bool,
    pub exited_authors: ExitedAuthors,
    /// `None` if nothing is to be patched.
    pub planner: Option<Planner>,
    /// Where the requests go that wait for a scan.
    pub awaiting_scan: Sender<Request>,
}

/// A process that has made a request.
#[derive(Default)]
struct Client {
    /// 0 if it is unknown or not believed. Nothing is then opened for it.
    pid: u32,
    user: Option<User>,
    page_tables: Option<PageTables>,
    releases: Releases,
    is_exiting: bool,
}

pub struct Server {
    setup: Setup,
    outbox: Sender<Message>,
    clients: FxHashMap<ProcessKey, Client>,
    opener: LibraryOpener,
    exits: ExitReader,
    releases: ReleaseReader,
}

impl Server {
    pub fn start(setup: Setup, inbox: Receiver<Notice>, outbox: Sender<Message>) -> io::Result<()> {
        let (clients, opener, exits, releases) = Default::default();
        // Looking for a hook's function demangles names, which recurses deeply.
        let has_hooks = setup.planner.as_ref().is_some_and(|planner| !planner.hooks().is_empty());
        let stack_bytes = if has_hooks { heft_symbols::NAMING_STACK_BYTES } else { HELPER_STACK_BYTES };
        let server = Self { setup, outbox, clients, opener, exits, releases };
        let builder = thread::Builder::new().name("requests".into()).stack_size(stack_bytes);
        builder.spawn(move || server.run(&inbox)).map(drop)
    }

    fn run(mut self, inbox: &Receiver<Notice>) {
        heft_faults::ask_for_prompt_wakeups();
        let mut requests = Requests::new(self.setup.region);
        loop {
            for request in requests.take() {
                // A bug in a parser must cost one request. If this thread died, every program would wait for ever.
                _ = catch_unwind(AssertUnwindSafe(|| self.serve(request)));
            }
            loop {
                match inbox.try_recv() {
                    Ok(notice) => self.note(notice),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return,
                }
            }
            self.opener.review(Instant::now());
            let deadline = self.releases.review(self.setup.timebase.elapsed_now());
            requests.sleep(deadline.map_or(POLL_INTERVAL, |deadline| POLL_INTERVAL.min(deadline - Instant::now())));
        }
    }

    fn note(&mut self, notice: Notice) {
        match notice {
            Notice::Opening(loader) => self.opener.note_opening(&loader),
            Notice::Loaded(key, code) => self.opener.note_loaded(key, &code),
            Notice::Unloaded(key, start) => self.opener.note_unloaded(key, start),
            Notice::Ended(key) => {
                self.opener.remove_process(key);
                if let Some(client) = self.clients.remove(&key) {
                    if client.is_exiting {
                        self.setup.exited_authors.remove(client.pid);
                    }
                    _ = self.outbox.send((key, None));
                }
            }
        }
    }

    fn send(&self, key: ProcessKey, prepared: Prepared) {
        _ = self.outbox.send((key, Some(prepared)));
    }

    /// `None` if the process's pid is of no use.
    fn identify(&mut self, key: ProcessKey, pid: u32) -> Option<Loader> {
        if !self.clients.contains_key(&key) {
            let is_client = |pid: u32| self.clients.values().any(|client| client.pid == pid);
            let pid = if pid != 0 && self.setup.trust.believes(pid, is_client) { pid } else { 0 };
            self.clients.insert(key, Client { pid, ..Client::default() });
        }
        let client = self.clients.get_mut(&key).filter(|client| client.pid != 0)?;
        Some(Loader { key, pid: client.pid, user: self.setup.trust.user_of(client.pid, &mut client.user) })
    }

    /// Dropping the request answers it.
    fn serve(&mut self, mut request: Request) {
        let Some(loader) = self.identify(request.key, request.pid) else { return };
        let (key, pid, mut has_new_code) = (loader.key, loader.pid, false);
        for record in std::mem::take(&mut request.records) {
            match record {
                Record::ProcessStart { .. } => {
                    let page_tables = self.page_tables(key);
                    self.send(key, Prepared::Start(Start { pid, user: loader.user.clone(), page_tables }));
                }
                Record::ThreadStart { tid } => {
                    if let Some(outer) = outer_tid(pid, tid) {
                        self.send(key, Prepared::Thread(tid, outer));
                    }
                }
                Record::LibraryOpening(name) => self.opener.expect(&loader, &name),
                Record::LibraryLoaded(announcement) => has_new_code |= self.open_library(&loader, announcement),
                Record::Patch(PatchRecord::Inspect(library)) => {
                    if let Some(planner) = &mut self.setup.planner {
                        planner.inspect(&loader, &library);
                    }
                }
                Record::Exiting => return self.read_exit(pid, request),
                Record::Releasing { bytes, token } => return self.read_peak(request, bytes, token),
                Record::AwaitScan => {
                    _ = self.setup.awaiting_scan.send(request);
                    return wake_recorder(self.setup.region.header);
                }
                _ => {}
            }
        }
        self.opener.forget_maps(key);
        // The fault tracer opens a file when it reads the kernel's report of the mapping, and the file may go soon.
        if has_new_code && let Some(tracer) = self.setup.tracer.upgrade() {
            tracer.catch_up();
        }
    }

    fn page_tables(&mut self, key: ProcessKey) -> Option<PageTables> {
        let client = self.clients.get_mut(&key).filter(|_| self.setup.takes_snapshots)?;
        if client.page_tables.is_none() {
            client.page_tables = PageTables::open(client.pid);
        }
        client.page_tables.clone()
    }

    /// Returns false for one that the recorder holds already.
    fn open_library(&mut self, loader: &Loader, announcement: Announcement) -> bool {
        self.opener.note_loaded(loader.key, &announcement.code);
        let name = announcement.name.as_os_str().as_encoded_bytes();
        if self.setup.region.header.held_libraries.contains(name, &announcement.build_id) {
            return false;
        }
        let file = self.opener.open(loader, &announcement);
        self.send(loader.key, Prepared::Library(announcement, file.into()));
        true
    }

    fn read_peak(&mut self, request: Request, bytes: u64, token: u64) {
        let (key, has_relatives) = (request.key, self.setup.region.header.last_process.load(Relaxed) > 1);
        let (Some(page_tables), Some(client)) = (self.page_tables(key), self.clients.get_mut(&key)) else { return };
        let announce = |reading| _ = self.outbox.send((key, Some(Prepared::Release(token, reading))));
        let (buffer, is_traced) = (self.setup.region.touched_bytes(), self.setup.tracer.strong_count() > 0);
        let fall = Fall { request, bytes, has_relatives, buffer, is_traced };
        self.releases.serve(fall, (&mut client.releases, page_tables), self.setup.timebase, announce);
    }

    fn read_exit(&mut self, pid: u32, request: Request) {
        let (key, now) = (request.key, self.setup.timebase.elapsed_now());
        self.clients.entry(key).and_modify(|client| client.is_exiting = true);
        self.setup.exited_authors.add(pid);
        let Some(reading) = ExitReading::begin(pid, now) else { return };
        let is_command = self.setup.trust.is_command(pid);
        let page_tables = self.exits.wants_snapshot(&reading, is_command).then(|| self.page_tables(key)).flatten();
        let (is_slow, outbox) = (reading.is_slow() && page_tables.is_some(), self.outbox.clone());
        let timebase = self.setup.timebase;
        let finish = move || {
            _ = outbox.send((key, Some(Prepared::Exit(reading.with_pages(page_tables, &timebase).into()))));
            drop(request);
        };
        if is_slow {
            // Other requests must not wait for it. If no thread can be had, the process goes on without a snapshot.
            _ = thread::Builder::new().name("exit".into()).stack_size(HELPER_STACK_BYTES).spawn(finish);
        } else {
            self.exits.charge(now, finish);
        }
    }
}

/// The recorder's id for the thread that calls itself `own_tid`, in a pid namespace of its own.
fn outer_tid(pid: u32, own_tid: u32) -> Option<u32> {
    let inner = |tid: u32| Status::of_thread(pid, tid)?.numbers("NSpid").next_back();
    // The newest threads are listed last.
    threads(pid).into_iter().rev().find(|&tid| inner(tid) == Some(own_tid))
}
