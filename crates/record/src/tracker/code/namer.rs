//! Naming frames on a thread of its own, so that reading debug data never holds the program up.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use heft_model::{FrameId, LibraryId};
use heft_procfs::User;
use heft_symbols::{Contents, Image, Location, Lookup, Readable, unhooked_allocator_calls};
use object::{Object, ObjectSymbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::generated::{FrameUse, GeneratedNames};
use super::library_names::LibraryNames;
use crate::caveats::Warning;
use crate::patching::linked_allocator;
use crate::shared::Timebase;

/// The kernel maps many pages of a file for each that is read, so a large library would soon fill heft's RSS.
const TIDYING_INTERVAL: Duration = Duration::from_millis(40);
/// While no frames come, there are only idle symbols to drop.
const IDLE_TIDYING_INTERVAL: Duration = Duration::from_millis(250);

pub enum Request {
    /// Comes first.
    Unwinding(Readable),
    /// Looks for signs of allocations that heft cannot see.
    Inspect {
        contents: Contents,
        path: PathBuf,
        is_executable: bool,
        weak_calls: Vec<&'static str>,
    },
    Load {
        id: LibraryId,
        contents: Contents,
        path: PathBuf,
        /// Whose rights its debug files are opened with.
        user: User,
    },
    Name {
        library: LibraryId,
        frame: FrameId,
        offset: u64,
    },
    /// Lets go of its debug files, which are opened again if another frame needs them.
    CloseDebugFiles(LibraryId),
    Release(LibraryId),
    Generated(FrameUse),
    ReadListings {
        timebase: Timebase,
        is_last: bool,
    },
}

pub enum Reply {
    /// With no locations, it removes a name that was given earlier.
    Named(FrameId, Vec<Location>),
    /// Other generated code has come to this frame's address, and needs a frame of its own.
    Superseded(FrameId),
    Problem(LibraryId, &'static str),
    Warning(Warning),
}

/// Each batch of requests gets one batch of replies.
pub struct Namer {
    batch: Vec<Request>,
    unanswered: usize,
    answered: usize,
    requests: Sender<Vec<Request>>,
    replies: Receiver<Vec<Reply>>,
}

impl Namer {
    pub fn start(lookup: Lookup) -> io::Result<Self> {
        let ((requests, inbox), (outbox, replies)) = (channel::<Vec<Request>>(), channel());
        std::thread::Builder::new().name("namer".into()).stack_size(heft_symbols::NAMING_STACK_BYTES).spawn(
            move || {
                let lookup = Lookup { server: None, ..lookup };
                let mut worker = Worker {
                    lookup,
                    readable: Readable::Never,
                    libraries: FxHashMap::default(),
                    generated: GeneratedNames::default(),
                    read: FxHashSet::default(),
                    tidied: Instant::now(),
                    has_freed: false,
                };
                while let Some(batch) = worker.next_batch(&inbox) {
                    let mut replies = Vec::new();
                    for request in batch {
                        worker.answer(request, &mut replies);
                    }
                    _ = outbox.send(replies);
                }
            },
        )?;
        Ok(Self { batch: Vec::new(), unanswered: 0, answered: 0, requests, replies })
    }

    pub fn ask(&mut self, request: Request) {
        self.batch.push(request);
    }

    pub fn send(&mut self) {
        if !self.batch.is_empty() && self.requests.send(std::mem::take(&mut self.batch)).is_ok() {
            self.unanswered += 1;
        }
    }

    pub fn receive(&mut self, waits: bool) -> Option<Vec<Reply>> {
        let left = self.unanswered.checked_sub(1)?;
        let replies = if waits { self.replies.recv().ok() } else { self.replies.try_recv().ok() }?;
        (self.unanswered, self.answered) = (left, self.answered + 1);
        Some(replies)
    }

    /// How many batches have been answered, and how many must be for all that has been asked so far.
    pub fn progress(&self) -> (usize, usize) {
        (self.answered, self.answered + self.unanswered + usize::from(!self.batch.is_empty()))
    }
}

struct Worker {
    lookup: Lookup,
    readable: Readable,
    generated: GeneratedNames,
    libraries: FxHashMap<LibraryId, LibraryNames>,
    /// The libraries whose files have been read since `tidied`.
    read: FxHashSet<LibraryId>,
    tidied: Instant,
    /// Symbols have been freed since the C library last gave memory back.
    has_freed: bool,
}

impl Worker {
    /// Gives memory back while it waits.
    fn next_batch(&mut self, inbox: &Receiver<Vec<Request>>) -> Option<Vec<Request>> {
        loop {
            let pause = match self.read.is_empty() {
                false => TIDYING_INTERVAL,
                true if self.libraries.values().any(|library| library.symbols().is_some()) => IDLE_TIDYING_INTERVAL,
                true => Duration::MAX,
            };
            let batch = inbox.recv_timeout(pause);
            self.tidy();
            if !matches!(batch, Err(RecvTimeoutError::Timeout)) {
                return batch.ok();
            } else if std::mem::take(&mut self.has_freed) {
                crate::return_freed_memory();
            }
        }
    }

    fn tidy(&mut self) {
        let now = Instant::now();
        if now >= self.tidied + TIDYING_INTERVAL {
            self.tidied = now;
            for symbols in self.read.drain().filter_map(|id| self.libraries.get(&id)?.symbols()) {
                symbols.drop_pages();
            }
            for library in self.libraries.values_mut() {
                self.has_freed |= library.drop_idle(now);
            }
        }
    }

    fn answer(&mut self, request: Request, replies: &mut Vec<Reply>) {
        match request {
            Request::Unwinding(readable) => self.readable = readable,
            Request::Inspect { contents, path, is_executable, weak_calls } => {
                let warning =
                    contents.is_unchanged().then(|| inspect(&contents.image, path, is_executable, weak_calls));
                contents.image.drop_pages();
                replies.extend(warning.flatten().map(Reply::Warning));
            }
            Request::Load { id, contents, path, user } => {
                self.libraries.insert(id, LibraryNames::new(id, contents, path, user));
            }
            Request::CloseDebugFiles(id) => _ = self.libraries.get_mut(&id).map(LibraryNames::close_debug_files),
            Request::Release(id) => _ = self.libraries.remove(&id),
            Request::Name { library, frame, offset } => match self.name(library, offset, replies) {
                Some(Ok(locations)) => replies.push(Reply::Named(frame, locations)),
                Some(Err(problem)) => {
                    self.libraries.remove(&library);
                    replies.push(Reply::Problem(library, problem));
                }
                None => {}
            },
            Request::Generated(frame_use) => self.generated.note(frame_use),
            Request::ReadListings { timebase, is_last } => self.generated.read(&timebase, is_last, replies),
        }
    }

    fn name(
        &mut self,
        library: LibraryId,
        offset: u64,
        replies: &mut Vec<Reply>,
    ) -> Option<Result<Vec<Location>, &'static str>> {
        self.tidy();
        self.read.insert(library);
        let library = self.libraries.get_mut(&library)?;
        if !library.is_unchanged() {
            return Some(Err("its file was overwritten during the run"));
        }
        let warn = |warning| replies.push(Reply::Warning(warning));
        let look_up = || library.locations(offset, (&self.lookup, self.readable), warn);
        // A bug in a parser must cost one library's names, and not the recording.
        match catch_unwind(AssertUnwindSafe(look_up)) {
            Ok(locations) => (!locations.is_empty()).then_some(Ok(locations)),
            Err(_) => Some(Err(heft_symbols::UNREADABLE)),
        }
    }
}

/// Whether its allocator is wrapped by the crate `heft-alloc`.
fn reports_its_blocks(image: &Image) -> bool {
    let is_hook = |symbol: object::Symbol<'_, '_>| symbol.is_undefined() && symbol.name() == Ok("heft_hook_serve");
    object::File::parse(&image[..]).is_ok_and(|file| file.dynamic_symbols().any(is_hook))
}

fn inspect(image: &Image, path: PathBuf, is_executable: bool, weak_calls: Vec<&'static str>) -> Option<Warning> {
    if reports_its_blocks(image) {
        return None;
    }
    if let Some((allocator, why)) = linked_allocator(image, &path, is_executable) {
        return Some(Warning::LinkedAllocator { path, allocator, why });
    }
    let calls: Vec<String> =
        unhooked_allocator_calls(image).iter().chain(&weak_calls).map(ToString::to_string).collect();
    (!calls.is_empty()).then_some(Warning::DirectAllocatorCalls { path, calls })
}
