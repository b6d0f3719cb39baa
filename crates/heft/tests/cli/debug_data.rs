//! The forms that compilers and packagers give to debug data.

use crate::attach::{attach, start};
use crate::support::{Folder, Level, has, is_root};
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

const UNREAD_RULES: &str = "only in .debug_frame";
const WITHOUT_EH_FRAME: &str = "-O2 -g -fno-asynchronous-unwind-tables \"$PROGRAMS/symbols/two_callers.c\"";

/// What each of the two callers has in `fill`, in stacks that reach `main`.
fn by_caller(folder: &Folder, metric: &str) -> [i64; 2] {
    let table = folder.table(&format!("--metric {metric} --focus '^fill'"));
    assert_eq!((table.total("main"), table.truncated()), (table.sum(), 0), "{}", table.0);
    ["load_images", "load_sounds"].map(|caller| table.total(caller))
}

#[test]
fn code_with_only_debug_frame_keeps_its_callers() {
    let folder = Folder::new();
    let compilers = ["gcc", "gcc -no-pie"].into_iter().chain(has("clang").then_some("clang -gdwarf-5"));
    for compiler in compilers {
        folder.run(&format!("{compiler} {WITHOUT_EH_FRAME} -o program")).succeeds();
        let said = folder.record("--only heap ./program").stderr;
        assert!(!said.contains(UNREAD_RULES), "{said}");
        assert_eq!(by_caller(&folder, "live"), [300, 100], "{compiler}");
    }
}

#[test]
fn a_library_that_takes_the_place_of_another_has_its_own_debug_frame() {
    let folder = Folder::with("symbols/run_each.c");
    let build = format!("gcc -shared -fPIC {WITHOUT_EH_FRAME}");
    folder.run(&format!("{build} -o a.so && {build} -O0 -fomit-frame-pointer -o b.so")).succeeds();
    folder.record("--only heap ./run_each ./a.so ./b.so ./a.so");
    assert_eq!(by_caller(&folder, "live"), [900, 300]);
}

#[test]
fn faults_in_code_with_only_debug_frame_keep_their_callers() {
    let Some(folder) = Folder::tracing(Level::Any, "$PROGRAMS/inlined.c") else { return };
    folder.run(&format!("gcc -gz {WITHOUT_EH_FRAME} -o program")).succeeds();
    let said = folder.record("--only faults ./program").stderr;
    assert!(!said.contains(UNREAD_RULES), "{said}");
    // The other faults are in `malloc` and the loader.
    assert_eq!(by_caller(&folder, "faults --ignore 'alloc|mmap|madvise|_dl_' --kind zero-fill"), [300, 100]);
}

#[test]
fn a_debug_frame_that_is_needed_and_not_read_is_a_caveat() {
    let folder = Folder::new();
    let separate = "objcopy --only-keep-debug program program.debug && strip -g program";
    for (options, afterwards, is_needed) in
        [("-gz", "true", true), ("", separate, true), ("-fno-omit-frame-pointer", separate, false)]
    {
        folder.run(&format!("gcc {options} {WITHOUT_EH_FRAME} -o program && {afterwards}")).succeeds();
        folder.record("--only heap ./program");
        let summary = folder.report("");
        assert_eq!((summary.stdout + &summary.stderr).contains(UNREAD_RULES), is_needed, "{options} {afterwards}");
    }
    assert_eq!(by_caller(&folder, "live"), [300, 100]);
}

#[test]
fn after_attaching_any_debug_frame_that_is_needed_is_a_caveat() {
    if !is_root() {
        return;
    }
    let folder = Folder::new();
    folder
        .run("gcc -O2 -g -w -pthread -fno-asynchronous-unwind-tables -o obedient \"$PROGRAMS/attach/obedient.c\"")
        .succeeds();
    let mut program = start(&folder, "./obedient");
    let mut heft = attach(&folder, program.pid(), "--only heap");
    program.feed("allocate\n");
    heft.status();
    folder.report("--metric allocated").says(UNREAD_RULES);
}
