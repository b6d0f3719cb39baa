//! The names of libc and C++, which an allocator may define besides its own.

use heft_wire::patch::Action::{Allocate, AllocateInto, Duplicate, Free, Resize};
use heft_wire::patch::Call;

use super::call;

const ALIGNMENT: &str = "St11align_val_t";
const NOTHROW: &str = "RKSt9nothrow_t";
/// A hint that Google's tcmalloc takes.
const HOT_OR_COLD: &str = "12__hot_cold_t";

pub fn call_of(name: &str) -> Option<Call> {
    match name {
        "malloc" | "valloc" | "pvalloc" => call(Allocate, "size"),
        "calloc" => call(Allocate, "count, size"),
        "aligned_alloc" | "memalign" => call(Allocate, "_, size"),
        "posix_memalign" => call(AllocateInto, "block, _, size"),
        "realloc" | "reallocf" => call(Resize, "block, size"),
        "reallocarray" => call(Resize, "block, count, size"),
        "strdup" | "strndup" => call(Duplicate, "_, _"),
        "free" | "cfree" | "free_sized" | "free_aligned_sized" => call(Free, "block, _, _"),
        _ => operator(name),
    }
}

/// Other overloads, such as the placement forms, are not the allocator's.
fn operator(name: &str) -> Option<Call> {
    let has_only = |rest: &str, parameters: &[&str]| {
        parameters.iter().fold(rest, |rest, parameter| rest.strip_prefix(parameter).unwrap_or(rest)).is_empty()
    };
    if let Some(rest) = name.strip_prefix("_Znwm").or_else(|| name.strip_prefix("_Znam")) {
        return call(Allocate, "size, _, _, _").filter(|_| has_only(rest, &[ALIGNMENT, NOTHROW, HOT_OR_COLD]));
    }
    let rest = name.strip_prefix("_ZdlPv").or_else(|| name.strip_prefix("_ZdaPv"))?;
    call(Free, "block, _, _").filter(|_| has_only(rest, &["m", ALIGNMENT, NOTHROW]))
}
