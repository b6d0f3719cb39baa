//! mimalloc, whose many entries are named by rule, and call and inline each other.

use heft_wire::patch::Action::{Allocate, DestroyHeap, Duplicate, Free, Resize};
use heft_wire::patch::Call;

use super::{Allocator, call, entries, named, standard};
use crate::binary::Function;

const SLOW_PATHS: [&str; 4] = ["_mi_malloc_generic", "_mi_free_generic", "mi_free_generic_local", "mi_free_generic_mt"];
const MAPPERS: [&str; 7] = [
    "unix_mmap",
    "mi_unix_mmap",
    "_mi_prim_alloc",
    "_mi_prim_decommit",
    "mi_os_prim_alloc",
    "mi_os_mem_alloc",
    "mi_os_commitx",
];

pub fn call_of(name: &str) -> Option<Call> {
    let name = name.strip_prefix("mi_")?;
    match name {
        "heap_destroy" => return call(DestroyHeap, "_"),
        "free" | "cfree" | "ufree" | "free_small" | "free_size" | "free_aligned" | "free_size_aligned" => {
            return call(Free, "block, _, _");
        }
        "posix_memalign" | "memalign" | "aligned_alloc" | "valloc" | "pvalloc" | "reallocarray" => {
            return standard::call_of(name);
        }
        _ => {}
    }
    let in_heap = name.strip_prefix("heap_").or_else(|| name.strip_prefix("theap_"));
    let name = in_heap.unwrap_or(name);
    let endings = [("_aligned_at", ", _, _"), ("_aligned_nothrow", ", _"), ("_aligned", ", _"), ("_small", "")];
    let split = endings.iter().find_map(|&(ending, more)| Some((name.strip_suffix(ending)?, more)));
    let (verb, more) = split.unwrap_or((name, ""));
    let (action, arguments) = match verb {
        "malloc" | "zalloc" | "alloc_new" | "new_nothrow" => (Allocate, "size"),
        "calloc" | "mallocn" | "alloc_new_n" | "new_n" => (Allocate, "count, size"),
        // `mi_heap_new` makes a heap.
        "new" if in_heap.is_none() => (Allocate, "size"),
        "realloc" | "reallocf" | "rezalloc" | "expand" | "new_realloc" => (Resize, "block, size"),
        "reallocn" | "recalloc" | "new_reallocn" => (Resize, "block, count, size"),
        // These also say how much can be used.
        "umalloc" | "uzalloc" => (Allocate, "size, _"),
        "ucalloc" => (Allocate, "count, size, _"),
        "urealloc" => (Resize, "block, size, _, _"),
        "strdup" | "strndup" => (Duplicate, "_, _"),
        _ => return None,
    };
    let arguments = format!("{}{arguments}{more}", if in_heap.is_some() { "_, " } else { "" });
    (arguments.split(',').count() <= crate::signature::MAX_ARGUMENTS).then(|| call(action, &arguments))?
}

fn is_internal(name: &str) -> bool {
    name.trim_start_matches('_').starts_with("mi_")
        || name.contains("mi_try_new")
        || name.starts_with("_Z") && name.contains("mi_")
}

pub fn find<'a>(functions: &[Function<'a>]) -> Option<Allocator<'a>> {
    // Other code has names that start with `mi_`, such as MySQL's for MyISAM.
    let is_proof = |name: &str| matches!(name, "_mi_malloc_generic" | "mi_malloc_aligned" | "mi_heap_malloc");
    functions.iter().any(|function| is_proof(function.stem())).then(|| Allocator {
        name: "mimalloc",
        entries: entries(functions, call_of),
        slow_paths: named(functions, |name| SLOW_PATHS.contains(&name)),
        is_internal,
        mappers: named(functions, |name| MAPPERS.iter().any(|start| name.starts_with(start))),
    })
}

#[cfg(test)]
mod tests {
    use heft_wire::patch::NO_ARGUMENT;

    use super::*;

    #[test]
    fn a_name_says_where_the_arguments_are() {
        let places = |name| call_of(name).map(|call| (call.block, call.count, call.size, call.keeps_registers));
        assert_eq!(places("mi_zalloc_aligned"), Some((NO_ARGUMENT, NO_ARGUMENT, 0, false)));
        assert_eq!(places("mi_heap_recalloc_aligned_at"), Some((1, 2, 3, true)));
        for name in ["mi_heap_new", "mi_heap_free", "mi_malloc_size", "mi_heap_malloc_zero_aligned_at"] {
            assert_eq!(places(name), None, "{name}");
        }
    }
}
