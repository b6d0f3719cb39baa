//! The libraries of all processes, each held once, and their frames.

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::rc::{Rc, Weak};

use heft_faults::User;
use heft_profile::{FrameId, LibraryId, is_system_path};
use heft_symbols::{Contents, Lookup};
use heft_trace::{Fact, SourceLine, Writer};
use heft_wire::HeldLibraries;
use rustc_hash::FxHashMap;

use super::Trust;
use super::files::Files;
use super::namer::{Namer, Reply, Request};
use crate::output::Output;

/// Libraries that no process uses are let go once there are this many.
const MAX_IDLE: usize = 48;

/// What a process says of a library that it has loaded.
pub struct Announcement {
    pub start: u64,
    pub build_id: Vec<u8>,
    pub name: PathBuf,
}

pub struct Library {
    path: PathBuf,
    build_id: Vec<u8>,
    contents: Result<Contents, &'static str>,
    /// That of the first process to load it.
    user: User,
    /// Processes may have been told that it is held, since the last look for idle ones.
    is_promised: Cell<bool>,
    /// Given when a frame first needs it.
    id: OnceCell<LibraryId>,
    /// By offset.
    frames: RefCell<FxHashMap<u64, FrameId>>,
}

pub struct Libraries {
    /// The latest library of each name and build id.
    known: FxHashMap<(PathBuf, Vec<u8>), Weak<Library>>,
    /// Every library that is in use, and some that were.
    held: Vec<Rc<Library>>,
    promises: &'static HeldLibraries,
    namer: Namer,
    warnings: Vec<String>,
}

impl Libraries {
    pub fn new(lookup: Lookup, promises: &'static HeldLibraries) -> io::Result<Self> {
        Ok(Self {
            known: FxHashMap::default(),
            held: Vec::new(),
            promises,
            namer: Namer::start(lookup)?,
            warnings: Vec::new(),
        })
    }

    pub fn find(&mut self, announcement: Announcement, pid: u32, files: &mut Files, trust: &Trust) -> Rc<Library> {
        let key = (announcement.name, announcement.build_id);
        let (name, build_id) = &key;
        let known = self.known.get(&key).and_then(Weak::upgrade);
        let known = known.as_ref();
        // The kernel's vDSO has a name but no file, and never will have.
        let is_settled = |known: &&Rc<Library>| {
            known.contents.as_ref().is_ok_and(Contents::is_unchanged) || name.starts_with("linux-vdso.so.1")
        };
        if let Some(known) = known.filter(is_settled).filter(|_| !build_id.is_empty() || files.is_fork) {
            known.is_promised.set(true);
            self.promises.insert(name.as_os_str().as_bytes(), build_id);
            return known.clone();
        }

        let user = files.user(pid, trust);
        let (path, inode, mut candidates) = files.candidates(pid, announcement.start, name, &user);
        let mut problem = "its file was gone, or could not be read";
        let found = candidates.find_map(|file| {
            if build_id.is_empty() && Some(file.metadata().ok()?.ino()) != inode {
                return None;
            }
            let contents = Contents::of(file, is_system_path(&path.to_string_lossy())).ok()?;
            problem = "its file was replaced by another build";
            (contents.image.build_id().unwrap_or_default() == build_id).then_some(contents)
        });
        if let (Some(known), Some(found)) = (known, &found)
            && known.contents.as_ref().is_ok_and(|contents| contents.version == found.version)
        {
            return known.clone();
        }
        if let Some(contents) = &found {
            let is_executable =
                std::fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|executable| executable == path);
            self.namer.ask(Request::Inspect { contents: contents.clone(), path: path.clone(), is_executable });
        }
        let library = self.share(path, build_id.clone(), found.ok_or(problem), user);
        self.known.insert(key, Rc::downgrade(&library));
        library
    }

    /// For a file that the tracer of faults has opened.
    pub fn adopt(&mut self, path: PathBuf, contents: Result<Contents, &'static str>, user: User) -> Rc<Library> {
        let build_id = contents.as_ref().ok().and_then(|contents| contents.image.build_id()).unwrap_or_default().into();
        self.share(path, build_id, contents, user)
    }

    /// One file is one library, so that its debug data is read once.
    fn share(
        &mut self,
        path: PathBuf,
        build_id: Vec<u8>,
        contents: Result<Contents, &'static str>,
        user: User,
    ) -> Rc<Library> {
        let version = |contents: &Result<Contents, _>| contents.as_ref().ok().map(|contents| contents.version);
        let is_same = |held: &&Rc<Library>| {
            contents.is_ok() && version(&held.contents) == version(&contents) && held.path == path
        };
        if let Some(held) = self.held.iter().find(is_same) {
            return held.clone();
        }
        let library = Rc::new(Library {
            path,
            build_id,
            contents,
            user,
            is_promised: Cell::new(false),
            id: OnceCell::new(),
            frames: RefCell::default(),
        });
        self.held.push(library.clone());
        library
    }

    /// The frame at an address outside every library.
    pub fn generated_frame(&mut self, pid: u32, address: u64, writer: &mut Writer<Output>) -> FrameId {
        let frame = writer.add_frame(LibraryId::NONE, address);
        self.namer.ask_of_generated(pid, frame, address);
        frame
    }

    pub fn frame(&mut self, library: &Library, offset: u64, writer: &mut Writer<Output>) -> FrameId {
        let id = *library.id.get_or_init(|| {
            let id = writer.add_library(library.path.to_string_lossy().into_owned(), library.build_id.clone());
            match &library.contents {
                Ok(contents) => {
                    let (contents, path, user) = (contents.clone(), library.path.clone(), library.user.clone());
                    self.namer.ask(Request::Load { id, contents, path, user })
                }
                Err(problem) => writer.add_fact(&Fact::LibraryProblem(id, (*problem).into())),
            }
            id
        });
        *library.frames.borrow_mut().entry(offset).or_insert_with(|| {
            let frame = writer.add_frame(id, offset);
            self.namer.ask(Request::Name { library: id, frame, offset });
            frame
        })
    }

    pub fn release_idle(&mut self) {
        let is_idle = |library: &Rc<Library>| Rc::strong_count(library) == 1;
        if self.held.iter().filter(|library| is_idle(library)).count() > MAX_IDLE {
            // A process that has just seen a promise counts on it, so that library stays until the next time.
            self.promises.clear();
            for library in self.held.extract_if(.., |library| !library.is_promised.replace(false) && is_idle(library)) {
                library.id.get().into_iter().for_each(|&id| self.namer.ask(Request::Release(id)));
            }
            self.known.retain(|_, library| library.strong_count() > 0);
        }
    }

    /// Sends the frames that need names, and writes those that have come back.
    pub fn exchange_names(&mut self, writer: &mut Writer<Output>) {
        self.namer.send();
        while let Some(replies) = self.namer.receive(false) {
            self.write(replies, writer);
            if writer.is_full() {
                break;
            }
        }
    }

    /// Writes some more names, and returns false when there are none left.
    pub fn wait_for_names(&mut self, writer: &mut Writer<Output>) -> bool {
        self.namer.send_last();
        self.namer.receive(true).map(|replies| self.write(replies, writer)).is_some()
    }

    fn write(&mut self, replies: Vec<Reply>, writer: &mut Writer<Output>) {
        for reply in replies {
            match reply {
                Reply::Named(frame, locations) => {
                    let lines = locations.iter().map(|at| SourceLine {
                        function: &at.function,
                        file: at.file.as_deref(),
                        line: at.line,
                    });
                    writer.name_frame(frame, &lines.collect::<Vec<_>>());
                }
                Reply::Problem(library, problem) => writer.add_fact(&Fact::LibraryProblem(library, problem.into())),
                Reply::Warning(warning) if self.warnings.contains(&warning) => {}
                Reply::Warning(warning) => {
                    writer.add_fact(&Fact::Warning(warning.clone()));
                    self.warnings.push(warning);
                }
            }
        }
    }
}
