//! Naming frames on a thread of its own, so that reading debug data never holds the program up.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use heft_model::{FrameId, LibraryId};
use heft_procfs::User;
use heft_symbols::{
    Contents, Image, Location, Lookup, Names, NamingFiles, Readable, Symbols, UnreadRules, unhooked_allocator_calls,
};
use object::{Object, ObjectSymbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::generated::{FrameUse, GeneratedNames};
use crate::caveats::Warning;
use crate::patching::linked_allocator;
use crate::shared::Timebase;

/// The kernel maps many pages of a file for each that is read, so a large library would soon fill heft's RSS.
const PAGES_KEPT: Duration = Duration::from_millis(40);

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
                    pages_dropped: Instant::now(),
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
    libraries: FxHashMap<LibraryId, Known>,
    /// The libraries whose files have been read since `pages_dropped`.
    read: FxHashSet<LibraryId>,
    pages_dropped: Instant,
}

/// A library's bytes, path and user, and its symbols once a frame has needed them.
type Known = (Contents, PathBuf, User, Option<Loaded>);

struct Loaded {
    symbols: Symbols,
    names: Names,
    /// Until a frame has needed them, and that has been reported.
    unread_rules: Option<UnreadRules>,
}

impl Worker {
    fn next_batch(&mut self, inbox: &Receiver<Vec<Request>>) -> Option<Vec<Request>> {
        let soon = (!self.read.is_empty()).then(|| inbox.recv_timeout(PAGES_KEPT).ok()).flatten();
        self.drop_old_pages();
        soon.or_else(|| inbox.recv().ok())
    }

    fn drop_old_pages(&mut self) {
        if self.pages_dropped.elapsed() >= PAGES_KEPT {
            self.pages_dropped = Instant::now();
            for loaded in self.read.drain().filter_map(|id| self.libraries.get(&id)?.3.as_ref()) {
                loaded.symbols.drop_pages();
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
            Request::Load { id, contents, path, user } => _ = self.libraries.insert(id, (contents, path, user, None)),
            Request::CloseDebugFiles(id) => _ = self.libraries.get_mut(&id).map(|(.., symbols)| symbols.take()),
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
        self.drop_old_pages();
        self.read.insert(library);
        let (contents, path, user, symbols) = self.libraries.get_mut(&library)?;
        if !contents.is_unchanged() {
            return Some(Err("its file was overwritten during the run"));
        }
        let look_up = || {
            if symbols.is_none() {
                *symbols = user.run(|| {
                    let files = NamingFiles::of(&contents.image, path, &self.lookup);
                    let (symbols, unread_rules) = (files.load(&self.lookup), files.unread_rules(self.readable));
                    Loaded { symbols, names: Names::default(), unread_rules }
                });
            }
            let Some(Loaded { symbols, names, unread_rules }) = symbols else { return Vec::new() };
            if unread_rules.take_if(|rules| rules.are_needed_at(offset)).is_some() {
                replies.push(Reply::Warning(Warning::UnreadUnwindRules(path.clone())));
            }
            let had_caveat = symbols.lacks_files();
            let code = if symbols.opens_files() {
                user.run(|| symbols.describe(offset))
            } else {
                Some(symbols.describe(offset))
            };
            if !had_caveat && let Some(caveat) = symbols.caveat(path) {
                replies
                    .push(Reply::Warning(Warning::DebugDataMissing(caveat.with_figure("library", library.0.into()))));
            }
            symbols.locations(offset, code.unwrap_or_default(), names)
        };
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
