//! The libraries of all processes, each held once, and their frames.

use std::cell::{Cell, OnceCell, RefCell};
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use heft_model::{FrameId, Id, LibraryId, file_name, is_system_path, python};
use heft_procfs::User;
use heft_symbols::{Contents, Lookup, Readable, Version};
use heft_trace::{Fact, SourceLine, Writer};
use heft_wire::HeldLibraries;
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;

use super::generated::GeneratedFrames;
use super::namer::{Namer, Reply, Request};
use super::{LibraryFile, Role};
use crate::caveats::Warning;
use crate::shared::Announcement;
use crate::tracker::owners::is_hefts_library;

/// The kernel's code in every process. It has this name, and no file.
pub const VDSO: &str = "linux-vdso.so.1";
/// Libraries that no process uses are kept, since a build runs the same few again and again, until there are this many.
const MAX_IDLE: usize = 48;
/// An open file stops its volume being unmounted. So a library's files are closed after this many looks, a fifth of a
/// second apart, at which no process used it.
const OPEN_IDLE_LOOKS: u32 = 3;

pub struct Library {
    pub is_hefts: bool,
    path: PathBuf,
    build_id: Vec<u8>,
    contents: Result<Contents, &'static str>,
    /// That of the first process to load it.
    user: User,
    /// It is outside the system's directories, and too large to copy.
    keeps_file_open: bool,
    idle_looks: Cell<u32>,
    /// It has been listed in [`HeldLibraries`] since that was last cleared.
    is_listed: Cell<bool>,
    /// What it is called instead of `path`, once it has been started as a program.
    started_as: RefCell<Option<PathBuf>>,
    /// The recording has yet to be told of that.
    is_renamed: Cell<bool>,
    /// Given when a frame first needs it.
    id: OnceCell<LibraryId>,
    /// By offset.
    frames: RefCell<FxHashMap<u64, FrameId>>,
    /// The offsets of `pthread_create`, in the C library.
    thread_creation: OnceCell<Range<u64>>,
}

/// Whether a file lies where a distribution puts its libraries and programs, which no one unmounts.
fn is_distributions(path: &str) -> bool {
    is_system_path(path) || ["/usr/bin/", "/usr/sbin/", "/usr/libexec/"].iter().any(|folder| path.starts_with(folder))
}

impl Library {
    /// A program is called by the link that it was started by. With several names, as busybox has, it keeps its own.
    fn note_start(&self, path: PathBuf) {
        let before = self.shown_path();
        if path.file_name() != before.file_name() {
            let is_first = self.started_as.borrow().is_none();
            self.started_as.replace(Some(if is_first { path } else { self.path.clone() }));
            self.is_renamed.set(self.is_renamed.get() || self.shown_path() != before);
        } else {
            self.started_as.replace(Some(before));
        }
    }

    fn shown_path(&self) -> PathBuf {
        self.started_as.borrow().as_ref().unwrap_or(&self.path).clone()
    }

    pub fn role_at(&self, offset: u64) -> Option<Role> {
        let find_creation = || {
            // Before glibc 2.34, the function is in libpthread.
            let path = self.path.to_string_lossy();
            let is_libc = ["libc.so.6", "libpthread"].iter().any(|name| file_name(&path).starts_with(name));
            let file = object::File::parse(&self.contents.as_ref().ok().filter(|_| is_libc)?.image[..]).ok()?;
            let symbol = file.dynamic_symbols().find(|symbol| symbol.name_bytes() == Ok(b"pthread_create"))?;
            Some(symbol.address()..symbol.address().saturating_add(symbol.size()))
        };
        if self.is_hefts {
            return Some(Role::Heft);
        }
        let creation = self.thread_creation.get_or_init(|| find_creation().unwrap_or_default());
        creation.contains(&offset).then_some(Role::ThreadCreation)
    }
}

pub struct Libraries {
    /// Every library that is in use, and some that were.
    all: Vec<Rc<Library>>,
    /// The latest library of each announced name and build id.
    by_name: FxHashMap<(PathBuf, Vec<u8>), Weak<Library>>,
    /// By path, build id and version of the file.
    by_file: FxHashMap<(PathBuf, Vec<u8>, Version), Weak<Library>>,
    /// What processes may announce without waiting.
    listed: &'static HeldLibraries,
    namer: Namer,
    pub generated: GeneratedFrames,
    warnings: Vec<Warning>,
    /// By frame: its library and its offset. Other frames have [`LibraryId::NONE`].
    pub places: Vec<(LibraryId, u32)>,
    pub paths: FxHashMap<LibraryId, String>,
    /// A frame has been named as Python's evaluator.
    pub has_python_evaluator: bool,
    /// Those that patching may have made untrue. They are not written here.
    pub allocator_warnings: Vec<Warning>,
}

impl Libraries {
    pub fn new(lookup: Lookup, listed: &'static HeldLibraries, generated: GeneratedFrames) -> io::Result<Self> {
        let (all, by_name, by_file, warnings, places, paths, allocator_warnings) = Default::default();
        Ok(Self {
            all,
            by_name,
            by_file,
            listed,
            namer: Namer::start(lookup)?,
            generated,
            warnings,
            places,
            paths,
            has_python_evaluator: false,
            allocator_warnings,
        })
    }

    pub fn set_unwinding(&mut self, readable: Readable) {
        self.namer.ask(Request::Unwinding(readable));
    }

    pub fn known(&mut self, announcement: &Announcement, is_inherited: bool) -> Option<Rc<Library>> {
        let Announcement { name, build_id, .. } = announcement;
        let library = self.by_name.get(&(name.clone(), build_id.clone()))?.upgrade()?;
        let is_intact = library.contents.as_ref().is_ok_and(Contents::is_unchanged) || name == Path::new(VDSO);
        (is_intact && (is_inherited || !build_id.is_empty())).then(|| self.list(announcement, library))
    }

    pub fn add_announced(&mut self, announcement: &Announcement, file: LibraryFile) -> Rc<Library> {
        let LibraryFile { path, contents, user, is_executable, started_as, weak_calls } = file;
        let library = self.share(path, announcement.build_id.clone(), contents, user);
        let (key, weak) = ((announcement.name.clone(), announcement.build_id.clone()), Rc::downgrade(&library));
        let is_new = self.by_name.insert(key, weak.clone()).is_none_or(|last| !last.ptr_eq(&weak));
        let Ok(contents) = &library.contents else {
            return if announcement.name == Path::new(VDSO) { self.list(announcement, library) } else { library };
        };
        if let Some(path) = started_as {
            library.note_start(path);
        }
        if is_new {
            let (contents, path) = (contents.clone(), library.shown_path());
            self.namer.ask(Request::Inspect { contents, path, is_executable, weak_calls });
        }
        self.list(announcement, library)
    }

    /// For a file that the fault tracer has opened.
    pub fn add_traced(&mut self, path: PathBuf, contents: Result<Contents, &'static str>, user: User) -> Rc<Library> {
        let build_id = contents.as_ref().ok().and_then(|contents| contents.image.build_id()).unwrap_or_default().into();
        self.share(path, build_id, contents, user)
    }

    /// Tells processes that they need not wait when they announce this library.
    fn list(&self, Announcement { name, build_id, .. }: &Announcement, library: Rc<Library>) -> Rc<Library> {
        if !library.keeps_file_open {
            library.is_listed.set(true);
            self.listed.insert(name.as_os_str().as_bytes(), build_id);
        }
        library
    }

    /// One file is one library, so that its debug data is read once.
    fn share(
        &mut self,
        path: PathBuf,
        build_id: Vec<u8>,
        contents: Result<Contents, &'static str>,
        user: User,
    ) -> Rc<Library> {
        let key = contents.as_ref().ok().map(|contents| (path.clone(), build_id.clone(), contents.version));
        if let Some(library) = key.as_ref().and_then(|key| self.by_file.get(key)?.upgrade()) {
            library.idle_looks.set(0);
            return library;
        }
        let name = path.to_string_lossy();
        let library = Rc::new(Library {
            is_hefts: is_hefts_library(&name),
            keeps_file_open: !is_distributions(&name) && contents.as_ref().is_ok_and(Contents::is_held_unchanged),
            path,
            build_id,
            contents,
            user,
            idle_looks: Cell::new(0),
            is_listed: Cell::new(false),
            started_as: RefCell::default(),
            is_renamed: Cell::new(false),
            id: OnceCell::new(),
            frames: RefCell::default(),
            thread_creation: OnceCell::new(),
        });
        self.by_file.extend(key.map(|key| (key, Rc::downgrade(&library))));
        self.all.push(library.clone());
        library
    }

    pub fn frame(&mut self, library: &Library, offset: u64, writer: &mut Writer<impl Write>) -> FrameId {
        let id = *library.id.get_or_init(|| {
            let id = writer.add_library(library.path.to_string_lossy().into_owned(), library.build_id.clone());
            self.paths.insert(id, library.path.to_string_lossy().into_owned());
            match &library.contents {
                Ok(contents) => {
                    let (contents, path, user) = (contents.clone(), library.path.clone(), library.user.clone());
                    self.namer.ask(Request::Load { id, contents, path, user })
                }
                Err(problem) => writer.add_fact(&Fact::LibraryProblem(id, (*problem).into())),
            }
            id
        });
        if library.is_renamed.take() {
            writer.add_program_link(id, &library.shown_path().to_string_lossy());
        }
        *library.frames.borrow_mut().entry(offset).or_insert_with(|| {
            let frame = writer.add_frame(id, offset);
            self.places.resize(frame.index(), (LibraryId::NONE, 0));
            self.places.push((id, offset.try_into().unwrap_or(u32::MAX)));
            self.namer.ask(Request::Name { library: id, frame, offset });
            frame
        })
    }

    pub fn release_idle(&mut self) {
        let is_idle = |library: &Rc<Library>| Rc::strong_count(library) == 1;
        let has_too_many = self.all.iter().filter(|library| is_idle(library)).count() > MAX_IDLE;
        if has_too_many {
            self.listed.clear();
        }
        let count = self.all.len();
        let is_to_go = |library: &mut Rc<Library>| {
            library.idle_looks.set(if is_idle(library) { library.idle_looks.get().saturating_add(1) } else { 0 });
            // A process may have just seen the library in the list, so a listed one stays until the next time.
            let is_surplus = has_too_many && !library.is_listed.replace(false) && is_idle(library);
            is_surplus || (library.keeps_file_open && library.idle_looks.get() >= OPEN_IDLE_LOOKS)
        };
        for library in self.all.extract_if(.., is_to_go) {
            if let Some(&id) = library.id.get() {
                self.namer.ask(Request::Release(id));
            }
        }
        for library in self.all.iter().filter(|library| library.idle_looks.get() == OPEN_IDLE_LOOKS) {
            if let Some(&id) = library.id.get().filter(|_| !is_system_path(&library.path.to_string_lossy())) {
                self.namer.ask(Request::CloseDebugFiles(id));
            }
        }
        if self.all.len() < count {
            self.by_name.retain(|_, library| library.strong_count() > 0);
            self.by_file.retain(|_, library| library.strong_count() > 0);
        }
    }

    pub fn exchange_names(&mut self, writer: &mut Writer<impl Write>) {
        self.generated.ask(false, &mut self.namer);
        self.namer.send();
        while let Some(replies) = self.namer.receive(false) {
            self.write(replies, writer);
            if writer.is_full() {
                break;
            }
        }
    }

    pub fn naming_progress(&self) -> (usize, usize) {
        self.namer.progress()
    }

    pub fn wait_for_names(&mut self, writer: &mut Writer<impl Write>) -> bool {
        self.generated.ask(true, &mut self.namer);
        self.namer.send();
        self.namer.receive(true).map(|replies| self.write(replies, writer)).is_some()
    }

    fn write(&mut self, replies: Vec<Reply>, writer: &mut Writer<impl Write>) {
        for reply in replies {
            match reply {
                Reply::Named(frame, locations) => {
                    self.has_python_evaluator |= locations.iter().any(|at| *at.function == *python::EVALUATOR);
                    let lines = locations.iter().map(|at| SourceLine {
                        function: &at.function,
                        file: at.file.as_deref(),
                        line: at.line,
                    });
                    writer.name_frame(frame, &lines.collect::<Vec<_>>());
                }
                Reply::Superseded(frame) => self.generated.supersede(frame),
                Reply::Problem(library, problem) => writer.add_fact(&Fact::LibraryProblem(library, problem.into())),
                Reply::Warning(warning @ (Warning::LinkedAllocator { .. } | Warning::DirectAllocatorCalls { .. })) => {
                    self.allocator_warnings.push(warning);
                }
                Reply::Warning(warning) if self.warnings.contains(&warning) => {}
                Reply::Warning(warning) => {
                    warning.write(writer);
                    self.warnings.push(warning);
                }
            }
        }
    }
}
