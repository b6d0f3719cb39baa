//! Knowing jemalloc, mimalloc and tcmalloc by the names of their functions.

mod jemalloc;
mod mimalloc;
mod standard;
mod tcmalloc;

use heft_wire::patch::{Action, Call};

use crate::binary::{Binary, Function};
use crate::signature;

/// A fifth argument's register carries the hook's own argument, unless the hook keeps all registers.
const MAX_PLAIN_ARGUMENTS: u8 = 4;

/// One copy of an allocator in a file.
pub struct Allocator<'a> {
    pub name: &'static str,
    pub entries: Vec<Entry<'a>>,
    /// What the entries call when their fast paths fail. Any other caller has an entry inlined into it.
    pub slow_paths: Vec<Function<'a>>,
    /// Whether a function is a part of the allocator that may call those.
    pub is_internal: fn(&str) -> bool,
    /// The functions that call `mmap` or `sbrk` for it.
    pub mappers: Vec<Function<'a>>,
}

pub struct Entry<'a> {
    /// It may be a part of the entry, and not the whole.
    pub function: Function<'a>,
    pub call: Call,
    /// The name is one of libc's or C++'s.
    pub is_standard: bool,
}

fn call(action: Action, arguments: &str) -> Option<Call> {
    let call = signature::parse(action, arguments).expect("the tables are well formed");
    Some(Call { keeps_registers: call.arity > MAX_PLAIN_ARGUMENTS, ..call })
}

fn entries<'a>(functions: &[Function<'a>], call_of: impl Fn(&str) -> Option<Call>) -> Vec<Entry<'a>> {
    let entry = |function: &Function<'a>| {
        let call = call_of(function.stem())?;
        Some(Entry { function: function.clone(), call, is_standard: standard::call_of(function.stem()).is_some() })
    };
    functions.iter().filter_map(entry).collect()
}

fn named<'a>(functions: &[Function<'a>], is_wanted: impl Fn(&str) -> bool) -> Vec<Function<'a>> {
    functions.iter().filter(|function| is_wanted(function.stem())).cloned().collect()
}

/// Nearly all names in a large file are mangled, and few of those are of interest.
fn may_be_allocators(name: &[u8]) -> bool {
    match name {
        [b'_', b'Z', b'n' | b'd', ..] => true,
        [b'_', b'Z', rest @ ..] => {
            let mut starts = tcmalloc::MANGLED_STARTS.iter().chain(&jemalloc::MANGLED_STARTS);
            starts.any(|start| rest.starts_with(start.as_bytes()))
        }
        [b'_', b'R', ..] => false,
        _ => true,
    }
}

pub fn find<'a>(binary: &Binary<'a>) -> Vec<Allocator<'a>> {
    let functions = binary.functions_starting(may_be_allocators);
    let mut found = jemalloc::find(&functions);
    // CPython has one for its objects, with its entries inlined. heft's library wraps that where it is used.
    if !binary.has_python() {
        found.extend(mimalloc::find(&functions));
    }
    found.extend(tcmalloc::find(&functions));
    // The standard names go with the allocator that has one of their addresses. If they only lead to it, any will do.
    let standard = entries(&functions, standard::call_of);
    let is_standard = |entry: &Entry<'_>| standard.iter().any(|it| it.function.range == entry.function.range);
    let owner = found.iter().position(|allocator| allocator.entries.iter().any(is_standard));
    if let Some(owner) = found.get_mut(owner.unwrap_or(0)) {
        owner.entries.extend(standard);
    }
    found.retain(|allocator| !allocator.entries.is_empty());
    found
}

/// Whether a name is that of an entry which only one allocator has, such as `mallocx`.
pub fn is_own_name(name: &str) -> bool {
    let is_entry = jemalloc::call_of(name).or_else(|| mimalloc::call_of(name)).or_else(|| tcmalloc::call_of(name));
    is_entry.is_some() && standard::call_of(name).is_none()
}
