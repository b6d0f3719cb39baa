//! Known leaks.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use heft_profile::query::evidence::Suppression;
use regex::Regex;

use super::{limit, text_file};

pub fn of_function(text: &str) -> Result<Suppression, String> {
    let pattern = limit::parse_pattern(text).map_err(|error| format!("{error:#}"))?;
    Ok(Suppression { text: text.into(), pattern, matches_paths: false })
}

/// A file in LeakSanitizer's format.
pub fn read(path: &Path) -> Result<Vec<Suppression>> {
    let read = || -> Result<_> {
        let text = text_file::read(path)?;
        let lines =
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        lines.map(|(number, line)| parse_line(line).with_context(|| format!("line {number}"))).collect()
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Only `*`, a first `^` and a last `$` are special.
fn parse_line(line: &str) -> Result<Suppression> {
    let template = line.strip_prefix("leak:").context("expected leak:PATTERN")?.trim_start();
    text_file::check_decoded(template)?;
    let (start, rest) = template.strip_prefix('^').map_or(("", template), |rest| ("^", rest));
    let (end, rest) = rest.strip_suffix('$').map_or(("", rest), |rest| ("$", rest));
    ensure!(!rest.is_empty(), "the pattern is empty");
    let parts: Vec<_> = rest.split('*').map(regex::escape).collect();
    let pattern = Regex::new(&format!("{start}{}{end}", parts.join(".*")))?;
    Ok(Suppression { text: line.into(), pattern, matches_paths: true })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_leak_sanitizers_do() {
        let matches = |line, name| parse_line(line).unwrap().pattern.is_match(name);
        assert!(matches("leak:Map*::operator[]", "app::Map<int>::operator[]"));
        assert!(matches("leak:^open$", "open") && !matches("leak:^open$", "reopen"));
        assert!(!matches("leak:libz.so", "libz_so"));
    }
}
