//! tcmalloc. gperftools' has `tc_` names, and Google's has little more than the standard ones.

use heft_wire::patch::Action::{Allocate, AllocateDirectly, Free, Map, MoveBreak, Remap, Unmap};
use heft_wire::patch::Call;

use super::{Allocator, Entry, call, entries, named, standard};
use crate::binary::Function;

/// After `_Z`: gperftools' functions that map memory, and Google's namespace.
pub const MANGLED_STARTS: [&str; 3] = ["N16MmapSysAllocator5Alloc", "N16SbrkSysAllocator5Alloc", "N8tcmalloc"];
const GOOGLES_NAMESPACE: &str = "_ZN8tcmalloc17tcmalloc_internal";
const SLOW_PATHS: [&str; 2] =
    ["_ZN8tcmalloc24allocate_full_malloc_oomEm", "_ZN8tcmalloc27allocate_full_cpp_throw_oomEm"];
const MAPPERS: [&str; 4] = ["SysAllocator5Alloc", "MmapAligned", "MmapRegion", "SystemAlloc"];

pub fn call_of(name: &str) -> Option<Call> {
    match name.strip_prefix("tc_")? {
        "malloc" | "new" | "newarray" => call(AllocateDirectly, "size"),
        "malloc_skip_new_handler" => call(Allocate, "size"),
        name if name.starts_with("new_") || name.starts_with("newarray_") => call(Allocate, "size, _, _"),
        name if name.starts_with("delete") => call(Free, "block, _, _"),
        name => standard::call_of(name),
    }
}

/// gperftools defines these too, and makes the system calls itself. The program's own mappings would go unseen.
fn mapping_call_of(name: &str) -> Option<Call> {
    match name {
        "mmap" | "mmap64" => call(Map, "_, _, _, _, _, _"),
        "munmap" => call(Unmap, "_, _"),
        "mremap" => call(Remap, "_, _, _, _, _"),
        "sbrk" => call(MoveBreak, "_"),
        _ => None,
    }
}

fn googles_call_of(name: &str) -> Option<Call> {
    match name {
        "sdallocx" => call(Free, "block, _, _"),
        // These return the usable size too, in a second register.
        _ if name.starts_with("tcmalloc_size_returning_operator_new") || name.starts_with("__size_returning_new") => {
            call(Allocate, "size, _, _").map(|call| Call { keeps_registers: true, ..call })
        }
        _ => None,
    }
}

pub fn find<'a>(functions: &[Function<'a>]) -> Option<Allocator<'a>> {
    let has = |is_wanted: fn(&str) -> bool| functions.iter().any(|function| is_wanted(function.stem()));
    // Programs have stubs in Google's namespace without the allocator, but not its page allocator.
    let is_googles = has(|name| name.starts_with(GOOGLES_NAMESPACE) && name.contains("PageAllocator"));
    let is_gperftools = has(|name| name == "tc_malloc") && has(|name| matches!(name, "tc_new" | "tc_malloc_size"));
    let mapping = || entries(functions, mapping_call_of).into_iter().map(|entry| Entry { is_standard: true, ..entry });
    (is_googles || is_gperftools).then(|| Allocator {
        name: "tcmalloc",
        entries: match is_googles {
            true => entries(functions, googles_call_of),
            false => entries(functions, call_of).into_iter().chain(mapping()).collect(),
        },
        slow_paths: named(functions, |name| SLOW_PATHS.contains(&name)),
        is_internal: |name| name.contains("tcmalloc") || name.contains("malloc_fast_path"),
        mappers: named(functions, |name| name.starts_with("_Z") && MAPPERS.iter().any(|part| name.contains(part))),
    })
}
