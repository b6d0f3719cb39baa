//! The names of C++ and Rust types, as a person would write them.

/// Arguments that nobody writes, since they are the defaults.
const DEFAULT_ARGUMENTS: [&str; 12] = [
    "allocator<",
    "less<",
    "hash<",
    "equal_to<",
    "char_traits<",
    "default_delete<",
    "(_Lock_policy)",
    "_S_atomic",
    "_Lock_policy",
    "Global",
    "RandomState",
    "BuildHasherDefault<",
];
/// Brackets that nest deeper are left out.
const MOST_NESTING: usize = 8;
/// The C++ library's wrappers around the type that the user asked for, and what each makes of its first argument.
const WRAPPERS: [(&str, &str, &str); 7] = [
    ("_List_node", "list<", ">"),
    ("_Fwd_list_node", "forward_list<", ">"),
    ("_Rb_tree_node", "tree node of ", ""),
    ("_Hash_node", "hash node of ", ""),
    ("_Sp_counted_ptr_inplace", "", ""),
    ("__shared_ptr_emplace", "", ""),
    ("__list_node", "list<", ">"),
];

/// Splits at the separators that are outside all brackets.
fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        let is_arrow = character == '>' && text[..at].ends_with('-');
        depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character) && !is_arrow);
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The namespaces and classes that a name lies in, and then the name itself.
pub fn scopes_of(name: &str) -> Vec<&str> {
    split_outside_brackets(name, "::")
}

/// `map` and `[int, char*]`, for `map<int, char*>`.
pub fn template_parts(name: &str) -> (&str, Vec<&str>) {
    match name.trim_end().strip_suffix('>').and_then(|name| name.split_once('<')) {
        Some((base, list)) => (base, split_outside_brackets(list, ",").into_iter().map(str::trim).collect()),
        None => (name, Vec::new()),
    }
}

fn without_namespaces(name: &str) -> String {
    let mut short = String::new();
    for (index, part) in name.replace("(anonymous namespace)::", "").split("::").enumerate() {
        // A class template that encloses the name stays, since cutting it would unbalance the brackets.
        match short.ends_with(['>', ')', '}']) {
            _ if index == 0 => {}
            true => short += "::",
            false => short.truncate(short.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()),
        }
        short += part;
    }
    short
}

fn without_defaults(name: &str, depth: usize) -> String {
    let Some((open, close)) = name.find(['<', '(']).zip(name.rfind(['>', ')'])).filter(|(open, close)| open < close)
    else {
        return name.trim().replace(" *", "*");
    };
    let is_default = |argument: &str| {
        let matches = |default: &&str| argument.starts_with(default) && !default.ends_with(char::is_alphabetic);
        DEFAULT_ARGUMENTS.contains(&argument) || DEFAULT_ARGUMENTS.iter().any(matches)
    };
    let arguments = split_outside_brackets(&name[open + 1..close], ",").into_iter().map(str::trim).enumerate();
    let kept = arguments.filter(|&(index, argument)| index == 0 || !is_default(argument));
    let inner = |(_, argument)| if depth < MOST_NESTING { without_defaults(argument, depth + 1) } else { "…".into() };
    let list = Vec::from_iter(kept.map(inner)).join(", ");
    format!("{}{list}{}", &name[..=open], name[close..].trim_end().replace(" *", "*"))
}

/// Without namespaces and default arguments.
pub fn short_type_name(name: &str) -> String {
    let short = without_defaults(&without_namespaces(name), 0).replace("basic_string<char>", "string");
    let (base, arguments) = template_parts(&short);
    match WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == base).zip(arguments.first()) {
        Some(((_, before, after), inner)) => format!("{before}{inner}{after}"),
        None => short,
    }
}

/// The type that a container asked for, from the names of the runtime's functions that allocated it, innermost first.
pub(crate) fn allocated_type<'a>(mut functions: impl Iterator<Item = &'a str>) -> Option<String> {
    functions.find_map(|function| {
        let (class, method) = function.rsplit_once(">::")?;
        // Rust writes `<Type<T>>::method`, and C++ `Type<T>::method`.
        let class = class.strip_prefix('<').map_or_else(|| format!("{class}>"), Into::into);
        let (base, arguments) = template_parts(scopes_of(&class).pop()?);
        // Without v0 symbols, Rust names only the parameter.
        let argument = *arguments.first().filter(|argument| argument.len() > 1)?;
        let name = short_type_name(argument);
        match (base, method) {
            ("allocator" | "new_allocator" | "__new_allocator", "allocate") => {
                let own = scopes_of(argument).pop()?;
                let is_one = WRAPPERS.iter().any(|(wrapper, ..)| template_parts(own).0 == *wrapper);
                Some(if is_one { name } else { format!("{name}[]") })
            }
            ("RawVec", _) => Some(format!("Vec<{name}>")),
            ("Box" | "Arc" | "Rc", "new") => Some(name),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_written_as_in_source() {
        for (full, short) in [
            ("list<Request, std::allocator<Request> >", "list<Request>"),
            ("map<int, char *, std::less<int>, std::allocator<std::pair<int const, char*> > >", "map<int, char*>"),
            (
                "vector<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > >",
                "vector<string>",
            ),
            ("std::_Sp_counted_ptr_inplace<app::Session, std::allocator<void>, (__gnu_cxx::_Lock_policy)2>", "Session"),
            (
                "HashMap<u32, alloc::vec::Vec<app::GlobalId, alloc::alloc::Global>, std::hash::random::RandomState>",
                "HashMap<u32, Vec<GlobalId>>",
            ),
            ("(anonymous namespace)::Cache", "Cache"),
            ("><,::(", "><,("),
        ] {
            assert_eq!(short_type_name(full), short);
        }
    }

    #[test]
    fn only_an_allocators_argument_is_a_blocks_type() {
        let of = |function| allocated_type([function].into_iter());
        assert_eq!(of("std::__new_allocator<std::_List_node<Request> >::allocate").unwrap(), "list<Request>");
        assert_eq!(of("std::allocator<app::Row>::allocate").unwrap(), "Row[]");
        assert_eq!(of("<alloc::raw_vec::RawVec<app::Row>>::grow_one").unwrap(), "Vec<Row>");
        assert_eq!([of("alloc::raw_vec::RawVec<T,A>::grow_one"), of("std::vector<int>::resize")], [None, None]);
    }
}
