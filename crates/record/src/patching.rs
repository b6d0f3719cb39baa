//! What is to be patched, and checking that before the program starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use heft_model::is_system_path;
pub use heft_patch::Hook;
use heft_patch::{Binary, nearest_names};
use heft_symbols::{Image, Lookup, NamingFiles, own_allocator};
use heft_wire::patch::Purpose;
pub use heft_wire::python::Python;

use crate::caveats::Unpatched;
use crate::launch::{libraries_of, program_file};

/// Which of a command's functions are patched, and what is read of its Python. No running process is patched.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Patching {
    /// The entries of jemalloc, mimalloc and tcmalloc. Without this nothing is patched.
    pub is_on: bool,
    pub hooks: Vec<Hook>,
    pub python: Python,
}

impl Default for Patching {
    fn default() -> Self {
        Self { is_on: true, hooks: Vec::new(), python: Python::default() }
    }
}

/// A file, and its debug file if it needs that for its symbols.
pub(crate) struct Symbolized {
    pub path: PathBuf,
    image: Image,
    debug_file: Option<Image>,
    has_only_exports: bool,
}

/// The symbols of a larger file take long to read from a cold disk.
const LARGE_FILE: usize = 4 << 20;

impl Symbolized {
    pub fn new(image: Image, path: PathBuf, lookup: &Lookup) -> Self {
        let is_stripped = Binary::parse(&image).is_some_and(|binary| binary.is_stripped());
        let debug_file = is_stripped.then(|| NamingFiles::of(&image, &path, lookup).other_symbols()).flatten();
        Self { path, image, debug_file, has_only_exports: false }
    }

    /// For a search for allocators, which a program waits for. A large file that cannot hold one is hardly read.
    pub fn for_allocators(image: Image, path: PathBuf, lookup: &Lookup) -> Self {
        if image.len() > LARGE_FILE && Binary::parse(&image).is_some_and(|binary| !binary.may_give_pages_back()) {
            return Self { path, image, debug_file: None, has_only_exports: true };
        }
        Self::new(image, path, lookup)
    }

    pub fn binary(&self) -> Option<Binary<'_>> {
        let mut binary = Binary::parse(&self.image)?;
        if self.has_only_exports {
            binary.forget_local_symbols();
        }
        if let Some(debug_file) = &self.debug_file {
            binary.add_symbols(debug_file);
        }
        Some(binary)
    }
}

/// The allocator that takes requests which never reach a shared `malloc`, and why it would have no plan.
pub(crate) fn linked_allocator(image: &Image, path: &Path, is_executable: bool) -> Option<(String, Unpatched)> {
    // Searching a library's constants takes a while, and distributions link theirs to shared allocators.
    let binary = Binary::parse(image).filter(|_| is_executable || !is_system_path(&path.to_string_lossy()))?;
    // A shared allocator, or libc. The loader has a `malloc` for the time before those are ready.
    if !is_executable && ["malloc", "_dl_debug_state"].iter().any(|name| binary.exports(name)) {
        return None;
    }
    let (allocator, known) = (own_allocator(image)?, heft_patch::allocator_names(&binary));
    let why = match allocator {
        "mimalloc" if known.is_empty() && binary.has_python() => return None,
        _ if !known.is_empty() => return Some((known.join(" and "), Unpatched::NotAsked)),
        "jemalloc" | "mimalloc" | "tcmalloc" => Unpatched::NoSymbols,
        _ if allocator.contains("malloc") => Unpatched::Unknown,
        _ if is_executable => Unpatched::Unsupported,
        _ => return None,
    };
    Some((allocator.into(), why))
}

impl Patching {
    /// Checks that every hook's function is in the program, in a library that it needs or in one of the `others`, and
    /// that it can be patched.
    pub fn check_hooks(&self, program: &Path, others: &[PathBuf], lookup: &Lookup) -> Result<(), String> {
        let mut names = BTreeSet::new();
        if let Some(repeated) = self.hooks.iter().find(|hook| !names.insert(&hook.name)) {
            return Err(format!("--hook names {} twice", repeated.name));
        }
        let program = program_file(program);
        // Starting it gives the better message.
        if self.hooks.is_empty() || !program.is_file() {
            return Ok(());
        }
        let (lookup, mut files) = (Lookup { server: None, ..lookup.clone() }, Vec::new());
        for other in others {
            let is_code = Image::open(other).is_some_and(|image| Binary::parse(&image).is_some());
            is_code.then_some(()).ok_or_else(|| format!("{} is not a program or a library", other.display()))?;
        }
        for path in libraries_of([&program].into_iter().chain(others).cloned().collect()) {
            files.extend(Image::open(&path).map(|image| Symbolized::new(image, path, &lookup)));
        }
        let (paths, binaries): (Vec<_>, Vec<_>) = files.iter().filter_map(|it| Some((&it.path, it.binary()?))).unzip();
        if let Some(hook) = self.hooks.iter().find(|hook| !binaries.iter().any(|binary| hook.is_in(binary))) {
            let advice = match nearest_names(hook, &binaries).join(", ") {
                names if !names.is_empty() => format!("; the nearest names are {names}"),
                _ if binaries.first().is_some_and(Binary::is_stripped) => {
                    "; it is stripped, so give --debug-dir".into()
                }
                _ => String::new(),
            };
            return Err(format!(
                "--hook: neither {} nor its libraries have a function {}{advice}. If it is in a plugin or in a program \
                 that is started later, give --hook-in FILE",
                program.display(),
                hook.name
            ));
        }
        for (path, binary) in paths.into_iter().zip(&binaries) {
            let pool = heft_patch::inspect(binary, &self.hooks).into_iter().find(|it| it.purpose == Purpose::Pool);
            if let Some(refusal) = pool.and_then(|pool| pool.patches.err()) {
                return Err(format!("--hook: {} cannot be patched, because {refusal}", path.display()));
            }
        }
        Ok(())
    }
}
