//! Names that come later, or from elsewhere.

use std::fs;

use crate::support::{Folder, has};

pub const WHOLE: &str = "main;outer;inner 1000\n";
pub const STACK: &str = "--format folded --hide-system";

/// A folder with `inlined` stripped, its original as `kept/full`, and another build as `other/inlined`.
pub fn stripped() -> Folder {
    let folder = Folder::with("inlined.c");
    let script = "mkdir kept other && cp inlined kept/full && strip inlined &&
        gcc -g -O1 -o other/inlined \"$PROGRAMS/inlined.c\"";
    folder.run(script).succeeds();
    folder
}

#[test]
fn a_report_says_what_lacks_symbols_and_takes_them_from_where_it_is_told() {
    let folder = stripped();
    folder.record("--only heap ./inlined");
    let bare = folder.report(STACK).says("inlined lacks symbols (build id ").says("heft symbolize FILE --debug-dir");
    assert!(bare.stdout.contains("inlined+0x"), "{}", bare.stdout);

    let roots = r#"install -D kept/full "root$PWD/inlined" &&
        id=$(readelf -n inlined | sed -n 's/.*Build ID: \(..\)/\1\//p') && objcopy --only-keep-debug kept/full debug &&
        install -D debug "packages/usr/lib/debug/.build-id/$id.debug" && rm inlined debug"#;
    folder.run(roots).succeeds();
    for option in ["--debug-dir kept", "--binary kept/full", "--sysroot root", "--sysroot packages"] {
        let named = folder.report(&format!("{STACK} {option}"));
        assert!(named.stdout.ends_with(WHOLE) && !named.stderr.contains("inlined lacks"), "{option}: {}", named.stdout);
    }
    for option in ["--debug-dir other", "--binary other/inlined"] {
        assert_eq!(folder.report(&format!("{STACK} {option}")).says("other/inlined was not used").stdout, bare.stdout);
    }
    folder.run("heft report run.heft --debug-dir nowhere").fails(2, "No such file");
}

#[test]
fn a_recording_takes_names_from_a_sysroot() {
    let folder = stripped();
    folder.run("install -D kept/full \"root$PWD/inlined\"").succeeds();
    folder.record("--only heap --sysroot root ./inlined");
    folder.run("rm -r root").succeeds();
    assert!(folder.report(STACK).stdout.ends_with(WHOLE));
}

#[test]
fn symbolize_only_adds_to_a_recording() {
    let folder = stripped();
    folder.record("./inlined");
    folder.run("chmod 640 run.heft && ln -s run.heft link.heft && rm inlined").succeeds();
    let read = |name| fs::read(folder.path(name)).unwrap();
    let (original, total) = (read("run.heft"), folder.table("--metric allocated").sum());

    folder.run("heft symbolize run.heft --debug-dir other").fails(2, "its build id is not that of inlined");
    let prints = |script: &str, text: &str| assert!(folder.run(script).succeeds().stdout.contains(text), "{script}");
    prints("heft symbolize run.heft", "left without a name");
    folder.run("heft symbolize run.heft --debug-dir kept -o nowhere/copy.heft").fails(2, "cannot write");
    prints("heft symbolize run.heft --debug-dir kept -o copy.heft", "from kept/full");
    folder.run("head -c -1 run.heft > cut.heft; heft symbolize cut.heft --debug-dir kept").fails(2, "cut short");
    folder.run("heft symbolize cut.heft --debug-dir kept -o uncut.heft").succeeds();
    folder.run("heft symbolize kept/full").fails(2, "not a heft recording");
    assert!(read("run.heft") == original);

    folder.run("heft symbolize link.heft --debug-dir kept").succeeds();
    let named = read("run.heft");
    assert!(named.starts_with(&original) && named.len() > original.len());
    prints("heft symbolize run.heft --debug-dir kept", "unchanged");
    assert_eq!(folder.run("rm -r kept; stat -c %a run.heft; ls -A | grep -c '^.heft'").stdout, "640\n0\n");
    assert_eq!(folder.table("--metric allocated").sum(), total);
    for file in ["run", "copy", "uncut"] {
        let stack = folder.run(&format!("heft report {file}.heft {STACK} --by line")).succeeds().stdout;
        assert!(stack.contains("/inlined.c:11;inner ") && stack.ends_with("/inlined.c:7 1000\n"), "{stack}");
    }
}

#[test]
fn a_file_without_a_build_id_is_not_named_later() {
    let folder = stripped();
    folder
        .run("objcopy -R .note.gnu.build-id inlined && objcopy -R .note.gnu.build-id kept/full kept/inlined")
        .succeeds();
    folder.record("--only heap ./inlined");
    assert!(folder.report(&format!("{STACK} --debug-dir kept")).says("--build-id").stdout.contains("inlined+0x"));
}

#[test]
#[ignore = "it builds four programs"]
fn units_are_read_alone_or_together_as_they_need() {
    let folder = Folder::new();
    let source = "\"$PROGRAMS/inlined.c\"";
    let shared = "cp inlined twin && dwz -m common -M \"$PWD/common\" inlined twin";
    for (need, build) in [
        ("clang", format!("clang -O2 -fno-optimize-sibling-calls -g -o inlined {source}")),
        ("gcc", format!("gcc -O2 -g -flto -o inlined {source}")),
        ("gcc", format!("gcc -O2 -gdwarf-4 -gz -o inlined {source}")),
        ("dwz", format!("gcc -O2 -g -o inlined {source} && {shared}")),
    ] {
        if has(need) {
            folder.run(&build).succeeds();
            folder.record("--only heap ./inlined");
            assert!(folder.report(STACK).stdout.ends_with(WHOLE), "{build}");
        }
    }
}

#[test]
fn an_exported_function_keeps_its_name_when_only_the_dynamic_table_has_it() {
    let folder = Folder::new();
    let script = "gcc -O2 -rdynamic -o inlined \"$PROGRAMS/inlined.c\" && objcopy --strip-symbol main inlined";
    folder.run(script).succeeds();
    folder.record("--only heap ./inlined");
    assert_eq!(folder.table("--metric allocated").total("main"), 1000);
}
