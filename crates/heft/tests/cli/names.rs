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

#[test]
fn folded_functions_are_marked_and_aliases_are_not() {
    if !has("ld.lld ld.gold") {
        return;
    }
    let folder = Folder::new();
    for (compiler, aliased) in [
        ("gcc -g -DHAS_DEBUG_DATA -fuse-ld=lld", "fetch"),
        ("gcc -g -DHAS_DEBUG_DATA -fuse-ld=gold", "fetch"),
        ("gcc -fuse-ld=lld", "fetch"),
        ("gcc -g -DHAS_DEBUG_DATA -DLINKAGE=static -fipa-icf", "fetch"),
        ("gcc -DLINKAGE=static -fipa-icf", "fetch"),
        ("g++ -x c++ -g -fuse-ld=lld", "Box::Box"),
    ] {
        let folding = if compiler.contains("-fuse-ld") { "-ffunction-sections -Wl,--icf=all" } else { "" };
        let build = format!("{compiler} -O1 {folding} \"$PROGRAMS/symbols/twins.c\" -o twins");
        folder.run(&build).succeeds();
        folder.record("./twins");
        let table = folder.table("--metric live");
        let folded = ["make_red [folded with make_blue]", "make_blue [folded with make_red]"];
        assert_eq!(folded.map(|name| table.own_or_zero(name)).iter().sum::<i64>(), 3000, "{compiler}: {}", table.0);
        assert_eq!(table.own(aliased), 4000, "{compiler}");
        assert_eq!(table.names().iter().filter(|name| name.contains("folded")).count(), 1, "{:?}", table.names());
    }
}

#[test]
fn an_assemblers_aliases_are_not_marked_as_folded() {
    let folder = Folder::new();
    let compile = "gcc -O1 -S -DHAS_DEBUG_DATA \"$PROGRAMS/symbols/twins.c\"";
    // Without `.globl`, all the names are local, as they are in glibc.
    let localise = r"sed -i -E '/\.(globl|weak)\s+(fetch|obtain|__internal_fetch|load_weakly)/d' twins.s";
    folder.run(&format!("{compile} && {localise} && gcc -g -o twins twins.s")).succeeds();
    folder.record("./twins");
    assert_eq!(folder.table("--metric live").own("fetch"), 4000);
}

#[test]
fn a_program_is_called_by_the_name_that_it_was_started_under() {
    let folder = Folder::with("inlined.c");
    folder.run("mkdir bin && ln -s ../inlined bin/alias && ln -s ../inlined bin/other").succeeds();
    folder.run(&format!("{SPLIT} && mv inlined.debug hidden")).succeeds();
    folder.record("sh -c 'bin/alias; bin/other'");
    assert!(folder.table("--metric live --by library").total("inlined") >= 2000, "it has two names");

    let said = folder.record("bin/alias").says("alias lacks symbols").stderr;
    assert!(!said.contains("inlined"), "{said}");
    assert!(folder.table("--metric live").names()[0].starts_with("alias+0x"));
    assert!(folder.table("--metric live --by library").total("alias") >= 1000);
    assert!(!folder.run("heft explain rss run.heft").succeeds().stdout.contains("inlined"));
    folder.run("rm -r bin && mv hidden inlined.debug").succeeds();
    assert!(folder.report("--format folded --hide-system").stdout.ends_with(WHOLE));
}

#[test]
fn names_in_other_tools_files_are_demangled() {
    let folder = Folder::new();
    let names = ["_ZN4shop4mainEv", "_$LT$a..B$u20$as$u20$c..D$GT$::f::h00112233445566aa", "_RNvCs1234_4shop4load"];
    let strings = String::from_iter(names.map(|name| format!("s {:x} {name}\n", name.len())));
    let calls = String::from_iter([1, 2, 3].map(|id| format!("i {id} 0 {id}\nt {id} {}\n", id - 1)));
    std::fs::write(folder.path("heaptrack"), format!("v 10400 3\n{strings}{calls}a 64 3\n+ 0\nc a\n")).unwrap();
    std::fs::write(folder.path("folded"), format!("{} 100\n", names.join(";"))).unwrap();
    for file in ["heaptrack", "folded"] {
        let stacks = folder.run(&format!("heft report {file} --metric live --format folded")).succeeds().stdout;
        assert_eq!(stacks, "shop::main;<a::B as c::D>::f;shop::load 100\n", "{file}");
    }
}
