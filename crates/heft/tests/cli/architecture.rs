//! Keeps the "It never" column of ARCHITECTURE.md true, where crate boundaries alone cannot.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const IO: &str = r"std::(fs|io|net|process|env)\b|rustix::(fs|io|net)\b|print(ln)?!";
/// A string with three words in a row.
const SENTENCE: &str = r#""[^"]*[a-z]+ [a-z]+ [a-z]+[^"]*""#;

/// The crates of heft that each one may depend on. A crate that is not listed is a front end.
const DEPENDENCIES: [(&str, &str); 19] = [
    ("alloc", ""),
    ("analysis", "model query"),
    ("faults", "model procfs python symbols unwind"),
    ("import", "model pprof symbols trace"),
    ("model", ""),
    ("patch", "symbols wire"),
    ("pprof", "model"),
    ("procfs", ""),
    // It can reach no lock of `record` or `terminal`.
    ("publish", "import model pprof query report"),
    ("python", ""),
    ("query", "model"),
    ("report", "analysis model pprof query"),
    ("scan", "model procfs symbols"),
    ("symbols", "model unwind"),
    ("top", "analysis import model procfs query report terminal"),
    ("trace", "model"),
    ("ui", "analysis faults import model procfs query report"),
    ("unwind", ""),
    ("wire", ""),
];

fn sources(directory: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

/// The lines of a crate that match, without its comments, its tests, and the messages of its `expect`s.
fn lines_matching(name: &str, pattern: &str) -> Vec<String> {
    let (pattern, mut files, mut found) = (Regex::new(pattern).unwrap(), Vec::new(), Vec::new());
    sources(&Path::new(CRATES).join(name).join("src"), &mut files);
    for file in files.iter().filter(|file| !file.ends_with("tests.rs") && !file.ends_with("fixtures.rs")) {
        let text = fs::read_to_string(file).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().map(str::trim);
        for line in lines.filter(|line| !line.starts_with("//") && !line.contains(".expect(") && pattern.is_match(line))
        {
            found.push(format!("{}: {line}", file.strip_prefix(CRATES).unwrap().display()));
        }
    }
    found
}

fn dependencies(name: &str) -> BTreeSet<String> {
    let manifest: toml::Table = fs::read_to_string(format!("{CRATES}/{name}/Cargo.toml")).unwrap().parse().unwrap();
    let all = manifest.get("dependencies").and_then(toml::Value::as_table);
    all.into_iter().flat_map(|all| all.keys().cloned()).collect()
}

#[test]
fn crates_depend_only_on_those_below_them() {
    for (name, allowed) in DEPENDENCIES {
        for dependency in dependencies(name).iter().filter_map(|dependency| dependency.strip_prefix("heft-")) {
            assert!(allowed.split(' ').any(|it| it == dependency), "{name} depends on {dependency}");
        }
    }
    assert!(dependencies("query").contains("heft-model"), "the manifests are not being read");
}

#[test]
fn no_crate_uses_the_released_api() {
    let names = fs::read_dir(CRATES).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let users = |of: &str, names: &[String]| names.iter().filter(|name| dependencies(name).contains(of)).count();
    let names = Vec::from_iter(names);
    assert!(users("heft-model", &names) > 0, "the manifests are not being read");
    assert_eq!(users("heft-profile", &names), 0);
}

#[test]
fn the_core_does_no_io() {
    assert!(!lines_matching("report", IO).is_empty(), "the pattern finds nothing");
    for name in ["model", "query", "analysis", "wire", "unwind", "pprof", "patch"] {
        assert_eq!(lines_matching(name, IO), [""; 0]);
    }
}

#[test]
fn only_the_readers_of_a_recording_can_download_symbols() {
    let pattern = r"\bureq\b|\bnet::";
    assert!(!lines_matching("import", pattern).is_empty(), "the pattern finds nothing");
    assert_eq!(lines_matching("symbols", pattern), [""; 0]);
    assert!(!dependencies("record").contains("heft-import"));
}

#[test]
fn the_query_and_the_analyses_write_no_sentence() {
    assert!(!lines_matching("report", SENTENCE).is_empty(), "the pattern finds nothing");
    // An error is not an answer, and Rust has it describe itself.
    let in_query = lines_matching("query", SENTENCE).into_iter().filter(|line| !line.starts_with("query/src/error.rs"));
    assert_eq!(Vec::from_iter(in_query.chain(lines_matching("analysis", SENTENCE))), [""; 0]);
}

#[test]
fn the_analyses_see_a_profile_only_through_the_query() {
    let pattern = r"\bProfile\b|\.history\b|\.profile\b[^(]|profile\(\)\.";
    assert!(!lines_matching("query", pattern).is_empty(), "the pattern finds nothing");
    assert_eq!(lines_matching("analysis", pattern), [""; 0]);
}

#[test]
fn reports_and_front_ends_read_no_events_themselves() {
    let pattern = r"\.history\.|\.segments\[|\.fault_batches\[";
    assert!(!lines_matching("query", pattern).is_empty(), "the pattern finds nothing");
    for name in ["report", "classic", "ui", "top", "publish", "terminal", "heft"] {
        assert_eq!(lines_matching(name, pattern), [""; 0]);
    }
}
