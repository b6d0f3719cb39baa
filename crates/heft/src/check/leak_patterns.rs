//! LeakSanitizer's `leak:PATTERN` lines, as patterns for heft's names.

use anyhow::{Context, Result, ensure};
use heft_analysis::Suppression;
use regex::Regex;

/// What LeakSanitizer calls the library of code that is in none, and what heft calls it.
const UNKNOWN_MODULE: &str = "<unknown module>";
const UNKNOWN_LIBRARY: &str = "[unknown]";
/// An empty class of characters.
const MATCHES_NOTHING: &str = r"[^\s\S]";

/// Only `*`, a first `^` and `$` are special. As in LeakSanitizer's `TemplateMatch`, a `$` ends the pattern wherever
/// it stands.
pub fn parse_line(line: &str) -> Result<Suppression> {
    let template = line.strip_prefix("leak:").context("expected leak:PATTERN")?.trim_start();
    ensure!(!["", "^", "$", "^$"].contains(&template), "the pattern is empty");
    let (start, rest) = template.strip_prefix('^').map_or(("", template), |rest| ("^", rest));
    let (end, rest) = rest.split_once('$').map_or(("", rest), |(rest, _)| ("$", rest));
    let as_written = if rest.is_empty() { MATCHES_NOTHING.into() } else { format!("{start}{}{end}", wildcards(rest)) };
    let patterns = [Some(as_written), as_function(start, rest), as_library(start, rest, end)];
    let pattern = Regex::new(&Vec::from_iter(patterns.into_iter().flatten()).join("|"))?;
    Ok(Suppression { text: line.into(), pattern, matches_paths: true })
}

/// The pattern for heft's name of the function, if LeakSanitizer spells it otherwise. Its C++ names have parameters,
/// ABI tags and, for templates, a return type. It also has aliases of its own for libc's functions.
fn as_function(start: &str, template: &str) -> Option<String> {
    if let Some(name) = ["__GI_", "__interceptor_"].iter().find_map(|prefix| template.strip_prefix(prefix)) {
        let name = name.trim_start_matches('_');
        return name.contains(|c| c != '*').then(|| format!("^_*{}$", wildcards(name)));
    }
    let name = without_parameters(template).unwrap_or(template).replace("[abi:cxx11]", "");
    let (start, name) = without_return_type(&name).map_or((start, &*name), |name| ("^", name));
    (name != template && name.contains(|c| c != '*')).then(|| format!("{start}{}$", wildcards(name)))
}

/// The pattern for heft's path of the library. LeakSanitizer has the path that the loader was given, such as
/// `/lib/libz.so.1`, and heft the one that the links lead to, such as `/usr/lib/libz.so.1.2.13`.
fn as_library(start: &str, template: &str, end: &str) -> Option<String> {
    if template == UNKNOWN_MODULE {
        return Some(format!("^{}$", wildcards(UNKNOWN_LIBRARY)));
    }
    let usr = if template.starts_with("/lib") { "(/usr)?" } else { "" };
    let version = if template.contains(".so") { r"(\.[0-9]+)*" } else { "" };
    (!usr.is_empty() || !version.is_empty()).then(|| format!("{start}{usr}{}{version}{end}", wildcards(template)))
}

fn wildcards(template: &str) -> String {
    template.split('*').map(regex::escape).collect::<Vec<_>>().join(".*")
}

/// What comes before the list of parameters, which may be cut short.
fn without_parameters(template: &str) -> Option<&str> {
    let (mut depth, mut list) = (0, None);
    for (offset, bracket) in template.match_indices(['(', ')']) {
        depth += if bracket == "(" { 1 } else { -1 };
        match (bracket, depth) {
            ("(", 1) => list = Some(offset),
            // As in `(anonymous namespace)::f`, this one was part of the name.
            (")", 0) if template[offset..].starts_with(")::") => list = None,
            _ => {}
        }
    }
    list.map(|offset| &template[..offset])
}

/// What follows the last space that is outside brackets, if `name` is a template's.
fn without_return_type(name: &str) -> Option<&str> {
    let mut depth = 0;
    let space = name.strip_suffix('>').and(name.rfind(|c| {
        depth += i32::from(">)".contains(c)) - i32::from("<(".contains(c));
        c == ' ' && depth == 0
    }))?;
    Some(&name[space + 1..])
}

#[cfg(test)]
mod tests {
    use heft_model::{LibraryId, Profile};

    use super::*;

    fn matches(template: &str, name: &str) -> bool {
        parse_line(&format!("leak:{template}")).unwrap().pattern.is_match(name)
    }

    #[test]
    fn patterns_match_as_leak_sanitizers_do() {
        assert!(matches("Map*::operator[]", "app::Map<int>::operator[]"));
        assert!(matches("^open$", "open") && !matches("^open$", "reopen"));
        assert!(!matches("libz.so", "libz_so"));
        assert!(matches("open$ # ours", "open") && !matches("$_0", "main::$_0") && !matches("$_0", ""));
        assert!(matches("<unknown module>", &Profile::default().libraries[LibraryId::NONE].path));
    }

    #[test]
    fn names_that_are_copied_from_its_reports_match() {
        for (template, name) in [
            ("app::Cache::fill(char const*) const", "app::Cache::fill"),
            ("void app::make<int>", "app::make<int>"),
            ("app::name[abi:cxx11](int)", "app::name"),
            ("__GI___strdup", "strdup"),
            ("^/lib/libz.so.1$", "/usr/lib/libz.so.1.2.13"),
            ("fill(", "app::Cache::fill"),
            ("^run(void (*)(int))$", "run"),
            ("app::Cache::operator()(long)", "app::Cache::operator()"),
            ("app::(anonymous namespace)::hidden()", "app::(anonymous namespace)::hidden"),
            ("^std::pair<int, long> app::make<int, long>(int)$", "app::make<int, long>"),
        ] {
            assert!(matches(template, name) && !matches(template, &format!("{name}_all")), "{template}");
        }
        assert!(!matches("^fill(", "refill") && !matches("*(int)", "fill") && !matches("f(int)::Local::g", "f"));
    }
}
