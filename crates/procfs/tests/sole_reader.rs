//! Outside the profiled program, no other crate names a path under `/proc`.
//!
//! This crate's readers cope with a main thread that has exited, a long `status` and a lack of descriptors. A reader
//! elsewhere would have to learn all that again.

use std::fs;
use std::path::{Path, PathBuf};

/// `preload` runs inside the program, where it cannot use `std`.
const EXEMPT_CRATES: [&str; 2] = ["procfs", "preload"];

fn rust_files(directory: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            rust_files(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

/// The lines with a string that starts with `/proc`, leaving out comments and the file's own tests.
fn lines_with_paths(source: &str) -> impl Iterator<Item = &str> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    product.lines().map(str::trim).filter(|line| !line.starts_with("//") && line.contains("\"/proc"))
}

#[test]
fn only_this_crate_reads_proc() {
    let (crates, mut files) = (Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), Vec::new());
    for entry in fs::read_dir(crates).unwrap() {
        rust_files(&entry.unwrap().path().join("src"), &mut files);
    }
    let (mut own, mut others) = (0, Vec::new());
    for file in files {
        let is_exempt = EXEMPT_CRATES.iter().any(|name| file.starts_with(crates.join(name)));
        for line in lines_with_paths(&fs::read_to_string(&file).unwrap()) {
            match is_exempt {
                true => own += 1,
                false => others.push(format!("{}: {line}", file.display())),
            }
        }
    }
    assert!(own > 0, "the search does not even find this crate's paths");
    assert!(others.is_empty(), "these belong in heft-procfs:\n{}", others.join("\n"));
}
