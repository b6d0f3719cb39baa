//! Names as a programmer would write them.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Deep enough for heavy templates, and shallow enough for a thread's stack.
const RECURSION_LIMIT: u32 = 256;

/// A function's qualified name, without parameters, hash, or the suffix of a compiler's clone (`.cold`, `.isra.0`).
pub fn demangle(symbol: &str) -> String {
    let name = without_clone_suffix(symbol);
    let cpp = || demangle_cpp(name, DemangleOptions::new().no_params().no_return_type());
    demangle_rust(name).or_else(|| cpp().map(|name| tidy(&name))).unwrap_or_else(|| name.into())
}

/// As binutils writes it, with parameters, return type and clone suffix.
pub fn demangle_in_full(symbol: &str) -> String {
    let cpp = || demangle_cpp(symbol, DemangleOptions::new()).map(|name| name.replace(", >", ">"));
    demangle_rust(without_clone_suffix(symbol)).or_else(cpp).unwrap_or_else(|| symbol.into())
}

fn demangle_rust(name: &str) -> Option<String> {
    let is_rust = name.starts_with("_R") || has_rust_hash(name);
    is_rust.then(|| rustc_demangle::try_demangle(name).ok())?.map(|rust| format!("{rust:#}"))
}

fn demangle_cpp(name: &str, options: DemangleOptions) -> Option<String> {
    let limits = ParseOptions::default().recursion_limit(RECURSION_LIMIT);
    let parsed = name.starts_with("_Z").then(|| Symbol::new_with_options(name, &limits).ok())??;
    parsed.demangle_with_options(&options.hide_expression_literal_types().recursion_limit(RECURSION_LIMIT)).ok()
}

/// Drops the ABI tag, and the comma that an empty parameter pack leaves.
fn tidy(name: &str) -> String {
    name.replace("[abi:cxx11]", "").replace(", >", ">")
}

/// Whether a name ends as Rust's older scheme, which otherwise reads as C++, ends it: `17h`, sixteen digits and `E`.
fn has_rust_hash(name: &str) -> bool {
    name.len()
        .checked_sub(20)
        .and_then(|start| name.get(start..))
        .is_some_and(|end| end.starts_with("17h") && end.ends_with('E'))
}

fn without_clone_suffix(symbol: &str) -> &str {
    const SUFFIXES: [&str; 8] = ["cold", "isra", "part", "constprop", "lto_priv", "llvm", "localalias", "__uniq"];
    let mut dots = symbol.match_indices('.').map(|(at, _)| at).filter(|&at| at > 0 && !symbol[..at].ends_with('.'));
    let starts_suffix = |&at: &usize| symbol[at + 1..].split('.').next().is_some_and(|word| SUFFIXES.contains(&word));
    &symbol[..dots.find(starts_suffix).unwrap_or(symbol.len())]
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn names_read_as_they_were_written() {
        for (symbol, name) in [
            ("main", "main"),
            ("f", "f"),
            ("parse.constprop.0.isra.0", "parse"),
            ("runtime.mallocgc", "runtime.mallocgc"),
            ("_Z5test2v", "test2"),
            ("_ZL4loadi.cold", "load"),
            ("_Znwm", "operator new"),
            ("_ZN8Sessions4openB5cxx11Ei", "Sessions::open"),
            ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int> >::push_back"),
            ("_ZN7regress12parse_record17h0123456789abcdefE.llvm.42", "regress::parse_record"),
            ("_ZN32_$LT$a..cold..B$u20$as$u20$C$GT$1f17h0123456789abcdefE", "<a::cold::B as C>::f"),
            ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
            ("_Zbroken", "_Zbroken"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
