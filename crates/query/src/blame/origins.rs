//! Whose code a location is: the user's own, or that of a runtime, an interpreter, a package or the system.

use heft_model::{
    Column, INFERRED_CALLERS, Library, LibraryId, Location, LocationId, Profile, Role, SiteId, python, roles,
};
use regex::Regex;

use crate::{Filters, Unseen, Whereabouts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The allocator, too.
    Runtime,
    NamelessGenerated,
    /// An interpreter's, an installed package's or a system library's.
    Foreign,
    /// Python code that was given as a string. It is the user's after `python -c`, and a library's in a dataclass.
    PythonString,
    Own,
    /// The user has said that it is theirs.
    Claimed,
}

/// As their programs and libraries are called, less `lib` and the version.
const INTERPRETERS: [&str; 17] = [
    "python", "pypy", "node", "nodejs", "deno", "bun", "ruby", "perl", "php", "php-fpm", "lua", "luajit", "java",
    "jvm", "julia", "dotnet", "coreclr",
];
/// Parts of the paths of installed packages' libraries and sources.
const PACKAGE_DIRECTORIES: [&str; 15] = [
    "/registry/src/",
    "/cargo/registry/",
    "cargo/git/checkouts/",
    "/site-packages/",
    "/dist-packages/",
    "/node_modules/",
    "/gems/",
    "/pkg/mod/",
    // All that -trimpath leaves of a Go module's directory.
    "@v",
    "/vendor/",
    "/usr/include/",
    "/usr/local/include/",
    "/.conan",
    "/vcpkg_installed/",
    "/_deps/",
];
/// Without debug data, only its name says that a Rust function is from the registry. These crates allocate for many.
const COMMON_CRATES: &str = "ahash anyhow arrow axum base64 bincode bumpalo bytes chrono clap clap_builder \
    crossbeam_channel crossbeam_deque crossbeam_epoch crossbeam_utils csv dashmap flate2 futures_channel futures_executor \
    futures_util h2 http http_body_util hyper hyper_util indexmap itertools log lru mio moka once_cell parking_lot \
    parking_lot_core prost rayon rayon_core regex regex_automata regex_syntax reqwest rustls serde serde_core serde_json \
    sharded_slab slab smallvec sqlx_core tokio tokio_util toml tonic tower tower_http tracing tracing_core \
    tracing_subscriber typed_arena url actix_http actix_rt actix_server actix_web async_executor async_std async_task";

/// `python` for `libpython3.11.so.1.0`, and `php-fpm` for `php-fpm8.2`.
fn stem(library: &Library) -> &str {
    let name = library.name();
    let name = name.strip_prefix("lib").filter(|_| !library.is_program()).unwrap_or(name);
    name.split(|c: char| c == '.' || c.is_ascii_digit()).next().unwrap_or(name).trim_end_matches('-')
}

fn is_interpreter(library: &Library) -> bool {
    INTERPRETERS.contains(&stem(library))
}

fn is_of_package(path: &str) -> bool {
    PACKAGE_DIRECTORIES.iter().any(|directory| path.contains(directory))
}

/// Whose a frame of Python's is.
fn python_origin(function: &str, file: &str) -> Origin {
    const PROMPTS: [&str; 4] = ["<stdin>", "<python-input-", "<ipython-input-", "<console>"];
    // pip writes such a script for each command of a package.
    let is_launcher = function == "<module>" && file.rsplit('/').nth(1) == Some("bin") && !file.ends_with(".py");
    match file {
        "<string>" => Origin::PythonString,
        _ if PROMPTS.iter().any(|prompt| file.starts_with(prompt)) => Origin::Own,
        _ if file.is_empty() || file.starts_with('<') || is_launcher => Origin::Foreign,
        _ if is_of_package(file) || python::is_standard_library(file) => Origin::Foreign,
        _ => Origin::Own,
    }
}

/// cgo writes these functions into the user's package.
fn is_cgo_glue(function: &str) -> bool {
    function.starts_with("_cgo") || function.contains("._Cfunc_") || function.contains("._cgo")
}

/// The crate of a Rust function. A trait's method counts as its type's, or its trait's if the type has no path.
fn crate_of(function: &str) -> Option<&str> {
    let name = function.trim_start_matches(['<', '&', '[']).trim_start_matches("mut ");
    let owner = name.split_once(" as ").filter(|(own_type, _)| !own_type.contains("::")).map_or(name, |(_, it)| it);
    Some(owner.split_once("::")?.0)
}

/// Whether it belongs to the standard library of C++ or Rust, whose containers allocate for their callers.
pub(crate) fn is_container(function: &str, role: Role) -> bool {
    role == Role::Runtime && function.contains([':', '<'])
}

/// What the profile as a whole says about whose its parts are.
struct Context<'a> {
    profile: &'a Profile,
    is_own_library: Column<LibraryId, bool>,
    has_interpreter: bool,
    /// The libraries with Rust in them.
    has_rust: Column<LibraryId, bool>,
    /// The crates that have a `main`, and their directories. `cargo install` builds a program inside the registry.
    main_crates: Vec<(&'a str, Option<&'a str>)>,
}

impl<'a> Context<'a> {
    fn new(profile: &'a Profile) -> Self {
        let programs = || profile.libraries.values().filter(|library| library.is_program());
        let interpreters = profile.libraries.iter().filter(|(_, it)| it.is_program() && is_interpreter(it));
        // An interpreter in PREFIX/bin has its modules and their libraries in PREFIX/lib.
        let module_directories = Vec::from_iter(
            interpreters.filter_map(|(id, _)| Some(format!("{}/lib/", profile.real_path(id).rsplit_once("/bin/")?.0))),
        );
        // A distribution moves most of a program such as sqlite3 or clang into a library that is named after it.
        let installed = Vec::from_iter(programs().filter(|it| it.path.starts_with("/usr/")).map(stem));
        let is_namesake =
            |library: &Library| installed.iter().any(|&name| stem(library).split('-').next() == Some(name));
        let is_own_library = profile.libraries.map(|library| match library {
            _ if is_interpreter(library) => false,
            _ if library.is_program() || is_namesake(library) => true,
            Library { path, .. } => {
                let is_module = module_directories.iter().any(|directory| path.starts_with(directory));
                !is_module && !is_of_package(path) && !heft_model::is_system_path(path)
            }
        });

        let (mut has_rust, mut main_crates) = (profile.libraries.map(|_| false), Vec::new());
        for location in profile.locations.values() {
            let function = &*profile.names[location.function];
            has_rust[location.library] |= function.starts_with("std::rt::") || function.starts_with("std::sys::");
            if let Some(name) = function.strip_suffix("::main").filter(|name| !name.contains("::")) {
                let directory = location.file.and_then(|file| profile.names[file].rsplit_once("/src/"));
                main_crates.push((name, directory.map(|(directory, _)| directory)));
            }
        }
        main_crates.dedup();
        let has_interpreter = profile.libraries.values().any(is_interpreter);
        Self { profile, is_own_library, has_interpreter, has_rust, main_crates }
    }

    fn is_own(&self, location: &Location) -> bool {
        let (function, library) = (&*self.profile.names[location.function], location.library);
        let file = location.file.map(|file| &*self.profile.names[file]);
        if library == LibraryId::NONE && self.has_interpreter {
            // A script's functions come with its path. The interpreter's stubs have none, and Node's modules say `node:`.
            let place = file.unwrap_or(function);
            return place.contains('/') && !place.contains("node:") && !is_of_package(place);
        }
        self.is_own_library[library]
            && match file {
                Some(file) => {
                    let mut directories = self.main_crates.iter().filter_map(|&(_, directory)| directory);
                    !is_of_package(file) || directories.any(|directory| file.starts_with(directory))
                }
                None => !self.has_rust[library] || !crate_of(function).is_some_and(|name| self.is_dependency(name)),
            }
    }

    fn is_dependency(&self, name: &str) -> bool {
        COMMON_CRATES.split(' ').any(|common| common == name) && self.main_crates.iter().all(|&(main, _)| main != name)
    }
}

pub(super) fn origins(
    profile: &Profile,
    filters: &Filters,
    roles: &Column<LocationId, Role>,
) -> Column<LocationId, Origin> {
    let (context, python) = (Context::new(profile), profile.python_library());
    let in_interpreter = python.map(|_| profile.python_interpreter_locations());
    let origin = |(id, location): (LocationId, &Location)| {
        let matches =
            |patterns: &[Regex]| patterns.iter().any(|pattern| Whereabouts::of(profile, location).matches(pattern));
        match roles[id] {
            _ if matches(&filters.own) => Origin::Claimed,
            Role::Allocator | Role::Runtime => Origin::Runtime,
            _ if Some(location.library) == python && !matches(&filters.not_own) => {
                python_origin(&profile.names[location.function], location.file.map_or("", |file| &profile.names[file]))
            }
            _ if in_interpreter.as_ref().is_some_and(|in_interpreter| in_interpreter[id]) => Origin::Foreign,
            _ if &*profile.names[location.function] == INFERRED_CALLERS => Origin::Runtime,
            _ if is_cgo_glue(&profile.names[location.function]) => Origin::Runtime,
            _ if location.library == LibraryId::NONE && !location.is_named => Origin::NamelessGenerated,
            _ if context.is_own(location) && !matches(&filters.not_own) => Origin::Own,
            _ => Origin::Foreign,
        }
    };
    profile.locations.iter().map(origin).collect()
}

/// Says for a site whether its mappings are the user's own, or whose heap they are likely to be.
pub(crate) fn maker_of(profile: &Profile) -> impl Fn(SiteId) -> Unseen {
    const ALLOCATORS_WORDS: [&str; 8] = ["alloc", "arena", "pool", "slab", "chunk", "heap", "bump", "refill"];
    const FRAMES_READ: usize = 4;
    let origins = origins(profile, &Filters::default(), &roles(profile));
    move |site| {
        let name = |at: LocationId| profile.names[profile.locations[at].function].to_ascii_lowercase();
        let mut locations = profile.locations_outwards(profile.sites[site].stack).peekable();
        if locations.clone().take(FRAMES_READ).any(|at| name(at).starts_with("runtime.") || name(at) == "x_cgo_mmap") {
            return Unseen::Runtime("Go".into());
        }
        while locations.next_if(|&at| origins[at] == Origin::Runtime).is_some() {}
        let Some(&maker) = locations.peek() else { return Unseen::Unknown };
        let library = &profile.libraries[profile.locations[maker].library];
        let is_allocators = |at| ALLOCATORS_WORDS.iter().any(|word| name(at).contains(word));
        let is_plainly_own = origins[maker] == Origin::Own && profile.locations[maker].is_named;
        match library.name().into() {
            name if is_interpreter(library) => Unseen::Runtime(name),
            _ if is_plainly_own && !locations.take(FRAMES_READ).any(is_allocators) => Unseen::OwnMappings,
            name => Unseen::Allocator(name),
        }
    }
}
