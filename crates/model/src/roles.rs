//! Whose code a location is: the allocator's, a runtime's, the system's or the user's.

use crate::{Column, LocationId, Profile, python};

/// From the furthest from the user to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// heft and the allocator, which no report shows.
    Allocator,
    /// The loader, libc, and the runtimes of C++, Rust and Go, also where they are compiled into the program.
    Runtime,
    /// Any other library under `/lib` or `/usr/lib`.
    System,
    User,
}

const ALLOCATOR_FUNCTIONS: [&str; 11] = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "__libc_reallocarray",
    "posix_memalign",
    "aligned_alloc",
    "memalign",
    "valloc",
    "pvalloc",
    "mmap",
];
const ALLOCATOR_PREFIXES: [&str; 10] = [
    "operator new",
    "__rust_alloc",
    "__rust_realloc",
    "__rdl_",
    "__rg_",
    "__rustc::__rust_alloc",
    "__rustc::__rust_realloc",
    "__rustc::__rdl_",
    "std::sys::alloc::",
    "tcmalloc::",
];
const ALLOCATOR_LIBRARIES: [&str; 4] = ["libheft", "libjemalloc", "libtcmalloc", "libmimalloc"];
/// Before 2.34, glibc's files have its version in their names.
const RUNTIME_LIBRARIES: [&str; 14] = [
    "ld-linux",
    "ld-2.",
    "libc.so",
    "libc-2.",
    "libm.so",
    "libm-2.",
    "libdl.so",
    "libdl-2.",
    "libpthread",
    "libgcc_s.so",
    "libstdc++.so",
    "libc++",
    "libstd-",
    "linux-vdso",
];
const RUNTIME_NAMESPACES: [&str; 6] = ["std::", "__gnu_cxx::", "core::", "alloc::", "hashbrown::", "__rustc::"];
/// Those of glibc's functions that touch memory for a static program, and Go's packages that do.
const RUNTIME_PREFIXES: [&str; 8] =
    ["__mem", "__str", "__libc_", "_int_", "sysmalloc", "runtime.", "runtime/", "internal/"];
const RUNTIME_SOURCES: [&str; 5] = ["/rustc/", "/rust/deps/", "/rustlib/src/", "/include/c++/", "/src/libstdc++-v3/"];

/// Whether a library's path makes it the system's.
pub fn is_system_path(path: &str) -> bool {
    ["/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"].iter().any(|directory| path.starts_with(directory))
}

/// Whether a package manager has put it there: the system's, or Python's. Those replace files, and never write into them.
pub fn is_installed_path(path: &str) -> bool {
    let python_folders = ["/site-packages/", "/dist-packages/", "/lib-dynload/"];
    is_system_path(path) || python_folders.iter().any(|folder| path.contains(folder))
}

/// By its file name.
pub fn is_allocator_library(name: &str) -> bool {
    starts_with_any(name, &ALLOCATOR_LIBRARIES)
}

/// By its file name.
pub fn is_runtime_library(name: &str) -> bool {
    starts_with_any(name, &RUNTIME_LIBRARIES)
}

/// Whether a function is where a program enters an allocator that is linked into it, under any usual prefix.
pub fn is_allocator_entry(function: &str) -> bool {
    let name = ["_rjem_je_", "_rjem_", "je_", "tc_"]
        .iter()
        .find_map(|prefix| function.strip_prefix(prefix))
        .unwrap_or(function);
    (ALLOCATOR_FUNCTIONS.contains(&name) && name != "mmap") || ["mallocx", "rallocx", "malloc_default"].contains(&name)
}

fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

/// Any `operator new` on a stack is the allocator's: a placement form never reaches a hook, so it is never on one.
fn is_allocator_function(name: &str) -> bool {
    ALLOCATOR_FUNCTIONS.contains(&name)
        || starts_with_any(name, &ALLOCATOR_PREFIXES)
        || (name.starts_with("<std::alloc::System as ") && name.contains("GlobalAlloc"))
}

/// For code without line numbers. A trait's method counts as its type's, or its trait's if the type has no path.
fn is_runtime_function(name: &str) -> bool {
    let name = name.trim_start_matches(['<', '&', '[']).trim_start_matches("mut ");
    let owner = match name.split_once(" as ") {
        Some((own_type, of_trait)) if !own_type.contains("::") => of_trait,
        _ => name,
    };
    starts_with_any(owner, &RUNTIME_NAMESPACES) || starts_with_any(name, &RUNTIME_PREFIXES) || name == "_start"
}

/// The directory of Go's standard library, unless the build has trimmed it from the paths.
fn go_root(profile: &Profile) -> Option<&str> {
    let main = profile.locations.values().find(|location| &*profile.names[location.function] == "runtime.main")?;
    profile.names[main.file?].strip_suffix("runtime/proc.go").filter(|root| !root.is_empty())
}

pub fn roles(profile: &Profile) -> Column<LocationId, Role> {
    let of_library = profile.libraries.map(|library| match library.name() {
        name if is_allocator_library(name) => Role::Allocator,
        name if is_runtime_library(name) => Role::Runtime,
        _ if is_system_path(&library.path) && !library.is_program() => Role::System,
        _ => Role::User,
    });
    let (go_root, python) = (go_root(profile), profile.python_library());
    profile.locations.map(|location| {
        // A Python function may have any name, even `malloc`.
        if Some(location.library) == python {
            let is_standard = location.file.is_some_and(|file| python::is_standard_library(&profile.names[file]));
            return if is_standard { Role::System } else { Role::User };
        }
        let function = &profile.names[location.function];
        let is_runtime = || match location.file.map(|file| &profile.names[file]) {
            Some(file) if RUNTIME_SOURCES.iter().any(|part| file.contains(part)) => true,
            Some(file) if file.ends_with(".go") || file.ends_with(".s") => {
                go_root.is_some_and(|root| file.starts_with(root)) || starts_with_any(function, &RUNTIME_PREFIXES)
            }
            // A user may well have a namespace called `core`, but not one called `std`.
            Some(file) => function.starts_with("std::") && !file.ends_with(".rs"),
            None => is_runtime_function(function),
        };
        match of_library[location.library] {
            _ if is_allocator_function(function) => Role::Allocator,
            Role::System | Role::User if is_runtime() => Role::Runtime,
            role => role,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runtime_functions_are_known_by_name() {
        for name in [
            "alloc::raw_vec::RawVec<T,A>::grow_one",
            "<alloc::string::String as core::fmt::Write>::write_str",
            "<T as alloc::slice::hack::ConvertVec>::to_vec",
            "<&mut W as core::fmt::Write>::write_str",
            "std::vector<int>::push_back",
            "__memset_avx2_unaligned_erms",
            "runtime.(*mspan).init",
        ] {
            assert!(is_runtime_function(name), "{name}");
        }
        for name in ["main", "<app::Record as core::clone::Clone>::clone", "standard::run", "Cache<std::string>::put"] {
            assert!(!is_runtime_function(name), "{name}");
        }
    }
}
