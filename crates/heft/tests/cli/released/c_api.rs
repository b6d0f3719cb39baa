//! The libraries' symbols, and `heft.h`.

use std::fs;

use object::{Object, ObjectSymbol};

use super::RELEASE;
use super::transcript::Transcript;
use crate::support::has;

#[test]
fn the_libraries_keep_their_symbols() {
    let libraries = [("standalone", heft_preload::STANDALONE_LIBRARY), ("injected", heft_preload::INJECTED_LIBRARY)];
    for (kind, bytes) in libraries {
        let library = object::File::parse(bytes).unwrap();
        let defined = library.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
        let exports: Vec<&str> = defined.map(|symbol| symbol.name().unwrap()).collect();
        for name in fs::read_to_string(format!("{RELEASE}/{kind}-symbols.txt")).unwrap().split_whitespace() {
            assert!(exports.contains(&name), "the {kind} library has lost {name}");
        }
    }
}

#[test]
fn a_client_builds_with_the_header_and_one_built_with_the_old_header_runs() {
    if has("pkg-config g++") {
        Transcript::open("c-api").check(&format!("release={RELEASE}; export PKG_CONFIG_PATH=usr/lib/pkgconfig"));
    }
}
