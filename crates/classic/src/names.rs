//! The classic tools' short names, and their list of allocator functions.

use crate::Tool;

/// The Perl tools' own list, kept apart from heft's so that their reports stay the same.
const ALLOCATOR: &str = "malloc calloc realloc free cfree memalign posix_memalign valloc pvalloc tc_malloc tc_calloc \
    tc_realloc tc_free tc_cfree tc_memalign tc_posix_memalign tc_valloc tc_pvalloc tc_new tc_newarray tc_delete \
    tc_deletearray tc_new_nothrow tc_newarray_nothrow do_malloc ::do_malloc ::do_malloc_or_cpp_alloc DoSampledAllocation \
    simple_alloc::allocate __malloc_alloc_template::allocate __builtin_new __builtin_delete __builtin_vec_new \
    __builtin_vec_delete malloc_zone_malloc malloc_zone_calloc malloc_zone_valloc malloc_zone_realloc \
    malloc_zone_memalign malloc_zone_free __start_google_malloc __stop_google_malloc __start_malloc_hook __stop_malloc_hook";
const JEMALLOC: &str = "aligned_alloc newImpl mallocx rallocx xallocx dallocx sdallocx sdallocx_noflags";
const TCMALLOC_PREFIXES: [&str; 6] = [
    "tcmalloc::",
    "TCMalloc_System",
    "TCMalloc_Central",
    "TCMalloc_PageHeap",
    "TCMalloc_ThreadCache",
    "TCMallocImplementation",
];

pub fn is_allocator(short_name: &str, tool: Tool) -> bool {
    let name = short_name.strip_prefix("void* ").unwrap_or(short_name);
    let is_in =
        |list: &str| list.split_whitespace().any(|known| name == known || name.strip_prefix('_') == Some(known));
    matches!(name, "operator new" | "operator new[]")
        || is_in(ALLOCATOR)
        || TCMALLOC_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (tool == Tool::Jeprof && (is_in(JEMALLOC) || heft_model::is_allocator_entry(name)))
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Drops parameters, template arguments and a return type before a qualified name.
pub fn short(full: &str, keeps_templates: bool) -> String {
    const OPERATORS: [&str; 13] = ["()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", ""];
    let (mut name, mut rest) = (String::new(), full);
    // For each open bracket, whether its contents are dropped.
    let mut open: Vec<bool> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let after = rest.strip_prefix("operator").filter(|_| !full[..full.len() - rest.len()].ends_with(is_in_word));
        let operator = after.and_then(|after| OPERATORS.iter().find(|symbol| after.starts_with(**symbol)));
        let length = operator.map_or(if rest.starts_with("->") { 2 } else { first.len_utf8() }, |symbol| {
            "operator".len() + symbol.len()
        });
        let token;
        (token, rest) = rest.split_at(length);
        match token {
            // Rust's `<Type as Trait>::method` is not a template.
            "<" => open.push(!(keeps_templates || name.is_empty() || name.ends_with(['<', '&']))),
            "(" => open.push(true),
            _ => {}
        }
        if !open.contains(&true) {
            name.push_str(token);
        }
        if matches!(token, ">" | ")") && open.pop().is_some() && token == ")" {
            rest = rest.trim_start().strip_prefix("const").unwrap_or(rest);
        }
    }
    if !open.is_empty() {
        return full.into();
    }
    // What is left of Rust's `function::<Type>`.
    name.truncate(name.trim_end_matches("::").len());
    let is_qualified =
        |word: &str| word.split_once("::").is_some_and(|(first, _)| !first.is_empty() && first.chars().all(is_in_word));
    let is_outside_brackets = |at: usize| name[..at].matches('<').count() <= name[..at].matches('>').count();
    let starts = name.rmatch_indices(' ').map(|(at, _)| at + 1);
    let start =
        starts.filter(|&at| !name.starts_with('<') && is_outside_brackets(at)).find(|&at| is_qualified(&name[at..]));
    name[start.unwrap_or(0)..].into()
}

#[cfg(test)]
mod tests {
    use super::short;

    #[test]
    fn short_names_follow_the_classic_rules_but_not_their_bugs() {
        for (full, expected) in [
            ("app::Pool<std::pair<int, void (*)(int)> >::grow(unsigned long) const", "app::Pool::grow"),
            ("long* app::table<long, 262144>()", "app::table"),
            ("int plain<int>(int)", "int plain"),
            ("app::(anonymous namespace)::hidden()", "app::::hidden"),
            ("main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"),
            ("Log<int>::operator<<(int)", "Log::operator<<"),
            ("std::vector<unary_operator<int> >::push_back(int)", "std::vector::push_back"),
            ("parse_operator()", "parse_operator"),
            ("operator new[](unsigned long)", "operator new[]"),
            ("<prog::Disk<T> as prog::Source>::load", "<prog::Disk as prog::Source>::load"),
            ("core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place"),
        ] {
            assert_eq!(short(full, false), expected);
        }
        assert_eq!(short("long* app::table<long, a::B>()", true), "app::table<long, a::B>");
    }
}
