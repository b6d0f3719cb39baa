//! Names, lines and inline frames.

use crate::support::{Folder, has};

/// The stack under `main`, after `prepare` has changed the program.
fn stack_after(prepare: &str, options: &str) -> String {
    let folder = Folder::with("inlined.c");
    folder.run(prepare).succeeds();
    folder.record(&format!("{options} ./inlined"));
    // The recording must stand on its own.
    folder.run("rm -rf inlined* symbols").succeeds();
    folder.report("--format folded --hide-system").stdout
}

const WHOLE: &str = "main;outer;inner 1000\n";
const SPLIT: &str = "objcopy --only-keep-debug --compress-debug-sections inlined inlined.debug && strip inlined";

#[test]
fn inline_frames_have_their_own_lines() {
    let folder = Folder::with("inlined.c");
    folder.record("./inlined");
    let stack = folder.report("--format folded --hide-system --by line").stdout;
    assert!(stack.contains("/inlined.c:11;inner ") && stack.ends_with("/inlined.c:7 1000\n"), "{stack}");
}

#[test]
fn debug_files_are_found_by_link_and_by_build_id() {
    let link = "objcopy --add-gnu-debuglink=inlined.debug inlined";
    assert!(stack_after(&format!("{SPLIT} && {link}"), "").ends_with(WHOLE));
    assert!(stack_after(&format!("objcopy -R .note.gnu.build-id inlined && {SPLIT} && {link}"), "").ends_with(WHOLE));
    let install = r#"id=$(readelf -n inlined | sed -n 's/.*Build ID: \(..\)/\1\//p') &&
        install -D inlined.debug "symbols/.build-id/$id.debug" && rm inlined.debug"#;
    assert!(stack_after(&format!("{SPLIT} && {install}"), "--debug-dir symbols").ends_with(WHOLE));
}

#[test]
fn another_builds_debug_file_is_not_believed() {
    let other =
        "objcopy --add-gnu-debuglink=inlined.debug inlined && gcc -g -O1 -o inlined.debug \"$PROGRAMS/inlined.c\"";
    let stack = stack_after(&format!("{SPLIT} && {other}"), "");
    assert!(stack.split(';').all(|frame| frame.starts_with("inlined+0x")), "{stack}");
}

#[test]
fn an_address_outside_every_symbol_gets_an_offset_and_a_note() {
    let folder = Folder::with("inlined.c");
    folder.run("strip -g -N outer inlined").succeeds();
    folder.record("./inlined").says("inlined lacks symbols");
    assert!(folder.table("--metric live").names()[0].starts_with("inlined+0x"));
}

#[test]
fn embedded_symbols_are_read_unless_they_expand_too_far() {
    let embed = |padding: &str| {
        format!(
            "objcopy --only-keep-debug inlined mini && strip -g mini && truncate -s +{padding} mini && xz mini &&
            strip inlined && objcopy --add-section .gnu_debugdata=mini.xz inlined"
        )
    };
    if has("xz") {
        assert!(stack_after(&embed("0"), "").ends_with("main;outer 1000\n"));
        assert!(stack_after(&embed("2M"), "").contains(";inlined+0x"));
    }
}

#[test]
fn a_rust_summary_names_the_users_functions_and_builds_compare_by_name() {
    let folder = Folder::new();
    for flags in ["-O -g", "-O -g -Csymbol-mangling-version=v0", "", "-g"] {
        folder.run(&format!("rustc {flags} -o old \"$WORKLOADS/regress.rs\"")).succeeds();
        folder.record("./old");
        let summary = folder.summary();
        let sites: Vec<_> =
            summary["peak"]["sites"].as_array().unwrap().iter().map(|site| site["name"].as_str().unwrap()).collect();
        assert!(
            sites.contains(&"regress::parse_record") && sites.iter().all(|name| name.starts_with("regress::")),
            "{flags}: {sites:?}"
        );
        assert!(
            !folder
                .table("--metric allocated")
                .names()
                .iter()
                .any(|name| name.contains("__rust_alloc") || name.contains("__rdl_"))
        );
    }
    folder.run("mv run.heft old.heft && rustc -g --cfg regressed -o new \"$WORKLOADS/regress.rs\"").succeeds();
    folder.record("./new");
    assert_eq!(folder.table("--metric live --at peak --base old.heft").total("regress::parse_record"), 48_000_000);
}
