//! The walker runs inside `malloc` and signal handlers, so it must never lock or allocate.

use std::path::Path;

/// A `no_std` crate without dependencies can reach an allocator or the kernel only through the first four. The others
/// are what a lock of its own would wait with.
const FORBIDDEN: [&str; 7] =
    ["extern crate", "extern \"", "\"syscall", "\"svc", "spin_loop", "compare_exchange_weak", "fetch_update"];

fn check_folder(folder: &Path) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            check_folder(&path);
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        for line in source.lines().take_while(|line| *line != "mod tests {") {
            let waits =
                line.contains("while ") && [".load(", ".swap(", "compare_exchange"].iter().any(|it| line.contains(it));
            assert!(!waits && !FORBIDDEN.iter().any(|word| line.contains(word)), "{}: {line}", path.display());
        }
    }
}

#[test]
fn it_has_nothing_to_lock_or_allocate_with() {
    assert!(include_str!("../src/lib.rs").contains("\n#![cfg_attr(not(test), no_std)]\n"));
    let manifest = include_str!("../Cargo.toml");
    assert!(!manifest.contains("[dependencies") && !manifest.contains(".dependencies"));
    check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
}
