//! Dumps and reports of the real tools, which lie beside the repository in `../shared`. `.ci/run` runs these.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{Finished, Folder, HEFT};

const COMPAT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/compat");

fn run(directory: &str, arguments: &str) -> String {
    let output =
        Command::new(HEFT).args(arguments.split(' ')).current_dir(format!("{COMPAT}/{directory}")).output().unwrap();
    Finished::from(output).succeeds().stdout
}

/// Takes out the classic tools' bugs, and the names and lines of system frames, which depend on the machine.
fn normalise(report: &str, arguments: &str) -> Vec<String> {
    let mut text = report.to_owned();
    for (pattern, replacement) in [
        (r"<[0-9a-f]{16}>", ""),
        (r"std(::|\\n)__throw_ios_failure(\(.*\))?@@GLIBCXX_3\.4\.26|libstdc\+\+\.so[.0-9]*\+0x[0-9a-f]+", "SYSTEM"),
        (r"_dl_start_user( :\?)?|ld-linux[^ ;]*\+0x[0-9a-f]+( \?\?:.)?", "SYSTEM"),
        (r"MallocExtension::ReleaseFreeMemory|libtcmalloc\S*", "SYSTEM"),
        (r"\b(__clone3|clone3)\b", "clone3"),
        (r"(?m)\./(csu|elf|nptl|misc|\.\./sysdeps)/\S*$", "SYSTEM_FILE"),
    ] {
        text = regex::Regex::new(pattern).unwrap().replace_all(&text, replacement).into();
    }
    if !arguments.contains("--collapsed") {
        // Rust's `<T as Trait>::f` is cut to `::f`.
        text = regex::Regex::new(r#"(% |label=")<[^"\n]*>(::|\\n)"#).unwrap().replace_all(&text, "$1$2").into();
    }
    let mut lines: Vec<String> = text.lines().map(Into::into).collect();
    if arguments.contains("--collapsed") {
        let mut sums = BTreeMap::<&str, i64>::new();
        text.lines()
            .filter_map(|line| line.rsplit_once(' '))
            .for_each(|(stack, value)| *sums.entry(stack).or_default() += value.parse::<i64>().unwrap());
        lines = sums.iter().map(|(stack, value)| format!("{stack} {value}")).collect();
    } else if arguments.contains("--dot") {
        // Nodes of equal weight are numbered in the order of their names.
        let labels: BTreeMap<&str, &str> = text.lines().filter_map(|line| line.split_once(" [label=\"")).collect();
        lines =
            text.lines().map(|line| line.split(' ').map(|word| *labels.get(word).unwrap_or(&word)).collect()).collect();
    } else if !text.contains("SYSTEM") && !text.contains("% ::") && !text.contains("clone3") {
        return lines;
    } else if arguments.contains("--text") || !arguments.contains("--") {
        // Ties are in the order of their names too, and the running sum follows the order.
        lines = text
            .lines()
            .map(|line| {
                line.split_whitespace()
                    .enumerate()
                    .filter(|(at, _)| *at != 2)
                    .map(|(_, word)| format!("{word} "))
                    .collect()
            })
            .collect();
    }
    lines.sort();
    lines
}

#[test]
#[ignore = "needs ../shared"]
fn every_case_matches_the_real_tools() {
    let (mut rows, mut failures) = (0, Vec::new());
    for entry in
        fs::read_dir(format!("{COMPAT}/cases")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir())
    {
        let (case, read) =
            (entry.file_name().into_string().unwrap(), |name: &str| fs::read_to_string(entry.path().join(name)));
        for row in read("cases.tsv").unwrap().lines().skip(1) {
            let [tool, arguments, expected] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
            let expected = read(&expected.replace(".txt", ".fixed.txt")).or_else(|_| read(expected)).unwrap();
            let [ours, theirs] = [run(&format!("cases/{case}"), &format!("{tool} {arguments}")), expected]
                .map(|text| normalise(&text, arguments));
            let only_in = |one: &[String], other: &[String]| {
                one.iter().filter(|line| !other.contains(line)).take(4).cloned().collect::<Vec<_>>()
            };
            if ours != theirs {
                failures.push(format!(
                    "{case}: {row}\n  ours: {:?}\n  theirs: {:?}",
                    only_in(&ours, &theirs),
                    only_in(&theirs, &ours)
                ));
            }
            rows += 1;
        }
    }
    assert!(failures.is_empty() && rows >= 77, "of {rows}:\n{}", failures.join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn public_dumps_give_their_totals() {
    let total = |file: &str| {
        run("public/google-pprof", &format!("pprof --text --show_bytes /bin/true {file}"))
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(["cppbench.heap", "cppbench.growth"].map(total), ["Total: 80935305 B", "Total: 178257920 B"]);
    assert!(total("gobench.heap").starts_with("Total: "));
}

#[test]
#[ignore = "needs ../shared"]
fn the_walkthrough_links_unchanged_and_writes_what_gperftools_wrote() {
    let (folder, case) = (Folder::new(), format!("{COMPAT}/cases/gperf_walkthrough"));
    let build = format!(
        "heft lib --install . && g++ -g -O0 -fno-pie -no-pie '{case}/prog.cc' -o prog -Llib -lheft -Wl,-rpath,$PWD/lib"
    );
    folder.run(&build).succeeds();
    let log = folder.run("env -i HEAP_PROFILE_ALLOCATION_INTERVAL=52428800 ./prog").succeeds().stderr;
    assert_eq!(log, fs::read_to_string(format!("{case}/run.stderr")).unwrap());
    let figures = |directory: &str| {
        folder
            .run(&format!("for dump in '{directory}'/test.log.*; do grep @ \"$dump\" | cut -d@ -f1 | sort; done"))
            .stdout
    };
    assert_eq!(figures("."), figures(&case));
}

#[test]
#[ignore = "needs ../shared"]
fn public_pprof_profiles_give_the_sums_of_their_values() {
    for (file, sums) in [
        ("alloc_objects.pb.gz", [310_797_348_i64, 116_044_559_690, 74_172, 14_730_706]),
        ("alloc_space_delta.pb.gz", [153_434_653, 80_453_753_612, 535_448, 666_938_665]),
    ] {
        let summary: Value =
            serde_json::from_str(&run("public/parca", &format!("report {file} --format json"))).unwrap();
        let ours = ["allocated", "end"].map(|section| ["blocks", "bytes"].map(|unit| summary[section][unit].clone()));
        assert_eq!(ours.as_flattened(), sums);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn smartperfs_traces_give_their_known_figures() {
    let statistics = run("../htrace", "report reencoded.htrace --stats --format csv");
    for figures in
        [["file-backed-in", "20", "541332", "10208", "156625"], ["copy-on-write", "46", "1523959", "14292", "70875"]]
    {
        let has_figures = |line: &str| figures.iter().all(|figure| line.split(',').any(|field| field == *figure));
        assert!(statistics.lines().any(has_figures) && statistics.contains("25632"), "{statistics}");
    }
    Folder::new().run(&format!("heft report '{COMPAT}/../htrace/no_faults.htrace'")).fails(2, "no page-fault data");
}
