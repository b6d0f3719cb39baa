//! The forms that compilers and packagers give to debug data.

use crate::support::{Folder, has};
use crate::symbols::{STACK, WHOLE};

const MISSING: &str = "lacks a part of its debug data";
/// `inner` is known only from the debug data.
const WITHOUT_INLINED: &str = "main;outer 1000\n";

/// A folder with `inlined`, built from `inlined.o`, and with whatever `afterwards` makes of it.
fn built(compiler: &str, afterwards: &str) -> Folder {
    let folder = Folder::new();
    let compile = format!("{compiler} -O2 -fno-optimize-sibling-calls -c \"$PROGRAMS/inlined.c\"");
    folder.run(&format!("{compile} && gcc -o inlined inlined.o && {afterwards}")).succeeds();
    folder
}

/// The names must be in the recording itself, so the program is removed before the report.
#[track_caller]
fn assert_recorded_whole(compiler: &str, afterwards: &str) {
    let folder = built(compiler, afterwards);
    folder.record("--only heap ./inlined");
    folder.run("rm inlined").succeeds();
    let report = folder.report(&format!("{STACK} --by line"));
    let is_whole = report.stdout.contains("/inlined.c:11;inner ") && report.stdout.ends_with("/inlined.c:7 1000\n");
    assert!(
        is_whole && !report.stderr.contains(MISSING),
        "{compiler}, {afterwards}: {}{}",
        report.stdout,
        report.stderr
    );
}

#[test]
fn a_split_unit_that_is_missing_or_stale_is_a_caveat_until_it_is_found() {
    let folder = built("gcc -g -gsplit-dwarf", "mkdir kept && mv inlined.dwo kept");
    let is_bare = || {
        let report = folder.report(&format!("{STACK} --by line")).says(MISSING).says("/inlined.dwo");
        // The skeleton has line 7, but that is no line of `outer`.
        assert!(report.stdout.ends_with(WITHOUT_INLINED), "{}", report.stdout);
        assert_eq!(report.stderr.matches(MISSING).count(), 1, "{}", report.stderr);
    };
    folder.record("--only heap ./inlined");
    is_bare();
    folder.run("gcc -O0 -g -gsplit-dwarf -Dinner=other -c \"$PROGRAMS/inlined.c\"").succeeds();
    is_bare();

    let named = folder.report(&format!("{STACK} --debug-dir kept"));
    assert!(named.stdout.ends_with(WHOLE) && !named.stderr.contains(MISSING), "{}{}", named.stdout, named.stderr);
    folder.run("heft symbolize run.heft --debug-dir kept && rm -r kept").succeeds();
    let stored = folder.report(STACK);
    assert!(stored.stdout.ends_with(WHOLE) && !stored.stderr.contains(MISSING), "{}{}", stored.stdout, stored.stderr);
}

#[test]
fn split_units_are_read_from_their_files() {
    assert_recorded_whole("gcc -g -gsplit-dwarf", "true");
}

#[test]
#[ignore = "it builds ten programs"]
fn split_units_of_each_compiler_and_version_are_read_from_files_and_packages() {
    if !has("clang llvm-dwp dwp") {
        return;
    }
    for compiler in ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", "clang -gdwarf-5"] {
        let compiler = format!("{compiler} -gsplit-dwarf");
        assert_recorded_whole(&compiler, "true");
        let packer = if compiler.starts_with("gcc -gdwarf-4") { "dwp" } else { "llvm-dwp" };
        assert_recorded_whole(&compiler, &format!("{packer} -o inlined.dwp inlined.dwo && rm inlined.dwo"));
    }
    assert_recorded_whole("clang -g -gsplit-dwarf=single", "true");
    assert_recorded_whole("clang -g -gsplit-dwarf -fsplit-dwarf-inlining", "rm inlined.dwo");
}

#[test]
fn sections_that_older_tools_compressed_are_read() {
    let compress = "objcopy --compress-debug-sections=zlib-gnu inlined && readelf -SW inlined | grep -q zdebug_info";
    assert_recorded_whole("gcc -g", compress);
}

#[test]
fn a_supplementary_file_of_dwarf_5_is_read_or_said_to_be_missing() {
    if !has("dwz") {
        return;
    }
    let share = "cp inlined twin && dwz -5 -m common -M \"$PWD/common\" inlined twin && readelf -SW inlined | grep -q debug_sup";
    assert_recorded_whole("gcc -gdwarf-5", share);

    let folder = built("gcc -gdwarf-5", &format!("{share} && mkdir kept && mv common kept"));
    folder.record("--only heap ./inlined");
    assert!(folder.report(STACK).says(MISSING).says("/common").stdout.ends_with(WITHOUT_INLINED));
    assert!(folder.report(&format!("{STACK} --debug-dir kept")).stdout.ends_with(WHOLE));
}
