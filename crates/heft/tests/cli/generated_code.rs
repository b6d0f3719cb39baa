//! Names from a JIT compiler.

use std::fs;

use crate::support::{Folder, has, is_root};

/// The name of the generated frame, and what the recorder said.
fn generated(folder: &Folder, names: &str, afterwards: &str) -> (String, String) {
    let run = folder.run(&format!("AFTERWARDS='{afterwards}' heft record -o run.heft --only heap ./jit {names}"));
    _ = fs::remove_file(run.stdout.trim());
    let table = folder.table("--metric live");
    let row = table.rows().find(|row| row["self"] == 1000).unwrap_or_else(|| panic!("{}", run.stderr));
    (row["name"].as_str().unwrap().into(), run.succeeds().stderr)
}

#[test]
fn generated_code_is_named_by_its_map_unless_that_is_in_doubt() {
    let folder = Folder::with("symbols/jit.c");
    assert_eq!(generated(&folder, "'JS:*grow a.js:1'", "true").0, "grow");
    assert!(folder.report("--format folded --by line").stdout.contains("grow a.js:1 1000\n"));
    let (name, said) = generated(&folder, "first second", "true");
    assert!(name.starts_with("0x") && said.contains("generated at run time"), "{name} {said}");
}

#[test]
fn a_map_that_may_be_anothers_is_refused() {
    let folder = Folder::with("symbols/jit.c");
    let foreign = is_root().then_some(("chown 65534 $MAP", "does not belong"));
    let tricks = [
        ("mv $MAP map && ln -s $PWD/map $MAP", "is a link"),
        ("rm $MAP && mkfifo $MAP", "not a regular file"),
        ("touch -d yesterday $MAP", "older than the process"),
        ("truncate -s 1G $MAP", "larger than"),
    ];
    for (trick, cause) in tricks.into_iter().chain(foreign) {
        let (name, said) = generated(&folder, "grow", trick);
        assert!(name.starts_with("0x") && said.contains(cause), "{trick}: {name} {said}");
    }
}

/// Runs `reuser`, whose three functions take turns at one address.
fn reused(arguments: &str) -> (Folder, String) {
    let folder = Folder::with("symbols/reuser.c");
    let run = folder.try_record(&format!("./reuser {arguments}"));
    _ = fs::remove_file(run.stdout.trim());
    (folder, run.succeeds().stderr)
}

const SHARES: [(&str, i64); 3] = [("first", 1 << 20), ("second", 2 << 20), ("third", 3 << 20)];

#[test]
fn a_reused_address_has_the_name_that_applied_at_the_time() {
    for listing in ["map", "dump"] {
        let table = reused(listing).0.table("--metric live");
        assert_eq!(SHARES.map(|(name, _)| (name, table.own(name))), SHARES, "{listing}");
    }
}

#[test]
fn a_map_that_is_written_late_gives_no_wrong_name() {
    let table = reused("buffered-map").0.table("--metric live");
    assert_eq!(SHARES.map(|(name, _)| table.total_or_zero(name)), [0; 3]);
    assert!(table.names()[0].starts_with("0x"), "{:?}", table.names());
}

#[test]
fn a_dump_gives_lines_and_one_that_is_damaged_a_warning() {
    let (folder, said) = reused("dump");
    assert!(folder.report("--metric live --format folded --by line").stdout.contains("second script.jl:20 2097152\n"));
    assert!(!said.contains("cut short"), "{said}");
    let (_, said) = reused("cut-dump");
    assert!(said.contains(".dump is cut short or damaged"), "{said}");
}

#[test]
#[ignore = "it needs Node.js"]
fn javascript_functions_are_named() {
    if !has("node") {
        return;
    }
    let folder = Folder::new();
    let script = "const kept = []; function hoard() { kept.push(new ArrayBuffer(1 << 20)); }
        for (let i = 0; i < 20; i++) hoard(); console.log(process.pid)";
    for option in ["--perf-basic-prof", "--perf-prof"] {
        let pid = folder.record(&format!("node {option} --interpreted-frames-native-stack -e '{script}'")).stdout;
        _ = fs::remove_file(format!("/tmp/perf-{}.map", pid.trim()));
        assert!(folder.table("--metric allocated").total("hoard") >= 20 << 20, "{option}");
        let lines = folder.report("--metric allocated --format folded --by line").stdout;
        assert!(lines.contains(";hoard [eval]:1;"), "{option}");
    }
}
