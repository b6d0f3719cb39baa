//! jemalloc, whose entries have a prefix that each build chooses.

use std::collections::BTreeSet;

use heft_wire::patch::Action::{Allocate, AllocateDirectly, Free, Resize, ResizeInPlace};
use heft_wire::patch::Call;

use super::{Allocator, call, entries, named, standard};
use crate::binary::Function;

const SLOW_PATHS: [&str; 3] = ["je_malloc_default", "je_free_default", "je_sdallocx_default"];
const MAPPERS: [&str; 8] = [
    "pages_map",
    "pages_unmap",
    "pages_commit",
    "pages_decommit",
    "pages_purge_forced",
    "pages_boot",
    "extent_alloc_dss",
    "extent_dss_boot",
];

/// After `_Z`. DuckDB's releases have `malloc` and `free` inlined into these, and into nothing else.
pub const MANGLED_STARTS: [&str; 2] = ["N6duckdb9Allocator15DefaultAllocateE", "N6duckdb9Allocator11DefaultFreeE"];

fn duckdbs_call_of(name: &str) -> Option<Call> {
    match name {
        "_ZN6duckdb9Allocator15DefaultAllocateEPNS_20PrivateAllocatorDataEm" => call(Allocate, "_, size"),
        "_ZN6duckdb9Allocator11DefaultFreeEPNS_20PrivateAllocatorDataEPhm" => call(Free, "_, block, _"),
        _ => None,
    }
}

/// `name` is without the prefix.
pub fn call_of(name: &str) -> Option<Call> {
    match name {
        "malloc" | "mallocx" => call(AllocateDirectly, "size, _"),
        "rallocx" => call(Resize, "block, size, _"),
        "xallocx" => call(ResizeInPlace, "block, size, _, _"),
        "dallocx" | "sdallocx" | "je_free_sized" | "je_free_aligned_sized" => call(Free, "block, _, _"),
        // Redis adds these to its copy.
        "malloc_with_usize" => call(Allocate, "size, _"),
        "calloc_with_usize" => call(Allocate, "count, size, _"),
        "realloc_with_usize" => call(Resize, "block, size, _, _"),
        "free_with_usize" => call(Free, "block, _"),
        _ => standard::call_of(name),
    }
}

/// The prefix of each copy. A linker may have dropped any entry that the program does not use.
fn prefixes<'a>(functions: &[Function<'a>]) -> BTreeSet<&'a str> {
    let has = |prefix: &str, name: &str| functions.iter().any(|it| it.stem().strip_prefix(prefix) == Some(name));
    let before = |ending: &'static str| functions.iter().filter_map(move |it| it.stem().strip_suffix(ending));
    let is_jemallocs = |prefix: &&str| {
        // A program's own wrappers may be called `mallocx` too, but they hardly come with all of these.
        ["je_", "_rjem_"].contains(prefix) || ["rallocx", "sdallocx", "mallctl"].iter().all(|name| has(prefix, name))
    };
    let mut found: BTreeSet<&str> = before("mallocx").chain(before("malloc")).filter(is_jemallocs).collect();
    if found.is_empty() && before("je_arena_boot").chain(before("je_malloc_default")).next().is_some() {
        found.insert("");
    }
    found
}

/// The fast paths of `operator new` and `operator delete` may be functions of their own.
fn is_internal(name: &str) -> bool {
    ["sdallocx_noflags", "newImpl", "fallback", "DeleteImpl"].iter().any(|part| name.contains(part))
}

pub fn find<'a>(functions: &[Function<'a>]) -> Vec<Allocator<'a>> {
    let prefixes = prefixes(functions);
    let copy = |&prefix: &&str| {
        // Internal names have the prefix of the entries, or are the only copy's.
        let is_of_copy = |name: &str| match prefix {
            _ if prefixes.len() == 1 => true,
            "" | "je_" => SLOW_PATHS.contains(&name),
            _ => name.starts_with(prefix),
        };
        Allocator {
            name: "jemalloc",
            entries: entries(functions, |name| match name.strip_prefix(prefix) {
                None if prefix == "duckdb_je_" => duckdbs_call_of(name),
                name => call_of(name?),
            }),
            slow_paths: named(functions, |name| SLOW_PATHS.iter().any(|it| name.ends_with(it)) && is_of_copy(name)),
            is_internal,
            mappers: named(functions, |name| MAPPERS.iter().any(|part| name.contains(part))),
        }
    };
    prefixes.iter().map(copy).collect()
}
