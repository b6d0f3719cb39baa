//! Naming frames on a thread of its own, so that reading debug data never holds the program up.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use heft_profile::{FrameId, LibraryId};
use heft_symbols::{Contents, Image, Location, Names, Symbols, own_allocator, unhooked_allocator_calls};
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;

/// Demangling recurses.
const STACK_BYTES: usize = 32 << 20;

pub enum Request {
    /// Looks for signs of allocations that heft cannot see.
    Inspect {
        contents: Contents,
        path: PathBuf,
        is_executable: bool,
    },
    Load {
        id: LibraryId,
        contents: Contents,
        path: PathBuf,
    },
    Name {
        library: LibraryId,
        frame: FrameId,
        offset: u64,
    },
    Release(LibraryId),
}

pub enum Reply {
    Named(FrameId, Vec<Location>),
    Problem(LibraryId, &'static str),
    Warning(String),
}

/// Each batch of requests gets one batch of replies.
pub struct Namer {
    batch: Vec<Request>,
    unanswered: usize,
    requests: Sender<Vec<Request>>,
    replies: Receiver<Vec<Reply>>,
}

impl Namer {
    pub fn start(debug_directories: Vec<PathBuf>) -> io::Result<Self> {
        let ((requests, inbox), (outbox, replies)) = (channel::<Vec<Request>>(), channel());
        std::thread::Builder::new().name("namer".into()).stack_size(STACK_BYTES).spawn(move || {
            let mut worker = Worker { debug_directories, libraries: FxHashMap::default() };
            for batch in inbox {
                _ = outbox.send(batch.into_iter().filter_map(|request| worker.answer(request)).collect());
            }
            // heft is about to exit, and freeing debug data piece by piece would only delay that.
            std::mem::forget(worker);
        })?;
        Ok(Self { batch: Vec::new(), unanswered: 0, requests, replies })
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
        self.unanswered = left;
        Some(replies)
    }
}

struct Worker {
    debug_directories: Vec<PathBuf>,
    libraries: FxHashMap<LibraryId, Known>,
}

/// A library's bytes and path, and its symbols once a frame has needed them.
type Known = (Contents, PathBuf, Option<(Symbols, Names)>);

impl Worker {
    fn answer(&mut self, request: Request) -> Option<Reply> {
        match request {
            Request::Inspect { contents, path, is_executable } => {
                return contents
                    .is_unchanged()
                    .then(|| inspect(&contents.image, &path, is_executable))?
                    .map(Reply::Warning);
            }
            Request::Load { id, contents, path } => _ = self.libraries.insert(id, (contents, path, None)),
            Request::Release(id) => _ = self.libraries.remove(&id),
            Request::Name { library, frame, offset } => {
                return self.name(library, offset).map(|named| match named {
                    Ok(locations) => Reply::Named(frame, locations),
                    Err(problem) => {
                        self.libraries.remove(&library);
                        Reply::Problem(library, problem)
                    }
                });
            }
        }
        None
    }

    fn name(&mut self, library: LibraryId, offset: u64) -> Option<Result<Vec<Location>, &'static str>> {
        let (contents, path, symbols) = self.libraries.get_mut(&library)?;
        if !contents.is_unchanged() {
            return Some(Err("its file was overwritten during the run"));
        }
        let load = || (Symbols::load(&contents.image, path, &self.debug_directories), Names::default());
        let look_up = || {
            let (symbols, names) = symbols.get_or_insert_with(load);
            let mut locations = names.locations(symbols.describe(offset));
            locations.truncate(locations.iter().position(is_hefts_glue).unwrap_or(usize::MAX).max(1));
            locations
        };
        // A fault in a parser must cost one library's names, and not the recording.
        match catch_unwind(AssertUnwindSafe(look_up)) {
            Ok(locations) => (!locations.is_empty()).then_some(Ok(locations)),
            Err(_) => Some(Err("its debug data could not be read")),
        }
    }
}

/// Whether it is what `heft.h` or the crate `heft-alloc` inline into a program. Like heft's other frames, those go.
fn is_hefts_glue(location: &Location) -> bool {
    &*location.function == "heft_allocated" || location.function.trim_start_matches('<').starts_with("heft_alloc::")
}

/// Whether its allocator is wrapped by the crate `heft-alloc`.
fn reports_its_blocks(image: &Image) -> bool {
    let is_hook = |symbol: object::Symbol<'_, '_>| symbol.is_undefined() && symbol.name() == Ok("heft_hook_serve");
    object::File::parse(&image[..]).is_ok_and(|file| file.dynamic_symbols().any(is_hook))
}

fn inspect(image: &Image, path: &Path, is_executable: bool) -> Option<String> {
    if reports_its_blocks(image) {
        return None;
    }
    let path = path.display();
    if let Some(allocator) = is_executable.then(|| own_allocator(image)).flatten() {
        return Some(format!(
            "{path} has {allocator} linked in: blocks that it serves without calling a shared malloc were not seen \
             (--metric mapped shows what it took with mmap)"
        ));
    }
    let calls = unhooked_allocator_calls(image).join(", ");
    (!calls.is_empty())
        .then(|| format!("{path} calls {calls} directly: blocks allocated or freed that way were not seen"))
}
