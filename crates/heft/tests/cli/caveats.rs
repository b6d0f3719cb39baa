//! Every front end gives the same caveats, in the right place, and the manual lists their ids.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::support::Folder;

const TOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/0.1.0");

fn caveats(folder: &Folder, arguments: &str) -> Vec<Value> {
    let answer: Value = serde_json::from_str(&folder.run(&format!("heft {arguments} --format json")).stdout).unwrap();
    answer["caveats"].as_array().unwrap_or_else(|| panic!("{arguments} gives no caveats")).clone()
}

/// A recording of a shell that runs a static program.
fn with_unseen_heap() -> Folder {
    let folder = Folder::new();
    folder.run("echo 'int main(void) { return 0; }' | cc -static -xc -o alone -").succeeds();
    folder.record("--only heap -- sh -c './alone; true'");
    folder
}

#[test]
fn every_reader_says_that_figures_are_estimates() {
    let folder = Folder::new();
    let heap = ["report", "report --metric live", "report --source .", "explain growth", "explain churn"];
    for command in heap.into_iter().chain(["check --max peak=1T"]) {
        let found = caveats(&folder, &format!("{command} {RELEASE}/sampled.heft"));
        let sampled = found.iter().find(|caveat| caveat["id"] == "sampled").unwrap_or_else(|| panic!("{command}"));
        assert!(sampled["voids"] == false && sampled["figures"]["period"].as_u64() > Some(0), "{command}: {sampled}");
    }
    let bare = ["csv", "folded", "callgrind", "pprof", "trace"].map(|format| format!("report --format {format}"));
    for command in bare.iter().map(String::as_str).chain(["jeprof --text", "pprof --text"]) {
        folder.run(&format!("heft {command} {RELEASE}/sampled.heft >out")).succeeds().says("these are estimates");
    }
}

#[test]
fn lists_of_faults_have_the_caveats_of_their_table() {
    let of = |options: &str| caveats(&Folder::new(), &format!("report {RELEASE}/perf.heft {options}"));
    let table = of("--by kind");
    assert!(table.iter().any(|caveat| caveat["id"] == "perf-faults"));
    assert_eq!([of("--stats"), of("--events")], [table.clone(), table]);
}

#[test]
fn a_caveat_that_voids_an_answer_comes_before_it() {
    let folder = with_unseen_heap();
    for command in ["report", "report --metric live", "explain churn", "check --max peak=1T"] {
        let output = folder.run(&format!("heft {command} run.heft 2>&1")).stdout;
        assert!(output.lines().next().unwrap().ends_with("its heap was not seen"), "{command}: {output}");
        let first = &caveats(&folder, &format!("{command} run.heft"))[0];
        assert!(first["id"] == "program-not-seen" && first["voids"] == true, "{command}: {first}");
    }
    folder.run("heft jeprof --text run.heft").succeeds().says("its heap was not seen");
    // The figure of mappings is only incomplete, so there the warning follows.
    let output = folder.report("--metric mapped 2>&1").stdout;
    assert!(output.starts_with("Mapped bytes") && output.contains("its heap was not seen"), "{output}");
}

#[test]
fn check_does_not_pass_an_unseen_heap_unless_that_is_allowed() {
    let folder = with_unseen_heap();
    let check = |options: &str| folder.run(&format!("heft check run.heft {options}"));
    let refused = check("--max peak=1T");
    assert!(refused.status == 2 && refused.stdout.contains("program-not-seen"), "{}", refused.stdout);
    assert_eq!(check("--max peak=1T --allow cut-short").status, 2);
    check("--max peak=1T --allow program-not-seen").succeeds().says("its heap was not seen");
    assert_eq!(check("--max peak=1").status, 1);
}

#[test]
fn the_manual_lists_every_id() {
    let folder = Folder::new();
    let read = |paths: &str| folder.run(&format!("cd {TOP} && cat {paths}")).succeeds().stdout;
    let find = |pattern: &str, text: &str| -> BTreeSet<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].into()).collect()
    };
    let mut ids =
        find(r#"=> "([a-z-]+)","#, &read("crates/query/src/caveat/cause.rs crates/analysis/src/check/finding.rs"));
    let sources = read("$(find crates/record/src crates/import/src crates/symbols/src crates/trace/src -name '*.rs')");
    ids.extend(find(r#"SourceCaveat::new\(\s*"([a-z-]+)""#, &sources));
    ids.insert(heft_model::SourceCaveat::UNTYPED.into());

    let manual = read("docs/caveats.md");
    let rows = manual.split_once("\n## ").unwrap().1.lines().filter_map(|line| line.split('|').nth(1));
    let listed = find("`([a-z-]+)`", &rows.collect::<String>());
    assert_eq!(Vec::from_iter(ids.difference(&listed)), [""; 0], "these are not in docs/caveats.md");
    let all = read("$(find crates/*/src -name '*.rs')");
    let unused = listed.iter().filter(|id| !all.contains(&format!("\"{id}\"")));
    assert_eq!(Vec::from_iter(unused), [""; 0], "no code gives these");
}
